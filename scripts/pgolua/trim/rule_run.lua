-- Takes the rules through the phases of one pass, and holds what they ask for.
local define = require "pgolua.rules.define"
local new_context = require "pgolua.trim.rule_context"

---What a rule found, and what it asked for, in one pass.
---@class pgolua.RuleRecord
---@field matches? any[][] each list that it found; nil if it searched for nothing
---@field asks_change? boolean
---@field does_more? boolean it also keeps, watches or sets something
---@field promises? boolean it says that some method has no effect
---@field removes_attributes? boolean some that are in use
---@field substitutes? boolean some member that no earlier rule took
---@field overruled_by? pgolua.Rule

---@class pgolua.Cause
---@field rule? pgolua.Rule

---@class pgolua.RuleRun
---@field program pgolua.Program
---@field phase? string the one that is running
---@field folding pgolua.Folding from `substitute` on
---@field marking? pgolua.Marking from `roots` on, unless the pass only folds
---@field edits? pgolua.Editing
---@field set_switches pgolua.SwitchSetting[]
---@field preferred_switches pgolua.SwitchSetting[]
---@field preferred_native? "keep"|"none"
---@field left_out {name: string, cost?: string}[] native files
---@field extra_removals pgolua.ExtraRemoval[]
---@field substituted table<pgolua.Member, pgolua.Rule> the first that spoke of each
---@field removed table<pgolua.Method, pgolua.Rule> the first that spoke of removing its calls
---@field assumed table<string, true> the questions that are answered
---@field libraries table<pgolua.Rule, pgolua.Module> for each rule that `rules.library` gave
---@field known_libraries table<pgolua.Module, true>
---@field private awaited table<string, {rule: pgolua.Rule, action: function}[]> by an assembly's name in lower case
---@field private announced table<pgolua.Module, true>
---@field private rules pgolua.Rule[]
---@field private takers table<string, table> by phase: those of the first `seen` rules that have it
---@field private contexts table<pgolua.Rule, pgolua.RuleContext>
---@field private causes table<string, table<pgolua.Rule, pgolua.Cause>> by kind
---@field private records table<pgolua.Rule, pgolua.RuleRecord>
---@field private condition? pgolua.Item the module, the type or the caller that the running phase is about
---@field private conditional_cause? pgolua.Cause of what the rule keeps for that
---@field private editors? pgolua.RuleRun
local RuleRun = {}
RuleRun.__index = RuleRun

