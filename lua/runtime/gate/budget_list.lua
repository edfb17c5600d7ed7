-- Reads the table that proflua.budgets is given into a list of budgets, refusing any that is unclear.
local checks = require("runtime.checks")
local core = require("runtime.core")
local util = require("runtime.util")

---@class BudgetKind
---@field key string
---@field label string
---@field example string
---@field unit string?
---@field of_zone boolean?
---@field usual string? the statistic when none is named; nil if it takes none

---@class Budget
---@field kind BudgetKind
---@field name string
---@field flag string how the command line asks for it
---@field zone string?
---@field statistic string?
---@field is_by_frame boolean its statistic is of sums, one for each frame
---@field aggregate string? of the column `value`
---@field limit Limit

-- The usual statistic is the strictest, so that a wrong guess at it fails rather than passes.
---@type BudgetKind[]
local KINDS = {
    { key = "frame_time", label = "frame time", unit = "ns", usual = "max", example = "p99=16.7ms" },
    {
        key = "zone_time",
        label = "time",
        unit = "ns",
        usual = "total",
        of_zone = true,
        example = "Physics:p99=4ms",
    },
    {
        key = "call_time",
        label = "call time",
        unit = "ns",
        usual = "max",
        of_zone = true,
        example = "Load:p99=2ms",
    },
    { key = "zone_calls", label = "calls", usual = "total", of_zone = true, example = "Draw:max=500" },
    { key = "zone_allocs", label = "allocations", usual = "total", of_zone = true, example = "Draw:0" },
    { key = "allocs", label = "allocations", usual = "total", example = "max=10" },
    { key = "peak_memory", label = "peak memory", unit = "bytes", example = "512MiB" },
    { key = "leaks", label = "leaks", example = "4KiB" },
}

local AGGREGATES = {
    total = "sum(value)",
    mean = "mean(value)",
    median = "median(value)",
    min = "min(value)",
    max = "max(value)",
}
local WANTED = { ns = "a time, with its unit", bytes = "a size" }

---@param statistic string
---@return string?
local function aggregate_of(statistic)
    local percent = statistic:find("^p%d+%.?%d*$") and tonumber(statistic:sub(2))
    if not percent or percent > 100 then return AGGREGATES[statistic] end
    -- Fewer digits than a float has, since 99.9 / 100 is a hair above 0.999, and could be the next rank.
    return ("quantile(value, %.12f)"):format(percent / 100)
end

---@param key string
---@return string
local function flag_of(key) return "--" .. key:gsub("_", "-") end

---Raises an error in the words of whoever asked: a script, or the command line.
---@param key string
---@param given string
---@param problem string
local function reject(key, given, problem)
    if checks.place() then util.fail("proflua.budgets: %s '%s': %s", key, given, problem) end
    util.refuse("%s '%s': %s", flag_of(key), given, problem)
end

---@param kind BudgetKind
---@param zone string?
---@param statistic string?
---@param given_limit any
---@param text string the budget as the command line has it
---@return Budget
local function make(kind, zone, statistic, given_limit, text)
    ---@param problem string?
    local function refuse(problem)
        reject(kind.key, text, ("%s; write it as in %s"):format(problem, kind.example))
    end
    if kind.of_zone and (zone or "") == "" then refuse("it names no zone") end
    if statistic and not kind.usual then refuse("it takes only a limit") end
    if statistic and not aggregate_of(statistic) then
        refuse(
            ("'%s' is none of mean, median, min, max, total or a percentile up to p100%s"):format(
                statistic,
                core.suggest(statistic, util.names(AGGREGATES))
            )
        )
    end
    local limit, problem = checks.read_limit(given_limit)
    if not limit then refuse(problem) end
    ---@cast limit Limit
    if limit.number < 0 then refuse("the limit is negative") end
    local unit = kind.key == "leaks" and limit.unit and "bytes" or kind.unit
    -- Text such as "16" is likelier a time that lacks its unit than 16 ns. A Lua number is nanoseconds.
    local may_be_bare = unit ~= "ns" or limit.number == 0 or type(given_limit) == "number"
    if limit.unit ~= unit and (limit.unit or not may_be_bare) then
        refuse(
            "the limit is "
                .. (kind.key == "leaks" and "a count of blocks or a size" or WANTED[unit] or "a count")
        )
    end
    limit.unit = unit

    statistic = statistic or kind.usual == "max" and limit.bound == "at least" and "min" or kind.usual
    local name = (zone and zone .. " " or "") .. kind.label
    local is_by_frame = kind.usual == "total" and statistic ~= "total"
    if statistic then name = ("%s%s, %s"):format(name, is_by_frame and " a frame" or "", statistic) end
    return {
        kind = kind,
        name = name,
        flag = flag_of(kind.key) .. " " .. text,
        zone = zone,
        statistic = statistic,
        is_by_frame = is_by_frame,
        aggregate = statistic and aggregate_of(statistic),
        limit = limit,
    }
