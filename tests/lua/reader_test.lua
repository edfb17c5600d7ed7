-- tests/reader/reader.c knows only docs/format.md. It must find what the engine finds.
local container = require("container")
local t = require("harness")

local function record(name, mode, env)
    env.PROFLUA_OUTPUT = name
    t.equal(t.run({ t.program("every_stream"), mode }, { env = env }).code, 0)
    return t.path(name)
end

-- The reader's rows, by stream.
local function read(path)
    local result = t.run({ t.build .. "/tests/reader", path })
    t.equal({ result.code, result.err }, { 0, "" })
    local found = {}
    local collectors = setmetatable({}, {
        __index = function(_, stream)
            found[stream] = found[stream] or {}
            return function(row) table.insert(found[stream], row) end
        end,
    })
    assert(load(result.out, "reader", "t", collectors))()
    return found
end

local function compare_zones(path)
    local found = read(path)
    local opened <close> = proflua.open(path)
    local rows = opened.zones:select("id, thread, name, start, finish, self, depth, open, text, value")
    local by_id = {}
    for _, zone in ipairs(found.zones) do
        by_id[zone.id] = zone
    end
    for row in rows:rows() do
        t.equal(by_id[row.id], row)
    end
    t.equal(#found.zones, rows:count())
    t.equal(found.summary[1].duration, opened.info.duration)
    return found
end

local large = record("large.pcap", "large", {})

t.test("the zones of several threads and chunks are the same", function()
    local found = compare_zones(large)
    t.equal(#found.zones, 12 + 3 * (3 + 2 * 17000))
    local summary = found.summary[1]
    assert(summary.planes > 0 and summary.codes > 0 and summary.texts > 0, "an encoding was not used")
    local outer = {}
    for _, zone in ipairs(found.zones) do
        if zone.name == zone.thread then outer[zone.name] = { zone.text, zone.value } end
    end
    local notes = { "early\nlate", 2 }
    t.equal(outer, { ["busy 1"] = notes, ["busy 2"] = notes, ["busy 3"] = notes })
end)

t.test("the zones are the same in a file that is cut in the middle of a thread's work", function()
    local bytes = t.read(large)
    local longest = { rows = 0 }
    for _, chunk in ipairs(container.chunks(bytes)) do
        if chunk.rows > longest.rows then longest = chunk end
    end
    local found = compare_zones(t.write(t.path("cut.pcap"), bytes:sub(1, longest.finish + 70)))
    t.equal(found.ending, nil)
    t.within(#found.zones, longest.rows // 2, 102020)
end)

t.test("the zones are the same from the recorder, on the monotonic clock", function()
    local command = { t.proflua, "record", "-o", "recorded.pcap", "--", t.program("every_stream"), "small" }
    t.equal(t.run(command, { env = { PROFLUA_CLOCK = "monotonic" } }).code, 0)
    t.equal(#compare_zones(t.path("recorded.pcap")).zones, 12)
end)

t.test("the lowest 64-bit integer is stored, and is nil to queries", function()
    local path = record("lowest.pcap", "lowest", {})
    local stored = 0
    for _, zone in ipairs(read(path).zones) do
        stored = stored + (zone.value == math.mininteger and 1 or 0)
    end
    t.equal(stored, 1)
    t.equal(proflua.open(path).zones:where("value < -2^62"):count(), 0)
end)

t.test("the zones of the golden captures are the same", function()
    t.equal(#compare_zones(os.getenv("ROOT") .. "/tests/golden/1.0-complete.pcap").zones, 12)
    t.equal(#compare_zones(os.getenv("ROOT") .. "/tests/golden/1.0-cut.pcap").zones, 11)
    local burst = compare_zones(os.getenv("ROOT") .. "/tests/golden/1.0-burst.pcap")
    t.equal({ #burst.zones, burst.summary[1].codes > 0, #burst.stalls > 0 }, { 2212, true, true })
end)

local small = record("small.pcap", "small", { PROFLUA_BUFFER = "64KiB", PROFLUA_OVERFLOW = "drop" })

-- `convert` turns a row of the reader's into one of the table's, or into nil to leave it out.
local function compare(rows, stream, convert)
    local expected = {}
    for index, row in ipairs(stream) do
        expected[#expected + 1] = convert(row, index)
    end
    assert(#expected > 0, "nothing to compare")
    table.sort(expected, function(a, b) return a.start < b.start end)
    t.equal(rows:sort("start"):collect(), expected)
end

local function last_by_id(stream)
    local by_id = {}
    for _, row in ipairs(stream) do
        by_id[row.id] = row
    end
    return by_id
end

t.test("events have the same times, values and enclosing zones", function()
    local found = read(small)
    local opened <close> = proflua.open(small)
    local sites = last_by_id(found.sites)
    local function stamped(rows, columns, stream, convert)
        compare(rows:select("start, thread, zone, zone_id, " .. columns), stream, function(event)
            local row = convert(event)
            if not row then return nil end
            row.start, row.thread, row.zone_id = event.time, event.track_name, event.zone_id
            row.zone = event.zones_inside_out[1].name
            return row
        end)
    end
    stamped(opened.bookmarks, "name", found.bookmarks, function(row) return { name = row.name } end)
    stamped(
        opened.counters,
        "name, value, line",
        found.counters,
        function(row) return { name = row.name, value = row.value, line = sites[row.site].line } end
    )
    stamped(opened.messages, "channel, severity, text", found.messages, function(row)
        local severity = ({ "debug", "info", "warning", "error", "fatal" })[row.severity + 1]
        return { channel = sites[row.site].channel, severity = severity, text = row.text }
    end)
    local freed = {}
    for _, row in ipairs(found.memory) do
        if row.kind == 1 then freed[row.address] = row.time end
    end
    stamped(opened.allocs, "address, size, finish", found.memory, function(row)
        if row.kind ~= 0 then return nil end
        return {
            address = row.address,
            size = row.size,
            finish = freed[row.address] or found.summary[1].duration,
        }
    end)
    compare(opened.frames:select("start, finish"), found.frames, function(row, index)
        local following = found.frames[index + 1]
        if row.kind ~= 0 or following.kind ~= 0 then return nil end
        return { start = row.time, finish = following.time }
    end)
    t.equal(found.counters[1].zones_inside_out, { { name = "update" }, { name = "run" } })
    t.equal({ #found.anomalies, found.anomalies[1].kind }, { 1, 1 })
end)

t.test("GPU ranges, threads and losses are the same", function()
    local found = read(small)
    local opened <close> = proflua.open(small)
    local results, queues = last_by_id(found.gpu_results), last_by_id(found.queues)
    compare(
        opened.gpu:select("name, kind, device, submitted, start, finish"),
        found.gpu_ranges,
        function(row)
            return {
                name = row.name,
                kind = ({ "range", "kernel" })[row.kind + 1],
                device = queues[row.queue].device,
                submitted = row.time,
                start = results[row.id].start,
                finish = results[row.id].finish,
            }
        end
    )
    local defined = last_by_id(found.threads)
    t.equal(opened.threads:count(), 2)
    for thread in opened.threads:rows() do
        local row = defined[thread.id]
        local finish = row.finish == -1 and found.summary[1].duration or row.finish
        t.equal(
            { thread.name, thread.tid, thread.start, thread.finish },
            { row.name, row.tid, row.start, finish }
        )
    end
    compare(
        opened.losses:select("stream, count, start, finish"),
        last_by_id(found.losses),
        function(row)
            return {
                stream = row.stream == 13 and "messages",
                count = row.count,
                start = row.start,
                finish = row.finish,
            }
        end
    )
end)

t.test("the index says what the chunks' headers say", function()
    local found = read(large)
    t.equal(table.remove(found.chunks).kind, container.END)
    t.equal(table.remove(found.chunks).offset, found.ending[1].index)
    t.equal(found.index, found.chunks)
end)
