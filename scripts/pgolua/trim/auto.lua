-- The default mode. It marks once, as if the two questions were answered. If the program raises one that is not, the
-- result only gives the price, and everything is kept.
local Origins = require "pgolua.trim.origins"
local Reaches = require "pgolua.trim.reaches"
local linking = require "pgolua.trim.linking"
local member_kinds = require "pgolua.trim.member_kinds"

local auto = {}

---@class pgolua.OpenQuestion
---@field name "no-plugins"|"no-framework-names"
---@field sites pgolua.ReachSite[]

local QUESTIONS = { { name = "no-plugins", reach = "plugins" }, { name = "no-framework-names", reach = "names" } }

-- A program can tell each of these from its own assemblies.
local DISABLED = {
  runtime = { guards = true },
  other = {
    guards = true,
    unreachable_bodies = true,
    unused_interfaces = true,
    strip_descriptors = true,
    strip_substitutions = true,
    strip_link_attributes = true,
  },
}
local START_UP_HOOK = { kind = "root", name = "the host may run it as a start-up hook" }
local EXPORT = { kind = "root", name = "native code may ask the host for it by name" }

---The host finds these by name.
---@param marking pgolua.Marking
---@param module pgolua.Module
local function keep_for_host(marking, module)
  for _, hook in ipairs(module:search("method", "StartupHook", "Initialize")) do
    marking:keep(hook, nil, nil, START_UP_HOOK)
  end
  for use in module:attribute_uses("System.Runtime.InteropServices", "UnmanagedCallersOnlyAttribute") do
    if use.owner then
      marking:keep(use.owner, nil, (use.named or {}).EntryPoint == nil and module or nil, EXPORT)
    end
  end
end

---Code that is not read may use any of an assembly that it refers to, as when a package replaces part of .NET.
---@param marking pgolua.Marking
---@param shipping table<string, pgolua.Module> by name in lower case
local function keep_for_outside_code(marking, shipping)
  for outsider in marking.folding.program:references() do
    for _, reference in ipairs(not shipping[outsider.name:lower()] and outsider.references or {}) do
      local used = shipping[reference.name:lower()]
      -- A facade has no type but <Module>, and so no code.
      if used and outsider:search("type")[2] then
        marking:keep_whole(used, { kind = "root", name = outsider.name .. " refers to it, and is not read" })
      end
    end
  end
end

---@param kinds pgolua.MemberKind|pgolua.MemberKind[]
---@return pgolua.Widening
local function members(kinds)
  return { reach = "members", members = assert(member_kinds.parse(kinds)) }
end

---What does not ship is not read. Only the runtime is known to say where it uses reflection, unless a rule speaks.
---@param pass pgolua.Pass
---@param module pgolua.Module one that marking has reached
---@param shipping table<string, pgolua.Module>
---@param has_library boolean
local function widen_for_unread_code(pass, module, shipping, has_library)
  local reaches, program = assert(pass.marking.reaches), module.program
  for _, reference in ipairs(reaches.origins:of(module) == "program" and module.references or {}) do
    local used, site = program:find_module(reference.name), { module = module }
    local is_unread = used and not shipping[reference.name:lower()] and reaches.origins:of(used) ~= "runtime"
    if is_unread and not pass.rules.known_libraries[used] or (not used and has_library) then
      reaches:widen(members "all", site)
      if not used or not linking.is_trimmable(used) then
        reaches:widen({ reach = "assemblies" }, site)
      end
    end
  end
end

---Makes a source's policy a cautious one.
---@param policy pgolua.LinkPolicy
---@param pass pgolua.Pass
---@param source pgolua.Source
function auto.adapt(policy, pass, source)
  local inputs, treat, give_roots = assert(source.inputs), policy.treat, policy.give_roots
  -- An assembly with a version for each platform ships, though references lead to one that does not.
  local origins, shipping = Origins.new(inputs), {}
  for module in inputs.program:modules() do
    shipping[module.name:lower()] = module
  end
  policy.ignored, policy.keep_compiler_resources = { link_attributes = true }, true
  policy.mark = { is_cautious = true, keep_parameter_names = true, keep_operators = true }
  policy.mark.keep_dependency_attributes = source.has_library
  function policy.treat(module, is_edited)
    local treatment, disabled = treat(module, is_edited), {}
    for _, set in ipairs { treatment.disabled, DISABLED[origins:of(module)] or DISABLED.other } do
      for name, is_disabled in pairs(set) do
        disabled[name] = is_disabled
      end
    end
    treatment.disabled = disabled
    return treatment
  end
  function policy.start(marking)
    marking.reaches = Reaches.new(marking, inputs, origins)
    marking.reaches.ignores_whole = pass.ignores_whole_reaches
    for module in inputs.program:modules() do
      if origins:of(module) == "runtime" then
        marking.marker:trust(module)
      end
    end
  end
  function policy.give_roots(marking)
    give_roots(marking)
    for _, file in ipairs(inputs.files) do
      if file.module and not file.satellite_of and origins:of(file.module) == "program" then
        keep_for_host(marking, file.module)
      end
    end
    keep_for_outside_code(marking, shipping)
    if source.has_library then
      -- Its callers may serialize or bind to the objects that it hands out, whatever their classes.
      marking.reaches:widen(members { "public_properties", "public_fields" }, {})
    end
  end
  function policy.on_module(module)
    widen_for_unread_code(pass, module, shipping, source.has_library == true)
  end
end

---Why no use of reflection can be seen in this program, if so.
---@param inputs pgolua.Inputs
---@return string?
local function blindness(inputs)
  local program = inputs.program
  local core = program:find_module "System.Private.CoreLib" or program:find_module "System.Runtime"
  if inputs.missing_frameworks[1] or not core then
    return "its framework is not installed, so its use of reflection cannot be seen"
  elseif linking.is_trimmed_core(core) then
    return "its framework was trimmed before, and no longer says what the runtime and reflection use"
  elseif not linking.is_trimmable(core) then
    return "its framework is older than .NET 6, and does not say where it uses reflection"
  end
end

---@param pass pgolua.Pass
---@param inputs pgolua.Inputs
---@return pgolua.OpenQuestion[]
local function open_questions(pass, inputs)
  local open = {}
  for _, question in ipairs(QUESTIONS) do
    local sites = {}
    for _, each in ipairs(pass.marking.reaches.sites) do
      if each.widening.reach == question.reach then
        sites[#sites + 1] = each.site
      end
    end
    -- A framework that does not ship is whole anyway.
    local matters = question.reach == "plugins" or inputs:is_self_contained()
    if sites[1] and matters and not pass.rules.assumed[question.name] then
      open[#open + 1] = { name = question.name, sites = sites }
    end
  end
  return open
end

---@param job pgolua.Job
---@param records? pgolua.Records
---@return pgolua.Pass
function auto.run(job, records)
  local source = job.source
  local inputs = source.inputs or error('the mode "auto" needs `inputs`', 0)
  local reason = source.too_new or blindness(inputs)
  if reason then
    local pass = job:run("auto", { keeps_everything = true })
    pass.kept_because = reason
    return pass
  end
  local narrow = job:run("auto", { records = records })
  local questions = open_questions(narrow, inputs)
  if not questions[1] then
    return narrow
  end
  local pass = job:run("auto", { keeps_everything = true })
  pass.questions, pass.narrow, pass.records = questions, narrow, records
  return pass
end

return auto
