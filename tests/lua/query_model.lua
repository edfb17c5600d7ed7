-- Random chains of verbs, each as Lua text for the engine and as the rows that plain loops give.
-- Every link takes and gives the same five columns, so that any can follow any other.
local model = {}

model.COLUMNS = { "k", "s", "n", "start", "finish" }
local ALL = table.concat(model.COLUMNS, ", ")
local RENAME = ":select('k2 = k, s2 = s, n2 = n, start2 = start, finish2 = finish')"
local MOST_PAIRS, MOST_ROWS = 150000, 4000

local function pick(list) return list[math.random(#list)] end

-- `change` gives the new row, or nothing to leave it out.
local function map(rows, change)
    local result = {}
    for _, row in ipairs(rows) do
        result[#result + 1] = change(row) or nil
    end
    return result
end

local function keep(rows, test)
    return map(rows, function(row) return test(row) and row end)
end

local function with(row, name, value)
    local copy = { k = row.k, s = row.s, n = row.n, start = row.start, finish = row.finish }
    copy[name] = value
    return copy
end

function model.sorted(rows)
    rows = table.move(rows, 1, #rows, 1, {})
    table.sort(rows, function(a, b)
        for _, name in ipairs(model.COLUMNS) do
            local x, y = a[name], b[name]
            if x ~= y then return y == nil or x ~= nil and x < y end
        end
        return false
    end)
    return rows
end

local function has(path, pattern)
    return #keep(path, function(name) return name:find(pattern) end) > 0
end

local function source(made)
    local from = math.random(0, made.stop)
    local function zones(verbs, test, name_of)
        local rows = map(keep(made.zones, test), function(z)
            local name = not name_of and z.name or name_of(z)
            return name and { k = name, s = z.text, n = z.value, start = z.start, finish = z.finish }
        end)
        return ("zones%s:select('k = name, s = text, n = value, start, finish')"):format(verbs), rows
    end
    local function any() return true end
    return pick({
        function() return zones("", any) end,
        function()
            return zones(":where('false')", function() end)
        end,
        function()
            local verbs = (":between(%d, %d)"):format(from, from + 150)
            return zones(verbs, function(z) return z.start >= from and z.start < from + 150 end)
        end,
        function()
            local verbs = ":where{thread = 't2'}:under('net')"
            return zones(verbs, function(z) return z.thread == "t2" and has(z.path, "^net$") end)
        end,
        function()
            local verbs = ":focus('^d'):ignore('i')"
            return zones(verbs, function(z) return has(z.path, "^d") and not has(z.path, "i") end)
        end,
        function()
            return zones(":hide('a')", any, function(z)
                return table.remove(keep(z.path, function(name) return not name:find("a") end))
            end)
        end,
        function()
            return "allocs:select('k = zone, s = thread, n = size, start, finish')",
                map(
                    made.allocs,
                    function(a)
                        return { k = a.zone, s = a.thread, n = a.size, start = a.start, finish = a.finish }
                    end
                )
        end,
        function()
            return "messages:select('k = thread, s = text, n = #text, start, finish = start')",
                map(
                    made.messages,
                    function(m)
                        return { k = m.thread, s = m.text, n = #m.text, start = m.start, finish = m.start }
                    end
                )
        end,
        function()
            return [[frames:select("k = 'ai', s = 'item' .. number, n = number, start, finish")]],
                map(
                    made.frames,
                    function(f)
                        return {
                            k = "ai",
                            s = "item" .. f.number,
                            n = f.number,
                            start = f.start,
                            finish = f.finish,
                        }
                    end
                )
        end,
        function()
            return "proflua.table({{k = 'ai', s = 'item1', n = 1, start = 0, finish = 9999}, {n = 2, start = 50},"
                .. "{k = 'ai', finish = 70}, {k = 'net', start = 90, finish = 80}})",
                {
                    { k = "ai", s = "item1", n = 1, start = 0, finish = 9999 },
                    { n = 2, start = 50 },
                    { k = "ai", finish = 70 },
                    { k = "net", start = 90, finish = 80 },
                }
        end,
    })()
end

local SORT = (":sort(%q)"):format(ALL)

-- Each takes rows, and gives its text and its rows.
local ALONE = {
    function(rows)
        return ":where('n > -3')", keep(rows, function(r) return r.n and r.n > -3 end)
    end,
    function(rows)
        return ":where(function(r) return r.s ~= 'item3' and r.k end)",
            keep(rows, function(r) return r.s ~= "item3" and r.k end)
    end,
    function(rows)
        return ":with('n', function(r) return r.s and #r.s + (r.n or 0) end)",
            map(rows, function(r) return with(r, "n", r.s and #r.s + (r.n or 0)) end)
    end,
    function(rows)
        return ":with('s', function(r) return r.k or r.s end, {type = 'string'})",
            map(rows, function(r) return with(r, "s", r.k or r.s) end)
    end,
    function(rows, made)
        local at = math.random(0, made.stop - 1)
        return (":alive(%d)"):format(at),
            keep(rows, function(r) return r.start and r.finish and r.start <= at and at < r.finish end)
    end,
    function(rows)
        local count = pick({ 0, 1, 40, 1025 })
        return ("%s:limit(%d)"):format(SORT, count), table.move(model.sorted(rows), 1, count, 1, {})
    end,
    function(rows)
        local by, key, seen = math.random(3), pick({ "k", "s", "" }), {}
        return ("%s:with('s = lag(s, %d%s)')"):format(SORT, by, key == "" and "" or ", " .. key),
            map(model.sorted(rows), function(r)
                local earlier = seen[r[key] or false] or {}
                seen[r[key] or false], earlier[#earlier + 1] = earlier, r
                return with(r, "s", (earlier[#earlier - by] or {}).s)
            end)
    end,
    function(rows)
        local sums = {}
        return SORT .. ":with('n = cumsum(n, s)')",
            map(model.sorted(rows), function(r)
                sums[r.s or false] = (sums[r.s or false] or 0) + (r.n or 0)
                return with(r, "n", sums[r.s or false])
            end)
    end,
    function(rows)
        local groups, list = {}, {}
        for _, r in ipairs(rows) do
            local key = tostring(r.k) .. " " .. tostring(r.s)
            local group = groups[key] or { k = r.k, s = r.s, n = 0, starts = {} }
            if not groups[key] then table.insert(list, group) end
            groups[key], group.n, group.starts[#group.starts + 1] = group, group.n + (r.n or 0), r.start
            group.finish = r.finish and math.max(r.finish, group.finish or 0) or group.finish
        end
        for _, group in ipairs(list) do
            table.sort(group.starts)
            group.start = group.starts[(#group.starts + 1) // 2]
        end
        return ":group('k, s', 'n = sum(n), start = median(start), finish = max(finish)')", list
    end,
}

local function matching(row, others, key)
    return keep(others, function(o) return not key or row[key] ~= nil and row[key] == o[key] end)
end

local function is_span(row) return row.start and row.finish and row.start <= row.finish end

local function holds(row, moment) return is_span(row) and row.start <= moment and moment < row.finish end

-- Each takes rows, the other's text and rows, and a key or nil.
local PAIRED = {
    function(rows, other, others)
        return (":concat(%s)"):format(other),
            table.move(others, 1, #others, #rows + 1, table.move(rows, 1, #rows, 1, {}))
    end,
    function(rows, other, others, key)
        return (":during(%s, %q)"):format(other, key),
            keep(rows, function(r)
                return r.start
                    and #keep(matching(r, others, key), function(o) return holds(o, r.start) end) > 0
            end)
    end,
    function(rows, other, others, key)
        others = keep(others, is_span)
        table.sort(others, function(a, b) return a.start < b.start end)
        return (":cover(%s, %q):with('n = covered'):select(%q)"):format(other, key, ALL),
            map(rows, function(r)
                if not (r.start and r.finish) then return with(r, "n", nil) end
                local covered, reached = 0, r.start
                for _, o in ipairs(matching(r, others, key)) do
                    local finish = math.min(o.finish, r.finish)
                    covered = covered + math.max(finish - math.max(o.start, reached), 0)
                    reached = math.max(reached, finish)
                end
                return with(r, "n", covered)
            end)
    end,
    function(rows, other, others, key)
        local result = {}
        for _, r in ipairs(keep(rows, is_span)) do
            for _, o in ipairs(matching(r, others, key)) do
                if is_span(o) and (r.start == o.start or holds(r, o.start) or holds(o, r.start)) then
                    local start, finish = math.max(r.start, o.start), math.min(r.finish, o.finish)
                    result[#result + 1] =
                        { k = r.k, s = o.s, n = finish - start, start = start, finish = finish }
                end
            end
        end
        local text = ":overlap(%s, %q):select('k, s = %s, n = duration, start, finish')"
        return text:format(other, key, key == "s" and "s" or "other_s"), result
    end,
    function(rows, other, others, key)
        others = model.sorted(others)
        return (":asof(%s%s, %q):select('k, s, n = other_n, start, finish = other_finish')"):format(
            other,
            SORT,
            key
        ),
            map(rows, function(r)
                local last = {}
                for _, o in ipairs(r.start and matching(r, others, key) or {}) do
                    if o.start and o.start <= r.start and o.start >= (last.start or 0) then last = o end
                end
                return with(with(r, "n", last.n), "finish", last.finish)
            end)
    end,
    function(rows, other, others, key)
        key = key or "n"
        local kind, result, is_met = pick({ "inner", "left", "full" }), {}, {}
        local function add(r, o)
            local row = { k = r.k, s = o.s, n = o.n, start = r.start, finish = o.finish }
            row[key] = r[key] or o[key]
            result[#result + 1] = row
        end
        for _, r in ipairs(rows) do
            local found = matching(r, others, key)
            for _, o in ipairs(#found == 0 and kind ~= "inner" and { {} } or found) do
                is_met[o] = true
                add(r, o)
            end
        end
        for _, o in ipairs(kind == "full" and others or {}) do
            if not is_met[o] then add({}, o) end
        end
        local columns = ("k, s = s2, n = n2, start, finish = finish2"):gsub(" = " .. key .. "2", "")
        return (":join(%s%s, '%s = %s2', %q):select(%q)"):format(other, RENAME, key, key, kind, columns),
            result
    end,
}

-- A query of up to `length` links over what random_capture made, and its rows in no order.
function model.query(made, length)
    local text, rows = source(made)
    for _ = 1, length do
        local link, result
        if math.random(5) <= 2 then
            link, result = pick(ALONE)(rows, made)
        else
            local other, others = model.query(made, math.random(0, 1))
            if #rows * #others <= MOST_PAIRS then
                link, result = pick(PAIRED)(rows, other, others, ({ "k", "s" })[math.random(3)])
            end
        end
        if result and #result <= MOST_ROWS then
            text, rows = text .. link, result
        end
    end
    return text, rows
end

return model
