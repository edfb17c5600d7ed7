-- The report of the checks: for people in text and Markdown, for programs in JSON and CSV.
local core = require("runtime.core")
local output = require("runtime.output")

local verdicts = {}

local COLUMNS = { "name", "passed", "value", "limit", "unit", "reason", "at", "bound", "capture", "result" }
local WORDS = { error = "ERROR", fail = "FAIL", inconclusive = "inconclusive", pass = "pass" }
local MARKS = { error = "❌", fail = "❌", inconclusive = "❔", pass = "✅" }
local WORST_FIRST = { "error", "fail", "inconclusive", "pass" }

---@param result CheckResult
---@return "error"|"fail"|"inconclusive"|"pass"
function verdicts.outcome(result)
    return result.error and "error"
        or not result.passed and "fail"
        or result.undecided and "inconclusive"
        or "pass"
end

---@param result CheckResult
---@return string? value
---@return string? limit
function verdicts.figures(result)
    if not result.limit then return nil, nil end
    return output.describe(result.value, result.unit),
        (result.bound == "at least" and "at least " or "") .. output.describe(result.limit, result.unit)
end

---Whether results need their capture's name to be told apart.
---@param results CheckResult[]
---@return boolean
function verdicts.spans_captures(results)
    local first
    for _, result in ipairs(results) do
        first = first or result.capture
        if result.capture and result.capture ~= first then return true end
    end
    return false
end

---A row for each result, with plain numbers.
---@param results CheckResult[]
---@return proflua.Table
function verdicts.table(results)
    local rows = {}
    for index, result in ipairs(results) do
        local row = {}
        for _, column in ipairs(COLUMNS) do
            row[column] = result[column]
        end
        row.result, rows[index] = verdicts.outcome(result), row
    end
    return core.table(rows, COLUMNS, {})
end

---@param results CheckResult[]
---@return string sentence without its full stop
---@return string worst the worst outcome
local function summarise(results)
    local counts, noted = { error = 0, fail = 0, inconclusive = 0, pass = 0 }, 0
    for _, result in ipairs(results) do
        local outcome = verdicts.outcome(result)
        counts[outcome] = counts[outcome] + 1
        if outcome == "pass" and result.reason and not result.parts then noted = noted + 1 end
    end
    local total = #results - counts.error
    local worst = counts.fail > 0 and "fail" or counts.inconclusive > 0 and "inconclusive" or "pass"
    local sentence = ("%d of %d check%s %s"):format(
        counts[worst],
        total,
        total == 1 and "" or "s",
        ({ fail = "failed", inconclusive = "inconclusive", pass = "passed" })[worst]
    )
    if worst == "fail" and counts.inconclusive > 0 then
        sentence = ("%s, %d inconclusive"):format(sentence, counts.inconclusive)
    elseif worst == "pass" and noted > 0 then
        sentence = ("%s, %d with a note"):format(sentence, noted)
    end
    if counts.error > 0 then return "Stopped by an error; until then " .. sentence, "error" end
    return sentence, worst
end

---@param result CheckResult
---@param names_capture boolean
---@return table<string, string?>
local function row_for_people(result, names_capture)
    local value, limit = verdicts.figures(result)
    return {
        result = WORDS[verdicts.outcome(result)],
        check = result.name,
        capture = names_capture and result.capture or nil,
        value = value,
        limit = limit,
        reason = result.reason and result.reason:match("^[^\n]*"),
        at = result.at,
    }
end

---Leaves out the columns that no row fills.
---@param rows table<string, string?>[]
---@param columns string[]
---@param title string
local function print_rows(rows, columns, title)
    local used = {}
    for _, column in ipairs(columns) do
        local is_used = false
        for _, row in ipairs(rows) do
            is_used, row[column] = is_used or row[column] ~= nil, row[column] or ""
        end
        if is_used then used[#used + 1] = column end
    end
    output.table(core.table(rows, used, {}), title)
end

---A log is read from its end, so the verdict comes last. Reasons get whole lines, which no width cuts.
---@param results CheckResult[]
local function print_text(results)
    local rows, names_capture = {}, verdicts.spans_captures(results)
    for index, result in ipairs(results) do
        rows[index] = row_for_people(result, names_capture)
    end
    print_rows(rows, { "result", "check", "capture", "value", "limit", "at" }, "Checks")
    output.note("")
    for _, result in ipairs(results) do
        -- An error's message follows on standard error.
        if result.reason and not result.error then
            local of = names_capture and result.capture and (" (%s)"):format(result.capture) or ""
            output.note(core.escape("terminal", result.name .. of) .. ": " .. result.reason)
        end
    end
    output.note(summarise(results) .. ".")
end

---A comment is read from its top, so the verdict and the failures come first.
---@param results CheckResult[]
local function print_markdown(results)
    local rows, names_capture = {}, verdicts.spans_captures(results)
    for _, outcome in ipairs(WORST_FIRST) do
        for _, result in ipairs(results) do
            if verdicts.outcome(result) == outcome then
                local row = row_for_people(result, names_capture)
                row.result, rows[#rows + 1] = MARKS[outcome] .. " " .. row.result, row
            end
        end
    end
    local sentence, worst = summarise(results)
    local columns = { "result", "check", "capture", "value", "limit", "reason", "at" }
    print_rows(rows, columns, MARKS[worst] .. " " .. sentence)
end

---@param results CheckResult[]
function verdicts.print(results)
    if output.format == "text" then return print_text(results) end
    if output.format == "markdown" then return print_markdown(results) end
    output.table(verdicts.table(results), "Checks")
end

return verdicts
