-- The client doesn't disturb its host, whatever it is asked and whatever goes wrong.
local recording = require("recording")
local t = require("harness")
local both, warned_once = recording.both, recording.warned_once

t.test("a dormant client has no thread, file, descriptor or handler", function()
    local _, descriptors, handlers = recording.numbers(recording.run("manners census quiet").out)
    local result = recording.run("manners census busy")
    t.equal({ recording.numbers(result.out) }, { 1, descriptors, handlers, 0 })
    t.equal({ result.err, t.run({ "ls" }).out }, { "", "" })
    if not t.is_sanitized then t.equal(handlers, 0) end
end)

t.test("recording takes one thread and one descriptor, and under record neither", function()
    local _, descriptors = recording.numbers(recording.run("manners census quiet").out)
    for record, more in pairs({ [recording.alone] = 1, [recording.recorded] = 0 }) do
        local threads, opened, _, evaluations =
            recording.numbers(select(2, record("manners census busy")).out)
        t.equal({ threads, opened, evaluations }, { 1 + more, descriptors + more, 5 })
    end
end)

both(
    "the writer takes none of the program's signals",
    function(record) t.equal(record("manners awaits_signal").zones:count(), 1) end
)

for _, policy in ipairs({ "wait", "drop" }) do
    t.test("errno is kept, under " .. policy, function()
        local env = { PROFLUA_BUFFER = "64KiB", PROFLUA_OVERFLOW = policy }
        local result = recording.run("manners keeps_errno errno.pcap", env)
        t.equal(result.code, 0, result.err)
    end)
end

both("a bad setting gets one warning, and the run is recorded", function(record)
    for _, case in ipairs({
        { "PROFLUA_BUFFER", "lots", 64 << 20 },
        { "PROFLUA_BUFFER", "-1MiB", 64 << 20 },
        { "PROFLUA_BUFFER", "1KiB", 64 << 10 },
        { "PROFLUA_OVERFLOW", "block", 64 << 20 },
        { "PROFLUA_CLOCK", "sundial", 64 << 20 },
    }) do
        local run, result = record("family one_zone a", { [case[1]] = case[2] }, true)
        warned_once(result, case[1] .. "=" .. case[2])
        t.equal({ result.code, run.zones:count(), run.info.buffer }, { 0, 1, case[3] })
    end
    t.equal(record("family one_zone a", { PROFLUA_BUFFER = "1.5MiB" }).info.buffer, 3 << 19)
end)

t.test("an output that can't be written gets one warning, and the program goes on", function()
    for path, cause in pairs({
        ["no such folder/run.pcap"] = "No such file",
        ["."] = "Is a directory",
        ["/dev/full"] = "No space left",
    }) do
        local result = recording.run("manners busy", { PROFLUA_OUTPUT = path, PROFLUA_BUFFER = "64KiB" })
        t.equal({ result.code, result.out }, { 0, "done\n" }, path)
        warned_once(result, cause)
    end
end)

t.test("a disk that fills up gets one warning, and what was written can be read", function()
    local env = { PROFLUA_OUTPUT = "limited.pcap", PROFLUA_BUFFER = "1MiB" }
    local result = recording.run("manners busy", env, { "sh", "-c", 'ulimit -f 40 && exec "$@"', "sh" })
    t.equal({ result.code, result.out }, { 0, "done\n" })
    warned_once(result, "File too large")
    local run = proflua.open(t.path("limited.pcap"))
    t.equal(run.info.state, "cut")
    t.within(run.zones:count(), 1000, 300000)
end)

t.test("a full disk under record gets one message and 125, and the program goes on", function()
    local env = { PROFLUA_BUFFER = "64KiB" }
    local result = recording.run("manners busy", env, { t.proflua, "record", "-o", "/dev/full" })
    t.equal({ result.code, result.out }, { 125, "done\n" })
    warned_once(result, "No space left")
end)

both("a program that closes every descriptor keeps its files and its capture", function(record)
    os.remove(t.path("own.txt"))
    local run = record("manners closes_descriptors")
    t.equal({ t.read(t.path("own.txt")), run.zones:count(), run.info.state }, { "xxxxxxxx", 20, "complete" })
end)

local function need_own_malloc()
    if t.is_sanitized then t.skip("a sanitizer has its own malloc") end
end

both("recording takes nothing from the heap", function(record)
    need_own_malloc()
    local run, result = record("heap_hook counts_heap_calls")
    t.equal({ result.out, run.zones:count() }, { "0\n", 100000 })
end)

local function check_hooked(run)
    t.equal(
        recording.rows(
            run.allocs:where({ size = { 1234, 4321 } }):group("size, open", "n = count()"),
            "size open n"
        ),
        { { 1234, false, 4 * 5000 }, { 4321, true, 1 } }
    )
    t.equal(run.anomalies:collect(), {})
end

both("a malloc hook neither recurses nor makes false pairs", function(record)
    need_own_malloc()
    check_hooked(record("heap_hook hooked"))
end)

t.test("a malloc hook may be in place when prof_start is called", function()
    need_own_malloc()
    t.equal(recording.run("heap_hook hooked hooked.pcap"), { code = 0, out = "", err = "" })
    check_hooked(proflua.open(t.path("hooked.pcap")))
end)

both("a thread that records after its last destructor still gives its ring back", function(record)
    need_own_malloc()
    local run = record("heap_hook frees_at_thread_exit", { PROFLUA_BUFFER = "256KiB" })
    t.equal({ run.info.lost, run.anomalies:count() }, { 0, 0 })
end)
