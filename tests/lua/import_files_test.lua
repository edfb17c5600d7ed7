-- Imported files as people save them, and ones that are cut, broken or past a limit.
local t = require("harness")
local importing = require("importing")

local ask, expect_refusal, gzip = importing.ask, importing.expect_refusal, importing.gzip

local EVENT = '{"ph":"X","name":"café","ts":1,"dur":2}'
local FILES = {
    trace = '{\n"traceEvents": [\n' .. EVENT .. ",\n" .. EVENT:gsub('"ts":1', '"ts":5') .. "\n]}\n",
    folded = "main;café 1500\nmain;café 2500\n",
    perf = "a 1 1.0: 1500 cycles:\n\t10 café (a)\n\na 1 2.0: 2500 cycles:\n\t10 café (a)\n",
}
local SUM = [[zones:where("endswith(name, 'café')"):value("sum(self)")
    + samples:where("endswith(name, 'café')"):value("sum(weight)")]]
local TOTAL = ("{%s, capture.info.state}"):format(SUM)

local function utf16(text, order)
    return (
        text:gsub(
            utf8.charpattern,
            function(letter) return string.pack(order .. "I2", utf8.codepoint(letter)) end
        )
    )
end

for format, text in pairs(FILES) do
    t.test(format .. " gives the same however it was saved", function()
        local crlf = text:gsub("\n", "\r\n")
        for how, bytes in pairs({
            plain = text,
            mark = "\u{feff}" .. text,
            crlf = crlf,
            cr = text:gsub("\n", "\r"),
            unended = text:sub(1, -2),
            padded = "\n\n" .. text:gsub("\n", " \n") .. "\n\n",
            little = utf16("\u{feff}" .. crlf, "<"),
            big = utf16("\u{feff}" .. text, ">"),
            unmarked = utf16(text, "<"),
            gzip = gzip(text),
            members = gzip(text:sub(1, 9)) .. gzip(text:sub(10)) .. ("\0"):rep(70000),
            all = gzip(utf16("\u{feff}" .. crlf, "<")),
        }) do
            t.equal({ ask(bytes, TOTAL) }, { { 4000, "complete" }, "" }, how)
        end
    end)

    t.test(format .. " is read from a pipe, gzipped or not", function()
        for _, bytes in ipairs({ text, gzip(text) }) do
            local line = ("cat | %s -e %s -"):format(t.quote(t.proflua), t.quote(SUM))
            t.equal(tonumber(t.run(line, { input = bytes }).out), 4000)
        end
    end)

    t.test(format .. " in damaged gzip is refused, and in cut gzip is not complete", function()
        local packed = gzip(text)
        expect_refusal(packed:sub(1, -9) .. "\1\2\3\4" .. packed:sub(-4), "the gzip data is damaged")
        expect_refusal(packed .. "\0\1" .. packed:sub(3), "the gzip data is damaged")
        for _, bytes in ipairs({ packed:sub(1, -5), packed .. packed:sub(1, 6) }) do
            local state, warnings = ask(bytes, "capture.info.state")
            t.equal(state, "cut")
            t.contains(warnings, "the gzip data is cut short")
        end
    end)
end

t.test("cut gzip gives no part of a count or of a stack", function()
    for _, text in ipairs({ FILES.folded:sub(1, -3), FILES.perf .. "\t20 ma" }) do
        t.equal(ask(gzip(text):sub(1, -9), TOTAL), { 1500, "cut" })
    end
end)

local COUNT = "{zones:count(), capture.info.state}"

t.test("an array need not be closed, but an event that is cut is warned of", function()
    local three = "[" .. (EVENT .. ",\n"):rep(3)
    t.equal({ ask(three, COUNT) }, { { 3, "complete" }, "" })
    t.contains(select(2, ask(three .. EVENT:sub(1, 20), COUNT)), "the file is cut inside event 4")
    for length = 1, #EVENT - 1 do
        local run <close> = importing.open(three .. EVENT:sub(1, length))
        t.equal({ run.zones:count(), run.info.state }, { 3, "cut" }, EVENT:sub(1, length))
    end
end)

t.test("an object that is cut between events is not complete", function()
    for _, rest in ipairs({ "", ",", "]", '],"other":{"a":' }) do
        local result, warnings = ask('{"traceEvents":[' .. EVENT .. rest, COUNT)
        t.equal(result, { 1, "cut" }, rest)
        t.contains(warnings, "the file is cut after event 1")
    end
end)

t.test("events may come one a line, or among other members", function()
    t.equal(ask((EVENT .. "\n"):rep(2), COUNT), { 2, "complete" })
    t.equal(ask('{"a":{"b":["}\\"",1]},"traceEvents":[' .. EVENT .. '],"z":1}', COUNT), { 1, "complete" })
end)

t.test("broken input gets the place and the cause", function()
    for bytes, message in pairs({
        ["[\n" .. EVENT .. ',\n{"ph" "X"}]'] = "line 3, column 7: ':' should be here",
        ["[{'ph': 'X'}]"] = "line 1, column 3: a key in double quotes should be here",
        ['[{"ph":"X",\n"ts":oops}]'] = "line 2, column 6: a value should be here",
        ['[{"ph":"X" "ts":1}]'] = "line 1, column 12: ',' or '}' should be here",
        ['{"traceEvents":{}}'] = "line 1, column 16: traceEvents should be an array",
        ["[]\nmore"] = "line 2, column 1: text follows the end of the JSON",
        ['{"nodes":[1'] = "line 1, column 12: the JSON ends early",
        ['{"nodes":[]}'] = 'this JSON has no "traceEvents"',
        ['[{"name":"a"}]'] = "none of its 1 objects is a trace event that can be read",
        ["Dear reader,\nhello.\n"] = "line 1: not a proflua capture, trace-event JSON",
        ["PERFILE2\0\0"] = "this is perf's own data: convert it with `perf script",
        [utf16("\u{feff}a 1", "<") .. "\0\220a\0"] = "byte 8: the file starts as UTF-16",
    }) do
        expect_refusal(bytes, message)
    end
end)

t.test("nesting is read up to its limit and refused past it", function()
    local function nested(depth)
        return ('[{"ph":"X","ts":0,"dur":1,"args":%s%s}]'):format(("["):rep(depth), ("]"):rep(depth))
    end
    t.equal(ask(nested(256), COUNT), { 1, "complete" })
    expect_refusal(nested(100000), "line 1, column 290: values nest more than 256 deep")
end)

t.test("a line of 1 MiB is read, and one past 64 MiB refused", function()
    local mebibyte = ("x"):rep(1 << 20)
    t.equal(ask("a;" .. mebibyte .. " 3\n", "samples:value('sum(weight)')"), 3)
    local long = gzip('[\n{"name":"') .. gzip(mebibyte):rep(65)
    expect_refusal(long, "line 2, column 1: a line or an event is longer than the limit of 64 MiB")
end)

t.test("a gzip bomb is refused early", function()
    -- 4 GiB, of which the limit on file size, in blocks of 512 or 1,024 bytes, lets a fraction be written.
    local name = importing.write(gzip((" "):rep(1 << 20)):rep(4096))
    local result = t.run(("ulimit -f 600000 && %s report %s"):format(t.quote(t.proflua), name))
    t.equal(result.code, 2)
    t.contains(result.err, "more than the limit of 500 times its size")
end)
