-- Where a run's time goes: its phases, and the engine's metadata calls.
local core = require "pgolua.core"

---@class pgolua.CallStats
---@field name string
---@field group "open"|"find"|"enumerate"|"properties"|"resolve"|"define"|"set"|"mark"|"save"
---@field calls integer
---@field seconds number summed over threads, and without the counted calls that it made itself
---@field share? number of the total time of all the calls, from 0 to 1

---@class pgolua.Stats
---@field is_counting boolean
---@field calls pgolua.CallStats[] those that were made, the slowest first
---@field total {calls: integer, seconds: number}
---@field phases {name: string, seconds: number}[]
---@field peak_memory integer in bytes

local stats = {}

local phases, phase_started = {}, core.seconds()

---Counts the calls on every program that is opened from now on. False in a build that has no counters.
---@return boolean
function stats.start()
  return core.start_counting()
end

---Ends a phase, and starts the next.
---@param name string of the one that ends
function stats.phase(name)
  local now = core.seconds()
  phases[#phases + 1] = { name = name, seconds = now - phase_started }
  phase_started = now
end

---The figures so far.
---@return pgolua.Stats
function stats.read()
  local counts, calls, total = core.counts(), {}, { calls = 0, seconds = 0.0 }
  for _, count in ipairs(counts or {}) do
    calls[#calls + 1] = count.calls > 0 and count or nil
    total.calls, total.seconds = total.calls + count.calls, total.seconds + count.seconds
  end
  for _, count in ipairs(calls) do
    count.share = total.seconds > 0 and count.seconds / total.seconds or 0.0
  end
  table.sort(calls, function(left, right)
    return left.seconds > right.seconds or (left.seconds == right.seconds and left.name < right.name)
  end)
  return {
    is_counting = counts ~= nil,
    calls = calls,
    total = total,
    phases = table.move(phases, 1, #phases, 1, {}),
    peak_memory = core.peak_memory(),
  }
end

---@param figures pgolua.Stats
local function print_calls(figures)
  local row = "%-24s %-10s %10d %10.1f ms %5.1f%%\n"
  io.stderr:write(("%-24s %-10s %10s %13s %6s\n"):format("metadata call", "group", "calls", "time", "share"))
  for _, call in ipairs(figures.calls) do
    io.stderr:write(row:format(call.name, call.group, call.calls, call.seconds * 1000, call.share * 100))
  end
  io.stderr:write(row:format("all calls", "", figures.total.calls, figures.total.seconds * 1000, 100), "\n")
end

---Prints the figures to stderr.
function stats.print()
  local figures, seconds = stats.read(), 0
  io.stdout:flush()
  if figures.calls[1] then
    print_calls(figures)
  end
  for _, phase in ipairs(figures.phases) do
    io.stderr:write(("%-12s %8.1f ms\n"):format(phase.name, phase.seconds * 1000))
    seconds = seconds + phase.seconds
  end
  io.stderr:write(("%-12s %8.1f ms\n"):format("total", seconds * 1000))
  io.stderr:write(("%-12s %8.1f MB\n"):format("peak memory", figures.peak_memory / 1e6))
end

return stats
