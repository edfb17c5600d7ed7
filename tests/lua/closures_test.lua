-- Lua functions in where and with.
local t = require("harness")
local fixture = require("fixture")

local game = fixture.open(fixture.GAME)
local zones = game.zones:sort("start")
local function is_physics(z) return z.name == "Physics" end

t.test("where keeps the rows for which a function gives anything but nil or false", function()
    t.equal(t.column(zones:where(is_physics), "start"), { 1000000, 11000000 })
    t.equal(zones:where(function(z) return z.path[2] end):count(), 2)
    t.equal(zones:where(function() end):count(), 0)
end)

t.test("a function sees only the rows that earlier filters kept", function()
    local inner = game.zones:where("depth > 0"):where(function(z) return z.parent:find("^Up") end)
    t.equal(inner:count(), 2)
end)

t.test("with finds a column's type, or is told it", function()
    local frames = game.frames
    local function column(...) return t.column(frames:with("x", ...), "x") end
    t.equal(column(function(f) return f.number > 1 end), { false, true, true })
    t.equal(column(function(f) return f.number == 2 and 0.5 or 1 end), { 1, 0.5, 1 })
    t.equal(column(function(f) return ({ "a", nil, "c" })[f.number] end), { "a", false, "c" })
    t.equal(column(function() return { "a", "b" } end)[3], { "a", "b" })
    t.equal(math.type(column(function() return 1 end, { type = "float" })[1]), "float")
    frames:with("x", function() return 2048 end, { unit = "bytes" }):select("x"):save(t.path("x.txt"))
    t.contains(t.read(t.path("x.txt")), "KiB")
end)

t.test("a function that only gives nil makes a column of nil", function()
    local rows = game.frames:with("x", function() end)
    t.equal({ rows:value("count(x), sum(x == nil), sum(coalesce(x, 2)), max(x)") }, { 0, 3, 6 })
    t.equal(t.column(rows:concat(proflua.table({ { x = "a" } })), "x"), { false, false, false, "a" })
    t.equal(game.frames:limit(0):with("x", is_physics):where("x"):value("sum(x)"), 0)
end)

t.test("a function may read another's column, and run queries", function()
    local rows = game.frames
        :with("n", function(f)
            return zones:where(function(z) return z.frame == f.number end):count()
        end)
        :where(function(f) return f.n > 1 end)
    t.equal(t.column(rows, "n"), { 3, 3 })
end)

t.test("functions work in coroutines, and outlast them", function()
    local made = coroutine.wrap(function() return zones:where(is_physics) end)()
    collectgarbage()
    t.equal(coroutine.wrap(function() return made:count() end)(), 2)
    t.fails(coroutine.wrap(function() return zones:where(coroutine.yield):count() end), "yield")
end)

t.test("an error in a function reaches the script from any place in a query", function()
    local bad = zones:where(function() error("no good") end)
    for _, rows in ipairs({
        bad,
        bad:top(1, "self"),
        zones:overlap(bad),
        bad:asof(zones),
        zones:concat(bad),
        zones:during(bad),
    }) do
        t.fails(function() rows:collect() end, "no good")
    end
    t.fails(function()
        zones:with("x", function() error("no good") end)
    end, "no good")
    local spoken = setmetatable({}, { __tostring = function() return "in my words" end })
    t.fails(function()
        zones:where(function() error(spoken) end):count()
    end, "in my words")
    t.equal(zones:count(), 7)
end)

t.test("an error names the function's line, and the query's", function()
    t.write(t.path("bad.lua"), "local rows = zones:where(function(z)\n return z.nmae\nend)\nrows:count()")
    local result = t.cli("bad.lua", fixture.write(fixture.GAME))
    t.equal(result.code, 2)
    for _, part in ipairs({ "bad.lua:2:", "bad.lua:4:", "'name'" }) do
        t.contains(result.err, part)
    end
end)

t.test("mistakes with functions are explained", function()
    local function mixed(z) return z.depth == 0 and "top" or 1 end
    t.fails(function() zones:with(is_physics) end, "name the column first")
    t.fails(function() zones:with("a = b", is_physics) end, "give only its name")
    t.fails(function() zones:with("x", mixed) end, "both integer and string")
    t.fails(function() zones:with("x", mixed, { type = "string" }):collect() end, "a column of string values")
    t.fails(function() zones:with("x", mixed, { type = "text" }) end, "the type is one of")
    t.fails(function() zones:with("x", mixed, { units = "ns" }) end, "'unit'")
    t.fails(function()
        zones:with("x", function() return print end)
    end, "a value is")
    t.fails(function()
        zones:where(function(z) return z[true] end):count()
    end, "column")
end)

t.test("a row does not outlast its call", function()
    local kept
    zones:where(function(z) kept = z end):count()
    t.fails(function() return kept.name end, "only while its function runs")
end)

t.test("a function can't pull its own query from under itself", function()
    local next_row
    next_row = zones:where(function() return next_row() end):rows()
    t.fails(next_row, "its own query")

    local loop
    loop = table.pack(zones
        :where(function()
            local closing <close> = loop[4]
            return closing
        end)
        :rows())
    t.fails(loop[1], "its own query")

    local endless
    endless = zones:where(function() return endless:count() end)
    t.fails(function() endless:count() end, "stack overflow")

    local other = fixture.open("begin 0 a; end 1; flush; begin 2 b; end 3")
    t.fails(function()
        other.zones:where(function() other:close() end):count()
    end, "closed")
end)

t.test("completion runs no function and no totals", function()
    local complete = require("runtime.complete")
    local calls = 0
    rawset(_G, "spy", function() calls = calls + 1 end)
    rawset(_G, "spied", zones:where(rawget(_G, "spy")))
    for _, chain in ipairs({ "totals()", "with('x', spy)", "with('x', function() return 1 end)", "flame'x'" }) do
        complete(("spied:%s:select('na"):format(chain))
        t.equal(calls, 0, chain)
    end
    t.equal(complete("spied:with('novel', spy):select('nov"), "el")
end)
