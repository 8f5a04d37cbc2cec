-- Drives the engine's marker. It settles each module's action before anything else touches the module.
local Proofs = require "pgolua.trim.proofs"
local Watching = require "pgolua.trim.watching"

---What is to become of a module. Beside the engine's optimizations, `disabled` may hold `guards`, and the kinds of
---embedded XML that are to stay: `strip_descriptors`, `strip_substitutions` and `strip_link_attributes`.
---@class pgolua.Treatment
---@field action pgolua.Action
---@field disabled table<string, boolean>
---@field root? pgolua.RootMode
---@field cause? pgolua.Cause of the root

---@class pgolua.Marking
---@field folding pgolua.Folding
---@field marker pgolua.Marker
---@field reached pgolua.Module[] the shipping modules that the pass asked about, in that order
---@field described table<string, true> the full names of the types that a descriptor file keeps
---@field watching pgolua.Watching
---@field proofs pgolua.Proofs
---@field reaches? pgolua.Reaches in the default mode
---@field whole table<pgolua.Module, true> those that were found to stay whole while it ran
---@field keeps_layouts? boolean so that native code can be carried
---@field records_implications? boolean
---@field private treat fun(module: pgolua.Module, is_edited: boolean): pgolua.Treatment
---@field private treatments table<pgolua.Module, pgolua.Treatment>
local Marking = {}
Marking.__index = Marking

---@param folding pgolua.Folding
---@param options pgolua.MarkOptions
---@param treat fun(module: pgolua.Module, is_edited: boolean): pgolua.Treatment asked once for each shipping module
---@return pgolua.Marking
function Marking.new(folding, options, treat)
  local self = { folding = folding, marker = folding.pass:marker(options), reached = {}, treatments = {} }
  self.treat, self.described, self.whole, self.records_implications = treat, {}, {}, options.records_implications
  self.watching, self.proofs = Watching.new(self.marker), Proofs.new()
  self = setmetatable(self, Marking)
  -- The order of two roles makes no difference.
  for role, names in pairs(require "pgolua.trim.roles") do
    for _, name in ipairs(names) do
      self.marker:set_role(name:match "^(.*)%." or "", name:match "[^.]*$", role)
    end
  end
  function folding.may_edit(module)
    local treatment = self:settle(module, true)
    return treatment ~= nil and treatment.action == "link"
  end
  return self
end

---Gives nil for a module that does not ship.
---@param module pgolua.Module
---@param is_edited? boolean a rule is about to change it
---@return pgolua.Treatment?
function Marking:settle(module, is_edited)
  local treatment = self.treatments[module]
  if not treatment and module.ships then
    treatment = self.treat(module, is_edited == true)
    self.treatments[module] = treatment
    self.marker:set_module(module, treatment.action, treatment.disabled)
    if self.keeps_layouts and not module.native_obstacle then
      self.marker:keep_layouts(module)
    end
    if treatment.root then
      self:root(module, treatment.root, treatment.cause)
    end
  end
  return treatment
end

---Whether a shipping module stays as it is, unless a rule changes it.
---@param module pgolua.Module
---@return boolean
function Marking:would_copy(module)
  return (self.treatments[module] or self.treat(module, false)).action ~= "link"
end

---@param module pgolua.Module
---@param mode pgolua.RootMode
---@param cause pgolua.Cause
---@return boolean rooted false for the entry point of a module that has none
function Marking:root(module, mode, cause)
  self:settle(module)
  return self.marker:root(module, mode, self.folding:number_of(cause))
end

---@param item pgolua.Item
---@param members pgolua.Members?
---@param when (pgolua.Type|pgolua.Module)? only once this is kept
---@param cause pgolua.Cause
function Marking:keep(item, members, when, cause)
  if self:settle(item.module) then
    self.marker:keep(item, members, when, self.folding:number_of(cause))
  end
end

---Unless a rule changes it, the module is then copied.
---@param module pgolua.Module
---@param cause pgolua.Cause
function Marking:keep_whole(module, cause)
  if (self.records_implications or not self.whole[module]) and self:settle(module) then
    self.whole[module] = true
    self.marker:keep_module_whole(module, self.folding:number_of(cause))
  end
end

---@param type pgolua.Type
---@param members integer as DynamicallyAccessedMemberTypes
---@param options pgolua.KeepOptions
---@param cause pgolua.Cause
function Marking:keep_members(type, members, options, cause)
  self:settle(type.module)
  self.marker:keep_members(type, members, options, self.folding:number_of(cause))
end

---@param module pgolua.Module
---@param token integer
---@param when pgolua.Module?
---@param cause pgolua.Cause
function Marking:keep_forwarder(module, token, when, cause)
  if self:settle(module) then
    self.marker:keep_forwarder(module, token, when, self.folding:number_of(cause))
  end
end

---@private
---@param events pgolua.MarkEvents
function Marking:serve(events)
  self.watching:serve(events)
  for _, open in ipairs(events.open_demands) do
    local cause = self.folding.causes[open.cause]
    local doubt = { origin = open.holder or cause.origin, members = open.members, cause = cause }
    doubt.offset = not open.holder and cause.offset or nil
    table.insert(self.proofs.doubts, doubt)
  end
  if self.reaches then
    self.reaches:serve(events.sites)
  end
end

---Marks and sweeps.
---@param on_module fun(module: pgolua.Module, treatment: pgolua.Treatment) gives the rules of a module just reached
function Marking:run(on_module)
  self.folding:serve(function()
    local events = self.marker:events()
    if events then
      self:serve(events)
    end
    return self.marker:mark()
  end, function(module)
    self.reached[#self.reached + 1] = module
    on_module(module, assert(self:settle(module)))
  end)
end

---The modules that ship after all, in the order in which they were reached.
---@return pgolua.Module[]
function Marking:kept_modules()
  local kept = {}
  for _, module in ipairs(self.reached) do
    kept[#kept + 1] = self.marker:is_kept(module) and module or nil
  end
  return kept
end

---Whether the program may construct a type of a shipping assembly.
---@param assembly string
---@param type string
---@return boolean? constructs nil when that assembly is only resolved against, so that marking cannot tell
function Marking:constructs(assembly, type)
  local module = self.folding.program:find_module(assembly)
  if not module or not module.ships then
    return nil
  end
  return self:keeps_method(assembly, type, ".ctor")
end

---Whether any overload of a method stays, in an assembly that ships.
---@param assembly string
---@param type string
---@param name string
---@return boolean
function Marking:keeps_method(assembly, type, name)
  local module = self.folding.program:find_module(assembly)
  for _, method in ipairs(module and module.ships and module:search("method", type, name) or {}) do
    if self.marker:is_kept(method) then
      return true
    end
  end
  return false
end

---Only a ResourceManager loads satellite assemblies.
function Marking:needs_satellites()
  return self.reaches ~= nil or self:constructs("System.Private.CoreLib", "System.Resources.ResourceManager") ~= false
end

return Marking
