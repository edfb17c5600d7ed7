-- The table `allocs`: through the real client, with exact times, and against a plain model.
local t = require("harness")
local fixture = require("fixture")
local recording = require("recording")

local cells, both = fixture.cells, recording.both
local ALLOC, FREE, MOVING, MOVED, DISCARD, TYPE, STORAGE = 0, 1, 2, 3, 4, 5, 6

local function anomalies(run) return cells(run.anomalies:sort("kind"):select("kind, count")) end
local function by_size(run, columns) return cells(run.allocs:sort("size"):select("size, " .. columns)) end

local function event(time, kind, address, size, pool, label)
    return ("event memory %d @%s %d %d %d %s"):format(time, pool or "", kind, address, size or 0, label or "")
end

both("an unknown free is one anomaly, and 0 is an address in a pool", function(record)
    local run = record("memory offset_zero")
    local arena = run.allocs:where({ pool = "arena" })
    t.equal(anomalies(run), { { "unknown_free", 1 } })
    t.equal({ arena:value("peak(size), max(in_use), sum(open and size or 0)") }, { 64, 64, 32 })
end)

both("another thread may be given the old address during a move", function(record)
    local run = record("memory moves_under_another_thread")
    t.equal({ run.allocs:where("open"):value("count(), sum(size)") }, { 2, 80 })
    t.equal({ run.allocs:value("peak(size)"), anomalies(run) }, { 80, {} })
end)

both("every macro for memory shows in its column", function(record)
    local run = record("memory every_macro")
    t.equal(by_size(run, "pool, tag, type, storage, previous, open, has = stack ~= nil"), {
        { 1, "nil", "Audio", "Sound", 1000, "nil", false, false },
        { 2, "gpu", "Music", "Texture", 2000, "nil", false, false },
        { 3, "nil", "Audio", "nil", "nil", "nil", false, true },
        { 4, "gpu", "nil", "nil", "nil", "nil", false, true },
        { 5, "nil", "nil", "Sound", 1000, 1, true, false },
        { 6, "gpu", "nil", "Texture", 2000, 2, false, false },
        { 7, "gpu", "nil", "nil", "nil", "nil", false, false },
        { 8, "gpu", "nil", "nil", "nil", "nil", false, false },
    })
    t.equal(anomalies(run), {})
    t.equal(run.allocs:under("Load"):count(), 8)
    t.equal(cells(run.heaps:where({ name = { "script", "textures" } }):select("used, reserved, off_heap")), {
        { 300, 400, false },
        { 100, 400, false },
        { 5000, "nil", true },
    })
end)

t.test(
    "a process that dies during a reallocation still has the block",
    function() t.equal(by_size(recording.recorded("memory dies_while_moving"), "open"), { { 16, true } }) end
)

both("a pause makes no leak and no anomaly", function(record)
    local run = record("memory pauses")
    t.equal({ by_size(run, "open"), anomalies(run) }, { { { 1, "nil" }, { 3, true } }, {} })
end)

t.test("a restart under record makes no leak, no lock still held and no unfinished task", function()
    local run = recording.recorded("memory restarts")
    t.equal({ by_size(run, "open"), anomalies(run) }, { { { 1, "nil" }, { 2, "nil" }, { 3, true } }, {} })
    t.equal({ run.locks:value("count(), count(open)") }, { 1, 0 })
    t.equal({ run.tasks:value("count(), count(open)") }, { 1, 0 })
    t.equal(run.losses:count(), 0)
end)

t.test("a child may free what it inherited", function()
    local run = recording.recorded("memory forks")
    t.equal({ by_size(run, "open"), anomalies(run) }, { { { 1, false } }, {} })
end)

t.test("exec ends the blocks of the program that it replaces", function()
    local run = recording.recorded("memory execs")
    t.equal(by_size(run, "open, freed = duration ~= nil")[1], { 1, false, false })
    t.equal(run.allocs:value("peak(size)"), 64)
end)

t.test("runs that share a pid keep their leaks", function()
    local run = fixture.open("process 7 a; thread a; alloc 0 1 1; process 7 a; thread b; alloc 20 1 2")
    t.equal(by_size(run, "open"), { { 1, true }, { 2, true } })
end)

t.test("under takes a zone or a function, and notices a name that is neither", function()
    local name = fixture.write([[begin 0 Load; event memory 1 0 0x10 1 % main/read; alloc 2 0x20 2; end 3
        event memory 4 0 0x30 4 % main/draw]])
    local allocs = proflua.open(t.path(name)).allocs
    for under, bytes in pairs({ Load = 3, read = 1, main = 5 }) do
        t.equal(allocs:under(under):value("sum(size)"), bytes, under)
    end
    t.equal(t.cli("-e", "proflua.budget('n', allocs:under('read'):count(), 1)", name).code, 0)
    t.equal(t.cli("-e", "proflua.budget('n', allocs:under('Laod'):count(), 1)", name).code, 1)
end)

