-- Trims a .NET program: folds what is constant, removes what nothing then uses, and writes the rest again.
local Command = require "pgolua.command"
local trim = require "pgolua.trim"

local command = Command.new("trim", "Fold constants and feature switches in .NET assemblies, and remove the dead code.")
local parser = command.parser
parser:argument("input", "An application, by its .dll or its folder, or a library."):args "+"
parser:option("-o --output", "The folder to write.", "trimmed"):argname "DIR"
trim.add_options(command)
parser:option("--profile", "A profile of the input, to carry over to the output."):argname "FILE"
parser:option("--profile-out", "Where that goes: NAME.mibc or NAME.ibc."):argname "FILE"
parser:mutex(
  parser:option("--why", "Print what keeps an item, and write nothing."):argname("SELECTOR"):count "*",
  parser:flag("--retained", "Rank methods, types and assemblies by what would go with each, and write nothing."),
  parser:flag("--what-if", "Rank the switches by what flipping each would save, and write nothing."),
  parser:flag("--dry-run", "Show what each rule matches and saves, and write nothing.")
)
command:add_top "With --retained: rows to show in each list of the text, or 'all' (default: 20)."
parser:flag("--diff", "With --dry-run: show the IL before and after.")
parser:flag("-v --verbose", "List every file and method that changed.")
local options = command:parse({ ... }, { variants = { "--why", "--retained", "--what-if" } })
if options.diff and not options.dry_run then
  command:refuse "--diff needs --dry-run"
elseif options.top and not options.retained then
  command:refuse "--top needs --retained"
end

local settings = trim.read_options(command)
settings.inputs, settings.output = options.input, options.output
settings.profile, settings.profile_out = options.profile, options.profile_out
settings.verbose = options.verbose or options.format ~= "text"
settings.explain, settings.retained = options.why[1] ~= nil, options.retained
local misuse = trim.check(settings)
local question = settings.explain and "--why" or settings.retained and "--retained"
if misuse or (question and settings.mode == "fold") then
  command:refuse(misuse or question .. " has nothing to tell in fold mode, which keeps every member")
end

if question or options.what_if then
  settings.compile, settings.crossgen = nil, nil -- these write nothing, so they need no compiler
end

local result <close> = trim.run(settings)
if question then
  collectgarbage("incremental", 400) -- an answer may have a million tables, and nearly all last until it is printed
end
if options.why[1] then
  return command:finish(result:why(table.unpack(options.why)), trim.why_lines)
elseif options.retained then
  return command:finish(result:retained(), function(report)
    return trim.retained_lines(report, options.top)
  end)
elseif options.what_if then
  return command:finish(result:what_if(), trim.what_if_lines)
end

command.context.findings = result.findings
if result.has_errors and options.format == "sarif" then
  io.write(command:render {}) -- the log is wanted most when the run fails
end
result:print_warnings()
if options.dry_run and result.has_errors then
  error("a real run would write nothing, since --warnaserror makes errors of these warnings", 0)
elseif options.dry_run then
  return command:finish(result:preview { diff = options.diff }, trim.preview_lines)
end
command:finish(result:write(), trim.summary_lines)
