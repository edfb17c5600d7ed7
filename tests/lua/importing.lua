-- What the tests of the importers share.
local t = require("harness")
local outside = require("outside")

local importing = {}

local count = 0

-- Gives the file's name within the scratch folder.
function importing.write(bytes)
    count = count + 1
    local name = "input" .. count
    t.write(t.path(name), bytes)
    return name
end

function importing.open(bytes) return proflua.open(t.path(importing.write(bytes))) end

-- Trace-event JSON from events a line each, with bare keys and without their braces.
function importing.trace(lines)
    local events = {}
    for line in lines:gmatch("%S[^\n]*") do
        events[#events + 1] = ("{" .. line .. "}"):gsub("([{,] ?)([%a_][%w_]*) = ", '%1"%2": ')
    end
    return "[" .. table.concat(events, ",\n") .. "]\n"
end

-- Evaluates an expression on these bytes in another process. Gives its value, and the warnings.
function importing.ask(bytes, expression)
    local result = t.cli("--format", "json", "-e", expression, importing.write(bytes))
    t.equal(result.code, 0, result.err)
    return outside.json(result.out), result.err
end

function importing.expect_refusal(bytes, message)
    local name = importing.write(bytes)
    local result = t.cli("-e", "zones:count()", name)
    t.equal({ result.code, result.out }, { 2, "" }, message)
    t.contains(result.err, name .. ": " .. message)
end

function importing.gzip(bytes)
    local result = t.run({ "gzip", "-n" }, { input = bytes })
    if result.code == 127 then t.skip("gzip is not installed") end
    return result.out
end

return importing
