-- Lets `where` and `with` take Lua functions.
local core = require("runtime.core")
local util = require("runtime.util")

local closures = {}

---While set, no function is run to find its column's type, which is left as nil.
closures.is_dry = false

local methods = core.methods
local where, with = methods.where, methods.with

-- In the order of the engine's types, from 1.
local TYPES = { "boolean", "integer", "float", "string", "path" }

---@param rows proflua.Table
---@param condition any
---@param ... any
---@return proflua.Table
function methods.where(rows, condition, ...)
    if type(condition) ~= "function" then return where(rows, condition, ...) end
    return core.attach_function(rows, condition)
end

---Runs the function on every row, to see what it gives.
---@param rows proflua.Table
---@param name string
---@param body function
---@return string
local function find_type(rows, name, body)
    if closures.is_dry then return "nil" end
    local seen = {}
    for row in core.attach_function(rows, body, "type", "probe"):group("type"):rows() do
        seen[#seen + 1] = TYPES[row.type]
    end
    if #seen == 2 and seen[1] == "integer" and seen[2] == "float" then return "float" end
    if #seen > 1 then
        util.fail("with: the function for '%s' gives both %s and %s values", name, seen[1], seen[2])
    end
    return seen[1] or "nil"
end

---@param rows proflua.Table
---@param columns any
---@param ... any
---@return proflua.Table
function methods.with(rows, columns, ...)
    local body, settings = ...
    if type(columns) == "function" then
        util.fail('with: name the column first, as in with("size", function)')
    end
    if type(body) ~= "function" then return with(rows, columns, ...) end
    if type(columns) ~= "string" or columns:find("[=,`]") then
        util.fail("with: a function makes one column: give only its name")
    end
    settings = util.settings(settings, { "type", "unit" }, "with")
    if settings.type and not util.contains(TYPES, settings.type) then
        util.fail("with: the type is one of %s", table.concat(TYPES, ", "))
    end
    return core.attach_function(
        rows,
        body,
        columns,
        settings.type or find_type(rows, columns, body),
        settings.unit
    )
end

return closures