end

---Reads [ZONE:][STATISTIC=]LIMIT. Only a zone's name can hold a colon, so the last one ends it.
---@param kind BudgetKind
---@param text string
---@return Budget
local function parse(kind, text)
    local zone, rest = text:match("^(.*):(.*)$")
    if zone and not kind.of_zone then
        reject(kind.key, text, "it takes no zone; write it as in " .. kind.example)
    end
    rest = rest or text
    local statistic, sign, limit = rest:match("^%s*([^<>=%s]+)%s*([<>]?)=%s*(.*)$")
    if not statistic then return make(kind, zone, nil, rest, text) end
    return make(kind, zone, statistic, sign == ">" and ">=" .. limit or limit, text)
end

---Adds the budgets of a string, a number, a list, or a table by zone and then by statistic.
---@param list Budget[]
---@param kind BudgetKind
---@param given any
---@param zone string?
local function gather(list, kind, given, zone)
    local prefix = zone and zone .. ":" or ""
    if type(given) == "string" then
        list[#list + 1] = parse(kind, prefix .. given)
    elseif type(given) ~= "table" then
        list[#list + 1] = make(kind, zone, nil, given, prefix .. tostring(given))
    else
        if zone and next(given) == nil then reject(kind.key, zone, "it has no limit") end
        for _, item in ipairs(given) do
            gather(list, kind, item, zone)
        end
        for _, key in ipairs(util.names(given)) do
            if kind.of_zone and not zone then
                gather(list, kind, given[key], key)
            else
                list[#list + 1] =
                    make(kind, zone, key, given[key], ("%s%s=%s"):format(prefix, key, given[key]))
            end
        end
    end
end

---@param given table
---@return Budget[]
---@return integer skip
---@return string? pool
return function(given)
    local keys, list = { "skip", "pool" }, {}
    for _, kind in ipairs(KINDS) do
        keys[#keys + 1] = kind.key
    end
    given = util.settings(given, keys, "proflua.budgets")
    if rawget(given, 1) ~= nil then
        util.fail('proflua.budgets: each budget has a key, as in {frame_time = "p99=16.7ms"}')
    end
    for _, kind in ipairs(KINDS) do
        if given[kind.key] ~= nil then gather(list, kind, given[kind.key]) end
    end
    if #list == 0 and checks.place() then
        util.fail('proflua.budgets: no budget is given, such as {frame_time = "p99=16.7ms"}')
    elseif #list == 0 then
        util.refuse("no budget is given, such as --frame-time p99=16.7ms; --help lists them")
    end
    local skip = math.tointeger(given.skip or 0)
    if not skip or skip < 0 then reject("skip", tostring(given.skip), "it is a number of frames, from 0") end
    if given.pool ~= nil and type(given.pool) ~= "string" then
        reject("pool", tostring(given.pool), "it is a pool's name")
    end
    ---@cast skip integer
    return list, skip, given.pool
end
