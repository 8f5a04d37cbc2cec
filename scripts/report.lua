-- Says where the bytes of a build are, how they changed since another, and whether they keep within a budget.
local Command = require "pgolua.command"
local report = require "pgolua.report"
local stats = require "pgolua.stats"
local trim = require "pgolua.trim"

local command = Command.new("report", "Show where the bytes are, by assembly, namespace, type and method.")
local parser = command.parser
parser:argument("input", "An application, a folder, a single-file bundle, a library or a .nupkg."):args "+"
parser:flag("--alone", "Take an application's .dll by itself, without the rest of its folder.")
parser
  :option("--by", "How far to break it down (default: assembly; type for one assembly; method in HTML).")
  :choices(report.DEPTHS)
command:add_top("Rows to show in text and Markdown, or 'all'.", "25")
parser:option("--against", "An earlier build to compare with, or its report as JSON."):argname("OTHER"):count "*"
parser:option("--profile", "A profile or trace, to tell hot, cold and never run."):argname "FILE"
parser
  :option("--budget", "Fail past a size (8MB) or a growth (+50kB, +2%); with NAME=, of each such assembly.")
  :argname("LIMIT")
  :count("*")
  :convert(report.parse_budget)
parser:option("-o --output", "Write to a file, whose extension also picks the format."):argname "FILE"
parser:flag("--no-causes", "Leave out of the HTML what keeps each item, and so trim nothing.")
trim.add_options(command, "--mode", "--assume", "--rules", "--feature")
local options = command:parse({ ... }, { report_file = "output" })
for _, limit in ipairs(options.budget) do
  if limit.is_growth and not options.against[1] then
    command:refuse(("--budget %s limits growth, and so needs --against"):format(limit.text))
  end
end
local settings = trim.read_options(command)
local says_how = options.mode ~= "auto" or options.assume[1] or options.rules[1] or options.feature[1]
if says_how and (options.no_causes or options.alone or not command.format.shows_causes) then
  command:refuse "--mode, --assume, --rules and --feature are for the causes in the HTML report of an application"
end
settings.warn = nil -- they are about a trim that is not written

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

-- The sizes are worth having even when the trim fails, unless the command line has said how to trim.
if command.format.shows_causes and not (options.no_causes or options.alone) then
  local ran, causes, reason = pcall(report.causes, options.input, settings)
  if says_how and not (ran and causes) then
    error(ran and "cannot show what keeps each item, since " .. reason or causes, 0)
  elseif not ran then
    command:warner()("the report does not say what keeps each item: " .. tostring(causes))
  end
  command.context.causes = ran and causes or nil
  table.move(options.rules, 1, #options.rules, #files_read + 1, files_read)
end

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
