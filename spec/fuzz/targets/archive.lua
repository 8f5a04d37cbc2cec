-- Single-file bundles and packages, and the sizes of the files in them.
local bundle = require "fuzz.bundle"
local core = require "pgolua.core"
local files = require "support.files"
local samples = require "fuzz.samples"
local till = require "native.till"

-- A bundle has no checksums, so mutations reach the assembly in it.
local function bundled(path)
  return bundle("lib/" .. files.basename(path), files.read(path))
end

local function seeds()
  local _ <close>, module = samples.open(samples.shop())
  return {
    bundled(require("api.shop").shapes()),
    bundled(till.image()),
    bundled(till.composite()),
    (samples.profile(module):to_mibc("a.mibc", "lib/a.dll")),
  }
end

local function start(folder)
  return function(input)
    local program <close>, numbers = core.program(1), {}
    local path = files.write(folder .. "/app", input)
    core.is_bundle(path)
    for index, member in ipairs(program:add_archive(path)) do
      numbers[index] = member.number
    end
    for index, tree in ipairs((program:measure(numbers))) do
      local parts = tree.il + tree.metadata + tree.resources + tree.native + tree.other
      local module = program:open(numbers[index])
      assert(parts == tree.bytes and (not module or module.size == tree.bytes), "fault: the sizes do not add up")
    end
  end
end

return { seeds = seeds, start = start, has_offsets = true }
