-- The assemblies in an application's subfolders that no deps.json places. The program may load any of them by its
-- path, so each is copied as it is, and what it refers to stays.
local core = require "pgolua.core"
local lfs = require "lfs"
local paths = require "pgolua.internal.files.paths"
local references = require "pgolua.internal.dotnet.references"

local plugins = {}

local REFERENCE_ASSEMBLY = "System.Runtime.CompilerServices.ReferenceAssemblyAttribute"

---@param program pgolua.Program
---@param number integer
---@return boolean can_run
---@return string? problem why an assembly cannot be read
local function examine(program, number)
  local module, problem, is_native = program:open(number)
  if not module then
    return false, not is_native and problem or nil
  elseif module.culture ~= "" or module:attributes(REFERENCE_ASSEMBLY)() then
    return false
  end
  local is_read, result = pcall(program.census, program, { module })
  return is_read, not is_read and tostring(result) or nil
end

---Takes `is_plugin` from the files that hold no code that can run. They are tried in a program of their own, since a
---damaged file in the real one would be an error.
---@param files pgolua.File[]
---@param jobs? integer
---@param warn fun(message: string)
function plugins.screen(files, jobs, warn)
  local candidates = {}
  for _, file in ipairs(files) do
    if file.is_plugin then
      candidates[#candidates + 1] = file
    end
  end
  local trial <close> = candidates[1] and core.program(jobs)
  for _, file in ipairs(candidates) do
    local can_run, problem = examine(trial, trial:add(file.source))
    file.is_plugin = can_run
    if problem then
      warn(problem .. "; it is copied, but what it uses is unknown")
    end
  end
end

---Gives a test for whether a path leads to one of the plug-ins, as those of a --reference folder may.
---@param files pgolua.File[]
---@return fun(path: string): boolean
function plugins.recognizer(files)
  local identities = {}
  for _, file in ipairs(files) do
    identities[file.identity] = identities[file.identity] or file.is_plugin or nil
  end
  return function(path)
    local status = next(identities) and lfs.attributes(path)
    return status ~= nil and identities[paths.identity(status)] == true
  end
end

---Adds them to the program. They come last, so that a private copy takes no name from the application or its framework.
---@param inputs pgolua.Inputs
function plugins.add(inputs)
  local program = inputs.program
  for _, file in ipairs(inputs.files) do
    if file.is_plugin then
      local name = assert(references.name_of(paths.name(file.target)))
      local module, problem = program:open(program:add(file.source, name, true))
      file.module = module or error(problem, 0)
      file.module:freeze "it is in a subfolder that no deps.json places"
      inputs.plugin_modules[file.module] = true
    end
  end
end

---Whether a reference is a plug-in's to an assembly that is there. Its name may have led to another version than the
---plug-in's own, and no other file could supply what is lacking.
---@param inputs pgolua.Inputs
---@param missing pgolua.Unresolved
---@return boolean
function plugins.is_harmless(inputs, missing)
  return inputs.plugin_modules[missing.module] == true and not missing.assembly_is_missing
end

return plugins
