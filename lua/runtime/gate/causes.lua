-- Finds the call paths whose own cost explains a comparison's regressions.
local core = require("runtime.core")
local side = require("runtime.gate.side")
local util = require("runtime.util")
local verdicts = require("runtime.gate.verdicts")
local why = require("runtime.gate.why")

-- For each regression, paths are named until they explain this share of its growth.
local ENOUGH, LEAST_SHARE, MOST_PATHS = 0.9, 0.05, 5
-- In standard errors: growth below this is taken for noise.
local LEAST_CERTAINTY = 2

local ORDER = { time = 1, gpu = 2, samples = 3, bytes = 4 }
local UNITS = { time = "ns", gpu = "ns", bytes = "bytes" }
local OF_MEMORY = { calls = "allocations", slower = "larger", faster = "smaller" }
local COLUMNS =
    { "path", "change", "share", "why", "base", "head", "unit", "per", "base_calls", "head_calls" }

---@param metric Metric
---@param base Side
---@return string? kind of the paths to look among
---@return "amount"|"calls" part
local function source_of(metric, base)
    if metric.kind == "calls" then return "time", "calls" end
    if metric.kind == "allocations" then return "bytes", "calls" end
    if ORDER[metric.kind] then return metric.kind, "amount" end
    if metric.unit == "bytes" then return "bytes", "amount" end
    if metric.unit ~= "ns" and not metric.zone then return nil, "amount" end
    for _, path in pairs(base.paths) do
        if path.kind == "time" then return "time", "amount" end
    end
    return "samples", "amount"
end

---@param metric Metric
---@param path string[]
---@return boolean
local function is_within(metric, path)
    if not metric.zone then return true end
    if metric.is_count and metric.kind ~= "custom" then return path[#path] == metric.zone end
    return util.contains(path, metric.zone)
end

---@param trial Trial
---@param base Side
---@param head Side
---@param kind string
---@param per "frame"|"run"
---@return table[] changes of every path of that kind
local function estimate_changes(trial, base, head, kind, per)
    local paths, changes, shifts, growth = {}, {}, {}, 0
    for _, each in ipairs({ base, head }) do
        for key, series in pairs(each.paths) do
            if series.kind == kind then paths[key] = series.path end
        end
    end
    for index, key in ipairs(util.names(paths)) do
        changes[index] = { key = key, kind = kind, path = paths[key], per = per }
        for _, part in ipairs({ "amount", "calls" }) do
            local before = side.values(base, (base.paths[key] or {})[part], per)
            local after = side.values(head, (head.paths[key] or {})[part], per)
            changes[index][part] = table.move(after, 1, #after, #before + 1, before)
            shifts[#shifts + 1] = changes[index][part]
        end
    end
    verdicts.estimate(trial, shifts)
    for _, change in ipairs(changes) do
        growth = growth + math.max(change.amount.shift, 0)
    end
    for _, change in ipairs(changes) do
        change.share = change.amount.shift > 0 and change.amount.shift / growth or nil
    end
    return changes
end

---@param changes table[]
---@param metric Metric
---@param part "amount"|"calls"
---@param named table<string, table>
local function name_largest(changes, metric, part, named)
    local grown, growth = {}, 0
    for _, change in ipairs(changes) do
        local shift = change[part]
        local noise = shift.error < math.huge and LEAST_CERTAINTY * shift.error or 0
        if shift.shift > noise and is_within(metric, change.path) then
            grown[#grown + 1], growth = change, growth + shift.shift
        end
    end
    table.sort(
        grown,
        function(a, b)
            return a[part].shift > b[part].shift or a[part].shift == b[part].shift and a.key < b.key
        end
    )
    local explained = 0
    for index = 1, math.min(#grown, MOST_PATHS) do
        local change = grown[index]
        if explained >= ENOUGH * growth or index > 1 and change[part].shift < LEAST_SHARE * growth then
            return
        end
        named[change.key], explained = named[change.key] or change, explained + change[part].shift
    end
end

---@param change table
---@return table
local function row_of(change)
    local amount, calls = change.amount, change.kind ~= "samples" and change.calls or nil
    local row = {
        path = #change.path > 0 and change.path or { "(no zone)" },
        change = amount.shift,
        share = change.share,
        base = amount.base,
        head = amount.base + amount.shift,
        unit = UNITS[change.kind],
        per = change.per,
        base_calls = calls and calls.base,
        head_calls = calls and calls.base + calls.shift,
    }
    row.why = why(row.base, row.head, row.base_calls, row.head_calls)
    if calls and calls.shift > 0 and amount.shift <= 0 then
        row.why = row.base_calls > 0 and "more calls" or "new"
    end
    if change.kind == "bytes" and row.why then row.why = row.why:gsub("%l+", OF_MEMORY) end
    return row
end

---@param trial Trial
---@param base Side
---@param head Side
---@param results Verdict[]
---@return proflua.Table
return function(trial, base, head, results)
    local estimates, named, regressed, is_slower = {}, {}, {}, false
    for _, result in ipairs(results) do
        if result.verdict == "regressed" then
            regressed[#regressed + 1], is_slower = result.of, is_slower or result.of.unit == "ns"
        end
    end
    for _, metric in ipairs(regressed) do
        local kind, part = source_of(metric, base)
        -- Where more calls cost time, the paths that took it already say so.
        if kind and not (metric.kind == "calls" and is_slower) then
            local per = metric.per
                or metric.kind == "figure" and metric.name:find("^frame") and "frame"
                or "run"
            estimates[kind .. per] = estimates[kind .. per] or estimate_changes(trial, base, head, kind, per)
            name_largest(estimates[kind .. per], metric, part, named)
        end
    end
    local changes, rows = {}, {}
    for index, key in ipairs(util.names(named)) do
        changes[index] = named[key]
    end
    table.sort(changes, function(a, b)
        if a.kind ~= b.kind then return ORDER[a.kind] < ORDER[b.kind] end
        if a.share ~= b.share then return (a.share or 0) > (b.share or 0) end
        return a.key < b.key
    end)
    for index, change in ipairs(changes) do
        rows[index] = row_of(change)
    end
    return core.table(rows, COLUMNS, { change = "+row", share = "ratio", base = "row", head = "row" })
end
