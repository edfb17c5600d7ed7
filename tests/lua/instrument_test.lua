-- What each macro and function of the client puts into a capture.
local recording = require("recording")
local t = require("harness")
local both, rows = recording.both, recording.rows

for _, scenario in ipairs({ "macros", "functions" }) do
    for _, clock in ipairs({ "cpu", "monotonic" }) do
        both(("the %s record what they are given on the %s clock"):format(scenario, clock), function(record)
            local run = record("instrumented " .. scenario, { PROFLUA_CLOCK = clock })
            t.equal({ run.info.state, run.info.clock, run.info.lost }, { "complete", clock, 0 })
            t.equal(rows(run.zones:sort("id"), "name depth parent channel text value"), {
                { "macros", 0, false, "default", false, false },
                { "shared scope", 1, "macros", "default", false, false },
                { "load", 2, "shared scope", "default", "first\nsecond", -42 },
                { "parse", 2, "shared scope", "default", false, false },
                { "named", 2, "shared scope", "default", false, false },
                { "read", 3, "named", "disk", false, false },
                { "poll", 2, "shared scope", "net", false, false },
                { "scoped name", 3, "poll", "default", false, false },
            })
            t.equal(run.zones:where("open"):count(), 0)
            t.equal(
                run.zones:where({ name = "load" }):value("max(finish)"),
                run.zones:where({ name = "parse" }):value("max(start)")
            )
            t.equal(rows(run.allocs:sort("address"), "address size zone free_zone open"), {
                { 0x1000, 24, "parse", "named", false },
                { 0x2000, 8, "parse", false, true },
            })
            t.equal(rows(run.counters, "name value zone"), { { "entities", 2.5, "parse" } })
            t.equal(rows(run.messages, "channel severity text zone"), { { "net", "info", "hello", "parse" } })
            t.equal(rows(run.bookmarks, "name thread"), { { "here", "chief" } })
            t.equal(rows(run.threads, "name process"), { { "chief", "instrumented" } })
            t.equal(run.anomalies:count(), 0)
        end)
    end
end

both("a zone knows its place in the source", function(record)
    local run, result = record("instrumented macros")
    t.equal(
        rows(run.zones:where({ name = "poll" }), "file func line"),
        { { "tests/programs/instrumented.c", "macros", tonumber(result.out) } }
    )
    run = record("instrumented functions")
    t.equal(rows(run.zones:where({ name = "poll" }), "file func line"), { { "net.py", "serve", 17 } })
end)

both("frames lie between marks, or between a begin and an end", function(record)
    local run = record("instrumented frames")
    t.equal(t.column(run.frames, "number"), { 1, 2, 3 })
    t.equal(
        rows(run.zones:group("frame", "calls = count()"), "frame calls"),
        { { 1, 1 }, { 2, 2 }, { 3, 3 }, { false, 5 } }
    )
    t.equal(
        rows(run.frame_sets:where({ name = { "audio", "physics" } }):sort("name, number"), "name number open"),
        { { "audio", 1, false }, { "audio", 2, true }, { "physics", 1, false } }
    )
end)

both(
    "a counter keeps any number, and NaN is missing",
    function(record)
        t.equal(
            t.column(record("instrumented counters").counters:sort("start"), "value"),
            { 1.5, false, -1e300, math.huge, 0, (1 << 53) - 1 }
        )
    end
)

both("text longer than the buffer is kept, up to 1 MiB of whole characters", function(record)
    local run = record("instrumented long_text", { PROFLUA_BUFFER = "64KiB" })
    local expected = {}
    for index, length in ipairs({ 1, 15, 16, 17, 1023, 1024, 1025, 100000 }) do
        local text = ("0123456789"):rep(length // 10 + 1):sub(1, length)
        expected[index] = { text, text }
    end
    t.equal(rows(run.zones:sort("id"), "name text"), expected)
    expected[#expected + 1] = { "cut", ("€"):rep((1 << 20) // 3) }
    t.equal(rows(run.messages:sort("start"), "channel text"), expected)
    t.equal(t.column(run.threads, "name"), { ("€"):rep(63 // 3) })
end)

both("NULL counts as empty text", function(record)
    local run = record("instrumented null_text")
    t.equal(
        { run.zones:count(), run.counters:count(), run.messages:count(), run.bookmarks:count() },
        { 1, 1, 1, 1 }
    )
end)

both("100,000 names from one overwritten buffer are all kept", function(record)
    local seen = 0
    for zone in record("instrumented many_names").zones:select("name, value"):sort("value"):rows() do
        t.equal(zone.name, "name " .. seen)
        seen = seen + 1
    end
    t.equal(seen, 100000)
end)

both("mistakes are counted, and the run goes on", function(record)
    local run = record("instrumented mistakes")
    t.equal(
        rows(run.anomalies:sort("kind"), "kind count"),
        { { "stray_end", 2 }, { "stray_frame_end", 1 }, { "stray_text", 1 }, { "unknown_free", 1 } }
    )
    t.equal(run.allocs:value("peak(size)"), 64)
    t.equal(t.column(run.allocs:where("open"), "size"), { 32 })
    t.equal(rows(run.zones, "name depth open"), { { "work", 0, false } })
end)

t.test("stopping and starting inside open zones keeps nesting right", function()
    t.equal(recording.run("instrumented restart one.pcap two.pcap"), { code = 0, out = "", err = "" })
    local one, two = proflua.open(t.path("one.pcap")), proflua.open(t.path("two.pcap"))
    t.equal(
        rows(one.zones:sort("id"), "name depth open"),
        { { "interrupted", 0, true }, { "first", 1, false } }
    )
    t.equal(rows(two.zones:sort("id"), "name depth open text thread"), {
        { "second", 0, false, false, "chief" },
        { "third", 0, false, false, "chief" },
        { "inner", 1, false, false, "chief" },
    })
    t.equal({ one.anomalies:count(), two.anomalies:count() }, { 0, 0 })
    t.equal({ one.info.state, two.info.state }, { "complete", "complete" })
end)

t.test("under record, a restart goes into the same capture", function()
    local run = recording.recorded("instrumented restart unused.pcap unused.pcap")
    t.equal(rows(run.zones:sort("start, depth"), "name depth open"), {
        { "unseen scope", 0, true },
        { "unseen", 1, true },
        { "interrupted", 2, true },
        { "first", 3, false },
        { "second", 0, false },
        { "third", 0, false },
        { "inner", 1, false },
    })
    t.equal(t.read(t.path("unused.pcap")), nil)
end)

for _, clock in ipairs({ "cpu", "monotonic" }) do
    both(("the %s clock agrees with the program's own readings"):format(clock), function(record)
        local run, result = record("instrumented timed", { PROFLUA_CLOCK = clock })
        local least, most = recording.numbers(result.out)
        t.within(run.zones:where({ name = "nap" }):value("max(duration)"), least * 0.99, most * 1.01)
    end)
end
