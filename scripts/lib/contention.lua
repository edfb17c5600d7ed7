-- What the reports on locks share.
local contention = {}

---An expression for a place in the source, such as "queue.c:41". Where a stack has no lines, it is
---the stack's innermost function.
---@param prefix ""|"holder_"
---@return string
function contention.place(prefix)
    return (("coalesce(extract(@file, '[^/]*$') .. ':' .. @line, @stack[-1])"):gsub("@", prefix))
end

-- A marked wait with no holder is mostly just the time that it takes to get a free lock. A lock
-- that is named by its address is from `record --locks`, which sees only real waits.
contention.IS_HELD_UP = [[coalesce(holder ~= nil or wait >= 1ms or wait ~= nil and acquired == nil
                                   or wait > 0 and startswith(name, '0x'), false)]]

---A row for each name. A recursive lock's time counts once.
---@param locks proflua.Table
---@return proflua.Table
function contention.by_lock(locks)
    return locks:with("held_up = " .. contention.IS_HELD_UP):group(
        "lock = name",
        [[waited = sum(held_up and wait or 0), waits = sum(held_up), longest = max(ifelse(held_up, wait, nil)),
          held = sum(depth == 0 and hold or 0), longest_hold = max(hold), acquired = count(acquired),
          abandoned = sum(abandoned)]]
    )
end

return contention
