-- Real traces of other tools, in the folder that CORPUS names, against its expected.tsv.
local t = require("harness")

local folder = os.getenv("CORPUS") or ""
if folder == "" then
    return t.test("real traces are read", function() t.skip("CORPUS names no folder of them") end)
end

local files, expected = {}, {}
for line in io.lines(folder .. "/expected.tsv") do
    local file, metric, value = line:match("^([^\t]+/[^\t]+)\t([^\t]+)\t(.*)")
    if file then
        if not expected[file] then
            files[#files + 1], expected[file] = file, {}
        end
        if metric ~= "note" then expected[file][metric] = tonumber(value) end
    end
end

-- expected.tsv has GPU annotations, and copies of an old PyTorch, among its zones.
local OLD_COPIES = "chrome/kineto-2021.json"

local function measure(run, file, metric)
    local what, event = metric:match("^([^:]+):?(.*)")
    local is_zone = file == OLD_COPIES and "kind ~= 'kernel'" or "kind == 'annotation'"
    local figure = what:find("_ns$") and "sum(duration)" or "count()"
    if what:find("^zone") then
        return run.zones:where("not open"):value(figure) + run.gpu:where(is_zone):value(figure)
    end
    if what:find("^gpu") then return run.gpu:where(("not (%s)"):format(is_zone)):value(figure) end
    event = what:match("^weight_(.*)") or event
    local rows = event == "" and run.samples or run.samples:where({ event = event })
    if what == "stacks" then return rows:group("stack", "count()"):count() end
    if what == "samples" then return rows:count() end
    assert(what == "period" or what:find("^weight"), "an unknown metric: " .. metric)
    return rows:value("sum(weight)")
end

t.test("expected.tsv lists the whole corpus", function() t.within(#files, 36, math.huge) end)

for _, file in ipairs(files) do
    local path, figures = folder .. "/" .. file, expected[file]
    t.test(file .. " gives the expected figures, a report and a flame graph", function()
        local run <close> = proflua.open(path)
        figures.upstream_weight = nil -- another tool's result, which is known to fall short
        for metric, value in pairs(figures) do
            local slack = figures[({ zone_ns = "zones", gpu_ns = "gpu" })[metric]] or 1e-6
            t.within(measure(run, file, metric), value - slack, value + slack, metric)
        end
        t.equal(run.zones:where("self < 0 or duration < 0"):count(), 0)

        local report = t.cli("report", path)
        t.equal(report.code, 0, report.err)
        t.contains(report.out, figures.samples == 0 and "holds no events" or " by self")
        for line in report.out:gmatch("[^\n]+") do
            if not line:find("^file") then t.within(utf8.len(line), 1, 120, line) end
        end
        t.equal(t.cli("info", path).code, 0)
        local flame = t.cli("flame", path, "-o", "flame.svg")
        t.equal(flame.code, 0, flame.err)
        t.equal(flame.err:find("the picture is empty") ~= nil, figures.samples == 0)
    end)
end