t.test("stacks on other events leave allocations to their zones", function()
    local run = fixture.open("begin 0 Load; alloc 1 0x10 8; event samples 2 main/f 1; end 3")
    t.equal(cells(run.allocs:totals()), { { "Load", 8, 8 } })
end)

local EARLY = {
    ["a free before its allocation"] = {
        "thread a; alloc 100 1 8; thread b; free 90 1",
        { { 8, 100, 0, "b" } },
    },
    ["an allocation before the last owner's free"] = {
        "thread a; alloc 0 1 8; free 100 1; thread b; alloc 90 1 16; free 200 1",
        { { 8, 0, 100, "a" }, { 16, 100, 100, "b" } },
    },
    ["an allocation and its free, before the last owner's free"] = {
        "thread a; alloc 0 1 8; free 100 1; thread b; alloc 90 1 16; free 95 1",
        { { 8, 0, 100, "a" }, { 16, 100, 0, "b" } },
    },
    ["a free and the next allocation, before the first"] = {
        "thread a; alloc 100 1 8; thread b; free 90 1; alloc 95 1 16; free 200 1",
        { { 8, 100, 0, "b" }, { 16, 100, 100, "b" } },
    },
    ["a free that jumps over a free and an allocation"] = {
        "thread a; alloc 0 1 8; free 100 1; alloc 110 1 16; thread b; free 90 1",
        { { 8, 0, 100, "a" }, { 16, 110, 0, "b" } },
    },
    ["an allocation that jumps over an allocation and a free"] = {
        "thread a; alloc 100 1 8; free 110 1; thread b; alloc 90 1 16; free 50000 1",
        { { 8, 100, 10, "a" }, { 16, 110, 49890, "b" } },
    },
    ["a move before its block's allocation"] = {
        { "thread a; alloc 100 1 8; thread b", event(80, MOVING, 1), event(90, MOVED, 2, 16), "free 200 2" },
        { { 8, 100, 0, "b" }, { 16, 100, 100, "b" } },
    },
    ["an allocation before the discard that made room"] = {
        { "thread a; alloc 0 1 8", event(100, DISCARD, 0), "thread b; alloc 90 1 16; free 200 1" },
        { { 8, 0, 100, "a" }, { 16, 100, 100, "b" } },
    },
    ["a free that is a whole window early"] = {
        "thread a; alloc 10000 1 8; thread b; free 0 1",
        { { 8, 10000, 0, "b" } },
    },
}
for name, case in pairs(EARLY) do
    t.test("an early clock is mended: " .. name, function()
        local run = fixture.open(case[1])
        t.equal({ by_size(run, "start, duration, free_thread"), anomalies(run) }, { case[2], {} })
        local largest = case[2][#case[2]][1]
        t.equal({ run.allocs:value("peak(size), max(in_use)") }, { largest, largest })
    end)
end

t.test("beyond the window, or within one thread, a misfit is an anomaly", function()
    for description, kind in pairs({
        ["thread a; alloc 10001 1 8; thread b; free 0 1"] = "unknown_free",
        ["thread a; free 0 1; alloc 5 1 8; thread b; alloc 0 2 8"] = "unknown_free",
        ["thread a; alloc 0 1 8; free 5 1; thread b; free 6 1"] = "unknown_free",
        ["thread a; alloc 0 1 8; free 10006 1; thread b; alloc 5 1 8"] = "double_alloc",
        ["alloc 0 1 8; alloc 1 2 8; event memory 2 2 1; event memory 3 2 2"] = "stray_realloc",
    }) do
        t.equal(anomalies(fixture.open(description)), { { kind, 1 } }, description)
    end
end)

t.test("thousands of unknown frees at one moment are all counted", function()
    local lines = { "thread a; alloc 0 1 8; thread b" }
    for address = 2, 5001 do
        lines[#lines + 1] = "free 5 " .. address
    end
    t.equal(anomalies(fixture.open(lines)), { { "unknown_free", 5000 } })
end)

t.test("a reallocation's end after a gap is not that of the one before it", function()
    local run = fixture.open({
        "alloc 0 1 8",
        event(1, TYPE, 1, 0, "", "Mesh"),
        event(2, MOVING, 1),
        "loss memory 2 3 4",
        event(5, MOVED, 9, 16),
    })
    t.equal(by_size(run, "type, previous, open"), { { 8, "Mesh", "nil", false }, { 16, "nil", "nil", true } })
    t.equal(anomalies(run), {})
end)

t.test("alive_until stops where a free may have been lost", function()
    local run = fixture.open("alloc 0 1 1; alloc 1 2 2; loss memory 0 10 20; alloc 30 2 4; stop 50")
    t.equal(
        by_size(run, "alive_until, finish, open"),
        { { 1, 10, "nil", "nil" }, { 2, 10, 30, false }, { 4, 50, 50, true } }
    )
end)

-- Gives a description of these events, each a list of a thread and a line.
local function describe(events)
    local lines = {}
    for index, each in ipairs(events) do
        lines[index] = ("thread %s; %s"):format(each[1], each[2])
    end
    return lines
end

-- Events too far apart to be mended, mistakes among them. A block's size is its number.
local function random_history(count)
    local events, rows, mistakes = {}, {}, { double_alloc = 0, unknown_free = 0 }
    local pools, moving = { [""] = {}, a = {}, b = {} }, {}
    local function finish(block, time)
        block.finish, block.open = time, false
    end
    for step = 1, count do
        local now, thread, pool = step * 20000, "t" .. math.random(3), ({ "", "a", "b" })[math.random(3)]
        local live, address, key = pools[pool], math.random(6), thread .. pool
        local kind = ({ ALLOC, ALLOC, ALLOC, FREE, FREE, MOVING, TYPE, STORAGE })[math.random(8)]
        kind = moving[key] and MOVED or math.random(60) == 1 and DISCARD or kind
        local size, label, old = step, kind == TYPE and "type" .. step or nil, moving[key] or {}
        if kind == MOVED and old.size and not live[old.address] and math.random(4) == 1 then
            live[old.address], old.finish, old.open, address = old, nil, true, 0
        elseif kind == ALLOC or kind == MOVED then
            if live[address] then
                finish(live[address], now)
                mistakes.double_alloc = mistakes.double_alloc + 1
            end
            live[address] = { size = size, address = address, start = now, open = true }
            live[address].type, live[address].storage, live[address].previous =
                old.type, old.storage, old.size
            rows[#rows + 1] = live[address]
        elseif kind == DISCARD then
            for _, block in pairs(live) do
                finish(block, now)
            end
            pools[pool] = {}
        elseif kind == FREE or kind == MOVING then
            old = live[address] or {}
            mistakes.unknown_free = mistakes.unknown_free + (old.size and 0 or 1)
            finish(old, now)
            live[address] = nil
        elseif live[address] then
            live[address][kind == TYPE and "type" or "storage"] = label or size
        end
        moving[key] = kind == MOVING and old or nil
        events[step] = { thread, event(now, kind, address, size, pool, label) }
    end
    for _, block in pairs(moving) do
        block.finish, block.open = nil, true
    end
    return describe(events), rows, mistakes
end

t.test("random events give the rows and anomalies of a plain model", function()
    for seed = 1, 12 do
        math.randomseed(seed)
        local count = seed == 1 and 12000 or 400
        local description, rows, mistakes = random_history(count)
        local run = fixture.open(description)
        local actual = run.allocs
            :sort("size")
            :select("size, address, start, finish, open, type, storage, previous")
            :collect()
        t.equal(#actual, #rows, "seed " .. seed)
        for index, row in ipairs(rows) do
            row.finish = row.finish or count * 20000
            t.equal(actual[index], row, "seed " .. seed)
        end
        t.equal(
            anomalies(run),
            { { "double_alloc", mistakes.double_alloc }, { "unknown_free", mistakes.unknown_free } }
        )
    end
end)

t.test("right events with clocks that are read early at random make no anomaly and no leak", function()
    for seed = 1, 12 do
        math.randomseed(seed)
        local events, live, latest, count = {}, {}, {}, 0
        local function add(now, address)
            local thread = "t" .. math.random(3)
            latest[thread] =
                math.max(latest[thread] or 0, now - (math.random(8) == 1 and math.random(600) or 0))
            events[#events + 1] =
                { thread, event(latest[thread], live[address] and FREE or ALLOC, address, 1) }
            count, live[address] = count + (live[address] and 0 or 1), not live[address] or nil
        end
        for step = 1, 2000 do
            add(1000 + step * 100, math.random(4))
        end
        for address in pairs(live) do
            add(202000, address)
        end
        local run = fixture.open(describe(events))
        t.equal(anomalies(run), {}, "seed " .. seed)
        t.equal({ run.allocs:value("count(), sum(open), sum(duration >= 0)") }, { count, 0, count })
        t.within(run.allocs:value("peak(size)"), 1, 4, "seed " .. seed)
    end
end)
