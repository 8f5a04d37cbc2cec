-- Trims a .NET program: folds what is constant, removes what nothing then uses, and writes the rest again.
local Command = require "pgolua.command"
local Inputs = require "pgolua.trim.inputs"
local Job = require "pgolua.trim.job"
local Switches = require "pgolua.trim.switches"
local auto = require "pgolua.trim.auto"
local output = require "pgolua.trim.output"
local summary = require "pgolua.trim.summary"
local target = require "pgolua.trim.target"
local warnings = require "pgolua.trim.warnings"

local command = Command.new("trim", "Fold constants and feature switches in .NET assemblies, and remove the dead code.")
local parser, warn = command.parser, command:warner()
parser:argument("input", "An application's .dll, which brings its whole folder, or a library."):args "+"
parser:option("-o --output", "The folder to write.", "trimmed"):argname "DIR"
parser
  :option("--mode", "full: trim all. partial: what is marked trimmable. fold: only blocks. auto: full if safe.", "auto")
  :choices { "auto", "fold", "partial", "full" }
parser:option("--rules", "A Lua file of rules."):argname("F.lua"):count "*"
parser:option("--substitutions", "A file of ILLink's substitution XML."):argname("F.xml"):count "*"
parser:option("--descriptor", "A file of ILLink's descriptor XML."):argname("F.xml"):count "*"
parser:option("--link-attributes", "A file of ILLink's link-attribute XML."):argname("F.xml"):count "*"
parser:option("--feature", "Set a switch."):argname("NAME=true|false"):count("*"):convert(Switches.parse_option)
parser:option("--target", "Fold platform checks for one platform."):argname("RID"):convert(target.parse)
parser:option("--reference", "A folder of assemblies to resolve against."):argname("DIR"):count "*"
parser:option("--keep-profile", "Keep every method that ran in a profile."):argname("FILE"):count "*"
parser:option("--profile", "A profile of the input, to carry over to the output."):argname "FILE"
parser:option("--profile-out", "Where that goes: NAME.mibc or NAME.ibc."):argname "FILE"
parser:option("--nowarn", "Hide these warnings."):argname("CODES"):count("*"):convert(warnings.parse_option)
parser:option("--warnaserror", "Fail on these, or on all."):argname("[CODES]"):count("*"):convert(warnings.parse_option)
parser:mutex(
  parser:option("--why", "Print what keeps an item, and write nothing."):argname("SELECTOR"):count "*",
  parser:flag("--what-if", "Rank the switches by what flipping each would save, and write nothing.")
)
parser:flag("--no-infer", "Take constants only from rules, not from method bodies.")
parser:flag("--rewrite-all", "Rewrite even the assemblies in which nothing changed.")
parser:flag("-v --verbose", "List every file and method that changed.")
local options = command:parse(warnings.complete { ... }, { variants = { "--why", "--what-if" } })
local mode = options.mode == "auto" and "full" or options.mode
if options.why[1] and mode == "fold" then
  command:refuse "--why has nothing to tell in fold mode, which keeps every member"
end
local Profiles = (options.profile or options.profile_out or options.keep_profile[1]) and require "pgolua.trim.profiles"
local misuse = Profiles and Profiles.misuse(options)
if misuse then
  command:refuse(misuse)
end

local rules = require("pgolua.rules").load(options.rules)
local inputs <close> = Inputs.open(options.input, options, warn)
local job = Job.new(inputs, rules, options)
job.profiles = Profiles and Profiles.new(job, warn)
command:step "open"

local question = options.why[1] and require "pgolua.trim.why" or options.what_if and require "pgolua.trim.what_if"
if question then
  return command:finish(question.report(job, mode), question.lines)
end

local pass = job:run(mode)
local findings = warnings.of(pass, options)
command.context.findings = findings
command:step(mode)

-- Rather than break a program, `auto` only folds it.
local obstacles = options.mode == "auto" and not findings.has_errors and auto.obstacles(pass, findings, inputs) or {}
local fallback = obstacles[1] and { obstacles = obstacles, bytes_after = output.measure(job, pass) } or nil
if fallback then
  pass.folding.plan:close()
  pass = job:run "fold"
  findings = warnings.of(pass, options)
  command:step "fold"
end
if findings.has_errors and options.format == "sarif" then
  io.write(command:render {}) -- the log is wanted most when the run fails
end
warnings.print(findings, warn)

local outcomes = output.write(job, pass, warn)
command:step "write"

local report = summary.new(outcomes, pass, findings, fallback, command)
report.profile = job.profiles and job.profiles.report
command:finish(report, require "pgolua.trim.summary_text")
