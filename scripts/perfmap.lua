-- Writes, reads and verifies crossgen2's perf maps.
local Command = require "pgolua.command"
local native = require "pgolua.native"
local stats = require "pgolua.stats"

local command = Command.new("perfmap", "Write crossgen2's perf map for a ReadyToRun image, read one, or verify one.")
local parser = command.parser
parser:argument("image", "An application, a folder, a single-file bundle, one image, or an .r2rmap."):args "+"
parser:flag("--alone", "Take an application's .dll by itself, without the rest of its folder.")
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

-- One map file can only be about the image that was named.
local is_one_map = options.verify
  or options.output
    and options.output:find "%.%w+$"
    and require("lfs").attributes(options.output, "mode") ~= "directory"
local sources = native.perf_map_sources(options.image, {
  alone = options.alone or is_one_map and true,
  references = options.reference,
  jobs = options.jobs,
  warn = command:warner(),
})
stats.phase "open"
if #options.image == 1 and not options.output and options.format == "text" then
  -- Several maps in a row are no map, and this output is often saved as one.
  for _, source in ipairs(#sources > 1 and sources or {}) do
    if source.path == options.image[1] then
      command:warner()(
        ("this is the map of %s alone; for all %d images, give -o a folder"):format(source.path, #sources)
      )
      sources = { source }
    end
  end
end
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
