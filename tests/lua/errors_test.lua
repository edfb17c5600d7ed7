-- What a mistake gets: exit code 2, the user's own line, and the nearest name.
local t = require("harness")
local fixture = require("fixture")

local game = fixture.write(fixture.GAME)

local function error_of(source, ...)
    t.write(t.path("mine.lua"), source)
    local result = t.cli("mine.lua", game, ...)
    t.equal(result.code, 2, source)
    t.lacks(result.err, "runtime/", source)
    return result.err
end

-- Each mistake is put on line 2, in a query that is never run.
local function each_says(mistakes)
    for code, advice in pairs(mistakes) do
        local message = error_of("local fine = zones:limit(1)\nlocal _ = " .. code .. "\nprint(fine:count())")
        t.contains(message, "proflua: mine.lua:2: ", code)
        t.contains(message, advice, code)
    end
end

t.test(
    "a typo gets the nearest name, at once",
    function()
        each_says({
            ['zones:where("durration > 1")'] = "did you mean 'duration'?",
            ['zones:where{nmae = "a"}'] = "did you mean 'name'?",
            ['zones:with("own = self"):sort("-onw")'] = "did you mean 'own'?",
            ['zones:group("name", "avg(self)")'] = "did you mean 'mean'?",
            ['zones:select("flor(self)")'] = "did you mean 'floor'?",
            ['zones:gruop("name")'] = "did you mean 'group'?",
            ['zones:filter("open")'] = "did you mean 'where'?",
            ["zone:count()"] = "did you mean 'zones'?",
            ["capture.alocs"] = "did you mean 'allocs'?",
            ["proflua.buget('a', 1, 2)"] = "did you mean 'budget'?",
            ["zones:collect()[1].durtion"] = "did you mean 'duration'?",
            ['zones:between("levl")'] = "did you mean 'level'?",
            ['zones:where("self > 4Mib")'] = "did you mean 'MiB'?",
            ['zones:flame("a.svg", {titel = "a"})'] = "did you mean 'title'?",
            ['zones:flame("a.svg", {by = "thred"})'] = "flame: no column is named 'thred' (did you mean 'thread'?)",
        })
    end
)

t.test(
    "a wrong type or a habit from elsewhere is explained",
    function()
        each_says({
            ['zones:where("duration")'] = "must be a boolean",
            ['zones:where("name > 3")'] = "string can't be compared with integer",
            ["zones:where(\"self > '2ms'\")"] = "without quotes",
            ['zones:where("depth != 0")'] = "'~='",
            ['zones:where("depth = 0")'] = "'==' compares",
            ['zones:where("depth == 1 or 2")'] = "whole comparison",
            ['zones:where("sum(self) > 1")'] = "is an aggregate",
            ['zones:where("self > ?", frames)'] = ":value(...)",
            ["zones:where{name = nil}"] = "is a value nil?",
            ['zones:group("name", "self")'] = "put it in an aggregate",
            ['zones:group("name", "sum(name)")'] = "needs numbers",
            ['zones:select("name, name")'] = "two columns are named 'name'",
            ['zones:top("self", 3)'] = "the number of rows comes first",
            ["zones:during(bookmarks)"] = "'finish'",
            ['frames:under("a")'] = "call paths",
            ["zones.count()"] = "with a colon",
            ["#zones"] = ":count()",
            ["zones.name"] = "is a column",
            ['zones:save("a.xls")'] = ".csv",
            ['zones:flame("a.svg", {width = "wide"})'] = "whole number of pixels",
            ['proflua.open("absent.pcap")'] = "absent.pcap: No such file",
            ["proflua.quantity()"] = "a string is needed",
            ["proflua.facts('a', {1})"] = "a label and a value",
            ["error({})"] = "raised a table",
        })
    end
)

t.test(
    "a mark shows the place within the expression",
    function()
        t.contains(
            error_of('zones:where("self > 1 and dpth == 0")'),
            "    self > 1 and dpth == 0\n" .. (" "):rep(17) .. "^"
        )
    end
)

t.test("an error in a chain names the verb, and then the callers", function()
    local message =
        error_of('local function f()\n local rows = zones\n :limit(1)\n :sort("x")\n return rows\nend\nf()')
    -- Lua itself places a call at the start of its chain, or in later releases at its own line.
    t.equal(message:find("^proflua: mine.lua:[24]: sort:"), 1, message)
    t.contains(message, "called from mine.lua:7")
end)

t.test("a syntax error and the script's own error name the line too", function()
    t.contains(error_of("#!/usr/bin/env proflua\nlocal = 1"), "mine.lua:2:")
    t.contains(error_of("\n\nerror('mine')"), "mine.lua:3: mine")
    t.equal(error_of("proflua.fail('no good')"), "proflua: no good\n")
end)

t.test("an error in the last call of -e or of a script shows none of proflua's own files", function()
    t.contains(t.cli("-e", "zones:save('a.xls')", game).err, "proflua: -e:1: save:")
    t.contains(error_of("return proflua.format(1, {})"), "string expected")
end)

t.test("the short names are errors where they could mean the wrong capture", function()
    t.contains(error_of("print(zones:count())", game), "mine.lua:1: 2 captures are given")
    local source =
        "local function size(limit, run)\n return zones:limit(limit):count()\nend\nsize(1, proflua.open(arg[1]))"
    t.contains(error_of(source), "mine.lua:2: this function is given a capture, so write run.zones")
    t.equal(t.cli("-e", "(function(n) return zones:limit(n):count() end)(2)", game).out, "2\n")
end)
