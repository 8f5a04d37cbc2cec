-- Shows, merges, compares and converts profiles: MIBC files, IBC data and traces.
local Command = require "pgolua.command"
local policy = require "pgolua.policy"
local profiles = require("pgolua").profile
local stats = require "pgolua.stats"

local command = Command.new("profile", "Record, show, merge, compare and convert profiles of .NET programs.")
local parser, warn = command.parser:command_target "action", command:warner()

---@param text string
---@return {scenario: string, path: string}?, string?
local function parse_scenario(text)
  local name, path = text:match "^%s*([^=]-)%s*=(.+)$"
  if not name or name == "" then
    return nil, ("--scenario takes NAME=FILE, not '%s'"):format(text)
  end
  return { scenario = name, path = path }
end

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
      :convert(parse_scenario)
  end
  action:option("--assembly", "The application, folder, bundle or library that was profiled."):argname("PATH"):count "*"
  action:flag("--alone", "Take an application's .dll by itself, without the rest of its folder.")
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
show:option("--method", "Only the methods that this selector names."):argname("SELECTOR"):count "*"
show:option("--sort", "The order of the methods."):choices { "weight", "count", "order", "name" }
show:option("--top", "Only the first N methods; by default, the hottest."):argname("N"):convert(function(text)
  local count = math.tointeger(tonumber(text))
  return count and count > 0 and count or nil, ("--top takes a whole number above zero, not '%s'"):format(text)
end)
show:flag("--blocks", "Also list block counts; with --assembly, every block and its source line.")
show:flag("--counts", "Also list callees, counts and histograms; with --assembly, the solved flow too.")
show:flag("--verbose", "Also list what was odd about the inputs.")
define_output(define("merge", "Add profiles up into one.", "*"))
define("diff", "List the methods that were added, removed or changed from the first profile to the second.", 2)
local convert = define_output(define("convert", "Write a profile in another format, and say what that loses.", "*"))
convert:flag("--strip", "Write a copy of the assembly without its IBC data.")
local record = parser:command("record", "Run a program, and save the profile of every .NET process that it starts.")
record:argument("program", "The program and its arguments, after --."):argname("COMMAND"):args "+"
record:option("--scenario", "What this run stands for, such as startup."):argname("NAME"):count(1)
record:mutex(
  record:flag("--twice", "Run the program again untraced, and leave out the methods that only tracing ran."),
  record:flag("--counts", "Count every block exactly. The program runs unoptimized."),
  record:flag("--samples", "Sample stacks, for weights and callees. The program runs as it normally does.")
)
record:option("-o --output", "Where to save the profile (default: NAME.mibc)."):argname "FILE"
record:option("--keep-traces", "Keep the traces there, with what `pgolua symbolize` needs."):argname "DIR"
local options = command:parse { ... }

---@param recorded pgolua.Recorded
---@return string[]
local function recording_lines(recorded)
  local facts = { recorded.methods .. " methods" }
  if recorded.mode == "counts" then
    facts[#facts + 1] = recorded.counted .. " with counts"
  elseif recorded.mode == "samples" then
    facts[#facts + 1] = recorded.samples .. " samples"
  end
  if recorded.processes > 1 then
    facts[#facts + 1] = recorded.processes .. " processes"
  end
  return { ("%s: %s"):format(recorded.output, table.concat(facts, ", ")), table.unpack(recorded.traces) }
end

if options.action == "record" then
  if options.output and profiles.format_of(options.output) ~= "mibc" then
    local complaint = "the output's name must end in .mibc, and '%s' does not; convert it afterwards"
    command:refuse(complaint:format(options.output))
  end
  local recorded, failure = profiles.record(options.program, {
    scenario = options.scenario,
    mode = options.counts and "counts" or options.samples and "samples" or options.twice and "twice" or "methods",
    output = options.output,
    keep_traces = options.keep_traces,
    to_stderr = options.format ~= "text",
    jobs = options.jobs,
    warn = warn,
  })
  recorded.warnings = command.warnings ---@diagnostic disable-line: inject-field
  command:finish(recorded, recording_lines)
  if failure then
    error(("%s %s; %s holds what ran until then"):format(options.program[1], failure, recorded.output), 0)
  end
  return
end

if #options.file + #(options.scenario or {}) == 0 then
  command:refuse "name a profile: FILE, or --scenario NAME=FILE"
elseif options.output and not profiles.format_of(options.output) then
  command:refuse(("the output's name must end in .mibc, .ibc, .dll or .exe, and '%s' does not"):format(options.output))
elseif
  options.strip and (#options.file ~= 1 or #options.scenario > 0 or profiles.format_of(options.output) ~= "assembly")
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
local sources <close> = profiles.open_all(options.file, {
  scenarios = options.scenario,
  assemblies = options.assembly,
  alone = options.alone,
  references = options.reference,
  as_stored = options.action == "show",
  jobs = options.jobs,
  warn = warn,
})
stats.phase "read"

---@param profile pgolua.Profile
---@return pgolua.Profile
local function apply_policies(profile)
  for index, each in ipairs(policies) do
    tallies[index] = each:apply(profile, sources.program)
    tallies[index].name = options.policy[index]
  end
  return profile
end

if options.action == "diff" then
  local before, after = apply_policies(sources:profile(1)), apply_policies(sources:profile(2))
  return command:finish(profiles.diff(before, after), profiles.diff_lines)
end

local profile = options.strip and profiles.new() or sources:merged()
stats.phase "merge"
if options.action == "show" then
  -- What never ran is a fact of the recording, whatever a policy then drops.
  local coverage = sources.program and profiles.coverage(profile, sources.program)
  local report = profiles.describe(apply_policies(profile), {
    summary = options.summary,
    methods = options.method,
    sort = options.sort,
    top = options.top,
    blocks = options.blocks,
    warn = warn,
    counts = options.counts,
    verbose = options.verbose,
    program = sources.program,
    coverage = coverage,
    policies = tallies,
  })
  return command:finish(report, profiles.description_lines)
end
apply_policies(profile)

if not sources.module and profiles.format_of(options.output) == "assembly" then
  command:refuse "name the one assembly to copy, with --assembly"
end
local losses = options.strip and profiles.strip(sources.module, options.output)
  or profile:save(
    options.output,
    { module = sources.module, bare = options.bare, inputs = sources.paths, jobs = options.jobs }
  )
stats.phase "write"
for _, loss in ipairs(losses) do
  warn(("%s loses %s"):format(options.output, loss))
end
local report = profiles.describe(profile, { summary = true, verbose = options.verbose, policies = tallies })
report.format, report.output, report.losses = profiles.format_of(options.output), options.output, losses
command:finish(report, profiles.description_lines)
