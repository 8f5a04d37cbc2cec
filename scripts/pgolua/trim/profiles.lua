-- The profiles of a run of `trim`: those whose methods stay, and the one that is carried into the new code.
local Staging = require "pgolua.internal.files.staging"
local core = require "pgolua.core"
local paths = require "pgolua.internal.files.paths"
local profiles = require "pgolua.profile"
local references = require "pgolua.internal.dotnet.references"
local saving = require "pgolua.profile.saving"

---@class pgolua.TrimProfiles
---@field report? table what became of the carried profile, once it is saved
---@field private inputs pgolua.Inputs
---@field private settings pgolua.TrimSettings
---@field private warn fun(message: string)
---@field private roots {items: pgolua.Item[], cause: pgolua.Cause}[]
---@field carried? pgolua.Profile
local TrimProfiles = {}
TrimProfiles.__index = TrimProfiles

local REPORT_KEYS = { "output", "methods", "removed", "moved", "counts_lost", "unresolved" }

---Resolving opens every assembly that the profile names, which lets the pass tell whether that one stays.
---@param path string
---@param program pgolua.Program
---@param settings pgolua.TrimSettings
---@param warn fun(message: string)
---@return pgolua.Profile
function TrimProfiles.open(path, program, settings, warn)
  local locations = {}
  for index, input in ipairs(settings.inputs) do
    locations[index] = paths.folder(input)
  end
  table.move(settings.references, 1, #settings.references, #locations + 1, locations)
  return profiles.open(path, { program = program, references = locations, warn = warn })
end

---@private
---@param path string
function TrimProfiles:add_roots(path)
  local profile <close> = TrimProfiles.open(path, self.inputs.program, self.settings, self.warn)
  local methods, items, ships = profile:locate(self.inputs.program), {}, false
  for entry in profile:entries() do
    local method = entry.executed and methods[entry] or nil
    items[#items + 1], ships = method, ships or method ~= nil and method.module.ships
  end
  local types = profile:generic_types(self.inputs.program)
  table.move(types, 1, #types, #items + 1, items)
  if not ships then
    self.warn(path .. ": no method of this program ran in the profile, so it keeps none")
  end
  self.roots[#self.roots + 1] = { items = items, cause = { kind = "root", name = "it ran in the profile " .. path } }
end

---@param inputs pgolua.Inputs
---@param settings pgolua.TrimSettings
---@param warn fun(message: string)
---@return pgolua.TrimProfiles
function TrimProfiles.new(inputs, settings, warn)
  local self = setmetatable({ inputs = inputs, settings = settings, warn = warn, roots = {} }, TrimProfiles)
  for _, path in ipairs(settings.keep_profiles) do
    self:add_roots(path)
  end
  if settings.profile then
    self.carried = TrimProfiles.open(settings.profile, inputs.program, settings, warn)
  end
  return self
end

---@param marking pgolua.Marking
function TrimProfiles:give_roots(marking)
  for _, root in ipairs(self.roots) do
    for _, item in ipairs(root.items) do
      marking:keep(item, nil, nil, root.cause)
    end
  end
end

---Opens the new assemblies, whose tokens the new profile is to have.
---@private
---@param program pgolua.Program
---@param written pgolua.FileOutput[]
---@return pgolua.Module? named the first of those that were given as inputs
function TrimProfiles:open_written(program, written)
  local named
  for _, output in ipairs(written) do
    local file = output.file
    local number = file.module and not file.satellite_of and program:add(output.target, paths.stem(file.target), true)
    named = named or file.is_named and number
  end
  references.add_for_files(program, self.settings.inputs, self.settings.references)
  return named and program:open(named) or nil
end

---@private
---@param plan pgolua.Plan
---@param written pgolua.FileOutput[]
---@return string bytes
function TrimProfiles:carry(plan, written)
  local settings, profile = self.settings, assert(self.carried)
  local path, report = assert(settings.profile_out), profile:carry(plan) --[[@as table]]
  local program <close> = core.program(settings.jobs)
  local module = self:open_written(program, written)
  local renumbered <close> = profile:copy(program)
  local data, losses
  if saving.format_of(path) == "ibc" then
    data, losses = renumbered:to_ibc(path, module)
  else
    data, losses = renumbered:to_mibc(path, paths.name(path) .. ".dll")
  end
  for _, loss in ipairs(losses) do
    self.warn(("%s loses %s"):format(path, loss))
  end
  report.output, report.methods, report.unresolved = path, #renumbered, renumbered.totals.unresolved
  self.report = core.json.object(report, REPORT_KEYS)
  return data
end

---Saves the carried profile together with the output.
---@param plan pgolua.Plan
---@param written pgolua.FileOutput[] where the new files are for now
---@param commit fun() puts those in place
function TrimProfiles:save(plan, written, commit)
  local guarded = { self.settings.profile, table.unpack(self.settings.keep_profiles) }
  guarded[#guarded + 1] = paths.is_file(self.settings.native or "") and self.settings.native or nil
  for _, file in ipairs(self.inputs.files) do
    guarded[#guarded + 1] = file.source
  end
  Staging.save(self.settings.profile_out, self:carry(plan, written), guarded, commit)
end

return TrimProfiles
