-- `pgo.profile`: profiles from files of any format. stubs/profile.lua describes the classes.
local core = require "pgolua.core"
local traces = require "pgolua.trace"

local profiles = { new = core.new_profile }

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
    or core.read_profile(path)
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

return profiles
