-- Lists the files that a program only resolves against. None is opened until something refers to it.
local frameworks = require "pgolua.internal.dotnet.frameworks"
local paths = require "pgolua.internal.files.paths"
local runtimeconfig = require "pgolua.internal.dotnet.runtimeconfig"

local references = {}

-- A library names no framework, but its enums and base types still come from one.
local ANY_FRAMEWORK = { name = "Microsoft.NETCore.App", version = "1.0.0", roll_forward = "LatestMajor" }

---The name by which references reach a file, or nil when its extension is not an assembly's.
---@param file_name string
---@return string?
function references.name_of(file_name)
  local stem, extension = file_name:match "^(.*)%.(%a+)$"
  extension = extension and extension:lower()
  return (extension == "dll" or extension == "exe") and stem or extension == "netmodule" and file_name or nil
end

---The paths in a folder that have an assembly's extension, sorted.
---@param folder string
---@return string[]
function references.in_folder(folder)
  local found = {}
  for _, name in ipairs(paths.list(folder)) do
    found[#found + 1] = references.name_of(name) and paths.join(folder, name) or nil
  end
  return found
end

---Whether a file is a single-file application. Nothing that ends in .dll is, which saves reading most files.
---@param path string
---@return boolean
function references.is_bundle(path)
  return not path:lower():find "%.dll$" and paths.is_file(path) and require("pgolua.core").is_bundle(path)
end

---@param program pgolua.Program
---@param location string a folder, one assembly or a bundle
---@param is_skipped? fun(path: string): boolean
local function add(program, location, is_skipped)
  if references.is_bundle(location) then
    program:add_archive(location, false)
    return
  end
  local is_file = paths.is_file(location)
  local folder = is_file and paths.folder(location) or location
  -- Sorted, NAME.dll comes before a native NAME.exe, and so takes the name.
  for _, file_name in ipairs(is_file and { paths.name(location) } or paths.list(folder)) do
    local name, path = references.name_of(file_name), paths.join(folder, file_name)
    if name and not program:has(name) and not (is_skipped and is_skipped(path)) then
      program:add(path, name, false)
    end
  end
end

---Adds some folders, then the frameworks that the configurations name. Earlier files win.
---@param program pgolua.Program
---@param locations string[] folders, assemblies or bundles
---@param configs pgolua.RuntimeConfig[]
---@param is_skipped? fun(path: string): boolean whether a file of those folders is to be passed over
---@return pgolua.FrameworkRequest[] missing the frameworks that are needed and not installed
function references.add(program, locations, configs, is_skipped)
  local seen, requests = {}, {}
  for _, location in ipairs(locations) do
    if not seen[location] then
      seen[location] = true
      add(program, location, is_skipped)
    end
  end
  for _, config in ipairs(configs) do
    table.move(config.frameworks, 1, #config.frameworks, #requests + 1, requests)
  end
  local has_runtime = program:has "System.Private.CoreLib" or program:has "System.Runtime"
  local folders, missing = frameworks.find_all((#configs > 0 or has_runtime) and requests or { ANY_FRAMEWORK })
  for _, folder in ipairs(folders) do
    add(program, folder)
  end
  return #configs > 0 and not has_runtime and missing or {}
end

---Adds what loose assemblies need: their folders, then `more`, then their frameworks.
---@param program pgolua.Program
---@param assemblies string[]
---@param more? string[]
function references.add_for_files(program, assemblies, more)
  local locations, configs = {}, {}
  for index, path in ipairs(assemblies) do
    locations[index] = paths.folder(path)
    configs[#configs + 1] = runtimeconfig.beside(path)
  end
  references.add(program, table.move(more or {}, 1, #(more or {}), #locations + 1, locations), configs)
end

return references
