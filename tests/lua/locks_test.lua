-- The table `locks` and the script of that name: exact cases from fixtures, and the real client.
local t = require("harness")
local fixture = require("fixture")
local outside = require("outside")
local recording = require("recording")

local cells = fixture.cells
local KINDS = { wait = 0, take = 1, give = 2, quit = 3 }

-- A description in which "take 5" is the lock m at line 5, at time 5. With "read" after it, it is
-- shared, and with a word that starts with / it is unmarked, as --locks records it, with that stack.
local function described(text)
    local lines = {}
    for line in text:gmatch("[^;\n]+") do
        local verb, time, rest = line:match("^%s*(%a+) (%d+)(.*)")
        if KINDS[verb] then
            local stack = rest:match("/(%S*)")
            line = ("event locks %d @%s %d %d 0x10 %s"):format(
                time,
                stack and "" or "m:a.c:" .. time,
                KINDS[verb],
                rest:find("read") and 1 or 0,
                stack or ""
            )
        end
        lines[#lines + 1] = line
    end
    return lines
end

local function rows(text, columns)
    return cells(fixture.open(described(text)).locks:sort("start, thread"):select(columns))
end

t.test(
    "a wait names its holder, the holder's zone and the line where it took the lock",
    function()
        t.equal(
            rows(
                [[thread a; begin 0 save; take 1; give 50; end 60
              thread b; begin 0 pop; wait 10; take 50; give 70; end 80]],
                "name, thread, zone, line, start, wait, acquired, hold, finish, open, holder, holder_zone, holder_line"
            ),
            {
                { "m", "a", "save", 1, 1, 0, 1, 49, 50, false, "nil", "nil", "nil" },
                { "m", "b", "pop", 10, 10, 40, 50, 20, 70, false, "a", "save", 1 },
            }
        )
    end
)

t.test(
    "a release comes before an acquisition at the same moment, whichever thread is first",
    function()
        t.equal(
            rows("thread b; wait 10; take 50; give 70; thread a; take 1; give 50", "thread, hold, holder"),
            { { "a", 49, "nil" }, { "b", 20, "a" } }
        )
    end
)

t.test("a wait is blamed on the hold that took up most of it", function()
    local found = rows(
        [[thread a; take 0; give 110
          thread b; wait 90; take 110; give 150
          thread c; wait 95; take 150; give 160
          thread d; wait 100; take 160; give 161]],
        "thread, wait, holder"
    )
    t.equal(found, { { "a", 0, "nil" }, { "b", 20, "a" }, { "c", 55, "b" }, { "d", 60, "b" } })
end)

t.test("readers hold together, and hold up a writer but not each other", function()
    local found = rows(
        [[thread a; take 0 read; give 30
          thread b; wait 5 read; take 6 read; give 50
          thread w; wait 10; take 50; give 60]],
        "thread, shared, hold, holder"
    )
    t.equal(found, { { "a", true, 30, "nil" }, { "b", true, 44, "nil" }, { "w", false, 10, "b" } })
end)

t.test("a recursive lock pairs innermost first, and its outermost hold is blamed", function()
    local found = rows(
        "thread a; take 1; wait 20; take 21; give 30; give 40; thread b; wait 10; take 40; give 41",
        "thread, depth, hold, holder, holder_line"
    )
    t.equal(found, { { "a", 0, 39, "nil", "nil" }, { "b", 0, 1, "a", 1 }, { "a", 1, 9, "nil", "nil" } })
end)

t.test(
    "another thread may release a lock",
    function()
        t.equal(
            rows(
                "thread a; take 1; thread b; give 30; thread c; wait 10; take 31; give 32",
                "thread, hold, holder"
            ),
            { { "a", 29, "nil" }, { "c", 1, "a" } }
        )
    end
)

t.test(
    "a release that is stamped after the next acquisition still ends its own hold",
    function()
        t.equal(
            rows("thread a; take 1; give 52; thread b; wait 10; take 50; give 70", "thread, hold, holder"),
            { { "a", 51, "nil" }, { "b", 20, "a" } }
        )
    end
)

t.test(
    "an abandoned wait has a holder and no hold",
    function()
        t.equal(
            rows(
                "thread a; take 1; give 90; thread b; wait 10; quit 30",
                "wait, acquired, hold, abandoned, holder"
            )[2],
            { 20, "nil", "nil", true, "a" }
        )
    end
)

t.test("a wait that never ends is open and blames the present holder, even its own thread", function()
    local columns = "thread, wait, hold, duration, finish, open, holder"
    t.equal(
        rows("thread a; take 1; give 80; thread b; wait 10; thread c; take 81; stop 100", columns)[2],
        { "b", 90, "nil", "nil", 100, true, "c" }
    )
    t.equal(rows("thread a; take 1; wait 10; stop 100", columns), {
        { "a", 0, 99, "nil", 100, true, "nil" },
        { "a", 90, "nil", "nil", 100, true, "a" },
    })
end)

t.test(
    "processes have their own locks",
    function()
        t.equal(
            rows("thread a; take 1; give 50; process 2 other; thread b; wait 10; take 20; give 21", "holder"),
            { { "nil" }, { "nil" } }
        )
    end
)

t.test("with only contention recorded, a release names the holder and its stack", function()
    local found = rows(
        [[thread a; begin 0 save; give 50 /main/save; end 60
          thread b; wait 10 /main/pop; take 51 /; give 70 /
          thread c; wait 45 /main/peek; take 71 /; give 72 /]],
        "name, thread, wait, hold, holder, holder_zone, stack[-1], holder_stack[-1]"
    )
    t.equal(found, {
        { "0x10", "b", 41, 19, "a", "save", "pop", "save" },
        { "0x10", "c", 26, 1, "b", "nil", "peek", "pop" },
    })
end)

t.test(
    "an unrecorded reader's release doesn't end another reader's hold",
    function()
        t.equal(
            rows("thread a; wait 1 read /f; take 5 read /; give 90 /; thread b; give 20 /g", "thread, hold"),
            { { "a", 85 } }
        )
    end
)

t.test("an unrecorded reader holds up a writer, but not a reader", function()
    t.equal(
        rows("thread w; wait 1 /f; take 21 /; give 30 /; thread a; give 20 read /h", "holder")[1],
        { "a" }
    )
    t.equal(
        rows("thread r; wait 2 read /g; take 21 read /; thread a; give 20 read /h", "holder"),
        { { "nil" } }
    )
end)

t.test("a marked lock that --locks sees too counts once", function()
    local found = rows(
        [[thread a; take 1; give 50; give 51 /f
          thread b; wait 10; wait 11 /g; take 52 /; take 53; give 70; give 71 /]],
        "name, thread, wait, hold, holder_line"
    )
    t.equal(found, { { "m", "a", 0, 49, "nil" }, { "m", "b", 43, 17, 1 } })
end)

t.test("nothing is paired across a gap, and nothing before one is called open", function()
    local columns = "start, wait, hold, open, holder, depth"
    t.equal(
        rows(
            "thread a; take 1; take 60; give 70; loss locks 0 20 50; thread b; wait 10; take 80; give 85",
            columns
        ),
        {
            { 1, 0, "nil", "nil", "nil", 0 },
            { 60, "nil", 10, false, "nil", 0 },
            { 80, "nil", 5, false, "nil", 0 },
        }
    )
    t.equal(
        rows("thread a; take 1; thread b; wait 10; loss locks 0 20 50; stop 99", "wait, hold, open"),
        { { 0, "nil", "nil" }, { "nil", "nil", "nil" } }
    )
end)

t.test(
    "after a late start, a first acquisition's wait is unknown and a lone release is no row",
    function()
        t.equal(
            rows(
                "process 1 p 1; thread a; give 5; thread b; take 6; give 7; take 8; give 9",
                "start, wait, hold"
            ),
            { { 6, "nil", 1 }, { 8, 0, 1 } }
        )
    end
)

t.test("many rows, over several batches, add up", function()
    local lines, count = {}, 20000
    for _, thread in ipairs({ { "a", 0 }, { "b", 10 } }) do
        lines[#lines + 1] = "thread " .. thread[1]
        for at = thread[2] + 10, 20 * count, 20 do
            for kind, time in ipairs({ at - 3, at, at + 10 }) do
                lines[#lines + 1] = ("event locks %d @m %d 0 16"):format(time, kind - 1)
            end
        end
    end
    t.equal(
        { fixture.open(lines).locks:value("count(), sum(wait), sum(hold), sum(holder ~= thread)") },
        { 2 * count, 6 * count, 20 * count, 2 * count - 1 }
    )
end)

local function line_of(word)
    local before = t.read("tests/programs/concurrency.c"):match("^(.*)/%* " .. word .. " %*/")
    return "concurrency.c:" .. select(2, before:gsub("\n", "")) + 1
end

local function script(path, ...)
    local result = t.cli("locks", "--format", "json", path, ...)
    t.equal({ result.code, result.err }, { 0, "" })
    return outside.json(result.out)
end

recording.both("a planted convoy is named by source line", function(record)
    local run, result = record("concurrency convoy")
    t.equal(
        { run.locks:value("count(), sum(open), sum(thread == 'worker' and wait >= 50ms)") },
        { 16, 0, 12 }
    )
    local found = script(result.path)
    t.equal({ found.locks[1].lock, found.locks[1].acquired }, { "queue", 16 })
    t.equal({ found.holders[1].holder_at, found.holders[1].holder_zone }, { line_of("culprit"), "save" })
    t.equal({ found.waiters[1].at, found.waiters[1].zone }, { line_of("victim"), "pop" })
    t.equal({ found.threads[1].thread, found.threads[1].holder }, { "worker", "main" })
    t.contains(t.cli("report", result.path).out, line_of("culprit"))
end)

t.test("both sides of a deadlock are still waiting at the end", function()
    local _, result = recording.alone("concurrency deadlock")
    local holders = {}
    for _, row in ipairs(script(result.path).still_waiting) do
        holders[row.thread] = row.holder .. " has " .. row.lock
    end
    t.equal(holders, { left = "right has other", right = "left has queue" })
end)

t.test("the script works in every format, and takes filters", function()
    local file =
        fixture.write(described("thread a; take 1; give 50; thread b; wait 10; take 50; give 70; wait 71"))
    for _, format in ipairs({ "text", "csv", "markdown" }) do
        t.contains(t.cli("locks", "--format", format, file).out, "a.c:10")
    end
    t.equal(script(file, "--lock", "m", "--where", "start == 10").locks, {
        {
            lock = "m",
            waited = 40,
            waits = 1,
            longest = 40,
            held = 20,
            longest_hold = 20,
            acquired = 1,
            abandoned = 0,
        },
    })
    t.contains(t.cli("locks", "--lock", "n", file).err, "no lock named 'n'")
    t.contains(t.cli("locks", "--where", "thread == 'a'", file).out, "No thread waited")
end)

t.test(
    "the script says how to record locks when there are none",
    function() t.contains(t.cli("locks", fixture.write(fixture.GAME)).err, "proflua record --locks") end
)
