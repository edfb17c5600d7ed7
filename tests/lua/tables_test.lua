-- Each table's columns, against arithmetic on captures with exact times.
local t = require("harness")
local fixture = require("fixture")
local cells = fixture.cells

local function in_time(rows, columns) return cells(rows:sort("start"):select(columns)) end

t.test("recursion counts once: three nested zones named walk", function()
    local run = fixture.open("begin 0 walk; begin 10 walk; begin 20 walk; end 60; end 80; end 100")
    t.equal({ run.zones:value("count(), sum(self), sum(inclusive)") }, { 3, 100, 100 })
    t.equal(
        in_time(run.zones, "duration, self, inclusive, depth"),
        { { 100, 30, 100, 0 }, { 70, 30, 0, 1 }, { 40, 40, 0, 2 } }
    )
end)

t.test("recursion goes by name, through other zones, sites and run-time names", function()
    local run = fixture.open([[
        begin 0 a x.c 1; begin 10 b; begin 20 a y.c 2; end 30; named 40 a; end 45; end 50; end 100
        named 200 a; end 207]])
    t.equal(
        in_time(run.zones, "name, inclusive"),
        { { "a", 100 }, { "b", 40 }, { "a", 0 }, { "a", 0 }, { "a", 7 } }
    )
end)

t.test("a zone has its site, its parent, its path and its notes", function()
    local run = fixture.open([[
        process 42 game; thread render
        begin 5 Draw src/draw.c 12 draw gfx; value 1; value -9
        named 6 mesh%20one; text first; text second; end 8; end 15]])
    t.equal(in_time(run.zones, "name, start, finish, parent, path, text, value, open"), {
        { "Draw", 5, 15, "nil", { "Draw" }, "nil", -9, false },
        { "mesh one", 6, 8, "Draw", { "Draw", "mesh one" }, "first\nsecond", "nil", false },
    })
    t.equal(
        cells(run.zones:where({ depth = 0 }):select("file, line, func, channel, thread, pid")),
        { { "src/draw.c", 12, "draw", "gfx", "render", 42 } }
    )
    t.equal(in_time(run.zones, "id, parent_id"), { { 1, "nil" }, { 2, 1 } })
end)

t.test("an open zone has no duration, and runs to the capture's end", function()
    local run = fixture.open("begin 10 outer; begin 20 done; end 30; begin 50 inner; text late; stop 100")
    t.equal(in_time(run.zones, "name, open, duration, finish, self, inclusive, text"), {
        { "outer", true, "nil", 100, 30, 90, "nil" },
        { "done", false, 10, 30, 10, 10, "nil" },
        { "inner", true, "nil", 100, 50, 50, "late" },
    })
    t.equal(run.zones:value("quantile(duration, 1)"), 10)
end)

