-- Checks and budgets: their verdicts, exit codes and reports, and the doubts that fail them.
local t = require("harness")
local fixture = require("fixture")

local game = fixture.write(fixture.GAME)

local function gate(source, capture_name, ...)
    t.write(t.path("gate.lua"), source)
    return t.cli("gate.lua", capture_name or game, ...)
end

local function passes(source, capture_name)
    local result = gate(source, capture_name)
    t.equal(result.code, 0, source .. "\n" .. result.out .. result.err)
    return result
end

local function fails(reason, source, capture_name)
    local result = gate(source, capture_name)
    t.equal(result.code, 1, source .. "\n" .. result.out .. result.err)
    t.contains(result.out, reason)
    return result
end

t.test("a failed check gives exit code 1, and the script goes on", function()
    t.contains(passes("proflua.check('seven', zones:count() == 7)").out, "1 of 1 check passed")
    local result = fails(
        "leaks: one block",
        [[
        print(proflua.check('leaks', allocs:where('open'):count() == 0, 'one block'))
        print(proflua.check('fine', true))]]
    )
    t.contains(result.out, "false\ntrue\n")
    t.contains(result.out, "gate.lua:1")
    t.contains(result.out, "1 of 2 checks failed")
    fails("FAIL", "proflua.check('a', false) os.exit(0)")
    t.equal(t.cli("-e", "proflua.check('a', false)").code, 1)
end)

t.test("a budget holds up to its limit, and says by how much it is over", function()
    passes("proflua.budget('worst', frames:value('max(duration)'), '20ms')")
    fails("over by 3.30 ms", "proflua.budget('worst', frames:value('max(duration)'), '16.7ms')")
    fails("over by 1.0 KiB", "proflua.budget('peak', allocs:value('peak(size)'), '2 KiB')")
    fails("FAIL", "proflua.budget('calls', zones:count(), 6.5)")
end)

t.test("a check that is written wrongly is an error, never a pass", function()
    for _, source in ipairs({
        "proflua.check('a', 0)",
        "proflua.check('a', zones)",
        "proflua.check(true)",
        "proflua.budget('a', 1)",
        "proflua.budget('a', zones, 1)",
        "proflua.budget('a', 1, '5 parsecs')",
        "proflua.allow('los')",
        "proflua.budget('a', 1, 0 / 0)",
    }) do
        t.equal(gate(source).code, 2, source)
    end
end)

t.test("a check fails on nil, and nothing allows that", function()
    local allow = "proflua.allow('loss') proflua.allow('missing') "
    fails(
        "nil",
        allow .. "proflua.budget('slow', frames:where('duration > 1s'):value('max(duration)'), '1h')"
    )
    fails("nil", allow .. "proflua.check('a', nil)")
    fails("FAIL", allow .. "proflua.budget('a', 0 / 0, 1)")
end)

local function damaged_game()
    local bytes = t.read(t.path(game))
    local chunk = proflua.open(t.path(game)).chunks:where({ stream = "messages" }):collect()[1]
    local place = chunk.offset + chunk.size
    t.write(
        t.path("damaged.pcap"),
        bytes:sub(1, place - 1) .. string.char(bytes:byte(place) ~ 1) .. bytes:sub(place + 1)
    )
    return "damaged.pcap"
end

t.test("a check fails on a capture that lost events, or is cut or damaged, unless allowed", function()
    local check = "proflua.check('seven', zones:count() == 7)"
    for cause, name in pairs({
        lost = fixture.write(fixture.GAME .. "loss messages 4 0 1"),
        cut = fixture.write(fixture.GAME .. "cut"),
        damaged = damaged_game(),
    }) do
        t.contains(fails(cause, check, name).out, 'proflua.allow("loss")')
        fails(cause, "proflua.allow('missing') " .. check, name)
        passes("proflua.allow('loss') " .. check, name)
        fails(
            cause,
            ("do local c <close> = proflua.open(%q) n = c.zones:count() end proflua.check('a', n == 7)"):format(
                name
            )
        )
    end
end)

