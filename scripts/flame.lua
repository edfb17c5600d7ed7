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
        default = "zones",
        choices = { "zones", "gpu", "allocs" },
        help = "time in zones or on the GPU, or bytes allocated",
    },
    under = { placeholder = "NAME", help = "only this zone and what it calls" },
    thread = { placeholder = "NAME", help = "only threads of this name" },
    by_thread = { type = "boolean", help = "a tower for each thread's name" },
    where = { placeholder = "CONDITION", help = "only rows that match, such as 'frame == 12'" },
    title = { help = "the heading; else the program's name" },
    width = { default = 1200, help = "in pixels" },
})
if #captures > 1 then proflua.fail(("flame draws one capture, and %d are given"):format(#captures)) end

local rows = capture[options.table] ---@type proflua.Table
local subtitle = {
    ({ zones = "Time in zones", gpu = "Time on the GPU", allocs = "Bytes allocated, by zone" })[options.table],
}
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
    title = options.title or capture.info.program,
    subtitle = table.concat(subtitle, ", "),
    by = options.by_thread and "thread" or nil,
    width = options.width,
})
proflua.note("wrote " .. options.output)
