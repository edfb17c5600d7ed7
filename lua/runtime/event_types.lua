-- `capture.events` and `captures.events`: a table for each event type that a program declared.
local core = require("runtime.core")
local util = require("runtime.util")

local event_types = {}

---@class Core
---@field event_types fun(capture: proflua.Capture): table<string, string[]> each type's fields
---@field set_events_maker fun(maker: fun(capture: proflua.Capture): proflua.Events)

---A list of the types' names, which also gives each type's table by its name.
---@param fields table<string, string[]> the fields' names, by type
---@param table_of fun(name: string): proflua.Table
---@return proflua.Events
local function new_set(fields, table_of)
    local names = util.names(fields)
    return setmetatable(util.names(fields), {
        is_event_set = true,
        __index = function(_, name)
            if fields[name] then return table_of(name) end
            if type(name) ~= "string" then return nil end
            if core.methods[name] then
                util.fail("`events` holds a table for each type: write events.NAME:%s", name)
            end
            local hint = core.suggest(name, names)
            if hint == "" then
                hint = #names > 0 and ": there are " .. table.concat(names, ", ")
                    or ": the program declares none with PROF_EVENT_TYPE"
            end
            util.fail("there is no event type '%s'%s", name, hint)
        end,
        __pairs = function()
            local index = 0
            return function()
                index = index + 1
                local name = names[index]
                return name, name and table_of(name)
            end
        end,
        __tostring = function()
            local lines = {}
            for index, name in ipairs(names) do
                lines[index] = ("%s(%s)"):format(name, table.concat(fields[name], ", "))
            end
            return #lines > 0 and table.concat(lines, "\n") or "no event types"
        end,
    })
end

---@param value any
---@return boolean
function event_types.is_set(value)
    return type(value) == "table" and (getmetatable(value) or {}).is_event_set == true
end

---@param capture proflua.Capture
---@return proflua.Events
function event_types.of(capture)
    return new_set(core.event_types(capture), function(name) return capture["events." .. name] end)
end

---The types that any of the captures has.
---@param list proflua.Capture[]
---@param join fun(list: proflua.Capture[], table_of: function): proflua.Table
---@return proflua.Events
function event_types.across(list, join)
    local fields = {}
    for _, each in ipairs(list) do
        for name, own in pairs(core.event_types(each)) do
            fields[name] = fields[name] or own
        end
    end
    return new_set(fields, function(name)
        return join(list, function(each) return core.event_types(each)[name] and each["events." .. name] end)
    end)
end

return event_types
