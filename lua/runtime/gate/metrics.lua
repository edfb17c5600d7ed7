-- Turns the figures of several sides into metrics: one value for each run, and the sizes that matter.
local core = require("runtime.core")
local side = require("runtime.gate.side")
local util = require("runtime.util")

local metrics = {}

-- A change in time or samples must be at least this share of a frame, or of a run.
local LEAST_SHARE = 0.005
local LEAST_BYTES = 1024

---@class Metric
---@field name string
---@field kind Kind
---@field zone string?
---@field unit string?
---@field per ("frame"|"run")?
---@field is_count boolean
---@field is_higher_better boolean
---@field threshold number
---@field exact_threshold number for a count that doesn't vary
---@field min_change number
---@field exact_min_change number
---@field is_uneven boolean? it is for each frame, of runs with different numbers of frames
---@field values (number|false)[][] for each side, for each run; false where there is none
---@field status ("new"|"removed"|"missing")?
---@field detail string? why it is missing

local KINDS = {
    time = { name = "%s time", unit = "ns", present = "calls" },
    calls = { name = "%s calls", is_count = true, present = "calls" },
    gpu = { name = "%s GPU time", unit = "ns", present = "gpu" },
    samples = { name = "%s samples" },
    allocations = { name = "%s allocations", total = "allocations", is_count = true, present = "calls" },
    bytes = {
        name = "%s bytes",
        total = "bytes allocated",
        unit = "bytes",
        is_count = true,
        present = "calls",
    },
    figure = { name = "%s", unit = "ns" },
}

---@param sides Side[]
---@return boolean all_have_frames
---@return boolean as_many
local function survey_frames(sides)
    local all_have_frames, as_many = true, true
    for _, each in ipairs(sides) do
        for _, run in ipairs(each.runs) do
            all_have_frames = all_have_frames and run.frames > 0
            as_many = as_many and run.frames == sides[1].runs[1].frames
        end
    end
    return all_have_frames, as_many
end

---What a change is set against: the first side's mean frame, run, or weight of samples.
---@param base Side
---@return table<string, number>
local function scales_of(base)
    local frames, duration, samples = 0, 0, 0
    local means, frame = base.series["figure\0frame mean"], 0
    for number, run in ipairs(base.runs) do
        frames, duration = frames + run.frames, duration + run.duration
        frame = frame + (means and means.all[number] or 0)
    end
    for _, path in pairs(base.paths) do
        for _, weight in pairs(path.kind == "samples" and path.amount.all or {}) do
            samples = samples + weight
        end
    end
    local count = #base.runs
    return {
        frames = frames / count,
        frame = frame / count,
        run = duration / count,
        samples = samples / count,
    }
end

---@param metric Metric
---@param scales table<string, number>
---@param settings Settings
---@return number
local function usual_min_change(metric, scales, settings)
    if metric.unit == "ns" then
        local is_of_frame = metric.per == "frame" or metric.kind == "figure" and metric.name:find("^frame")
        return settings.min_change or LEAST_SHARE * (is_of_frame and scales.frame or scales.run)
    end
    local a_run = metric.unit == "bytes" and LEAST_BYTES
        or metric.is_count and 1
        or LEAST_SHARE * scales.samples
    return metric.per == "frame" and a_run / scales.frames or a_run
end

---Values that a run may lack, where 0 would be a lie.
---@param metric Metric
---@param sides Side[]
---@param key string
local function take_figures(metric, sides, key)
    for index, each in ipairs(sides) do
        metric.values[index] = {}
        for number, run in ipairs(each.runs) do
            local value = each.series[key] and each.series[key].all[number] or false
            metric.values[index][number] = value
            if not value and not metric.status then
                metric.status, metric.detail = "missing", run.file .. " has no value for it"
            end
        end
    end
end

