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
---@field alone? boolean an application's `.dll` stands for itself, and not for its folder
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

---The native code of each of some assemblies that has any. A composite comes once.
---@param modules pgolua.Module[]
---@return pgolua.Code[]
function native.images_of(modules)
  local images, seen = {}, {}
  for _, module in ipairs(modules) do
    local path = module.composite and paths.join(paths.folder(module.path), module.composite) or module.path
    if module.is_ready_to_run and not seen[path] then
      images[#images + 1], seen[path] = native.of(module), true
    end
  end
  return images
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
---A folder or a bundle gives the code of its application's own assembly. `code.program:close()` frees it all at once.
---@param path string
---@param options? pgolua.NativeOptions
---@return pgolua.Code
function native.open(path, options)
  if paths.is_folder(path) or references.is_bundle(path) then
    local app = require("pgolua.internal.dotnet.application").open({ path }, options or {} --[[@as table]])
    return native.of(app:add_references().mains[1] or error(path .. ": name one of the images in it", 0))
  end
  local program = core.program(options and options.jobs)
  local opened, result = pcall(open_in, program, path, options or {})
  if not opened then
    program:close()
    error(result, 0)
  end
  return result
end

---Starts to look up addresses in some code, with their source lines.
---@param code pgolua.Code
---@param options? pgolua.SymbolizerOptions
---@return pgolua.Symbolizer
function native.symbolizer(code, options)
  return require("pgolua.native.symbolizer").new(code, options)
end

---Starts to name the frames of a whole process. Its other images are found by the paths that perf prints.
---@param input? string an application, a folder, a single-file bundle, one image, or a .nettrace file
---@param options? pgolua.ProcessOptions
---@return pgolua.Process
function native.process(input, options)
  return require("pgolua.native.process").new(input, options or {})
end

---Reads an address in hex, with or without 0x.
---@param text string
---@return integer? address
---@return string? problem
function native.parse_address(text)
  local address = not text:find "[%s,]" and core.parse_addresses(text)[1] or nil
  return address, not address and ("'%s' is not an address in hex"):format(text) or nil
end

---Waits for the first line of standard input, which has addresses in hex or the output of `perf script`.
---@param skips_terminal? boolean a terminal counts as empty, and is not waited for
---@return pgolua.AddressStream
function native.read_stdin(skips_terminal)
  return require("pgolua.native.stdin").open(skips_terminal)
end

---What `Samples:report` gave, as lines of text.
---@param report table
---@return string[]
function native.sample_lines(report)
  return require("pgolua.native.summing").lines(report)
end

---Folded stacks as a flame graph: one HTML page that needs no network.
---@param stacks {frames: string[], samples: integer}[] as `Samples:stacks` gives them
---@param title string
---@return string
function native.flame_page(stacks, title)
  return require("pgolua.native.flame_page").render(stacks, title)
end

---What a perf map is made from.
---@class pgolua.PerfMapSource
---@field path string of an image, or of a perf map
---@field code? pgolua.Code of an image

---Opens images for `perf_maps`. An application, a folder or a bundle gives all its images. A composite and its
---assemblies become one source; an `.r2rmap` is one as it is.
---@param inputs string[]
---@param options? pgolua.NativeOptions
---@return pgolua.PerfMapSource[]
function native.perf_map_sources(inputs, options)
  return require("pgolua.native.perfmap_files").open(inputs, options)
end

---The perf map that crossgen2 would write for each source. With `output`, all of them are saved, or none.
---@param sources pgolua.PerfMapSource[]
---@param output? string a file, or a folder for NAME.ni.r2rmap
---@return pgolua.PerfMap[]
function native.perf_maps(sources, output)
  return require("pgolua.native.perfmap_files").make(sources, output)
end

---A perf map as its file has it.
---@param map pgolua.PerfMap
---@return string
function native.perf_map_text(map)
  return require("pgolua.native.perfmap").format(map)
end

---Reads a perf map. It is an error, which says why, if the map does not belong to the image.
---@param path string
---@param code pgolua.Code
---@return pgolua.PerfMap
function native.verify_perf_map(path, code)
  local perfmap = require "pgolua.native.perfmap"
  local map = perfmap.read(path)
  local belongs, problem = perfmap.verify(map, code)
  return belongs and map or error(("%s: %s"):format(path, problem), 0)
end

---@param code pgolua.Code
function core.classes.code.bodies(code)
  local bodies = {}
  for number = 1, code.count do
    bodies[number] = code:body(number)
  end
  return core.iterate(bodies)
end

---@param map pgolua.McMap
function core.classes.mcmap.dump(map)
  return require("pgolua.native.dump").map(map)
end

return native
