-- proflua.symbolize. scripts/types/symbols.lua declares it.
local core = require("runtime.core")
local output = require("runtime.output")
local util = require("runtime.util")

local COLUMNS = { "module", "addresses", "named", "with_lines", "changed", "problem", "build_id" }
local MAGIC = "\x89PROF\r\n\x1a"

---@param search any
---@return string[]
local function folders_of(search)
    local folders = type(search) == "string" and { search } or search or {}
    util.expect(folders, "table", "symbolize's `search`")
    for _, folder in ipairs(folders) do
        util.expect(folder, "string", "a folder to search")
        if core.path_kind(folder) ~= "folder" then util.refuse("%s: no such folder to search", folder) end
    end
    return folders
end

---Whether the file is what would be written in its place: not gzipped, imported or a pipe.
---@param path string
---@return boolean
local function is_replaceable(path)
    local file <close> = path ~= "-" and core.is_plain_file(path) and io.open(path, "rb") or nil
    return file ~= nil and file:read(#MAGIC) == MAGIC
end

---Nearly every module has some code without lines, such as _start, so that is not worth a word.
---@param row table
---@return string?
local function shortfall_of(row)
    if row.with_lines > 0 then return nil end
    if row.problem then return row.problem end
    if row.named == row.addresses then
        return "has no lines: build it with -g, or --search for its debug file"
    end
    return "is stripped: install its debug package, or --search for its debug file"
end

---@param path string
---@param settings proflua.SymbolizeOptions?
---@return proflua.Table
return function(path, settings)
    util.expect(path, "string", "symbolize's path")
    settings = util.settings(settings, { "output", "search" }, "symbolize")
    local target = settings.output or path
    util.expect(target, "string", "symbolize's `output`")
    if settings.output == "-" then util.refuse("symbolize prints a report, so name a file with -o") end
    local symbolizer <close>, rows = core.resolve_symbols(path, folders_of(settings.search))
    if not symbolizer then util.refuse("%s", rows) end
    ---@cast symbolizer userdata

    local is_changed = false
    for _, row in ipairs(rows) do
        row.problem, is_changed = shortfall_of(row), is_changed or row.changed > 0
    end
    local is_in_place = target == path or core.is_same_file(target, path)
    if is_changed or not is_in_place then
        if is_in_place and not is_replaceable(path) then
            util.refuse("%s is compressed or not a file, so it can't be changed: name another with -o", path)
        end
        local written <close>, file = core.open_output(target, true)
        core.write_symbolized(symbolizer, file)
        core.commit_output(written)
    end
    return output.make_table(rows, { columns = COLUMNS })
end
