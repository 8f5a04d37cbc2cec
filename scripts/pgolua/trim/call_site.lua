-- A call of a watched method as a rule sees it, and what the rule can keep for it.
local expect = require "pgolua.internal.expect"
local member_kinds = require "pgolua.trim.member_kinds"

---A call of a watched method in code that is kept, or a delegate that is made of it. Where the call is in a wrapper
---that passes on its own generic parameter or parameter, the rule sees a site for each caller of the wrapper.
---@class pgolua.CallSite
---@field method pgolua.Method the watched one
---@field caller pgolua.Method
---@field is_internal boolean the caller is in the watched method's own assembly
---@field offset? integer in the caller's body
---@field type_arguments pgolua.Signature[] those of the method's type, then the method's own
---@field operands pgolua.Possibility[][] what each may be, with `this` first unless the call is `new`
---@field package read_operands fun(): pgolua.Possibility[][]
---@field package user? pgolua.Method
---@field package marking pgolua.Marking
---@field package cause pgolua.Cause
---@field package is_last boolean no callers are left to ask
---@field package verdict? pgolua.SiteVerdict only while the rule's function runs
local CallSite = {}

---@class pgolua.SiteVerdict
---@field is_answered? boolean
---@field passes_to? pgolua.Method|pgolua.Type whose users know what this site does not

---@class pgolua.KeepOptions
---@field derived? boolean also in the kept types that derive from it or implement it
---@field recursive? boolean also in its generic arguments, in the types of the members that stay, and so on

---One call of `site:keep`.
---@class pgolua.SiteDemand: pgolua.KeepOptions
---@field members integer

-- A value that is declared as one of these says nothing of the type that the rule is after.
local NAMES_A_TYPE = { ["System.Type"] = true, ["System.Reflection.TypeInfo"] = true }

---@param key any
function CallSite:__index(key)
  if key == "operands" then
    self.operands = self.read_operands()
    return self.operands
  end
  return CallSite[key]
end

---@param site pgolua.CallSite
---@return pgolua.SiteVerdict
local function answer(site)
  local verdict = site.verdict or error("a site can be used only while the rule's function runs", 3)
  verdict.is_answered = true
  return verdict
end

---@param site pgolua.CallSite
---@param owner? pgolua.Method|pgolua.Type
---@return boolean will_be_asked
local function ask_users_of(site, owner)
  if owner and not site.is_last then
    site.verdict.passes_to = site.verdict.passes_to or owner
  end
  return owner ~= nil and not site.is_last
end

---@param site pgolua.CallSite
---@param demand pgolua.SiteDemand
local function doubt(site, demand)
  table.insert(
    site.marking.proofs.doubts,
    { origin = site.caller, offset = site.offset, members = demand.members, cause = site.cause }
  )
end

---@param site pgolua.CallSite
---@param type pgolua.Signature
---@param demand pgolua.SiteDemand
local function keep_type(site, type, demand)
  if type.kind == "parameter" then
    local _ = ask_users_of(site, type.owner) or doubt(site, demand)
  elseif type.element then
    keep_type(site, type.element, demand)
  elseif type.definition then
    site.marking:keep_members(type.definition, demand.members, demand, site.cause)
    for _, argument in ipairs(demand.recursive and type.arguments or {}) do
      keep_type(site, argument, demand)
    end
  end
end

---@param site pgolua.CallSite
---@param value pgolua.Possibility
---@param demand pgolua.SiteDemand
local function keep_value(site, value, demand)
  local type = value.type
  local plain = type and (type.element or type)
  if value.kind == "type" or value.kind == "generic_parameter" then
    return type and keep_type(site, type, demand) or nil
  elseif value.leads_to == "type" then
    for _, possibility in ipairs(value.elements[1]) do
      keep_value(site, possibility, demand)
    end
  elseif value.kind == "array" and value.length and value.length == #value.elements then
    for _, element in ipairs(value.elements) do
      for _, possibility in ipairs(element) do
        keep_value(site, possibility, demand)
      end
    end
  elseif value.kind == "null" or value.value ~= nil or ask_users_of(site, value.parameter_of) then
    return
  elseif not plain or NAMES_A_TYPE[plain.full_name] then
    doubt(site, demand)
  else
    -- An object may be of any class that derives from the one it is declared as.
    local derived = demand.derived or not (value.kind == "result" and value.item and value.item.name == ".ctor")
    keep_type(site, assert(type), { members = demand.members, derived = derived, recursive = demand.recursive })
  end
