-- Writes checks as JUnit XML.
local core = require("runtime.core")
local util = require("runtime.util")
local verdicts = require("runtime.verdicts")

local junit = {}

---@class JUnitCase
---@field result CheckResult
---@field class string
---@field name string
---@field at string?

---@param text string
---@return string
local function xml(text) return core.escape("xml", text) end

---Text for an element, which unlike an attribute keeps its line breaks.
---@param text string
---@return string
local function xml_lines(text) return (text:gsub("[^\n]+", xml)) end

---@param suite string
---@param results CheckResult[]
---@return JUnitCase[]
local function list_cases(suite, results)
    local cases, taken, names_capture = {}, {}, verdicts.spans_captures(results)
    -- GitLab keeps only one of the cases that share a class and a name.
    ---@param result CheckResult
    ---@param class string
    ---@param at string?
    local function add(result, class, at)
        local base = names_capture and result.capture and ("%s (%s)"):format(result.name, result.capture)
            or result.name
        local name, count = base, 1
        while taken[class .. "\0" .. name] do
            count = count + 1
            name = ("%s #%d"):format(base, count)
        end
        taken[class .. "\0" .. name] = true
        cases[#cases + 1] = { result = result, class = class, name = name, at = at }
    end
    for _, result in ipairs(results) do
        local parts = result.parts or {}
        for _, part in ipairs(parts) do
            add(part, suite .. "." .. result.name, result.at)
        end
        if #parts == 0 or result.doubted then add(result, suite, result.at) end
    end
    return cases
end

---@param case JUnitCase
---@param element string? failure, error or skipped
---@return string
local function format_case(case, element)
    local result = case.result
    local file, line = (case.at or ""):match("^([^-].*):(%d+)$")
    local lines = {
        ('  <testcase classname="%s" name="%s"%s time="0">'):format(
            xml(case.class),
            xml(case.name),
            file and (' file="%s" line="%s"'):format(xml(file), line) or ""
        ),
    }
    local value, limit = verdicts.figures(result)
    local message = result.reason or element and verdicts.outcome(result)
    if limit then
        message = ("%s against %s%s"):format(value, limit, message and ": " .. message or "")
        lines[#lines + 1] = "    <properties>"
        for _, key in ipairs({ "value", "limit", "bound", "unit" }) do
            local fact = result[key]
            if fact and fact == fact then
                local is_finite = type(fact) == "number" and math.abs(fact) < math.huge
                lines[#lines + 1] = ('      <property name="%s" value="%s"/>'):format(
                    key,
                    is_finite and core.escape("json", fact) or xml(tostring(fact))
                )
            end
        end
        lines[#lines + 1] = "    </properties>"
    end
    -- Some readers show only the attribute, and some only the text.
    local text = message and xml_lines(message .. (case.at and "\nat " .. case.at or ""))
    if element then
        local summary = xml(assert(message):match("^[^\n]*"))
        lines[#lines + 1] = ('    <%s message="%s">%s</%s>'):format(element, summary, text, element)
    elseif text then
        lines[#lines + 1] = ("    <system-out>%s</system-out>"):format(text)
    end
    return table.concat(lines, "\n") .. "\n  </testcase>\n"
end

---@param path string
---@param suite string
---@param results CheckResult[]
---@param is_strict boolean? an undecided result is a failure
function junit.write(path, suite, results, is_strict)
    local elements =
        { error = "error", fail = "failure", inconclusive = is_strict and "failure" or "skipped" }
    local texts, counts = {}, { error = 0, failure = 0, skipped = 0 }
    for index, case in ipairs(list_cases(suite, results)) do
        local element = elements[verdicts.outcome(case.result)]
        if element then counts[element] = counts[element] + 1 end
        texts[index] = format_case(case, element)
    end
    local head = ('<testsuite name="%s" tests="%d" failures="%d" errors="%d" skipped="%d" time="0">\n'):format(
        xml(suite),
        #texts,
        counts.failure,
        counts.error,
        counts.skipped
    )
    util.write_file(
        path,
        function(file)
            file:write(
                '<?xml version="1.0" encoding="UTF-8"?>\n',
                head,
                table.concat(texts),
                "</testsuite>\n"
            )
        end
    )
end

return junit
