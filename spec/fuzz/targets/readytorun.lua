-- ReadyToRun images and composites, with their bounds, GC info, inlining and embedded counts.
local attempt = require("fuzz.target").attempt
local core = require "pgolua.core"
local files = require "support.files"
local samples = require "fuzz.samples"
local till = require "native.till"
local uses = require "fuzz.uses"

local function seeds()
  return samples.contents { till.image(), till.arm64(), till.split(), till.counted(), (till.composite()) }
end

local function use_image(code)
  uses.code(code)
  for _, name in ipairs { "inlining", "census", "perfmap_header" } do
    attempt(code[name], code)
  end
  for number = 1, code.count do
    attempt(code.parts, code, number)
    attempt(code.perfmap_name, code, number)
  end
  code:embedded_profile():close()
end

local function start(folder)
  local components = files.dirname((till.composite()))
  return function(input)
    local program <close> = core.program(1)
    local path = files.write(folder .. "/image.dll", input)
    local module = program:open(program:add(path, nil, true))
    program:add(module and module.name == "Till" and path or components .. "/Till.dll", "Till", false)
    program:add(components .. "/Stock.dll", "Stock", false)
    use_image(module and core.readytorun(module) or core.composite(program, path))
  end
end

return { seeds = seeds, start = start, has_offsets = true }
