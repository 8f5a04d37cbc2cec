-- The inputs of the `profile` command: its files, its scenarios, and the assemblies that they are resolved against.
local paths = require "pgolua.internal.files.paths"
local pgo = require "pgolua"
local references = require "pgolua.internal.dotnet.references"

local SCENARIO_LIMIT = 32

---@class pgolua.ProfileSource
---@field path string
---@field scenario? string
---@field profile pgolua.Profile

---@class pgolua.ProfileSources
---@field list pgolua.ProfileSource[]
---@field paths string[]
---@field program? pgolua.Program
---@field module? pgolua.Module the one assembly that IBC data would be written for
local Sources = {}
Sources.__index = Sources

---For argparse.
---@param text string
---@return {scenario: string, path: string}?, string?
function Sources.parse_scenario(text)
  local name, path = text:match "^%s*([^=]-)%s*=(.+)$"
  if not name or name == "" then
    return nil, ("--scenario takes NAME=FILE, not '%s'"):format(text)
  end
  return { scenario = name, path = path }
end

---@param options table<string, any>
---@return pgolua.ProfileSource[]
local function list_files(options)
  local list, seen, count = {}, {}, 0
  for _, source in ipairs(options.scenario or {}) do
    count, seen[source.scenario] = count + (seen[source.scenario] and 0 or 1), true
    if count > SCENARIO_LIMIT then
      local complaint = "a profile holds at most %d scenarios, one for each bit of a mask; '%s' would be the 33rd"
      error(complaint:format(SCENARIO_LIMIT, source.scenario), 0)
    end
    list[#list + 1] = source
  end
  for _, path in ipairs(options.file) do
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

---@param assemblies string[] the first `chosen` of them were asked for
---@param chosen integer
---@param options table<string, any>
function Sources:open_program(assemblies, chosen, options)
  local program, modules = pgo.program(options.jobs), {}
  self.program = program
  for index, path in ipairs(assemblies) do
    local module, problem = program:open(program:add(path, paths.stem(path), true))
    modules[index] = module or error(problem, 0)
  end
  references.add_for_files(program, assemblies, options.reference)
  self.module = (chosen == 1 or #modules == 1) and modules[1] or nil
end

---Reads the files.
---@param options table<string, any>
---@param warn fun(message: string)
---@param as_stored? boolean resolve only against assemblies that the options name, and not those among the files
---@return pgolua.ProfileSources
function Sources.open(options, warn, as_stored)
  local self = setmetatable({ list = list_files(options), paths = {} }, Sources)
  local assemblies = { table.unpack(options.assembly) }
  local locations = table.move(assemblies, 1, #assemblies, #options.reference + 1, { table.unpack(options.reference) })
  for index, source in ipairs(self.list) do
    self.paths[index] = source.path
    source.profile = pgo.profile.open(source.path, { references = locations, warn = warn, jobs = options.jobs })
    assemblies[#assemblies + 1] = is_assembly(source) and source.path or nil
  end
  if #locations > 0 or (#assemblies > 0 and not as_stored) then
    self:open_program(assemblies, #options.assembly, options)
  end
  table.move(assemblies, 1, #assemblies, #self.paths + 1, self.paths)
  return self
end

---One file's profile, resolved if there are assemblies.
---@param index integer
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
