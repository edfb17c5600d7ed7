-- The module with which a program's own scripts mark zones, in the stock interpreter and in a host.
local recording = require("recording")
local t = require("harness")
local rows = recording.rows

local HOST = t.build .. "/tests/linking/lua_host"
local PATHS = { LUA_CPATH = t.build .. "/lib/lua/5.4/?.so" }
local PRELUDE =
    'local prof = require("proflua") local function mark(name) local _ <close> = prof.zone(name) end '

local function interpreter()
    if t.is_sanitized then t.skip("a sanitized module needs its runtime in the interpreter") end
    local path = t.run("command -v lua5.4").out:match("%S+")
    return path or t.skip("lua5.4 is not installed")
end

local function record(program, script, way)
    t.write(t.path("script.lua"), PRELUDE .. script)
    return (way or recording.alone)(program .. " script.lua", PATHS)
end

-- The zones as text, with each one's children in brackets.
local function tree(run)
    local text, last = "", -1
    for zone in run.zones:sort("id"):rows() do
        local joint = zone.depth > last and "(" or (")"):rep(last - zone.depth) .. " "
        text, last = text .. joint .. zone.name .. (zone.open and "..." or ""), zone.depth
    end
    t.equal(run.anomalies:count(), 0)
    return text:sub(2) .. (")"):rep(last)
end

-- In the host, so that the sanitizers see it. The script's last statement must be reached.
local function nests(name, script, expected)
    t.test(
        name,
        function()
            t.equal(tree(record(HOST, script .. ' mark("done")')), ("script(%s done) after"):format(expected))
        end
    )
end

recording.both("the stock interpreter records zones and events with the script's lines", function(way)
    local script = [[local function load()
        local _ <close> = prof.zone()
        prof.text("a") prof.text(2) prof.value(7) prof.color(0xff)
        prof.begin_zone("parse", "io") prof.rename("json") prof.end_zone()
        prof.counter("heap", 64, "bytes") prof.message("low", "warning", "net") prof.bookmark("here")
    end
    local double = prof.wrap(function(n) return n * 2, nil end)
    prof.thread_name("lua") prof.metadata("level", 3)
    prof.frame() load() assert(select("#", double(2)) == 2 and prof.is_recording()) prof.frame()
    prof.frame_begin("audio") prof.frame_end("audio")]]
    local run = record(interpreter(), script, way)
    t.equal(rows(run.zones:sort("id"), "name file line channel text value color thread"), {
        { "load", "script.lua", 2, "default", "a\n2", 7, 0xff, "lua" },
        { "json", "script.lua", 4, "io", false, false, false, "lua" },
        { "script.lua:7", "script.lua", 7, "default", false, false, false, "lua" },
    })
    t.equal(rows(run.counters, "name value unit"), { { "heap", 64, "bytes" } })
    t.equal(rows(run.messages, "text severity channel line zone"), { { "low", "warning", "net", 5, "load" } })
    t.equal({ t.column(run.bookmarks, "name"), run.info.metadata.level }, { { "here" }, "3" })
    t.equal(
        { run.frames:where("not open"):count(), run.frame_sets:where({ name = "audio" }):count() },
        { 1, 1 }
    )
end)

t.test("the replaced functions behave as Lua's own, while dormant too", function()
    t.write(
        t.path("probe.lua"),
        [[local function show(...) for _, v in ipairs({ select("#", ...), ... }) do print(v) end end
        show(pcall(pcall)) show(pcall(xpcall, print)) show(pcall(nil)) show(pcall(select, 2, 1, 2, 3))
        show(xpcall(error, string.upper, "x")) show(xpcall(math.max, print, 1, 2))
        show(pcall(coroutine.resume, 1)) show(pcall(coroutine.wrap, 1))
        show(coroutine.resume((coroutine.running())))
        local next = coroutine.wrap(function(...)
            show(pcall(coroutine.yield, ...))
            show(xpcall(function() coroutine.yield() error("late") end, string.upper))
            local _ <close> = setmetatable({}, { __close = function() error("closing") end })
            error("first")
        end)
        show(next(1, 2)) show(next(3)) show(pcall(function() next() end)) show(pcall(function() next() end))
        local function deep(n) return select(2, pcall(deep, n + 1)) and n end
        local function nest(n) if n > 0 then coroutine.wrap(nest)(n - 1) end end
        nest(150) show(deep(0))]]
    )
    local plain = t.run({ interpreter(), "probe.lua" })
    t.equal({ plain.code, plain.err }, { 0, "" })
    t.equal(t.run({ interpreter(), "-l", "proflua", "probe.lua" }, { env = PATHS }), plain)
end)

