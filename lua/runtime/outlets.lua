-- The verbs that end a query in a file, a picture or on standard output.
local core = require("runtime.core")
local output = require("runtime.output")
local util = require("runtime.util")

local methods = core.methods

local SHEETS = { csv = "csv", json = "json", jsonl = "jsonl", md = "markdown", txt = "text" }
local PICTURES = { svg = "svg", png = "png", pdf = "pdf" }

---@param rows any
local function check_receiver(rows)
    if not core.is_table(rows) then util.fail("call a verb with a colon, as in zones:print()") end
end

---@param rows proflua.Table
---@param heading proflua.Heading?
function methods.print(rows, heading)
    check_receiver(rows)
    if type(heading) == "table" then util.settings(heading, { "title", "key" }, "print") end
    if type(heading) == "number" then
        util.fail("print takes a title; for fewer rows use :limit(%s):print()", heading)
    end
    output.table(rows, heading)
end

---@param rows proflua.Table
---@param path string
function methods.save(rows, path)
    check_receiver(rows)
    local format = util.format_of(path, SHEETS, "save")
    util.write_file(path, function(file) core.write_table(rows, file, format, "save") end)
end

---@param rows proflua.Table
---@return string
local function usual_weight(rows)
    for _, name in ipairs({ "self", "weight", "size" }) do
        if core.describe_column(rows, name) then return name end
    end
    return "1"
end

---@param rows proflua.Table
---@param path string
---@param settings proflua.FlameOptions?
function methods.flame(rows, path, settings)
    check_receiver(rows)
    settings = util.settings(settings, { "title", "subtitle", "width", "weight", "by" }, "flame")
    local format = util.format_of(path, PICTURES, "flame")
    local keys = ("root = %s, stack = `%s`"):format(settings.by or "nil", core.path_column(rows, "flame"))
    local paths = rows:group(keys, ("weight = sum(%s)"):format(settings.weight or usual_weight(rows)))
    local _, unit = core.describe_column(paths, "weight")
    paths = paths:select("root .. '', stack, weight / 1")
    util.write_file(
        path,
        function(file)
            core.write_flame(
                paths,
                file,
                format,
                settings.title or "",
                settings.subtitle or "",
                unit,
                settings.width
            )
        end
    )
end
