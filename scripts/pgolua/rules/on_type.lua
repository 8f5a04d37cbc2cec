-- rules.on_type.
local filter = require "pgolua.rules.filter"
local values = require "pgolua.internal.values"

return require("pgolua.rules.define").kind("on_type", {
  subject = "types",
  arguments = { "action", "options" },
  check = function(rule)
    if type(rule.action) ~= "function" then
      return "needs a function, not " .. values.show(rule.action)
    end
    return filter.check(rule, { "instantiated" })
  end,
  roots = function(rule, context)
    for _, type in ipairs(filter.find(rule, context)) do
      context:watch(type, rule.options and rule.options.instantiated and "instantiated" or "kept")
    end
  end,
  type = function(rule, context, type)
    rule.action(type, context)
  end,
})
