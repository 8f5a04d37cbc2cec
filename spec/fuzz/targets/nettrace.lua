-- Traces: the catalog, then a profile and the JIT's maps.
local attempt = require("fuzz.target").attempt
local blocks = require "support.nettrace_blocks"
local core = require "pgolua.core"
local files = require "support.files"
local samples = require "fuzz.samples"
local traced = require "support.traced"
local uses = require "fuzz.uses"

local function seeds()
  local linux = blocks.new():module(1, "traced.dll"):mapping("/app/b.dll"):samples { 0x2001, 0x1001 }
  linux:body { id = 1, address = 0x1000, token = 0x06000001, name = "Shop.Till::Total" }
  linux:symbol(0x2000, 64, "void [traced] Program::Apple()[PreJIT]")
  return { samples.trace("traced.dll", 8), samples.trace("traced.dll", 4), linux:contents() }
end

local function start(folder)
  local application = traced.application()
  return function(input)
    local program <close>, module = samples.open(application)
    local trace = core.trace(program, files.write(folder .. "/run.nettrace", input))
    uses.fields(trace)
    trace:event_counts()
    for number, loaded in ipairs(trace:modules()) do
      local _ = loaded.path:find "traced" and trace:use(number, module)
    end
    attempt(function()
      local profile <close> = trace:profile()
      trace:entries(profile)
      profile:attach(program)
      profile:to_mibc "run.mibc"
    end)
    uses.code((trace:code()))
  end
end

return { seeds = seeds, start = start, has_offsets = true }
