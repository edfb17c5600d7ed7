-- Samples agree with those of `perf record --call-graph dwarf`, which watches the very same run.
local t = require("harness")

-- The rates differ, so that neither keeps catching the other at work. An ordinary user may not ask for the
-- kernel's call chains, and watching for BPF events delays perf's exit by a second.
local PERF = "perf record -qN -e cpu-clock:u -F 1801 --call-graph dwarf,32768 -m 2M "
    .. "--user-callchains --no-bpf-event -- "
local BOTH = t.quote(t.proflua) .. " record --sample=1999 -o ours.pcap -- " .. PERF

local function run(line) return t.run(line, { env = { DEBUGINFOD_URLS = "", HOME = t.scratch } }) end

-- The two name a frame without a symbol differently, and choose differently among the C library's aliases.
local function common_name(name)
    name = name:match("^(.+)%+0x%x+$") or name:match("^%[(.+)%]$") or name
    if name == "truncated" or name == "unknown" then return nil end
    return (name:gsub("^_+", ""):gsub("^GI_+", ""):gsub("_impl$", ""))
end

-- Each stack's share of the samples outside the kernel.
local function shares(samples)
    local result, total = {}, samples:count()
    for row in samples:group("stack", "count = count()"):rows() do
        local names = {}
        for _, name in ipairs(row.stack) do
            names[#names + 1] = common_name(name)
        end
        local key = table.concat(names, " ")
        result[key] = (result[key] or 0) + row.count / total
    end
    return result, total
end

-- How much of two flame graphs is the same, from 0 to 1.
local function agreement(name, line)
    if t.is_sanitized then t.skip("a sanitizer's frames are larger than the copy of the stack") end
    -- The two share a user's allowance of locked memory, so perf alone may work where both don't.
    if run(BOTH .. "true").code ~= 0 then t.skip("perf is missing, or may not record") end
    local result = run(BOTH .. line)
    t.equal(result.code, 0, result.err)
    if result.err:find("without libdw") then t.skip("proflua was built without libdw") end
    t.write(t.path("theirs.txt"), run("perf script -i perf.data").out)
    local our_capture <close> = proflua.open(t.path("ours.pcap"))
    local their_capture <close> = proflua.open(t.path("theirs.txt"))
    local ours, our_count =
        shares(our_capture.samples:where("name ~= '[kernel]' and not startswith(thread, 'perf')"))
    local theirs, their_count = shares(their_capture.samples)
    t.within(math.min(our_count, their_count), 300, math.huge, name)
    local same = 0
    for stack, share in pairs(ours) do
        same = same + math.min(share, theirs[stack] or 0)
    end
    io.stderr:write(
        ("%s: %.1f%% of %d and %d samples agree\n"):format(name, 100 * same, our_count, their_count)
    )
    return same
end

t.test("the flame graph of xz agrees with perf's", function()
    if run("xz --version").code ~= 0 then t.skip("xz is missing") end
    local input = t.read(t.proflua)
    t.write(t.path("input"), input:sub(1, 1000000))
    t.within(agreement("xz", "xz -T1 -k input"), 0.8, 1.001)
end)

t.test(
    "the flame graph of the demo agrees with perf's",
    function()
        t.within(agreement("demo", t.quote(t.build .. "/demo/path_tracer") .. " image.ppm 8"), 0.8, 1.001)
    end
)
