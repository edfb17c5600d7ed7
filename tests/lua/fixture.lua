-- Captures with exact times, for the tests. tests/tools/make_capture.c lists the commands.
local t = require("harness")

local fixture = {}

-- Any bytes as one word of a description.
function fixture.word(text)
    if text == "" then return "%" end
    return (text:gsub("[^%w_.]", function(byte) return ("%%%02x"):format(byte:byte()) end))
end

local count = 0

-- A description is text or a list of it, and a semicolon ends a command as a line break does.
-- Gives the capture's name within the scratch folder, where t.run and t.cli run.
-- Captures are of one run, unless `run` gives them different numbers.
function fixture.write(description, name, run)
    count = count + 1
    name = name or ("fixture%d.pcap"):format(count)
    if type(description) == "table" then description = table.concat(description, "\n") end
    local result = t.run({ t.tool("make_capture"), name, run }, { input = description:gsub(";", "\n") })
    assert(result.code == 0, result.err)
    return name
end

function fixture.open(description) return proflua.open(t.path(fixture.write(description))) end

-- A query's rows, each a list of its columns' values in order. A nil is "nil" there.
function fixture.cells(query)
    local names, rows = query:columns(), {}
    for row in query:rows() do
        local cells = {}
        for index, name in ipairs(names) do
            cells[index] = row[name] == nil and "nil" or row[name]
        end
        rows[#rows + 1] = cells
    end
    return rows
end

-- Something of everything: three frames of 10, 20 and 10 ms, on two threads.
fixture.GAME = [[
    meta host bench; meta_number clock_read_ps 10000
    meta_number buffer_bytes 1048576; meta_number buffer_peak_bytes 262144
    thread main
    mark 0; bookmark 0 start
    begin 0 Update; begin 1000000 Physics; alloc 2000000 0x10 1024; end 4000000; end 6000000
    counter 7000000 entities 10
    mark 10000000; bookmark 10000000 level
    begin 10000000 Update; begin 11000000 Physics; alloc 12000000 0x20 2048; end 25000000
    free 26000000 0x10; end 27000000
    begin 27000000 Render; gpu 27000000 1 0 0 shadows; end 29000000
    mark 30000000
    begin 30000000 Update; message 31000000 1 net hello; end 34000000
    mark 40000000
    gpu_result 1 28000000 31000000
    thread worker
    begin 5000000 Load; end 13000000
]]

return fixture
