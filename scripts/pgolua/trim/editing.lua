-- New bodies and redirected calls. They become part of their modules in memory before any pass, so each pass's plan
-- starts from them.
local View = require "pgolua.edit.view"
local assemble = require "pgolua.edit.assembler"
local redirection = require "pgolua.edit.redirection"

---@class pgolua.Editing
---@field private causes pgolua.Cause[] of the rules that edit
---@field private changed table<pgolua.Cause, pgolua.Method[]>
---@field private workspace pgolua.Workspace
---@field private taken table<any, true> the methods and calls that an earlier rule has changed
---@field private redirections {method: pgolua.Method, target: pgolua.Selector, cause: pgolua.Cause}[]
local Editing = {}
Editing.__index = Editing

-- It is loaded before any other, so it can refer to none.
local CORE_LIBRARY = "System.Private.CoreLib"

---@param program pgolua.Program
---@return pgolua.Editing
function Editing.new(program)
  local self = { workspace = View.new_workspace(program), causes = {}, changed = {}, taken = {}, redirections = {} }
  return setmetatable(self, Editing)
end

---@private
---@param cause pgolua.Cause
---@param method? pgolua.Method one that it has changed
function Editing:credit(cause, method)
  if not self.changed[cause] then
    self.causes[#self.causes + 1], self.changed[cause] = cause, {}
  end
  if method then
    table.insert(self.changed[cause], method)
  end
end

---@param method pgolua.Method
---@param il any IL text, or a function that gives it or nil
---@param cause pgolua.Cause
function Editing:set_body(method, il, cause)
  local module = method.module
  local namesake = module.obstacle and module.program:find_module(module.name)
  if namesake and namesake ~= module and namesake.ships then
    return -- a plug-in's own copy of an assembly, which stays as it is
  end
  local problem = not module.ships and "its assembly does not ship; rules.redirect can send its calls elsewhere"
    or module.obstacle and "its assembly cannot be rewritten, since " .. module.obstacle
    or not method.has_body and "it has no body to replace"
  if problem then
    error(("%s: %s"):format(method, problem), 0)
  end
  il = not self.taken[method] and il
  if type(il) == "function" then
    il = il(method)
  end
  if il and type(il) ~= "string" then
    error("the rule's function must give IL text or nil, not a " .. type(il), 0)
  elseif il then
    assemble(View.of(self.workspace, module), method.token, il)
    self.taken[method] = true
  end
  self:credit(cause, il and method or nil)
end

---@param method pgolua.Method
---@param target pgolua.Selector
---@param cause pgolua.Cause
function Editing:redirect(method, target, cause)
  table.insert(self.redirections, { method = method, target = target, cause = cause })
end

---Of the methods that the rule's second selector matches, the one that fits.
---@param from pgolua.Callee
---@param targets pgolua.Method[]
---@param workspace pgolua.Workspace
---@return pgolua.Callee
local function choose_target(from, targets, workspace)
  local fitting, problem = {}, nil
  for _, target in ipairs(targets) do
    local to = redirection.callee(View.of(workspace, target.module), target.token)
    local mismatch = redirection.mismatch(from, to)
    fitting[#fitting + 1], problem = not mismatch and to or nil, problem or mismatch
  end
  if #fitting ~= 1 then
    error(fitting[1] and "several of the new methods fit; name one" or problem, 0)
  end
  return fitting[1]
end

---@param workspace pgolua.Workspace
---@param method pgolua.Method
---@param target pgolua.Selector
---@param note fun(user: pgolua.View, replacement: table)
local function plan_redirection(workspace, method, target, note)
  local targets, problem = target:find(workspace.program, "method")
  if problem then
    error(problem, 0)
  end
  local from = redirection.callee(View.of(workspace, method.module), method.token)
  local to = choose_target(from, targets, workspace)
  for module in workspace.program:modules() do
    local user = View.of(workspace, module)
    local can_change = not module.obstacle and (module.name ~= CORE_LIBRARY or user == to.view)
    for _, replacement in ipairs(can_change and redirection.plan(user, from, to) or {}) do
      note(user, replacement)
    end
  end
end

---All are planned before any is made, so that no rule sees the calls that another has made.
---@private
function Editing:apply_redirections()
  local replacements, callers = {}, {}
  for _, wanted in ipairs(self.redirections) do
    local cause = wanted.cause
    callers[cause] = callers[cause] or {}
    self:credit(cause)
    local is_planned, problem = pcall(
      plan_redirection,
      self.workspace,
      wanted.method,
      wanted.target,
      function(user, use)
        local site = ("%s %d %d"):format(user.module.path, use.user, use.offset)
        if not self.taken[site] then
          local caller = user.module:resolve(use.user) --[[@as pgolua.Method]]
          self:credit(cause, not callers[cause][caller] and caller or nil)
          callers[cause][caller], self.taken[site] = true, true
          replacements[#replacements + 1], use.view = use, user
        end
      end
    )
    if not is_planned then
      error(("%s: %s cannot be redirected: %s"):format(cause.where, wanted.method, problem), 0)
    end
  end
  for _, replacement in ipairs(replacements) do
    replacement.view.tables:replace_use(replacement.user, replacement)
  end
end

---Bodies came first, so their calls are redirected too.
function Editing:finish()
  self:apply_redirections()
  local is_edited = {}
  for _, methods in pairs(self.changed) do
    for _, method in ipairs(methods) do
      is_edited[method.module] = true
    end
  end
  for module in pairs(is_edited) do
    View.of(self.workspace, module).tables:apply()
  end
end

---The methods that a rule changed, even those that a pass then removes.
---@param cause pgolua.Cause
---@return pgolua.Method[]
function Editing:changed_by(cause)
  return self.changed[cause] or {}
end

---Tells a pass which rule changed each method, before it settles what becomes of their modules.
---@param folding pgolua.Folding
function Editing:report(folding)
  for _, cause in ipairs(self.causes) do
    local number = folding:number_of(cause)
    for _, method in ipairs(self.changed[cause]) do
      folding.may_edit(method.module)
      folding.pass:report_edit(method, number)
    end
  end
end

return Editing
