-- `pgo.profile`: profiles from files of any format. stubs/profile.lua describes the classes.
local core = require "pgolua.core"
local traces = require "pgolua.trace"

local profiles = {}

---An empty profile.
---@type fun(): pgolua.Profile
profiles.new = core.new_profile

---An entry's flags, as IBC data has them. Other bits pass through untouched.
profiles.CODE_READ, profiles.RUN_ONCE, profiles.RUN_NEVER = 0x1, 0x4, 0x8
---The mask of an entry that no one gave any scenario.
profiles.ALL = 0xFFFFFFFF

---Reads a MIBC file, zipped or bare; an assembly, whose profile is empty unless it holds IBC data; a bare `.ibc` file;
---or a `.nettrace`. The contents decide, not the name. With `program`, the result is as `profile:copy` gives it.
---@param path string
---@param options? pgolua.OpenOptions
---@return pgolua.Profile
function profiles.open(path, options)
  options = options or {}
  local profile = traces.is_trace(path) and require("pgolua.profile.trace").open(path, options)
    or core.read_profile(path, nil, options.jobs)
  if not options.program then
    return profile
  end
  local unbound <close> = profile
  return unbound:copy(options.program)
end

---@param profile pgolua.Profile
---@param program pgolua.Program
---@return pgolua.Resolution
function core.classes.profile.resolve(profile, program)
  local methods, entries, unresolved = profile:locate(program), {}, {}
  for entry in profile:entries() do
    local method = methods[entry]
    if method then
      entries[method] = entries[method] or {}
    end
    table.insert(method and entries[method] or unresolved, entry)
  end
  return { methods = methods, entries = entries, unresolved = unresolved }
end

function core.classes.profile.save(...)
  return require("pgolua.profile.saving").save(...)
end

---Writes a copy of an assembly without its IBC data, and a PDB for it if the assembly has one beside it.
---@param module pgolua.Module
---@param path string
---@return string[] losses what else the copy lacks
function profiles.strip(module, path)
  return require("pgolua.profile.saving").rewrite(module, nil, path, {})
end

---The format that `save` would write under a name.
---@param path string
---@return pgolua.ProfileFormat?
function profiles.format_of(path)
  return require("pgolua.profile.saving").format_of(path)
end

---@class pgolua.SourceOptions
---@field scenarios? {scenario: string, path: string}[] more files, each for the scenario that it names
---@field assemblies? string[] what was profiled: applications, folders, single-file bundles or libraries
---@field alone? boolean an application's `.dll` stands for itself, and not for its folder
---@field references? string[] more folders or assemblies to resolve against
---@field as_stored? boolean with neither of those, do not resolve against the assemblies among the files
---@field jobs? integer
---@field warn? fun(message: string) by default, warnings go to stderr

---Reads several profiles, and opens the assemblies that they are resolved against.
---@param files string[] of any format that `open` reads
---@param options? pgolua.SourceOptions
---@return pgolua.ProfileSources
function profiles.open_all(files, options)
  return require("pgolua.profile.sources").open(files, options or {})
end

---@class pgolua.RecordOptions
---@field scenario string what the run stands for, such as "startup"
---@field mode? pgolua.RecordingMode "methods" by default
---@field output? string a `.mibc` file; by default it is named after the scenario
---@field keep_traces? string a folder to keep the traces in
---@field to_stderr? boolean send the program's standard output to stderr
---@field jobs? integer
---@field warn? fun(message: string) by default, warnings go to stderr

---@class pgolua.Recorded
---@field output string
---@field scenario string
---@field mode pgolua.RecordingMode
---@field processes integer
---@field methods integer
---@field counted integer methods with block counts
---@field samples integer
---@field traces string[] those that were kept

---Runs a program, and saves one profile of every .NET process that it starts. It is an error if it starts none.
---@param program string[] and its arguments
---@param options pgolua.RecordOptions
---@return pgolua.Recorded
---@return string? failure how the program failed, if it did; the profile then holds what ran until then
function profiles.record(program, options)
  return require("pgolua.profile.record").run(program, options)
end

---What of a program never ran, by a profile, and which entries no longer fit it.
---@param profile pgolua.Profile
---@param program pgolua.Program to which this attaches the profile
---@return pgolua.Coverage
function profiles.coverage(profile, program)
  return require("pgolua.profile.coverage").of(profile, program)
end

---@alias pgolua.ProfileOrder
---| "weight" the heaviest first
---| "count" by the count of its most run block or edge
---| "order" as they first ran
---| "name"

---@class pgolua.DescribeOptions
---@field methods? string[] selectors; all methods by default
---@field sort? pgolua.ProfileOrder by default the profile's own order, or with `top` the hottest first
---@field top? integer list only so many methods
---@field blocks? boolean add block and edge counts; with `program`, the solved flow and its source lines
---@field warn? fun(message: string) by default, warnings go to stderr
---@field summary? boolean leave out the methods
---@field counts? boolean add callees, counts and histograms
---@field verbose? boolean add what was odd about the inputs
---@field program? pgolua.Program to which the profile is attached; `counts` then adds the solved flow
---@field coverage? pgolua.Coverage to include
---@field policies? pgolua.PolicyTally[] to include, each with its `name`

---A profile as plain data.
---@param profile pgolua.Profile
---@param options? pgolua.DescribeOptions
---@return table description what `pgolua profile show` prints as JSON
function profiles.describe(profile, options)
  return require("pgolua.profile.listing").describe(profile, options or {})
end

---What `describe` gave, as lines of text.
---@param description table
---@return string[]
function profiles.description_lines(description)
  return require("pgolua.profile.listing").lines(description)
end

---The methods that were added, removed or changed from one profile to another.
---@param old pgolua.Profile
---@param new pgolua.Profile
---@return table difference what `pgolua profile diff` prints as JSON
function profiles.diff(old, new)
  return require("pgolua.profile.difference").between(old, new)
end

---What `diff` gave, as lines of text.
---@param difference table
---@return string[]
function profiles.diff_lines(difference)
  return require("pgolua.profile.difference").lines(difference)
end

return profiles
