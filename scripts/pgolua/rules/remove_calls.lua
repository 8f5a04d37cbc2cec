-- rules.remove_calls and no_effects.
local define = require "pgolua.rules.define"

---@param method pgolua.Method
---@return boolean
local function can_be_removed(method)
  for _, parameter in ipairs(method.parameters) do
    if parameter.is_out then
      return false
    end
  end
  return method.name ~= ".ctor" and method.name ~= ".cctor"
end

return {
  remove_calls = define.kind("remove_calls", {
    subject = "members",
    arguments = { "options" },
    check = function(rule)
      return require("pgolua.trim.call_rules").check_removal(rule.options)
    end,
    substitute = function(rule, context)
      local is_wild = assert(define.selector_of(rule)):is_wild()
      for _, method in ipairs(context:find "method") do
        if not is_wild or can_be_removed(method) then
          context:remove_calls(method, rule.options)
        end
      end
    end,
  }),
  no_effects = define.kind("no_effects", {
    subject = "members",
    substitute = function(_, context)
      for _, method in ipairs(context:find "method") do
        context:no_effects(method)
      end
    end,
  }),
}
