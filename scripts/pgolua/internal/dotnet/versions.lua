-- Which .NET a program is for. A later one than pgolua knows may use members in ways that no IL shows.
local versions = {}

local NEWEST = 11
local CORE_LIBRARIES = { ["System.Private.CoreLib"] = true, ["System.Runtime"] = true }

---@param assembly {name: string, version: string}
---@return integer
local function major_of(assembly)
  return CORE_LIBRARIES[assembly.name] and math.tointeger(tonumber(assembly.version:match "^%d+")) or 0
end

---Says so if the framework, or the one that some modules were compiled for, is newer than pgolua knows.
---@param program pgolua.Program
---@param modules pgolua.Module[]
---@return string?
function versions.too_new(program, modules)
  local core_library = program:find_module "System.Private.CoreLib"
  local major = core_library and major_of(core_library) or 0
  for _, module in ipairs(modules) do
    for _, reference in ipairs(module.references) do
      major = math.max(major, major_of(reference))
    end
  end
  if major > NEWEST then
    return ("it uses .NET %d, and this version of pgolua knows none after .NET %d"):format(major, NEWEST)
  end
end

return versions
