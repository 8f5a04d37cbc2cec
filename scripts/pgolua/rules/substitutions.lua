-- Turns Lua rules into the engine's substitutions.
local values = require "pgolua.internal.values"

local rule_substitutions = {}

local HOW = { returns = "value", field = "held", noop = "default", throws = "throw" }

---@param rule pgolua.Rule
---@param member pgolua.Member
---@param problem string?
local function refuse(rule, member, problem)
  error(("%s: %s: %s"):format(rule.where, member, problem), 0)
end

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

---@param rule pgolua.Rule
---@param question pgolua.Question
---@return pgolua.Value?
local function ask(rule, question)
  local guessed = false
  local ran, answer = pcall(
    rule.value,
    call_of(question, function()
      guessed = true
    end)
  )
  -- An unknown argument reads as nil, so neither the answer nor an error then says anything about the real call.
  if guessed or (ran and answer == nil) then
    return nil
  elseif not ran then
    refuse(rule, question.method, "the rule's function failed: " .. tostring(answer))
  end
  local value, problem = values.fit(answer, question.method.type)
  if value == nil then
    refuse(rule, question.method, problem)
  end
  return value
end

---A wildcard passes over members that could take no rule of its kind.
---@param rule pgolua.Rule
---@param program pgolua.Program
---@return (pgolua.Method|pgolua.Field)[]
local function members_of(rule, program)
  local selector, kind = assert(rule.selector), rule.kind == "field" and "field" or "method"
  local found, able = selector:in_program(program, kind), {}
  if #found == 0 and not rule.is_optional then
    error(("%s: %s"):format(rule.where, selector:explain_miss(program, kind)), 0)
  end
  for _, member in ipairs(found) do
    local can_take = member.has_body or (kind == "field" and member.is_static and not member.is_const)
    able[#able + 1] = can_take and member or nil
  end
  return selector:is_wild() and (#able > 0 or rule.is_optional) and able or found
end

---@param rule pgolua.Rule
---@param folding pgolua.Folding
local function apply(rule, folding)
  local cause = { kind = "rule", name = ("%s %s"):format(rule.kind, rule.subject), where = rule.where }
  local asks = rule.kind == "returns" and type(rule.value) == "function"
  cause.ask = asks and function(question)
    return ask(rule, question)
  end or nil
  for _, member in ipairs(members_of(rule, folding.program)) do
    local value, problem
    if asks and not values.can_hold(member.type) then
      problem = "no constant has its type, " .. member.type.name
    elseif rule.value ~= nil and not asks then
      value, problem = values.fit(rule.value, member.type)
    end
    if not problem then
      problem = select(2, folding:substitute(member, asks and "ask" or HOW[rule.kind], value, cause))
    end
    if problem then
      refuse(rule, member, problem)
    end
  end
end

---@param rules pgolua.Rule[]
---@param folding pgolua.Folding
function rule_substitutions.apply(rules, folding)
  for _, rule in ipairs(rules) do
    if HOW[rule.kind] then
      apply(rule, folding)
    end
  end
end

return rule_substitutions
