-- Seeded random queries on seeded random captures, against plain loops, with one job and with several.
-- SEEDS=50 tries more of them.
local t = require("harness")
local model = require("query_model")
local random_capture = require("random_capture")

local QUERIES = 60
local COLUMNS = table.concat(model.COLUMNS, ", ")

local function as_lines(rows)
    local lines = {}
    for index, r in ipairs(rows) do
        lines[index] = table.concat({ r.k or "", r.s or "", r.n or "", r.start or "", r.finish or "" }, ",")
    end
    return lines
end

-- For each query, the lines of its CSV.
local function ask(file, queries, jobs)
    local script, answers = {}, {}
    for index, query in ipairs(queries) do
        script[index] = ("%s:select(%q):save('%d.csv')"):format(query, COLUMNS, index)
    end
    t.write(t.path("queries.lua"), table.concat(script, "\n"))
    local result = t.cli("--jobs", jobs, "queries.lua", file)
    t.equal({ result.code, result.err }, { 0, "" }, queries[tonumber(result.err:match("lua:(%d+):") or "")])
    for index in ipairs(queries) do
        answers[index] = {}
        for line in t.read(t.path(index .. ".csv")):gmatch("\n([^\r\n]+)") do
            table.insert(answers[index], line)
        end
    end
    return answers
end

for seed = 1, tonumber(os.getenv("SEEDS")) or 4 do
    t.test(("random queries agree with loops, with the seed %d"):format(seed), function()
        local file, made = random_capture(seed, seed % 2 == 1 and 3000 or 600)
        local queries, expected, filled = {}, {}, 0
        for index = 1, QUERIES do
            local text, rows = model.query(made, math.random(4))
            queries[index], expected[index] = text, as_lines(rows)
            filled = filled + math.min(#rows, 1)
        end
        t.within(filled, QUERIES // 4, QUERIES, "queries that have rows")
        local alone, together = ask(file, queries, 1), ask(file, queries, 5)
        for index, query in ipairs(queries) do
            t.equal(together[index], alone[index], "five jobs and one: " .. query)
            table.sort(alone[index])
            table.sort(expected[index])
            for line = 1, math.max(#alone[index], #expected[index]) do
                t.equal(alone[index][line], expected[index][line], query)
            end
        end
    end)
end
