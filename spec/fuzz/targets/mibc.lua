-- MIBC, bare and zipped.
local core = require "pgolua.core"
local files = require "support.files"
local profiles = require "support.profiles"
local samples = require "fuzz.samples"

local function seeds()
  local _ <close>, module = samples.open(profiles.shop())
  return {
    files.read(profiles.mibc()),
    samples.profile(module):to_mibc "a.mibc",
    (core.read_profile(profiles.mibc()):to_mibc("a.mibc", "a.mibc.dll")),
  }
end

-- Contents decide the format, so the two targets differ only in their seeds.
return { seeds = seeds, start = require("fuzz.targets.ibc").start, has_offsets = true }
