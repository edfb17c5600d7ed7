local fixture = require("fixture")
local made = require("made_runs")
local outside = require("outside")
local t = require("harness")

-- Gives the run, its rows by metric, and the whole document.
local function compare(...)
    local result = t.cli("compare", "--format", "json", ...)
    t.equal(result.code ~= 2, true, result.err)
    local document, rows = outside.json(result.out), {}
    for _, row in ipairs(document.metrics) do
        rows[row.metric] = row
    end
    return result, rows, document
end

local function at_levels(name, levels, factor)
    return made.folder(name, #levels, function(run)
        local time = levels[run] * factor * 1e4
        return { frames = 1000, solve = time, solve_calls = 1, render = time, jitter = 0.01 }
    end)
end

local LEVELS, OTHER_LEVELS = { 100, 112, 95, 108, 103 }, { 110, 97, 105, 101, 113 }
local base_levels, head_levels = at_levels("levels", LEVELS, 1), at_levels("others", OTHER_LEVELS, 1)

local STEADY = { jitter = 0.01 }
local base = made.folder("base", 6, STEADY)

t.test("one run a side is inconclusive on time, however many frames it has", function()
    local result, rows, document = compare("levels/1.pcap", "others/1.pcap")
    t.equal({ result.code, document.comparison.verdict }, { 0, "inconclusive" })
    local mean = rows["frame mean"]
    t.equal({ mean.verdict, mean.runs, mean.low }, { "inconclusive", 5, "null" })
    t.within(mean.change, 0.099, 0.101)
    t.equal(rows["Solve calls"].verdict, "unchanged")
    t.equal(t.cli("compare", "--strict", "levels/1.pcap", "others/1.pcap").code, 3)
end)

t.test("five noisy runs a side show no regression, and one and a half times as long does", function()
    local result, rows = compare(base_levels, head_levels)
    t.equal({ result.code, rows["frame mean"].verdict }, { 0, "inconclusive" })
    t.within(rows["frame mean"].runs, 20, 1000)
    result, rows = compare(base_levels, at_levels("slower", OTHER_LEVELS, 1.5))
    local mean = rows["frame mean"]
    t.equal({ result.code, mean.verdict }, { 1, "regressed" })
    local ratio = 1.5 * (110 * 97 * 105 * 101 * 113 / (100 * 112 * 95 * 108 * 103)) ^ 0.2
    t.within(mean.change, ratio - 1.001, ratio - 0.999)
    t.within(0.5, mean.low, mean.high)
    t.within(mean.p, 2 / 252 - 1e-9, 2 / 252 + 1e-9)
    result, rows = compare("slower", base_levels)
    t.equal({ result.code, rows["frame mean"].verdict }, { 0, "improved" })
end)

t.test("the same build is unchanged, also under --strict", function()
    local result, _, document = compare("--strict", base, made.folder("again", 6, STEADY))
    t.equal({ result.code, document.comparison.verdict, document.causes }, { 0, "unchanged", {} })
end)

