-- Tasks, their events, flows and fibers: exact cases from fixtures, and the real client.
local t = require("harness")
local fixture = require("fixture")
local recording = require("recording")

local cells = fixture.cells
local KINDS = { start = 0, finish = 1, suspend = 2, resume = 3, data = 4, await = 5 }

-- A description in which "start TIME ID WORD WORD" and the like are events of local tasks.
local function open(text)
    local lines = {}
    for line in text:gmatch("[^;\n]+") do
        local verb, time, id, first, second = line:match("^%s*(%a+) (%d+) (%d+) ?(%S*) ?(%S*)")
        if verb == "await" then
            line = ("event tasks %d 5 %d %% %% 1 %d"):format(time, id, first)
        elseif KINDS[verb] then
            line = ("event tasks %d %d %d %s %s 1"):format(
                time,
                KINDS[verb],
                id,
                fixture.word(first),
                fixture.word(second)
            )
        end
        lines[#lines + 1] = line
    end
    return fixture.open(lines)
end

local function in_time(rows, columns) return cells(rows:sort("start, id"):select(columns)) end

t.test("a task's time divides into running and suspended, across threads", function()
    local run = open([[
        thread a; start 0 1 load; suspend 10 1 disk; start 20 2 idle; suspend 25 2 ever; resume 70 1; finish 75 1
        thread b; resume 30 1; data 31 1 url x; suspend 35 1 net; suspend 45 1 gpu; stop 100]])
    t.equal(in_time(run.tasks, "name, duration, running, suspended, suspensions, open, data"), {
        { "load", 75, 20, 55, 3, false, '{"url":"x"}' },
        { "idle", "nil", 5, 75, 1, true, "nil" },
    })
    t.equal(in_time(run.task_events:where({ id = 1 }), "name, kind, thread, reason, duration, key, value"), {
        { "load", "start", "a", "nil", "nil", "nil", "nil" },
        { "load", "suspend", "a", "disk", 20, "nil", "nil" },
        { "load", "resume", "b", "nil", "nil", "nil", "nil" },
        { "load", "data", "b", "nil", "nil", "url", "x" },
        { "load", "suspend", "b", "net", 10, "nil", "nil" },
        { "load", "suspend", "b", "gpu", 25, "nil", "nil" },
        { "load", "resume", "a", "nil", "nil", "nil", "nil" },
        { "load", "end", "a", "nil", "nil", "nil", "nil" },
    })
    t.equal(cells(run.task_events:where("open"):select("reason, finish")), { { "ever", 100 } })
end)

t.test("at one moment, a task starts before another thread suspends, resumes and ends it", function()
    local run =
        open("thread d; finish 5 1; thread c; resume 5 1; thread b; suspend 5 1; thread a; start 5 1 x")
    t.equal(cells(run.tasks:select("duration, suspensions")), { { 0, 1 } })
end)

t.test("local ids hold within a process, and may be used again", function()
    local run = open([[
        thread a; start 0 1 x; finish 10 1; start 20 1 y; finish 50 1
        event flows 60 0 1 f 1; event flows 90 1 1 % 1
        process 2 other; thread b; start 5 1 z; finish 30 1; event flows 70 1 1 % 1]])
    t.equal(in_time(run.tasks, "name, duration"), { { "x", 10 }, { "z", 25 }, { "y", 30 } })
    t.equal(in_time(run.flows, "name, duration"), { { "f", 30 } })
end)

t.test("a gap leaves a task's parts unknown, and events without a start are only events", function()
    local run =
        open("thread a; resume 0 9; start 1 1 x; start 2 2 y; suspend 5 1; finish 60 1; loss tasks 0 20 30")
    t.equal(in_time(run.tasks, "name, duration, running, suspended, open"), {
        { "x", 59, "nil", "nil", false },
        { "y", "nil", "nil", "nil", "nil" },
    })
    t.equal(in_time(run.task_events, "name, duration")[1], { "nil", "nil" })
    t.equal({ run.task_events:value("count(), count(duration)") }, { 5, 0 })
end)

t.test("a link runs from the awaited task's end to when the waiter goes on", function()
    local run = open([[
        thread a; start 0 1 main; start 0 2 early; start 0 3 one; start 0 4 two; start 0 5 never; finish 5 2
        await 8 1 2; await 10 1 3; await 10 1 4; await 10 1 5; suspend 11 1
        thread b; finish 20 3; finish 30 4
        thread c; resume 45 1; finish 50 1; finish 60 5]])
    t.equal(in_time(run.flows, "name, task, awaited, start, finish, thread, end_thread"), {
        { "early", 1, 2, 5, 8, "a", "a" },
        { "one", 1, 3, 20, 45, "b", "c" },
        { "two", 1, 4, 30, 45, "b", "c" },
    })
end)

t.test("a link is open if its waiter never goes on, and isn't inherited with an id", function()
    local run = open([[
        thread a; start 0 1 old; start 0 2 job; start 0 3 stuck; await 1 1 2; await 1 3 2; suspend 2 3
        finish 3 1; start 4 1 new; finish 10 2; finish 20 1]])
    t.equal(in_time(run.flows, "task, open, finish"), { { 3, true, 20 } })
end)

t.test("a fiber's turn ends at its thread's next switch or exit", function()
    local run = fixture.open([[
        thread a; event fibers 0 0 x; event fibers 10 0 y; event fibers 15 1; event fibers 20 0 y; exit 30
        thread b; event fibers 12 0 x; stop 100]])
    t.equal(cells(run.fibers:sort("start"):select("name, thread, start, finish, duration, open")), {
        { "x", "a", 0, 10, 10, false },
        { "y", "a", 10, 15, 5, false },
        { "x", "b", 12, 100, "nil", true },
        { "y", "a", 20, 30, 10, false },
    })
    local paused = fixture.open("event fibers 0 0 x; event fibers 50 1; loss tasks 0 10 20")
    t.equal(cells(paused.fibers:select("duration, open")), { { "nil", "nil" } })
end)

recording.both("tasks and flows cross threads", function(record)
    local run = record("concurrency tasks")
    t.equal(
        in_time(run.tasks, "name, thread, end_thread, running + suspended == duration, suspended >= 5ms"),
        { { "load", "main", "loader", true, true }, { "fetch", "main", "network", true, false } }
    )
    t.equal(
        in_time(run.tasks, "a = field(data, 'url'), b = field(data, 'state')")[1],
        { "a.png", 'say "done"\n' }
    )
    t.equal(in_time(run.flows, "name, thread, end_zone, task, awaited"), {
        { "request", "main", "receive", "nil", "nil" },
        { "request", "network", "parse", "nil", "nil" },
        { "fetch", "network", "parse", 1, 2 },
    })
end)

recording.both("fibers that move between threads keep their nesting", function(record)
    if t.is_sanitized then t.skip("the sanitizers don't follow swapcontext") end
    local run = record("concurrency moving_fibers")
    local expected = {}
    for _, name in ipairs({ "fiber a", "fiber b" }) do
        table.insert(expected, { name, { "job" }, 1, 0 })
        table.insert(expected, { name, { "job", "lap" }, 3, 0 })
        table.insert(expected, { name, { "job", "lap", "step" }, 3, 0 })
    end
    table.insert(expected, { "first", { "schedule" }, 4, 0 })
    table.insert(expected, { "second", { "schedule" }, 3, 0 })
    t.equal(cells(run.zones:group("thread, path", "count(), sum(open)")), expected)
    t.equal(run.anomalies:count(), 0)
    t.equal(
        cells(run.threads:where("fiber"):sort("name"):select("name, tid")),
        { { "fiber a", "nil" }, { "fiber b", "nil" } }
    )
    t.equal(
        cells(run.fibers:where({ name = "fiber a" }):group("thread, zone", "count()")),
        { { "first", "schedule", 4 }, { "second", "schedule", 3 } }
    )
    -- A zone's running time lies within its turns, and leaves out the other fiber's.
    local jobs = run.zones:where({ name = "job" }):cover(run.fibers, "thread = name")
    t.equal(jobs:where("covered > 0 and covered < duration"):count(), 2)
end)

t.test("a fiber that was left between two recordings may go on in another thread", function()
    local first, second = recording.new_path(), recording.new_path()
    local result = recording.run(("concurrency fiber_across_restart %s %s"):format(first, second))
    t.equal({ result.code, result.err }, { 0, "" })
    local run = proflua.open(second)
    t.equal(in_time(run.zones, "thread, path, open"), {
        { "new", { "outer" }, false },
        { "main", { "host" }, false },
        { "new", { "outer", "inner" }, false },
    })
    t.equal(t.column(run.fibers, "name"), { "new", "new" })
end)

t.test("a recording that starts inside a fiber leaves none of its zones or tags to the thread", function()
    local path = recording.new_path()
    t.equal(recording.run("concurrency start_in_fiber " .. path).code, 0)
    local run = proflua.open(path)
    t.equal(in_time(run.zones, "thread, path, open"), {
        { "main", { "job" }, false },
        { "main", { "host" }, false },
        { "fiber", { "later" }, false },
        { "main", { "host", "inner" }, false },
    })
    t.equal({ run.allocs:value("count(), count(tag)") }, { 1, 0 })
    t.equal(run.anomalies:count(), 0)
end)

t.test("the manual's examples run", function()
    local _, result = recording.alone("concurrency tasks")
    for code in t.read("docs/threading.md"):gmatch("```lua\n(.-)```") do
        local ran = t.cli(t.write(t.path("example.lua"), code), result.path)
        t.equal({ ran.code, ran.err }, { 0, "" }, code)
    end
end)
