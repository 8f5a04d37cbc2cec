-- Addresses, or the output of `perf script`, as they arrive on standard input. None is kept.
local PerfScript = require "pgolua.native.perf_script"
local addresses = require "pgolua.native.addresses"
local core = require "pgolua.core"
local lfs = require "lfs"
local text_file = require "pgolua.internal.files.text_file"

local ADVICE = "run `perf script --show-mmap-events`, record with -g, or give --base"

local stdin = {}

---Standard input, which can be read once.
---@class pgolua.AddressStream
---@field is_perf_script boolean it has the output of `perf script`, and not plain addresses
---@field package first? string the first line that is not blank
---@field package number integer of that line
---@field package lines fun(): string?, integer the others

---@return pgolua.AddressStream
function stdin.open()
  if core.is_terminal "stdin" then
    core.progress(nil) -- it would write over what is being typed
  end
  local lines = text_file.lines(io.stdin, "stdin")
  local line, number = lines()
  while line and not line:find "%S" do
    line, number = lines()
  end
  return { is_perf_script = line ~= nil and PerfScript.starts(line), first = line, number = number, lines = lines }
end

---@param stream pgolua.AddressStream
---@param visit fun(address: integer)
function stdin.each_address(stream, visit)
  local line, number, lines = stream.first, stream.number, stream.lines
  -- A program at the other end of a pipe may wait for each answer.
  local is_interactive = line and lfs.attributes("/dev/stdin", "mode") ~= "file"
  while line do
    local problem = addresses.each(line, visit)
    if problem then
      error(("stdin:%d: %s"):format(number, problem), 0)
    elseif is_interactive then
      io.stdout:flush()
    end
    line, number = lines()
  end
end

---@param stream pgolua.AddressStream
---@param samples pgolua.Samples to add to
---@param symbolizer pgolua.Symbolizer
---@param base? integer
function stdin.read_perf_script(stream, samples, symbolizer, base)
  local code, line = symbolizer.code, stream.first
  local reader = PerfScript.new(code, base, function(stack)
    samples:add(stack)
  end)
  while line do
    for part in line:gmatch "([^\r]*)\r?" do
      reader:read(part)
    end
    line = stream.lines()
  end
  reader:flush()
  if samples.count == 0 then
    error("stdin: neither addresses nor the samples of `perf script`", 0)
  elseif reader.unplaced > 0 and samples.inside == 0 then
    error(("stdin: the addresses in %s are the process's; %s"):format(code.path, ADVICE), 0)
  elseif reader.unplaced > 0 then
    symbolizer.warn(("stdin: %d addresses cannot be placed in %s; %s"):format(reader.unplaced, code.path, ADVICE))
  end
end

return stdin