---@param series Series
---@param sides Side[]
---@param all_have_frames boolean
---@param as_many boolean
---@return Metric
local function make(series, sides, all_have_frames, as_many)
    local kind, key = KINDS[series.kind], series.kind .. "\0" .. series.name
    local is_total = series.name == "" and kind.total
    local metric = {
        name = is_total or kind.name:format(series.name),
        kind = series.kind,
        zone = series.kind ~= "figure" and not is_total and series.name or nil,
        unit = kind.unit,
        is_count = kind.is_count or false,
        values = {},
    }
    if key == "figure\0peak memory" then
        metric.unit, metric.is_count = "bytes", true
    elseif series.kind == "figure" then
        take_figures(metric, sides, key)
        return metric
    end
    local tallies = {}
    for index, each in ipairs(sides) do
        tallies[index] = each.series[key] or false
    end
    -- Whole counts read best, and can be compared as long as the runs are as long.
    local is_per_frame = all_have_frames and series.kind ~= "figure" and not (metric.is_count and as_many)
    metric.per = is_per_frame and side.is_in_frames(tallies) and "frame" or "run"
    for index, each in ipairs(sides) do
        metric.values[index] = side.values(each, tallies[index] or nil, metric.per)
    end
    metric.is_uneven = metric.per == "frame" and not as_many
    if series.kind == "figure" then metric.per = nil end
    if kind.present and metric.zone then
        local present = kind.present .. "\0" .. series.name
        local was, is = sides[1].series[present], sides[#sides].series[present]
        metric.status = not was and is and "new" or was and not is and "removed" or nil
    end
    return metric
end

---@param sides Side[]
---@param settings Settings
---@return Metric[]
local function built_in(sides, settings)
    local found, list, scales = {}, {}, scales_of(sides[1])
    for _, each in ipairs(sides) do
        for key, series in pairs(each.series) do
            if KINDS[series.kind] then found[key] = series end
        end
    end
    local all_have_frames, as_many = survey_frames(sides)
    for index, key in ipairs(util.names(found)) do
        list[index] = make(found[key], sides, all_have_frames, as_many)
        list[index].min_change = usual_min_change(list[index], scales, settings)
    end
    return list
end

---A zone that never allocates has no series, and 0 is the truth.
---@param name string
---@param sides Side[]
local function add_idle_series(name, sides)
    local zone, kind = name:match("^(.+) (%l+)$")
    if kind ~= "allocations" and kind ~= "bytes" then return end
    for _, each in ipairs(sides) do
        if each.series["calls\0" .. zone] then side.series(each, kind, zone) end
    end
end

---@param asked AskedMetric
---@param sides Side[]
---@return Metric
local function custom(asked, sides)
    local metric = {
        name = asked.name,
        kind = "custom",
        zone = asked.zone,
        unit = asked.unit,
        min_change = 0,
        values = {},
        is_count = asked.count or asked.count == nil and asked.unit == "bytes",
    }
    take_figures(metric, sides, "custom\0" .. asked.name)
    return metric
end

---@param name string
---@param detail string
---@return Metric
local function missing(name, detail)
    local metric = { name = name, kind = "custom", status = "missing", detail = detail, values = {} }
    return metric
end

---@param asked AskedMetric
---@param known Metric[]
---@return Metric[]
local function pick(asked, known)
    local picked, names = {}, {}
    for _, metric in ipairs(known) do
        if metric.name == asked.name then return { metric } end
        if metric.zone == asked.name then picked[#picked + 1] = metric end
        names[#names + 1], names[#names + 2] = metric.name, metric.zone
    end
    local detail = "no run has such a metric or zone" .. core.suggest(asked.name, names)
    return picked[1] and picked or { missing(asked.name, detail) }
end

---A metric may be asked for twice, by its own name and by its zone's. What either sets is kept.
---@param metric Metric
---@param asked AskedMetric
---@param settings Settings
local function apply(metric, asked, settings)
    local usual_exact = metric.is_count and settings.count_threshold or settings.threshold
    metric.is_higher_better = asked.better == "higher"
        or not asked.better and metric.is_higher_better
        or false
    metric.threshold = asked.threshold or metric.threshold or settings.threshold
    metric.exact_threshold = asked.threshold or metric.exact_threshold or usual_exact
    metric.min_change = asked.min_change or metric.min_change
    metric.exact_min_change = asked.min_change or metric.exact_min_change or 0
end

---@param metric Metric
---@param head Side
---@return boolean
local function is_gone(metric, head)
    return metric.status == "removed"
        or metric.kind == "samples" and not head.series["samples\0" .. metric.zone]
end

---@param sides Side[]
---@param settings Settings
---@return Metric[]
function metrics.gather(sides, settings)
    for _, asked in ipairs(settings.metrics or {}) do
        add_idle_series(asked.name, sides)
    end
    local known, chosen, is_chosen, head = built_in(sides, settings), {}, {}, sides[#sides]
    for _, asked in ipairs(settings.metrics or { {} }) do
        for _, metric in
            ipairs(not asked.name and known or asked.value and { custom(asked, sides) } or pick(asked, known))
        do
            apply(metric, asked, settings)
            if asked.name and is_gone(metric, head) then
                metric.status, metric.detail = "missing", ("%s has no '%s'"):format(head.name, metric.zone)
            end
            if not is_chosen[metric] then
                chosen[#chosen + 1], is_chosen[metric] = metric, true
            end
        end
    end
    return chosen
end

---@param of Side
---@return RunFacts?
local function first_untimed(of)
    local has_timed = side.runs_with(of, "calls", "gpu", "samples")
    for number, run in ipairs(of.runs) do
        if not has_timed[number] then return run end
    end
    return nil
end

---A run of the head that timed nothing, where every run of the base did, would read as a great
---improvement. A base that did so only at times, or never, promises nothing.
---@param base Side
---@param head Side
---@param settings Settings
---@return Metric?
function metrics.find_empty_run(base, head, settings)
    local are_all_custom = settings.metrics ~= nil
    for _, asked in ipairs(settings.metrics or {}) do
        are_all_custom = are_all_custom and asked.value ~= nil
    end
    if are_all_custom or first_untimed(base) then return nil end
    local empty = first_untimed(head)
    return empty and missing("zones or samples", empty.file .. " has none, unlike the base")
end

return metrics
