---@meta
-- The Lua API, for editors and for help(). Add this folder to your language server's library.

---A query. It never changes, and does no work until something reads it.
---@class proflua.Table
local Table = {}

---Columns or expressions, separated by commas or in a list.
---@alias proflua.Columns string|string[]

---A title, and for JSON the key to use in place of one made from it.
---`width` is how wide a text table may be when there is no terminal to say.
---@alias proflua.Heading string|{ title: string, key?: string, width?: integer }

---The rows that match. `where("duration > ?", limit)` takes an expression and values for its `?`s;
---`where{name = "GC", depth = {0, 1}}` takes columns that must equal a value, or one of a list.
---@param condition string|table<string, any>
---@param ... any
---@return proflua.Table
function Table:where(condition, ...) end

---Adds columns, or replaces those of the same name: `with("ms = duration / 1ms, slow = ms > 2")`.
---@param columns proflua.Columns
---@param ... any
---@return proflua.Table
function Table:with(columns, ...) end

---Keeps only these columns, in this order: `select("name, own = self")`.
---@param columns proflua.Columns
---@param ... any
---@return proflua.Table
function Table:select(columns, ...) end

---One row for each distinct key, in the keys' order: `group("name", "calls = count(), own = sum(self)")`.
---Aggregates: count sum min max mean stddev median quantile distinct peak.
---@param keys proflua.Columns?
---@param aggregates proflua.Columns?
---@param ... any
---@return proflua.Table
function Table:group(keys, aggregates, ...) end

---One row for every frame, also those in which nothing ran: `per_frame("cost = sum(inclusive)")`.
---@param aggregates proflua.Columns
---@param ... any
---@return proflua.Table
function Table:per_frame(aggregates, ...) end

---Orders the rows, with a minus for descending and nil last: `sort("thread, -duration")`.
---@param keys proflua.Columns
---@param ... any
---@return proflua.Table
function Table:sort(keys, ...) end

---The rows with the largest values, largest first: `top(10, "self")`. With "-self", the smallest.
---@param count integer
---@param keys proflua.Columns
---@param ... any
---@return proflua.Table
function Table:top(count, keys, ...) end

---The first rows.
---@param count integer
---@return proflua.Table
function Table:limit(count) end

---The rows at or below a zone of exactly that name.
---@param name string
---@return proflua.Table
function Table:under(name) end

---The rows that start at or after `from`, and before `to`. Each is nanoseconds, a time such as
---"1.5s", a bookmark's name, or nil for no bound.
---@param from number|string|nil
---@param to number|string|nil
---@return proflua.Table
function Table:between(from, to) end

---The rows that start inside any row of `other`: `zones:during(frames:top(5, "duration"))`.
---With keys, such as "thread_id", only inside rows that have the same ones.
---@param other proflua.Table
---@param keys proflua.Columns?
---@return proflua.Table
function Table:during(other, keys) end

---How many rows there are.
---@return integer
function Table:count() end

---Aggregates over all rows, as Lua values: `local calls, own = zones:value("count(), sum(self)")`.
---@param aggregates proflua.Columns
---@param ... any
---@return any ...
function Table:value(aggregates, ...) end

---For a loop: `for row in zones:rows() do print(row.name) end`. A row stays valid afterwards.
---@return fun(): table<string, any>
function Table:rows() end

---All the rows, in a list.
---@return table<string, any>[]
function Table:collect() end

---The names of the columns, in order.
---@return string[]
function Table:columns() end

---Prints every row, in the format that --format chose.
---@param title proflua.Heading?
function Table:print(title) end

---Writes a file, whole or not at all: .csv, .json, .jsonl, .md or .txt.
---@param path string
function Table:save(path) end

---@class proflua.FlameOptions
---@field title? string
---@field subtitle? string
---@field width? integer in pixels
---@field weight? string an expression; else `self`, `weight` or `size`, or 1 for each row
---@field by? string a column, such as "thread", with a tower for each of its values

---A row for each name in the paths or stacks, with its `self` and `total`. Recursion counts once.
---@return proflua.Table
function Table:totals() end

---Draws a flame graph: .svg, .png or .pdf. Options: title, subtitle, width, weight (an expression)
---and by (a column, such as "thread", with a tower for each value).
---@param path string
---@param options proflua.FlameOptions?
function Table:flame(path, options) end

