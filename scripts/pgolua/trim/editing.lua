-- New bodies and redirected calls. The passes read a module's own bodies, so the edited modules are written to a
-- temporary folder, and the inputs are opened again with those in their place.
local View = require "pgolua.edit.view"
local assemble = require "pgolua.edit.assembler"
local paths = require "pgolua.internal.files.paths"
local redirection = require "pgolua.edit.redirection"

---@class pgolua.Editing
---@field causes pgolua.Cause[] of the rules that edit, each with the number of methods that it changed
---@field replaced {assembly: string, token: integer}[] the methods that have a new body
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
  local self = { workspace = View.new_workspace(program), causes = {}, replaced = {}, taken = {}, redirections = {} }
  return setmetatable(self, Editing)
end

---@private
---@param cause pgolua.Cause
---@param methods integer how many more it has changed
function Editing:credit(cause, methods)
  if not cause.edited then
    self.causes[#self.causes + 1] = cause
  end
  cause.edited = (cause.edited or 0) + methods
end

---@param method pgolua.Method
---@param il any IL text, or a function that gives it or nil
---@param cause pgolua.Cause
function Editing:set_body(method, il, cause)
  local module = method.module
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
    self.taken[method], self.replaced[#self.replaced + 1] = true, { assembly = module.name, token = method.token }
  end
  self:credit(cause, il and 1 or 0)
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
    self:credit(cause, 0)
    local is_planned, problem = pcall(
      plan_redirection,
      self.workspace,
      wanted.method,
      wanted.target,
      function(user, use)
        local caller = ("%s %d"):format(user.module.path, use.user)
        local site = ("%s %d"):format(caller, use.offset)
        if not self.taken[site] then
          self:credit(cause, callers[cause][caller] and 0 or 1)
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

---Native code that may hold inlined copies of an edited method goes too.
---@param inputs pgolua.Inputs
---@param workspace pgolua.Workspace
local function write_edited(inputs, workspace)
  local changed = {}
  for module in inputs.program:modules() do
    changed[#changed + 1] = View.of(workspace, module).tables.changed and module or nil
  end
  local followers = inputs.program:plan():spread_native_loss(changed)
  for index, file in ipairs(inputs.files) do
    local module = file.module
    if module and (followers[module] or View.of(workspace, module).tables.changed) then
      local pdb, folder = inputs:pdb_of(file), inputs:scratch_folder(tostring(index))
      local emitted = View.of(workspace, module).tables:emit(pdb and pdb.source)
      file.edited = { path = paths.join(folder, paths.name(file.source)), native_size = emitted.native_size }
      file.edited.was_signed, file.edited.warning = module.is_signed, emitted.warning
      paths.write(file.edited.path, emitted.image)
      if emitted.pdb then
        file.edited.pdb = paths.with_extension(file.edited.path, ".pdb")
        paths.write(file.edited.pdb, emitted.pdb)
      end
    end
  end
end

---Bodies came first, so their calls are redirected too.
---@param source pgolua.Source whose program is replaced
function Editing:finish(source)
  self:apply_redirections()
  local inputs = source.inputs or error("this command cannot edit bodies", 0)
  write_edited(inputs, self.workspace)
  inputs:open_program()
  source.program = inputs.program
end

return Editing
