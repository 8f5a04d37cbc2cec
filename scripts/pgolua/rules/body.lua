-- rules.body.
local define = require "pgolua.rules.define"
local values = require "pgolua.internal.values"

return define.kind("body", {
  subject = "members",
  arguments = { "value" },
  check = function(rule)
    if type(rule.value) ~= "string" and type(rule.value) ~= "function" then
      return "needs IL text, or a function that gives it, not " .. values.show(rule.value)
    end
  end,
  edit = function(rule, context)
    local is_wild = assert(define.selector_of(rule)):is_wild()
    for _, method in ipairs(context:find "method") do
      if method.has_body or not is_wild then
        context:set_body(method, rule.value)
      end
    end
  end,
})
