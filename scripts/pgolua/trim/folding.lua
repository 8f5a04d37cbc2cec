-- Drives the engine's fold pass: numbers the causes of substitutions, and serves a pass's requests until it is done.
local values = require "pgolua.internal.values"

---Gives a call's result, or for a removal true and its statement. Else `values.skip`, or nil and why.
---@alias pgolua.Answerer fun(question: pgolua.Question): any, any

---Why something was folded or kept. The summary groups changes by cause.
---@class pgolua.Cause
---@field kind "rule"|"xml"|"switch"|"target"|"inference"|"root"
---@field name string
---@field where? string
---@field ask? pgolua.Answerer for a rule that decides each call
---@field origin? pgolua.Method the caller, for what a rule keeps at a call
---@field offset? integer

---@class pgolua.Folding
---@field program pgolua.Program
---@field plan pgolua.Plan
---@field pass pgolua.FoldPass
---@field causes table<integer, pgolua.Cause> by the engine's number
---@field removed_resources {module: pgolua.Module, name: string, cause: pgolua.Cause}[]
---@field may_edit fun(module: pgolua.Module): boolean told before a rule first changes a module
---@field has_library? boolean some output is still to be compiled against
---@field ruled table<pgolua.Module, true> those that a rule or a switch speaks of
---@field rules_calls? boolean some rule changes calls, in whichever modules they are
---@field calls_in_copies pgolua.FoldNote[] those of them that are out of its reach
---@field knows_effects? boolean
---@field is_idle? boolean the pass was not run, since it had nothing to do
---@field private discarded table<pgolua.Module, true>
---@field private numbers table<pgolua.Cause, integer>
---@field private removed table<pgolua.Module, table<integer, true>>
local Folding = {}
Folding.__index = Folding

---@param program pgolua.Program
---@param options pgolua.FoldOptions
---@return pgolua.Folding
function Folding.new(program, options)
  local plan = program:plan()
  return setmetatable({
    program = program,
    plan = plan,
    pass = plan:fold_pass(options),
    causes = { [0] = { kind = "inference", name = "the program's own constants" } },
    numbers = {},
    ruled = {},
    calls_in_copies = {},
    discarded = {},
    removed_resources = {},
    removed = {},
    may_edit = function(module)
      return module.ships
    end,
  }, Folding)
end

---@param cause pgolua.Cause
---@return integer number by which the engine knows it
function Folding:number_of(cause)
  if not self.numbers[cause] then
    self.causes[#self.causes + 1] = cause
    self.numbers[cause] = #self.causes
  end
  return self.numbers[cause]
end

---The first substitution of a member stands, so give them in order of priority.
---@param member pgolua.Method|pgolua.Field
---@param how pgolua.Substitution
---@param value pgolua.Value?
---@param cause pgolua.Cause
---@return true? taken
---@return string? reason
function Folding:substitute(member, how, value, cause)
  self.may_edit(member.module)
  self.ruled[member.module] = true
  return self.pass:substitute(member, how, value, self:number_of(cause))
end

---The same for a method whose own module need not change.
---@param method pgolua.Method
---@param how "ask"|"remove"
---@param cause pgolua.Cause
---@return true? taken
---@return string? reason
function Folding:substitute_calls(method, how, cause)
  self.rules_calls = true
  return self.pass:substitute(method, how, nil, self:number_of(cause))
end

---@param module pgolua.Module
---@param resource pgolua.Resource
---@param cause pgolua.Cause
function Folding:remove_resource(module, resource, cause)
  self.removed[module] = self.removed[module] or {}
  if self.may_edit(module) and not module.obstacle and not self.removed[module][resource.token] then
    self.removed[module][resource.token] = true
    self.ruled[module] = true
    self.plan:remove_resource(module, resource.token)
    table.insert(self.removed_resources, { module = module, name = resource.name, cause = cause })
  end
end

---@param module pgolua.Module
---@param use pgolua.Attribute
---@return boolean is_removed
function Folding:remove_attribute(module, use)
  if module.obstacle or not self.may_edit(module) then
    return false
  end
  self.ruled[module] = true
  self.plan:remove_attribute(module, use.token)
  return true
end

---@private
---@param number integer
---@param question pgolua.Question
function Folding:answer(number, question)
  local cause = self.causes[question.cause]
  local answer, detail = cause.ask(question)
  if answer == values.skip or (answer == nil and detail) then
    self.pass:decline(number, answer == nil and detail or nil)
  elseif answer ~= nil and question.is_removal then
    self.pass:remove_call(number, detail)
  elseif answer ~= nil and not self.pass:answer(number, answer) then
    error(("%s: %s cannot return %s"):format(cause.where, question.method, answer), 0)
  end
end

---Runs a pass to its end.
---@param resume fun(): pgolua.Requests? runs the pass until it needs something, or is done
---@param on_module fun(module: pgolua.Module) gives the rules of a module that the pass has just reached
function Folding:serve(resume, on_module)
  for requests in resume do
    for _, module in ipairs(requests.modules) do
      on_module(module)
    end
    for number, question in ipairs(requests.questions) do
      self:answer(number, question)
    end
  end
end

---Folds every method of every shipping module.
---@param on_module fun(module: pgolua.Module)
function Folding:fold_all(on_module)
  self:serve(function()
    return self.pass:fold()
  end, on_module)
end

---What was folded in the modules that are written.
---@return pgolua.Change[]
function Folding:changes()
  local changes = {}
  for _, change in ipairs(self.is_idle and {} or self.pass:changes()) do
    if not self.discarded[change.method.module] then
      changes[#changes + 1] = change
    end
  end
  return changes
end

---Where an assembly stays whole, generated code that only a rule's dead code used would still ship.
function Folding:empty_orphans()
  local has_rules = false
  for _, cause in ipairs(self.causes) do
    has_rules = has_rules or cause.kind == "rule"
  end
  for _, change in ipairs(has_rules and self:changes() or {}) do
    if self.causes[change.cause].kind == "rule" then
      self.pass:empty_orphans(change.method)
    end
  end
end

---The calls and methods that were left as they were, and the effects that outlived their calls.
---@return pgolua.FoldNote[]
function Folding:notes()
  local notes = self.is_idle and {} or self.pass:notes()
  for _, note in ipairs(notes) do
    if note.kind == "effect_kept" and self.causes[note.cause].drops_effects then
      note.reason = note.reason .. "; it is not dropped, since no PDB shows the call as one plain statement"
    end
  end
  return table.move(self.calls_in_copies, 1, #self.calls_in_copies, #notes + 1, notes)
end

---Has some modules copied as they are, unless a rule or a switch changed them. Call it when the pass is done.
---@param modules table<pgolua.Module, true>
function Folding:discard_unruled(modules)
  for _, change in ipairs(next(modules) and self:changes() or {}) do
    if change.cause ~= 0 then
      self.ruled[change.method.module] = true
    end
  end
  for module in pairs(modules) do
    if not self.ruled[module] then
      self.discarded[module] = true
      self.plan:discard(module)
    end
  end
end

return Folding
