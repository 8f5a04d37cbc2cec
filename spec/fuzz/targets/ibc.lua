-- IBC data, plain and minified.
local core = require "pgolua.core"
local profiles = require "support.profiles"
local samples = require "fuzz.samples"
local uses = require "fuzz.uses"

local u32 = profiles.u32
local BLOCKS, TYPES, METHODS = 1, 5, 9

local function seeds()
  local program <close>, module = samples.open(profiles.shop())
  local minified = {
    { BLOCKS, u32(5, 2, 1) .. "\7\2\20\200\1\1\6\9" },
    { TYPES, u32(1) .. "\2\0" .. u32(0x81) },
    { METHODS, u32(2) .. "\2\0" .. "\3\255" .. u32(9) },
  }
  return {
    samples.profile(module):to_ibc("a.ibc", module),
    core.read_profile(profiles.mibc()):copy(program):to_ibc("a.ibc", module),
    profiles.ibc(minified, { flags = 3 }),
  }
end

local function start()
  local _, module = samples.open(profiles.shop())
  return function(input)
    local profile <close> = core.read_profile("a.ibc", input)
    uses.profile(profile, module)
  end
end

return { seeds = seeds, start = start, has_offsets = true }
