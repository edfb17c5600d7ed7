-- Each verb, on data small enough to work out by hand.
local t = require("harness")
local fixture = require("fixture")
local cells, column = fixture.cells, t.column

local MS = 1000000
local game = fixture.open(fixture.GAME)
local pets = proflua.table({
    { name = "rex", kind = "dog", age = 3 },
    { name = "tom", kind = "cat", age = 9 },
    { name = "ada", kind = "dog" },
    { name = "bob", age = 3 },
    { name = "eve", age = 1 },
}, { columns = { "name", "kind", "age" } })

local function starts(rows) return column(rows:sort("start"):select("ms = start // 1ms"), "ms") end

t.test("where takes an expression, parameters, or columns and their values", function()
    t.equal(column(pets:where("age >= 3"), "name"), { "rex", "tom", "bob" })
    t.equal(column(pets:where("age == ? and kind == ?", 3, "dog"), "name"), { "rex" })
    t.equal(column(pets:where({ kind = "dog", age = 3 }), "name"), { "rex" })
    t.equal(column(pets:where({ age = { 1, 9.0, 2.5 } }), "name"), { "tom", "eve" })
    t.equal(pets:where({ age = {} }):count(), 0)
    t.equal(starts(game.zones:where({ path = { "Update", "Physics" } })), { 1, 11 })
end)

t.test("where rejects nil, whichever way it is asked", function()
    t.equal(column(pets:where("kind ~= 'dog'"), "name"), { "tom" })
    t.equal(column(pets:where("not (kind == 'dog')"), "name"), { "tom" })
    t.equal(column(pets:where("kind == nil"), "name"), { "bob", "eve" })
    t.equal(pets:where("age > ?", nil):count(), 0)
end)

t.test("a verb leaves its table as it was", function()
    local before = cells(pets)
    t.equal(pets:with("age = 0"):where("name < 'c'"):sort("name"):limit(1):count(), 1)
    t.equal(cells(pets), before)
end)

t.test("with adds or replaces columns, and later ones see earlier ones", function()
    local older = pets:with("age = age + ?, double = age * 2", 1)
    t.equal(older:columns(), { "name", "kind", "age", "double" })
    t.equal(column(older, "double"), { 8, 20, false, 8, 4 })
end)

t.test("select chooses, orders and renames", function()
    t.equal(pets:select("years = age, name"):columns(), { "years", "name" })
    t.equal(cells(pets:select({ "age", "upper(name)" }):limit(1)), { { 3, "REX" } })
    t.equal(column(pets:select("`the age` = age"):where("`the age` > 5"), "the age"), { 9 })
end)

t.test("group gives a row a key, with nil as one key, and columns as written", function()
    local kinds = pets:group("kind", "oldest = max(age), n = count(), aged = count(age)")
    t.equal(kinds:columns(), { "kind", "oldest", "n", "aged" })
    t.equal(cells(kinds), { { "cat", 9, 1, 1 }, { "dog", 3, 2, 1 }, { "nil", 3, 2, 2 } })
    t.equal(cells(pets:group("young = age < 5, named = kind ~= nil", "count()")), {
        { false, true, 1 },
        { true, false, 2 },
        { true, true, 1 },
        { "nil", true, 1 },
    })
    t.equal(cells(kinds:group("n", "sum(oldest)")), { { 1, 9 }, { 2, 6 } })
    t.equal(cells(pets:group(nil, "n = count(), spread = (max(age) - min(age)) * n")), { { 5, 40 } })
end)

t.test(
    "a group by path adds up to a flame graph",
    function()
        t.equal(cells(game.zones:group("path", "sum(self)")), {
            { { "Load" }, 8 * MS },
            { { "Render" }, 2 * MS },
            { { "Update" }, 10 * MS },
            { { "Update", "Physics" }, 17 * MS },
        })
    end
)

t.test("per_frame has every frame, and no row for what is outside them", function()
    local physics = game.zones:where({ name = "Physics" })
    t.equal(
        cells(physics:per_frame("cost = sum(inclusive), n = count(), most = max(duration)")),
        { { 1, 3 * MS, 1, 3 * MS }, { 2, 14 * MS, 1, 14 * MS }, { 3, 0, 0, "nil" } }
    )
    local run = fixture.open("begin 0 a; end 1; mark 5; mark 10; begin 10 a; end 11")
    t.equal(cells(run.zones:per_frame("count()")), { { 1, 0 } })
    t.equal(fixture.open("begin 0 a; end 1").zones:per_frame("count()"):count(), 0)
end)

t.test("sort takes several keys, keeps ties in order, and puts nil last", function()
    t.equal(column(pets:sort("age"), "name"), { "eve", "rex", "bob", "tom", "ada" })
    t.equal(column(pets:sort("-age"), "name"), { "tom", "rex", "bob", "eve", "ada" })
    t.equal(column(pets:sort("-kind, name"), "name"), { "ada", "rex", "tom", "bob", "eve" })
    t.equal(column(pets:sort("abs(age - ?), -name", 8), "name"), { "tom", "rex", "bob", "eve", "ada" })
    local numbers = proflua.table({ { x = 0.5 }, { x = -math.huge }, { x = -1.5 }, { x = 2 }, { x = -0.25 } })
    t.equal(column(numbers:sort("x"), "x"), { -math.huge, -1.5, -0.25, 0.5, 2 })
end)

