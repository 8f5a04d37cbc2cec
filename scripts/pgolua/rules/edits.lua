-- Applies rules.body and rules.redirect. The passes read a module's own bodies, so the edited modules are written to a
-- temporary folder, and the inputs are opened again with those in their place.
local View = require "pgolua.edit.view"
local assemble = require "pgolua.edit.assembler"
local paths = require "pgolua.internal.files.paths"
local redirection = require "pgolua.edit.redirection"

local rule_edits = {}

-- It is loaded before any other, so it can refer to none.
local CORE_LIBRARY = "System.Private.CoreLib"

---@param selector pgolua.Selector
---@param program pgolua.Program
---@param is_optional? boolean
---@return pgolua.Method[]
local function methods_of(selector, program, is_optional)
  local found = selector:in_program(program, "method")
  if not found[1] and not is_optional then
    error(selector:explain_miss(program, "method"), 0)
  end
  return found
end

---@param rule pgolua.Rule
---@param workspace pgolua.Workspace
---@param taken table<any, true> what an earlier rule has changed
---@return integer methods
local function give_bodies(rule, workspace, taken)
  local count, selector = 0, assert(rule.selector)
  for _, method in ipairs(methods_of(selector, workspace.program, rule.is_optional)) do
    local module = method.module
    local problem = not module.ships and "its assembly does not ship; rules.redirect can send its calls elsewhere"
      or module.obstacle and "its assembly cannot be rewritten, since " .. module.obstacle
      or not method.has_body and not selector:is_wild() and "it has no body to replace"
    if problem then
      error(("%s: %s"):format(method, problem), 0)
    end
    local il = method.has_body and not taken[method] and rule.value ---@type any
    if type(il) == "function" then
      il = il(method)
    end
    if il and type(il) ~= "string" then
      error("the rule's function must give IL text or nil, not a " .. type(il), 0)
    elseif il then
      assemble(View.of(workspace, module), method.token, il)
      taken[method], count = true, count + 1
    end
  end
  return count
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

---@param rule pgolua.Rule
---@param workspace pgolua.Workspace
---@param method pgolua.Method
---@param note fun(user: pgolua.View, replacement: table)
local function plan_redirection(rule, workspace, method, note)
  local targets = methods_of(rule.target, workspace.program)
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

---@param rule pgolua.Rule
---@param workspace pgolua.Workspace
---@param taken table<any, true>
---@param replacements table[] is added to, so that no rule sees the calls that another has made
---@return integer methods
local function redirect(rule, workspace, taken, replacements)
  local callers, count = {}, 0
  local function note(user, replacement)
    local caller = ("%s %d"):format(user.module.path, replacement.user)
    local site = ("%s %d"):format(caller, replacement.offset)
    if not taken[site] then
      count, callers[caller], taken[site] = count + (callers[caller] and 0 or 1), true, true
      replacements[#replacements + 1], replacement.view = replacement, user
    end
  end
  for _, method in ipairs(methods_of(assert(rule.selector), workspace.program, rule.is_optional)) do
    local is_planned, problem = pcall(plan_redirection, rule, workspace, method, note)
    if not is_planned then
      error(("%s cannot be redirected: %s"):format(method, problem), 0)
    end
  end
  return count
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

---Bodies come first, so that their calls are redirected too. For a method or a call, the first rule stands.
---@param rules pgolua.Rule[]
---@param inputs pgolua.Inputs whose program is replaced
---@return pgolua.Cause[] causes one for each rule
function rule_edits.apply(rules, inputs)
  local workspace, taken, replacements, causes = View.new_workspace(inputs.program), {}, {}, {}
  for _, step in ipairs { { "body", give_bodies }, { "redirect", redirect } } do
    for _, rule in ipairs(rules) do
      if rule.kind == step[1] then
        local is_applied, count = pcall(step[2], rule, workspace, taken, replacements)
        local cause = { kind = "rule", name = ("%s %s"):format(rule.kind, rule.subject), where = rule.where }
        causes[#causes + 1], cause.edited =
          cause, is_applied and count or error(("%s: %s"):format(rule.where, count), 0)
      end
    end
  end
  for _, replacement in ipairs(replacements) do
    replacement.view.tables:replace_use(replacement.user, replacement)
  end
  write_edited(inputs, workspace)
  inputs:open_program()
  return causes
end

return rule_edits
