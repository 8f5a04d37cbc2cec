-- The time of each step of a command, for --stats.
local core = require "pgolua.core"

---@class pgolua.Stopwatch
---@field private steps {name: string, ended: number}[]
---@field private started number
local Stopwatch = {}
Stopwatch.__index = Stopwatch

---@return pgolua.Stopwatch
function Stopwatch.new()
  return setmetatable({ steps = {}, started = core.seconds() }, Stopwatch)
end

---Ends a step.
---@param name string
function Stopwatch:step(name)
  self.steps[#self.steps + 1] = { name = name, ended = core.seconds() }
end

---Prints the steps and the peak memory to stderr.
function Stopwatch:print()
  io.stdout:flush()
  local previous = self.started
  for _, step in ipairs(self.steps) do
    io.stderr:write(("%-12s %8.1f ms\n"):format(step.name, (step.ended - previous) * 1000))
    previous = step.ended
  end
  io.stderr:write(("%-12s %8.1f ms\n"):format("total", (previous - self.started) * 1000))
  io.stderr:write(("%-12s %8.1f MB\n"):format("peak memory", core.peak_memory() / 1e6))
end

return Stopwatch
