-- Checks the options that compare, ab, trend and save_baseline share, and fills in their defaults.
local core = require("runtime.core")
local util = require("runtime.util")

local SHARED = { "metrics", "threshold", "count_threshold", "min_change", "skip" }
local OF_METRIC = { "name", "value", "unit", "better", "threshold", "min_change", "count", "zone" }

---@class AskedMetric: proflua.Metric
---@field threshold number?
---@field min_change number?

---@class Settings
---@field metrics AskedMetric[]?
---@field first_sampled RunFacts? set while measuring: the first run that has samples of a named event
---@field threshold number
---@field count_threshold number
---@field min_change number?
---@field skip integer
---@field [string] any

---@param given any
---@param what string
---@return number?
local function ratio(given, what)
    if given == nil then return nil end
    local percent = type(given) == "string" and tonumber(given:match("^(.-)%s*%%$") or "")
    local value = percent and percent / 100 or tonumber(given)
    -- A bare 5 would be 500%, and the gate would never fail.
    if not value or not (value >= 0 and (percent or value < 1)) then
        util.refuse("%s is a percentage such as 5%%, or a fraction below 1, and not '%s'", what, given)
    end
    return value
end

---@param given any
---@param what string
---@return number?
local function size(given, what)
    local value = given
    if type(given) == "string" then value = core.quantity(given) end
    if given ~= nil and not (type(value) == "number" and value >= 0) then
        util.fail("%s is a number or a quantity such as \"20us\", not '%s'", what, given)
    end
    return value
end

---@param given any
---@param verb string
---@return AskedMetric
local function check_metric(given, verb)
    if type(given) == "string" then return { name = given } end
    local metric = util.settings(given, OF_METRIC, verb .. "'s metric")
    util.expect(metric.name, "string", verb .. ": a metric's name")
    local what = ("the metric '%s'"):format(metric.name)
    if metric.value ~= nil then util.expect(metric.value, "function", "the value of " .. what) end
    if metric.unit ~= nil then util.expect(metric.unit, "string", "the unit of " .. what) end
    if metric.zone ~= nil then util.expect(metric.zone, "string", "the zone of " .. what) end
    if metric.count ~= nil then util.expect(metric.count, "boolean", "`count` of " .. what) end
    if metric.better ~= nil and metric.better ~= "lower" and metric.better ~= "higher" then
        util.fail('%s: `better` is "lower" or "higher", not \'%s\'', what, metric.better)
    end
    return {
        name = metric.name,
        value = metric.value,
        unit = metric.unit,
        better = metric.better,
        count = metric.count,
        zone = metric.zone,
        threshold = ratio(metric.threshold, "the threshold of " .. what),
        min_change = size(metric.min_change, "the min_change of " .. what),
    }
end

---@param given table?
---@param verb string
---@param ... string the verb's further options
---@return Settings
return function(given, verb, ...)
    local known = table.move(SHARED, 1, #SHARED, select("#", ...) + 1, { ... })
    local settings = {}
    for key, value in pairs(util.settings(given, known, verb)) do
        settings[key] = value
    end
    settings.threshold = ratio(settings.threshold, "the threshold") or 0.05
    settings.count_threshold = ratio(settings.count_threshold, "the threshold for counts") or 0
    settings.min_change = size(settings.min_change, "min_change")
    settings.skip = settings.skip or 0
    if math.type(settings.skip) ~= "integer" or settings.skip < 0 then
        util.refuse("the frames to skip are a whole number from 0, not '%s'", settings.skip)
    end
    if settings.metrics == nil then return settings end
    if type(settings.metrics) ~= "table" or settings.metrics[1] == nil then
        util.fail(
            '%s: `metrics` is a list, such as {"frame p99", {name = "load", value = function(capture) ... end}}',
            verb
        )
    end
    local metrics, seen = {}, {}
    for index, each in ipairs(settings.metrics) do
        metrics[index] = check_metric(each, verb)
        if seen[metrics[index].name] then
            util.refuse("the metric '%s' is given twice", metrics[index].name)
        end
        seen[metrics[index].name] = true
    end
    settings.metrics = metrics
    return settings
end
