-- Folders of made-up runs, for the tests of the gate.
local fixture = require("fixture")
local t = require("harness")

local made = {}

local last_run = 100

-- A run whose frames hold Update > Physics > Solve and Render. `how` may have frames, the time of one
-- call of each leaf (solve, render), solve_calls, allocs (in the first frame), extra (one more zone),
-- jitter (a share of each time) and more (further commands).
function made.describe(how)
    local lines, now, state = { "meta host " .. (how.host or "bench"), "mark 0" }, 0, last_run
    local function leaf(name, time)
        state = state * 6364136223846793005 + 1442695040888963407
        local finish = now + math.floor(time * (1 + (how.jitter or 0) * ((state >> 11) / 2 ^ 52 - 1)))
        lines[#lines + 1], now = ("begin %d %s; end %d"):format(now, fixture.word(name), finish), finish
    end
    for frame = 1, how.frames or 10 do
        lines[#lines + 1] = ("begin %d Update; begin %d Physics"):format(now, now)
        for block = 1, frame == 1 and how.allocs or 0 do
            lines[#lines + 1] = ("alloc %d %d 64; free %d %d"):format(now, block * 64, now, block * 64)
        end
        for _ = 1, how.solve_calls or 2 do
            leaf("Solve", (frame == 1 and how.first or 1) * (how.solve or 1e6))
        end
        lines[#lines + 1] = ("end %d; end %d"):format(now, now)
        leaf("Render", how.render or 2e6)
        if how.extra then leaf(how.extra, how.extra_time or 1000) end
        lines[#lines + 1] = ("mark %d"):format(now)
    end
    lines[#lines + 1] = how.more
    return lines
end

function made.run(how, name)
    last_run = last_run + 1
    return fixture.write(made.describe(how), name, last_run)
end

-- `each` gives a run's description from its number. Gives the folder's name in the scratch folder.
function made.folder(name, count, each)
    t.run({ "mkdir", "-p", name })
    for number = 1, count do
        made.run(type(each) == "function" and each(number) or each, ("%s/%d.pcap"):format(name, number))
    end
    return name
end

return made
