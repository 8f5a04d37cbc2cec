-- Selectors: parsed, matched, and explained when they miss.
local samples = require "fuzz.samples"
local selector = require "pgolua.internal.selector"
local shop = require "api.shop"

local KINDS = { "type", "field", "method", "property", "event" }

local function seeds()
  local _ <close>, module = samples.open(shop.shapes())
  local all = { "*", "Shop.*::get_*", "[shapes]Shop.Cart::*(int, *)" }
  for _, kind in ipairs(KINDS) do
    for _, item in ipairs(module:search(kind)) do
      all[#all + 1] = tostring(item)
    end
  end
  return all
end

local function start()
  local program = samples.open(shop.shapes())
  return function(input)
    local parsed = selector.parse(input)
    local kind = KINDS[#input % #KINDS + 1]
    local _ = parsed:in_program(program, kind)[1] or parsed:explain_miss(program, kind)
  end
end

return { seeds = seeds, start = start, reads_in_lua = true }