t.test("top and limit cut, and later verbs see only what is left", function()
    t.equal(column(pets:top(2, "age"), "name"), { "tom", "rex" })
    t.equal(column(pets:top(1, "-age"), "name"), { "eve" })
    t.equal({ pets:top(99, "age"):count(), pets:top(0, "age"):count(), pets:limit(0):count() }, { 5, 0, 0 })
    t.equal(column(pets:limit(3):where("age == 3"), "name"), { "rex" })
    t.equal(column(pets:limit(2):sort("-name"):limit(5), "name"), { "tom", "rex" })
    t.equal(column(pets:sort("name"):where("age > 1"):limit(2), "name"), { "bob", "rex" })
    t.equal(column(pets:sort("name"):select("x = age * 2"):limit(2), "x"), { false, 6 })
end)

t.test("under keeps the rows at or below an exact name", function()
    t.equal(starts(game.zones:under("Update")), { 0, 1, 10, 11, 30 })
    t.equal(starts(game.zones:under("Physics")), { 1, 11 })
    t.equal(game.allocs:under("Update"):value("sum(size)"), 3072)
    local run =
        fixture.open("begin 0 a%20>%20b; end 1; begin 2 a; begin 3 b; end 4; end 5; begin 6 ab; end 7")
    t.equal(column(run.zones:under("a"):sort("start"), "start"), { 2, 3 })
end)

t.test("between takes times or bookmarks, with its start and without its end", function()
    t.equal(starts(game.zones:between(5 * MS, 27 * MS)), { 5, 10, 11 })
    t.equal(starts(game.zones:between("11ms", nil)), { 11, 27, 30 })
    t.equal(starts(game.zones:between(nil, "0.005s")), { 0, 1 })
    t.equal(starts(game.zones:between("start", "level")), { 0, 1, 5 })
    t.equal(starts(game.zones:between("level", "12ms")), { 10, 11 })
    local laps = fixture.open("bookmark 1 lap; begin 2 a; end 3; bookmark 4 lap; begin 5 a; end 6")
    t.equal(column(laps.zones:between("lap", "lap"), "start"), { 2 })
end)

t.test("during keeps each row that starts inside the other's intervals, once", function()
    t.equal(starts(game.zones:during(game.frames:top(1, "duration"))), { 10, 11, 27 })
    local loading = game.zones:where({ name = "Load" })
    t.equal(starts(game.zones:during(loading)), { 5, 10, 11 })
    t.equal(starts(game.zones:during(loading, "thread")), { 5 })
    t.equal(starts(game.zones:during(game.frames:where("number > 2"), "frame = number")), { 30 })
    local overlapping = proflua.table({ { start = 0, finish = 2 * MS }, { start = MS, finish = 5 * MS } })
    t.equal(starts(game.zones:during(overlapping)), { 0, 1 })
    t.equal(game.zones:during(game.frames:limit(0)):count(), 0)
end)

t.test("a row stays valid after the loop moves on, and loops may nest or stop early", function()
    local kept, pairs_seen = {}, 0
    for row in game.messages:rows() do
        kept[#kept + 1] = row
    end
    for _ in pets:rows() do
        for inner in pets:rows() do
            if inner.name == "ada" then break end
            pairs_seen = pairs_seen + 1
        end
    end
    collectgarbage()
    t.equal({ kept[1].text, tostring(kept[1].zone_path), pairs_seen }, { "hello", "Update", 10 })
    t.equal(pets:limit(1):collect(), { { name = "rex", kind = "dog", age = 3 } })
end)

t.test("save picks the format by extension", function()
    local expected = {
        csv = "name,age\nrex,3\n",
        jsonl = '{"name":"rex","age":3}\n',
        md = "| name | age |\n| --- | ---: |\n| rex | 3 |\n",
        txt = "name  age\nrex     3\n",
    }
    for extension, text in pairs(expected) do
        pets:select("name, age"):limit(1):save(t.path("pets." .. extension))
        t.equal(t.read(t.path("pets." .. extension)), text)
    end
end)

t.test("a save that fails half way leaves the old file", function()
    local path = t.write(t.path("kept.csv"), "old")
    t.fails(function() pets:select("match(name, '[')"):save(path) end, "malformed pattern")
    t.equal(t.read(path), "old")
    t.lacks(t.run("ls -A").out, ".proflua")
end)

t.test("proflua.table widens integers to floats, and keeps a query's order of columns", function()
    t.equal(math.type(proflua.table({ { x = 1 }, { x = 0.5 } }):collect()[1].x), "float")
    t.equal(proflua.table(pets:collect()):columns(), { "name", "kind", "age" })
    t.fails(function() proflua.table({ { x = 1 }, { x = "a" } }) end, "row 2")
end)
