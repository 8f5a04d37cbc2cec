-- From native addresses to methods, IL offsets, inline chains and source lines; and from samples to their sums.
local Command = require "pgolua.command"
local native = require "pgolua.native"
local stats = require "pgolua.stats"

local command = Command.new("symbolize", "Name native addresses or the samples of a process, and draw a flame graph.")
local parser = command.parser
parser
  :argument("image", "An application, a ReadyToRun image or a .nettrace. The output of `perf script` needs none.")
  :args "?"
parser
  :argument("rva", "Addresses in hex. With none, stdin has addresses, or the output of `perf script`.")
  :args("*")
  :convert(native.parse_address)
parser:option("--trace", "A .nettrace of the sampled run, to name its JIT code."):argname("FILE"):count "*"
parser:option("--perf-map", "The same from a perf map (default: /tmp/perf-PID.map)."):argname("FILE"):count "*"
parser:flag("--stacks", "Take the samples that the trace itself holds, and do not read stdin.")
parser:flag("--alone", "Name frames only in the file that was given, and in no other image.")
parser
  :option("--base", "Where the image was loaded; addresses are then the process's.")
  :argname("ADDRESS")
  :convert(native.parse_address)
parser:flag("--return-addresses", "Look each address up one byte back, in the call that it follows.")
parser
  :option("--pdb", "A PDB, or a folder of them (default: embedded, or beside the assembly).")
  :argname("FILE")
  :count "*"
parser:option("--reference", "Another folder with assemblies that the process used."):argname("DIR"):count "*"
parser:flag("--folded", "Print folded stacks (the default for samples).")
parser:flag("--blocks", "Print the samples in each block of IL, with its source line.")
parser:option("-o --output", "NAME.html for a flame graph, NAME.folded, NAME.json, or a MIBC profile."):argname "FILE"
local options = command:parse({ ... }, { report_file = "output" })
for what, list in pairs { PDB = options.pdb, assembly = options.reference } do
  for _, path in ipairs(list) do
    if not require("lfs").attributes(path) then
      error(("%s: no such %s or folder"):format(path, what), 0)
    end
  end
end

local REPORT_EXTENSIONS = { html = true, json = true, folded = true, txt = true }
-- Any other name is a profile's, which nobody means by these.
local PICTURE_EXTENSIONS = { svg = true, png = true, pdf = true, htm = true }
local extension = options.output and options.output:lower():match "%.(%a+)$"
if PICTURE_EXTENSIONS[extension] then
  command:refuse "a flame graph is written as a page, so the name of -o must end in .html"
end
local saves_report = REPORT_EXTENSIONS[extension]
local is_page = options.format == "html"
local wants_sums = options.folded or options.blocks or options.output or options.stacks or is_page

local process = native.process(options.image, {
  alone = options.alone,
  traces = options.trace,
  perf_maps = options.perf_map,
  references = options.reference,
  pdb = options.pdb,
  jobs = options.jobs,
  warn = command:warner(),
})
stats.phase "open"
if options.stacks and (options.rva[1] or not process:is_traced()) then
  command:refuse "--stacks takes a .nettrace, and no addresses"
end

-- With nothing on stdin, the samples to sum up are the trace's own.
local may_use_trace = wants_sums and process:is_traced()
local addresses = options.rva[1] and options.rva
  or not options.stacks and native.read_stdin(may_use_trace or not options.image)
  or nil
local uses_trace = not addresses or may_use_trace and addresses.is_empty
if not (options.image or uses_trace or addresses and addresses.is_perf_script) then
  command:refuse "name an application, an image or a trace, or give the output of `perf script` on stdin"
end

local placing = { base = options.base, return_addresses = options.return_addresses }
---@cast addresses -?
if wants_sums or addresses.is_perf_script then
  local samples = uses_trace and process:sample_traces() or process:sample(addresses, placing)
  stats.phase "symbolize"
  table.insert(samples.paths, "/dev/stdin") -- so that -o does not replace the file that it comes from
  local report = samples:report {
    folded = options.folded or is_page,
    blocks = options.blocks,
    output = not saves_report and options.output or nil,
  }
  if saves_report then
    command:save(options.output, report, native.sample_lines, samples.paths)
  else
    command:finish(report, native.sample_lines)
  end
elseif options.format ~= "text" and options.format ~= "json" then
  command:refuse "frames are printed as they come, and so take --format text or json only"
else
  collectgarbage "generational" -- which keeps memory level, however many addresses come
  process:symbolizer():print_frames(addresses, options.format, placing)
  stats.phase "symbolize"
  command:print_stats()
end
