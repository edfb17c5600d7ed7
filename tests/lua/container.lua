-- Takes captures apart and puts them together, going by docs/format.md.
local t = require("harness")
local container = { SCHEMA = 1, DEFINITIONS = 2, DATA = 3, INDEX = 4, END = 5 }

local CHUNK_HEADER = "<c4 BB I2 I4 I4 I8 I4 I4 i8 i8 I8 I8"
local FIELDS =
    { "sync", "kind", "flags", "stream", "length", "rows", "sequence", "track", "clock", "first", "last" }

-- The whole chunks. Each has its header's fields, `body`, and the offsets `offset` and `finish`.
function container.chunks(bytes)
    local list, offset = {}, string.unpack("<I4", bytes, 13)
    while offset + 64 <= #bytes do
        local chunk, values = { offset = offset }, { CHUNK_HEADER:unpack(bytes, offset + 1) }
        for index, name in ipairs(FIELDS) do
            chunk[name] = values[index]
        end
        chunk.finish = offset + 64 + chunk.length
        if chunk.finish > #bytes then break end
        chunk.body = bytes:sub(offset + 65, chunk.finish)
        list[#list + 1], offset = chunk, chunk.finish
    end
    return list
end

-- A capture with right checksums and sequence numbers. Fields that a chunk lacks are 0.
function container.assemble(header, list)
    local parts = { header }
    for _, chunk in ipairs(list) do
        local values = { [12] = 0, [13] = 0 }
        for index, name in ipairs(FIELDS) do
            values[index] = chunk[name] or 0
        end
        values[1], values[5] = "\xc3PLC", #chunk.body
        parts[#parts + 1] = CHUNK_HEADER:pack(table.unpack(values, 1, 13)) .. chunk.body
    end
    local result = t.run({ t.tool("reseal") }, { input = table.concat(parts) })
    t.equal(result.code, 0)
    return result.out
end

function container.overwrite(bytes, offset, new)
    return bytes:sub(1, offset) .. new .. bytes:sub(offset + #new + 1)
end

function container.flip(bytes, offset, bit)
    return container.overwrite(bytes, offset, string.char(bytes:byte(offset + 1) ~ 1 << bit))
end

-- Calls `body`, and gives the warnings that it caused in place of printing them, then its result.
function container.listen(body)
    local stderr, heard = io.stderr, {}
    rawset(io, "stderr", { write = function(_, ...) heard[#heard + 1] = table.concat({ ... }) end })
    local passed, result = xpcall(body, debug.traceback)
    rawset(io, "stderr", stderr)
    if not passed then error(result, 0) end
    return table.concat(heard), result
end

return container
