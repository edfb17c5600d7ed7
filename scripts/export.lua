-- Writes a capture in another tool's format.
--
-- .json is trace events, for Perfetto; for speedscope add --to speedscope. .folded is folded stacks;
-- .pprof and .pb.gz are for pprof; .csv and .jsonl hold one table; .pcap converts an import once.
local options = proflua.options({
    output = { short = "o", default = "-", placeholder = "FILE", help = "its extension picks the format" },
    to = {
        choices = { "trace", "speedscope", "folded", "pprof", "csv", "jsonl", "json", "pcap" },
        help = "the format, whatever the extension; json is a table's rows",
    },
    table = { placeholder = "NAME", help = "the table for rows or stacks; else zones, or samples" },
    event = { placeholder = "NAME", help = "stacks of this event's samples; else the most sampled" },
    by_thread = { type = "boolean", help = "start each folded stack with its thread's name" },
    start = { placeholder = "WHEN", help = "only from this time or bookmark on" },
    finish = { placeholder = "WHEN", help = "only until this time or bookmark" },
    first_frame = { type = "integer", help = "only from this frame on" },
    last_frame = { type = "integer", help = "only up to and including this frame" },
})
if #captures > 1 then
    proflua.fail(("export takes one capture, not %d: merge them first"):format(#captures))
end
if options.output == "-" and not options.to then
    proflua.fail("name a file with -o, or a format with --to")
end

proflua.export(capture, options.output, {
    to = options.to,
    table = options.table,
    event = options.event,
    by_thread = options.by_thread,
    start = options.start,
    finish = options.finish,
    first_frame = options.first_frame,
    last_frame = options.last_frame,
})
