-- rules.keep.
local define = require "pgolua.rules.define"
local filter = require "pgolua.rules.filter"

return define.kind("keep", {
  arguments = { "options" },
  check = function(rule)
    local problem = filter.check(rule, { "members", "derived", "recursive" })
    local members = not problem and rule.options and rule.options.members
    if members then
      problem = select(2, require("pgolua.trim.member_kinds").parse(members))
    end
    return members and problem and "cannot keep that: " .. problem or problem
  end,
  roots = function(rule, context)
    local given = rule.options or {}
    for _, item in ipairs(filter.find(rule, context)) do
      context:keep(item, { members = given.members, derived = given.derived, recursive = given.recursive })
    end
  end,
})
