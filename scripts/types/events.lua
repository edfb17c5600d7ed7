---@meta
-- The event types that a program declares. docs/events.md describes them.

---Each type's table by its name, which `pairs` goes through. As a list it has the names.
---@class proflua.Events
---@field [integer] string
---@field [string] proflua.Table

---@class proflua.Tables
---@field events proflua.Events

-- luacheck: globals events
events = {} ---@type proflua.Events
