-- A zone's name may be given at any time while it is open.
local recording = require("recording")
local t = require("harness")

recording.both("a renamed zone keeps its notes, and later events have the new name", function(record)
    local run = record("renamed")
    t.equal(recording.rows(run.zones:sort("depth"), "name text value"), {
        { "a longer name than it had", "first\nsecond", 7 },
        { "child", "kept", false },
    })
    t.equal(t.column(run.messages:sort("start"), "zone"), { "outer", "a longer name than it had" })
end)
