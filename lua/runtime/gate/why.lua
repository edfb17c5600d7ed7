-- Whether a path's own time changed because it runs more often, or because each call takes longer.

-- The share of a change from which one of the two is named alone.
local MOSTLY = 0.8

---@param base number the path's own time before; 0 if it had none
---@param head number
---@param base_calls number? nil for samples, which can't tell
---@param head_calls number?
---@return string?
return function(base, head, base_calls, head_calls)
    local was_there, is_there = (base_calls or base) > 0, (head_calls or head) > 0
    if was_there ~= is_there then return is_there and "new" or "removed" end
    if not base_calls or not head_calls or not is_there or head == base then return nil end
    -- Each factor is weighed at the other's midpoint, so that the two parts add up to the change.
    local of_calls = (head_calls - base_calls) * (base / base_calls + head / head_calls) / 2
    local share, grew = of_calls / (head - base), head > base
    if share >= MOSTLY then return grew and "more calls" or "fewer calls" end
    if share <= 1 - MOSTLY then return grew and "slower calls" or "faster calls" end
    return grew and "more and slower calls" or "fewer and faster calls"
end
