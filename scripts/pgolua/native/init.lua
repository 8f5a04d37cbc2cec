-- The way in to compiled code and its machine-code maps. stubs/native.lua describes the classes.
local core = require "pgolua.core"
local paths = require "pgolua.internal.files.paths"
local references = require "pgolua.internal.dotnet.references"
local traces = require "pgolua.trace"

local native = {}

---Starts a map of one compiled method, which may be any value.
---@type fun(method: any, records?: pgolua.McFact[]): pgolua.McBuilder
native.builder = core.mcmap_builder

---@class pgolua.NativeOptions
---@field references? string[] more folders or files in which to look for assemblies
---@field jobs? integer threads to use; one for each core by default
---@field warn? fun(message: string) by default, warnings go to stderr

---The native code of an assembly that is open already. That of a composite's assembly is the whole composite's.
---@param module pgolua.Module
---@return pgolua.Code
function native.of(module)
  if module.composite then
    return core.composite(module.program, paths.join(paths.folder(module.path), paths.name(module.composite)))
  end
  return core.readytorun(module)
end

---@param program pgolua.Program
---@param path string
---@param options pgolua.NativeOptions
---@return pgolua.Code
local function open_in(program, path, options)
  if traces.is_trace(path) then
    return traces.code(program, path, { references = options.references, warn = options.warn })
  end
  local module, problem, is_native = program:open(program:add(path, paths.stem(path), true))
  if not module and not is_native then
    error(problem, 0)
  end
  -- Listing a framework takes longer than a lookup, and the core library has no need of it.
  if not module or module.composite or #module.references > 0 then
    references.add_for_files(program, { path }, options.references)
  end
  return module and native.of(module) or core.composite(program, path)
end

---Opens a ReadyToRun image, a composite or one of its assemblies, or a .nettrace file, in a program of its own.
---`code.program:close()` frees it all at once.
---@param path string
---@param options? pgolua.NativeOptions
---@return pgolua.Code
function native.open(path, options)
  local program = core.program(options and options.jobs)
  local opened, result = pcall(open_in, program, path, options or {})
  if not opened then
    program:close()
    error(result, 0)
  end
  return result
end

---@param code pgolua.Code
function core.classes.code.bodies(code)
  local number = 0
  return function()
    number = number + 1
    return number <= code.count and code:body(number) or nil
  end
end

---@param map pgolua.McMap
function core.classes.mcmap.dump(map)
  return require("pgolua.native.dump").map(map)
end

return native
