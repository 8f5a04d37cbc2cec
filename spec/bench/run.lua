-- `make bench`: times whole processes of pgolua and of a rival, in the same run. Each *_bench.lua file here returns
-- one comparison. A missed target is printed, and is never a failure: timings depend on the machine and its load.
local files = require "support.files"
local json = require "dkjson"
local process = require "support.process"

---@class Comparison
---@field title string
---@field ours table a command
---@field rival string
---@field theirs table a command
---@field times_faster? number the target
---@field times_less_memory? number the target

local MINIMUM_RUNS = 5 -- hyperfine does more when they are short

-- The run that measures memory also warms the file cache.
local function measure(command)
  local report = files.temp_folder() .. "/report"
  process.output { "time", "--format=%M", "--output=" .. report, command }
  local kibibytes = tonumber(files.read(report))
  local hyperfine = { "hyperfine", "--shell=none", "--min-runs", MINIMUM_RUNS, "--export-json", report }
  process.output { hyperfine, process.command_line(command) }
  local timing = json.decode(files.read(report)).results[1]
  return { seconds = timing.median, runs = #timing.times, mebibytes = kibibytes / 1024 }
end

local function print_cost(name, cost)
  print(("  %-12s %8.1f ms %7.1f MiB   (%d runs)"):format(name, cost.seconds * 1000, cost.mebibytes, cost.runs))
end

local function print_ratio(ratio, quality, target)
  local verdict = target and ("   target %gx: %s"):format(target, ratio >= target and "met" or "MISSED") or ""
  print(("  %5.1fx %-11s%s"):format(ratio, quality, verdict))
end

local processor = files.read("/proc/cpuinfo"):match "model name%s*: ([^\n]*)" or "unknown processor"
print(("Median wall time and peak RSS; %s cores of %s"):format(process.output({ "nproc" }):match "%d+", processor))

for _, path in ipairs(#arg > 0 and arg or files.list("spec/bench", "_bench%.lua$")) do
  local comparison = dofile(path) ---@type Comparison
  print("\n" .. comparison.title)
  local theirs = measure(comparison.theirs)
  print_cost(comparison.rival, theirs)
  local ours = measure(comparison.ours)
  print_cost("pgolua", ours)
  print_ratio(theirs.seconds / ours.seconds, "faster", comparison.times_faster)
  print_ratio(theirs.mebibytes / ours.mebibytes, "less memory", comparison.times_less_memory)
end
