-- The verbs over call paths, the functions over JSON text, and the tables that imports fill.
local t = require("harness")
local fixture = require("fixture")

local cells = fixture.cells
local function import(name, text) return proflua.open(t.write(t.path(name), text)) end

local samples = import(
    "a.folded",
    "main;parse;alloc 5\nmain;draw;alloc 3\nmain;draw 10\nmain;walk;walk;leaf 2\nidle 1\n"
).samples

-- main 0-100 holds a 10-60, which holds wrap 20-50, which holds a 30-40; then b 70-90.
local zones = fixture.open([[
    begin 0 main; begin 10 a; begin 20 wrap; alloc 25 1 64; begin 30 a; end 40; end 50; end 60
    begin 70 b; end 90; end 100; alloc 100 2 8]])
local allocs = zones.allocs
zones = zones.zones

t.test("focus and ignore split rows by a pattern for any name on the path", function()
    t.equal(
        { samples:focus("^dr"):value("sum(weight)"), samples:ignore("^dr"):value("sum(weight)") },
        { 13, 8 }
    )
    t.equal(samples:focus("alloc"):ignore("parse"):value("sum(weight)"), 3)
    t.equal({ allocs:focus("wrap"):value("sum(size)"), allocs:ignore("wrap"):value("sum(size)") }, { 64, 8 })
end)

t.test("allocations without stacks go by their zones' paths, after any verb", function()
    for _, rows in ipairs({
        allocs:sort("size"),
        allocs:concat(allocs:limit(0)),
        allocs:asof(zones:select("start")),
    }) do
        t.equal(rows:under("wrap"):value("sum(size)"), 64)
    end
end)

t.test("a typo in a filter on callers or totals fails a later check", function()
    for _, verb in ipairs({ "callers('alloc')", "callees('main')", "totals()" }) do
        local check = "proflua.check('cheap', samples:%s:where{name = %q}:value('sum(total)') < 99)"
        t.equal(t.cli("-e", check:format(verb, "draw"), "a.folded").code, 0, verb)
        t.equal(t.cli("-e", check:format(verb, "darw"), "a.folded").code, 1, verb)
    end
end)

t.test("hide gives a name's own cost to its caller, and drops what has none", function()
    t.equal(
        cells(samples:hide("^[ai]"):group("name", "sum(weight)")),
        { { "draw", 13 }, { "leaf", 2 }, { "parse", 5 } }
    )
    t.equal(cells(zones:hide("wrap"):group("name", "sum(self), sum(inclusive)")), {
        { "a", 50, 50 },
        { "b", 20, 20 },
        { "main", 30, 100 },
    })
    t.equal(cells(zones:hide("wrap"):where({ start = 30 }):select("path, parent, depth")), {
        { { "main", "a", "a" }, "a", 2 },
    })
    t.equal(cells(allocs:hide("wrap"):group("zone", "sum(size)")), { { "a", 64 }, { "nil", 8 } })
end)

t.test("callers and callees split a name's total, counting recursion once", function()
    t.equal(cells(samples:callers("alloc")), { { "parse", 5 }, { "draw", 3 } })
    t.equal(cells(samples:callees("draw")), { { "nil", 10 }, { "alloc", 3 } })
    t.equal(cells(samples:callers("walk")), { { "main", 2 } })
    t.equal(cells(samples:callers("idle")), { { "nil", 1 } })
    t.equal(cells(zones:callers("a")), { { "main", 50, 2 } })
    t.equal(cells(zones:callees("main")), { { "a", 50, 1 }, { "nil", 30, 1 }, { "b", 20, 1 } })
end)

t.test("a hidden zone is not a call of the one that takes its time", function()
    t.equal(cells(zones:hide("^b$"):callees("main")), { { "a", 50, 1 }, { "nil", 50, 1 } })
    t.equal(cells(zones:hide("wrap"):callers("a")), { { "main", 50, 2 } })
end)

t.test("totals gives each name's own and whole cost", function()
    t.equal(
        cells(zones:totals()),
        { { "main", 30, 100 }, { "a", 30, 50 }, { "wrap", 20, 30 }, { "b", 20, 20 } }
    )
    t.equal(
        cells(samples:totals():where({ name = { "walk", "alloc" } })),
        { { "alloc", 8, 8 }, { "walk", 0, 2 } }
    )
    t.equal(samples:limit(0):totals():where("total > 0"):count(), 0)
end)

t.test("mistakes with paths are explained", function()
    t.fails(function() zones:select("name"):focus("a") end, "focus needs a column of call paths")
    t.fails(function() zones:hide(1) end, "hide: a string is needed")
    t.fails(function() zones:ignore("["):count() end, "pattern")
end)

t.test("field reads JSON text, and tonumber its numbers", function()
    local row = proflua.table({ { j = '{"a":{"n":1.5},"s":"x\\"y","list":[7,[8,9]],"none":null}' } })
    local function of(expression) return row:select("x = " .. expression):collect()[1].x end
    t.equal({ of("field(j, 's')"), of("field(j, 'a')") }, { 'x"y', '{"n":1.5}' })
    t.equal(of("tonumber(field(field(j, 'a'), 'n'))"), 1.5)
    t.equal({ of("field(field(j, 'list'), 1)"), of("field(field(j, 'list'), 2)") }, { "7", "[8,9]" })
    for _, missing in ipairs({
        "field(j, 'none')",
        "field(j, 'n')",
        "field('{\"a', 'a')",
        "field('[1]', 2)",
        "tonumber('1x')",
        "tonumber('')",
    }) do
        t.equal(of(missing), nil, missing)
    end
end)

local trace = import(
    "a.json",
    [[ [
    {"ph":"X","name":"send","pid":1,"tid":1,"ts":0,"dur":10,"args":{"bytes":5}},
    {"ph":"X","name":"cross","pid":1,"tid":1,"ts":5,"dur":10},
    {"ph":"X","name":"take","pid":1,"tid":2,"ts":20,"dur":5},
    {"ph":"s","name":"job","cat":"q","id":1,"pid":1,"tid":1,"ts":2},
    {"ph":"f","name":"job","cat":"q","id":1,"pid":1,"tid":2,"ts":21,"bp":"e"},
    {"ph":"b","name":"get","cat":"io","id":1,"pid":1,"tid":1,"ts":1,"args":{"url":"a"}},
    {"ph":"e","name":"get","cat":"io","id":1,"pid":1,"tid":2,"ts":22},
    {"ph":"b","name":"hang","cat":"io","id":2,"pid":1,"tid":1,"ts":3}] ]]
)

t.test("an import has args, tasks and flows", function()
    t.equal(trace.zones:value("sum(tonumber(field(args, 'bytes')))"), 5)
    t.equal(
        cells(trace.tasks:sort("start"):select("name, duration, open, zone, end_zone, field(args, 'url')")),
        {
            { "get", 21000, false, "send", "take", "a" },
            { "hang", "nil", true, "send", "nil", "nil" },
        }
    )
    t.equal(cells(trace.flows:select("name, duration, zone, end_zone")), { { "job", 19000, "send", "take" } })
end)

t.test("spans that overlap without nesting share their thread's id", function()
    t.equal(
        { trace.zones:where("name ~= 'take'"):value("count(), distinct(thread_id), max(depth)") },
        { 2, 1, 0 }
    )
    t.equal(trace.threads:count(), 2)
end)
