-- rules.redirect.
local define = require "pgolua.rules.define"

return define.kind("redirect", {
  subject = "members",
  arguments = { "target" },
  check = function(rule)
    define.selector(rule, rule.target, "members")
  end,
  edit = function(rule, context)
    for _, method in ipairs(context:find "method") do
      context:redirect(method, rule.target)
    end
  end,
})
