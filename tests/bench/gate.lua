-- How often the gate raises a false alarm on the game, and how often it catches slower physics.
local options = proflua.options({
    build = { required = true, placeholder = "FOLDER" },
    comparisons = { default = 100, help = "of identical builds, and as many of a slower one" },
    runs = { default = 20, help = "on each side" },
    length = { default = 60, help = "frames in each run" },
    slowdown = { default = 1.1, help = "of the physics" },
    design = { many = true, choices = { "compare", "ab" }, help = "else both" },
    load = { many = true, choices = { "quiet", "busy" }, help = "else both" },
})

local tool, game = options.build .. "/bin/proflua", options.build .. "/bench/game"
local folder = options.build .. "/bench/gate"
local settings = { check = false }

local function shell(line, ...) assert(os.execute(line:format(...))) end

local function command(factor) return { game, tostring(options.length), tostring(factor) } end

local function record_side(name, factor)
    local path = folder .. "/" .. name
    shell("rm -rf %s && mkdir -p %s", path, path)
    for run = 1, options.runs do
        shell(
            "exec %s record -q -o %s/%d.pcap -- %s >/dev/null",
            tool,
            path,
            run,
            table.concat(command(factor), " ")
        )
    end
    return path
end

-- Each gives the results for an identical build, and for the slower one.
local DESIGNS = {
    -- One side after the other, so that a machine's drift counts against the gate.
    compare = function()
        local same, base, slower =
            record_side("same", 1), record_side("base", 1), record_side("slower", options.slowdown)
        return { proflua.compare(base, same, settings) }, { proflua.compare(base, slower, settings) }
    end,
    ab = function()
        local how = { check = false, runs = options.runs }
        return { proflua.ab(command(1), command(1), how) }, {
            proflua.ab(command(1), command(options.slowdown), how),
        }
    end,
}

local function count(results, verdict) return results[1]:where({ verdict = verdict }):count() end

local function measure(design, load)
    local row = {
        design = design,
        machine = load,
        comparisons = options.comparisons,
        false_alarms = 0,
        false_gains = 0,
        all_unchanged = 0,
        caught = 0,
        physics_first = 0,
    }
    local function tally(column, is_so) row[column] = row[column] + (is_so and 1 or 0) end
    for _ = 1, options.comparisons do
        local same, slower = DESIGNS[design]()
        tally("false_alarms", count(same, "regressed") > 0)
        tally("false_gains", count(same, "improved") > 0)
        tally("all_unchanged", count(same, "unchanged") == same[1]:count())
        tally("caught", count(slower, "regressed") > 0)
        tally("physics_first", slower[2]:limit(1):where("contains(path, 'Physics')"):count() > 0)
        if count(same, "regressed") > 0 then
            same[1]:where({ verdict = "regressed" }):print("A false alarm")
        end
    end
    return row
end

-- A loop that spins until its input closes, as it does however this script ends.
local function start_busy_process() return io.popen("(while :; do :; done) & read -r line; kill $!", "w") end

local rows = {}
for _, design in ipairs(options.design[1] and options.design or { "compare", "ab" }) do
    for _, load in ipairs(options.load[1] and options.load or { "quiet", "busy" }) do
        local _ <close> = load == "busy" and start_busy_process() or nil
        rows[#rows + 1] = measure(design, load)
    end
end
shell("rm -rf %s", folder)
proflua
    .table(
        rows,
        {
            columns = {
                "design",
                "machine",
                "comparisons",
                "false_alarms",
                "false_gains",
                "all_unchanged",
                "caught",
                "physics_first",
            },
        }
    )
    :print(("The gate, with %d runs a side"):format(options.runs))
