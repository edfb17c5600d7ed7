-- Measures speed and size. docs/performance.md has the method.
local options = proflua.options({
    build = { required = true, help = "the build folder" },
    game = { help = "the built game workload; without it, its figures are skipped" },
    rounds = { default = 5, help = "each figure is the median of so many" },
})

local ZONES, GAME_FRAMES = 16752551, 9980
local TRACE_BYTES = 200 * 1000 * 1000
local MALLOCS = 5 * 1000 * 1000
local MIB = 1 << 20
local folder = options.build .. "/bench"
local tool, client, run = options.build .. "/bin/proflua", folder .. "/client", folder .. "/run.pcap"

-- Runs a command line, and gives the numbers that it and `measure` printed, with the floor as it
-- was just before.
local function measure(command, environment)
    local line = ("%s floor && %s %s/measure %s"):format(client, environment or "", folder, command)
    local pipe = assert(io.popen(line))
    local figures = {}
    for name, number in pipe:read("a"):gmatch("(%a+) ([%d.]+)\n") do
        figures[name] = tonumber(number)
    end
    assert(pipe:close(), "failed: " .. command)
    return figures
end

local floors = {}

-- Calls `once`, which gives named figures, and gives the median and the range of each.
local function repeated(once)
    local series = {}
    for _ = 1, options.rounds do
        for name, figure in pairs(once()) do
            series[name] = series[name] or {}
            table.insert(series[name], figure)
        end
    end
    for name, figures in pairs(series) do
        table.sort(figures)
        series[name] = { median = figures[(#figures + 1) // 2], least = figures[1], most = figures[#figures] }
    end
    floors[#floors + 1] = series.floor and series.floor.median
    return series
end

local rows = {}
local function add(what, figure, unit, goal, is_more_better)
    local is_met = goal and (figure.median == goal or (figure.median > goal) == (is_more_better or false))
    rows[#rows + 1] = {
        figure = what,
        median = ("%.3f %s"):format(figure.median, unit),
        range = ("%.3f to %.3f"):format(figure.least, figure.most),
        goal = goal and ("%g: %s"):format(goal, is_met and "met" or "MISSED") or "",
    }
end

-- A figure for a capture that lacks rows would be no figure.
local function verify(table_name, count)
    local recorded <close> = proflua.open(run)
    assert(recorded[table_name]:count() == count and recorded.info.lost == 0, "the capture is not whole")
    return recorded.info
end

local function bench_client()
    local idle_memory = measure(client .. " zones 1").memory
    local function recording(mode, prefix, environment, count)
        count = count or ZONES
        return repeated(function()
            local got = measure(("%s%s %s %d"):format(prefix, client, mode, count), environment)
            local info = verify(mode == "allocs" and "allocs" or "zones", mode == "off" and 0 or count)
            return {
                floor = got.floor,
                hot = got.hot / got.floor,
                unstalled = (got.hot - info.stalled / count) / got.floor,
                cpu = got.cpu / count / got.floor,
                memory = (got.memory - idle_memory) / MIB,
            }
        end)
    end
    local own = recording("zones", "", "PROFLUA_OUTPUT=" .. run)
    add("Empty zone, hot thread", own.hot, "floors", 1.15)
    add("  all CPU, the writer included", own.cpu, "floors", 2)
    add("  the client's memory", own.memory, "MiB", 32)
    local recorded = recording("zones", ("%s record -q -o %s -- "):format(tool, run))
    add("The same under proflua record", recorded.hot, "floors", 1.15)
    add("  all CPU, the recorder included", recorded.cpu, "floors", 2)
    add(
        "Empty scoped zone, hot thread",
        recording("scopes", "", "PROFLUA_OUTPUT=" .. run).hot,
        "floors",
        1.15
    )
    local allocations = recording("allocs", "", "PROFLUA_OUTPUT=" .. run)
    add("Allocation and free, hot thread", allocations.hot, "floors", 1.5)
    add("  without its waits for the writer", allocations.unstalled, "floors")
    add(
        "Zone with a 16-frame stack, hot thread",
        recording("stacks", "", "PROFLUA_OUTPUT=" .. run, ZONES // 8).hot,
        "floors",
        15
    )
    add(
        "Zone on a channel that is off",
        recording("off", "", "PROFLUA_CHANNELS=none PROFLUA_OUTPUT=" .. run, ZONES * 10).hot,
        "floors",
        0.1
    )
    local function dormant(mode)
        return repeated(function()
            local got = measure(("%s %s %d"):format(client, mode, ZONES * 10))
            return { floor = got.floor, hot = got.hot / got.floor }
        end).hot
    end
    add("Dormant zone, eight to a loop's round", dormant("rows"), "floors", 0.05)
    add("  one to a round, the loop included", dormant("zones"), "floors", 0.05)
end

-- With --raw heaptrack leaves its analysis for later, which is its quickest way to record.
local function bench_preloading()
    if not os.execute("command -v heaptrack >/dev/null") then
        return proflua.warn("skipped the comparison with heaptrack: `make setup bench` installs it")
    end
    local command = ("%s/mallocs %d"):format(folder, MALLOCS // 1000)
    local figures = repeated(function()
        local bare, ours =
            measure(command), measure(("%s record -q --allocs -o %s -- %s"):format(tool, run, command))
        local recorded <close> = proflua.open(run)
        assert(
            recorded.allocs:where("stack ~= nil"):count() >= MALLOCS and recorded.info.lost == 0,
            "the capture is not whole"
        )
        local peer = measure(("heaptrack --raw -o %s/heaptrack %s 2>&1"):format(folder, command))
        os.execute(("rm -f %s/heaptrack.*"):format(folder))
        return {
            ours = (ours.wall - bare.wall) / MALLOCS,
            peer = (peer.wall - bare.wall) / MALLOCS,
            ratio = (ours.wall - bare.wall) / (peer.wall - bare.wall),
        }
    end)
    add("record --allocs: added time, of heaptrack's", figures.ratio, "times", 0.5)
    add("  added to an allocation", figures.ours, "ns")
    add("  added by heaptrack", figures.peer, "ns")
end

local function bench_query(what, query, speed_goal, memory_goal)
    local command = ("%s --jobs 2 -o /dev/null -e '%s' %s"):format(tool, query, run)
    measure(command) -- warms the cache
    local figures = repeated(function()
        local got = measure(command)
        return { floor = got.floor, wall = got.wall / ZONES / got.floor, memory = got.memory / MIB }
    end)
    add(what, figures.wall, "floors", speed_goal)
    add("  its memory", figures.memory, "MiB", memory_goal)
end

local function bench_game()
    local command = ("%s %d"):format(options.game, GAME_FRAMES)
    local game = repeated(function()
        local dormant, got = measure(command), measure(command, "PROFLUA_OUTPUT=" .. run)
        local info = verify("zones", ZONES)
        return {
            floor = got.floor,
            size = info.size / ZONES,
            cpu = (got.cpu - dormant.cpu) / ZONES / got.floor,
            writer = info.writer_cpu / ZONES / got.floor,
        }
    end)
    add("Game: size of a zone", game.size, "bytes", 2.2)
    add("Game: all CPU that a zone adds", game.cpu, "floors")
    add("  of which the writer", game.writer, "floors")
    local by_name = 'zones:group("name", "calls = count(), total = sum(%s), own = sum(self)")'
    bench_query("Game: calls, total and self by name", by_name:format("duration"), 0.4, 64)
    bench_query("The same with inclusive time as total", by_name:format("inclusive"), 0.4, 64)
    bench_query(
        "Game: statistics by name, with an exact p95",
        'zones:group("name", "count(), sum(duration), sum(self), p95 = quantile(duration, 0.95)")',
        0.8,
        128
    )
end

local function bench_import()
    local trace, counted = folder .. "/trace.json", folder .. "/count.txt"
    local made = measure(("%s/make_trace %s %d"):format(folder, trace, TRACE_BYTES))
    local figures = repeated(function()
        local got = measure(("%s -o %s -e 'zones:count()' %s"):format(tool, counted, trace))
        assert(io.lines(counted, "n")() == made.events, "the import is not whole")
        return {
            floor = got.floor,
            wall = got.wall / made.bytes / got.floor,
            cpu = got.cpu / made.bytes / got.floor,
            speed = made.bytes / got.wall * 1000,
            memory = got.memory / MIB,
        }
    end)
    os.remove(trace)
    os.remove(counted)
    add("Import and count its zones, a byte", figures.wall, "floors", 0.2)
    add("  all CPU, a byte", figures.cpu, "floors")
    add("  its speed", figures.speed, "MB/s", 200, true)
    add("  its memory", figures.memory, "MiB", 200)
end

-- Gives the figures that were added since it was last called.
local function take_rows()
    local taken = proflua.table(rows, { columns = { "figure", "median", "range", "goal" } })
    rows = {}
    return taken
end

bench_client()
bench_preloading()
if options.game then bench_game() end
os.remove(run)
local zone_figures = take_rows()
bench_import()

table.sort(floors)
proflua.facts("Machine", {
    { "floor", ("%.1f ns"):format(floors[(#floors + 1) // 2]), note = "for two clock reads" },
    { "counter's step", ("%.1f ns"):format(measure(client .. " step").step) },
})
zone_figures:print("For each zone or allocation")
take_rows():print("For 200 MB of trace-event JSON")
if not options.game then proflua.note("Skipped the game's figures: set GAME to the workload's source.") end
