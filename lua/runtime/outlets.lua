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

local IMAGE_COLUMNS = { "frame", "frames_ago", "start", "width", "height", "pixels" }

---@param rows proflua.Table
---@param folder string
---@return proflua.Table saved
function methods.save_images(rows, folder)
    check_receiver(rows)
    util.expect(folder, "string", "save_images' folder")
    for _, name in ipairs(IMAGE_COLUMNS) do
        if not util.contains(rows:columns(), name) then
            util.fail("save_images takes rows of the table `images`, and these have no column '%s'", name)
        end
    end
    if core.path_kind(folder) == "file" then util.fail("save_images: %s is a file, not a folder", folder) end
    core.make_folder(folder)
    local saved, uses = {}, {}
    local images = rows:select(
        [[frame = ifelse(frames_ago >= 0 and frame > frames_ago, frame - frames_ago, nil), start = coalesce(start, 0),
          width = coalesce(width, 0), height = coalesce(height, 0), pixels = coalesce(pixels, '')]]
    )
    for image in images:rows() do
        local problem = core.image_problem(image.width, image.height, image.pixels)
        if problem then
            proflua.warn(("skipped the image at %s: %s"):format(core.format(image.start, "moment"), problem))
        else
            local name = image.frame and ("frame-%06d"):format(image.frame)
                or ("time-%012d"):format(image.start)
            uses[name] = (uses[name] or 0) + 1
            local path = ("%s/%s%s.png"):format(
                folder:gsub("/+$", ""),
                name,
                uses[name] > 1 and "-" .. uses[name] or ""
            )
            util.write_file(
                path,
                function(file) core.write_image(image.width, image.height, image.pixels, file) end
            )
            saved[#saved + 1] = {
                file = path,
                frame = image.frame,
                start = image.start,
                width = image.width,
                height = image.height,
            }
        end
    end
    return core.table(
        saved,
        { "file", "frame", "start", "width", "height" },
        { frame = "id", start = "moment" }
    )
end
