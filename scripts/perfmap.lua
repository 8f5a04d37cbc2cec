-- Writes, reads and verifies crossgen2's perf maps.
local Command = require "pgolua.command"
local native = require "pgolua.native"
local stats = require "pgolua.stats"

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

---@param source pgolua.PerfMapSource
---@return table
local function verify(source)
  if not source.code then
    command:refuse "--verify needs an image to check the map against"
  end
  local map = native.verify_perf_map(options.verify, source.code)
  return { image = source.path, verified = true, signature = map.signature }
end

---@param map table
---@return string
local function to_text(map)
  if map.verified then
    return ("%s belongs to %s: signature %s"):format(options.verify, map.image, map.signature)
  end
  return map.output and ("%s: %d methods"):format(map.output, #map.methods) or native.perf_map_text(map):sub(1, -2)
end

local sources = native.perf_map_sources(options.image, { references = options.reference, jobs = options.jobs })
stats.phase "open"
if options.verify and #sources > 1 then
  command:refuse "--verify takes one image"
elseif #sources > 1 and options.output and options.output:lower():find "%.r2rmap$" then
  command:refuse "each image has a perf map of its own; give -o a folder"
end
local maps = options.verify and { verify(sources[1]) } or native.perf_maps(sources, options.output)
stats.phase "map"
for _, map in ipairs(options.format == "json" and maps or {}) do
  local object = require("pgolua").json.object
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
