-- Draws a flame graph as SVG, PNG or PDF.
--
-- In a browser the SVG has tooltips, zooms on a click, and searches on "/".
local blocks = require("lib.blocks")
local costs = require("lib.costs")

local options = proflua.options({
    output = {
        short = "o",
        default = "flame.svg",
        placeholder = "FILE",
        help = "the picture; its extension picks the format",
    },
    table = {
        choices = costs.TABLES,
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

local drawn = options.table or options.event and "samples" or costs.tables_with_rows(capture)[1]
if not drawn then
    proflua.warn(("%s has no zones, samples or GPU work, so the picture is empty"):format(capture))
end
local all, subject, events = costs.rows(capture, drawn or "zones", options.event)
if events and events.chosen and #events.names > 1 and not options.event then
    local known = table.concat(events.names, ", ")
    proflua.note(("drawing the event '%s' alone: --event picks one of %s"):format(events.chosen, known))
end
local rows, filters = costs.narrow(all, options)
if drawn == "allocs" and blocks.may_count_twice(rows) then
    proflua.warn(("%s: %s"):format(blocks.COUNTED_TWICE, blocks.PICK_A_POOL))
end

rows:flame(options.output, {
    title = options.title or capture.info.program or capture.info.file:match("[^/]*$"),
    subtitle = subject .. filters,
    by = options.by_thread and "thread" or nil,
    width = options.width,
})
proflua.note("wrote " .. options.output)
