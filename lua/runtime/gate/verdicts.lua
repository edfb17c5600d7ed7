-- Judges each metric of two sides. docs/comparing.md gives the rules and their reasons.
local core = require("runtime.core")

local verdicts = {}

-- Of calling any metric of a comparison changed, either way, when none has.
local CHANCE = 0.01
-- In standard errors: what gives the runs that are asked for four chances in five of being enough.
local POWER = 0.84
local MOST_RUNS = 1000
-- Runs made one after another share their machine's state, so they tell less than their number
-- says. This is the correlation assumed among a side's timings, unless the sides took turns.
local DRIFT = 0.25
-- The share of the threshold that a change's whole interval must clear.
local CLEARANCE = 0.5

---@class Shift: number[] the base's values, and then the head's
---@field is_candidate boolean?
---@field base number
---@field shift number
---@field error number
---@field degrees number
---@field margin number
---@field p number

---@class Verdict
---@field verdict "regressed"|"improved"|"unchanged"|"inconclusive"|"new"|"removed"|"missing"
---@field metric string
---@field of Metric
---@field base number?
---@field head number?
---@field change number? as a share of the base
---@field low number?
---@field high number?
---@field p number?
---@field exact boolean
---@field runs integer? a side, that would probably settle it
---@field detail string?
---@field unit string? these three are the metric's, copied for the table
---@field per string?
---@field zone string?

---@class Trial
---@field base integer runs
---@field head integer
---@field is_paired boolean
---@field took_turns boolean
---@field can_convict boolean
---@field candidates integer

---@param values number[]
---@return number least
---@return number most
local function range(values)
    local least, most = math.huge, -math.huge
    for _, value in ipairs(values) do
        least, most = math.min(least, value), math.max(most, value)
    end
    return least, most
end

