-- From native addresses to methods, IL offsets, inline chains and source lines; and from samples to their sums.
local Command = require "pgolua.command"
local native = require "pgolua.native"
local stats = require "pgolua.stats"

local command =
  Command.new("symbolize", "Find the method, IL offset, inline chain and source line of native addresses.")
local parser = command.parser
parser:argument("image", "A ReadyToRun image, or a .nettrace file for the code that its process ran.")
parser
  :argument("rva", "Addresses in hex. With none, stdin has addresses, or the output of `perf script`.")
  :args("*")
  :convert(native.parse_address)
parser
  :option("--base", "Where the image was loaded; addresses are then the process's.")
  :argname("ADDRESS")
  :convert(native.parse_address)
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

local warn = command:warner()
local code = native.open(options.image, { references = options.reference, jobs = options.jobs, warn = warn })
local symbolizer = native.symbolizer(code, { pdb = options.pdb, warn = warn })
stats.phase "open"

local addresses = options.rva[1] and options.rva or native.read_stdin()
local placing = { base = options.base, return_addresses = options.return_addresses }
if addresses.is_perf_script or options.folded or options.blocks or options.output then
  local samples = symbolizer:sample(addresses, placing)
  stats.phase "symbolize"
  local report = samples:report { folded = options.folded, blocks = options.blocks, output = options.output }
  command:finish(report, native.sample_lines)
elseif options.format ~= "text" and options.format ~= "json" then
  command:refuse "frames are printed as they come, and so take --format text or json only"
else
  symbolizer:print_frames(addresses, options.format, placing)
  stats.phase "symbolize"
  command:print_stats()
end
