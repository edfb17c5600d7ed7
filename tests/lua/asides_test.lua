-- How locks, tasks, fibers, files, counters and images come out: in the report, in a trace, as PNG.
local t = require("harness")
local fixture = require("fixture")
local outside = require("outside")
local recording = require("recording")

local EVERYTHING = fixture.write({
    fixture.GAME,
    [[meta program.commit abc123
    thread a; begin 0 Stream
    event locks 1000 @queue:q.c:5 1 0 16; event tasks 2000 0 1 load % 1; event tasks 2500 4 1 url a.png 1
    event tasks 3000 2 1 disk % 1; event flows 3000 0 1 job 1
    event file_io 4000 1 3 4096 700 0 % a.bin; event file_io 5000 2 3 100 300 28 % a.bin
    event switches 6000 1500 1 0; event locks 9000 @queue:q.c:6 2 0 16; end 10000
    counter 10000 cache 1024 bytes; counter 11000 cache 3072 bytes
    event heaps 12000 500 900 0 pool; event heaps 13000 700 900 0 pool
    message 14000 2 net slow; message 15000 3 net lost; event images 16000 1 1 0 abcd
    thread b; event locks 2000 @queue:q.c:9 0 0 16; event tasks 7000 3 1 % % 1; event tasks 8000 1 1 % % 1
    event flows 8000 1 1 % 1; event locks 9000 @queue:q.c:9 1 0 16; event locks 9500 @queue:q.c:9 2 0 16
    event fibers 20000 0 job; event fibers 26000 1]],
})

local function succeed(...)
    local result = t.cli(...)
    t.equal({ result.code, result.err }, { 0, "" })
    return result.out
end

t.test("the report's short sections agree with arithmetic", function()
    local report = outside.json(succeed("report", "--format", "json", EVERYTHING))
    t.equal(
        report.locks,
        { { lock = "queue", waited = 7000, waits = 1, longest = 7000, held = 8500, held_at = "q.c:5" } }
    )
    t.equal(
        { report.tasks[1].running, report.tasks[1].suspended, report.flows[1].total },
        { 2000, 4000, 5000 }
    )
    t.equal(report.fibers, { { name = "job", running = 6000, turns = 1, max = 6000, threads = 1 } })
    t.equal(
        report.file_io,
        { { name = "a.bin", time = 1000, calls = 2, read = 4096, written = 100, errors = 1 } }
    )
    t.equal(report.off_cpu, { { name = "Stream", off_cpu = 1500, on_cpu = 8500, share_off = 0.15 } })
    t.equal(report.heaps, { { name = "pool", peak = 700, least = 500, reserved = 900 } })
    t.equal(
        report.counters[1],
        { name = "cache", min = 1024, mean = 2048, max = 3072, values = 2, unit = "bytes" }
    )
    t.equal(
        { report.warnings[1].example, report.warnings[2].example, report.images[1].count },
        { "lost", "slow", 1 }
    )
    t.equal(report.metadata, { commit = "abc123" })
end)

t.test("with many sections, text gives a line to each unless --full", function()
    local short, full = succeed("report", EVERYTHING), succeed("report", "--full", EVERYTHING)
    t.within(select(2, short:gsub("\n", "")), 30, 60)
    for _, part in ipairs({ "q.c:5", "3.0 KiB", "a.bin", "abc123", "lost", "Off the CPU", "Fibers", "Heaps" }) do
        t.contains(short, part)
        t.contains(full, part)
    end
    t.contains(full, "written")
    t.lacks(succeed("report", fixture.write(fixture.GAME)), "Locks")
    for _, format in ipairs({ "csv", "markdown" }) do
        t.contains(succeed("report", "--format", format, EVERYTHING), "q.c:5")
    end
end)

t.test("without zones, time off the CPU is by thread", function()
    local report = outside.json(
        succeed("report", "--format", "json", fixture.write("event switches 10 30 0 0; stop 100"))
    )
    t.equal(report.off_cpu, { { name = "thread main", off_cpu = 30, on_cpu = 70, share_off = 0.3 } })
end)

t.test("info counts the rows of each kind", function()
    local contents = outside.json(succeed("info", "--format", "json", EVERYTHING)).contents
    t.equal(
        { contents.lock_acquisitions, contents.task_events, contents.fiber_turns, contents.file_operations },
        { 2, 5, 1, 2 }
    )
    t.equal({ contents.context_switches, contents.heap_totals, contents.images }, { 1, 2, 1 })
end)

