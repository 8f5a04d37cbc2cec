-- crossgen2's perf maps: read, and checked against an image.
local files = require "support.files"
local native = require "pgolua.native"
local perfmap = require "pgolua.native.perfmap"
local till = require "native.till"

local function seeds()
  return { files.read(select(2, till.image())) }
end

local function start()
  local code = native.open((till.image()))
  return function(input)
    local map = perfmap.parse(input, "Till.ni.r2rmap")
    perfmap.verify(map, code)
    perfmap.format(map)
  end
end

return { seeds = seeds, start = start, reads_in_lua = true }
