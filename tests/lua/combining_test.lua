-- What join, concat, cover, overlap, asof, alive, lag and cumsum mean, and tables across captures.
local t = require("harness")
local fixture = require("fixture")

local cells = fixture.cells
local game = fixture.open(fixture.GAME)
local MS = 1000000

-- A table from its columns' names and a list of values for each row.
local function data(names, ...)
    local columns, rows = {}, {}
    for name in names:gmatch("%S+") do
        columns[#columns + 1] = name
    end
    for index, values in ipairs({ ... }) do
        rows[index] = {}
        for place, name in ipairs(columns) do
            rows[index][name] = values[place]
        end
    end
    return proflua.table(rows, { columns = columns })
end

local function numbers(count)
    local rows = {}
    for index = 1, count do
        rows[index] = { i = index }
    end
    return proflua.table(rows)
end

local left = data("k a", { "x", 1 }, { "y", 2 }, { nil, 3 })
local right = data("k b", { "x", 10 }, { "z", 20 }, { "x", 30 }, { nil, 40 })

t.test("join keeps matches, the left's rows, or all rows, and nil matches nothing", function()
    t.equal(left:join(right, "k"):columns(), { "k", "a", "b" })
    local rows = { { "x", 1, 10 }, { "x", 1, 30 } }
    t.equal(cells(left:join(right, "k")), rows)
    rows[3], rows[4] = { "y", 2, "nil" }, { "nil", 3, "nil" }
    t.equal(cells(left:join(right, "k", "left")), rows)
    rows[5], rows[6] = { "z", "nil", 20 }, { "nil", "nil", 40 }
    t.equal(cells(left:join(right, "k", "full")), rows)
end)

t.test("join matches keys of other names, several keys, paths, and integers with floats", function()
    local costs = game.zones:where({ name = "Update" }):per_frame("cost = sum(duration)")
    t.equal(t.column(game.frames:join(costs, "number = frame"), "cost"), { 6 * MS, 17 * MS, 4 * MS })
    t.equal(
        cells(left:join(data("k a c", { "x", 1.0, true }, { "y", 2.5, false }), "k, a")),
        { { "x", 1, true } }
    )
    local bytes = game.allocs:group("zone_path", "bytes = sum(size)")
    t.equal(t.column(game.zones:group("path"):join(bytes, "path = zone_path"), "bytes"), { 3072 })
end)

t.test("empty tables combine", function()
    local none = game.zones:where("false")
    t.equal(left:join(right:limit(0), "k", "full"):count(), 3)
    t.equal(left:limit(0):join(right, "k", "full"):count(), 4)
    t.equal({ game.frames:overlap(none):count(), none:overlap(game.frames):count() }, { 0, 0 })
    t.equal({ game.frames:asof(none):value("count(), count(self)") }, { 3, 0 })
    t.equal(game.frames:cover(none):value("max(covered)"), 0)
    t.equal(none:concat(none, game.samples:select("weight")):count(), 0)
end)

t.test("a row may have more matches than a batch holds", function()
    local many = numbers(40000):with("k = 'x', start = i, finish = i + 1")
    local whole = data("start finish", { 0, 50000 }, { 1001, 3001 })
    t.equal({ left:join(many, "k"):value("count(), sum(i)") }, { 40000, 40000 * 40001 // 2 })
    t.equal(left:limit(0):join(many, "k", "full"):count(), 40000)
    t.equal({ whole:overlap(many):value("count(), sum(duration)") }, { 42000, 42000 })
    t.equal(many:overlap(whole):count(), 42000)
end)

t.test("mistakes in combining are named at once", function()
    t.fails(function() left:join(left, "k") end, "both tables have a column 'a'")
    t.fails(function() left:join(right) end, "give the columns to match")
    t.fails(function() left:join(right, "a") end, "in the other table")
    t.fails(function() left:join(right, "k = b") end, "the keys differ in type")
    t.fails(function() left:join(right, "k = 'k'") end, "keys are columns")
    t.fails(function() left:join(right, "k =") end, "keys are columns")
    t.fails(function() left:join(right, "k", "outer") end, '"left", "full" or nothing')
    t.fails(function() left:join({}, "k") end, "a table such as `frames` is needed")
    t.fails(function() left:concat(data("k", { 1 })) end, "'k' is string in one table and integer in another")
    t.fails(
        function() game.zones:overlap(game.messages) end,
        "in the other table: overlap needs a column 'finish'"
    )
    t.fails(function() left:asof(game.zones) end, "asof needs a column 'start'")
    t.fails(function() game.messages:cover(game.zones) end, "cover needs a column 'finish'")
    t.fails(function() game.zones:alive() end, "not nil")
    t.fails(function() game.zones:alive("levle") end, "'level'")
end)

t.test("concat matches columns by name, and fills the rest with nil", function()
    local all = data("a b", { 1, "x" }):concat(data("c a", { true, 2.5 }), data("b", {}))
    t.equal(all:columns(), { "a", "b", "c" })
    t.equal(cells(all), { { 1, "x", "nil" }, { 2.5, "nil", true }, { "nil", "nil", "nil" } })
end)

t.test("cover counts the other's union once", function()
    t.equal(t.column(game.frames:cover(game.zones), "covered"), { 10 * MS, 19 * MS, 4 * MS })
    t.equal(t.column(game.frames:cover(game.gpu), "covered"), { 0, 2 * MS, MS })
end)

t.test("overlap clips each pair, and prefixes the other's clashing columns", function()
    local load = game.zones:where({ name = "Load" }):overlap(game.frames)
    t.equal(cells(load:select("number, start, finish, duration, other_duration, other_thread")), {
        { 1, 5 * MS, 10 * MS, 5 * MS, 10 * MS, "main" },
        { 2, 10 * MS, 13 * MS, 3 * MS, 20 * MS, "main" },
    })
    local points = data("start finish", { 4, 4 }, { 5, 5 }, { 9, 9 }, { 0, 5 })
    t.equal(cells(points:overlap(data("start finish", { 5, 9 })):select("start, duration")), { { 5, 0 } })
end)

t.test("asof takes the latest row at the start, and the last of a tie", function()
    local levels = data("start level", { 20, "c" }, { 10, "a" }, { 10, "b" })
    local moments = data("start", { 9 }, { 10 }, { 19 }, { 99 }, {})
    t.equal(t.column(moments:asof(levels), "level"), { false, "b", "b", "c", false })
    t.equal(t.column(game.frames:asof(game.counters), "value"), { false, 10, 10 })
end)

t.test("alive holds a row's start but not its finish, unless it is open", function()
    local function sizes(moment) return t.column(game.allocs:alive(moment):sort("size"), "size") end
    t.equal(
        { sizes("level"), sizes("12ms"), sizes(26 * MS - 0.5) },
        { { 1024 }, { 1024, 2048 }, { 1024, 2048 } }
    )
    t.equal({ sizes(26 * MS), sizes(40 * MS), sizes(41 * MS) }, { { 2048 }, { 2048 }, {} })
end)

t.test("lag and cumsum see the rows before them, whatever is filtered later", function()
    local rows = data("k x", { "a", 1 }, { "b", 2 }, { "a" }, { "a", 4 }):with(
        "last = lag(x), far = lag(x, 2, k), own = cumsum(x, k), half = cumsum(x / 2), hits = cumsum(x > 1)"
    )
    t.equal(cells(rows:where("x ~= 2"):select("last, far, own, half, hits")), {
        { "nil", "nil", 1, 0.5, 0 },
        { "nil", 1, 5, 3.5, 2 },
    })
    local long = numbers(40000):with("sum = cumsum(i), step = sum - lag(sum)")
    t.equal({ long:value("max(sum), sum(step == i), median(step)") }, { 40000 * 40001 // 2, 39999, 20001 })
    t.equal(t.column(long:top(2, "step"), "step"), { 40000, 39999 })
end)

t.test("lag and cumsum need an order, and a column of their own", function()
    t.fails(function() game.zones:with("a = lag(start)") end, "sort")
    t.fails(function() game.frames:concat(game.frames):with("a = lag(start)") end, "sort")
    t.fails(function() game.frames:where("lag(duration) > 0") end, "with")
    t.fails(function() game.frames:with("a = lag(start, 0)") end, "from 1 to 10000")
    t.fails(function() game.frames:with("a = cumsum(thread)") end, "cumsum needs numbers")
    t.fails(function() numbers(2):with("a = cumsum(?)", math.maxinteger):collect() end, "beyond 64 bits")
end)

local first = fixture.write(fixture.GAME, "first.pcap")
local second = fixture.write("mark 0; begin 1 Update; end 5; begin 5 Extra; end 6; mark 9", "second.pcap")

t.test("a table across captures says which each row is from", function()
    local query = "captures.zones:where{name = 'Update'}:group('capture_number, capture', 'n = count()')"
    local result = t.cli("--format", "csv", "-e", query, second, first, second)
    t.equal(result.out, "capture_number,capture,n\n1,second.pcap,1\n2,first.pcap,3\n3,second.pcap,1\n")
    query = "captures.zones:during(captures.frames:where{capture_number = 2}, 'capture'):count()"
    t.equal(t.cli("-e", query, first, second).out, "2\n")
    t.contains(t.cli("-e", "captures.zone", first).err, "'zones'")
    t.contains(t.cli("-e", "captures.zones:per_frame('count()')", first, second).err, "capture")
end)

t.test("a name that no capture has fails a later check, through any verb", function()
    for _, rows in ipairs({
        "captures.zones",
        "captures.zones:sort('start'):with('n = cumsum(1)')",
        "captures.zones:asof(captures.frames, 'capture')",
        "captures.zones:concat(proflua.table({{other = 1}}))",
        "captures.zones:hide('Physics')",
    }) do
        for _, filter in ipairs({ "where{name = %q}", "under(%q)" }) do
            local check = ("proflua.check('few', %s:%s:count() < 9)"):format(rows, filter)
            t.equal(t.cli("-e", check:format("Extra"), first, second).code, 0, check)
            local result = t.cli("-e", check:format("Extar"), first, second)
            t.equal(result.code, 1, check)
            t.contains(result.err, "no capture has a zone named 'Extar'")
        end
    end
end)
