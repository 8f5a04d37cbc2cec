-- Errors that carry ILLink's code for them. They print as their message alone.
local failure = {}

---@class pgolua.Failure
---@field code integer 1015 for IL1015
---@field message string
local Failure = {}

function Failure:__tostring()
  return self.message
end

---@param code integer
---@param message string
---@return any nothing it never returns, so it can end an `or`
function failure.raise(code, message)
  error(setmetatable({ code = code, message = message }, Failure))
end

---Calls a function, and gives a code to any plain error that it raises.
---@param code integer
---@param action function
---@param ... any
---@return any ... the function's results
function failure.blame(code, action, ...)
  local results = table.pack(pcall(action, ...))
  if not results[1] then
    failure.raise(getmetatable(results[2]) == Failure and results[2].code or code, tostring(results[2]))
  end
  return table.unpack(results, 2, results.n)
end

return failure
