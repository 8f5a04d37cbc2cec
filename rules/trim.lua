-- Trims a .NET program: folds what is constant, removes what nothing then uses, and writes the rest again.
local Command = require "pgolua.command"
local trim = require "pgolua.trim"

local command = Command.new("trim", "Fold constants and feature switches in .NET assemblies, and remove the dead code.")
local parser = command.parser
parser:argument("input", "An application's .dll, which brings its whole folder, or a library."):args "+"
parser:option("-o --output", "The folder to write.", "trimmed"):argname "DIR"
parser
  :option("--mode", "auto: what is safe. full: all. partial: what is marked trimmable. fold: only blocks.", "auto")
  :choices { "auto", "fold", "partial", "full" }
parser:option("--assume", "Promise no-plugins, or no-framework-names."):argname("ANSWER"):count "*"
parser:option("--rules", "A Lua file of rules."):argname("F.lua"):count "*"
parser:option("--substitutions", "A file of ILLink's substitution XML."):argname("F.xml"):count "*"
parser:option("--descriptor", "A file of ILLink's descriptor XML."):argname("F.xml"):count "*"
parser:option("--link-attributes", "A file of ILLink's link-attribute XML."):argname("F.xml"):count "*"
parser:option("--feature", "Set a switch."):argname("NAME=true|false"):count "*"
parser:option("--target", "Fold platform checks for one platform."):argname("RID")
parser:option("--reference", "A folder of assemblies to resolve against."):argname("DIR"):count "*"
parser:option("--native", "Which ReadyToRun code stays: keep (all that can), none, or a profile's."):argname "WHICH"
parser:option("--policy", "Chooses from that profile, as for `pgolua profile`."):argname("POLICY"):count "*"
parser:flag("--compile", "Run crossgen2 on what has no native code: whole, or that profile's methods.")
parser:option("--crossgen", "The crossgen2 to run, in place of the NuGet cache's."):argname "PATH"
parser:option("--keep-profile", "Keep every method that ran in a profile."):argname("FILE"):count "*"
parser:option("--profile", "A profile of the input, to carry over to the output."):argname "FILE"
parser:option("--profile-out", "Where that goes: NAME.mibc or NAME.ibc."):argname "FILE"
parser:option("--nowarn", "Hide these warnings."):argname("CODES"):count("*")
parser:option("--warnaserror", "Fail on these, or on all."):argname("[CODES]"):count("*")
parser:mutex(
  parser:option("--why", "Print what keeps an item, and write nothing."):argname("SELECTOR"):count "*",
  parser:flag("--what-if", "Rank the switches by what flipping each would save, and write nothing.")
)
parser:flag("--no-infer", "Take constants only from rules, not from method bodies.")
parser:flag("--rewrite-all", "Rewrite even the assemblies in which nothing changed.")
parser:flag("-v --verbose", "List every file and method that changed.")

-- A bare --warnaserror gets its value, so that it cannot take an input for one.
local arguments = { ... }
for index, argument in ipairs(arguments) do
  local following = arguments[index + 1] or ""
  if argument == "--warnaserror" and following ~= "all" and not following:find "^IL%d[IL%d,; ]*$" then
    arguments[index] = "--warnaserror=all"
  end
end
local options = command:parse(arguments, { variants = { "--why", "--what-if" } })

local features = {}
for _, text in ipairs(options.feature) do
  local name, word = text:match "^(.+)=%s*(%a+)%s*$"
  local value = ({ ["true"] = true, ["false"] = false })[(word or ""):lower()]
  if value == nil then
    command:refuse(("--feature takes NAME=true or NAME=false, not '%s'"):format(text))
  end
  features[name] = value
end

local settings = {
  inputs = options.input,
  output = options.output,
  mode = options.mode,
  assume = options.assume,
  rules = options.rules,
  features = features,
  target = options.target,
  references = options.reference,
  substitutions = options.substitutions,
  descriptors = options.descriptor,
  link_attributes = options.link_attributes,
  native = options.native,
  policies = options.policy,
  compile = options.compile,
  crossgen = options.crossgen,
  keep_profiles = options.keep_profile,
  profile = options.profile,
  profile_out = options.profile_out,
  nowarn = options.nowarn,
  warnaserror = options.warnaserror,
  infer = not options.no_infer,
  rewrite_all = options.rewrite_all,
  verbose = options.verbose or options.format ~= "text",
  explain = options.why[1] ~= nil,
  jobs = options.jobs,
  warn = command:warner(),
}
local misuse = trim.check(settings)
if misuse or (settings.explain and settings.mode == "fold") then
  command:refuse(misuse or "--why has nothing to tell in fold mode, which keeps every member")
end

if settings.explain or options.what_if then
  settings.compile, settings.crossgen = nil, nil -- these write nothing, so they need no compiler
end

local result <close> = trim.run(settings)
if options.why[1] then
  return command:finish(result:why(table.unpack(options.why)), trim.why_lines)
elseif options.what_if then
  return command:finish(result:what_if(), trim.what_if_lines)
end

command.context.findings = result.findings
if result.has_errors and options.format == "sarif" then
  io.write(command:render {}) -- the log is wanted most when the run fails
end
result:print_warnings()
command:finish(result:write(), trim.summary_lines)
