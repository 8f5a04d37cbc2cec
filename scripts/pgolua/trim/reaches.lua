-- Keeps all that a reflection site could touch, where neither the analysis nor a rule has proved what it does touch.
local member_kinds = require "pgolua.trim.member_kinds"

---What a site could touch.
---@alias pgolua.Reach
---| "members" kinds of member, on every type that the program can get hold of
---| "stack" the types of the methods that are running, which then count as such types
---| "entry_points" those of the assemblies that stay
---| "assemblies" every assembly outside the framework, whole
---| "names" those, and the framework too unless `no-framework-names` is assumed
---| "plugins" everything, unless `no-plugins` is assumed

---@class pgolua.Widening
---@field reach pgolua.Reach
---@field members? integer
---@field name? string of the one member that is looked up

---Where a reach comes from.
---@class pgolua.ReachSite
---@field module? pgolua.Module
---@field origin? pgolua.Item
---@field user? pgolua.Item
---@field offset? integer
---@field where? string the line of the rule that gave the reach

---@class pgolua.Reaches
---@field origins pgolua.Origins
---@field sites {widening: pgolua.Widening, site: pgolua.ReachSite, is_new: boolean}[] `is_new` if it kept more
---@field ignores_whole? boolean the reaches that keep every assembly whole keep nothing
---@field private marking pgolua.Marking
---@field inputs pgolua.Inputs
---@field private declared table<pgolua.Item, {widening: pgolua.Widening, where: string}[]> by member or type
---@field private covered {widening: pgolua.Widening, site: pgolua.ReachSite}[] that rules speak for, so far
---@field private applied table<string, integer> the kinds of member kept, by reach and name
---@field private doubts_seen integer
local Reaches = {}
Reaches.__index = Reaches

---@param kinds pgolua.MemberKind
---@return pgolua.Widening
local function members_of(kinds)
  return { reach = "members", members = assert(member_kinds.parse(kinds)) }
end

local ANY_MEMBER, NAMES = members_of "all", { reach = "names" }

-- By the code that ILLink would warn with. For the codes that are not here, the engine says which members are wanted.
local BY_CODE = {
  [2032] = { NAMES },
  [2050] = { ANY_MEMBER },
  -- The engine adds whatever else the annotations of the generic types and methods that reflection sees ask for.
  [2055] = { members_of "public_parameterless_constructor" },
  [2057] = { NAMES },
  [2058] = { NAMES },
  [2059] = { { reach = "members", members = ANY_MEMBER.members, name = ".cctor" } },
  [2060] = { members_of "public_parameterless_constructor" },
  [2096] = { NAMES },
  [2103] = { members_of "properties" },
  [2122] = { NAMES },
  [2124] = { NAMES },
  [2126] = { ANY_MEMBER, NAMES },
}
local REQUIRES_UNREFERENCED_CODE = 2026

---@param marking pgolua.Marking
---@param inputs pgolua.Inputs
---@param origins pgolua.Origins
---@return pgolua.Reaches
function Reaches.new(marking, inputs, origins)
  local self = { marking = marking, inputs = inputs, origins = origins, sites = {}, declared = {} }
  self.covered, self.applied, self.doubts_seen = {}, {}, 0
  return setmetatable(self, Reaches)
end

---Says what a use of a member that requires unreferenced code can reach.
---@param item pgolua.Item the member, or its type
---@param widening pgolua.Widening
---@param where string
function Reaches:declare(item, widening, where)
  self.declared[item] = self.declared[item] or {}
  table.insert(self.declared[item], { widening = widening, where = where })
end

