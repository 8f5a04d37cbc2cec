-- rules.native.
local define = require "pgolua.rules.define"

return define.kind("native", {
  subject = '"keep" or "none"',
  check = function(rule)
    return rule.subject ~= "keep" and rule.subject ~= "none" and 'it takes "keep" or "none"' or nil
  end,
  switches = function(rule, context)
    context:prefer_native(rule.subject)
  end,
})
