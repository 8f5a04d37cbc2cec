-- What `perf script` prints, summed up as `symbolize` does.
local PerfScript = require "pgolua.native.perf_script"
local Samples = require "pgolua.native.samples"
local native = require "pgolua.native"
local till = require "native.till"

local SAMPLES = [[
# captured on: today
dotnet 28827 12786.18: PERF_RECORD_MMAP2 28827/28827: [0x7fd5bff40000(0x3000) @ 0 fe:00 12 15]: r-xp /srv/Till.dll
dotnet 28827 12786.204098: 250000 cpu-clock: 7fd5bff4%04x [unknown] (/srv/Till.dll)
dotnet 28827 1.1: PERF_RECORD_MMAP2 28827/28827: [0x7fd5c0000000(0x4000) @ 0xb1000 0:1 2 7]: r-xs /memfd:doublemapper
dotnet 28827 [001] 12786.204348: 250000 cpu-clock:
	ffffffff81000b9b schedule+0x1b ([kernel.kallsyms])
	%x [unknown] (/srv/my app/Till.dll (deleted))
	7fd5bff41000 [unknown] (/srv/Till.dll+0x1000)
	b1020 void [Till] Shop.Till+Line[System.Int32]::Add(class Shop.Tax)[QuickJitted]+0x2 (/memfd:doublemapper (deleted))
	2724a run(int)+0x7a (/usr/lib/libc.so.6)

]]

local function seeds()
  local code = native.open((till.image()))
  local offset = code:body(1).address - code:rva_of(0x400) + 0x400
  return { SAMPLES:format(offset, offset) }
end

local function start()
  local function ignore() end
  local process = native.process((till.image()), { alone = true, warn = ignore })
  return function(input)
    local sums = Samples.new(ignore, "", {})
    local reader = PerfScript.new(process, nil, function(stack)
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
