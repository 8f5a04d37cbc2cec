-- rules.feature and rules.prefer.
local define = require "pgolua.rules.define"
local values = require "pgolua.internal.values"

---@param rule pgolua.Rule
local function check(rule)
  if type(rule.value) ~= "boolean" then
    return "needs true or false, not " .. values.show(rule.value)
  end
  return define.check_cost(rule)
end

return {
  feature = define.kind("feature", {
    subject = "a switch's name",
    arguments = { "value" },
    check = check,
    switches = function(rule, context)
      context:set_switch(rule.subject, rule.value)
    end,
  }),
  prefer = define.kind("prefer", {
    subject = "a switch's name",
    arguments = { "value", "cost" },
    check = check,
    switches = function(rule, context)
      context:prefer_switch(rule.subject, rule.value, rule.cost)
    end,
  }),
}
