-- The scattered files of an ILLink command line as a program, and the action of each. A file is opened here only when
-- its action depends on what is in it, or makes it a root.
local core = require "pgolua.core"
local failure = require "pgolua.trim.failure"
local linking = require "pgolua.trim.linking"
local paths = require "pgolua.internal.files.paths"

---@class pgolua.ListedFile
---@field path string
---@field key string its name in lower case
---@field number integer in the program
---@field is_searched? boolean found with -d, so that being copied does not make it a root

---@class pgolua.Assemblies: pgolua.Source
---@field files pgolua.ListedFile[]
---@field private by_key table<string, pgolua.ListedFile>
---@field private options pgolua.IllinkOptions
---@field private trimmable table<string, boolean> by path
---@field private roots {module: pgolua.Module, mode: pgolua.RootMode, name: string}[]
---@field private libraries table<pgolua.Module, true>
local Assemblies = {}
Assemblies.__index = Assemblies

---@param module pgolua.Module
---@return boolean
function Assemblies:is_trimmable(module)
  local path = module.path
  if self.trimmable[path] == nil then
    local is_trimmable, odd_value = linking.is_trimmable(module)
    self.trimmable[path] = is_trimmable
    if odd_value then
      local message = ('%s gives IsTrimmable as "%s", where only "True" counts'):format(module.name, odd_value)
      table.insert(self.problems, { code = 2102, file = path, message = message })
    end
  end
  return self.trimmable[path]
end

---@private
---@param key string
---@return string? action nil when it depends on whether the assembly is marked as trimmable
function Assemblies:given_action(key)
  local options = self.options
  return options.actions[key] or options.action == options.trim_action and options.action or nil
end

---@private
---@param module pgolua.Module
---@return string
function Assemblies:action_of(module)
  return self:given_action(module.name:lower())
    or self:given_action(paths.stem(module.path):lower())
    or self:is_trimmable(module) and self.options.trim_action
    or self.options.action
end

---Whether a file ships has to be known when it is listed, so one that may not is first opened on its own.
---@private
---@param path string
---@param key string
function Assemblies:ships(path, key)
  local action = self:given_action(key)
  if not action and (self.options.action == "skip" or self.options.trim_action == "skip") then
    local probe <close> = core.program(1)
    local module = probe:open(probe:add(path))
    action = module and self:action_of(module)
  end
  return action ~= "skip"
end

