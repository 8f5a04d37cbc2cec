-- Addresses, or the output of `perf script`, as they arrive on standard input. None is kept.
local PerfScript = require "pgolua.native.perf_script"
local core = require "pgolua.core"
local figures = require "pgolua.internal.text.figures"
local text_file = require "pgolua.internal.files.text_file"

local stdin = {}

---Standard input, which can be read once.
---@class pgolua.AddressStream
---@field is_perf_script boolean it has the output of `perf script`, and not plain addresses
---@field is_empty boolean
---@field package first? string the first run of lines that is not blank
---@field package number integer of its first line
---@field package runs fun(): string?, integer the others

---@param skips_terminal? boolean
---@return pgolua.AddressStream
function stdin.open(skips_terminal)
  local runs, run, number = text_file.runs(io.stdin, "stdin"), nil, 1
  if not core.is_terminal "stdin" then
    run, number = runs()
  elseif not skips_terminal then
    core.progress(nil) -- it would write over what is being typed
    run, number = runs()
  end
  while run and not run:find "%S" do
    run, number = runs()
  end
  local is_perf_script = run ~= nil and PerfScript.starts(run:match("[^\n]*", (run:find "%S")))
  return { is_perf_script = is_perf_script, is_empty = not run, first = run, number = number, runs = runs }
end

---@param stream pgolua.AddressStream
---@param visit fun(addresses: integer[]) is given those that have arrived
function stdin.each_run(stream, visit)
  local run, number = stream.first, stream.number
  while run do
    local addresses, stop = core.parse_addresses(run)
    visit(addresses)
    if stop then
      local line, word = number + select(2, run:sub(1, stop):gsub("\n", "")), run:match("^[^%s,]+", stop):sub(1, 60)
      error(("stdin:%d: %q is not an address in hex"):format(line, word), 0)
    end
    io.stdout:flush() -- a program at the other end of a pipe may wait for each answer
    run, number = stream.runs()
  end
end

---@param names string[]
---@return string
local function some_of(names)
  table.sort(names)
  return table.concat(names, ", ", 1, math.min(#names, 5)) .. (#names > 5 and (" and %d more"):format(#names - 5) or "")
end

---Says why managed frames have no name, and what would give them one.
---@param reader pgolua.PerfScript
---@param samples pgolua.Samples
---@param process pgolua.Process
local function explain_gaps(reader, samples, process)
  local unplaced, jit_frames = {}, samples.unnamed[PerfScript.UNNAMED_JIT_CODE]
  for name in pairs(reader.unplaced) do
    unplaced[#unplaced + 1] = name
  end
  if unplaced[1] then
    local advice = "stdin: addresses in %s cannot be placed; run `perf script --show-mmap-events`, or give --base"
    if samples.inside == 0 and not reader.unplaced["JIT code"] then
      error(advice:format(some_of(unplaced)), 0)
    end
    process.warn(advice:format(some_of(unplaced)))
  end
  if reader.is_ambiguous then
    process.warn "stdin: several processes have JIT code; to tell them apart, run `perf script -F +pid`"
  elseif jit_frames and not reader.unplaced["JIT code"] and not process:names_jit_code() then
    local advice = "stdin: %s in JIT code; give --trace or --perf-map, or record with DOTNET_PerfMapEnabled=3"
    process.warn(advice:format(figures.counted(jit_frames, "unnamed frame")))
  end
  if process.missing[1] then
    process.warn(("stdin: cannot find %s; name the folder with --reference"):format(some_of(process.missing)))
  end
end

---@param stream pgolua.AddressStream
---@param samples pgolua.Samples to add to
---@param process pgolua.Process
---@param base? integer
function stdin.read_perf_script(stream, samples, process, base)
  local reader, run = PerfScript.new(process, base, function(stack)
    samples:add(stack)
  end), stream.first
  while run do
    for line in run:gmatch "([^\r\n]*)\r?\n?" do
      reader:read(line)
    end
    run = stream.runs()
  end
  reader:flush()
  if samples.count == 0 then
    error("stdin: neither addresses nor the samples of `perf script`", 0)
  end
  explain_gaps(reader, samples, process)
end

return stdin
