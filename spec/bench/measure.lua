-- Measures whole processes, and prints costs and ratios.
local files = require "support.files"
local json = require "dkjson"
local process = require "support.process"

local measure = {}

---@class Cost
---@field seconds number wall time
---@field mebibytes number peak RSS
---@field runs integer

local SECONDS_TO_SPEND, FEWEST_RUNS, MOST_RUNS = 3, 3, 30
local RUNS_ON_EACH_SIDE = 15
local PATIENCE, TIMED_OUT = 240, 124

---The cost of a single run, for a command so slow that neither noise nor a cold file cache matters.
---@param patience? number seconds after which the command is stopped
---@return Cost? cost nil if it was stopped
function measure.once(command, patience)
  local report = files.temp_folder() .. "/report"
  -- The limit goes inside `time`, which would not pass a signal on.
  local result =
    process.run { "time", "--format=%e %M", "--output=" .. report, "timeout", patience or PATIENCE, command }
  if patience and result.code == TIMED_OUT then
    return nil
  end
  process.check(result)
  local seconds, kibibytes = files.read(report):match "(%S+) (%d+)"
  return { seconds = tonumber(seconds), mebibytes = kibibytes / 1024, runs = 1 }
end

---Adds the times of some runs to a list.
local function time_runs(command, output, runs, times)
  local report = files.temp_folder() .. "/report"
  local prepare = output and { "--prepare", process.command_line { "rm", "-rf", output } } or {}
  local hyperfine = { "hyperfine", "--shell=none", "--runs", runs, "--export-json", report, prepare }
  process.output { hyperfine, process.command_line(command) }
  local taken = json.decode(files.read(report)).results[1].times
  return table.move(taken, 1, #taken, #times + 1, times)
end

---@return Cost
local function median_cost(times, first)
  table.sort(times)
  local seconds = (times[(#times + 1) // 2] + times[#times // 2 + 1]) / 2
  return { seconds = seconds, mebibytes = first.mebibytes, runs = #times }
end

---The median of several runs. Of the two runs before them, one warms the file cache and one measures memory.
---@param output? string a folder to remove before each run, so that none finds its work done
---@param patience? number as for `measure.once`
---@return Cost?
function measure.median(command, output, patience)
  local first = measure.once(command, patience) and measure.once(command)
  if not first then
    return nil
  end
  local runs = math.floor(math.max(FEWEST_RUNS, math.min(MOST_RUNS, SECONDS_TO_SPEND / first.seconds)))
  return median_cost(time_runs(command, output, runs, {}), first)
end

---A machine's speed drifts from one second to the next, which a long run evens out and a few short ones do not. So the
---quick command runs both before and after the slow one's single run.
---@param output string the quick command's, as for `measure.median`
---@return Cost slow
---@return Cost quick
function measure.around(slow, quick, output)
  local first = measure.once(quick) and measure.once(quick)
  local times = time_runs(quick, output, RUNS_ON_EACH_SIDE, {})
  return measure.once(slow), median_cost(time_runs(quick, output, RUNS_ON_EACH_SIDE, times), first)
end

---Two quick commands, in turns, so that the machine's drift touches both alike.
---@param output? string as for `measure.median`
---@return Cost first
---@return Cost second
function measure.in_turns(first, second, output)
  local warm, times = { measure.once(first), measure.once(second) }, { {}, {} }
  for _ = 1, RUNS_ON_EACH_SIDE do
    time_runs(first, output, 1, times[1])
    time_runs(second, output, 1, times[2])
  end
  return median_cost(times[1], warm[1]), median_cost(times[2], warm[2])
end

function measure.assembly_bytes(folder)
  local bytes = 0
  for _, path in ipairs(files.list(folder, "%.dll$")) do
    bytes = bytes + files.size(path)
  end
  return bytes
end

---@param cost Cost
function measure.print_cost(name, cost)
  local runs = cost.runs == 1 and "1 run" or cost.runs .. " runs"
  print(("  %-22s %9.1f ms %7.1f MiB   (%s)"):format(name, cost.seconds * 1000, cost.mebibytes, runs))
end

---@param target? {at_least?: number, at_most?: number}
function measure.print_ratio(ratio, meaning, target)
  local bound, verdict = target and (target.at_least or target.at_most), ""
  if target and bound then
    local is_met = ratio >= (target.at_least or 0) and ratio <= (target.at_most or math.huge)
    verdict = ("target at %s %gx: %s"):format(
      target.at_least and "least" or "most",
      bound,
      is_met and "met" or "MISSED"
    )
  end
  print((("  %8.3fx %-36s %s"):format(ratio, meaning, verdict):gsub(" +$", "")))
end

---Prints both costs, and how ours compares.
---@param targets {times_faster?: number, times_less_memory?: number}
function measure.print_contest(rival, theirs, ours, targets)
  measure.print_cost(rival, theirs)
  measure.print_cost("pgolua", ours)
  measure.print_ratio(theirs.seconds / ours.seconds, "faster", { at_least = targets.times_faster })
  measure.print_ratio(theirs.mebibytes / ours.mebibytes, "less memory", { at_least = targets.times_less_memory })
end

return measure