---The first file with a name keeps it.
---@private
---@param path string
---@param is_searched? boolean
---@return pgolua.ListedFile
function Assemblies:list(path, is_searched)
  local name = paths.stem(path)
  local key = name:lower()
  if not self.by_key[key] then
    local number = self.program:add(path, name, self:ships(path, key))
    self.by_key[key] = { path = path, key = key, number = number, is_searched = is_searched }
    self.files[#self.files + 1] = self.by_key[key]
  end
  return self.by_key[key]
end

---@private
---@param file pgolua.ListedFile
---@param code integer
---@return pgolua.Module
function Assemblies:open(file, code)
  local module, problem = self.program:open(file.number)
  return module or failure.raise(code, problem --[[@as string]])
end

---@private
---@param root {name: string, mode: string}
---@param file pgolua.ListedFile?
function Assemblies:add_root(root, file)
  file = file or self.by_key[root.name:lower()] or paths.is_file(root.name) and self:list(root.name) or nil
  local module = self:open(file or failure.raise(1032, ("the root assembly %s was not found"):format(root.name)), 1032)
  local mode = root.mode == "default" and (module.entry_point and "entrypoint" or "all") or root.mode
  if not module.ships then
    failure.raise(1035, ("the root assembly %s cannot have the action skip"):format(module.name))
  elseif mode == "entrypoint" and not module.entry_point and self:action_of(module) ~= "copy" then
    failure.raise(1034, ("the root assembly %s has no entry point"):format(module.name))
  elseif mode == "library" then
    self.libraries[module] = true
    self.options.mark.keep_parameter_names, self.options.mark.keep_dependency_attributes = true, true
  end
  table.insert(self.roots, { module = module, mode = mode, name = root.name })
end

---@param options pgolua.IllinkOptions
local function copy_everything(options)
  local function copied(action)
    return action == "skip" and action or "copy"
  end
  options.action, options.trim_action = copied(options.action), copied(options.trim_action)
  for key, action in pairs(options.actions) do
    options.actions[key] = copied(action)
  end
end

---@param options pgolua.IllinkOptions
---@return pgolua.Assemblies
function Assemblies.new(options)
  local self = { files = {}, by_key = {}, problems = {}, trimmable = {}, roots = {}, libraries = {}, options = options }
  self.program, self.configs, self.tool = core.program(options.jobs), {}, "ILLink"
  self = setmetatable(self, Assemblies)
  -- A bare name means an assembly, even where a file has that name, as the application's host does.
  local root_files = {}
  for index, root in ipairs(options.roots) do
    local is_path = root.name:find "[/\\]" or root.name:lower():find "%.dll$" or root.name:lower():find "%.exe$"
    root_files[index] = is_path and paths.is_file(root.name) and self:list(root.name) or nil
  end
  for _, path in ipairs(options.references) do
    self:list(path)
  end
  for _, folder in ipairs(options.folders) do
    for _, path in ipairs(require("pgolua.internal.dotnet.references").in_folder(folder)) do
      self:list(path, true)
    end
  end
  local modules = {}
  for index, root in ipairs(options.roots) do
    self:add_root(root, root_files[index])
    modules[index] = self.roots[index].module
  end
  self.too_new = require("pgolua.internal.dotnet.versions").too_new(self.program, modules)
  if self.too_new then
    copy_everything(options)
  end
  return self
end

---@param module pgolua.Module
---@return pgolua.Treatment
function Assemblies:treat(module)
  local key, disabled = module.name:lower(), {}
  for _, optimization in ipairs(self.options.optimizations) do
    if not optimization.assembly or optimization.assembly == key then
      disabled[optimization.name] = not optimization.is_on
    end
  end
  for name in pairs(self.libraries[module] and linking.DISABLED_FOR_LIBRARY or {}) do
    disabled[name] = true
  end
  local action = self:action_of(module)
  if module.obstacle and action ~= "copy" and self.options.actions[key] then
    local message = ("%s is copied whole, whatever its action, since %s"):format(module.name, module.obstacle)
    table.insert(self.problems, { code = 2106, file = module.path, message = message })
  end
  return { action = action == "skip" and "copy" or action, disabled = disabled }
end

---The named roots, and every listed assembly that is copied.
---@param marking pgolua.Marking
function Assemblies:give_roots(marking)
  local options, copied = self.options, { kind = "root", name = "its action is copy" }
  for _, root in ipairs(self.roots) do
    local mode = self:action_of(root.module) == "copy" and "all" or root.mode
    marking:root(root.module, mode, { kind = "root", name = "-a " .. root.name })
  end
  linking.keep_type_map_assembly(marking, options.type_map_assembly)
  local may_copy = options.action == "copy" or options.trim_action == "copy"
  if may_copy and not options.folders[1] then
    self.program:open_shipping()
  end
  for _, file in ipairs(self.files) do
    local action = self:given_action(file.key)
    if not file.is_searched and (action == "copy" or (not action and may_copy)) then
      local module = self:open(file, 1039)
      if self:action_of(module) == "copy" then
        marking:root(module, "all", copied)
      end
    end
  end
end

---@return pgolua.LinkPolicy
function Assemblies:link_policy()
  local options = self.options
  return {
    mark = options.mark,
    ignored = options.ignored,
    keep_compiler_resources = options.keep_compiler_resources,
    treat = function(module)
      return self:treat(module)
    end,
    give_roots = function(marking)
      self:give_roots(marking)
    end,
  }
end

---@return pgolua.WarningPolicy
function Assemblies:warning_policy()
  local policy, single_warn = self.options.warnings, self.options.single_warn
  function policy.collapses(warning)
    local module = assert(warning.module)
    local is_single = single_warn[module.name:lower()]
    -- A trimmable assembly warns of unreferenced code only because of a switch that the application chose.
    return (is_single or (is_single == nil and single_warn[""] == true))
      and not (warning.code == 2026 and self:is_trimmable(module))
  end
  return policy
end

---Raises for a listed file that was needed and does not open, and for anything unresolved if that is not allowed.
---@param missing pgolua.Unresolved
---@return boolean is_worth_a_warning
function Assemblies:judge_unresolved(missing)
  local file = missing.assembly_is_missing and self.by_key[missing.assembly:lower()]
  if file then
    self:open(file, 1010)
  end
  if not self.options.skip_unresolved then
    local description = require("pgolua.trim.diagnostics").describe_unresolved(missing)
    failure.raise(missing.assembly_is_missing and 1009 or 1040, description)
  end
  return false
end

---@param pass pgolua.Pass
---@param folder string
---@param warn fun(message: string)
---@return table summary
function Assemblies:write(pass, folder, warn)
  local output = require "pgolua.illink.output"
  local written, notes, stale = failure.blame(1011, output.write, pass, self, folder, self.options.symbols)
  local names, files, inputs, results = {}, {}, {}, {}
  for _, note in ipairs(notes) do
    warn(note)
  end
  for index, entry in ipairs(written) do
    names[index], inputs[index] = entry.name, entry.module.path
    files[index] = { path = entry.name, action = entry.is_rewritten and "rewritten" or "copied" }
    files[index].bytes_before, files[index].bytes = entry.module.size, entry.result.size
    results[index] = { path = entry.name, result = entry.result }
  end
  if self.options.assembly_list then
    local text = require("pgolua.report.escape").json(names) .. "\n"
    require("pgolua.internal.files.staging").save(self.options.assembly_list, text, inputs)
  end
  if self.options.native_list then
    local text = require("pgolua.illink.native_list").text(written, pass.native)
    require("pgolua.internal.files.staging").save(self.options.native_list, text, inputs)
  end
  local native = require("pgolua.trim.native_code").summarize(pass.native, results)
  return { files = files, native = native, deleted = stale.deleted, not_deleted = stale.warnings }
end

function Assemblies:close()
  self.program:close()
end

return Assemblies