t.test("a check fails after a filter on a name that the capture lacks, unless allowed", function()
    for _, filter in ipairs({
        "zones:where{name = 'Fysics'}",
        "zones:where{name = {'Update', 'Fysics'}}",
        "zones:under('Fysics')",
        [[zones:where("name == ? and self > 0", 'Fysics')]],
        "zones:where{parent = 'Fysics'}",
        "allocs:where{zone = 'Fysics'}",
        "zones:where{thread = 'Fysics'}",
        "allocs:under('Fysics')",
        "zones:group('name', 'count()'):where{name = 'Fysics'}",
        "zones:top(3, 'self'):where{name = 'Fysics'}",
        "zones:select('n = name'):where{n = 'Fysics'}",
        "zones:where{path = {'Update', 'Fysics'}}",
        [[zones:with("gated = name == 'Fysics'"):where("gated")]],
    }) do
        fails("named 'Fysics'", ("proflua.budget('few', %s:count(), 9)"):format(filter))
    end
    local check = "proflua.check('few', zones:where{name = 'Fysics'}:count() < 9)"
    t.contains(fails("did you mean 'Physics'?", check).err, "warning: gate.lua:1:")
    t.equal(passes("proflua.allow('missing') " .. check).err, "")
    passes("proflua.allow('missing', 'Fysics') " .. check)
    fails("Fysics", "proflua.allow('missing', 'Other') proflua.allow('loss') " .. check)
end)

t.test("a name that exists is not missing, though the filter keeps no row", function()
    passes("proflua.check('none', allocs:where{zone = 'Render'}:count() == 0)")
    passes(
        "proflua.check('one', zones:where{name = 'late'}:count() == 1)",
        fixture.write("named 0 late; end 1")
    )
end)

t.test("a stall is warned of, and named beside a failed check", function()
    local stalled = fixture.write("meta_number stalled_ns 3000000; stall 5 3000000")
    t.contains(passes("proflua.check('a', stalls:value('sum(duration)') == 3e6)", stalled).err, "3.00 ms")
    fails("stalled the program for 3.00 ms", "proflua.check('a', stalls:count() == 0)", stalled)
end)

t.test("gating: new allocations give 1, a missing zone gives 1, and a script's error gives 2", function()
    local source = "proflua.budget('allocations', allocs:under('Draw'):count(), 0)"
    passes(source, fixture.write("begin 0 Draw; end 9"))
    fails("over by 3", source, fixture.write("begin 0 Draw; alloc 1 1 8; alloc 2 2 8; alloc 3 3 8; end 9"))
    fails("no zone named 'Draw'", source, fixture.write("begin 0 Paint; end 9"))
    t.equal(gate("proflua.check('a', false) error('broken')").code, 2)
end)

t.test("a failed check still writes -o", function()
    t.equal(gate("proflua.budget('n', 2, 1)", game, "-o", "verdict.csv").code, 1)
    t.equal(
        t.read(t.path("verdict.csv")),
        "name,passed,value,limit,unit,reason,at\nn,false,2,1,,over by 1,gate.lua:1\n"
    )
end)

t.test("--junit writes XML with a case for each check", function()
    local source = [[proflua.check('a<b>&"c"\27\0\255', true) proflua.budget('slow', 3e6, '2ms')]]
    t.equal(gate(source, game, "--junit", "junit.xml").code, 1)
    local function find(path)
        local result = t.run({ "xmllint", "--xpath", ("string(%s)"):format(path), "junit.xml" })
        t.equal(result.code, 0, result.err)
        return (result.out:gsub("\n$", ""))
    end
    t.equal({ find("/testsuite/@tests"), find("/testsuite/@failures") }, { "2", "1" })
    t.contains(find("//testcase[not(failure)]/@name"), 'a<b>&"c"')
    t.equal(find("//testcase[@name='slow']/failure/@message"), "3.00 ms against 2.00 ms: over by 1.00 ms")
end)
