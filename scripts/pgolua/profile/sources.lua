-- Several profiles read together: their files, their scenarios, and the assemblies that they are resolved against.
local paths = require "pgolua.internal.files.paths"
local pgo = require "pgolua"
local references = require "pgolua.internal.dotnet.references"

local SCENARIO_LIMIT = 32

---@class pgolua.ProfileSource
---@field path string
---@field scenario? string
---@field profile pgolua.Profile

---Profile files that were read together. It can be `<close>`, which closes its program.
---@class pgolua.ProfileSources
---@field list pgolua.ProfileSource[] private to this folder
---@field paths string[] of the profiles and their assemblies
---@field program? pgolua.Program that they are resolved against
---@field module? pgolua.Module the one assembly that IBC data would be written for
local Sources = {}
Sources.__index = Sources

---@param files string[]
---@param scenarios {scenario: string, path: string}[]
---@return pgolua.ProfileSource[]
local function list_files(files, scenarios)
  local list, seen, count = {}, {}, 0
  for _, source in ipairs(scenarios) do
    count, seen[source.scenario] = count + (seen[source.scenario] and 0 or 1), true
    if count > SCENARIO_LIMIT then
      local complaint = "a profile holds at most %d scenarios, one for each bit of a mask; '%s' would be the 33rd"
      error(complaint:format(SCENARIO_LIMIT, source.scenario), 0)
    end
    list[#list + 1] = { scenario = source.scenario, path = source.path }
  end
  for _, path in ipairs(files) do
    list[#list + 1] = { path = path }
  end
  return list
end

---@param source pgolua.ProfileSource
---@return boolean
local function is_assembly(source)
  local file <close> = source.profile.format == "ibc" and io.open(source.path, "rb") or nil
  return file ~= nil and file:read(2) == "MZ"
end

---@package
---@param assemblies string[] the first `chosen` of them were asked for
---@param chosen integer
---@param options pgolua.SourceOptions
function Sources:open_program(assemblies, chosen, options)
  local program, modules = pgo.program(options.jobs), {}
  self.program = program
  for index, path in ipairs(assemblies) do
    local module, problem = program:open(program:add(path, paths.stem(path), true))
    modules[index] = module or error(problem, 0)
  end
  references.add_for_files(program, assemblies, options.references)
  self.module = (chosen == 1 or #modules == 1) and modules[1] or nil
end

---@param files string[]
---@param options pgolua.SourceOptions
---@return pgolua.ProfileSources
function Sources.open(files, options)
  local self = setmetatable({ list = list_files(files, options.scenarios or {}), paths = {} }, Sources)
  local assemblies, locations = { table.unpack(options.assemblies or {}) }, { table.unpack(options.references or {}) }
  local chosen = #assemblies
  table.move(assemblies, 1, chosen, #locations + 1, locations)
  for index, source in ipairs(self.list) do
    self.paths[index] = source.path
    source.profile = pgo.profile.open(source.path, { references = locations, warn = options.warn, jobs = options.jobs })
    assemblies[#assemblies + 1] = is_assembly(source) and source.path or nil
  end
  if #locations > 0 or (#assemblies > 0 and not options.as_stored) then
    self:open_program(assemblies, chosen, options)
  end
  table.move(assemblies, 1, #assemblies, #self.paths + 1, self.paths)
  return self
end

---One file's profile, resolved if there are assemblies.
---@param index integer among the scenarios' files, and then the others
---@return pgolua.Profile
function Sources:profile(index)
  local profile = self.list[index].profile
  return self.program and profile:copy(self.program) or profile
end

---All of them as one.
---@return pgolua.Profile
function Sources:merged()
  if #self.list == 1 and not self.list[1].scenario then
    return self:profile(1)
  end
  local merged = pgo.profile.new()
  for _, source in ipairs(self.list) do
    local fits, problem =
      pcall(merged.merge, merged, source.profile, { scenario = source.scenario, program = self.program })
    if not fits then
      error(source.path .. ": " .. tostring(problem), 0)
    end
  end
  return merged
end

function Sources:__close()
  if self.program then
    self.program:close()
  end
end

return Sources
