-- Finds the PDB of each module, and in it the source line of an IL offset.
local core = require "pgolua.core"
local paths = require "pgolua.internal.files.paths"

---@class pgolua.SourceLines
---@field private places string[]
---@field private owner? pgolua.Module
---@field private warn fun(message: string)
---@field private opened table<pgolua.Module, pgolua.Lines|false>
local SourceLines = {}
SourceLines.__index = SourceLines

---@param warn fun(message: string) is told of a PDB that cannot be used
---@param places? string[] PDB files, or folders of them, to try before the one beside an assembly
---@param owner? pgolua.Module the one for which a file among them is meant, whatever its name
---@return pgolua.SourceLines
function SourceLines.new(warn, places, owner)
  return setmetatable({ warn = warn, places = places or {}, owner = owner, opened = {} }, SourceLines)
end

---A PDB goes by its assembly's name, or by the one that the compiler recorded. A bundle's lie beside the bundle.
---@private
---@param module pgolua.Module
---@return string[]
function SourceLines:candidates(module)
  local names = { paths.stem(module.path) .. ".pdb", (module.pdb_path or ""):match "[^/\\]+%.pdb$" }
  local home, found = paths.folder(module.path), {}
  local function add_folder(folder)
    for _, name in ipairs(names) do
      found[#found + 1] = paths.is_file(paths.join(folder, name)) and paths.join(folder, name) or nil
    end
  end
  for _, place in ipairs(self.places) do
    if paths.is_folder(place) then
      add_folder(place)
    elseif paths.name(place) == names[1] or paths.name(place) == names[2] or module == self.owner then
      found[#found + 1] = place
    end
  end
  add_folder(paths.is_file(home) and paths.folder(home) or home)
  return found
end

---@param module pgolua.Module
---@return pgolua.Lines|false
function SourceLines:of(module)
  if self.opened[module] == nil then
    local candidates, lines, first_problem = self:candidates(module), nil, nil
    for index = 1, math.max(#candidates, 1) do -- with no file, there may be an embedded one
      local problem
      lines, problem = core.source_lines(module, candidates[index])
      first_problem = first_problem or problem
      if lines then
        break
      end
    end
    if not lines and first_problem then
      self.warn(first_problem)
    end
    self.opened[module] = lines or false
  end
  return self.opened[module]
end

---@param method pgolua.Method
---@param il_offset integer
---@return string? file
---@return integer? line
---@return integer? column
function SourceLines:find(method, il_offset)
  local lines = self:of(method.module)
  if lines then
    return lines:find(method, il_offset)
  end
end

return SourceLines
