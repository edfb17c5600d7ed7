-- Users' own event types, from their declaration in C to their tables.
local container = require("container")
local recording = require("recording")
local t = require("harness")

local GAME = t.build .. "/tests/events/c"
local HITS = { { 10, 1.5, "orc", false }, { -3, -2.0, "", true }, { 7, 0.25, "elf", false } }
local TYPES = { "hit", "never", "packet", "tick", "wide" }

local function hits(run) return recording.rows(run.events.hit:sort("start"), "damage x who fatal") end

local played, played_result = recording.alone(GAME)
local PLAYED = played_result.path

-- Declares these pairs of a name and its fields at run time, with an event of each.
local function declare(...)
    local path = recording.new_path()
    local result = t.run({ GAME, "declare", ... }, { env = { PROFLUA_OUTPUT = path } })
    t.equal(result.code, 0)
    return proflua.open(path), result, path
end

local function answer(code, ...)
    local result = t.cli("-e", code, ...)
    t.equal({ result.code, result.err }, { 0, "" })
    return result.out
end

for _, language in ipairs({ "c", "cxx" }) do
    recording.both("fields come back as they were given, from two units of " .. language, function(record)
        local run = record(t.build .. "/tests/events/" .. language)
        t.equal(hits(run), HITS)
        t.equal(recording.rows(run.events.packet, "size wait id from text channel"), {
            { 1500, 2500.0, 1, "north", "hello", "net" },
        })
        t.equal(recording.rows(run.events.wide, "a o p"), { { 1, 15, "last" } })
        t.equal({ run.events.tick:count(), run.events.never:count() }, { 1, 0 })
    end)
end

t.test("a table has the fields, and then when and where the event happened", function()
    t.equal(
        table.concat(played.events.hit:columns(), " "),
        "damage x who fatal start zone frame thread thread_id pid zone_id zone_path file line func channel"
    )
    t.equal(recording.rows(played.events.hit:sort("start"), "zone thread func"), {
        { "fight", "main", "play" },
        { "fight", "main", "play" },
        { false, "main", "hit_elsewhere" },
    })
    t.equal(played.events.hit:during(played.zones):value("sum(damage)"), 7)
    t.equal(played.events.hit:where({ who = "orc" }):count(), 1)
    t.contains(answer("events.packet:select('size, wait')", PLAYED), "1.5 KiB  2.50 µs")
end)

t.test("no shared column's name can be taken by a field", function()
    for _, name in ipairs(played.events.tick:columns()) do
        t.equal(declare("clash", name .. ": int").events.clash:value(("sum(%s_)"):format(name)), 1)
    end
end)

t.test("values are not evaluated while dormant, disabled or off", function()
    t.equal(played_result.out, "1\n")
    t.equal(recording.run(GAME).out, "0\n")
    t.equal(recording.run(t.build .. "/tests/events/disabled").out, "0\n")
    local run, result = recording.alone(GAME, { PROFLUA_CHANNELS = "-net" })
    t.equal({ result.out, run.events.packet:count(), run.events.hit:count() }, { "0\n", 0, 3 })
end)