---@param metric Metric
---@return boolean
local function is_exact(metric)
    local base, head = metric.values[1], metric.values[2]
    if not metric.is_count and not (metric.kind == "custom" and #base > 1 and #head > 1) then return false end
    for _, values in ipairs({ base, head }) do
        local least, most = range(values)
        -- Over different numbers of frames, what happens now and then gives different averages.
        if least ~= most or metric.is_uneven and least % 1 ~= 0 then return false end
    end
    return true
end

---@param result Verdict
---@param threshold number
---@param min_change number
---@return boolean
local function is_large(result, threshold, min_change)
    local size = math.abs(result.head - result.base) * (1 + 1e-9)
    return size > 0 and size >= min_change and size >= threshold * math.abs(result.base)
end

---@param result Verdict
---@return "regressed"|"improved"
local function direction(result)
    return (result.head > result.base) == result.of.is_higher_better and "improved" or "regressed"
end

---@param result Verdict
---@param value number
---@return number?
local function relative(result, value)
    if value == result.base then return 0 end
    return result.base ~= 0 and math.abs(value) < math.huge and (value - result.base) / math.abs(result.base)
        or nil
end

---@param result Verdict
---@param trial Trial
local function judge_exactly(result, trial)
    local metric = result.of
    result.exact, result.base, result.head = true, metric.values[1][1], metric.values[2][1]
    result.change = relative(result, result.head)
    result.low, result.high = result.change, result.change
    if not is_large(result, metric.exact_threshold, metric.exact_min_change) then
        result.verdict = "unchanged"
    elseif math.min(trial.base, trial.head) > 1 or is_large(result, metric.threshold, 0) then
        result.verdict = direction(result)
    else
        -- One run can't show that a count never varies.
        result.verdict, result.runs, result.exact, result.low, result.high =
            "inconclusive", 2, false, nil, nil
    end
end

---Runs that are slow now and then skew a sample less as logarithms, whose differences are ratios.
---@param metric Metric
---@return Shift
---@return boolean is_logarithmic
local function prepare(metric)
    local base, head = metric.values[1], metric.values[2]
    local shift = table.move(head, 1, #head, #base + 1, table.move(base, 1, #base, 1, {}))
    local least, most = range(shift)
    -- What could not be large under any labels needs no test, and would only blunt the others'.
    shift.is_candidate = not metric.status
        and most > least
        and most - least >= metric.min_change
        and (least <= 0 or most / least * (1 + 1e-9) >= 1 + metric.threshold)
    for index, value in ipairs(least > 0 and shift or {}) do
        shift[index] = math.log(value)
    end
    return shift, least > 0
end

---@param trial Trial
---@return number
local function runs_a_side(trial) return 2 / (1 / trial.base + 1 / trial.head) end

---How much a correlation among runs widens the interval of their mean.
---@param runs number
---@param drift number
---@return number
local function widening(runs, drift) return math.sqrt(1 + (runs - 1) * drift) end

---@param trial Trial
---@param shift Shift
---@param gap number how narrow half the interval must become
---@param chance number
---@param drift number
---@return integer
local function runs_needed(trial, shift, gap, chance, drift)
    local runs = math.min(trial.base, trial.head) + 1
    while not core.can_convict(runs, runs, false, CHANCE) do
        runs = runs + 1
    end
    if shift.error == math.huge then return runs end
    local had, least_critical = runs_a_side(trial), core.critical_t(chance, 2 * MOST_RUNS)
    while runs < MOST_RUNS do
        local degrees = math.min(shift.degrees * (runs - 1) / (had - 1), 2 * runs - 2)
        local spread = shift.error * math.sqrt(had / runs)
        -- A critical value is slow to find, and most counts fall short even with the least there is.
        local most_critical = (gap / spread - POWER) / widening(runs, drift)
        if least_critical < most_critical and core.critical_t(chance, degrees) < most_critical then break end
        runs = runs + math.max(1, runs // 5)
    end
    return math.min(runs, MOST_RUNS)
end

---@param result Verdict
---@param trial Trial
---@param shift Shift
---@param is_logarithmic boolean
local function judge_by_test(result, trial, shift, is_logarithmic)
    local metric = result.of
    ---@param moved number
    ---@return number
    local function value_at(moved)
        if not is_logarithmic then return shift.base + moved end
        return tonumber(("%.12g"):format(math.exp(shift.base + moved))) or math.huge -- 100, and not 100.00000000000004
    end
    result.base, result.head = value_at(0), value_at(shift.shift)
    result.change = relative(result, result.head)
    if metric.status then return end
    -- Only a large change can raise an alarm, so only its interval allows for the others and for drift.
    local has_moved = is_large(result, metric.threshold, metric.min_change)
    local drift = has_moved and not trial.took_turns and not metric.is_count and DRIFT or 0
    local margin = shift.margin * widening(runs_a_side(trial), drift)
    if not has_moved and margin < math.huge then
        margin = shift.error * core.critical_t(CHANCE, shift.degrees)
    end
    local low, high = value_at(shift.shift - margin), value_at(shift.shift + margin)
    if shift.margin < math.huge then
        result.low, result.high = relative(result, low), relative(result, high)
    end
    result.p = shift.is_candidate and trial.can_convict and shift.p or nil

    local size = math.max(metric.threshold * math.abs(result.base), metric.min_change)

    local least = CLEARANCE * metric.threshold * math.abs(result.base)
    if has_moved and shift.p <= CHANCE and (low - result.base > least or result.base - high > least) then
        result.verdict = direction(result)
    elseif
        shift.margin < math.huge
        and not has_moved
        and high - result.base <= size
        and result.base - low <= size
    then
        result.verdict = "unchanged"
    else
        local bound = has_moved and least or size
        if is_logarithmic then bound = math.log(1 + bound / result.base) end
        local gap = math.abs(bound - math.abs(shift.shift))
        local chance = CHANCE / (has_moved and math.max(trial.candidates, 1) or 1)
        result.verdict, result.runs = "inconclusive", runs_needed(trial, shift, gap, chance, drift)
        if result.runs == MOST_RUNS and drift > 0 then
            result.runs, result.detail =
                runs_needed(trial, shift, gap, chance, 0), "if the sides take turns, as in ab"
        end
    end
end

---@param base Side
---@param head Side
---@param is_paired boolean
---@return Trial
function verdicts.trial(base, head, is_paired)
    local trial = { base = #base.runs, head = #head.runs, took_turns = is_paired, candidates = 0 }
    -- Too few pairs to swap are still runs in random order, which can be relabelled in more ways.
    trial.is_paired = is_paired and core.can_convict(trial.base, trial.head, true, CHANCE)
    trial.can_convict = core.can_convict(trial.base, trial.head, trial.is_paired, CHANCE)
    return trial
end

---@param trial Trial
---@param shifts Shift[]
function verdicts.estimate(trial, shifts)
    core.run_trial(trial.base, trial.head, trial.is_paired, CHANCE, shifts)
end

---@param trial Trial
---@param metrics Metric[]
---@return Verdict[]
function verdicts.judge(trial, metrics)
    local results, shifts, tested, are_logarithmic = {}, {}, {}, {}
    for index, metric in ipairs(metrics) do
        local result = {
            metric = metric.name,
            of = metric,
            detail = metric.detail,
            verdict = metric.status,
            exact = false,
        }
        results[index] = result
        if metric.status ~= "missing" then
            if not metric.status and is_exact(metric) then
                judge_exactly(result, trial)
            else
                tested[#tested + 1] = result
                shifts[#tested], are_logarithmic[#tested] = prepare(metric)
                trial.candidates = trial.candidates + (shifts[#tested].is_candidate and 1 or 0)
            end
        end
    end
    verdicts.estimate(trial, shifts)
    for index, result in ipairs(tested) do
        judge_by_test(result, trial, shifts[index], are_logarithmic[index])
    end
    return results
end

return verdicts
