-- Turns a rule's Lua value, or its function, into one of the engine's substitutions.
local values = require "pgolua.internal.values"

local substitution = {}

local FOR_METHODS = { value = "value", noop = "default", throw = "throw" }

---@param question pgolua.Question
---@param on_unknown fun() called when the rule reads an argument that is not constant
---@return pgolua.Call
local function call_of(question, on_unknown)
  local known = {}
  for index = 1, question.count do
    known[index] = question.arguments[index] ~= nil
  end
  local args = setmetatable({}, {
    __index = function(_, index)
      if known[index] == false then
        on_unknown()
      end
      return question.arguments[index]
    end,
    __len = function()
      return question.count
    end,
    __pairs = ipairs,
  })
  return { method = question.method, args = args, known = known }
end

---@param decide function
---@param question pgolua.Question
---@return pgolua.Value? value
---@return string? problem
local function ask(decide, question)
  local guessed = false
  local ran, answer = pcall(
    decide,
    call_of(question, function()
      guessed = true
    end)
  )
  -- An unknown argument reads as nil, so neither the answer nor an error then says anything about the real call.
  if guessed or (ran and answer == nil) then
    return nil
  elseif not ran then
    return nil, "the rule's function failed: " .. tostring(answer)
  end
  return values.fit(answer, question.method.type)
end

---@param folding pgolua.Folding
---@param method pgolua.Method
---@param decide function
---@param cause pgolua.Cause
---@return string? problem
local function ask_at_each_call(folding, method, decide, cause)
  if not values.can_hold(method.type) then
    return "no constant has its type, " .. method.type.name
  end
  local deciders = cause.deciders or {}
  cause.deciders, deciders[method] = deciders, deciders[method] or decide
  cause.ask = cause.ask
    or function(question)
      local value, problem = ask(deciders[question.method], question)
      return problem and error(("%s: %s: %s"):format(cause.where, question.method, problem), 0) or value
    end
  return (select(2, folding:substitute(method, "ask", nil, cause)))
end

---Raises if the member cannot take it.
---@param folding pgolua.Folding
---@param member pgolua.Method|pgolua.Field
---@param how "value"|"noop"|"throw"
---@param value any
---@param cause pgolua.Cause
function substitution.apply(folding, member, how, value, cause)
  local is_field, problem = member.kind == "field", nil
  local engine_how = is_field and how == "value" and "held" or not is_field and FOR_METHODS[how]
  if not engine_how then
    problem = ("a %s cannot be substituted by %s"):format(member.kind, values.show(how))
  elseif engine_how == "value" and type(value) == "function" then
    problem = ask_at_each_call(folding, member --[[@as pgolua.Method]], value, cause)
  else
    if how == "value" then
      value, problem = values.fit(value, member.type)
    end
    problem = problem or select(2, folding:substitute(member, engine_how, value, cause))
  end
  if problem then
    error(("%s: %s"):format(member, problem), 0)
  end
end

return substitution
