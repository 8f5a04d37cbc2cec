-- From native addresses to methods, IL offsets, inline chains and source lines; and from samples to their sums.
local Command = require "pgolua.command"
local Symbolizer = require "pgolua.native.symbolizer"
local addresses = require "pgolua.native.addresses"
local core = require "pgolua.core"
local native = require "pgolua.native"
local text_file = require "pgolua.internal.files.text_file"

---@param word string
---@return integer?, string?
local function to_address(word)
  local address = addresses.parse(word)
  return address, not address and ("'%s' is not an address in hex"):format(word) or nil
end

local command =
  Command.new("symbolize", "Find the method, IL offset, inline chain and source line of native addresses.")
local parser = command.parser
parser:argument("image", "A ReadyToRun image, or a .nettrace file for the code that its process ran.")
parser
  :argument("rva", "Addresses in hex. With none, stdin has addresses, or the output of `perf script`.")
  :args("*")
  :convert(to_address)
parser
  :option("--base", "Where the image was loaded; addresses are then the process's.")
  :argname("ADDRESS")
  :convert(to_address)
parser:flag("--return-addresses", "Look each address up one byte back, in the call that it follows.")
parser
  :option("--pdb", "A PDB, or a folder of them (default: embedded, or beside the assembly).")
  :argname("FILE")
  :count "*"
parser:option("--reference", "Another folder with assemblies that the code refers to."):argname("DIR"):count "*"
parser:flag("--folded", "Print folded stacks, as flame graphs take them (the default for `perf script`).")
parser:flag("--blocks", "Print the samples in each block of IL.")
parser:option("-o --output", "Save the samples as a MIBC profile."):argname "FILE"
local options = command:parse { ... }
for _, path in ipairs(options.pdb) do
  if not require("lfs").attributes(path) then
    error(path .. ": no such PDB or folder", 0)
  end
end

local code =
  native.open(options.image, { references = options.reference, jobs = options.jobs, warn = command:warner() })
local symbolizer = Symbolizer.new(code, { pdb = options.pdb, warn = command:warner() })
local base, back = options.base or 0, options.return_addresses and 1 or 0
command:step "open"

---@param visit fun(address: integer)
---@param line? string the first that is not blank, if the addresses are on stdin
---@param number integer its number
---@param lines fun(): string?, integer the others
local function read_addresses(visit, line, number, lines)
  for _, address in ipairs(options.rva) do
    visit(address)
  end
  -- A program at the other end of a pipe may wait for each answer.
  local is_interactive = line and require("lfs").attributes("/dev/stdin", "mode") ~= "file"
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

---@param samples pgolua.Samples
---@param line? string
---@param lines fun(): string?, integer
local function read_perf_script(samples, line, lines)
  local reader = require("pgolua.native.perf_script").new(code, options.base, function(stack)
    samples:add(stack)
  end)
  while line do
    for part in line:gmatch "([^\r]*)\r?" do
      reader:read(part)
    end
    line = lines()
  end
  reader:flush()
  local advice = "run `perf script --show-mmap-events`, record with -g, or give --base"
  if samples.count == 0 then
    error("stdin: neither addresses nor the samples of `perf script`", 0)
  elseif reader.unplaced > 0 and samples.inside == 0 then
    error(("stdin: the addresses in %s are the process's; %s"):format(code.path, advice), 0)
  elseif reader.unplaced > 0 then
    command:warner()(("stdin: %d addresses cannot be placed in %s; %s"):format(reader.unplaced, code.path, advice))
  end
end

if #options.rva == 0 and core.is_terminal "stdin" then
  core.progress(nil) -- it would write over what is being typed
end
local lines = text_file.lines(io.stdin, "stdin")
local line, number = nil, 0 ---@type string?, integer
while #options.rva == 0 and (number == 0 or line and not line:find "%S") do
  line, number = lines()
end
local is_perf = line and require("pgolua.native.perf_script").starts(line)

if is_perf or options.folded or options.blocks or options.output then
  local summing = require "pgolua.native.summing"
  local samples = require("pgolua.native.samples").new(symbolizer)
  if is_perf then
    read_perf_script(samples, line, lines)
  else
    read_addresses(function(address)
      samples:add { address - base - back }
    end, line, number, lines)
  end
  command:step "symbolize"
  command:finish(summing.report(samples, code, options, command:warner()), summing.lines)
elseif options.format ~= "text" and options.format ~= "json" then
  command:refuse "frames are printed as they come, and so take --format text or json only"
else
  local printer = require("pgolua.native.frames").new(symbolizer, options.format, back)
  read_addresses(function(address)
    printer:print(address - base)
  end, line, number, lines)
  printer:finish()
  command:step "symbolize"
  command:print_stats()
end
