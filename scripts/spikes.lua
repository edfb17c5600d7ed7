-- Explains the slowest frames: what ran longer than in a typical frame.
--
-- A path's typical time is the median of its own time over all frames, with 0 where it didn't run.
local options = proflua.options({
    [2] = "CAPTURE",
    top = { default = 5, short = "n", help = "how many frames" },
    over = { type = "time", help = "only frames longer than this" },
    skip = { default = 0, help = "frames to leave out at the start, as warm-up" },
    lines = { default = 3, help = "the most call paths for each frame" },
})
if #captures > 1 then proflua.fail(("spikes explains one capture, and %d are given"):format(#captures)) end
for _, name in ipairs({ "top", "lines", "skip" }) do
    local least = name == "skip" and 0 or 1
    if options[name] < least then
        proflua.fail(("--%s needs %d or more, not %d"):format(name, least, options[name]))
    end
end

local causes, basis = proflua.spikes(
    capture,
    { top = options.top, over = options.over, skip = options.skip, lines = options.lines }
)
causes
    :select("frame, duration, path, thread, self, typical, excess, share, calls, typical_calls, why")
    :print({ title = "Slowest frames", key = "spikes", width = 160 })
local typical = proflua.format(basis.typical, "ns")
if causes:count() == 0 then
    local limit = math.max(basis.typical, options.over or 0)
    proflua.note(("No frame took longer than %s."):format(proflua.format(limit, "ns")))
else
    proflua.note(
        ("The median of %d frames is %s. A share is of the frame's time beyond that."):format(
            basis.frames,
            typical
        )
    )
end