---@param rules pgolua.Rule[]
---@param program pgolua.Program
---@param editors? pgolua.RuleRun the run of the phase `edit`, which all passes share
---@return pgolua.RuleRun
function RuleRun.new(rules, program, editors)
  local self =
    { rules = table.move(rules, 1, #rules, 1, {}), program = program, contexts = {}, causes = { rule = {}, root = {} } }
  self.set_switches, self.preferred_switches, self.left_out = {}, {}, {}
  self.assumed, self.libraries, self.known_libraries, self.awaited, self.announced = {}, {}, {}, {}, {}
  self.extra_removals, self.substituted, self.records, self.editors = {}, {}, {}, editors
  self.removed = {}
  self.takers = {}
  return setmetatable(self, RuleRun)
end

---@param rule pgolua.Rule
---@return pgolua.RuleRecord
function RuleRun:record_of(rule)
  if not self.records[rule] then
    local found = self.editors and self.editors:record_of(rule).matches
    self.records[rule] = { matches = found and table.move(found, 1, #found, 1, {}) }
  end
  return self.records[rule]
end

---@param rule pgolua.Rule
---@param kind? "root" for what it keeps, which the summary does not list among the changes
---@return pgolua.Cause
function RuleRun:cause_of(rule, kind)
  if kind == "root" and self.condition then
    local name = ("%s %s"):format(rule.kind, rule.subject)
    self.conditional_cause = self.conditional_cause
      or { kind = kind, name = name, where = rule.where, rule = rule, condition = self.condition }
    return self.conditional_cause
  end
  local causes = self.causes[kind or "rule"]
  causes[rule] = causes[rule]
    or { kind = kind or "rule", name = ("%s %s"):format(rule.kind, rule.subject), where = rule.where, rule = rule }
  return causes[rule]
end

---The methods that a rule edited. One that now returns a constant may be gone from a pass, and still have changed
---its callers.
---@param rule pgolua.Rule
---@return pgolua.Method[]
function RuleRun:edited_by(rule)
  local editors = self.editors
  return editors and editors.edits and editors.edits:changed_by(editors:cause_of(rule)) or {}
end

---@return pgolua.Editing
function RuleRun:editing()
  self.edits = self.edits or require("pgolua.trim.editing").new(self.program)
  return self.edits
end

---An error gets the rule's place, unless it has one.
---@private
---@param rule pgolua.Rule
---@param phase string
---@param action fun(rule: pgolua.Rule, context: pgolua.RuleContext, ...: any)
---@param ... any
function RuleRun:perform(rule, phase, action, ...)
  local outer, outer_condition, outer_cause, subject = self.phase, self.condition, self.conditional_cause, ...
  self.condition, self.conditional_cause = subject and (phase == "call" and subject.caller or subject), nil
  self.contexts[rule], self.phase = self.contexts[rule] or new_context(rule, self), phase
  local ran, problem = pcall(action, rule, self.contexts[rule], ...)
  self.phase, self.condition, self.conditional_cause = outer, outer_condition, outer_cause
  if not ran then
    -- A place in pgolua's own scripts tells the rule's author nothing.
    problem = tostring(problem):gsub("^scripts/pgolua/[%w_/]+%.lua:%d+: ", "")
    error(problem:find "^[^\n]-%.lua:%d+: " and problem or ("%s: %s"):format(rule.where, problem), 0)
  end
end

---Runs one rule's function for a phase.
---@param rule pgolua.Rule
---@param phase string
---@param ... any what the phase is about
function RuleRun:call(rule, phase, ...)
  local action = define.phases_of(rule)[phase]
  if action then
    self:perform(rule, phase, action, ...)
  end
end

---Runs a phase for every rule, in their order.
---@param phase string
---@param ... any
function RuleRun:call_all(phase, ...)
  local takers = self.takers[phase] or { seen = 0 }
  for index = takers.seen + 1, #self.rules do
    takers[#takers + 1] = define.phases_of(self.rules[index])[phase] and self.rules[index] or nil
  end
  self.takers[phase], takers.seen = takers, #self.rules
  for index = 1, #takers do -- one that is added meanwhile has caught up by itself
    self:call(takers[index], phase, ...)
  end
end

---@param assembly string
---@param rule pgolua.Rule
---@param action fun(module: pgolua.Module)
function RuleRun:when_reached(assembly, rule, action)
  local key = assembly:lower()
  self.awaited[key] = self.awaited[key] or {}
  table.insert(self.awaited[key], { rule = rule, action = action })
end

---Adds rules in the middle of marking.
---@param library pgolua.Module
---@param rules pgolua.Rule[]
function RuleRun:add_library(library, rules)
  self.known_libraries[library] = true
  for _, rule in ipairs(rules) do
    local phases = define.phases_of(rule)
    if phases.edit or phases.switches or phases.substitute then
      error(("%s: rules.%s cannot wait until a library is reached"):format(rule.where, rule.kind), 0)
    end
    self.libraries[rule], rule.is_optional = library, true
    self:call(rule, "roots")
    if phases.module or phases.files then
      self.rules[#self.rules + 1] = rule
    end
    for _, module in ipairs(phases.module and assert(self.marking).reached or {}) do
      self:call(rule, "module", module)
    end
  end
end

---An assembly that does not ship is never reached itself, so it counts as reached with those that refer to it.
---@private
---@param module pgolua.Module
function RuleRun:announce(module)
  if self.announced[module] or not next(self.awaited) then
    return
  end
  self.announced[module] = true
  for _, waiting in ipairs(self.awaited[module.name:lower()] or {}) do
    self:perform(waiting.rule, "module", function()
      waiting.action(module)
    end)
  end
  for _, reference in ipairs(module.references) do
    local used = self.program:find_module(reference.name)
    if used and not used.ships then
      self:announce(used)
    end
  end
end

---Runs the phase `module`, and then the rules of the libraries that come with the module.
---@param module pgolua.Module
function RuleRun:reach(module)
  self:call_all("module", module)
  self:announce(module)
end

return RuleRun
