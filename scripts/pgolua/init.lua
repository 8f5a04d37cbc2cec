-- The API's front door. The classes come from C, and stubs/core.lua describes them; selectors are added here.
local core = require "pgolua.core"

local pgo = {}

---@type string
pgo.version = core.version

---.NET's and JSON's null. Lua's nil means unknown or absent.
---@type pgolua.Null
pgo.null = core.null

pgo.json = core.json

pgo.program = core.program

---Reads and makes profiles.
pgo.profile = require "pgolua.profile"

---Reads a JSON file as .NET would: it may have a byte-order mark and comments. An error names the file and the line.
---@param path string
---@return any
function pgo.read_json(path)
  return require("pgolua.internal.files.json_file").read(path)
end

---Starts counting the engine's metadata calls, on the programs that are opened from now on.
---@return boolean counts false in a build that has no counters
function pgo.start_stats()
  return require("pgolua.stats").start()
end

---The calls, time and share of each metadata call since `start_stats`, the phases so far, and the peak memory.
---@return pgolua.Stats
function pgo.stats()
  return require("pgolua.stats").read()
end

---Opens one assembly, which resolves against its folder, then `references`, then its installed framework.
---Closing the module closes all of those. To search or walk a whole application, use `open_app`.
---@param path string
---@param options? {references?: string[], jobs?: integer}
---@return pgolua.Module
function pgo.open(path, options)
  options = options or {}
  local paths, references = require "pgolua.internal.files.paths", require "pgolua.internal.dotnet.references"
  if paths.is_folder(path) or references.is_bundle(path) then
    error(path .. ": pgo.open takes one assembly; open a folder or a single-file application with pgo.open_app", 0)
  end
  local program = core.program(options.jobs)
  local number = program:add(path, paths.stem(path), true)
  local module, problem = program:open(number)
  if not module then
    program:close()
    error(problem, 0)
  end
  references.add_for_files(program, { path }, options.references)
  return module
end

---Opens all the assemblies of an application, a folder or a single-file bundle, as the commands do.
---They resolve against each other, then `references`, then their installed framework.
---@param path string|string[] one input, or several that form one program
---@param options? pgolua.AppOptions
---@return pgolua.Program program it can be `<close>`
---@return pgolua.Module? main the assembly that was named, or the application's own; nil for a folder of libraries
function pgo.open_app(path, options)
  local inputs = type(path) == "table" and path or { path }
  for index = 1, math.max(#inputs, 1) do
    if type(inputs[index]) ~= "string" then
      error("pgo.open_app takes a path or a list of paths, not " .. type(inputs[index]), 2)
    end
  end
  require("pgolua.internal.expect").options("pgo.open_app", options, "alone", "references", "jobs", "warn")
  local app = require("pgolua.internal.dotnet.application").open(inputs, options or {}):add_references()
  return app.program, app.mains[1]
end

---@param method pgolua.Method
function core.classes.method.il(method)
  return require("pgolua.report.listing").il_of(method)
end

local iterate = core.iterate

-- The grammar is loaded when first needed, since many runs use no selector.
for plural, kind in pairs {
  types = "type",
  fields = "field",
  methods = "method",
  properties = "property",
  events = "event",
} do
  core.classes.module[plural] = function(module, selector)
    return iterate(
      selector and require("pgolua.internal.selector").parse(selector):in_module(module, kind) or module:search(kind)
    )
  end
  core.classes.program[plural] = function(program, selector)
    return iterate(require("pgolua.internal.selector").parse(selector or "*"):in_program(program, kind))
  end
  if kind ~= "type" then
    core.classes.type[plural] = function(type, selector)
      return iterate(
        selector and require("pgolua.internal.selector").parse_member(selector):in_type(type, kind) or type:search(kind)
      )
    end
  end
end

return pgo
