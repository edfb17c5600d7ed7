-- The verbs that end a query in a file, a picture or on standard output.
local core = require("runtime.core")
local output = require("runtime.output")
local usual_weight = require("runtime.paths").usual_weight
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
    if type(heading) == "table" then util.settings(heading, { "title", "key", "width" }, "print") end
    if type(heading) == "number" then
        util.fail("print takes a title; for fewer rows use :limit(%s):print()", heading)
    end
    output.table(rows, heading --[[@as proflua.Heading?]])
end

---@param rows proflua.Table
---@param path string
function methods.save(rows, path)
    check_receiver(rows)
    local format = util.format_of(path, SHEETS, "save")
    util.write_file(path, function(file) core.write_table(rows, file, format, "save") end)
end

---@param rows proflua.Table
---@param settings proflua.FlameOptions
---@param is_base boolean
---@return proflua.Table paths a tower's name, a path, its weight and its side
---@return string? unit
local function weigh_paths(rows, settings, is_base)
    local keys = ("root = %s, stack = `%s`"):format(settings.by or "nil", core.path_column(rows, "flame"))
    local weight = ("weight = sum(%s)"):format(settings.weight or usual_weight(rows))
    local is_valid, paths = pcall(rows.group, rows, keys, weight)
    if not is_valid then error((tostring(paths):gsub("group: ", "flame: ", 1)), 0) end
    local _, unit = core.describe_column(paths, "weight")
    local kind = core.describe_column(paths, "root")
    if kind == "path" then util.fail("flame: `by` needs names or numbers, not paths") end
    local root = kind == "boolean" and "ifelse(root, 'true', 'false')" or "root .. ''"
    return paths:select(("root = %s, stack, amount = weight / 1, is_base = %s"):format(root, is_base)), unit
end

---@param head proflua.Table as weigh_paths gives
---@param unit string?
---@param settings proflua.FlameOptions
---@return proflua.Table paths of both sides
---@return string? unit
local function add_base(head, unit, settings)
    if not core.is_table(settings.base) then
        util.fail("flame's base is a table of rows, such as before.zones, not %s", type(settings.base))
    end
    local base, base_unit = weigh_paths(settings.base, settings, true)
    if base_unit ~= unit and head:count() == 0 then
        unit = base_unit
    elseif base_unit ~= unit and base:count() > 0 then
        util.fail(
            "flame: the base's weights are in '%s' and these in '%s'",
            base_unit or "number",
            unit or "number"
        )
    end
    local plain = "amount = unit(amount, 'number')"
    return head:with(plain):concat(base:with(plain)), unit
end

---@param rows proflua.Table
---@param path string
---@param settings proflua.FlameOptions?
function methods.flame(rows, path, settings)
    check_receiver(rows)
    settings = util.settings(settings, { "title", "subtitle", "width", "weight", "by", "base" }, "flame")
    local format = util.format_of(path, PICTURES, "flame")
    for _, name in ipairs({ "title", "subtitle", "weight", "by" }) do
        util.expect(settings[name] or "", "string", "flame's " .. name)
    end
    if settings.width ~= nil and not math.tointeger(settings.width) then
        util.fail("flame's width is a whole number of pixels, not '%s'", settings.width)
    end
    local paths, unit = weigh_paths(rows, settings, false)
    if settings.base ~= nil then
        paths, unit = add_base(paths, unit, settings)
    end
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
                settings.width,
                settings.base ~= nil
            )
        end
    )
end
