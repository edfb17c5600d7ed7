---@meta proflua
-- What `require "proflua"` gives a program's own scripts. docs/lua-module.md has the rules.
-- The global `proflua`, with which captures are analysed, is another thing.

---@class proflua_module
local prof = {}

---Ends its zone when the `<close>` variable that holds it goes out of scope.
---@class proflua_module.Scope

---Begins a zone: local _ <close> = prof.zone("physics")
---@param name? string else the calling function's
---@param channel? string
---@return proflua_module.Scope
---@nodiscard
function prof.zone(name, channel) end

---Begins a zone that `end_zone` ends, in the same coroutine.
---@param name? string else the calling function's
---@param channel? string
function prof.begin_zone(name, channel) end

function prof.end_zone() end

---Gives a function that runs `body` inside a zone.
---@generic F: function
---@param body F
---@param name? string else the file and line of `body`
---@param channel? string
---@return F
---@nodiscard
function prof.wrap(body, name, channel) end

---Adds a line of text to the innermost open zone.
---@param text string|number
function prof.text(text) end

---Gives the innermost open zone another name, which may differ on every call.
---@param name string
function prof.rename(name) end

---@param value integer for the innermost open zone
function prof.value(value) end

---@param rgb integer 0xRRGGBB, for the innermost open zone
function prof.color(rgb) end

---Ends a frame and begins the next.
---@param set? string else the main one
function prof.frame(set) end

---@param set string
function prof.frame_begin(set) end

---@param set string
function prof.frame_end(set) end

---@param name string
---@param value number
---@param unit? string "ns", "bytes", "ratio" or any other word
function prof.counter(name, value, unit) end

---@param text string
---@param severity? "debug"|"info"|"warning"|"error"|"fatal" else "info"
---@param channel? string
function prof.message(text, severity, channel) end

---@param name string
function prof.bookmark(name) end

---@param name string of the system's thread, not of the coroutine
function prof.thread_name(name) end

---@param key string
---@param text string|number
function prof.metadata(key, text) end

---@return boolean
function prof.is_recording() end

return prof
