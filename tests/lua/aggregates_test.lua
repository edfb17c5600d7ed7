-- Every aggregate, against arithmetic and sorted Lua lists.
local t = require("harness")
local fixture = require("fixture")

local function numbers(list)
    local rows = {}
    for index, value in ipairs(list) do
        rows[index] = { x = value or nil }
    end
    return proflua.table(rows, { columns = { "x" } })
end

t.test("aggregates skip nil", function()
    local data = numbers({ 2, 4, false, 4, 4, 5, 5, 7, 9 })
    t.equal({
        data:value("count(), count(x), sum(x), min(x), max(x), mean(x), median(x), distinct(x), sum(x > 4)"),
    }, { 9, 8, 40, 2, 9, 5, 4, 5, 4 })
    t.equal(data:value("stddev(x)"), math.sqrt(32 / 7))
    t.equal({ math.type(data:value("sum(x)")), math.type(data:value("mean(x)")) }, { "integer", "float" })
end)

t.test("over no rows count and sum are 0, and the rest nil", function()
    local all = [[count(x), sum(x), distinct(x), min(x), max(x), mean(x), stddev(x), median(x),
        quantile(x, 0.9), peak(x)]]
    for _, data in ipairs({ numbers({ 1 }):where("x > 1"), numbers({ 0.5 }):limit(0), numbers({ false }) }) do
        t.equal(table.pack(data:with("start = 0, finish = 1"):value(all)), { 0, 0, 0, n = 10 })
    end
    t.equal(numbers({}):group("x", "count()"):count(), 0)
    t.equal(numbers({ 3 }):value("stddev(x)"), nil)
end)

t.test("min and max order text by its bytes, and negative floats by value", function()
    t.equal({ numbers({ "pear", "Zoo", false, "apple" }):value("min(x), max(x)") }, { "Zoo", "pear" })
    t.equal({ numbers({ -0.5, -8, -2 }):value("min(x), max(x), median(x)") }, { -8, -0.5, -2 })
end)

t.test("quantile is by nearest rank, for every whole percent", function()
    for _, count in ipairs({ 1, 2, 7, 100, 1000 }) do
        local list = {}
        for index = 1, count do
            list[index] = count + 1 - index
        end
        local data = numbers(list)
        for percent = 0, 100 do
            local rank = math.max((percent * count + 99) // 100, 1)
            t.equal(data:value("quantile(x, ?)", percent / 100), rank, ("%d%% of %d"):format(percent, count))
        end
    end
    t.fails(function() numbers({ 1 }):value("quantile(x, 95)") end, "from 0 to 1")
end)

t.test("quantile stays exact with more distinct values than one pass keeps", function()
    -- Multiplying by a number prime to the count shuffles 0 to count - 1, so ranks are known.
    local count, rows = 600000, {}
    for index = 1, count do
        rows[index] = { i = index }
    end
    local data = proflua.table(rows):with("k = i * 7919 % ?", count)
    local wide = data:with("x = (k - 1000) * 1000000007, f = (k - 300000) / 8")
    t.equal(
        { wide:value("quantile(x, 0), quantile(x, 0.99), quantile(f, 0.25), distinct(k)") },
        { -1000 * 1000000007, (594000 - 1 - 1000) * 1000000007, (150000 - 1 - 300000) / 8, count }
    )
    t.equal(
        fixture.cells(data:group("odd = k % 2", "median(k), count()")),
        { { 0, 299998, 300000 }, { 1, 299999, 300000 } }
    )
    -- With one far outlier, the first ranges are so wide that all the rest share one.
    t.equal(data:value("median(ifelse(k == 0, 1 << 62, k))"), 300000)
end)

t.test("float sums are rounded once, in any order", function()
    t.equal(numbers({ 1e16, 1.0, -1e16, 1.0 }):value("sum(x)"), 2)
    t.equal(numbers({ 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1 }):value("sum(x)"), 1)
    t.equal(numbers({ math.huge, 1 }):value("sum(x)"), math.huge)
    t.equal(numbers({ math.huge, -math.huge }):value("sum(x)"), nil)
    t.equal(numbers({ 1e-300, 3e-300 }):value("mean(x)"), (1e-300 + 3e-300) / 2)
end)

t.test("integers are summed exactly, and an overflow is an error", function()
    t.equal(numbers({ (1 << 53) + 1, 2 }):value("sum(x)"), (1 << 53) + 3)
    local huge = numbers({ math.maxinteger, math.maxinteger })
    t.equal(huge:value("mean(x)"), 2.0 ^ 63)
    t.fails(function() huge:value("sum(x)") end, "64")
end)

t.test("stddev finds a small spread about a large mean", function()
    local base = 1000000000000
    t.within(numbers({ base - 1, base, base + 1 }):value("stddev(x)"), 0.999999, 1.000001)
end)

t.test("peak is the largest sum alive at once", function()
    local run = fixture.open([[
        thread a; alloc 0 1 100; alloc 10 2 50; free 20 1; alloc 20 3 70; free 30 2; alloc 50 4 5
        thread b; alloc 25 5 40; free 26 5; stop 60]])
    t.equal(run.allocs:value("peak(size)"), 50 + 70 + 40)
    t.equal(
        fixture.cells(run.allocs:group("thread", "peak(size), peak(1)")),
        { { "a", 150, 2 }, { "b", 40, 1 } }
    )
    t.equal(run.allocs:value("peak(size / 4)"), 40)
    t.fails(function() numbers({ 1 }):value("peak(x)") end, "'start' and 'finish'")
end)

t.test(
    "peak counts a block that lived for no time",
    function()
        t.equal(fixture.open("alloc 0 1 10; alloc 5 2 90; free 5 2; stop 9").allocs:value("peak(size)"), 100)
    end
)

t.test(
    "peak counts every leak, also those of the capture's last moment",
    function()
        t.equal(fixture.open("alloc 0 1 10; alloc 5 2 20; alloc 5 3 40").allocs:value("peak(size)"), 70)
    end
)
