-- Runs the programs that test the client, with a writer of their own or under `proflua record`.
local t = require("harness")

local recording = {}

-- A sanitizer would take crashes for itself, and hide what the client does with them.
local SANITIZER_OPTIONS = "handle_segv=0:use_sigaltstack=0:atexit_sleep_ms=0"
-- Some tests load two copies of the library on purpose.
local TWO_COPIES = ":detect_odr_violation=0"

local count = 0

-- A path that no other capture has.
function recording.new_path()
    count = count + 1
    return t.path(("capture-%d.pcap"):format(count))
end

-- Runs a line of words whose first is a test program's name, or a path.
function recording.run(line, env, prefix)
    local words = { table.unpack(prefix or {}) }
    local program, rest = line:match("^(%S+)(.*)")
    words[#words + 1] = program:find("/") and program or t.program(program)
    for word in rest:gmatch("%S+") do
        words[#words + 1] = word
    end
    local all = { ASAN_OPTIONS = SANITIZER_OPTIONS .. TWO_COPIES, TSAN_OPTIONS = SANITIZER_OPTIONS }
    for name, value in pairs(env or {}) do
        all[name] = value
    end
    return t.run(words, { env = all })
end

-- Each way takes a line and variables, and gives the capture and the result of t.run. Unless
-- `may_fail`, the program must exit with 0 and say nothing on standard error.
local function way(start)
    return function(line, env, may_fail)
        local path = recording.new_path()
        local result = start(line, env or {}, path)
        if not may_fail then t.equal({ result.code, result.err, result.signal }, { 0, "" }, line) end
        result.path = path
        return proflua.open(path), result
    end
end

recording.alone = way(
    function(line, env, path) return recording.run(line, env, { "PROFLUA_OUTPUT=" .. path }) end
)

recording.recorded = way(
    function(line, env, path) return recording.run(line, env, { t.proflua, "record", "-o", path, "--" }) end
)

-- Two tests, whose body is given the way to record.
function recording.both(name, body)
    t.test(name .. ", with PROFLUA_OUTPUT", function() body(recording.alone) end)
    t.test(name .. ", under record", function() body(recording.recorded) end)
end

-- Rows as lists of these columns. A nil is false there.
function recording.rows(query, columns)
    local rows = {}
    for row in query:rows() do
        local values = {}
        for name in columns:gmatch("%S+") do
            values[#values + 1] = row[name] ~= nil and row[name]
        end
        rows[#rows + 1] = values
    end
    return rows
end

-- The zones' names, in the order in which they began.
function recording.names(run) return t.column(run.zones:sort("start, depth"), "name") end

function recording.numbers(text)
    local numbers = {}
    for digits in text:gmatch("%-?%d+") do
        numbers[#numbers + 1] = tonumber(digits)
    end
    return table.unpack(numbers)
end

-- Standard error must be one line, which holds `part`.
function recording.warned_once(result, part)
    t.contains(result.err, part)
    t.equal(select(2, result.err:gsub("\n", "")), 1, result.err)
end

return recording
