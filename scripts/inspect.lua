-- Lists the methods of assemblies, with their IL and basic blocks, or counts them.
local Command = require "pgolua.command"
local report = require "pgolua.report"
local stats = require "pgolua.stats"

local command = Command.new("inspect", "List the methods, IL and basic blocks of .NET assemblies, or count them.")
local parser = command.parser
parser:argument("file", "An application, a folder, a single-file bundle or a library."):args "+"
parser:flag("--alone", "Take an application's .dll by itself, without the rest of its folder.")
parser:option("--method", "Only the methods that this selector names."):argname("SELECTOR"):count "*"
parser:flag("--il", "Show locals, exception regions and instructions.")
parser:flag("--blocks", "Show basic blocks and the edges between them.")
parser:flag("--native", "Show ReadyToRun code: its bytes by method and by block, and what was inlined.")
parser:flag("--summary", "Count types, methods, bodies, instructions, regions and blocks.")
parser:option("--profile", "With --blocks: how often each block and edge ran."):argname "FILE"
parser:flag("--dead", "With --blocks: mark those that folding removes. DOT always does.")
parser:option("--rules", "Rules to fold by, as for trim; implies --dead."):argname("F.lua"):count "*"
local options = command:parse({ ... }, { variants = { "--blocks" } })
if not options.blocks and (options.profile or options.dead or options.rules[1]) then
  command:refuse "--profile, --dead and --rules need --blocks"
end

local settings = {
  alone = options.alone,
  methods = options.method,
  il = options.il,
  blocks = options.blocks,
  native = options.native,
  summary = options.summary,
  profile = options.profile,
  dead = options.dead or options.format == "dot",
  rules = options.rules,
  jobs = options.jobs,
  warn = command:warner(),
}
if options.format == "text" or options.format == "json" then
  collectgarbage "generational" -- each method's tables are garbage as soon as it is printed
  report.print_listing(options.file, options.format, settings)
  stats.phase "list"
  return command:print_stats()
end
local listing = report.inspect(options.file, settings)
stats.phase "read"
command:finish(listing, report.listing_lines)
