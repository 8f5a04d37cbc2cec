-- Perf maps for several images at once: which files stand for the same image, and where each map is saved.
local App = require "pgolua.internal.dotnet.application"
local core = require "pgolua.core"
local native = require "pgolua.native"
local paths = require "pgolua.internal.files.paths"
local perfmap = require "pgolua.native.perfmap"
local references = require "pgolua.internal.dotnet.references"

local perfmap_files = {}

---@param path string
---@param options pgolua.NativeOptions
---@return pgolua.PerfMapSource[]
local function sources_in(path, options)
  if path:lower():find "%.r2rmap$" then
    return { { path = path } }
  end
  local is_app = not options.alone and App.home_of(path) ~= path or paths.is_folder(path) or references.is_bundle(path)
  local app = is_app and App.open({ path }, options --[[@as table]]):add_references()
  local sources = {}
  for index, code in ipairs(app and native.images_of(app.modules) or { native.open(path, options) }) do
    if not code.image then
      error(path .. ": a perf map describes a ReadyToRun image, and this is a trace", 0)
    end
    sources[index] = { path = code.path, code = code }
  end
  return sources[1] and sources or error(path .. ": none of its assemblies has ReadyToRun code", 0)
end

---@param inputs string[]
---@param options? pgolua.NativeOptions
---@return pgolua.PerfMapSource[]
function perfmap_files.open(inputs, options)
  local sources, seen = {}, {}
  for _, path in ipairs(inputs) do
    for _, source in ipairs(sources_in(path, options or {})) do
      local identity = core.real_path(source.path) or source.path
      if not seen[identity] then
        sources[#sources + 1], seen[identity] = source, true
      end
    end
  end
  return sources
end

---@param maps pgolua.PerfMap[] whose outputs are all in one folder
---@param sources pgolua.PerfMapSource[]
local function save(maps, sources)
  local inputs = {}
  for _, source in ipairs(sources) do
    inputs[#inputs + 1] = source.path
    for _, module in ipairs(source.code and source.code.image.modules or {}) do
      inputs[#inputs + 1] = module.path
    end
  end
  local staging <close> = require("pgolua.internal.files.staging").guarding(paths.folder(maps[1].output), inputs)
  for _, map in ipairs(maps) do
    staging:check_target(map.output)
    paths.write(staging:path_for(paths.name(map.output)), perfmap.format(map))
  end
  staging:commit { folders = {}, manifest = false }
end

---Every map is made before any is saved.
---@param sources pgolua.PerfMapSource[]
---@param output? string
---@return pgolua.PerfMap[]
function perfmap_files.make(sources, output)
  local maps, taken = {}, {}
  local into_folder = output and (#sources > 1 or paths.is_folder(output) or paths.ends_as_folder(output))
  for index, source in ipairs(sources) do
    local map = source.code and perfmap.of(source.code) or perfmap.read(source.path)
    local name = source.code and perfmap.file_name(source.code) or paths.name(source.path)
    map.image, map.output = source.path, output and into_folder and paths.join(output, name) or output
    if map.output and taken[map.output] then
      error(("%s: both %s and %s would be written there"):format(map.output, taken[map.output], source.path), 0)
    end
    maps[index], taken[map.output or index] = map, source.path
  end
  if output and maps[1] then
    save(maps, sources)
  end
  return maps
end

return perfmap_files
