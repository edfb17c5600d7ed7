-- Draws a flame graph as SVG, PNG or PDF.
--
-- In a browser the SVG has tooltips, zooms on a click, and searches on "/".
local options = proflua.options({
    output = {
        short = "o",
        default = "flame.svg",
        placeholder = "FILE",
        help = "the picture; its extension picks the format",
    },
    table = {
        choices = { "zones", "samples", "gpu", "allocs" },
        help = "what to draw; else the first of zones, samples and gpu that has rows",
    },
    event = { placeholder = "NAME", help = "the event whose samples are drawn; else the one with the most" },
    under = { placeholder = "NAME", help = "only this zone or function and what it calls" },
    thread = { placeholder = "NAME", help = "only threads of this name" },
    by_thread = { type = "boolean", help = "a tower for each thread's name" },
    where = { placeholder = "CONDITION", help = "only rows that match, such as 'frame == 12'" },
    title = { help = "the heading; else the program's name, or the file's" },
    width = { default = 1200, help = "in pixels" },
})
if #captures > 1 then proflua.fail(("flame draws one capture, and %d are given"):format(#captures)) end

-- Clang's totals, and PyTorch's span for the whole session, repeat the time of other zones.
local IS_SUMMARY = [[coalesce(depth == 0 and (startswith(name, 'Total ') and field(args, 'avg ms') ~= nil
                              or startswith(name, 'PyTorch Profiler (') and channel == 'Trace'), false)]]

---@return string
local function first_with_rows()
    for _, name in ipairs({ "zones", "samples", "gpu" }) do
        if capture[name]:limit(1):count() > 0 then return name end
    end
    proflua.warn(("%s has no zones, samples or GPU work, so the picture is empty"):format(capture))
    return "zones"
end

---Cycles and cache misses don't add up, so this gives the samples of one event.
---@return proflua.Table samples
---@return string subtitle
local function choose_samples()
    local events =
        capture.samples:group("event", "count = count(), weight = sum(weight)"):sort("-count, event")
    local names, chosen = {}, nil
    for row in events:rows() do
        names[#names + 1] = row.event
        if not chosen and row.event == (options.event or row.event) then chosen = row end
    end
    local known = table.concat(names, ", ")
    if options.event and not chosen then
        proflua.fail(
            ("%s has no samples of the event '%s'%s"):format(
                capture,
                options.event,
                #names > 0 and "; it has " .. known or ""
            )
        )
    end
    if not chosen or not chosen.event then return capture.samples:where("event == nil"), "Samples" end
    if #names > 1 and not options.event then
        proflua.note(("drawing the event '%s' alone: --event picks one of %s"):format(chosen.event, known))
    end
    local rows = capture.samples:where({ event = chosen.event })
    -- A clock's period is in nanoseconds. Without periods, each sample weighs 1.
    if chosen.event:find("^%l+%-clock") and chosen.weight > chosen.count then
        rows = rows:with("weight = unit(weight, 'ns')")
    end
    return rows, "Samples of " .. chosen.event
end

local drawn = options.table or options.event and "samples" or first_with_rows()
if options.event and drawn ~= "samples" then proflua.fail("--event picks among samples, not " .. drawn) end
local rows = capture[drawn] ---@type proflua.Table
local subtitle = {
    ({ zones = "Time in zones", gpu = "Time on the GPU", allocs = "Bytes allocated, by zone" })[drawn],
}
if drawn == "samples" then
    rows, subtitle[1] = choose_samples()
elseif drawn == "gpu" then
    rows = rows:where("kind ~= 'annotation'") -- what one holds beyond its work is idle time
elseif drawn == "zones" and capture.info.source and rows:where(IS_SUMMARY):count() > 0 then
    rows = rows:where("not " .. IS_SUMMARY)
    subtitle[2] = "without the tracer's summaries"
end
if options.under then
    rows = rows:under(options.under)
    subtitle[#subtitle + 1] = "under " .. options.under
end
if options.thread then
    rows = rows:where({ thread = options.thread })
    subtitle[#subtitle + 1] = "on " .. options.thread
end
if options.where then
    rows = rows:where(options.where)
    subtitle[#subtitle + 1] = "where " .. options.where
end

rows:flame(options.output, {
    title = options.title or capture.info.program or capture.info.file:match("[^/]*$"),
    subtitle = table.concat(subtitle, ", "),
    by = options.by_thread and "thread" or nil,
    width = options.width,
})
proflua.note("wrote " .. options.output)