recording.both("threads' events fill several chunks", function(record)
    local rows = record(GAME .. " crowd").events.hit
    t.equal(
        { rows:value("count(), sum(damage), distinct(thread_id), sum(who == 'odd')") },
        { 3 * 70000, 3 * 70000 * 70001 // 2, 3, 3 * 35000 }
    )
end)

t.test("an event that has no room is counted as lost", function()
    local _, run = container.listen(
        function()
            return (
                recording.alone(GAME .. " overflow", { PROFLUA_BUFFER = "64KiB", PROFLUA_OVERFLOW = "drop" })
            )
        end
    )
    local lost = run.losses:where({ stream = "events" }):value("sum(count)")
    t.within(lost, 1, 2)
    t.equal(lost + run.events.hit:where({ who = "small" }):count(), 2)
end)

t.test("processes share a type, and a later recording has it too", function()
    local run = recording.recorded(GAME .. " family")
    t.equal({ table.unpack(run.events) }, TYPES)
    t.equal({ run.events.hit:value("count(), distinct(pid)") }, { 3, 2 })
    local second = recording.new_path()
    t.equal(recording.alone(GAME .. " again " .. second).events.hit:count(), 1)
    t.equal(t.column(proflua.open(second).events.hit, "who"), { "second" })
end)

t.test("the plain functions take a declaration as text, and have a channel", function()
    t.equal(recording.rows(recording.alone(GAME .. " plain").events.load, "name took ok channel"), {
        { "map", 2.5, true, "assets" },
        { "map", 0.0, false, "assets" },
        { "", 0.0, false, "assets" },
    })
    t.equal(recording.alone(GAME .. " plain", { PROFLUA_CHANNELS = "-assets" }).events.load:count(), 0)
end)

t.test("a bad declaration gets one warning, and keeps its data", function()
    local many = {}
    for index = 1, 18 do
        many[index] = ("f%d: int"):format(index)
    end
    for _, case in ipairs({
        {
            "a",
            "start: int, time: int",
            "the field 'start' has a name that proflua uses",
            "a",
            "start_ time_",
        },
        { "a", "n: int, n: int", "the field 'n' is there twice, so it is 'n_'", "a", "n n_" },
        { "a", "my size: int, 2d: int", "so it is 'my_size'", "a", "my_size _2d" },
        { "a", "n: long, m", "the field 'n' is taken for an int", "a", "n m" },
        { "a", table.concat(many, ","), "only its first 16 fields", "a", "f1 f2" },
        { "a-b", "n: int, m: int", "'a_b'", "a_b", "n m" },
        { "hit", "n: int, m: int", "recorded as 'hit_2'", "hit_2", "n m" },
    }) do
        local name, fields, warning, kept_name, columns = table.unpack(case)
        local run, result = declare(name, fields, name, fields)
        recording.warned_once(result, warning)
        t.equal(recording.rows(run.events[kept_name], columns), { { 1, 2 }, { 1, 2 } })
    end
end)

t.test("the compiler refuses what can't be right", function()
    local root, many = os.getenv("ROOT"), {}
    for index = 1, 17 do
        many[index] = (", PROF_INT(f%d)"):format(index)
    end
    local function compile(fields, values)
        local source = "#include <proflua/events.h>\nPROF_EVENT_TYPE(a%s);\nvoid f(void) { PROF_EVENT(a%s); }"
        local command = ("%s -Werror -fsyntax-only -I%s/capture -I%s/capture/include -x c -"):format(
            os.getenv("CC"),
            t.quote(root),
            t.quote(root)
        )
        return t.run({ "sh", "-c", command }, { input = source:format(fields, values) }).err
    end
    t.equal(compile(", PROF_INT(n)", ", 1"), "")
    t.contains(compile(table.concat(many), ""), "takes_at_most_16_fields")
    t.contains(compile(", PROF_INT(n), PROF_INT(n)", ", 1, 2"), "redefinition")
    t.contains(compile(", PROF_INT(n)", ""), "too few arguments")
    t.contains(compile(", PROF_INT(n)", ", 1, 2"), "too many arguments")
    t.contains(compile(", PROF_FLOAT(n)", ', "text"'), "incompatible type")
end)

t.test("the types can be listed, printed, completed and asked about", function()
    local names = {}
    for name, rows in pairs(played.events) do
        names[#names + 1] = name
        t.equal(rows:count(), played.events[name]:count())
    end
    t.equal(names, TYPES)
    t.contains(answer("capture.events", PLAYED), "hit(damage, x, who, fatal)\nnever(number)\n")
    t.equal(answer("events", "--format", "json", PLAYED), '["hit", "never", "packet", "tick", "wide"]\n')
    t.contains(answer("help('events')", PLAYED), "tick()")
    t.contains(answer("help('events.packet')", PLAYED), "bytes")
    t.equal(answer("(require('runtime.complete')('capture.events.pa'))", PLAYED), "cket\n")
    t.equal(answer("(require('runtime.complete')('events.hit:where(\"dam'))", PLAYED), "age\n")
    t.fails(function() return played.events.packte end, "did you mean 'packet'")
    t.fails(function() return played.events.something end, "there are hit, never")
    t.fails(function() return played.events:count() end, "write events.NAME:count")
end)

t.test("several captures' events are one table, and the short name is refused", function()
    local _, _, other = declare("extra", "n: int")
    t.equal(answer("captures.events.hit:count()", PLAYED, other, PLAYED), "6\n")
    t.equal(answer("captures.events.extra:value('max(capture_number)')", PLAYED, other), "2\n")
    t.contains(t.cli("-e", "events.hit", PLAYED, other).err, "captures[1].events")
end)

t.test("a cut keeps the events in its range, and a merge joins types that are the same", function()
    local cut, merged = t.path("cut.pcap"), t.path("merged.pcap")
    t.equal(t.cli("cut", PLAYED, "--start", "later", "-o", cut).code, 0)
    t.equal(hits(proflua.open(cut)), { HITS[3] })

    local _, _, one = declare("own", "id: int, parent: int site")
    local _, _, other = declare("first", "", "own", "m: int")
    local result = t.cli("merge", PLAYED, one, other, cut, one, "-o", merged)
    recording.warned_once(result, "so it is 'own_2'")
    local run = proflua.open(merged)
    t.equal(run.events.hit:value("sum(damage)"), 10 - 3 + 7 + 7)
    t.equal(t.column(run.events.hit:where("damage == 10"), "zone"), { "fight" })
    t.equal(recording.rows(run.events.own, "id parent"), { { 1, 2 }, { 1, 2 } })
    t.equal(recording.rows(run.events.own_2, "m"), { { 1 } })
end)

t.test("a type's table is exported by its name", function()
    local result = t.cli("export", PLAYED, "--table", "events.packet", "--to", "csv")
    t.contains(result.out, "\n1500,2500,1,north,hello,")
    t.contains(
        t.cli("export", PLAYED, "--table", "events.hti", "--to", "csv").err,
        "did you mean 'events.hit'"
    )
end)

t.test("either description of a type is enough, and with neither the rest is read", function()
    local bytes, descriptions, last_data = t.read(PLAYED), {}, nil
    for _, chunk in ipairs(container.chunks(bytes)) do
        if chunk.kind == container.SCHEMA and chunk.body:find("events.hit", 1, true) then
            descriptions[#descriptions + 1] = chunk.offset + 70
        end
        if chunk.kind == container.DATA then last_data = chunk end
    end
    t.equal(#descriptions, 2)
    local function open(changed, warning)
        local heard, run = container.listen(
            function() return proflua.open(t.write(recording.new_path(), changed)) end
        )
        t.contains(heard, warning)
        return run
    end
    local without_first = container.flip(bytes, descriptions[1], 0)
    t.equal(hits(open(bytes:sub(1, last_data.finish), "is cut")), HITS)
    t.equal(hits(open(without_first, "damaged")), HITS)
    t.equal(hits(open(container.flip(bytes, descriptions[2], 0), "damaged")), HITS)
    local run = open(container.flip(without_first, descriptions[2], 0), "damaged")
    t.fails(function() return run.events.hit end, "no event type 'hit'")
    t.equal(run.events.packet:count(), 1)
end)

t.test("the reader that knows only docs/format.md finds the same", function()
    local found = {}
    local collectors = setmetatable({}, {
        __index = function(_, stream)
            return function(row)
                if stream == "events.hit" then
                    found[#found + 1] = { row.damage, row.x, row.who, row.fatal == 1 }
                end
            end
        end,
    })
    assert(load(t.run({ t.build .. "/tests/reader", PLAYED }).out, "reader", "t", collectors))()
    t.equal(found, HITS)
end)

t.test("the command lists the types, and sums up one", function()
    t.contains(t.cli("events", PLAYED, "--format", "csv").out, "\nhit,3,1,")
    local summary = t.cli("events", PLAYED, "hit", "--format", "csv").out
    t.contains(summary, "min,p50,mean,p99,max,sum\n-3,7,")
    t.contains(summary, "\nfalse,2,")
    for _, format in ipairs({ "text", "json", "markdown" }) do
        for _, name in ipairs(TYPES) do
            local result = t.cli("events", PLAYED, name, "--format", format)
            t.equal({ result.code, result.err }, { 0, "" })
        end
    end
    local wrong = t.cli("events", PLAYED, "hti")
    t.equal({ wrong.code, wrong.err }, { 2, "proflua: there is no event type 'hti' (did you mean 'hit'?)\n" })
end)
