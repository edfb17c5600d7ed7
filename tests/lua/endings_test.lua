-- What is kept at the edges of a process's life, and however it ends.
local recording = require("recording")
local t = require("harness")
local both, rows = recording.both, recording.rows

local SIGABRT, SIGKILL, SIGSEGV, SIGTERM = 6, 9, 11, 15

for scenario, name in pairs({
    edges = "zones before main, in exiting threads and after main are kept",
    edges_without_main = "a process whose main thread has left ends with its last, and keeps everything",
}) do
    both(name, function(record)
        local run = record("endings " .. scenario)
        t.equal(
            recording.names(run),
            { "constructor", "thread exit", "thread exit again", "atexit", "destructor" }
        )
        local exiting = run.zones:where("startswith(name, 'thread exit')"):where({ thread = "worker" })
        t.equal({ exiting:value("count(), distinct(thread_id)") }, { 2, 1 })
        t.equal(run.info.state, "complete")
    end)
end

both(
    "a zone from before the environment is known doesn't prevent the recording",
    function(record) t.equal(record("endings too_early").zones:where({ name = "work" }):count(), 1) end
)

local function check_zones(run, count)
    t.equal(
        rows(run.zones:group("name, open", "calls = count()"), "name open calls"),
        { { "last", true, 1 }, { "work", false, count } }
    )
end

both("exit inside a zone keeps everything", function(record)
    local run, result = record("endings exit_in_zone", nil, true)
    t.equal({ result.code, result.err, run.info.state }, { 7, "", "complete" })
    check_zones(run, 3)
end)

local function check_death(record, how, count, signal, text)
    local run, result = record(("endings die %s %d"):format(how, count), nil, true)
    t.equal({ result.signal, run.info.state }, { signal, "complete" })
    check_zones(run, count)
    t.equal(rows(run.messages, "channel severity zone"), { { "crash", "fatal", "last" } })
    t.contains(t.column(run.messages, "text")[1], text)
end

for _, death in ipairs({
    { "fault", 1000000, SIGSEGV, "SIGSEGV (segmentation fault) at address 0x" },
    { "abort", 1000000, SIGABRT, "SIGABRT" },
    { "overflow", 1000, SIGSEGV, "SIGSEGV" },
    { "terminate", 1000, SIGTERM, "SIGTERM" },
}) do
    both(
        ("a death by %s keeps every zone, and is a message"):format(death[1]),
        function(record) check_death(record, table.unpack(death)) end
    )
end

t.test(
    "SIGKILL loses nothing under record",
    function() check_death(recording.recorded, "kill", 200000, SIGKILL, "SIGKILL") end
)

t.test("_exit loses nothing under record", function()
    local run, result = recording.recorded("endings die _exit 200000", nil, true)
    t.equal({ result.code, run.info.state, run.messages:count() }, { 5, "complete", 0 })
    check_zones(run, 200000)
end)

t.test("prof_flush puts zones beyond the reach of _exit", function()
    local run, result = recording.alone("endings die flush 200000", nil, true)
    t.equal({ result.code, run.info.state }, { 5, "cut" })
    check_zones(run, 200000)
end)

t.test("the program's own handlers run, recording goes on, and prof_stop puts them back", function()
    t.equal(recording.run("endings own_handlers own.pcap"), { code = 0, out = "", err = "" })
    local run = proflua.open(t.path("own.pcap"))
    t.equal({ recording.names(run), run.info.state }, { { "before", "after" }, "complete" })
end)
