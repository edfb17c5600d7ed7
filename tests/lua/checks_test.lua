-- Checks and budgets: their verdicts, exit codes and reports, and the doubts that fail them.
local t = require("harness")
local fixture = require("fixture")
local outside = require("outside")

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
        "name,passed,value,limit,unit,reason,at,bound,capture,result\nn,false,2,1,,over by 1,gate.lua:1,at most,,fail\n"
    )
end)

local function find(path) return outside.xpath("junit.xml", path) end

local function junit_counts()
    return find("concat(/*/@tests, ' ', /*/@failures, ' ', /*/@errors, ' ', /*/@skipped)")
end

t.test("--junit writes XML with a case for each check", function()
    local source = [[proflua.check('a<b>&"c"\27\0\255', true) proflua.budget('slow', 3e6, '2ms')]]
    t.equal(gate(source, game, "--junit", "junit.xml").code, 1)
    t.equal({ find("/testsuite/@tests"), find("/testsuite/@failures") }, { "2", "1" })
    t.contains(find("//testcase[not(failure)]/@name"), 'a<b>&"c"')
    t.equal(find("//testcase[@name='slow']/failure/@message"), "3.00 ms against 2.00 ms: over by 1.00 ms")
end)

t.test("JUnit has the place and the figures of a pass too, and no two cases of one name", function()
    gate("\nproflua.budget('n', 1e6, '2ms')\nproflua.budget('n', 0 / 0, 1)", game, "--junit", "junit.xml")
    t.equal(junit_counts(), "2 1 0 0")
    t.equal(find("concat(//testcase[1]/@file, ' ', //testcase[1]/@line)"), "gate.lua 2")
    t.equal(find("//testcase[1]//property[@name='limit']/@value"), "2000000")
    t.equal(find("//testcase[1]/system-out"), "1.00 ms against 2.00 ms\nat gate.lua:2")
    t.equal(find("//testcase[2]/@name"), "n #2")
end)

t.test("a limit that starts with >= is a lower bound", function()
    t.contains(passes("proflua.budget('fps', 60, '>= 60')").out, "at least 60")
    fails("under by 15", "proflua.budget('fps', 45, '>=60')")
    fails("nil", "proflua.budget('fps', nil, '>=60')")
    passes("proflua.budget('n', 5, '<= 5')")
    t.equal(gate("proflua.budget('n', 5, '> 5')").code, 2)
end)

t.test("a pass that may come from an empty selection says so, unless it asks for one", function()
    local none = "zones:where{name = 'Physics'}:where('frame > 99999'):value('sum(self)')"
    local result = passes(("proflua.budget('x', %s, '1ms')"):format(none))
    t.contains(result.out, "1 of 1 check passed, 1 with a note.")
    t.contains(result.err, "warning: gate.lua:1: x: the value is 0")
    t.contains(passes(("proflua.check('x', %s < 1e6)"):format(none)).out, "over no rows")
    result = passes(
        [[
        proflua.check('no leaks', allocs:where('open'):count() == 0)
        proflua.budget('leaked', allocs:where('open'):value('sum(size)'), 0)
        proflua.check('all freed', allocs:value('sum(open)') == 0)]],
        fixture.write("alloc 1 16 8; free 2 16")
    )
    t.contains(result.out, "3 of 3 checks passed.")
    t.equal(result.err, "")
end)

t.test("Markdown starts with the verdict, and then the failures with their reasons", function()
    local source = "proflua.budget('fine', 1, 2) proflua.budget('a|b', 3, 2)"
    local text = gate(source, game, "--format", "markdown").out:gsub(" +", " ")
    t.equal(text:match("^[^\n]*"), "### ❌ 1 of 2 checks failed")
    t.contains(text, "| ❌ FAIL | a\\|b | 3 | 2 | over by 1 | gate.lua:1 |\n| ✅ pass | fine | 1 | 2 | |")
end)

t.test("an error keeps the results so far, and shows in every report", function()
    local source = "proflua.print(1, 'One') proflua.budget('n', 1, 2) error('a <fault>')"
    local result = gate(source, game, "--junit", "junit.xml", "--format", "json")
    t.equal(result.code, 2)
    local rows = outside.json(result.out).checks
    t.equal({ #rows, rows[1].result, rows[2].result, rows[2].passed }, { 2, "pass", "error", false })
    t.equal(junit_counts(), "2 0 1 0")
    t.equal(find("//error/@message"), "gate.lua:1: a <fault>")

    result = gate(source, game, "-o", "never.json")
    t.equal(#outside.json(result.out).checks, 2)
    t.equal(t.read(t.path("never.json")), nil)
    t.contains(gate(source, game, "--format", "markdown").out, "❌ Stopped by an error")
end)

t.test("no way of failing leaves an earlier run's JUnit looking green", function()
    t.write(t.path("killed.lua"), "os.execute('kill -KILL $PPID')")
    for _, words in ipairs({
        { "absent.lua" },
        { "gate.lua", "--format", "nonsense" },
        { "-e", "zones:count()", "absent.pcap" },
        { "-e", "os.exit(7)" },
        { "killed.lua" },
    }) do
        gate("proflua.check('a', true)", game, "--junit", "junit.xml")
        t.equal(junit_counts(), "1 0 0 0")
        t.cli("--junit", "junit.xml", table.unpack(words))
        t.equal(junit_counts(), "1 0 1 0", words[1])
    end
end)

t.test("a comparison is one line, and in JUnit a case for each part", function()
    local source = [[zones:count() require("runtime.checks").comparison("versus", {
        {name = "same", passed = true}, {name = "noisy", passed = true, undecided = true, reason = "few runs"},
    }, "needs 9 runs")]]
    local result = gate(source, game, "--junit", "junit.xml")
    t.equal({ result.code, junit_counts() }, { 0, "2 0 0 1" })
    t.contains(result.out, "versus: needs 9 runs\n1 of 1 check inconclusive.")
    t.equal(find("//testcase[@name='noisy']/skipped/@message"), "few runs")
    t.equal({ gate(source, game, "--junit", "junit.xml", "--strict").code, junit_counts() }, { 3, "2 1 0 0" })

    local lossy = fixture.write(fixture.GAME .. "loss messages 4 0 1")
    t.equal({ gate(source, lossy, "--junit", "junit.xml").code, junit_counts() }, { 1, "3 1 0 1" })
    t.contains(find("//testcase[@name='versus']/failure/@message"), "lost")
end)
