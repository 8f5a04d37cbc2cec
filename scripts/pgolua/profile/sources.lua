-- Several profiles read together: their files, their scenarios, and the assemblies that they are resolved against.
local App = require "pgolua.internal.dotnet.application"
local pgo = require "pgolua"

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
  local app = App.open(assemblies, options --[[@as table]])
  self.program = app.program
  self.module = (chosen == 1 or #assemblies == 1) and app.mains[1] or nil
  table.move(app.paths, 1, #app.paths, #self.paths + 1, self.paths)
  app:add_references()
end

---@param files string[]
---@param options pgolua.SourceOptions
---@return pgolua.ProfileSources
function Sources.open(files, options)
  local self = setmetatable({ list = list_files(files, options.scenarios or {}), paths = {} }, Sources)
  local assemblies, locations = { table.unpack(options.assemblies or {}) }, { table.unpack(options.references or {}) }
  local chosen = #assemblies
  for _, path in ipairs(assemblies) do
    locations[#locations + 1] = App.home_of(path)
  end
  for index, source in ipairs(self.list) do
    self.paths[index] = source.path
    source.profile = pgo.profile.open(source.path, { references = locations, warn = options.warn, jobs = options.jobs })
    assemblies[#assemblies + 1] = is_assembly(source) and source.path or nil
  end
  if #locations > 0 or (#assemblies > 0 and not options.as_stored) then
    self:open_program(assemblies, chosen, options)
  end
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
