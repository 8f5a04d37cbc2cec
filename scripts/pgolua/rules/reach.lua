-- rules.reach.
local define = require "pgolua.rules.define"

return define.kind("reach", {
  arguments = { "reach", "members" },
  check = function(rule)
    local _, problem = require("pgolua.trim.widening").parse(rule.reach, rule.members)
    return problem and "cannot say that: " .. problem
  end,
  roots = function(rule, context)
    local selector = assert(define.selector_of(rule))
    for _, item in ipairs(context:find((selector.member or selector.is_open) and "method" or "type")) do
      context:declare_reach(item, rule.reach, rule.members)
    end
  end,
})
