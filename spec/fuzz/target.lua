-- Loads a target from spec/fuzz/targets, for libFuzzer and for the seeded pass alike.
local files = require "support.files"

---@class FuzzTarget
---@field seeds fun(): string[]
---@field start fun(folder: string): fun(input: string) the folder is its own; an error refuses the input
---@field reads_in_lua? boolean lines of Lua count as coverage
---@field has_offsets? boolean most mutations should keep the size

local target = {}

local SLOWEST_SECONDS = 10
-- What Lua says of a script that met a value it did not expect. A refusal is worded by us.
-- stylua: ignore
local SCRIPT_FAULTS = {
  "attempt to [^u]", "bad argument #", "[%a ]*stack overflow", "number[^\n]* has no integer", "table index is",
  "invalid value", "'for' ", "too many", "pattern too complex", "subcapture nesting",
}

-- A refusal may quote the input, so the phrase must follow a place in a script.
local function is_fault(problem)
  local text = tostring(problem)
  for _, pattern in ipairs(SCRIPT_FAULTS) do
    if text:find("%.lua:%d+: " .. pattern) then
      return true
    end
  end
  return text:find "^fault: " or text:find "^assertion failed!$" or text:find "^not enough memory$"
end

local function trace_fault(problem)
  return is_fault(problem) and debug.traceback("fault: " .. tostring(problem):gsub("^fault: ", ""), 2) or problem
end

---Like pcall, but only a refusal is caught.
function target.attempt(action, ...)
  local succeeded, result = xpcall(action, trace_fault, ...)
  if not succeeded and is_fault(result) then
    error(result, 0)
  end
  return succeeded, result
end

function target.names()
  local names = {}
  for index, path in ipairs(files.list("spec/fuzz/targets", "%.lua$")) do
    names[index] = files.basename(path):sub(1, -5)
  end
  return names
end

---@return FuzzTarget
function target.find(name)
  return require("fuzz.targets." .. name)
end

---Starts a target. `try` raises on a finding, and otherwise tells whether the input was accepted, or why not.
function target.load(name, folder)
  local found = target.find(name)
  local read = found.start(folder)
  local function try(input)
    local start = os.clock()
    local accepted, refusal = target.attempt(read, input)
    assert(os.clock() - start < SLOWEST_SECONDS, "the input took too long")
    return accepted, refusal
  end
  return setmetatable({ try = try }, { __index = found })
end

return target
