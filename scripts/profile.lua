-- Shows, merges, compares and converts profiles: MIBC files, IBC data and traces.
local Command = require "pgolua.command"
local Sources = require "pgolua.profile.sources"
local listing = require "pgolua.profile.listing"
local pgo = require "pgolua"
local policy = require "pgolua.policy"
local record = require "pgolua.profile.record"
local saving = require "pgolua.profile.saving"

local command = Command.new("profile", "Record, show, merge, compare and convert profiles of .NET programs.")
local parser, warn = command.parser:command_target "action", command:warner()

---@param name string
---@param description string
---@param count integer|string how many files it takes
---@return any
local function define(name, description, count)
  local action = parser:command(name, description)
  action:argument("file", "A MIBC file, an assembly with IBC data, a bare .ibc file, or a .nettrace."):args(count)
  if count == "*" then
    action
      :option("--scenario", "A profile that becomes one bit of the mask; up to 32 names.")
      :argname("NAME=FILE")
      :count("*")
      :convert(Sources.parse_scenario)
  end
  action:option("--assembly", "An assembly that was profiled; IBC data is written for it."):argname("FILE"):count "*"
  action:option("--reference", "A folder or assembly to resolve methods against."):argname("PATH"):count "*"
  action
    :option("--policy", "A Lua file, or startup[:NAME], common, any_of:NAME,... or budget:BYTES. Several run in turn.")
    :argname("F.lua")
    :count "*"
  return action
end

---@param action any
---@return any
local function define_output(action)
  action
    :option("-o --output", "NAME.mibc, NAME.ibc, or NAME.dll for a copy of the assembly with the profile in it.")
    :argname("FILE")
    :count(1)
  action:flag("--bare", "Write MIBC without the zip around it.")
  action:flag("--verbose", "Also list what was odd about the inputs.")
  return action
end

local show = define("show", "List a profile's scenarios and methods. Several files are merged first.", "*")
show:flag("--summary", "Leave out the methods.")
show:flag("--counts", "Also list callees, counts and histograms; with --assembly, the solved flow too.")
show:flag("--verbose", "Also list what was odd about the inputs.")
define_output(define("merge", "Add profiles up into one.", "*"))
define("diff", "List the methods that were added, removed or changed from the first profile to the second.", 2)
local convert = define_output(define("convert", "Write a profile in another format, and say what that loses.", "*"))
convert:flag("--strip", "Write a copy of the assembly without its IBC data.")
record.define(parser:command("record", "Run a program, and save the profile of every .NET process that it starts."))
local options = command:parse { ... }

if options.action == "record" then
  return record.run(command, options)
end

if #options.file + #(options.scenario or {}) == 0 then
  command:refuse "name a profile: FILE, or --scenario NAME=FILE"
elseif options.output and not saving.format_of(options.output) then
  command:refuse(("the output's name must end in .mibc, .ibc, .dll or .exe, and '%s' does not"):format(options.output))
elseif
  options.strip and (#options.file ~= 1 or #options.scenario > 0 or saving.format_of(options.output) ~= "assembly")
then
  command:refuse "--strip takes one assembly, and an output that ends in .dll or .exe"
end

if options.strip and options.policy[1] then
  command:refuse "--strip leaves no profile for a policy"
end

local policies, tallies = {}, {}
for index, name in ipairs(options.policy) do
  policies[index] = policy.load(name)
end
local sources <close> = Sources.open(options, warn, options.action == "show")
command:step "read"

---@param profile pgolua.Profile
---@return pgolua.Profile
local function apply_policies(profile)
  for index, each in ipairs(policies) do
    tallies[index] = listing.policy(options.policy[index], (each:apply(profile, sources.program)))
  end
  return profile
end

if options.action == "diff" then
  local difference = require "pgolua.profile.difference"
  local before, after = apply_policies(sources:profile(1)), apply_policies(sources:profile(2))
  return command:finish(difference.between(before, after), difference.lines)
end

local profile = options.strip and pgo.profile.new() or sources:merged()
command:step "merge"
if options.action == "show" then
  -- What never ran is a fact of the recording, whatever a policy then drops.
  local coverage = sources.program and require("pgolua.profile.coverage").of(profile, sources.program)
  local report = listing.describe(apply_policies(profile), options, sources.program)
  report.coverage, report.policies = coverage, tallies[1] and tallies
  return command:finish(report, listing.lines)
end
apply_policies(profile)

if not sources.module and saving.format_of(options.output) == "assembly" then
  command:refuse "name the one assembly to copy, with --assembly"
end
local losses = options.strip and pgo.profile.strip(sources.module, options.output)
  or profile:save(options.output, { module = sources.module, bare = options.bare, inputs = sources.paths })
command:step "write"
for _, loss in ipairs(losses) do
  warn(("%s loses %s"):format(options.output, loss))
end
local report = listing.describe(profile, { summary = true, verbose = options.verbose })
report.format, report.output, report.losses = saving.format_of(options.output), options.output, losses
report.policies = tallies[1] and tallies
command:finish(report, listing.lines)
