-- proflua.trend: one metric over a series of runs or baselines, and where its level shifted.
local check_settings = require("runtime.gate.settings")
local comparison = require("runtime.gate.comparison")
local core = require("runtime.core")
local metrics = require("runtime.gate.metrics")
local runs = require("runtime.gate.runs")
local side = require("runtime.gate.side")
local util = require("runtime.util")

-- In standard deviations: a value this far from its level is marked.
local OUTLIER = 4
local COLUMNS =
    { "number", "capture", "recorded", "metric", "value", "level", "unit", "per", "change", "mark" }

---@param rows table[]
---@param first integer
---@param last integer
---@param key string|integer|nil of each row; else the rows are numbers
---@return number
local function median(rows, first, last, key)
    local values = {}
    for index = first, last do
        values[#values + 1] = key and rows[index][key] or rows[index]
    end
    table.sort(values)
    local low, high = values[(#values + 1) // 2], values[#values // 2 + 1]
    return low == high and low or (low + high) / 2
end

---@param metric Metric
---@param from number
---@param to number
---@return number size in multiples of the least that matters
local function size_of(metric, from, to)
    return math.abs(to - from) / math.max(metric.threshold * math.abs(from), metric.min_change, 1e-300)
end

---Joins the neighbours that differ least, until every shift is large enough to matter.
---@param points table[]
---@param metric Metric
---@param starts integer[] with 1 first, and a last one past the end
---@return number[] levels
local function drop_small_shifts(points, metric, starts)
    while true do
        local levels, smallest, least = {}, nil, 1
        for index = 1, #starts - 1 do
            levels[index] = median(points, starts[index], starts[index + 1] - 1, "value")
            local size = index > 1 and size_of(metric, levels[index - 1], levels[index]) or math.huge
            if size < least then
                smallest, least = index, size
            end
        end
        if not smallest then return levels end
        table.remove(starts, smallest)
    end
end

---@param points table[] rows that have a value
---@param metric Metric
local function mark(points, metric)
    local values, is_logarithmic = {}, true
    for _, point in ipairs(points) do
        is_logarithmic = is_logarithmic and point.value > 0
    end
    local scale = is_logarithmic and math.log or function(value) return value end
    for index, point in ipairs(points) do
        values[index] = scale(point.value)
    end
    local starts, noise = core.find_levels(values)
    table.insert(starts, 1, 1)
    starts[#starts + 1] = #points + 1
    local levels = drop_small_shifts(points, metric, starts)
    for stretch, level in ipairs(levels) do
        for index = starts[stretch], starts[stretch + 1] - 1 do
            local point, from, to = points[index], nil, nil
            point.level = level
            if stretch > 1 and index == starts[stretch] then
                from, to = levels[stretch - 1], level
                point.mark = (to > from) == metric.is_higher_better and "improved" or "regressed"
            elseif
                math.abs(values[index] - scale(level)) > OUTLIER * noise
                and size_of(metric, level, point.value) >= 1
            then
                from, to, point.mark = level, point.value, "outlier"
            end
            point.change = from and from ~= 0 and (to - from) / math.abs(from) or nil
        end
    end
end

---@param sides Side[]
---@param settings Settings
---@return Metric
local function choose_metric(sides, settings)
    local usual = sides[1].runs[1].frames > 0 and "frame mean" or "duration"
    settings.metrics = settings.metrics or { { name = usual } }
    local found = metrics.gather(sides, settings)
    if not found[1].values[1] then util.refuse("%s: %s", found[1].name, found[1].detail) end
    for _, metric in ipairs(found) do
        if metric.kind == "time" then return metric end
    end
    return found[1]
end

---@param source proflua.Runs
---@param options proflua.TrendOptions?
---@return proflua.Table
return function(source, options)
    local given = util.settings(options, { "metric", "order", "threshold", "min_change", "skip" }, "trend")
    local asked = type(given.metric) == "function" and { name = "value", value = given.metric }
        or given.metric
    local settings = check_settings({
        metrics = asked and { asked },
        threshold = given.threshold,
        min_change = given.min_change,
        skip = given.skip,
    }, "trend")
    if given.order ~= nil and given.order ~= "given" and given.order ~= "recorded" then
        util.fail('trend: `order` is "given" or "recorded", not \'%s\'', given.order)
    end
    local sides, places = {}, {}
    for index, run in ipairs(runs.find(source, "trend")) do
        local each = side.new("", settings.skip)
        comparison.add_run(each, run, settings)
        each.name, each.paths = each.runs[1].file, index == 1 and each.paths or {}
        sides[index], places[each] = each, index
        if given.order == "recorded" and not each.runs[1].recorded then
            util.refuse("%s does not say when it was recorded, so it has no place in that order", each.name)
        end
    end
    table.sort(sides, function(a, b)
        local first, second = a.runs[1].recorded, b.runs[1].recorded
        if given.order == "recorded" and first ~= second then return first < second end
        return places[a] < places[b]
    end)

    local metric, rows, points = choose_metric(sides, settings), {}, {}
    for index, each in ipairs(sides) do
        local values = metric.values[index]
        -- A zone that is gone has no time, and must not read as a great improvement.
        local is_gone = metric.zone
            and metric.kind ~= "custom"
            and metric.kind ~= "samples"
            and not each.series[(metric.kind == "gpu" and "gpu\0" or "calls\0") .. metric.zone]
        local value = not is_gone and not util.contains(values, false) and median(values, 1, #values) or nil
        rows[index] = {
            number = index,
            capture = each.name,
            recorded = each.runs[1].recorded,
            metric = metric.name,
            value = value,
            unit = metric.unit,
            per = metric.per,
            mark = not value and "missing" or nil,
        }
        points[#points + 1] = value and rows[index]
    end
    if #points > 0 then mark(points, metric) end
    return core.table(rows, COLUMNS, { number = "id", value = "row", level = "row", change = "+ratio" })
end
