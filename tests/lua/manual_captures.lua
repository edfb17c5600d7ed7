-- The captures that the manual's examples run on. Times here are in milliseconds.
local t = require("harness")
local fixture = require("fixture")

local function write_capture(name, description)
    return fixture.write(description:gsub("@(%d+)", "%1000000"), name)
end

local files = {}

files.game = write_capture(
    "game.pcap",
    [[
    thread main
    mark @0; bookmark @0 menu; counter @0 entities 10
    begin @0 Update; begin @1 Physics; begin @2 Collide; alloc @2 0x10 1024; free @3 0x10; end @3; end @4; end @6
    begin @6 Render; gpu @6 1 0 0 shadows; end @9
    mark @10; bookmark @10 level; counter @10 entities 520
    begin @10 Update; begin @11 Physics; begin @12 Collide; end @22; end @25
    begin @26 GC; message @27 2 heap full; end @32; end @34
    begin @34 Render; gpu @34 2 0 0 shadows; end @38
    mark @40; counter @40 entities 20
    begin @40 Update; begin @41 Physics; end @43; alloc @44 0x30 512; end @45
    begin @45 Render; free @46 0x20; message @47 1 render fine; end @48
    mark @50; bookmark @50 menu
    begin @50 Update; begin @51 Collide; end @52; end @53; begin @53 Render; alloc @54 0x50 8; end @56
    mark @60
    gpu_result 1 @7 @9; gpu_result 2 @35 @41
    thread worker
    begin @5 Load; text rock.png; value 4000; alloc @12 0x20 4096; end @13
    begin @20 Load; text tree.dds; value 1000; end @21
    begin @41 Load; text theme.ogg; value 6000; alloc @42 0x40 2048; end @43
]]
)

files.later = write_capture(
    "later.pcap",
    "mark @0; begin @0 GC; end @10; begin @10 Audio; end @11; begin @11 Load; end @12; mark @35"
)

local events = {}
local function event(phase, category, name, tid, ms, more)
    local text = '{"ph":"%s","cat":"%s","name":"%s","pid":1,"tid":%d,"ts":%d,%s}'
    events[#events + 1] = text:format(phase, category, name, tid, ms * 1000, more)
end
local function span(category, name, tid, from, to, args)
    event("X", category, name, tid, from, ('"dur":%d,"args":{%s}'):format((to - from) * 1000, args or ""))
end
local function write_trace(name)
    t.write(t.path(name), '{"traceEvents":[' .. table.concat(events, ",\n") .. "]}")
    events = {}
    return name
end

span("user_annotation", "ProfilerStep#1", 1, 0, 10)
span("user_annotation", "enumerate(DataLoader)", 1, 0, 1)
span("cpu_op", "aten::mm", 1, 2, 4, '"Input Dims":[[8,16],[16,4]]')
span("cuda_runtime", "cudaLaunchKernel", 1, 3, 4, '"correlation":1')
span("kernel", "gemm", 7, 5, 12, '"correlation":1')
span("user_annotation", "ProfilerStep#2", 1, 10, 30)
span("user_annotation", "enumerate(DataLoader)", 1, 10, 20)
span("cpu_op", "aten::copy_", 1, 20, 22)
span("cuda_runtime", "cudaMemcpyAsync", 1, 21, 22, '"correlation":2')
span("gpu_memcpy", "Memcpy HtoD", 8, 22, 26, '"correlation":2,"bytes":10000000')
span("cpu_op", "aten::mm", 1, 22, 25, '"Input Dims":[[64,16],[16,4]]')
span("cuda_runtime", "cudaLaunchKernel", 1, 24, 25, '"correlation":3')
span("kernel", "gemm", 7, 25, 29, '"correlation":3')
span("gpu_user_annotation", "forward", 7, 5, 29)
files.training = write_trace("training.json")

span("app", "Accept", 1, 0, 10)
span("app", "Serve", 2, 3, 20)
for id, times in ipairs({ { 1, 4 }, { 2, 9 }, { 5, 10 } }) do
    event("s", "queue", "job", 1, times[1], '"id":' .. id)
    event("f", "queue", "job", 2, times[2], '"bp":"e","id":' .. id)
    event("b", "http", "GET", 1, times[1], '"id":' .. id)
    event("e", "http", "GET", 2, times[2], '"id":' .. id)
end
event("b", "http", "POST", 1, 6, '"id":9')
files.service = write_trace("service.json")

files.stacks = "stacks.folded"
t.write(
    t.path(files.stacks),
    "main;parse;std::sort;std::swap 30\nmain;parse 5\nmain;draw 20\nmain 1\nidle 90\n"
)

return files
