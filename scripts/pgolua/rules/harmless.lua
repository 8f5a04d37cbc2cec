-- rules.harmless.
return require("pgolua.rules.define").kind("harmless", {
  arguments = { "only" },
  check = function(rule)
    if rule.only ~= nil then
      local _, problem = require("pgolua.trim.widening").parse(rule.only)
      return problem and problem .. "; for several selectors, write a rule for each"
    end
  end,
  roots = function(rule, context)
    for _, item in ipairs(context:find()) do
      context:harmless(item, rule.only)
    end
  end,
})
