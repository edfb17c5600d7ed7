-- `proflua record`: its words, and what it says when the program has ended.
local core = require("runtime.core")
local options = require("runtime.options")
local util = require("runtime.util")

local OWN_FAILURE = 125
local USUAL_HZ, MOST_HZ = 999, 100000

local DECLARED = options.declare({
    output = { short = "o", default = "run.pcap", placeholder = "FILE", help = "the capture to write" },
    sample = {
        type = "integer",
        placeholder = "[=HZ]",
        help = "sample stacks, 999 times a second of CPU unless given",
    },
    switches = { type = "boolean", help = "record when each thread is off the CPU" },
    quiet = { short = "q", type = "boolean", help = "say nothing unless something is wrong" },
    help = { short = "h", type = "boolean", help = "show this" },
})

local USAGE = [[
usage: proflua record [-o FILE] [--] PROGRAM [ARGUMENTS...]

Runs a program, and records it and every process that it starts into one capture. No way of dying
loses an event. It exits as the program did, or with 125 if recording failed, 126 if the program
can't be run and 127 if it isn't found.

options:
%s
PROFLUA_BUFFER, PROFLUA_OVERFLOW and PROFLUA_CLOCK reach the program through its environment.
]]

---Our words end where the program's name comes.
---@param words string[]
---@return table<string, any> values
---@return string[] command
local function parse(words)
    local first = 1
    while words[first] and words[first] ~= "--" and options.is_flag(words[first]) do
        if words[first] == "--sample" then words[first] = "--sample=" .. USUAL_HZ end
        first = first + ((words[first] == "-o" or words[first] == "--output") and 2 or 1)
    end
    local values, rest = options.take(DECLARED, table.move(words, 1, first - 1, 1, {}))
    options.complete(DECLARED, values, options.plain_words(rest, DECLARED))
    local command = table.move(words, words[first] == "--" and first + 1 or first, #words, 1, {})
    if #command == 0 and not values.help then
        util.refuse("record needs a program, as in: proflua record -o run.pcap -- ./program")
    end
    if values.sample and (values.sample < 1 or values.sample > MOST_HZ) then
        util.refuse("--sample takes 1 to %d samples a second, not %d", MOST_HZ, values.sample)
    end
    return values, command
end

---@param words string[]
---@return integer
return function(words)
    local is_parsed, values, command = pcall(parse, words)
    if not is_parsed then
        util.complain(tostring(values))
        return OWN_FAILURE
    elseif values.help then
        io.stdout:write(USAGE:format(options.describe(DECLARED)))
        return 0
    end

    local result = core.record({
        output = values.output,
        command = command,
        sample_hz = values.sample,
        switches = values.switches,
    })
    if result.foreign > 0 then
        util.complain(
            ("warning: %d process(es) were built with a proflua.h of another ABI, and not recorded"):format(
                result.foreign
            )
        )
    end
    if result.running > 0 then
        util.complain(
            ("warning: %d process(es) outlived %s, and are recorded only until then"):format(
                result.running,
                command[1]
            )
        )
    end
    if result.problem then
        util.complain(result.problem)
    elseif result.processes == 0 then
        util.complain(
            (
                "warning: nothing was recorded, so %s was not written: is %s linked with libproflua, and built "
                .. "without PROFLUA_DISABLE?"
            ):format(values.output, command[1])
        )
    elseif not values.quiet and core.terminal_width(2) then
        util.complain(
            ("wrote %s (%s); next: proflua report %s"):format(
                values.output,
                core.format(result.bytes, "bytes"),
                values.output
            )
        )
    end
    if result.signal then core.die_of(result.signal) end
    return result.code
end
