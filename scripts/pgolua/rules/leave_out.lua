-- rules.leave_out.
local define = require "pgolua.rules.define"

return define.kind("leave_out", {
  subject = "a library's name",
  arguments = { "cost" },
  check = define.check_cost,
  files = function(rule, context)
    context:leave_out(rule.subject, rule.cost)
  end,
})
