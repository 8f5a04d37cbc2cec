-- The names that rules give to kinds of member, as the bits of DynamicallyAccessedMemberTypes.
local values = require "pgolua.internal.values"

local member_kinds = {}

---A kind of member that reflection reads. Each plural also has a form that starts with "public_" or "non_public_";
---without either, it means both, and the private ones of base classes too.
---@alias pgolua.MemberKind
---| "constructors"
---| "methods"
---| "fields"
---| "properties"
---| "events"
---| "nested_types" each whole
---| "interfaces"
---| "public_parameterless_constructor"
---| "all"
---| string

local BITS = { interfaces = 0x2000, public_parameterless_constructor = 0x1, all = 0xFFFFFFFF }
for name, bits in pairs {
  constructors = { public = 0x3, other = 0x4, inherited = 0 },
  methods = { public = 0x8, other = 0x10, inherited = 0x8000 },
  fields = { public = 0x20, other = 0x40, inherited = 0x10000 },
  nested_types = { public = 0x80, other = 0x100, inherited = 0 },
  properties = { public = 0x200, other = 0x400, inherited = 0x40000 },
  events = { public = 0x800, other = 0x1000, inherited = 0x80000 },
} do
  BITS["public_" .. name], BITS["non_public_" .. name] = bits.public, bits.other | bits.inherited
  BITS[name] = bits.public | bits.other | bits.inherited
end

---@param kinds any one kind, or a list
---@return integer? bits
---@return string? problem
function member_kinds.parse(kinds)
  local bits = 0
  for _, kind in ipairs(type(kinds) == "table" and (kinds[1] or not next(kinds)) and kinds or { kinds or false }) do
    if not BITS[kind] then
      local known = "constructors, methods, fields, properties, events, nested_types, interfaces and all"
      return nil, ("%s is no kind of member; the kinds are %s"):format(values.show(kind or nil), known)
    end
    bits = bits | BITS[kind]
  end
  return bits
end

-- stylua: ignore
local NAMED = {
  "all", "constructors", "public_constructors", "public_parameterless_constructor", "non_public_constructors",
  "methods", "public_methods", "non_public_methods", "fields", "public_fields", "non_public_fields",
  "properties", "public_properties", "non_public_properties", "events", "public_events", "non_public_events",
  "nested_types", "public_nested_types", "non_public_nested_types", "interfaces",
}
local DECLARED = 0x3FFF -- the other bits only extend these to base classes

---@param bits integer
---@return pgolua.MemberKind[]
function member_kinds.names(bits)
  local names, left = {}, bits & DECLARED
  bits = left | (left & 0x2) >> 1
  for _, name in ipairs(NAMED) do
    local own = BITS[name] & DECLARED
    if bits & own == own and left & own ~= 0 then
      names[#names + 1], left = name, left & ~own
    end
  end
  return names
end

return member_kinds