end

---@param given any
---@return boolean
local function is_signature(given)
  return (type(given) == "table" or type(given) == "userdata") and given.storage ~= nil
end

---@param given any
---@return boolean
local function is_operand(given)
  if type(given) ~= "table" or given.kind then
    return false
  end
  return given[1] == nil or type(given[1]) == "table" and given[1].kind ~= nil and not is_signature(given[1])
end

---Keeps members of a type, after which the site counts as proved. Where the type cannot be told, that is reported.
---@param what pgolua.Signature|pgolua.Type|pgolua.Possibility[] a type; or an operand, be it a `typeof` or an object
---@param kinds pgolua.MemberKind|pgolua.MemberKind[]
---@param options? pgolua.KeepOptions
function CallSite:keep(what, kinds, options)
  answer(self)
  local members, problem = member_kinds.parse(kinds)
  expect.options("site:keep", options, "derived", "recursive")
  if problem then
    error(problem, 2)
  end
  local demand = { members = members, derived = (options or {}).derived, recursive = (options or {}).recursive }
  local given = what --[[@as any]]
  if is_operand(given) then
    for _, possibility in ipairs(given) do
      keep_value(self, possibility, demand)
    end
  elseif is_signature(given) then
    keep_type(self, given, demand)
  elseif type(given) == "userdata" and given.kind == "type" then
    self.marking:keep_members(given, demand.members, demand, self.cause)
  else
    error("site:keep needs one type or one operand, such as site.type_arguments[1] or site.operands[1]", 2)
  end
end

---Says that the call needs nothing kept, so the site counts as proved.
function CallSite:harmless()
  answer(self)
end

---Keeps all that a reach stands for, after which the site counts as proved. Only the default mode has reaches, so in
---the others this does nothing.
---@param reach pgolua.Reach
---@param kinds? pgolua.MemberKind|pgolua.MemberKind[] for the reach "members"; all kinds by default
---@param name? string only the members of this name
function CallSite:reach(reach, kinds, name)
  local widening, problem = require("pgolua.trim.widening").parse(reach, kinds, name)
  widening = widening or error(problem, 2)
  local reaches, place = self.marking.reaches, { module = self.caller.module, origin = self.caller, user = self.user }
  if reaches and not answer(self).passes_to then
    place.offset, place.where = self.offset, self.cause.where
    local _ = self.marking.proofs:is_harmless(self.user or self.caller, reach) or reaches:widen(widening, place)
  end
end

