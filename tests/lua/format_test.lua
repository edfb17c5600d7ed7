-- The container: golden captures open, and bad input gives all that can be read and names the cause.
local container = require("container")
local t = require("harness")

local GOLDEN = os.getenv("ROOT") .. "/tests/golden/"
local whole = t.read(GOLDEN .. "1.0-complete.pcap")
local header, all_chunks = whole:sub(1, 72), container.chunks(whole)
local CLOCKS, THREADS, SITES, ZONES, COUNTERS = 3, 5, 7, 9, 12

-- For each table, the stream of its rows, and columns that depend on no other chunk of data.
local FACTS = {
    zones = { 9, "not open", "id, name, thread, start, finish, self, depth, text, value" },
    allocs = { 11, "true", "address, size, start, zone_id, zone" },
    counters = { 12, "true", "name, value, start, zone_id" },
    messages = { 13, "true", "channel, text, start, thread, zone" },
    bookmarks = { 14, "true", "name, start, zone" },
}

local opened_count = 0

-- Opens bytes as a capture and reads every table. Gives its info, facts and warnings, or `problem`.
-- With `only`, it reads just that table.
local function examine(bytes, only)
    -- A warning is given once, so each file needs a name of its own.
    opened_count = opened_count + 1
    local path = t.write(t.path(opened_count .. ".pcap"), bytes)
    local warnings, found = container.listen(function()
        local is_open, result = pcall(proflua.open, path)
        if not is_open then return { problem = tostring(result) } end
        local opened <close> = result
        local found = { facts = {}, gpu = {}, frames = {} }
        for name, fact in pairs(FACTS) do
            if name == (only or name) then
                found.facts[name] = opened[name]:where(fact[2]):select(fact[3]):collect()
            end
        end
        if not only then
            found.gpu = opened.gpu:where("not open"):select("name, start, finish, submitted"):collect()
            found.frames = opened.frame_sets:where("not open"):select("name, start, finish"):collect()
            found.anomalies = opened.anomalies:count()
        end
        found.info = opened.info
        return found
    end)
    os.remove(path)
    found.warnings = warnings
    return found
end

local intact = examine(whole)

-- How many rows of each table a chunk holds, going by the program that was recorded.
local function rows_in(chunk, name)
    if chunk.kind ~= container.DATA or chunk.stream ~= FACTS[name][1] then return 0 end
    if name == "zones" then return chunk.rows == 19 and 9 or 1 end
    return name == "allocs" and 3 or chunk.rows
end

