-- Drives the engine's fold pass: numbers the causes of substitutions, and serves a pass's requests until it is done.

---Why something was folded or kept. The summary groups changes by cause.
---@class pgolua.Cause
---@field kind "rule"|"xml"|"switch"|"target"|"inference"|"root"
---@field name string
---@field where? string
---@field ask? fun(question: pgolua.Question): pgolua.Value? for a function rule
---@field origin? pgolua.Method the caller, for what a rule keeps at a call
---@field offset? integer
---@field deciders? table<pgolua.Method, function> that rule's function for each method

---@class pgolua.Folding
---@field program pgolua.Program
---@field plan pgolua.Plan
---@field pass pgolua.FoldPass
---@field causes table<integer, pgolua.Cause> by the engine's number
---@field removed_resources {module: pgolua.Module, name: string, cause: pgolua.Cause}[]
---@field may_edit fun(module: pgolua.Module): boolean told before a rule first changes a module
---@field has_library? boolean some output is still to be compiled against
---@field ruled table<pgolua.Module, true> those that a rule or a switch speaks of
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

---Runs a pass to its end.
---@param resume fun(): pgolua.Requests? runs the pass until it needs something, or is done
---@param on_module fun(module: pgolua.Module) gives the rules of a module that the pass has just reached
function Folding:serve(resume, on_module)
  for requests in resume do
    for _, module in ipairs(requests.modules) do
      on_module(module)
    end
    for number, question in ipairs(requests.questions) do
      local cause = self.causes[question.cause]
      local answer = cause.ask(question)
      if answer ~= nil and not self.pass:answer(number, answer) then
        error(("%s: %s cannot return %s"):format(cause.where, question.method, answer), 0)
      end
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
