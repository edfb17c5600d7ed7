---@meta
-- The common budgets on one capture. docs/budgets.md has the rules.

---A limit; text as `proflua check` takes it, such as "Physics:p99=4ms"; a list of those; or a table by
---zone and then by statistic, such as {Physics = {p99 = "4ms"}}. A number is nanoseconds, bytes or a count.
---@alias proflua.Budget number|string|table

---@class proflua.Budgets
---@field frame_time? proflua.Budget how long a frame takes
---@field zone_time? proflua.Budget a zone's time in a frame, or in total
---@field call_time? proflua.Budget how long one call of a zone takes
---@field zone_calls? proflua.Budget a zone's calls in a frame, or in total
---@field zone_allocs? proflua.Budget allocations at or below a zone in a frame, or in total
---@field allocs? proflua.Budget all allocations in a frame, or in total
---@field peak_memory? proflua.Budget the most memory in use at once
---@field leaks? proflua.Budget blocks never freed, or with a unit their size
---@field skip? integer frames to leave out as warm-up; peak memory and leaks still count them
---@field pool? string the only pool that budgets on memory count; "" is the one without a name

---Records a check for each budget, as `proflua check` does, and gives a row for each. The keys are
---frame_time, zone_time, call_time, zone_calls, zone_allocs, allocs, peak_memory, leaks, skip and pool:
---{skip = 10, frame_time = {p99 = "16.7ms"}, zone_time = {Physics = {mean = "4ms"}}, leaks = 0}
---@param capture proflua.Capture
---@param budgets proflua.Budgets
---@return proflua.Table
function proflua.budgets(capture, budgets) end