---@class proflua.Info
---@field file string
---@field state "complete"|"live"|"cut"|"damaged"
---@field size integer in bytes
---@field duration integer
---@field source? string the format that it was imported from
---@field program? string
---@field command? string
---@field pid? integer
---@field host? string
---@field recorded? string in UTC, as in ISO 8601
---@field clock? "cpu"|"monotonic"
---@field clock_read_ps? integer what one read of the clock cost, in picoseconds
---@field format string
---@field writer? string
---@field writer_cpu? integer
---@field run_id string
---@field boot_id string
---@field lost integer events
---@field stalled integer how long threads waited for the writer
---@field buffer? integer bytes of ring memory
---@field buffer_peak? integer the most of it that was in use
---@field metadata table<string, string|integer>

---@class proflua.Capture
---@field info proflua.Info
---@field zones proflua.Table
---@field frames proflua.Table
---@field frame_sets proflua.Table
---@field gpu proflua.Table
---@field allocs proflua.Table
---@field counters proflua.Table
---@field messages proflua.Table
---@field bookmarks proflua.Table
---@field tasks proflua.Table
---@field flows proflua.Table
---@field samples proflua.Table
---@field threads proflua.Table
---@field anomalies proflua.Table
---@field losses proflua.Table
---@field stalls proflua.Table
---@field chunks proflua.Table
local Capture = {}

---Lets go of the file, once it has looked for damage, which fails later checks. A `<close>` variable does so too.
function Capture:close() end

---@class proflua.Option
---@field type? "string"|"integer"|"number"|"boolean"|"time"|"size" else the default's, or string
---@field default? any
---@field help? string
---@field short? string one letter
---@field choices? string[]
---@field required? boolean
---@field many? boolean it may be repeated, and its value is a list
---@field position? integer it is a plain word, before the captures
---@field placeholder? string stands for the value in --help

---A label, a value and its unit.
---@alias proflua.Fact { [1]: string, [2]: any, [3]?: string, key?: string, note?: string }

proflua = { version = "" }

---Opens another capture.
---@param path string
---@return proflua.Capture
function proflua.open(path) end

---Declares the script's options, gives it --help, and returns their values:
---`proflua.options{limit = {type = "time", default = "16.7ms", help = "..."}, top = 10}`.
---@param options table<string|integer, proflua.Option|string|number|boolean>
---@return table<string, any>
function proflua.options(options) end

---Makes a table of Lua data: `proflua.table({{name = "a", size = 1}}, {units = {size = "bytes"}})`.
---The option `columns` chooses and orders them.
---@param rows table<string, any>[]
---@param options? { columns?: string[], units?: table<string, string> }
---@return proflua.Table
function proflua.table(rows, options) end

---Records a check. If any fails, proflua exits with 1. `detail` is shown if this one does.
---@param name string
---@param condition boolean?
---@param detail string?
---@return boolean passed
function proflua.check(name, condition, detail) end

---A check that `value` is at most `limit`: a number, or a quantity such as "16.7ms" or "4MiB".
---@param name string
---@param value number?
---@param limit number|string
---@return boolean passed
function proflua.budget(name, value, limit) end

---Lets later checks pass in spite of "loss" (a capture that lost events, or is cut or damaged) or
---"missing" (a filter on a zone or thread name that the capture lacks; these names, or any).
---@param what "loss"|"missing"
---@param ... string
function proflua.allow(what, ...) end

---Prints any value, in the format that --format chose.
---@param value any
---@param title proflua.Heading?
function proflua.print(value, title) end

---Prints labelled values: `proflua.facts("Memory", {{"peak", bytes, "bytes"}, {"blocks", count}})`.
---@param title proflua.Heading?
---@param facts proflua.Fact[]
function proflua.facts(title, facts) end

---Prints a line for people, which CSV and JSON leave out.
---@param text string
function proflua.note(text) end

---A number as tables show it: `proflua.format(1240000, "ns")` is "1.24 ms".
---@param value any
---@param unit string?
---@return string
function proflua.format(value, unit) end

---The number that a quantity stands for: `proflua.quantity("16.7ms")` is 16700000.
---@param text string
---@return number
function proflua.quantity(text) end

---Prints a warning on standard error.
---@param text string
function proflua.warn(text) end

---Ends the script with this message and exit code 2.
---@param text string
function proflua.fail(text) end

---@param topic any a table, or the name of a verb or function
function help(topic) end

capture = Capture ---@type proflua.Capture
captures = {} ---@type proflua.Capture[]
zones, frames, frame_sets, gpu, allocs, counters, messages = Table, Table, Table, Table, Table, Table, Table
bookmarks, threads, anomalies, losses, stalls, chunks = Table, Table, Table, Table, Table, Table
