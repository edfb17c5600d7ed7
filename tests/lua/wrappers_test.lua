-- proflua/locks.h, for pthread's locks and for C++ mutexes.
local compiling = require("compiling")
local recording = require("recording")
local t = require("harness")
local BUILT, compile, line_of, rows = compiling.built, compiling.compile, compiling.line_of, recording.rows

local QUIET = { code = 0, out = "", err = "" }

local function named(run, name, columns) return rows(run.locks:where({ name = name }):sort("start"), columns) end

t.test("pthread's locks are recorded with their lines, and a wait only on contention", function()
    local run = recording.alone(BUILT .. "locks_c")
    local holds, gives_up = line_of("locks.c", "/* holds"), line_of("locks.c", "/* gives up")
    t.equal(named(run, "mutex", "line abandoned holder_line open"), {
        { holds, false, false, false },
        { gives_up, true, holds, false },
        { line_of("locks.c", "PROF_COND_TIMEDWAIT"), false, false, false },
    })
    t.equal(named(run, "mutex", "wait")[1], { 0 })
    t.equal(
        named(run, "table", "shared abandoned"),
        { { true, false }, { false, true }, { true, false }, { true, false }, { false, false } }
    )
    t.equal(named(run, "robust", "open"), { { false } })
    t.equal({ run.locks:where("open"):count(), run.anomalies:count() }, { 0, 0 })
end)

t.test("a C++ mutex has stacks for a wait and for its cause, and for nothing else", function()
    local run = recording.alone(BUILT .. "lockables_cxx")
    local convoy = named(run, "convoy", "stack line holder_line")
    t.equal(convoy[1], { false, false, false })
    t.equal(#convoy[2][1] > 0, true)
    if convoy[2][2] then -- a build without libdw has no lines
        t.equal(convoy[2][2], line_of("lockables.cpp", "// waits"))
        t.equal(convoy[2][3], line_of("lockables.cpp", "// lets go"))
    end
    t.equal(named(run, "recursive", "depth wait"), { { 0, 0 }, { 1, 0 } })
    t.equal(named(run, "timed", "abandoned"), { { false }, { true }, { true } })
    t.equal(named(run, "throwing", "abandoned"), { { true } })
    t.equal(named(run, "shared", "shared wait"), { { true, 0 }, { true, 0 }, { true, 0 }, { true, 0 } })
    t.equal({ #named(run, "mutex", "name"), #named(run, "second", "name") }, { 1, 1 })
    t.within(#named(run, "condition", "name"), 3, 100)
    t.equal(run.locks:where("open"):count(), 0)
end)

t.test("the wrappers lock while dormant, and with their channel off", function()
    for _, program in ipairs({ "locks_c", "lockables_cxx" }) do
        t.equal(recording.run(BUILT .. program), QUIET)
        t.equal(recording.alone(BUILT .. program, { PROFLUA_CHANNELS = "-locks" }).locks:count(), 0)
    end
end)

for c, cxx in pairs({ gcc = "g++", clang = "clang++" }) do
    t.test(("the wrappers give %s no warning, and need no library when disabled"):format(c), function()
        compile(c, "-std=c11 -D_GNU_SOURCE", "locks.c")
        compile(c, "-std=c11 -D_GNU_SOURCE -DPROFLUA_DISABLE", "locks.c", "-o plain")
        t.equal(t.run("./plain"), QUIET)
        compile(cxx, "-std=c++11 -x c++", "locks.c")
        compile(cxx, c == "gcc" and "-std=c++11" or "-std=c++17", "lockables.cpp")
        compile(cxx, "-std=c++11 -DPROFLUA_DISABLE", "lockables.cpp", "-o plain")
        t.equal(t.run("./plain"), QUIET)
    end)
end

t.test("the wrappers are clean under ThreadSanitizer", function()
    if t.is_sanitized then t.skip("this build has no ordinary library") end
    t.write(t.path("empty.c"), "int main(void) { return 0; }")
    if t.run("gcc -fsanitize=thread empty.c -o empty && ./empty 2>/dev/null").code ~= 0 then
        t.skip("gcc's thread sanitizer is missing, or can't run here")
    end
    for file, compiler in pairs({ ["locks.c"] = "gcc", ["lockables.cpp"] = "g++" }) do
        compile(compiler, "-fsanitize=thread -DWATCHED_FOR_RACES", file, compiling.client .. " -o watched")
        t.within(recording.alone("./watched").locks:count(), 10, 200)
    end
end)