---@param site pgolua.CallSite
---@param operand pgolua.Possibility[]
---@param found pgolua.Module[]
---@return boolean are_known
local function add_assemblies(site, operand, found)
  for _, value in ipairs(operand) do
    local is_known = value.kind == "null" or ask_users_of(site, value.parameter_of)
    local type = (value.kind == "type" or value.kind == "generic_parameter") and value.type
    if value.assembly then
      found[#found + 1], is_known = value.assembly, true
    elseif type and type.kind == "parameter" then
      is_known = ask_users_of(site, type.owner)
    elseif type and type.definition then
      found[#found + 1], is_known = type.definition.module, true
    elseif value.leads_to or (value.kind == "array" and value.length == #value.elements) then
      is_known = true
      for _, element in ipairs(value.elements) do
        is_known = is_known and add_assemblies(site, element, found)
      end
    end
    if not is_known then
      return false
    end
  end
  return true
end

---The assemblies that an operand may be, or that the types which it may be are in; nil if it may be any. It sees
---through `typeof(T).Assembly`, `GetExecutingAssembly`, `GetEntryAssembly`, `Assembly.Load` of a literal and arrays,
---and passes on as `constants` does. There are none where a rule has called the caller harmless for "assemblies".
---@param operand pgolua.Possibility[]
---@return pgolua.Module[]?
function CallSite:assemblies(operand)
  expect.one_of("site:assemblies", operand, "table")
  local found = {}
  if self.marking.proofs:is_harmless(self.user or self.caller, "assemblies") then
    return found
  end
  return self.verdict and add_assemblies(self, operand, found) and found or nil
end

---@param site pgolua.CallSite
---@param operand pgolua.Possibility[]
---@param found pgolua.Signature[]
---@return boolean are_known
local function add_types(site, operand, found)
  for _, value in ipairs(operand) do
    local type, is_known = value.type, true
    local plain = type and (type.element or type)
    if value.leads_to == "type" or (value.kind == "array" and value.length == #value.elements) then
      for _, element in ipairs(value.elements) do
        is_known = is_known and add_types(site, element, found)
      end
    elseif type and type.kind == "parameter" then
      is_known = ask_users_of(site, type.owner)
    elseif value.kind ~= "null" and not ask_users_of(site, value.parameter_of) then
      is_known = plain ~= nil
        and (value.kind == "type" or not (NAMES_A_TYPE[plain.full_name] or plain.full_name == "System.Object"))
      found[#found + 1] = type
    end
    if not is_known then
      return false
    end
  end
  return true
end

---The types that an operand names with `typeof`, or that its objects are declared as; nil if it may be any. It sees
---through arrays, and passes on as `constants` does.
---@param operand pgolua.Possibility[]
---@return pgolua.Signature[]?
function CallSite:types(operand)
  expect.one_of("site:types", operand, "table")
  local found = {}
  return self.verdict and add_types(self, operand, found) and found or nil
end

---The constants that an operand may be, or nil if it may be anything else. If it is the caller's own parameter, the
---rule's function is run again for each of the caller's callers.
---@param operand pgolua.Possibility[]
---@return pgolua.Value[]?
function CallSite:constants(operand)
  expect.one_of("site:constants", operand, "table")
  local constants = {}
  for _, possibility in ipairs(operand) do
    if possibility.value ~= nil then
      constants[#constants + 1] = possibility.value
    elseif not (self.verdict and ask_users_of(self, possibility.parameter_of)) then
      return nil
    end
  end
  return constants
end

---@class pgolua.SiteFacts
---@field method pgolua.Method
---@field caller pgolua.Method
---@field user? pgolua.Method
---@field offset? integer
---@field type_arguments pgolua.Signature[]
---@field read_operands fun(): pgolua.Possibility[][]

---Shows a site to a rule's function.
---@param facts pgolua.SiteFacts
---@param watch pgolua.CallWatch
---@param is_last boolean
---@return pgolua.SiteVerdict
local function ask(facts, watch, is_last)
  local verdict, rule = {}, watch.rule
  local site = { marking = watch.marking, is_last = is_last, verdict = verdict }
  for key, value in pairs(facts) do
    site[key] = value
  end
  site.is_internal = facts.caller.module == facts.method.module
  local name = ("%s %s, for a call in %s"):format(rule.kind, rule.subject, facts.caller)
  site.cause = { kind = "root", name = name, where = rule.where, origin = facts.caller, offset = facts.offset }
  watch.show(setmetatable(site, CallSite))
  site.verdict = nil
  return verdict
end

---For stock rules that decide on a site's reach after its function has returned.
---@param site pgolua.CallSite
---@return pgolua.Reaches? reaches nil outside the default mode
local function reaches_of(site)
  return site.marking.reaches
end

return { ask = ask, reaches_of = reaches_of }