nests(
    "Lua's zones and C's nest in each other",
    'do local _ <close> = prof.zone("a") native(function() mark("b") end) end',
    "a(native(b))"
)

nests(
    "an error ends the zones that it leaves",
    [[prof.begin_zone("a")
    pcall(function() local _ <close> = prof.zone("b") prof.begin_zone("c") error() end)
    xpcall(function() prof.begin_zone("d") error() end, function() mark("handler") end)
    pcall(prof.wrap(error, "e")) mark("f") prof.end_zone()]],
    "a(b(c) d(handler) e f)"
)

nests(
    "a scope ends what was left open in it, and a stray end is an error that ends nothing",
    [[do local _ <close> = prof.zone("a")
        assert(select(2, pcall(prof.end_zone)):find("ends with its scope"))
        local _ = prof.zone("forgotten") prof.begin_zone("b")
    end
    assert(select(2, pcall(prof.end_zone)):find("no begin_zone"))]],
    "a(forgotten(b))"
)

nests(
    "a coroutine's zones are open only while it runs, under whoever resumed it",
    [[local step = coroutine.wrap(function()
        local _ <close> = prof.zone("a")
        pcall(function() prof.begin_zone("b") coroutine.yield() coroutine.yield() error() end)
        mark("c")
    end)
    step() native(step)
    do local _ <close> = prof.zone("d") step() mark("e") end]],
    "a(b) native(a(b)) d(a(b c) e)"
)

nests(
    "coroutines that fail, are closed or are dropped leave nothing open",
    [[local function start(name, stop)
        local co = coroutine.create(function() local _ <close> = prof.zone(name) stop() end)
        coroutine.resume(co)
        return co
    end
    coroutine.close(start("a", error)) coroutine.close(start("b", coroutine.yield))
    start("c", function() start("d", coroutine.yield) mark("e") coroutine.yield() end)
    collectgarbage() collectgarbage()
    pcall(coroutine.wrap(function() prof.begin_zone("f") error() end))]],
    "a b c(d e) f"
)

t.test("a coroutine that is resumed unseen is put right at the module's next call", function()
    t.write(
        t.path("early.lua"),
        [[local resume, prof = coroutine.resume, require("proflua")
        local function body() local _ <close> = prof.zone("a") coroutine.yield() local _ <close> = prof.zone("b") end
        local co = coroutine.create(body)
        resume(co) prof.wrap(resume, "c")(co)
        resume(coroutine.create(body)) collectgarbage() collectgarbage() prof.wrap(type, "d")(1)]]
    )
    t.equal(tree((recording.alone(interpreter() .. " early.lua", PATHS))), "a c(a(b)) a d")
end)

t.test("a host's zones stay right around its own calls and resumptions", function()
    t.equal(tree(record(HOST, 'prof.begin_zone("a") error()')), "script(a) after")
    local script = 'return function() prof.begin_zone("a") coroutine.yield() mark("b") error() end'
    t.equal(tree(record(HOST, script)), "script turn(a) turn(a(b)) after")
end)

t.test("a wrapped function may recurse deeply, and a zone makes no garbage", function()
    local script = [[local down down = prof.wrap(function(n) if n > 0 then down(n - 1) end end, "down")
    down(500) mark("again") collectgarbage() collectgarbage("stop") mark("again")
    local before = collectgarbage("count")
    for _ = 1, 1000 do mark("again") end
    assert(collectgarbage("count") == before) mark("done")]]
    local run = record(HOST, script)
    t.equal(
        { run.zones:where({ name = "down" }):count(), run.zones:where({ name = "done" }):count() },
        { 501, 1 }
    )
end)

t.test("a loaded module shares the host's client and its zones, and offers Tracy's calls", function()
    local script = [[local tracy = require("proflua.tracy")
    tracy.ZoneEnd()
    do local _ <close> = prof.zone("a") tracy.ZoneBeginN("b") tracy.ZoneName("c")
    tracy.ZoneEnd() tracy.ZoneBegin() end]]
    t.equal(tree(record(HOST, script)), "script(a(c main chunk)) after")
end)