t.test("no choice of chunk boundary changes a row", function()
    local steps = {}
    local description = [[begin 0 a; text one; named 5 b; value 3; alloc 6 0x10 8; begin 7 a; end 9
        text two; end 12; begin 13 c; free 14 0x10; end 20; text three; end 30; named 31 d; begin 32 e]]
    for step in description:gmatch("[^;\n]+") do
        steps[#steps + 1] = step
    end
    local function rows_of(text)
        local run <close> = fixture.open(text .. "; stop 50")
        return { cells(run.zones:sort("id")), cells(run.allocs) }
    end
    local whole = rows_of(table.concat(steps, ";"))
    t.equal(#whole[1], 6)
    t.equal(rows_of(table.concat(steps, "; flush;")), whole, "a boundary everywhere")
    for place = 1, #steps - 1 do
        local split = table.concat(steps, ";", 1, place) .. "; flush;" .. table.concat(steps, ";", place + 1)
        t.equal(rows_of(split), whole, "a boundary after " .. steps[place])
    end
end)

t.test("a zone that spans full chunks has all its children subtracted", function()
    local lines, count = { "begin 0 root" }, 70000
    for index = 1, count do
        lines[#lines + 1] = ("begin %d leaf; end %d"):format(index * 10, index * 10 + 3)
    end
    lines[#lines + 1] = "end 1000000"
    local run = fixture.open(lines)
    t.equal(run.chunks:count(), 3)
    t.equal(
        cells(run.zones:group("name", "count(), sum(self), distinct(id)")),
        { { "leaf", count, 3 * count, count }, { "root", 1, 1000000 - 3 * count, 1 } }
    )
end)

t.test("N marks make N - 1 frames, and a row is in the frame that holds its start", function()
    local run = fixture.open([[
        mark 10; mark 20; mark 50
        thread other; begin 9 z; end 10; begin 10 z; end 19; begin 19 z; end 20; begin 20 z; end 50
        begin 50 z; end 60]])
    t.equal(in_time(run.frames, "number, start, finish, duration"), { { 1, 10, 20, 10 }, { 2, 20, 50, 30 } })
    t.equal(t.column(run.zones:sort("start"), "frame"), { false, 1, 1, 2, false })
    t.equal(fixture.open("mark 10").frames:count(), 0)
end)

local SETS = [[
    mark 0; frame_begin 5 audio; begin 6 Tick; begin 7 Tick; end 8; end 9; frame_end 15 audio
    frame_begin 30 audio; begin 35 Tick; end 45; frame_end 50 audio; mark 100; frame_begin 110 audio; stop 120]]

t.test("frames is the unnamed set, and frame_sets has every set", function()
    local run = fixture.open(SETS)
    t.equal(run.frames:count(), 1)
    t.equal(in_time(run.frame_sets, "name, number, finish, duration, open"), {
        { "nil", 1, 100, 100, false },
        { "audio", 1, 15, 10, false },
        { "audio", 2, 50, 20, false },
        { "audio", 3, 120, "nil", true },
    })
end)

t.test("--frames picks a named set, or the outermost zones of a name", function()
    local name = fixture.write(SETS)
    local function with_frames(set, query) return t.cli("--frames", set, "--format=csv", "-e", query, name) end
    t.equal(with_frames("audio", 'frames:select("number, start")').out, "number,start\n1,5\n2,30\n3,110\n")
    t.equal(with_frames("Tick", 'frames:select("number, duration")').out, "number,duration\n1,3\n2,10\n")
    t.equal(with_frames("Tick", 'zones:per_frame("n = count()")').out, "frame,n\n1,2\n2,1\n")
    local typo = with_frames("audoi", "frames")
    t.equal(typo.code, 2)
    t.contains(typo.err, "did you mean 'audio'?")
end)

t.test("a lost frame mark is not a long frame", function()
    local run = fixture.open("mark 0; mark 10; loss frames 2 20 30; mark 40; mark 50")
    t.equal(in_time(run.frames, "start, duration"), { { 0, 10 }, { 40, 10 } })
    t.equal(cells(run.losses:select("stream, count, start, finish")), { { "frames", 2, 20, 30 } })
    t.equal(run.info.lost, 2)
end)

t.test("allocations pair across threads, in order of time", function()
    local run = fixture.open([[
        thread consumer; begin 20 Drain; free 30 0x10; end 31; alloc 50 0x10 7
        thread producer; mark 0; begin 5 Job; begin 6 Fill; alloc 10 0x10 64; end 11; end 12; mark 25; mark 60
        stop 100]])
    t.equal(in_time(run.allocs, "address, size, start, finish, duration, open, thread, free_thread"), {
        { 16, 64, 10, 30, 20, false, "producer", "consumer" },
        { 16, 7, 50, 100, "nil", true, "consumer", "nil" },
    })
    t.equal(
        in_time(run.allocs, "zone, zone_path, frame, free_zone, free_frame"),
        { { "Fill", { "Job", "Fill" }, 1, "Drain", 2 }, { "nil", "nil", 2, "nil", "nil" } }
    )
    t.equal(run.allocs:value("min(zone_id)"), run.zones:where({ name = "Fill" }):value("min(id)"))
    t.equal(run.anomalies:count(), 0)
end)

t.test("on a tie a thread keeps its own order, and between threads frees come first", function()
    local reuse, release = "thread a; alloc 20 0x10 2", "thread b; alloc 5 0x10 1; free 20 0x10"
    for _, description in ipairs({ { reuse, release }, { release, reuse } }) do
        t.equal(in_time(fixture.open(description).allocs, "size, open"), { { 1, false }, { 2, true } })
    end
    local own = fixture.open("alloc 5 0x10 1; free 5 0x10; alloc 5 0x10 2")
    t.equal(cells(own.allocs:sort("size"):select("duration, open")), { { 0, false }, { "nil", true } })
end)

t.test("one address in two processes is two blocks", function()
    local run = fixture.open([[
        process 1 a; thread a; alloc 10 0x10 1; free 30 0x10
        process 2 b; thread b; alloc 20 0x10 2]])
    t.equal(in_time(run.allocs, "pid, open"), { { 1, false }, { 2, true } })
    t.equal(run.anomalies:count(), 0)
end)

t.test("a lost free is not a leak", function()
    local run = fixture.open("alloc 10 0x10 1; loss memory 1 20 20; alloc 30 0x20 2")
    t.equal(t.column(run.allocs:where("open"), "size"), { 2 })
end)

t.test("wrong instrumentation is counted, but not after a late start", function()
    local mistakes = "free 1 0x10; free 2 0x20; alloc 3 0x30 1; alloc 4 0x30 1; frame_end 5 audio"
    t.equal(
        cells(fixture.open(mistakes .. "; anomaly 6 0").anomalies:sort("kind"):select("kind, count")),
        { { "double_alloc", 1 }, { "stray_end", 1 }, { "stray_frame_end", 1 }, { "unknown_free", 2 } }
    )
    t.equal(t.column(fixture.open("process 1 late 1;" .. mistakes).anomalies, "kind"), { "double_alloc" })
end)

t.test("a counter's value lasts until its next, on any thread", function()
    local run = fixture.open([[
        thread a; counter 10 load 1; counter 15 heat 0.5; counter 40 load nan
        thread b; counter 25 load -2.5; stop 90]])
    t.equal(in_time(run.counters, "name, value, start, finish, thread"), {
        { "load", 1, 10, 25, "a" },
        { "heat", 0.5, 15, 90, "a" },
        { "load", -2.5, 25, 40, "b" },
        { "load", "nil", 40, 90, "a" },
    })
    t.equal(t.column(run.counters:where({ thread = "a", name = "load" }):sort("start"), "finish"), { 25, 90 })
end)

t.test("messages, bookmarks and threads", function()
    local run = fixture.open([[
        process 7 server; thread io; begin 1 Poll; message 2 2 net slow%20peer; end 3; bookmark 4 ready; exit 9
        thread idle; stop 20]])
    t.equal(
        cells(run.messages:select("channel, severity, text, start, zone, thread")),
        { { "net", "warning", "slow peer", 2, "Poll", "io" } }
    )
    t.equal(cells(run.bookmarks:select("name, start, zone")), { { "ready", 4, "nil" } })
    t.equal(
        cells(run.threads:sort("id"):select("id, name, tid, pid, process, finish")),
        { { 1, "io", 1001, 7, "server", 9 }, { 2, "idle", 1002, 7, "server", 20 } }
    )
end)

t.test("GPU ranges nest, and are described by their submission", function()
    local run = fixture.open([[
        mark 0; begin 5 Submit; gpu 10 1 0 0 pass; gpu 11 2 1 1 blur; gpu 12 3 0 2 lost; end 15; mark 20
        mark 200; gpu_result 2 110 130; gpu_result 1 100 150]])
    t.equal(in_time(run.gpu, "name, kind, duration, self, depth, path, latency, frame, zone"), {
        { "pass", "range", 50, 30, 0, { "pass" }, 90, 1, "Submit" },
        { "blur", "kernel", 20, 20, 1, { "pass", "blur" }, 99, 1, "Submit" },
        { "lost", "copy", "nil", "nil", 0, { "lost" }, "nil", 1, "Submit" },
    })
    t.equal(cells(run.gpu:group("api, device, queue")), { { "vulkan", "card", "graphics" } })
end)

t.test("every table exists in an empty capture, with the columns of the contract", function()
    local context = " thread thread_id pid frame zone zone_id zone_path"
    local contract = {
        zones = [[id name file line func start finish duration inclusive self depth parent parent_id path
            text value channel open thread thread_id pid frame]],
        frames = "name number start finish duration",
        frame_sets = "name number start finish duration",
        gpu = "name api device queue kind start finish duration self depth path submitted latency" .. context,
        allocs = "address size pool type tag start finish duration open stack free_zone free_thread free_frame"
            .. context,
        counters = "name start finish value" .. context,
        messages = "channel severity text start" .. context,
        bookmarks = "name start" .. context,
        threads = "id name tid pid process start finish",
        anomalies = "kind count detail",
    }
    local run = fixture.open("")
    for name, columns in pairs(contract) do
        t.equal(run[name]:select((columns:gsub("%s+", ", "))):collect(), {}, name)
    end
end)

t.test("info has the program, the length, the state and the user's metadata", function()
    local info =
        fixture.open("process 9 game; meta host box; meta commit abc; meta_number level 3; stop 77").info
    t.equal(
        { info.program, info.host, info.duration, info.state, info.metadata },
        { "game", "box", 77, "complete", { commit = "abc", level = 3 } }
    )
    t.equal(fixture.open("begin 0 a; end 5; cut").info.state, "cut")
end)

t.test("a table pins its capture, until that is closed", function()
    local kept = fixture.open(fixture.GAME).zones
    collectgarbage()
    collectgarbage()
    t.equal(kept:count(), 7)
    do
        local run <close> = fixture.open(fixture.GAME)
        kept = run.zones
    end
    t.fails(function() kept:count() end, "closed")
end)
