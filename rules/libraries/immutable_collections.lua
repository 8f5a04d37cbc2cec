-- System.Collections.Immutable. Serializers build an ImmutableList<T> or an IImmutableList<T> with
-- ImmutableList.CreateRange, in a class that they find by name.
local rules = require "pgolua.rules"

---@param type pgolua.Type
---@param context pgolua.RuleContext
local function keep_builder(type, context)
  local kind = type.name:match "^I?Immutable(%a+)`"
  if kind then
    local builder = "System.Collections.Immutable.Immutable" .. (kind == "Set" and "HashSet" or kind)
    for method in type.module:methods(builder .. "::CreateRange") do
      context:keep(method)
    end
  end
end

return rules.library("System.Collections.Immutable", {}, function()
  return rules.on_type("System.Collections.Immutable.*Immutable*", keep_builder)
end)
