-- Says where the bytes of a build are, how they changed since another, and whether they keep within a budget.
local Command = require "pgolua.command"
local report = require "pgolua.report"
local stats = require "pgolua.stats"

local command = Command.new("report", "Show where the bytes are, by assembly, namespace, type and method.")
local parser = command.parser
parser:argument("input", "An application, a folder, a single-file bundle, a library or a .nupkg."):args "+"
parser:flag("--alone", "Take an application's .dll by itself, without the rest of its folder.")
parser
  :option("--by", "How far to break it down (default: assembly; type for one assembly; method in HTML).")
  :choices(report.DEPTHS)
parser:option("--top", "Rows to show in text and Markdown, or 'all'.", "25"):argname("N"):convert(function(text)
  local count = text == "all" and math.maxinteger or math.tointeger(tonumber(text))
  return count and count > 0 and count or nil, ("--top takes a whole number above zero or 'all', not '%s'"):format(text)
end)
parser:option("--against", "An earlier build to compare with."):argname("OTHER"):count "*"
parser:option("--profile", "A profile or trace, to tell hot, cold and never run."):argname "FILE"
parser
  :option("--budget", "Fail past this size (8MB), or this growth since --against (+50kB, +2%).")
  :argname("LIMIT")
  :count("*")
  :convert(report.parse_budget)
parser:option("-o --output", "Write to a file, whose extension also picks the format."):argname "FILE"
local options = command:parse({ ... }, { report_file = "output" })
for _, limit in ipairs(options.budget) do
  if limit.is_growth and not options.against[1] then
    command:refuse(("--budget %s limits growth, and so needs --against"):format(limit.text))
  end
end

local result, files_read = report.measure(options.input, {
  by = options.by or command.format.depth,
  alone = options.alone,
  against = options.against[1] and options.against,
  profile = options.profile,
  jobs = options.jobs,
  warn = command:warner(),
})
local excesses = report.check_budgets(result, options.budget)
stats.phase "measure"

local function to_lines()
  return report.size_lines(result, options.top)
end
if options.output then
  command:save(options.output, result, to_lines, files_read)
else
  command:finish(result, to_lines)
end
if excesses[1] then
  io.stdout:flush()
  error("over budget: " .. table.concat(excesses, "; "), 0)
end
