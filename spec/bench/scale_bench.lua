-- Generated programs at two sizes: ten times the input may cost at most twelve times the time and memory.
local cli = require "support.cli"
local files = require "support.files"
local measure = require "bench.measure"
local scaled = require "support.scaled"

local GROWTH, TARGET = 10, { at_most = 12 }
-- Quadratic growth would take a hundred times as long, which is not worth waiting for.
local GIVE_UP_AT, LONGEST_WAIT = 60, 45
-- Even the small size takes several times the fixed cost, which would otherwise hide faster growth.
local SHAPES = {
  { name = "types", size = 10000, title = "%d classes and as many interfaces" },
  { name = "method", size = 6000, title = "one method of %d locals and twice as many branches" },
  { name = "type", size = 10000, title = "one class of %d fields, overloads, overrides and interface methods each" },
  { name = "chain", size = 20000, title = "two call chains of %d methods" },
}

local function trim(shape, size, patience)
  local output = files.temp_folder()
  return measure.median(
    { cli.binary, "trim", scaled.program(shape, size), "--mode", "full", "-o", output },
    output,
    patience
  )
end

print "\nTrim a generated program of next to nothing"
measure.print_cost("the fixed cost", trim("types", 1))

for _, shape in ipairs(SHAPES) do
  print(("\nTrim " .. shape.title .. ", then %d times that"):format(shape.size, GROWTH))
  local small = trim(shape.name, shape.size)
  measure.print_cost("small", small)
  local patience = math.min(small.seconds * GIVE_UP_AT, LONGEST_WAIT)
  local large = trim(shape.name, shape.size * GROWTH, patience)
  if large then
    measure.print_cost("large", large)
    measure.print_ratio(large.seconds / small.seconds, "the time", TARGET)
    measure.print_ratio(large.mebibytes / small.mebibytes, "the memory", TARGET)
  else
    print(("  large: stopped after %.0f s; target at most %dx: MISSED"):format(patience, TARGET.at_most))
  end
end
