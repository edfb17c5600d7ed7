local made = require("made_runs")
local outside = require("outside")
local t = require("harness")

-- Solve is 30% slower from the 5th run to the 10th, and the 13th run is disturbed.
local history = made.folder(
    "history",
    16,
    function(run)
        return {
            solve = run == 13 and 3e6 or run >= 5 and run <= 10 and 1.3e6 or 1e6,
            jitter = 0.03,
            extra = run ~= 2 and "Tick",
        }
    end
)

local function marks(rows)
    local found = {}
    for _, row in ipairs(rows) do
        if row.mark ~= "null" then found[row.number] = row.mark end
    end
    return found
end

t.test("trend marks where a metric shifted, and a single slow run as an outlier", function()
    local result = t.cli("trend", "--format", "json", "-m", "Solve", history)
    local rows = outside.json(result.out)
    t.equal({ result.code, marks(rows) }, { 0, { [5] = "regressed", [11] = "improved", [13] = "outlier" } })
    t.equal({ rows[10].capture, rows[10].metric }, { "history/10.pcap", "Solve time" })
    t.within(rows[5].change, 0.28, 0.32)
    t.within(rows[1].value, 1.96e6, 2.04e6)
    t.contains(t.cli("trend", history).out:match("Shifts.*"), "history/5.pcap")
end)

t.test("a steady metric, or a shift below the threshold, is not marked", function()
    t.contains(t.cli("trend", "-m", "Render time", history).out, "It keeps one level")
    t.contains(t.cli("trend", "--threshold", "40%", history).out, "It keeps one level")
end)

t.test("a run without the zone is missing, and an unknown metric an error", function()
    t.equal(
        marks(outside.json(t.cli("trend", "--format", "json", "-m", "Tick", history).out)),
        { [2] = "missing" }
    )
    local result = t.cli("trend", "-m", "Rendr", history)
    t.equal(result.code, 2)
    t.contains(result.err, "did you mean 'Render'")
end)

t.test("a baseline is one point, and a function may be the metric", function()
    local paths = {}
    for commit = 1, 6 do
        paths[commit] = t.path(commit .. ".json")
        proflua.save_baseline(
            t.path(made.folder("commit" .. commit, 2, { allocs = commit > 3 and 8 or 4 })),
            paths[commit]
        )
    end
    local series = proflua.trend(paths, { metric = "allocations" })
    t.equal(t.column(series, "value"), { 4, 4, 4, 8, 8, 8 })
    t.equal(t.column(series, "mark"), { false, false, false, "regressed", false, false })
    local fps = {
        name = "fps",
        better = "higher",
        value = function(run) return run.frames:value("1s / mean(duration)") end,
    }
    t.equal(
        t.column(proflua.trend(t.path(history), { metric = fps }):where({ mark = "regressed" }), "number"),
        { 5 }
    )
end)

t.test("a series too short for a shift is not called level", function()
    local result = t.cli("trend", made.run({}), made.run({ render = 9e6 }))
    t.contains(result.out, "needs 4 points")
    t.contains(t.cli("trend", "history/1.pcap").out, "and this has 1")
end)
