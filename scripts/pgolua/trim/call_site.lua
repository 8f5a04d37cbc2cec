-- A call of a watched method as a rule sees it, and what the rule can keep for it.
local member_kinds = require "pgolua.trim.member_kinds"
local values = require "pgolua.internal.values"

---A call of a watched method in code that is kept, or a delegate that is made of it. Where the call is in a wrapper
---that passes on its own generic parameter or parameter, the rule sees a site for each caller of the wrapper.
---@class pgolua.CallSite
---@field method pgolua.Method the watched one
---@field caller pgolua.Method
---@field offset? integer in the caller's body
---@field type_arguments pgolua.Signature[] those of the method's type, then the method's own
---@field operands pgolua.Possibility[][] what each may be, with `this` first unless the call is `new`
---@field package read_operands fun(): pgolua.Possibility[][]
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

---Keeps members of a type, after which the site counts as proved. Where the type cannot be told, that is reported.
---@param what pgolua.Signature|pgolua.Type|pgolua.Possibility[] a type; or an operand, be it a `typeof` or an object
---@param kinds pgolua.MemberKind|pgolua.MemberKind[]
---@param options? pgolua.KeepOptions
function CallSite:keep(what, kinds, options)
  answer(self)
  local members, problem = member_kinds.parse(kinds)
  local demand = { members = members or error(problem, 2), derived = (options or {}).derived }
  demand.recursive = (options or {}).recursive
  local given = what --[[@as any]]
  if type(given) ~= "table" and type(given) ~= "userdata" then
    error("site:keep needs a type or an operand, not " .. values.show(given), 2)
  elseif type(given) == "table" and not given.kind then
    for _, possibility in ipairs(given) do
      keep_value(self, possibility, demand)
    end
  elseif given.kind == "type" then
    self.marking:keep_members(given, demand.members, demand, self.cause)
  else
    keep_type(self, given, demand)
  end
end

---Says that the call needs nothing kept, so the site counts as proved.
function CallSite:harmless()
  answer(self)
end

---The constants that an operand may be, or nil if it may be anything else. If it is the caller's own parameter, the
---rule's function is run again for each of the caller's callers.
---@param operand pgolua.Possibility[]
---@return pgolua.Value[]?
function CallSite:constants(operand)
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
  local name = ("%s %s, for a call in %s"):format(rule.kind, rule.subject, facts.caller)
  site.cause = { kind = "root", name = name, where = rule.where, origin = facts.caller, offset = facts.offset }
  watch.show(setmetatable(site, CallSite))
  site.verdict = nil
  return verdict
end

return ask
