-- rules.on_call.
local values = require "pgolua.internal.values"

return require("pgolua.rules.define").kind("on_call", {
  subject = "members",
  arguments = { "action" },
  check = function(rule)
    return type(rule.action) ~= "function" and "needs a function, not " .. values.show(rule.action) or nil
  end,
  roots = function(_, context)
    for _, method in ipairs(context:find "method") do
      context:watch(method)
    end
  end,
  call = function(rule, context, site)
    rule.action(site, context)
  end,
})
