-- proflua.compare.
local check_settings = require("runtime.gate.settings")
local comparison = require("runtime.gate.comparison")

---@param base proflua.Runs
---@param head proflua.Runs
---@param options proflua.CompareOptions?
---@return proflua.Table verdicts
---@return proflua.Table causes
---@return proflua.ComparisonInfo
return function(base, head, options)
    local settings = check_settings(options, "compare", "paired", "check", "save_baseline")
    local before = comparison.measure(base, "base", settings, "compare")
    return comparison.make(before, comparison.measure(head, "head", settings, "compare"), settings)
end
