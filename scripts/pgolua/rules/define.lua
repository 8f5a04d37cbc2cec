-- Makes kinds of rule. A rule is a table of its arguments, whose metatable leads to its kind's phases.
local values = require "pgolua.internal.values"

local define = {}

---Says whether a rule applies to a type or a member.
---@alias pgolua.Predicate fun(item: any): any

---What a rule applies to: a selector, a predicate, or what `rules.select` gives.
---@alias pgolua.Selection string|pgolua.Predicate|table

---One rule of a rule file. It also has a field for each of its kind's `arguments`.
---@class pgolua.Rule
---@field kind string the name of its kind
---@field subject string its first argument as text: a selector, or the name of a switch, a resource or a library
---@field where string FILE:LINE
---@field is_optional? boolean it may match nothing
---@field package selector? pgolua.Selector
---@field package phases pgolua.RuleKind
---@field [string] any
local Rule = {}

---A kind of rule: what its arguments are, and a function for each phase that it takes part in. The phases come in the
---order below. A trim may run all but `edit` several times, each time with a new context.
---@class pgolua.RuleKind
---@field subject? "selector"|"members"|"types"|string what the first argument is; other words describe a plain string
---@field arguments? string[] the names of the fields that take the other arguments
---@field check? fun(rule: pgolua.Rule): string? what is wrong with those, as in "needs a number"
---@field edit? fun(rule: pgolua.Rule, context: pgolua.RuleContext) changes bodies and calls, before all else
---@field switches? fun(rule: pgolua.Rule, context: pgolua.RuleContext) sets feature switches
---@field substitute? fun(rule: pgolua.Rule, context: pgolua.RuleContext) gives constants, and removes resources
---@field roots? fun(rule: pgolua.Rule, context: pgolua.RuleContext) keeps and watches, before marking starts
---@field module? fun(rule: pgolua.Rule, context: pgolua.RuleContext, module: pgolua.Module) marking reached an assembly
---@field type? fun(rule: pgolua.Rule, context: pgolua.RuleContext, type: pgolua.Type) a watched type is kept
---@field call? fun(rule: pgolua.Rule, context: pgolua.RuleContext, site: pgolua.CallSite) a watched method is called
---@field files? fun(rule: pgolua.Rule, context: pgolua.RuleContext) leaves files out, once the code is settled

local KEYS = {
  subject = "string",
  arguments = "table",
  check = "function",
  edit = "function",
  switches = "function",
  substitute = "function",
  roots = "function",
  module = "function",
  type = "function",
  call = "function",
  files = "function",
}
local SELECTORS = { selector = true, members = true, types = true }
local OWN_FIELDS = { kind = true, subject = true, where = true, is_optional = true, selector = true, phases = true }
local OWN_FOLDER = debug.getinfo(1, "S").source:match "^(.*)define%.lua$"

---The rule file that is being run.
---@type string?
define.loading = nil

---FILE:LINE of the nearest caller outside this folder. A file that ends with `return rules.x(...)` has left the stack.
---@return string
function define.caller_place()
  local level, caller = 2, debug.getinfo(2, "Sl")
  while caller and caller.source:sub(1, #OWN_FOLDER) == OWN_FOLDER do
    level = level + 1
    caller = debug.getinfo(level, "Sl")
  end
  if not caller or caller.what == "C" then
    return define.loading or "?"
  end
  return ("%s:%d"):format(caller.source:match "^@(.*)" or caller.short_src, caller.currentline)
end

---@param value any
---@return boolean
function define.is_rule(value)
  return getmetatable(value) == Rule
end

---Reads one of a rule's selectors.
---@param rule pgolua.Rule
---@param given any
---@param names "selector"|"members"|"types"|string what it must name
---@return pgolua.Selector
function define.selector(rule, given, names)
  local selectors, parsed, selector = require "pgolua.internal.selector", true, given
  if type(given) == "function" then
    return selectors.of_predicate(given, names)
  elseif type(given) == "string" and given ~= "" then
    parsed, selector = pcall(selectors.parse, given)
  elseif not selectors.is(given) then
    error(("%s: rules.%s needs a selector, not %s"):format(rule.where, rule.kind, values.show(given)), 0)
  end
  local text = parsed and selector.text:gsub(" by a predicate$", "")
  if not parsed then
    error(("%s: %s"):format(rule.where, selector), 0)
  elseif selector.member and names == "types" then
    error(('%s: "%s" names a member, not a type'):format(rule.where, text), 0)
  elseif not selector.member and names == "members" then
    error(('%s: "%s" names no member; write "%s::NAME", or "::*" for all'):format(rule.where, text, text), 0)
  end
  return selector
end

---@param rule pgolua.Rule
---@return pgolua.Selector?
function define.selector_of(rule)
  return rule.selector
end

---@param rule pgolua.Rule
---@return pgolua.RuleKind
function define.phases_of(rule)
  return rule.phases
end

---@param name any
---@param kind any
local function check_kind(name, kind)
  local where = define.caller_place()
  if type(name) ~= "string" or type(kind) ~= "table" then
    error(where .. ": rules.define needs a name and a table of phases", 0)
  end
  for key, value in pairs(kind) do
    if not KEYS[key] then
      local phases = "edit, switches, substitute, roots, module, type, call and files"
      error(("%s: there is no phase %s; the phases are %s"):format(where, values.show(key), phases), 0)
    elseif type(value) ~= KEYS[key] then
      error(("%s: %s must be a %s, not %s"):format(where, key, KEYS[key], values.show(value)), 0)
    end
  end
  for _, argument in ipairs(kind.arguments or {}) do
    if OWN_FIELDS[argument] then
      error(('%s: every rule has a field "%s"; give the argument another name'):format(where, argument), 0)
    end
  end
end

---@param rule pgolua.Rule
---@param kind pgolua.RuleKind
---@param given {n: integer} the arguments after the subject
---@return string? problem
local function take_arguments(rule, kind, given)
  local subject, names = kind.subject or "selector", kind.arguments or {}
  if SELECTORS[subject] then
    rule.selector = define.selector(rule, rule.subject, subject)
    rule.subject = rule.selector.text
  elseif type(rule.subject) ~= "string" or rule.subject == "" then
    return ("needs %s, not %s"):format(subject, values.show(rule.subject))
  end
  for index = 1, given.n do
    if names[index] then
      rule[names[index]] = given[index]
    elseif given[index] ~= nil then
      return ("has no use for its argument %d, %s; write a rule for each"):format(index + 1, values.show(given[index]))
    end
  end
  return kind.check and kind.check(rule)
end

---@param name string
---@param kind pgolua.RuleKind
---@return fun(subject: pgolua.Selection, ...: any): pgolua.Rule
function define.kind(name, kind)
  check_kind(name, kind)
  return function(subject, ...)
    local rule = setmetatable({ kind = name, subject = subject, where = define.caller_place(), phases = kind }, Rule)
    local problem = take_arguments(rule, kind, table.pack(...))
    if problem then
      error(("%s: rules.%s %s"):format(rule.where, name, problem), 0)
    end
    return rule
  end
end

---Checks the `cost` that some kinds take.
---@param rule pgolua.Rule
---@return string? problem
function define.check_cost(rule)
  if rule.cost ~= nil and type(rule.cost) ~= "string" then
    return "needs its cost in words, not " .. values.show(rule.cost)
  end
end

return define
