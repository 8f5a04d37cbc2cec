-- Takes the rules through the phases of one pass, and holds what they ask for.
local define = require "pgolua.rules.define"
local new_context = require "pgolua.trim.rule_context"

---@class pgolua.RuleRun
---@field program pgolua.Program
---@field phase? string the one that is running
---@field folding pgolua.Folding from `substitute` on
---@field marking? pgolua.Marking from `roots` on, unless the pass only folds
---@field edits? pgolua.Editing
---@field set_switches pgolua.SwitchSetting[]
---@field preferred_switches pgolua.SwitchSetting[]
---@field left_out {name: string, cost?: string}[] native files
---@field private rules pgolua.Rule[]
---@field private contexts table<pgolua.Rule, pgolua.RuleContext>
---@field private causes table<string, table<pgolua.Rule, pgolua.Cause>> by kind
local RuleRun = {}
RuleRun.__index = RuleRun

---@param rules pgolua.Rule[]
---@param program pgolua.Program
---@return pgolua.RuleRun
function RuleRun.new(rules, program)
  local self = { rules = rules, program = program, contexts = {}, causes = { rule = {}, root = {} } }
  self.set_switches, self.preferred_switches, self.left_out = {}, {}, {}
  return setmetatable(self, RuleRun)
end

---@param rule pgolua.Rule
---@param kind? "root" for what it keeps, which the summary does not list among the changes
---@return pgolua.Cause
function RuleRun:cause_of(rule, kind)
  local causes = self.causes[kind or "rule"]
  causes[rule] = causes[rule]
    or { kind = kind or "rule", name = ("%s %s"):format(rule.kind, rule.subject), where = rule.where }
  return causes[rule]
end

---@return pgolua.Editing
function RuleRun:editing()
  self.edits = self.edits or require("pgolua.trim.editing").new(self.program)
  return self.edits
end

---Runs one rule's function for a phase. An error gets the rule's place, unless it has one.
---@param rule pgolua.Rule
---@param phase string
---@param ... any what the phase is about
function RuleRun:call(rule, phase, ...)
  local action, outer = define.phases_of(rule)[phase], self.phase
  if not action then
    return
  end
  self.contexts[rule], self.phase = self.contexts[rule] or new_context(rule, self), phase
  local ran, problem = pcall(action, rule, self.contexts[rule], ...)
  self.phase = outer
  if not ran then
    problem = tostring(problem)
    error(problem:find "^[^\n]-%.lua:%d+: " and problem or ("%s: %s"):format(rule.where, problem), 0)
  end
end

---Runs a phase for every rule, in their order.
---@param phase string
---@param ... any
function RuleRun:call_all(phase, ...)
  for _, rule in ipairs(self.rules) do
    self:call(rule, phase, ...)
  end
end

return RuleRun
