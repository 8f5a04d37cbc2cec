-- Writes, reads and verifies crossgen2's perf maps.
local Command = require "pgolua.command"
local native = require "pgolua.native"
local object = require("pgolua.core").json.object
local paths = require "pgolua.internal.files.paths"
local perfmap = require "pgolua.native.perfmap"

local command = Command.new("perfmap", "Write crossgen2's perf map for a ReadyToRun image, read one, or verify one.")
local parser = command.parser
parser:argument("image", "A ReadyToRun image, a composite with or without its assemblies, or an .r2rmap."):args "+"
parser:mutex(
  parser:option("-o --output", "The file to write, or a folder for NAME.ni.r2rmap (default: stdout)."):argname "FILE",
  parser:option("--verify", "Check that this perf map belongs to the image."):argname "FILE"
)
parser:option("--reference", "Another folder with assemblies that the code refers to."):argname("DIR"):count "*"
local options = command:parse { ... }

local KEYS = { "image", "output", "verified", "signature", "version", "os", "architecture", "abi", "methods" }
local METHOD_KEYS = { "rva", "size", "name" }

---The inputs, with a composite and its assemblies as one.
---@return {path: string, code?: pgolua.Code}[]
local function open_inputs()
  local inputs, seen = {}, {}
  for _, path in ipairs(options.image) do
    local is_map = path:lower():find "%.r2rmap$"
    local code = not is_map and native.open(path, { references = options.reference, jobs = options.jobs }) or nil
    if code and not code.image then
      error(path .. ": a perf map describes a ReadyToRun image, and this is a trace", 0)
    end
    local identity = require("pgolua.core").real_path(code and code.path or path) or path
    inputs[#inputs + 1] = not seen[identity] and { path = code and code.path or path, code = code } or nil
    seen[identity] = true
  end
  return inputs
end

---@param input {path: string, code?: pgolua.Code}
---@return table
local function verify(input)
  if not input.code then
    command:refuse "--verify needs an image to check the map against"
  end
  local map = perfmap.read(options.verify)
  local belongs, problem = perfmap.verify(map, input.code)
  if not belongs then
    error(("%s: %s"):format(options.verify, problem), 0)
  end
  return { image = input.path, verified = true, signature = map.signature }
end

---Every map is made before any is saved.
---@param inputs {path: string, code?: pgolua.Code}[]
---@return table[]
local function make_maps(inputs)
  local maps, sources, taken = {}, {}, {}
  local into_folder = options.output and (#inputs > 1 or paths.is_folder(options.output) or options.output:find "/$")
  for index, input in ipairs(inputs) do
    local map = input.code and perfmap.of(input.code) or perfmap.read(input.path) --[[@as table]]
    local name = input.code and perfmap.file_name(input.code) or paths.name(input.path)
    map.image, map.output = input.path, into_folder and paths.join(options.output, name) or options.output
    if map.output and taken[map.output] then
      error(("%s: both %s and %s would be written there"):format(map.output, taken[map.output], input.path), 0)
    end
    maps[index], sources[#sources + 1], taken[map.output or index] = map, input.path, input.path
    for _, module in ipairs(input.code and input.code.image.modules or {}) do
      sources[#sources + 1] = module.path
    end
  end
  if options.output then
    local staging <close> = require("pgolua.internal.files.staging").guarding(paths.folder(maps[1].output), sources)
    for _, map in ipairs(maps) do
      staging:check_target(map.output)
      paths.write(staging:path_for(paths.name(map.output)), perfmap.format(map))
    end
    staging:commit { folders = {}, manifest = false }
  end
  return maps
end

---@param map table
---@return string
local function to_text(map)
  if map.verified then
    return ("%s belongs to %s: signature %s"):format(options.verify, map.image, map.signature)
  end
  return map.output and ("%s: %d methods"):format(map.output, #map.methods) or perfmap.format(map):sub(1, -2)
end

local inputs = open_inputs()
command:step "open"
if options.verify and #inputs > 1 then
  command:refuse "--verify takes one image"
elseif #inputs > 1 and options.output and options.output:lower():find "%.r2rmap$" then
  command:refuse "each image has a perf map of its own; give -o a folder"
end
local maps = options.verify and { verify(inputs[1]) } or make_maps(inputs)
command:step "map"
for _, map in ipairs(options.format == "json" and maps or {}) do
  for _, method in ipairs(object(map, KEYS).methods or {}) do
    object(method, METHOD_KEYS)
  end
end
command:finish({ maps = maps }, function()
  local texts = {}
  for index, map in ipairs(maps) do
    texts[index] = to_text(map)
  end
  return texts
end)
