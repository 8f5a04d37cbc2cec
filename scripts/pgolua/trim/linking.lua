-- One mark-and-sweep of a program on a fresh plan, with ILLink's XML and the feature attributes applied as it goes.
local Descriptors = require "pgolua.trim.xml.descriptors"
local LinkAttributes = require "pgolua.trim.xml.link_attributes"
local Substitutions = require "pgolua.trim.xml.substitutions"
local embedded = require "pgolua.trim.xml.embedded"

local linking = {}

---How a source of files wants them marked.
---@class pgolua.LinkPolicy
---@field mark pgolua.MarkOptions
---@field treat fun(module: pgolua.Module, is_edited: boolean): pgolua.Treatment
---@field give_roots fun(marking: pgolua.Marking)
---@field start? fun(marking: pgolua.Marking) called before any rule
---@field on_module? fun(module: pgolua.Module)
---@field ignored? table<pgolua.XmlKind, boolean> the kinds of embedded XML that are not to be read
---@field keep_compiler_resources? boolean

---Applies a module's embedded XML and feature attributes, and removes the resources that were meant for tools.
---@param module pgolua.Module
---@param treatment pgolua.Treatment
---@param pass pgolua.Pass
---@param readers table<pgolua.XmlKind, pgolua.XmlSubstitutions|pgolua.LinkAttributes|pgolua.Descriptors>
---@param policy pgolua.LinkPolicy
local function give_module_rules(module, treatment, pass, readers, policy)
  local folding, ignored = pass.folding, policy.ignored or {}
  for _, resource in ipairs(embedded.list(module)) do
    local kind = resource.kind
    local document = readers[kind] and not ignored[kind] and embedded.parse(module, resource)
    if document then
      readers[kind]:apply_embedded(module, document)
    end
    local stays = treatment.disabled["strip_" .. kind] or (kind == "compiler" and policy.keep_compiler_resources)
    if treatment.action == "link" and not module.obstacle and not stays then
      folding.plan:remove_resource(module, resource.token)
    end
  end
  pass.switches:substitute_definitions(module, folding)
  if not treatment.disabled.guards then
    pass.switches:substitute_guards(module, folding)
  end
  pass.rules:reach(module)
  if policy.on_module then
    policy.on_module(module)
  end
end

---Gives the roots, marks and sweeps.
---@param pass pgolua.Pass whose rules have given their substitutions
---@param policy pgolua.LinkPolicy
---@param settings pgolua.TrimSettings
function linking.run(pass, policy, settings)
  local marking, switches, problems = assert(pass.marking), pass.switches, {}
  local readers = {
    substitutions = Substitutions.new(pass.folding, switches, problems),
    link_attributes = LinkAttributes.new(marking, switches, problems),
    descriptors = Descriptors.new(marking, switches, problems),
  }
  readers.substitutions:apply_files(settings.substitutions)
  pass.rules:call_all "roots"
  policy.give_roots(marking)
  readers.descriptors:apply_files(settings.descriptors)
  readers.link_attributes:apply_files(settings.link_attributes)

  local prepared = {}
  ---@param module pgolua.Module
  ---@param treatment pgolua.Treatment
  local function prepare(module, treatment)
    if not prepared[module] then
      prepared[module] = true
      give_module_rules(module, treatment, pass, readers, policy)
    end
  end

  -- The core library's link attributes speak for every assembly, so they cannot wait until it is reached.
  local core_library = pass.folding.program:find_module(LinkAttributes.CORE_LIBRARY)
  if core_library and core_library.ships then
    prepare(core_library, assert(marking:settle(core_library)))
  end
  marking:run(prepare)
  pass.folding:discard_unruled(marking.whole)

  for _, problem in ipairs(problems) do
    if not problem.module or marking.marker:is_kept(problem.module) then
      table.insert(pass.problems, problem)
    end
  end
end

---The runtime loads this assembly by name, and reads the type maps from its attributes.
---@param marking pgolua.Marking
---@param name? string may have a version
function linking.keep_type_map_assembly(marking, name)
  local module = name and marking.folding.program:find_module(name:match "^%s*([^,]-)%s*%f[,\0]" or "")
  if module then
    marking:keep(module, nil, nil, { kind = "root", name = "the runtime reads type maps from it" })
  end
end

---Whether a module is a core library that a trim has already cut. That takes out its list of what the runtime uses.
---The list has had its name since .NET 5; the stand-in of `pgolua.testing` has none, and is of version 1.
---@param module pgolua.Module
---@return boolean
function linking.is_trimmed_core(module)
  if module.name ~= "System.Private.CoreLib" or not module.ships or module.version:find "^[0-4]%." then
    return false
  end
  for _, resource in ipairs(module.resources) do
    if resource.name == "ILLink.Descriptors.xml" then
      return false
    end
  end
  return true
end

---Whether a module has [AssemblyMetadata("IsTrimmable", "True")].
---@param module pgolua.Module
---@return boolean is_trimmable
---@return string? odd_value one that is not "True"
function linking.is_trimmable(module)
  local is_trimmable, odd_value = false, nil
  for attribute in module:attributes "System.Reflection.AssemblyMetadataAttribute" do
    local key, value = table.unpack(attribute.arguments or {})
    if tostring(key):lower() == "istrimmable" then
      is_trimmable = is_trimmable or tostring(value):lower() == "true"
      odd_value = odd_value or tostring(value):lower() ~= "true" and tostring(value) or nil
    end
  end
  return is_trimmable, odd_value
end

---What must not be done to a library, whose callers are unknown, and which may be trimmed again with them.
---@type table<string, boolean>
linking.DISABLED_FOR_LIBRARY = {
  unreachable_bodies = true,
  unused_interfaces = true,
  unused_type_checks = true,
  guards = true,
  strip_descriptors = true,
  strip_substitutions = true,
  strip_link_attributes = true,
}

return linking