t.test("the cause is the path whose own time grew, and says whether calls or their length did", function()
    for why, how in pairs({
        ["slower calls"] = { solve = 1.5e6, jitter = 0.01 },
        ["more calls"] = { solve_calls = 3, jitter = 0.01 },
    }) do
        local result, rows, document = compare(base, made.folder(why:gsub(" ", "_"), 6, how))
        t.equal(
            { result.code, rows["Update time"].verdict, rows["Render time"].verdict },
            { 1, "regressed", "unchanged" }
        )
        t.equal(#document.causes, 1)
        t.equal(
            { document.causes[1].path, document.causes[1].why },
            { { "Update", "Physics", "Solve" }, why }
        )
        t.within(document.causes[1].change, 0.99e6, 1.01e6)
    end
    local text = t.cli("compare", base, "slower_calls", "--junit", "gate.xml").out
    t.equal(text:find("Update > Physics > Solve", 1, true) < text:find("Update time", 1, true), true)
    t.contains(
        outside.xpath("gate.xml", "//testcase[contains(@name, 'Solve time')]/failure/@message"),
        "regressed"
    )
end)

t.test("a change must be large both relatively and absolutely", function()
    local slightly = made.folder("slightly", 6, { solve = 1.03e6, jitter = 0.002 })
    local calm = made.folder("calm", 6, { jitter = 0.002 })
    t.equal(select(2, compare(calm, slightly))["Solve time"].verdict, "unchanged")
    t.equal(select(2, compare(calm, slightly, "--threshold", "2%"))["Solve time"].verdict, "regressed")
    -- A microsecond doubles, in a frame of 4 ms.
    local tiny = made.folder("tiny", 6, { extra = "Tick", jitter = 0.01 })
    local doubled = made.folder("doubled", 6, { extra = "Tick", extra_time = 2000, jitter = 0.01 })
    t.equal(select(2, compare(tiny, doubled))["Tick time"].verdict, "unchanged")
    t.equal(select(2, compare(tiny, doubled, "--min-change", "500ns"))["Tick time"].verdict, "regressed")
end)

t.test("a zone's allocations going from 0 to 3 fail with one run a side", function()
    local result, rows, document = compare("base/1.pcap", made.run({ allocs = 3 }))
    local row = rows["Physics allocations"]
    t.equal({ result.code, row.verdict, row.base, row.head, row.exact }, { 1, "regressed", 0, 3, true })
    t.equal({ document.causes[1].path, document.causes[1].why }, { { "Update", "Physics" }, "new" })
    t.equal(t.cli("compare", "-m", "Physics allocations", "base/1.pcap", "base/2.pcap").code, 0)
end)

t.test("counts that never vary are compared exactly", function()
    local hundred, one_more =
        made.folder("hundred", 2, { allocs = 100 }), made.folder("more", 2, { allocs = 101 })
    t.equal(select(2, compare(hundred, one_more)).allocations.verdict, "regressed")
    t.equal(select(2, compare(hundred, one_more, "--count-threshold", "2%")).allocations.verdict, "unchanged")
    local row = select(2, compare("hundred/1.pcap", "more/1.pcap")).allocations
    t.equal({ row.verdict, row.runs }, { "inconclusive", 2 })
    local varying = made.folder("varying", 2, function(run) return { allocs = 100 + run } end)
    t.equal(select(2, compare(hundred, varying)).allocations.exact, false)
end)

t.test("runs of different lengths are compared for each frame", function()
    local result, rows = compare(base, made.folder("longer", 6, { frames = 25, jitter = 0.01 }))
    t.equal({ result.code, rows["Solve time"].verdict }, { 0, "unchanged" })
    t.equal(
        { rows["Solve calls"].per, rows["Solve calls"].head, rows["Solve calls"].verdict },
        { "frame", 2, "unchanged" }
    )
end)

t.test("--skip leaves out the warm-up", function()
    local cold = made.folder("cold", 6, { first = 10, jitter = 0.01 })
    t.equal({ t.cli("compare", base, cold).code, t.cli("compare", base, cold, "--skip", "1").code }, { 1, 0 })
    t.contains(t.cli("compare", base, cold, "--skip", "10").err, "base/1.pcap: no frame is left")
end)

t.test("new and removed zones are listed, and a gated one that is missing fails", function()
    local old, new = made.run({ extra = "Old" }), made.run({ extra = "Fresh" })
    local result, rows = compare(old, new)
    t.equal({ result.code, rows["Old time"].verdict, rows["Fresh time"].verdict }, { 0, "removed", "new" })
    t.contains(t.cli("compare", old, new).out, "New and removed")
    t.equal(t.cli("compare", "-m", "Old", old, new).code, 1)
    result = t.cli("compare", "-m", "Phisics time", old, new)
    t.equal(result.code, 1)
    t.contains(result.out, "did you mean 'Physics time'")
    local frameless = fixture.write("begin 0 Update; end 10", nil, 7)
    t.equal(select(2, compare(old, frameless))["frame mean"].verdict, "missing")
end)

t.test("files that share a run id are one run, and a copy counts once", function()
    t.run({ "mkdir", "family" })
    fixture.write(made.describe({}), "family/run.pcap", 9)
    fixture.write("process 200 child; thread worker; begin 5 Render; end 4000005", "family/run.200.pcap", 9)
    t.run({ "cp", "family/run.pcap", "family/copy.pcap" })
    local result, rows, document = compare("family", "base/1.pcap")
    t.equal({ document.comparison.base_runs, rows["Render calls"].base }, { 1, 11 })
    t.contains(result.err, "counts once")
end)

t.test("a capture that lost events neither passes nor becomes a baseline", function()
    local lossy = made.run({ more = "loss zones 5 0 10" })
    t.equal(t.cli("compare", "base/1.pcap", lossy).code, 1)
    t.equal(t.cli("compare", "--allow-loss", "base/1.pcap", lossy).code, 0)
    t.equal(
        { t.cli("compare", "--save-baseline", "lossy.json", lossy).code, t.read(t.path("lossy.json")) },
        { 2 }
    )
end)

t.test("a baseline gives the same verdicts as its captures, and warns of another host", function()
    local odd = made.folder("odd", 5, { extra = 'a"\\\n\xff\0', extra_time = 1e5, jitter = 0.01, allocs = 2 })
    local slow = made.folder(
        "odd_slow",
        5,
        { extra = 'a"\\\n\xff\0', extra_time = 3e5, jitter = 0.01, host = "other" }
    )
    t.equal(t.cli("compare", "--save-baseline", "odd.json", odd).code, 0)
    t.equal(#outside.json(t.read(t.path("odd.json"))).runs, 5)
    local _, expected, whole = compare(odd, slow, "--save-baseline", "slow.json")
    for _, head in ipairs({ slow, "slow.json" }) do
        local result, rows, document = compare("odd.json", head)
        t.equal({ result.code, rows, document.causes }, { 1, expected, whole.causes })
        t.contains(result.err, "ran on the host bench")
    end
end)

t.test("a bad baseline is an error that names the file and the place", function()
    t.cli("compare", "--save-baseline", "good.json", base)
    local good = t.read(t.path("good.json"))
    for part, text in pairs({
        ["bad.json:4: the baseline is damaged: it ends early"] = good:match("^.-\n.-\n.-\n....."),
        ["version 2"] = good:gsub('"version": 1', '"version": 2'),
        ["series 1: 'amount' needs a number for each run"] = good:gsub('"amount": %[', '"amount": [1,', 1),
        ["saved with --skip 3"] = good:gsub('"skip": 0', '"skip": 3'),
    }) do
        t.write(t.path("bad.json"), text)
        local result = t.cli("compare", "bad.json", base)
        t.equal(result.code, 2)
        t.contains(result.err, part)
    end
end)

t.test("a script compares its own metrics, each with its direction and threshold", function()
    local slower = made.folder("custom", 6, { render = 3e6, jitter = 0.01 })
    t.write(
        t.path("own.lua"),
        ([[
        local function fps(run) return run.frames:value("1s / mean(duration)") end
        local rows = proflua.compare(%q, {%q}, { metrics = {
            { name = "fps", value = fps, better = "higher" },
            { name = "lenient", value = fps, better = "higher", threshold = "30%%" },
            { name = "wrong way", value = fps },
            { name = "nothing", value = function() end },
        } })
        rows:select("metric, verdict"):print()
    ]]):format(base, slower)
    )
    local result = t.cli("--format", "csv", "own.lua")
    t.equal(result.code, 1)
    t.contains(result.out, "nothing,missing\nfps,regressed\nwrong way,improved\nlenient,unchanged\n")
    result = t.cli(
        "-e",
        'proflua.compare("base", "base", {metrics = {{name = "x", value = function() error("oops") end}}})'
    )
    t.equal(result.code, 2)
    t.contains(result.err, "oops")
end)

t.test("samples are compared by function", function()
    for name, cost in pairs({ before = 100, after = 200 }) do
        t.run({ "mkdir", name })
        for run = 1, 5 do
            t.write(
                t.path(("%s/%d.folded"):format(name, run)),
                ("main;parse %d\nmain;draw %d\n"):format(cost + run, 300 - run)
            )
        end
    end
    local result, rows, document = compare("before", "after")
    t.equal(
        { result.code, rows["parse samples"].verdict, rows["draw samples"].verdict },
        { 1, "regressed", "unchanged" }
    )
    t.equal({ document.causes[1].path, document.causes[1].change }, { { "main", "parse" }, 100 })
end)

t.test("--help shows the sides and the gate's options", function()
    for command, usage in pairs({ compare = "BASE HEAD", ab = "'BASE' 'HEAD'" }) do
        local help = t.cli(command, "--help").out
        t.contains(help, "[options] " .. usage)
        t.contains(help, "--threshold")
    end
end)

t.test("wrong usage is an error", function()
    local empty = fixture.write("stop 0")
    for part, words in pairs({
        ["HEAD is needed"] = { base },
        ["two sides"] = { "base/1.pcap", "base/2.pcap", "base/3.pcap" },
        ["percentage such as 5%"] = { "--threshold", "5", base, base },
        ["as many runs"] = { "--paired", base, "base/1.pcap" },
        ["nowhere"] = { base, "nowhere" },
        ["hold no frames"] = { empty, empty },
    }) do
        local result = t.cli("compare", table.unpack(words))
        t.equal(result.code, 2, part)
        t.contains(result.err, part)
    end
end)
