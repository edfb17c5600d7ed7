-- `record --sample` and `--switches`, through perf events and where those are refused.
local recording = require("recording")
local t = require("harness")

local MS = 1000000
local PLAIN = t.build .. "/tests/sampling/plain"
local RESTRICT = t.build .. "/tests/sampling/restrict"
-- A leak check at exit needs ptrace for itself.
local ENV = { LSAN_OPTIONS = t.is_sanitized and "detect_leaks=0" or nil }

-- Gives the result of t.run, with the capture's path. `restriction` is as tests/sampling/restrict.c has it.
local function record(flags, line, restriction, env)
    local path = recording.new_path()
    local prefix = restriction and { RESTRICT, restriction } or {}
    for _, word in ipairs({ t.proflua, "record", "-o", path }) do
        prefix[#prefix + 1] = word
    end
    for flag in flags:gmatch("%S+") do
        prefix[#prefix + 1] = flag
    end
    local result = recording.run(line, env or ENV, prefix)
    result.path = path
    return result
end

local complaints = {}
local function complaint(restriction)
    local key = restriction or "none"
    complaints[key] = complaints[key] or record("--sample", PLAIN .. " exits 0", restriction).err
    return complaints[key]
end

local function needs(restriction)
    local said = complaint(restriction)
    local is_refused = said:find("recording no") or (restriction ~= "perf" and said:find("by ptrace"))
    if is_refused or said:find("^restrict:") or said:find("without libdw") then
        t.skip(said:match("[^\n]*"))
    end
end

local function capture_of(result)
    t.equal(result.code, 0, result.err)
    return proflua.open(result.path)
end

-- Two tests. The body is given a function from a line to its capture, and the restriction.
local function both(name, body)
    for _, way in ipairs({ { "perf events" }, { "a timer", "perf" } }) do
        t.test(name .. ", by " .. way[1], function()
            needs(way[2])
            body(function(line, env) return capture_of(record("--sample", line, way[2], env)) end, way[2])
        end)
    end
end

local function ms(samples) return samples:value("sum(weight)") / MS end

-- A busy machine's clock runs on while the host has the CPU, so more is allowed above than below.
local function about(samples, expected_ms, what)
    t.within(ms(samples), expected_ms * 0.6, expected_ms * 2, what)
end

-- Every sample under the last of these functions must have them all, in this order and with none between.
local function always_under(run, chain, root)
    local samples = run.samples:under(chain:match("%S+$"))
    t.within(samples:count(), 1, math.huge, chain)
    for row in samples:group("stack", "count = count()"):rows() do
        t.contains(table.concat(row.stack, " ") .. " ", " " .. chain .. " ")
        t.equal(row.stack[1], root or "_start")
    end
end

local function each_thread_once(run) t.equal(run.threads:group("tid", "rows = count()"):value("max(rows)"), 1) end

both("a program without frame pointers gets its stacks and its shares", function(sample)
    local run = sample(PLAIN .. " shares")
    always_under(run, "main outer inner heavy")
    always_under(run, "main outer inner light")
    about(run.samples, 240)
    t.within(ms(run.samples:under("heavy")) / ms(run.samples:under("inner")), 0.65, 0.85)
    t.equal(t.column(run.samples:group("event", "count = count()"), "event"), { "cpu-clock" })
    t.equal({ run.info.program, run.info.command, run.info.lost }, { "plain", PLAIN .. " shares", 0 })
end)

both("a static program, and one with only .debug_frame, are unwound", function(sample)
    for _, variant in ipairs({ "_static", "_debug_frame" }) do
        always_under(sample(PLAIN .. variant .. " deep 2"), "main descend descend descend burn")
    end
end)

both("a stack goes through a signal handler, and through a frame of variable size", function(sample)
    local run = sample(PLAIN .. " handler")
    always_under(run, "on_signal burn")
    t.equal(run.samples:under("on_signal"):count(), run.samples:under("on_signal"):under("signalled"):count())
    always_under(sample(PLAIN .. " wide 3000"), "main wide burn")
end)

both(
    "a stack that is larger than the copy says so",
    function(sample) always_under(sample(PLAIN .. " wide 100000"), "wide burn", "[truncated]") end
)

both("threads and children are sampled, and an exec starts a new process", function(sample)
    local run = sample(PLAIN .. " family")
    for _, name in ipairs({ "left", "right" }) do
        about(run.samples:where({ thread = name }):under("in_thread"), 40, name)
        t.equal(run.threads:where({ name = name }):where("finish > start"):count(), 1)
    end
    local before, after = run.samples:under("in_child"), run.samples:under("descend")
    about(before, 40)
    about(after, 40)
    t.equal(before:value("min(pid)"), after:value("max(pid)"))
    t.equal(before:value("min(pid)") ~= run.info.pid, true)
    t.equal(before:value("max(thread_id)") < after:value("min(thread_id)"), true)
    always_under(run, "family in_child")
end)

both("a thread other than the first may exec", function(sample)
    local run = sample(PLAIN .. " replace")
    always_under(run, "main descend")
    about(run.samples:under("descend"), 40)
    t.equal(run.threads:where("finish == nil"):count(), 0)
end)

both("samples carry their zones, on the same threads", function(sample)
    for _, clock in ipairs({ "auto", "monotonic" }) do
        local run = sample("sampled turns", { PROFLUA_CLOCK = clock, LSAN_OPTIONS = ENV.LSAN_OPTIONS })
        t.equal(
            t.column(run.threads:where("name == 'boss' or name == 'worker'"):sort("name"), "name"),
            { "boss", "worker" }
        )
        each_thread_once(run)
        for _, name in ipairs({ "first", "second" }) do
            local burning = run.samples:under("in_" .. name):under("burn")
            t.within(burning:count(), 5, math.huge)
            t.equal(burning:where({ zone = name }):count(), burning:count(), name)
            t.equal(burning:during(run.zones:where({ name = name }), "thread_id"):count(), burning:count())
        end
        t.within(run.samples:where({ thread = "worker" }):where("zone == nil"):count(), 1, math.huge)
        t.equal(run.zones:count(), 60)
    end
end)

both("each program that a process runs keeps its own zones and samples", function(sample)
    local run = sample("sampled again 3")
    t.equal(recording.names(run), { "3", "2", "1", "0" })
    t.equal(run.threads:where("tid == pid"):count(), 4)
    local burning = run.samples:under("burn")
    t.equal(burning:during(run.zones, "thread_id"):where("zone ~= nil"):count(), burning:count())
end)

both("the first program stays the capture's when only its child has a client", function(sample)
    t.write(t.path("parent.sh"), t.quote(t.program("sampled")) .. " again 0; true")
    local run = sample("/bin/sh parent.sh")
    t.equal(run.info.program, "sh")
    t.equal(
        run.threads
            :where("process == 'sampled' and tid == pid")
            :join(run.zones:select("thread_id"), "id = thread_id")
            :count(),
        1
    )
end)

both("no zone is lost with the smallest buffer, or to a kill", function(sample, restriction)
    local env = { PROFLUA_BUFFER = "64KiB", LSAN_OPTIONS = ENV.LSAN_OPTIONS }
    t.equal(sample("sampled flood", env).zones:count(), 300000)
    local result = record("--sample", "sampled killed", restriction)
    t.equal(result.signal, 9)
    local run = proflua.open(result.path)
    t.equal(run.zones:count(), 1001)
    about(run.samples:where({ zone = "last" }), 30)
    each_thread_once(run)
end)

both("the program ends as it would without samples", function(_, restriction)
    t.equal(record("--sample", PLAIN .. " exits 42", restriction).code, 42)
    for _, signal in ipairs({ 5, 15 }) do -- the first is SIGTRAP, which a tracer might take for its own
        local result = record("--sample", PLAIN .. " killed " .. signal, restriction)
        t.equal(result.signal, signal)
        about(proflua.open(result.path).samples, 20)
    end
    t.write(t.path("text"), "true\n")
    t.run({ "chmod", "+x", "text" })
    for line, code in pairs({ ["./absent"] = 127, ["./text"] = 126, ["./"] = 126 }) do
        local result = record("--sample", line, restriction)
        t.equal({ result.code, io.open(result.path) == nil }, { code, true }, line)
        t.contains(result.err, "can't run")
    end
end)

both("stops and waits are undisturbed", function(sample)
    sample(PLAIN .. " stops")
    if t.run({ "uname", "-m" }).out == "x86_64\n" then sample(PLAIN .. " waits") end
end)

both("a process that outlives the program is warned of, and runs on", function(_, restriction)
    local name = "outlived-" .. tostring(restriction)
    t.write(t.path("leave.sh"), ("(until [ -e %s.go ]; do sleep 0.02; done; touch %s) &"):format(name, name))
    local result = record("--sample", "/bin/sh leave.sh", restriction)
    t.write(t.path(name .. ".go"), "")
    t.contains(result.err, "outlived")
    t.equal(t.run(("until [ -e %s ]; do sleep 0.02; done"):format(name), { seconds = 20 }).code, 0)
end)

both("with --allocs, proflua's work is one frame, and its copy at exit no process", function(_, restriction)
    if t.is_sanitized then t.skip("sanitized libraries can't be preloaded into a plain program") end
    local run = capture_of(record("--sample --allocs", PLAIN .. " churn", restriction))
    t.equal(recording.rows(run.threads, "name process"), { { "main", "plain" } })
    local own = run.samples:under("allocate"):under("[proflua]")
    t.within(own:count(), 1, math.huge)
    for row in own:group("stack", "count = count()"):rows() do
        local below = table.concat(row.stack, " "):match("allocate (.*)")
        t.equal((below:gsub(" %[kernel%]$", "")), "[proflua]")
    end
end)

t.test("a rate that is a word of its own is not taken for the program", function()
    local result = record("--sample 500", PLAIN .. " none")
    t.equal(result.code, 125)
    t.contains(result.err, "as in --sample=500")
end)

t.test("a sample by perf events weighs its period", function()
    needs()
    local run = capture_of(record("--sample=2000", PLAIN .. " deep 0"))
    t.equal({ run.samples:value("min(weight), max(weight)") }, { 500000, 500000 })
end)

t.test("time in the kernel is sampled, or said to be missing", function()
    for _, restriction in ipairs({ false, "privileges" }) do
        needs(restriction or nil)
        local result = record("--sample", PLAIN .. " kernel", restriction or nil)
        local run = capture_of(result)
        if not result.err:find("spent in the kernel") then
            about(run.samples:under("in_kernel"):where({ name = "[kernel]" }), 200)
        end
    end
end)

t.test("an ordinary user gets stacks and switches", function()
    needs("privileges")
    local run = capture_of(record("--sample --switches", PLAIN .. " family", "privileges"))
    always_under(run, "family in_child")
    t.within(run.switches:where("not preempted"):value("max(duration)"), 30 * MS, math.huge)
end)

t.test("samples that didn't fit are counted as lost", function()
    needs()
    local result = record("--sample=4000", PLAIN .. " overflow")
    t.contains(result.err, "were lost")
    t.write(
        t.path("sum.lua"),
        "print(samples:count() + losses:where({ stream = 'samples' }):value('sum(count)'))"
    )
    t.within(tonumber(t.cli("sum.lua", result.path).out), 1600 * 0.6, 1600 * 2)
end)

t.test("a sleeping zone is off the CPU, and a spinning one on it", function()
    needs()
    local run = capture_of(record("--switches", "sampled naps"))
    local split = run.zones:cover(run.switches, "thread_id"):with("running = duration - covered")
    t.within(split:where({ name = "sleep" }):value("sum(covered)"), 90 * MS, math.huge)
    t.within(split:where({ name = "sleep" }):value("sum(running)"), 0, 30 * MS)
    t.within(split:where({ name = "spin" }):value("sum(running)"), 95 * MS, 200 * MS)
    t.within(run.switches:where("zone == 'sleep' and not preempted"):count(), 5, math.huge)
    t.equal(run.samples:count(), 0)
    each_thread_once(run)
end)

t.test("the timer is announced in one line, with the remedy", function()
    needs("perf")
    local result = record("--sample --switches", PLAIN .. " exits 0", "perf")
    recording.warned_once(
        result,
        "sampling on a timer by ptrace, and recording no switches: perf events are refused"
    )
    t.contains(result.err, "permit")
end)

t.test("when nothing is permitted, that is said and the zones are recorded", function()
    needs("perf")
    for flag, restriction in pairs({ ["--switches"] = "perf", ["--sample"] = "both" }) do
        local result = record(flag, "sampled again 0", restriction)
        recording.warned_once(result, "recording no " .. flag:sub(3))
        t.equal(recording.names(capture_of(result)), { "0" })
    end
end)

t.test("a capture without samples is warned of", function()
    needs()
    t.contains(record("--sample=1", PLAIN .. " none").err, "no samples were taken")
end)
