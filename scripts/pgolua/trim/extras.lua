-- What ships beside the code, and rules may remove: satellites, XML documentation and symbols.
local companions = require "pgolua.trim.companions"
local paths = require "pgolua.internal.files.paths"

local extras = {}

---@alias pgolua.Extra "satellites"|"documentation"|"symbols"

---A rule's wish that some extras go.
---@class pgolua.ExtraRemoval
---@field what pgolua.Extra
---@field accepts fun(assembly: string, culture?: string): any
---@field cause pgolua.Cause

---@class pgolua.RemovedExtra
---@field file pgolua.File
---@field what pgolua.Extra
---@field is_embedded? boolean the file is an assembly, which only loses its PDB
---@field cause pgolua.Cause

local NEUTRAL_LANGUAGE, IN_A_SATELLITE = "System.Resources.NeutralResourcesLanguageAttribute", 1

---The first rule that wants something gone.
---@param run pgolua.RuleRun
---@param what pgolua.Extra
---@param assembly string
---@param culture? string
---@return pgolua.Cause?
function extras.remover(run, what, assembly, culture)
  for _, removal in ipairs(run.extra_removals) do
    if removal.what == what and removal.accepts(assembly, culture) then
      return removal.cause
    end
  end
end

---An assembly may have even its neutral resources in a satellite, and then throws without it.
---@param module? pgolua.Module
---@param culture string
---@return boolean
function extras.is_last_resort(module, culture)
  local attribute = module and module:attributes(NEUTRAL_LANGUAGE)()
  local language, place = table.unpack(attribute and attribute.arguments or {})
  return place == IN_A_SATELLITE and tostring(language):lower() == culture:lower()
end

---@param inputs pgolua.Inputs
---@param file pgolua.File
---@param run pgolua.RuleRun
---@return pgolua.Cause?
local function satellite_remover(inputs, file, run)
  local home, culture, name = file.target:match "^(.-)([^/]+)/([^/]+)%.resources%.dll$"
  -- A plug-in's satellites are not opened, and are known by the assembly above them.
  local owner = name and (file.satellite_of or inputs.by_target[home .. name .. ".dll"])
  local is_satellite = file.module and file.module.culture ~= "" or not file.module and owner
  if name and is_satellite and not extras.is_last_resort(owner and owner.module, culture) then
    return extras.remover(run, "satellites", name, culture)
  end
end

---@param inputs pgolua.Inputs
---@param file pgolua.File
---@param run pgolua.RuleRun
---@param owners table<pgolua.File, string> for each PDB, the name of its assembly
---@return pgolua.RemovedExtra?
local function judge(inputs, file, run, owners)
  local extension, stem, module = file.target:lower():match "%.%a+$", paths.stem(file.target), file.module
  local what, cause = "satellites", satellite_remover(inputs, file, run)
  if not cause and module then
    what = "symbols"
    cause = module.embeds_pdb and not module.obstacle and extras.remover(run, what, module.name) or nil
    return cause and { file = file, what = what, cause = cause, is_embedded = true }
  elseif extension == ".pdb" then
    what, cause = "symbols", extras.remover(run, "symbols", owners[file] or stem)
    cause = cause and companions.is_symbols(file.source) and cause or nil
  elseif extension == ".xml" then
    what, cause = "documentation", extras.remover(run, "documentation", stem)
    cause = cause and companions.is_documentation(file.source) and cause or nil
  end
  return cause and not (file.is_linked or file.is_named) and { file = file, what = what, cause = cause } or nil
end

---What the rules of a pass remove, in the order of the files.
---@param inputs? pgolua.Inputs
---@param run pgolua.RuleRun after its phase `files`
---@return pgolua.RemovedExtra[]
function extras.choose(inputs, run)
  local removed, owners = {}, {}
  if not (inputs and run.extra_removals[1]) then
    return removed
  end
  for _, file in ipairs(inputs.files) do
    local pdb = file.module and inputs:pdb_of(file)
    if pdb then
      owners[pdb] = owners[pdb] or file.module.name
    end
  end
  for _, file in ipairs(inputs.files) do
    removed[#removed + 1] = judge(inputs, file, run, owners)
  end
  return removed
end

return extras
