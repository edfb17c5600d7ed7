-- The demo's capture says what docs/examples/path_tracer.c does.
local t = require("harness")

local PASSES, PIXELS, TILES = 2, 480 * 270, 16 * 9
local program = t.build .. "/demo/path_tracer"
local leaky = { env = { LSAN_OPTIONS = "detect_leaks=0" } } -- it leaks on purpose
local recording = t.run({ t.proflua, "record", "-o", "run.pcap", "--", program, "image.ppm", PASSES }, leaky)
local run = proflua.open(t.path("run.pcap"))

t.test("the demo renders the same picture whether it is recorded or not", function()
    t.equal({ recording.code, recording.err }, { 0, "" })
    t.equal(t.run({ program, "dormant.ppm", PASSES }, leaky).code, 0)
    local image = t.read(t.path("image.ppm"))
    local pixels = assert(image:match("^P6\n480 270\n255\n(.*)$"))
    t.equal(#pixels, 3 * PIXELS)
    assert(image == t.read(t.path("dormant.ppm")), "the pictures differ")
    local function red_over_blue(x, y)
        local red, _, blue = pixels:byte(3 * (y * 480 + x) + 1, 3 * (y * 480 + x) + 3)
        return red - blue
    end
    t.within(red_over_blue(240, 5), -255, -10, "the sky is blue")
    t.within(red_over_blue(100, 90), 50, 255, "the left sphere is orange")
end)

t.test("the demo's capture is whole, with nothing left open", function()
    t.equal({ run.info.state, run.info.lost }, { "complete", 0 })
    t.equal({ run.anomalies:count(), run.zones:where("open"):count(), run.gpu:count() }, { 0, 0, 0 })
    t.equal(
        t.column(run.threads:sort("name"), "name"),
        { "main", "worker 1", "worker 2", "worker 3", "worker 4" }
    )
    t.equal(t.column(run.bookmarks:sort("start"), "name"), { "rendering", "saving" })
    t.equal(run.zones:value("max(depth)"), 4)
    t.within(run.zones:value("distinct(name)"), 12, 30)
end)

t.test("each of the demo's frames has every tile once, and a ray for every pixel", function()
    local tiles =
        run.zones:where({ name = "render_tile" }):per_frame("calls = count(), places = distinct(text)")
    t.equal(t.column(tiles, "calls"), { TILES, TILES })
    t.equal(t.column(tiles, "places"), { TILES, TILES })
    local first_rays = run.zones:where({ name = "direct_light" }):per_frame("rays = sum(value)")
    t.equal(t.column(first_rays, "rays"), { PIXELS, PIXELS })
end)

t.test("the demo's zone values, counter and messages agree on the number of rays", function()
    local traced = run.zones:where({ name = { "direct_light", "bounce" } }):per_frame("rays = sum(value)")
    local rays = t.column(traced, "rays")
    t.equal(t.column(run.counters:where({ name = "rays" }):sort("start"), "value"), rays)
    t.equal(
        t.column(run.messages:sort("start"), "text"),
        { ("pass 1 of 2: %d rays"):format(rays[1]), ("pass 2 of 2: %d rays"):format(rays[2]) }
    )
end)

t.test("the report finds the demo's one leak", function()
    t.equal(
        run.allocs:where("open"):group("zone", "blocks = count(), bytes = sum(size)"):collect(),
        { { zone = "log_pass", blocks = PASSES, bytes = PASSES * 64 } }
    )
    local report = t.cli("report", "run.pcap")
    t.equal({ report.code, report.err }, { 0, "" })
    t.contains(report.out:match("Never freed.*"), "log_pass")
end)