---The assemblies outside the framework, but for satellites.
---@return pgolua.Module[]
function Reaches:own_modules()
  local modules = {}
  for _, file in ipairs(self.inputs.files) do
    if file.module and not file.satellite_of and self.origins:of(file.module) == "program" then
      modules[#modules + 1] = file.module
    end
  end
  return modules
end

---A plug-in is an assembly that no other refers to. Any other may be loaded by its path as well.
---@private
---@param cause pgolua.Cause
function Reaches:keep_plugins(cause)
  local modules, is_referenced = self:own_modules(), {}
  for _, module in ipairs(modules) do
    for _, reference in ipairs(module.references) do
      is_referenced[reference.name:lower()] = true
    end
  end
  for _, module in ipairs(modules) do
    local file = self.inputs.by_target[module.name .. ".runtimeconfig.json"]
    if is_referenced[module.name:lower()] or file then
      self.marking:keep(module, nil, nil, cause)
    else
      self.marking:keep_whole(module, cause)
    end
  end
end

---@private
---@param widening pgolua.Widening
---@param cause pgolua.Cause
function Reaches:apply(widening, cause)
  local reach, marking = widening.reach, self.marking
  if self.ignores_whole and (reach == "assemblies" or reach == "names") then
    return
  elseif reach == "members" then
    marking.marker:reach_members(widening.members or 0, widening.name, marking.folding:number_of(cause))
  elseif reach == "stack" then
    marking.marker:reach_kept_types()
  elseif reach == "plugins" then
    self:keep_plugins(cause)
  end
  for _, module in ipairs(reach ~= "members" and self:own_modules() or {}) do
    if reach == "assemblies" or reach == "names" then
      self.marking:keep_whole(module, cause)
    elseif (reach == "entry_points" or reach == "plugins") and module.entry_point then
      marking:keep(module.entry_point, nil, module, cause)
    end
  end
  if reach == "names" and self.inputs:is_self_contained() then
    require("pgolua.trim.framework_names").keep(self.inputs, self.origins, marking, cause)
  end
end

---@param widening pgolua.Widening
---@param site pgolua.ReachSite
function Reaches:widen(widening, site)
  local key, bits = ("%s %s"):format(widening.reach, widening.name), widening.members or 1
  local is_new = bits & ~(self.applied[key] or 0) ~= 0
  table.insert(self.sites, { widening = widening, site = site, is_new = is_new })
  -- A site that keeps nothing more is still a second reason for what it reaches.
  if is_new or (widening.reach == "members" and self.marking.records_implications) then
    self.applied[key] = (self.applied[key] or 0) | bits
    local place = site.user or site.origin or site.module
    local name = ("reflection %smay reach it"):format(place and ("in %s "):format(place) or "")
    local cause = { kind = "root", name = name, where = site.where }
    if widening.reach == "members" then
      cause.condition = site.origin or site.module
    else
      cause.reach = widening.reach
    end
    self:apply(widening, cause)
  end
end

---@param reach pgolua.Reach
---@return boolean
function Reaches:is_applied(reach)
  return reach ~= "members" and self.applied[("%s %s"):format(reach, nil)] ~= nil
end

---Retained sizes need every site, since a reach goes only with the last of them.
---@param reach pgolua.Reach
---@return boolean
function Reaches:needs_no_more_sites(reach)
  return self:is_applied(reach) and not self.marking.records_implications
end

---Widens, unless a rule speaks for the site. It may stop doing so when marking finds another call.
---@param widening pgolua.Widening
---@param site pgolua.ReachSite
function Reaches:offer(widening, site)
  local is_covered, is_final
  if site.module then
    is_covered, is_final = self.marking.proofs:covers(site, widening.reach)
  end
  if not is_covered then
    self:widen(widening, site)
  elseif not is_final then
    table.insert(self.covered, { widening = widening, site = site })
  end
end

---@private
---@param site pgolua.UnprovedSite
function Reaches:take_call(site)
  local callee = assert(site.callee)
  local declared = self.declared[callee] or self.declared[callee.declaring_type]
  if not declared and self.marking.proofs:is_harmless(callee) then
    return
  end
  -- The runtime's rules declare all of its methods that do more than read members.
  local is_runtime = self.origins:of(callee.module) == "runtime"
  for _, each in ipairs(declared or { { widening = ANY_MEMBER }, not is_runtime and { widening = NAMES } or nil }) do
    self:offer(each.widening, { module = site.module, origin = site.origin, user = site.user, offset = site.offset })
  end
end

---@param sites pgolua.UnprovedSite[] new ones
function Reaches:serve(sites)
  local earlier, doubts = self.covered, self.marking.proofs.doubts
  self.covered = {}
  for _, each in ipairs(earlier) do
    self:offer(each.widening, each.site)
  end
  for _, site in ipairs(sites) do
    if site.code == REQUIRES_UNREFERENCED_CODE and site.callee then
      self:take_call(site)
    elseif BY_CODE[site.code] then
      for _, widening in ipairs(BY_CODE[site.code]) do
        self:offer(widening, site)
      end
    elseif site.members ~= 0 then
      self:offer({ reach = "members", members = site.members, name = site.name }, site)
    end
  end
  for index = self.doubts_seen + 1, #doubts do
    local doubt = doubts[index]
    local site = { module = doubt.origin and doubt.origin.module, origin = doubt.origin, offset = doubt.offset }
    site.where = doubt.cause.where
    self:widen({ reach = "members", members = doubt.members }, site)
  end
  self.doubts_seen = #doubts
end

return Reaches
