-- Checks and budgets, the doubts that fail them, and their report.
local core = require("runtime.core")
local output = require("runtime.output")
local util = require("runtime.util")

local checks = {}

---@class CheckResult
---@field name string
---@field passed boolean
---@field value number?
---@field limit number?
---@field unit string?
---@field reason string?
---@field at string?
---@field undecided boolean? it passed only for want of evidence
---@field parts CheckResult[]? a comparison's metrics, which JUnit lists one by one

local results = {} ---@type CheckResult[]
local has_failed, is_undecided = false, false

-- Why a true result might not be trusted. These last until the script ends.
local incomplete ---@type string?
local missing = {} ---@type { name: string, text: string }[]
local allowed = { loss = false, missing = false, names = {} }
local stalled = 0
local watched = setmetatable({}, { __mode = "k" })
local warned = {}

---While set, warnings are dropped. Completion builds queries that nobody asked for.
checks.is_deaf = false

core.on_warning(function(kind, text, name)
    if checks.is_deaf or warned[text] then return end
    warned[text] = true
    if kind == "incomplete" then incomplete = incomplete or text end
    if kind == "missing" then
        missing[#missing + 1] = { name = name, text = text }
        if allowed.missing or allowed.names[name] then return end
        local place = core.place()
        text = place and place .. ": " .. text or text
    end
    util.complain("warning: " .. text)
end)

---Makes later checks depend on the capture being whole.
---@param capture proflua.Capture
---@param stalled_ns integer
function checks.watch(capture, stalled_ns)
    watched[capture] = true
    stalled = stalled + stalled_ns
    if stalled_ns > 0 then
        util.complain(
            ("warning: %s: the profiler stalled the program for %s; raise PROFLUA_BUFFER"):format(
                capture,
                core.format(stalled_ns, "ns")
            )
        )
    end
end

---@param what "loss"|"missing"
---@param ... string
function checks.allow(what, ...)
    if what ~= "loss" and what ~= "missing" then
        util.fail(
            'proflua.allow takes "loss" or "missing", not %s%s',
            what,
            core.suggest(tostring(what), { "loss", "missing" })
        )
    end
    if what == "loss" or select("#", ...) == 0 then allowed[what] = true end
    for _, name in ipairs({ ... }) do
        allowed.names[name] = true
    end
end

---Why no check can pass now, if so.
---@return string?
function checks.doubt()
    for _, entry in ipairs(allowed.missing and {} or missing) do
        if not allowed.names[entry.name] then return entry.text .. '; see proflua.allow("missing")' end
    end
    if allowed.loss then return nil end
    for capture in pairs(watched) do
        core.verify(capture)
    end
    return incomplete and incomplete .. '; see proflua.allow("loss")'
end

---@param result CheckResult
---@return boolean
local function record(result)
    if type(result.name) ~= "string" then util.fail("a check's name comes first, and is a string") end
    result.at = core.place()
    local reason = checks.doubt()
    if reason then
        result.passed, result.reason = false, reason
    end
    if not result.passed and stalled > 0 then
        local stall = ("the profiler stalled the program for %s"):format(core.format(stalled, "ns"))
        result.reason = result.reason and result.reason .. "; " .. stall or stall
    end
    results[#results + 1] = result
    has_failed = has_failed or not result.passed
    return result.passed
end

local NO_VALUE = "the value is nil: no rows had one"

---@param name string
---@param condition boolean?
---@param detail string?
---@return boolean
function checks.check(name, condition, detail)
    if condition ~= nil and type(condition) ~= "boolean" then
        util.fail("proflua.check needs true or false, not a %s: compare it with something", type(condition))
    end
    local reason = condition == nil and NO_VALUE
        or not condition and detail ~= nil and tostring(detail)
        or nil
    return record({ name = name, passed = condition == true, reason = reason })
end

---@param name string
---@param value number?
---@param limit number|string
---@return boolean
function checks.budget(name, value, limit)
    local most, unit = limit, nil ---@type any, string?
    if type(limit) == "string" then
        most, unit = core.quantity(limit)
    end
    if type(most) ~= "number" then
        util.fail(
            "proflua.budget: %s",
            unit or ('the limit is a number or a quantity such as "16.7ms", not ' .. type(limit))
        )
    end
    if most ~= most then util.fail("proflua.budget: the limit is NaN") end
    if value ~= nil and type(value) ~= "number" then
        util.fail("proflua.budget: the value is a number, as :value(...) gives, not a %s", type(value))
    end
    ---@cast most number
    local result =
        { name = name, passed = value ~= nil and value <= most, value = value, limit = most, unit = unit }
    if value == nil or value ~= value then
        result.reason = NO_VALUE
    elseif not result.passed then
        result.reason = "over by " .. core.format(value - most, unit)
    end
    return record(result)
end

---Records a comparison as one check, which fails if any of its parts did.
---@param name string
---@param parts CheckResult[]
---@param reason string? for a failure, or for want of evidence
function checks.comparison(name, parts, reason)
    local result = { name = name, passed = true, parts = parts, reason = reason }
    for _, part in ipairs(parts) do
        result.passed, result.undecided = result.passed and part.passed, result.undecided or part.undecided
    end
    is_undecided = is_undecided or result.undecided == true
    record(result)
end

---@return boolean
function checks.is_undecided() return is_undecided end

---@return integer
function checks.pending() return #results end

---@return boolean
function checks.has_failed() return has_failed end

---Writes the results so far as JUnit XML.
---@param path string
---@param suite string
function checks.write_junit(path, suite)
    local cases, failures = {}, 0
    for index, result in ipairs(results) do
        local body = ""
        if not result.passed then
            failures = failures + 1
            local figures = result.limit
                and ("%s against %s: "):format(
                    output.describe(result.value, result.unit),
                    output.describe(result.limit, result.unit)
                )
            body = ('<failure message="%s">%s</failure>'):format(
                core.escape("xml", (figures or "") .. (result.reason or "failed")),
                core.escape("xml", result.at or "")
            )
        end
        cases[index] = ('  <testcase classname="%s" name="%s">%s</testcase>\n'):format(
            core.escape("xml", suite),
            core.escape("xml", result.name),
            body
        )
    end
    util.write_file(
        path,
        function(file)
            file:write(
                '<?xml version="1.0" encoding="UTF-8"?>\n',
                ('<testsuite name="%s" tests="%d" failures="%d">\n'):format(
                    core.escape("xml", suite),
                    #results,
                    failures
                ),
                table.concat(cases),
                "</testsuite>\n"
            )
        end
    )
end

---Prints the results so far, and forgets them.
function checks.report()
    if #results == 0 then return end
    local for_people = output.format == "text" or output.format == "markdown"
    local rows, failed = {}, {}
    for index, result in ipairs(results) do
        if not result.passed then failed[#failed + 1] = result end
        rows[index] = not for_people and result
            or {
                result = result.passed and "pass" or "FAIL",
                check = result.name,
                value = result.limit and output.describe(result.value, result.unit) or "",
                limit = result.limit and output.describe(result.limit, result.unit) or "",
                at = result.at,
            }
    end
    local columns = for_people and { "result", "check", "value", "limit", "at" }
        or { "name", "passed", "value", "limit", "unit", "reason", "at" }
    output.table(core.table(rows, columns, {}), "Checks")
    if output.format == "text" then output.note("") end
    for _, result in ipairs(failed) do
        if result.reason then output.note(("%s: %s"):format(result.name, result.reason)) end
    end
    output.note(
        ("%d of %d check%s %s."):format(
            #failed > 0 and #failed or #results,
            #results,
            #results == 1 and "" or "s",
            #failed > 0 and "failed" or "passed"
        )
    )
    results = {}
end

return checks