local function key_of(row)
    local parts = {}
    for name, value in pairs(row) do
        parts[#parts + 1] = ("%s=%q"):format(name, value)
    end
    table.sort(parts)
    return table.concat(parts, " ")
end

local true_rows = {}
for _, rows in ipairs({ intact.gpu, intact.frames }) do
    for _, row in ipairs(rows) do
        true_rows[key_of(row)] = true
    end
end
for _, rows in pairs(intact.facts) do
    for _, row in ipairs(rows) do
        true_rows[key_of(row)] = true
    end
end

local function expect_true(rows, what)
    for _, row in ipairs(rows) do
        if not true_rows[key_of(row)] then error(("%s: a wrong row: %s"):format(what, key_of(row))) end
    end
end

-- Every row is one of the intact capture's, and those of all the chunks that `is_kept` are there.
local function expect_rows(found, is_kept, what)
    t.equal(found.problem, nil, what)
    for name, rows in pairs(found.facts) do
        local count = 0
        for _, chunk in ipairs(all_chunks) do
            if is_kept(chunk) then count = count + rows_in(chunk, name) end
        end
        t.equal(#rows, count, what .. ", " .. name)
        expect_true(rows, what)
    end
    expect_true(found.gpu, what)
    expect_true(found.frames, what)
end

local function expect_intact(found, what)
    t.equal({ found.facts, found.gpu, found.frames }, { intact.facts, intact.gpu, intact.frames }, what)
end

local function first_chunk(kind, stream)
    for _, chunk in ipairs(all_chunks) do
        if chunk.kind == kind and chunk.stream == stream then return chunk end
    end
end

-- The capture without its index, after `edit` has changed the list of its chunks.
local function rebuilt(edit, new_header)
    local list = container.chunks(whole)
    table.remove(list, #list - 1)
    edit(list)
    return container.assemble(new_header or header, list)
end

local function without_definitions(stream)
    return rebuilt(function(list)
        for index = #list, 1, -1 do
            if list[index].stream == stream then table.remove(list, index) end
        end
    end)
end

local function expect_refusal(bytes, cause)
    t.write(t.path("bad.pcap"), bytes)
    local result = t.cli("report", "bad.pcap")
    t.equal({ result.code, result.out }, { 2, "" })
    t.contains(result.err, "bad.pcap")
    t.contains(result.err, cause)
end

for _, name in ipairs({ "1.0-complete", "1.0-cut", "1.0-burst" }) do
    t.test("the golden capture " .. name .. " gives its tables", function()
        local expected, actual = t.read(GOLDEN .. name .. ".txt"), {}
        for query in ("\n" .. expected):gmatch("\n> ([^\n]*)") do
            local result = t.cli("--format", "csv", "-e", query, GOLDEN .. name .. ".pcap")
            t.equal(result.code, 0, result.err)
            actual[#actual + 1] = "> " .. query .. "\n" .. result.out
            t.contains(expected, actual[#actual])
        end
        t.equal(table.concat(actual), expected)
    end)
end

t.test("the golden capture holds what its program did", function()
    local opened <close> = proflua.open(GOLDEN .. "1.0-complete.pcap")
    t.equal({ opened.info.state, opened.info.format, opened.info.lost }, { "complete", "1.0", 1 })
    t.equal(t.column(opened.zones:where({ name = "update" }):sort("start"), "value"), { -1, -2, -3 })
    t.equal(t.column(opened.zones:where({ thread = "loader" }), "text"), { "first\nsecond" })
    t.equal(t.column(opened.zones:where("open"), "name"), { "exit" })
    t.equal(t.column(opened.counters:sort("start"), "value"), { 0.25, 0.5, 0.75 })
    t.equal(t.column(opened.allocs:where("open"), "size"), { 300 })
    t.equal(t.column(opened.gpu:sort("start"), "duration"), { 1000, 400, 1000, 400, 1000, 400 })
    t.equal({ opened.frames:count(), opened.frame_sets:count() }, { 3, 4 })
    t.contains(intact.warnings, "1 event was lost")
end)

t.test("a cut at any byte keeps every whole chunk, and is reported", function()
    for size = 1, #whole - 1 do
        -- For speed, most cuts read only the zones. Every chunk is longer than this stride.
        local found, what = examine(whole:sub(1, size), size % 32 ~= 0 and "zones" or nil), "cut at " .. size
        if size < 72 then
            t.contains(found.problem, ("cut at byte %d, inside its header"):format(size))
        else
            expect_rows(found, function(chunk) return chunk.finish <= size end, what)
            t.equal(found.info.state, "cut", what)
            t.contains(found.warnings, ("cut at byte %d:"):format(size))
        end
    end
end)

t.test("a flipped bit in the file's header loses no row, and is reported", function()
    for bit = 0, 72 * 8 - 1 do
        local found, what = examine(container.flip(whole, bit // 8, bit % 8)), "bit " .. bit
        t.equal(found.problem, nil, what)
        expect_intact(found, what)
        t.equal(found.info.state, "damaged", what)
        t.contains(found.warnings, "the file's header fails its checksum", what)
    end
end)

-- Flips a bit in each field of the chunk's header, and in bytes all over its body.
local function flip_each(bytes, chunk, check)
    for at = 0, 64 + chunk.length - 1 do
        if at < 64 and (at < 8 or at % 4 == 0) or at % 37 == 27 or at == 63 + chunk.length then
            local offset = chunk.offset + at
            local found, what = examine(container.flip(bytes, offset, at % 7)), "flip at " .. offset
            t.equal(found.problem, nil, what)
            t.equal(found.info.state, "damaged", what)
            t.contains(found.warnings, ("damaged at byte %d: "):format(chunk.offset), what)
            t.contains(found.warnings, (at < 64 and "header" or "body") .. " fails its checksum", what)
            check(found, what)
        end
    end
end

t.test("a flipped bit in a chunk loses at most that chunk's rows, and is reported", function()
    for _, damaged in ipairs(all_chunks) do
        flip_each(whole, damaged, function(found, what)
            expect_rows(found, function(chunk) return chunk ~= damaged end, what)
            if damaged.kind ~= container.DATA then expect_intact(found, what) end
            t.lacks(found.warnings, "is cut", what)
        end)
    end
end)

t.test("without an index, reading resumes after a damaged chunk", function()
    local cut = whole:sub(1, all_chunks[#all_chunks - 1].offset)
    for _, damaged in ipairs(all_chunks) do
        if damaged.kind == container.DATA then
            flip_each(cut, damaged, function(found, what)
                expect_rows(found, function(chunk) return chunk ~= damaged end, what)
            end)
        end
    end
end)

t.test("a chunk that is missing, repeated, short or long is reported, and the rest is read", function()
    local odd = first_chunk(container.DATA, COUNTERS)
    local function splice(from, to, filling)
        return examine(whole:sub(1, from) .. filling .. whole:sub(to + 1))
    end
    local function is_other(chunk) return chunk ~= odd end
    local missing = splice(odd.offset, odd.finish, "")
    expect_rows(missing, is_other, "missing")
    t.contains(missing.warnings, "chunks are missing")
    local repeated = splice(odd.finish, odd.offset, "")
    expect_intact(repeated)
    t.contains(repeated.warnings, "repeated")
    for what, filling in pairs({ short = "", long = ("junk"):rep(30000) }) do
        local found = splice(odd.offset + 80, odd.offset + 120, filling)
        expect_rows(found, is_other, what)
        t.equal(found.info.state, "damaged")
    end
end)

t.test("a chunk that lost more bytes than follow it does not pass for a cut", function()
    local bytes = rebuilt(function(list) table.insert(list, 2, { kind = 99, body = ("x"):rep(50000) }) end)
    local hole = all_chunks[1].finish + 100
    local found = examine(bytes:sub(1, hole) .. bytes:sub(hole + 40000))
    expect_intact(found)
    t.contains(found.warnings, "bytes are missing from a chunk")
end)

t.test("bytes after the end are reported", function()
    local found = examine(whole .. "more")
    expect_intact(found)
    t.contains(found.warnings, "bytes follow the capture's end")
end)

t.test("a check fails on damage, even in a chunk that its query did not read", function()
    local bytes = t.read(GOLDEN .. "1.0-burst.pcap")
    local script = "proflua.check('marked', bookmarks:count() == 1)"
    t.write(t.path("sound.pcap"), bytes)
    t.equal(t.cli("-e", script, "sound.pcap").code, 0)
    for _, chunk in ipairs(container.chunks(bytes)) do
        if chunk.stream == COUNTERS then
            t.write(t.path("hurt.pcap"), container.flip(bytes, chunk.finish - 1, 0))
        end
    end
    t.equal(t.cli("-e", script, "hurt.pcap").code, 1)
end)

t.test("an empty file, or one of another kind, is refused by name", function()
    expect_refusal("", "the file is empty")
    expect_refusal(("plain text\n"):rep(50), "not a proflua capture")
    for _, order in ipairs({ "<", ">" }) do
        for _, magic in ipairs({ 0xa1b2c3d4, 0xa1b23c4d }) do
            expect_refusal((order .. "I4 I2 I2 i4 I4 I4 I4"):pack(magic, 2, 4, 0, 0, 65535, 1), "tcpdump")
        end
    end
    local pcapng = ("<I4 I4 I4 I2 I2 i8 I4"):pack(0x0a0d0d0a, 28, 0x1a2b3c4d, 1, 0, -1, 28)
    expect_refusal(pcapng, "network packet capture")
end)

t.test("a newer major version is refused, whatever its header's layout", function()
    local newer = container.overwrite(header, 8, ("<I2 I2"):pack(2, 3))
    expect_refusal(container.assemble(newer, all_chunks), "format version 2.3")
    expect_refusal(newer:sub(1, 12) .. ("?"):rep(200), "needs a newer proflua")
end)

local function column(number, values)
    return ("<BBBB I4 I4 I4 I8"):pack(number, 1, 0, 1, #values, #values, #values, 0) .. values
end

-- Describes a new stream 40, with one integer column.
local WEATHER =
    { kind = container.SCHEMA, body = ("<I2 s1 B s1 B B s1"):pack(40, "weather", 1, "wind", 1, 0, "") }

local function weather(flags)
    return { kind = container.DATA, flags = flags, stream = 40, rows = 2, track = 1, body = column(0, "\1\2") }
end

t.test("a newer minor version's longer header, stream, column and chunk kind are skipped", function()
    local newer = container.overwrite(header, 10, ("<I2 I4"):pack(7, 80)) .. "whatever"
    local bytes = rebuilt(function(list)
        for _, chunk in ipairs(list) do
            if chunk.kind == container.SCHEMA then
                -- `counters` has 9 columns, and `messages` is described next.
                local added = ("<s1 B B s1"):pack("color", 1, 0, "")
                local body, count = chunk.body:gsub(
                    "\8counters\9(.-)(\13\0\8messages)",
                    function(old, rest) return "\8counters\10" .. old .. added .. rest end
                )
                t.equal(count, 1)
                chunk.body = body
            elseif chunk.stream == COUNTERS then
                chunk.body = column(9, "\7\8\9") .. chunk.body
            end
        end
        table.insert(list, 2, WEATHER)
        table.insert(list, 10, weather(0))
        table.insert(list, 11, { kind = 99, flags = 0x80, body = "from the future" })
    end, newer)
    local found = examine(bytes)
    expect_intact(found)
    t.equal({ found.info.state, found.info.format }, { "complete", "1.7" })
    t.lacks(found.warnings, "damaged")
end)

t.test("streams are found by name, not by id", function()
    local found = examine(rebuilt(function(list)
        for _, chunk in ipairs(list) do
            if chunk.kind == container.SCHEMA then
                chunk.body = chunk.body:gsub("\9\0\5zones", "\44\1\5zones")
            end
            if chunk.stream == ZONES then chunk.stream = 300 end
        end
    end))
    expect_intact(found)
end)

t.test("a chunk that must be understood is refused if its kind or stream is unknown", function()
    local cause = "can't be read without this chunk"
    expect_refusal(
        rebuilt(function(list) table.insert(list, 2, { kind = 99, flags = 1, body = "" }) end),
        cause
    )
    expect_refusal(
        rebuilt(function(list)
            table.insert(list, 2, WEATHER)
            table.insert(list, 10, weather(1))
        end),
        cause
    )
    expect_intact(examine(rebuilt(function(list)
        for _, chunk in ipairs(list) do
            chunk.flags = 1
        end
    end)))
end)

t.test("sites and threads with no definition get placeholder names", function()
    for _, case in ipairs({ { SITES, "name", "^site %d+$" }, { THREADS, "thread", "^thread [13]$" } }) do
        local stream, name, pattern = table.unpack(case)
        local rows = examine(without_definitions(stream)).facts.zones
        t.equal(#rows, #intact.facts.zones)
        for index, row in ipairs(rows) do
            local original = intact.facts.zones[index]
            -- A name given at run time is in the zone's own chunk.
            if stream ~= SITES or original.thread ~= "loader" then
                assert(row[name]:find(pattern), row[name])
                row[name] = original[name]
            end
            t.equal(row, original)
        end
    end
end)

t.test("without its clock a chunk gives no times, and says why", function()
    local found = examine(without_definitions(CLOCKS))
    expect_rows(found, function() return false end, "no clocks")
    t.contains(found.warnings, "the definition of its clock is missing")
end)

local function gzip(bytes)
    local result = t.run({ "gzip", "-n" }, { input = bytes })
    if result.code == 127 then t.skip("gzip is not installed") end
    return result.out
end

t.test("gzipped input is read, in one member or several, and padded", function()
    local noise = {}
    for index = 1, 30000 do
        noise[index] = ("<i8"):pack(math.random(0))
    end
    local large = rebuilt(function(list) table.insert(list, 2, { kind = 99, body = table.concat(noise) }) end)
    local members = gzip(whole:sub(1, 5000)) .. gzip(whole:sub(5001))
    for _, bytes in ipairs({ gzip(whole), gzip(large), members, gzip(whole) .. ("\0"):rep(512) }) do
        local found = examine(bytes)
        expect_intact(found)
        t.equal(found.info.state, "complete")
    end
end)

t.test("cut or damaged gzip data gives what it holds, and names the cause", function()
    local half = first_chunk(container.DATA, COUNTERS).finish
    local function is_early(chunk) return chunk.finish <= half end
    local cut = examine(gzip(whole:sub(1, half)):sub(1, -9))
    expect_rows(cut, is_early, "cut")
    t.contains(cut.warnings, "is cut")
    local packed = gzip(whole)
    local damaged = examine(container.flip(packed, #packed - 6, 0))
    expect_intact(damaged)
    t.equal(damaged.info.state, "damaged")
    t.contains(damaged.warnings, "the gzip data is damaged")
    expect_refusal(packed:sub(1, 10), "the gzip data is cut short")
    expect_refusal(packed:sub(1, 10) .. ("\255"):rep(50), "the gzip data is damaged")
    expect_refusal(gzip(""), "the file is empty")
end)

t.test("standard input is read from a file or a pipe, gzipped or not", function()
    local command = t.quote(t.proflua) .. " -e 'zones:count()' -"
    for _, line in ipairs({ command, "cat | " .. command }) do
        t.equal(t.run(line, { input = whole }).out, "12\n")
        t.equal(t.run(line, { input = gzip(whole) }).out, "12\n")
        t.contains(t.run(line).err, "standard input: the file is empty")
    end
end)

t.test("a capture that is still being written is live, and keeps the length that it opened with", function()
    local path, signal = t.path("live.pcap"), t.path("flushed")
    t.equal(t.run({ "mkfifo", signal }).code, 0)
    local line = ("PROFLUA_OUTPUT=%s %s live >%s"):format(
        t.quote(path),
        t.quote(t.program("every_stream")),
        t.quote(signal)
    )
    local program <close> = assert(io.popen(line, "w"))
    local output <close> = assert(io.open(signal))
    t.equal(output:read(), "flushed")
    local warnings, live = container.listen(function() return proflua.open(path) end)
    t.equal({ live.info.state, warnings }, { "live", "" })
    assert(program:close())
    t.equal({ live.zones:count(), t.column(live.zones:where("open"), "name") }, { 10, { "run" } })
    local finished <close> = proflua.open(path)
    t.equal({ finished.info.state, finished.zones:count() }, { "complete", 12 })
end)
