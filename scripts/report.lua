-- One screen on a capture: frames, zones, GPU, memory and anomalies.
local options = proflua.options({
    top = { default = 6, short = "n", help = "rows in each list of zones" },
})
if options.top < 1 then proflua.fail(("--top needs 1 or more, not %d"):format(options.top)) end
local few = (options.top + 2) // 3

---@param each proflua.Capture
local function report_frames(each)
    local whole = each.frames:where("not open")
    if whole:count() == 0 then return end
    whole
        :group(
            nil,
            [[frames = count(), mean = mean(duration), p50 = median(duration), p90 = quantile(duration, 0.9),
                      p99 = quantile(duration, 0.99), max = max(duration), fps = round(1s / mean * 10) / 10]]
        )
        :print("Frames")

    local worst = whole:top(few, "duration")
    local rows = worst:select("frame = number, start, duration"):collect()
    -- Of one thread, so that its time can be set against the frame's.
    for _, row in ipairs(rows) do
        local busiest = each.zones
            :where({ frame = row.frame })
            :group("name, thread_id", "self = sum(self)")
            :top(1, "self")
            :collect()[1]
        row.busiest_zone, row.its_self = busiest and busiest.name, busiest and busiest.self
    end
    proflua
        .table(rows, {
            columns = { "frame", "start", "duration", "busiest_zone", "its_self" },
            units = { frame = "id", start = "moment", duration = "ns", its_self = "ns" },
        })
        :print("Worst frames")
end

---@param each proflua.Capture
local function report_zones(each)
    local rows = each.zones
        :group(
            "name",
            "calls = count(), self = sum(self), inclusive = sum(inclusive), mean = mean(duration), max = max(duration)"
        )
        :collect()
    if #rows == 0 then return end
    local by_name =
        proflua.table(rows, { units = { self = "ns", inclusive = "ns", mean = "ns", max = "ns" } })
    local all = by_name:value("sum(self)")
    by_name
        :top(options.top, "self")
        :select("name, self, share = unit(self / ?, 'ratio'), calls, mean, max", all)
        :print({ title = "Zones by self time", key = "self" })
    by_name
        :top(options.top, "inclusive")
        :select("name, inclusive, share = unit(inclusive / ?, 'ratio'), calls, mean, max", all)
        :print({ title = "Zones by inclusive time", key = "inclusive" })
end

---@param each proflua.Capture
local function report_gpu(each)
    local work = each.gpu:where("kind ~= 'annotation' and not open")
    if work:count() == 0 then return end
    work
        :group(
            "name, queue",
            "self = sum(self), calls = count(), mean = mean(duration), max = max(duration), latency = mean(latency)"
        )
        :top(few, "self")
        :print("GPU")
end

---@param each proflua.Capture
local function report_memory(each)
    local count, bytes, peak, leaks, leaked = each.allocs:value(
        "count(), sum(size), peak(size), leaks = sum(open), leaked = sum(open and size or 0)"
    )
    if count == 0 then return end
    local totals = { { peak = peak, allocated = bytes, allocations = count, leaked = leaked, leaks = leaks } }
    proflua
        .table(totals, {
            columns = { "peak", "allocated", "allocations", "leaked", "leaks" },
            units = { peak = "bytes", allocated = "bytes", leaked = "bytes" },
        })
        :print("Memory")
    if leaks == 0 then return end
    each.allocs
        :where("open")
        :group("zone, at = extract(file, '[^/]*$') .. ':' .. line", "bytes = sum(size), blocks = count()")
        :top(few, "bytes")
        :print({ title = "Never freed", key = "leaks" })
end

---@param each proflua.Capture
local function report(each)
    local info, thread_count = each.info, each.threads:count()
    local on_threads = ("on %d thread%s"):format(thread_count, thread_count == 1 and "" or "s")
    proflua.facts("Capture", {
        { "file", info.file, note = info.state ~= "complete" and ("(%s)"):format(info.state) or nil },
        { "program", info.program },
        { "duration", info.duration, "ns", note = on_threads },
    })
    if each.chunks:count() == 0 then
        proflua.note("It holds no events: the program ran no PROF_ macro while it was recorded.")
    end
    report_frames(each)
    report_zones(each)
    report_gpu(each)
    report_memory(each)
    local crashes = each.messages:where({ severity = "fatal" })
    if crashes:count() > 0 then crashes:select("text, start, thread, zone_path"):limit(few):print("Crash") end
    if each.anomalies:count() > 0 then each.anomalies:print("Anomalies") end
end

report(capture)
for index = 2, #captures do
    report(captures[index])
end