t.test("a trace has waits, holds, suspensions, file operations and turns", function()
    succeed("export", EVERYTHING, "-o", "all.json")
    outside.json(t.read(t.path("all.json")))
    local back = proflua.open(t.path("all.json"))
    t.equal(
        fixture.cells(
            back.tasks
                :sort("start, name")
                :select("name, start, duration, x = field(args, 'holder') or field(args, 'url')")
        ),
        {
            { "hold queue", 1000, 8000, "nil" },
            { "load", 2000, 6000, "a.png" },
            { "wait queue", 2000, 7000, "a" },
            { "suspended: disk", 3000, 4000, "nil" },
            { "hold queue", 9000, 500, "nil" },
        }
    )
    t.equal(
        fixture.cells(
            back.zones:where("contains(thread, ':')"):sort("start"):select("name, thread, duration")
        ),
        {
            { "read a.bin", "a: files", 700 },
            { "write a.bin", "a: files", 300 },
            { "job", "b: fibers", 6000 },
        }
    )
end)

t.test("a trace keeps fibers' zones apart, and a deadlock's waits open", function()
    local _, stuck = recording.alone("concurrency deadlock")
    succeed("export", stuck.path, "-o", "stuck.json")
    t.equal(proflua.open(t.path("stuck.json")).tasks:where("open"):count(), 4)
    if t.is_sanitized then return end
    local run, result = recording.alone("concurrency moving_fibers")
    for _, format in ipairs({ "trace", "speedscope" }) do
        succeed("export", result.path, "-o", "fibers.json", "--to", format)
        local function of(source)
            return fixture.cells(
                source.zones:under("job"):sort("thread, start, depth"):select("thread, path, duration")
            )
        end
        t.equal(of(proflua.open(t.path("fibers.json"))), of(run))
    end
end)

-- Prints a PNG's width, height and RGB bytes, going by the PNG specification.
local PNG_READER = [[
import struct, sys, zlib
data, packed, at = open(sys.argv[1], "rb").read(), b"", 8
assert data[:8] == b"\x89PNG\r\n\x1a\n"
while at < len(data):
    length, kind = struct.unpack_from(">I4s", data, at)
    body = data[at + 8:at + 8 + length]
    assert struct.unpack_from(">I", data, at + 8 + length)[0] == zlib.crc32(kind + body)
    if kind == b"IHDR":
        width, height, *layout = struct.unpack(">IIBBBBB", body)
        assert layout == [8, 2, 0, 0, 0]
    packed += body if kind == b"IDAT" else b""
    at += 12 + length
raw, size = zlib.decompress(packed), 3 * width
above, out = [0] * (size + 3), [width, height]
for y in range(height):
    method, line = raw[y * (size + 1)], [0, 0, 0]
    for x in range(size):
        a, b, c = line[x], above[x + 3], above[x]
        nearest = min((a, b, c), key=lambda guess: abs(a + b - c - guess))
        line.append((raw[y * (size + 1) + 1 + x] + (0, a, b, (a + b) // 2, nearest)[method]) % 256)
    above = line
    out += line[3:]
print(*out)
]]

t.test("images are saved by the frame that they show, and another reader gets the same pixels", function()
    local _, result = recording.alone("concurrency images")
    t.contains(succeed("images", result.path, "-o", "shots"), "wrote 3 images")
    for frame = 1, 3 do
        local expected = { 5, 3 }
        for index = 0, 5 * 3 * 4 - 1 do
            if index % 4 < 3 then expected[#expected + 1] = (7 * index + frame) % 256 end
        end
        local read =
            t.run({ "python3", "-I", "-S", "-c", PNG_READER, ("shots/frame-%06d.png"):format(frame) })
        t.equal({ recording.numbers(read.out) }, expected, read.err)
    end
    local some = outside.json(
        succeed("images", result.path, "-o", "some", "--where", "frame == 2", "--format", "json")
    )
    t.equal({ #some.images, some.images[1].file }, { 1, "some/frame-000002.png" })
end)

t.test("images of one frame or of none keep apart, and those of a wrong size are skipped", function()
    local file = fixture.write(
        [[
        event images 1 1 1 0 abcd; mark 10; event images 11 1 1 0 abcd; event images 12 1 1 0 abcd
        event images 13 2 2 0 abcd; event images 14 4294967296 4294967296 0 %; event images 15 -1 -1 0 abcd; mark 20]]
    )
    local result = t.cli("images", file, "-o", "odd")
    t.equal(t.run("LC_ALL=C ls odd").out, "frame-000001-2.png\nframe-000001.png\ntime-000000000001.png\n")
    t.equal(select(2, result.err:gsub("skipped the image", "")), 3, result.err)
end)

t.test("saving images says what is wrong", function()
    t.contains(t.cli("images", fixture.write(fixture.GAME)).err, "PROF_IMAGE")
    t.contains(t.cli("images", EVERYTHING, "-o", t.write(t.path("plain"), "")).err, "is a file, not a folder")
    t.contains(t.cli("-e", "zones:save_images('x')", EVERYTHING).err, "no column 'frames_ago'")
end)
