-- Reads proflua's output with Python's strict parsers, so that the tests don't mark their own work.
local t = require("harness")

local outside = {}

-- Prints what it parsed as a Lua expression. A null is "null" there.
local PARSER = [[
import csv, io, json, sys

def refuse(what):
    raise ValueError(what)

def members(pairs):
    return dict(pairs) if len(dict(pairs)) == len(pairs) else refuse("a key is repeated")

def lua(value):
    if isinstance(value, dict):
        return "{%s}" % ",".join("[%s]=%s" % (lua(key), lua(item)) for key, item in value.items())
    if isinstance(value, list):
        return "{%s}" % ",".join(map(lua, value))
    if isinstance(value, str):
        return '"%s"' % "".join("\\%03d" % byte for byte in value.encode())
    return '"null"' if value is None else json.dumps(value)

text = sys.stdin.buffer.read().decode("utf-8")
if sys.argv[1] == "json":
    print(lua(json.loads(text, parse_constant=refuse, object_pairs_hook=members)))
else:
    print(lua(list(csv.reader(io.StringIO(text, newline=""), strict=True))))
]]

local function parse(format, text)
    local result = t.run({ "python3", "-I", "-S", "-c", PARSER, format }, { input = text })
    assert(result.code == 0, result.err .. text)
    return assert(load("return " .. result.out))()
end

function outside.json(text) return parse("json", text) end

-- Gives a list of records, each a list of strings.
function outside.csv(text) return parse("csv", text) end

-- The text that an XPath finds in an XML file of the scratch folder, according to xmllint.
function outside.xpath(file, path)
    local result = t.run({ "xmllint", "--xpath", ("string(%s)"):format(path), file })
    assert(result.code == 0, result.err)
    return (result.out:gsub("\n$", ""))
end

return outside
