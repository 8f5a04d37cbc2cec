-- One mark-and-sweep of a program on a fresh plan, with ILLink's XML and the feature attributes applied as it goes.
local Descriptors = require "pgolua.trim.xml.descriptors"
local Folding = require "pgolua.trim.folding"
local LinkAttributes = require "pgolua.trim.xml.link_attributes"
local Marking = require "pgolua.trim.marking"
local Substitutions = require "pgolua.trim.xml.substitutions"
local embedded = require "pgolua.trim.xml.embedded"

local linking = {}

---@class pgolua.LinkSettings
---@field switches pgolua.Switches
---@field infer boolean
---@field mark pgolua.MarkOptions
---@field treat fun(module: pgolua.Module, is_edited: boolean): pgolua.Treatment
---@field files table<pgolua.XmlKind, string[]>
---@field ignored? table<pgolua.XmlKind, boolean> the kinds of embedded XML that are not to be read
---@field keep_compiler_resources? boolean
---@field give_rules? fun(marking: pgolua.Marking) called first, so that its substitutions beat all others
---@field give_roots fun(marking: pgolua.Marking)
---@field on_module? fun(marking: pgolua.Marking, module: pgolua.Module)

---The end of a pass, ready to be written or measured.
---@class pgolua.Pass
---@field folding pgolua.Folding
---@field marking? pgolua.Marking nil when the pass only folded
---@field mode? "fold"|"partial"|"full"
---@field switches pgolua.Switches
---@field problems pgolua.Diagnostic[] about the XML

---Applies a module's embedded XML and feature attributes, and removes the resources that were meant for tools.
---@param module pgolua.Module
---@param treatment pgolua.Treatment
---@param marking pgolua.Marking
---@param readers table<pgolua.XmlKind, pgolua.XmlSubstitutions|pgolua.LinkAttributes|pgolua.Descriptors>
---@param settings pgolua.LinkSettings
local function give_module_rules(module, treatment, marking, readers, settings)
  local folding, ignored = marking.folding, settings.ignored or {}
  for _, resource in ipairs(embedded.list(module)) do
    local kind = resource.kind
    local document = readers[kind] and not ignored[kind] and embedded.parse(module, resource)
    if document then
      readers[kind]:apply_embedded(module, document)
    end
    local stays = treatment.disabled["strip_" .. kind] or (kind == "compiler" and settings.keep_compiler_resources)
    if treatment.action == "link" and not module.obstacle and not stays then
      folding.plan:remove_resource(module, resource.token)
    end
  end
  settings.switches:substitute_definitions(module, folding)
  if not treatment.disabled.guards then
    settings.switches:substitute_guards(module, folding)
  end
  if settings.on_module then
    settings.on_module(marking, module)
  end
end

---@param program pgolua.Program
---@param settings pgolua.LinkSettings
---@return pgolua.Pass
function linking.run(program, settings)
  local switches, files, problems = settings.switches, settings.files, {}
  local folding = Folding.new(program, { infer = settings.infer, inline_constants = true })
  local marking = Marking.new(folding, settings.mark, settings.treat)
  local readers = {
    substitutions = Substitutions.new(folding, switches, problems),
    link_attributes = LinkAttributes.new(marking, switches, problems),
    descriptors = Descriptors.new(marking, switches, problems),
  }
  if settings.give_rules then
    settings.give_rules(marking)
  end
  readers.substitutions:apply_files(files.substitutions)
  settings.give_roots(marking)
  readers.descriptors:apply_files(files.descriptors)
  readers.link_attributes:apply_files(files.link_attributes)

  local prepared = {}
  ---@param module pgolua.Module
  ---@param treatment pgolua.Treatment
  local function prepare(module, treatment)
    if not prepared[module] then
      prepared[module] = true
      give_module_rules(module, treatment, marking, readers, settings)
    end
  end

  -- The core library's link attributes speak for every assembly, so they cannot wait until it is reached.
  local core_library = program:find_module(LinkAttributes.CORE_LIBRARY)
  if core_library and core_library.ships then
    prepare(core_library, assert(marking:settle(core_library)))
  end
  marking:run(prepare)

  local pass = { folding = folding, marking = marking, switches = switches, problems = {} }
  for _, problem in ipairs(problems) do
    local counts = not problem.module or marking.marker:is_kept(problem.module)
    pass.problems[#pass.problems + 1] = counts and problem or nil
  end
  return pass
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
