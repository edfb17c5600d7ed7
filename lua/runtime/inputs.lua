-- The captures of the command line, and the globals that stand for them.
local checks = require("runtime.checks")
local core = require("runtime.core")
local event_types = require("runtime.event_types")
local scripts = require("runtime.scripts")
local util = require("runtime.util")

local inputs = {}

local CAPTURE_EXTENSIONS = { pcap = true, json = true, folded = true, collapsed = true, perf = true }

---What a capture has that is also a global.
inputs.SHORT_NAMES = { "events", table.unpack(core.table_names) }

core.set_events_maker(event_types.of)

---What --frames chose.
inputs.frames = nil ---@type string?

---@param path string
---@param complain fun(text: string, ...: any)
---@param name string? in place of the path, in messages
---@return proflua.Capture
local function open(path, complain, name)
    local capture, stalled_or_problem = core.open(path, inputs.frames, name)
    if not capture then complain("%s", stalled_or_problem) end
    ---@cast capture proflua.Capture
    checks.watch(capture, stalled_or_problem)
    return capture
end

---@param path string
---@return proflua.Capture
function inputs.open(path)
    if type(path) ~= "string" then util.fail("proflua.open needs a path, not %s", type(path)) end
    return open(path, util.fail)
end

---Opens a capture that the user, and not the script, named.
---@param path string
---@param name string?
---@return proflua.Capture
function inputs.open_named(path, name) return open(path, util.refuse, name) end

---Orders digits by their value, so that run9 comes before run10.
---@param names string[]
local function sort_naturally(names)
    local keys = {}
    for _, name in ipairs(names) do
        keys[name] = name:gsub("0*(%d+)", function(digits) return ("%03d%s"):format(#digits, digits) end)
            .. "\0"
            .. name
    end
    table.sort(names, function(a, b) return keys[a] < keys[b] end)
end

---@param words string[]
---@return string[]
function inputs.expand_folders(words)
    local paths = {}
    for _, word in ipairs(words) do
        if core.path_kind(word) == "folder" then
            local names, before = core.list_folder(word), #paths
            sort_naturally(names)
            for _, name in ipairs(names) do
                if CAPTURE_EXTENSIONS[name:gsub("%.gz$", ""):match("^[^.].*%.(%w+)$")] then
                    paths[#paths + 1] = word:gsub("/$", "") .. "/" .. name
                end
            end
            if #paths == before then util.refuse("%s: the folder holds no captures", word) end
        elseif not core.path_kind(word) and scripts.bundled(word) then
            util.refuse("'%s' is a command, and so comes first: proflua %s CAPTURE", word, word)
        else
            paths[#paths + 1] = word
        end
    end
    return paths
end

---@param level integer of a function on the stack, as the caller counts
---@return string? name its parameter that holds a capture
local function capture_parameter(level)
    for index = 1, (debug.getinfo(level + 1, "u") or {}).nparams or 0 do
        local name, value = debug.getlocal(level + 1, index)
        if core.is_capture(value) then return name end
    end
    return nil
end

---One table over all the captures, with a column that says which each row is from.
---@param list proflua.Capture[]
---@param table_of fun(capture: proflua.Capture): proflua.Table? it must give at least one
---@return proflua.Table
local function joined(list, table_of)
    local parts = {}
    for index, each in ipairs(list) do
        local rows = table_of(each)
        parts[#parts + 1] = rows
            and rows:with("capture = ?, capture_number = unit(?, 'id')", tostring(each), index)
    end
    return parts[1]:concat(table.unpack(parts, 2))
end

---@param list proflua.Capture[]
---@param name string
---@return proflua.Table|proflua.Events
local function across(list, name)
    if not util.contains(inputs.SHORT_NAMES, name) then
        util.fail("captures have no table '%s'%s", name, core.suggest(name, inputs.SHORT_NAMES))
    end
    if #list == 0 then util.refuse("no capture is given: name one on the command line") end
    if name == "events" then return event_types.across(list, joined) end
    return joined(list, function(each) return each[name] end)
end

---Makes `capture`, `captures` and the tables' short names work. Nothing opens until it is used.
---@param get_words fun(): string[] called once, when the captures are first needed
function inputs.install(get_words)
    local paths ---@type string[]?
    ---@return string[]
    local function get_paths()
        paths = paths or inputs.expand_folders(get_words())
        return paths
    end

    local captures = setmetatable({}, {
        __len = function() return #get_paths() end,
        __pairs = ipairs,
        paths = get_paths,
        __index = function(list, index)
            if type(index) == "string" then return across(list, index) end
            local path = get_paths()[index]
            if path then list[index] = open(path, util.refuse) end
            return rawget(list, index)
        end,
    })
    setmetatable(_G, {
        __index = function(_, name)
            if name == "captures" then return captures end
            if name ~= "capture" and not util.contains(inputs.SHORT_NAMES, name) then return nil end
            local given = name ~= "capture" and capture_parameter(2)
            if given then
                util.fail("this function is given a capture, so write %s.%s, not `%s`", given, name, name)
            end
            if #captures == 0 then util.refuse("no capture is given: name one on the command line") end
            if name == "capture" then return captures[1] end
            if #captures > 1 then
                util.fail(
                    "%d captures are given, so `%s` could be any one's: write captures[1].%s, or captures.%s for all",
                    #captures,
                    name,
                    name,
                    name
                )
            end
            return captures[1][name]
        end,
    })
end

return inputs
