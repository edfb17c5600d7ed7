-- help(): an overview, a table's columns, or what scripts/types/proflua.lua says of a name.
local core = require("runtime.core")
local output = require("runtime.output")
local util = require("runtime.util")

local OVERVIEW = [[
A table is a query. Chain verbs onto one, and the result is printed:

  zones:group("name", "calls = count(), own = sum(self)"):top(10, "own")
  zones:where{name = "Physics"}:where("duration > 2ms"):select("frame, duration, thread")
  frames:value("quantile(duration, 0.99)")
  zones:during(frames:top(5, "duration")):flame("slow.svg")

tables     %s
verbs      %s
functions  %s
proflua.   %s

help(zones) lists a table's columns, and help("group") explains a verb or proflua's functions.
In the REPL, _ is the last result, and a line that starts with ":verb" goes on from it.]]

---@param names string[]
---@return string
local function wrapped(names)
    local lines, seen = { "" }, {}
    for _, name in ipairs(names) do
        if not seen[name] then
            if #lines[#lines] + #name > 68 then lines[#lines + 1] = "" end
            lines[#lines], seen[name] = lines[#lines] .. (lines[#lines] == "" and "" or " ") .. name, true
        end
    end
    return table.concat(lines, "\n           ")
end

---@return table<string, string>
local function read_topics()
    local topics, lines = {}, {}
    for line in core.files["scripts/types/proflua.lua"]:gmatch("[^\n]*") do
        local owner, name, parameters = line:match("^function (%a+[.:])([%w_]+)(%b())")
        if owner then
            topics[name] = ("%s%s%s\n  %s"):format(
                owner == "Table:" and ":" or owner,
                name,
                parameters,
                table.concat(lines, "\n  ")
            ) .. (topics[name] and "\n\n" .. topics[name] or "")
        end
        if line:find("^%-%-%-[^@]") then lines[#lines + 1] = line:sub(4) end
        if not line:find("^%-%-%-") then lines = {} end
    end
    return topics
end

---@param rows proflua.Table
local function list_columns(rows)
    local list = {}
    for index, name in ipairs(rows:columns()) do
        local kind, unit = core.describe_column(rows, name)
        list[index] = { column = name, type = kind, unit = unit or "" }
    end
    output.table(core.table(list, { "column", "type", "unit" }, {}))
end

---@param topic any
return function(topic)
    for _, owner in ipairs({ core.methods, proflua }) do
        for name, value in pairs(owner) do
            if value == topic and type(value) == "function" then topic = name end
        end
    end
    if util.contains(core.table_names, topic) then topic = capture[topic] end
    if core.is_table(topic) then return list_columns(topic) end
    if type(topic) ~= "string" then
        return output.note(
            OVERVIEW:format(
                wrapped(core.table_names),
                wrapped(util.names(core.methods)),
                wrapped(core.function_names()),
                wrapped(util.names(proflua))
            )
        )
    end
    local topics = read_topics()
    local text = topics[topic:gsub("^proflua%.", ""):gsub("^:", "")]
    if not text then
        util.fail("there is no help on '%s'%s", topic, core.suggest(topic, util.names(topics)))
    end
    output.note(text)
end
