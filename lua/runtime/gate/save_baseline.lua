-- proflua.save_baseline.
local baseline = require("runtime.gate.baseline")
local check_settings = require("runtime.gate.settings")
local comparison = require("runtime.gate.comparison")
local util = require("runtime.util")

---@param source proflua.Runs
---@param path string
---@param options proflua.MetricOptions?
---@return integer runs
return function(source, path, options)
    util.expect(path, "string", "save_baseline's path")
    local measured =
        comparison.measure(source, "runs", check_settings(options, "save_baseline"), "save_baseline")
    if not next(measured.series) then
        util.refuse("%s holds no frames, zones, samples or allocations to save", measured.name)
    end
    baseline.save(measured, path)
    return #measured.runs
end
