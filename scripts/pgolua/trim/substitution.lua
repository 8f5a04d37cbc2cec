-- Turns a rule's Lua value, or its function, into one of the engine's substitutions.
local call_rules = require "pgolua.trim.call_rules"
local values = require "pgolua.internal.values"

local substitution = {}

---Whether a new body would not decide what the method's calls do.
---@param folding pgolua.Folding
---@param method pgolua.Method
---@return boolean
local function needs_its_calls_changed(folding, method)
  local module = method.module
  local is_for_overrides = method.is_abstract or method.is_virtual and method.declaring_type.is_interface
  return is_for_overrides or module.obstacle ~= nil or not folding.may_edit(module)
end

---@param folding pgolua.Folding
---@param method pgolua.Method
---@param value any
---@param cause pgolua.Cause
---@return string? problem
local function give_value(folding, method, value, cause)
  if type(value) == "function" then
    return call_rules.answer(folding, method, value, cause)
  end
  local result = values.result_of(method)
  local fitted, problem = values.fit(value, result)
  if fitted == nil and value == values.null and method.type.storage == "class" then
    return (select(2, folding:substitute(method, "value", value, cause))) -- in place of the task
  elseif result.kind ~= "parameter" and (problem or not needs_its_calls_changed(folding, method)) then
    return problem or (select(2, folding:substitute(method, "value", fitted, cause)))
  end
  return call_rules.answer(folding, method, function(call)
    local fits, reason = values.fit(value, assert(call.type))
    if fits == nil then
      return nil, reason
    end
    return value
  end, cause)
end

---@param folding pgolua.Folding
---@param method pgolua.Method
---@param cause pgolua.Cause
---@return string? problem
local function do_nothing(folding, method, cause)
  if method.name:find "^%.c?ctor$" or not needs_its_calls_changed(folding, method) then
    return (select(2, folding:substitute(method, "default", nil, cause)))
  elseif values.can_answer(method) then
    return call_rules.answer(folding, method, function(call)
      return values.default_of(assert(call.type))
    end, cause)
  end
  return call_rules.remove(folding, method, {}, cause)
end

---Raises if the member cannot take it.
---@param folding pgolua.Folding
---@param member pgolua.Method|pgolua.Field
---@param how "value"|"noop"|"throw"
---@param value any
---@param cause pgolua.Cause
function substitution.apply(folding, member, how, value, cause)
  local method = member.kind == "method" and member --[[@as pgolua.Method]]
  local problem
  if method and how == "value" then
    problem = give_value(folding, method, value, cause)
  elseif method and how == "noop" then
    problem = do_nothing(folding, method, cause)
  elseif method and how == "throw" then
    problem = select(2, folding:substitute(method, "throw", nil, cause))
  elseif how == "value" then
    value, problem = values.fit(value, member.type)
    require("pgolua.trim.known_effects").declare(folding)
    problem = problem or select(2, folding:substitute(member, "held", value, cause))
  else
    problem = ("a %s cannot be substituted by %s"):format(member.kind, values.show(how))
  end
  if problem then
    error(("%s: %s"):format(member, problem), 0)
  end
end

return substitution
