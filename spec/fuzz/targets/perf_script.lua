-- What `perf script` prints, summed up as `symbolize` does.
local PerfScript = require "pgolua.native.perf_script"
local Samples = require "pgolua.native.samples"
local Symbolizer = require "pgolua.native.symbolizer"
local native = require "pgolua.native"
local till = require "native.till"

local SAMPLES = [[
# captured on: today
dotnet 28827 12786.18: PERF_RECORD_MMAP2 28827/28827: [0x7fd5bff40000(0x3000) @ 0 fe:00 12 15]: r-xp /srv/Till.dll
dotnet 28827 12786.204098: 250000 cpu-clock: 7fd5bff4%04x [unknown] (/srv/Till.dll)
dotnet 28827 [001] 12786.204348: 250000 cpu-clock:
	ffffffff81000b9b schedule+0x1b ([kernel.kallsyms])
	%x [unknown] (/srv/my app/Till.dll (deleted))
	7fd5bff41000 [unknown] (/srv/Till.dll+0x1000)
	2724a run(int)+0x7a (/usr/lib/libc.so.6)

]]

local function seeds()
  local code = native.open((till.image()))
  local offset = code:body(1).address - code:rva_of(0x400) + 0x400
  return { SAMPLES:format(offset, offset) }
end

local function start()
  local code = native.open((till.image()))
  local symbolizer = Symbolizer.new(code, { pdb = {}, warn = error })
  return function(input)
    local sums = Samples.new(symbolizer)
    local reader = PerfScript.new(code, nil, function(stack)
      sums:add(stack)
    end)
    PerfScript.starts(input)
    for line in input:gmatch "([^\r\n]*)\r?\n?" do
      reader:read(line)
    end
    reader:flush()
    return sums:stacks(), sums:blocks()
  end
end

return { seeds = seeds, start = start, reads_in_lua = true }
