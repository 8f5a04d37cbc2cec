-- CoreLib's machine-code maps: their size, a lookup, one address from a cold process, and a stream of addresses.
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local measure = require "bench.measure"
local process = require "support.process"

local OPEN = "local code = require('pgolua.native').open(arg[1]) "

---Runs Lua on CoreLib's code, and gives the numbers that it prints.
local function numbers_from(script)
  local numbers = {}
  for word in process.output({ cli.binary, "-e", OPEN .. script, dotnet.corelib }):gmatch "%S+" do
    numbers[#numbers + 1] = tonumber(word)
  end
  return table.unpack(numbers)
end

local function print_bytes(bytes, meaning, limit)
  local verdict = limit and ("target at most %g: %s"):format(limit, bytes <= limit and "met" or "MISSED") or ""
  print((("  %8.3f  %-36s %s"):format(bytes, meaning, verdict):gsub(" +$", "")))
end

local bodies, entries, entry_bytes, index_bytes, gc_bytes, first, last = numbers_from [[
  local sizes = code:sizes()
  print(code.count, sizes.entries, sizes.entry_bytes, sizes.index_bytes, sizes.gc_bytes)
  print(code:body(1).address, code:body(code.count).address)]]
print(("\nMap CoreLib: %d bodies, %d entries"):format(bodies, entries))
print_bytes(entry_bytes / entries, "bytes an entry", 4.25)
print_bytes((entry_bytes + index_bytes) / entries, "with the index of bodies", 5.5)
print_bytes(gc_bytes / entries, "more for GC maps")

print "\nLook up a million random addresses in it"
local contest = files.temp_folder() .. "/mcmap_lookup"
local objects = {}
-- By their sources, since the object of a renamed file stays behind.
for _, folder in ipairs(files.list "engine") do
  for _, source in ipairs(files.list(folder, "%.c$")) do
    local stem = source:match "(engine/[^/]+/[^/]+)%.c$"
    if stem ~= "engine/os/windows" then
      objects[#objects + 1] = ("%s/objects/%s.o"):format(files.dirname(cli.binary), stem)
    end
  end
end
local compile = { "cc", "-std=c11", "-D_GNU_SOURCE", "-O3", "-flto=auto", "-Iengine", "spec/bench/mcmap_lookup.c" }
process.output {
  compile,
  objects,
  "-lminizip",
  "-lz",
  "-ldeflate",
  "-lmd",
  "-lxxhash",
  "-lm",
  "-pthread",
  "-o",
  contest,
}
local packed, plain, width = process.output({ contest, dotnet.corelib }):match "(%S+) (%S+) (%S+)"
print(("  %-22s %9.1f ns   (%d bytes an entry)"):format("bsearch", plain, width))
print(("  %-22s %9.1f ns"):format("pgolua", packed))
measure.print_ratio(plain / packed, "faster", { at_least = 1 })

print "\nOne address from a cold process, beside mapping the whole image"
local address = numbers_from "print(code:body(code.count // 2).address)"
local whole = measure.median { cli.binary, "-e", OPEN .. "code:sizes()", dotnet.corelib }
local script = measure.median { cli.binary, "-e", OPEN .. ("code:lookup(%d)"):format(address), dotnet.corelib }
local command = measure.median { cli.binary, "symbolize", dotnet.corelib, ("%X"):format(address) }
measure.print_cost("every map", whole)
measure.print_cost("one, from a script", script)
measure.print_cost("one, by symbolize", command)
measure.print_ratio(whole.seconds / script.seconds, "faster from a script", { at_least = 5 })
measure.print_ratio(whole.seconds / command.seconds, "faster by symbolize", { at_least = 5 })

-- The smaller run already reaches most bodies, whose maps are kept.
print "\nStream random addresses through symbolize"
local function stream(count)
  local lines = {}
  math.randomseed(1)
  for index = 1, count do
    lines[index] = ("%X\n"):format(math.random(first, last))
  end
  local input = files.temp_file("addresses", table.concat(lines))
  local line = process.command_line { "exec", cli.binary, "symbolize", dotnet.corelib }
  local cost = measure.once { "sh", "-c", ("%s <%s >/dev/null"):format(line, process.command_line { input }) }
  measure.print_cost(("%d addresses"):format(count), cost)
  return cost
end
local few, many = stream(250000), stream(1000000)
measure.print_ratio(many.mebibytes / few.mebibytes, "the memory", { at_most = 1.1 })
measure.print_ratio(many.seconds / 2, "of 2 seconds, for a million", { at_most = 1 })
