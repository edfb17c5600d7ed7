---@meta
-- Names for call stacks. docs/stacks.md says where they come from.

---@class proflua.SymbolizeOptions
---@field output? string the new capture; else the one that is read is replaced
---@field search? string|string[] more folders with binaries and debug files

---Stores the names and lines of a capture's stacks in it. Gives a row for each module: `module`,
---`addresses`, `named`, `with_lines`, `changed`, `problem` and `build_id`.
---@param path string
---@param options proflua.SymbolizeOptions?
---@return proflua.Table
function proflua.symbolize(path, options) end
