-- `make bench`: runs each GROUP_bench.lua file here, or those that the arguments name. A missed target is printed,
-- and is never a failure: timings depend on the machine and its load.
local files = require "support.files"
local process = require "support.process"

-- Some groups prepare their work through the Lua API.
package.path = "scripts/?.lua;scripts/?/init.lua;" .. package.path
package.cpath = files.dirname(require("support.cli").binary) .. "/?.so;" .. package.cpath

local paths = #arg == 0 and files.list("spec/bench", "_bench%.lua$") or {}
for index, group in ipairs(arg) do
  paths[index] = ("spec/bench/%s_bench.lua"):format(group)
  if not files.exists(paths[index]) then
    io.stderr:write(("bench: no group %q: there is no %s\n"):format(group, paths[index]))
    os.exit(2)
  end
end

io.stdout:setvbuf "line"
local processor = files.read("/proc/cpuinfo"):match "model name%s*: ([^\n]*)" or "unknown processor"
print(("Median wall time and peak RSS; %s cores of %s"):format(process.output({ "nproc" }):match "%d+", processor))
for _, path in ipairs(paths) do
  dofile(path)
end
