-- rules.returns, field, noop and throws.
local define = require "pgolua.rules.define"

---A wildcard passes over members that could take no rule of its kind.
---@param rule pgolua.Rule
---@param context pgolua.RuleContext
---@param kind "method"|"field"
---@return (pgolua.Method|pgolua.Field)[]
local function members_of(rule, context, kind)
  local found, able = context:find(kind), {}
  for _, member in ipairs(found) do
    if member.has_body or (kind == "field" and member.is_static and not member.is_const) then
      able[#able + 1] = member
    end
  end
  return assert(define.selector_of(rule)):is_wild() and (#able > 0 or rule.is_optional) and able or found
end

---@param rule pgolua.Rule
local function check_value(rule)
  return rule.value == nil and "needs a value; for null, write rules.null" or nil
end

---@param name string
---@param kind "method"|"field"
---@param how "value"|"noop"|"throw"
local function substitution(name, kind, how)
  return define.kind(name, {
    subject = "members",
    arguments = how == "value" and { "value" } or nil,
    check = how == "value" and check_value or nil,
    substitute = function(rule, context)
      for _, member in ipairs(members_of(rule, context, kind)) do
        context:substitute(member, how, rule.value)
      end
    end,
  })
end

return {
  returns = substitution("returns", "method", "value"),
  field = substitution("field", "field", "value"),
  noop = substitution("noop", "method", "noop"),
  throws = substitution("throws", "method", "throw"),
}
