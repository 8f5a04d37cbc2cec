-- rules.scan.
local filter = require "pgolua.rules.filter"

return require("pgolua.rules.define").kind("scan", {
  arguments = { "filters" },
  check = function(rule)
    if type(rule.filters) ~= "table" or not rule.filters[1] then
      return 'needs a list of filters, as in { { implements = "Shop.IPlugin" } }'
    end
    for _, each in ipairs(rule.filters) do
      local problem = filter.check(rule, {}, each)
      if problem then
        return problem
      end
    end
  end,
  roots = function(_, context)
    for _, item in ipairs(context:find()) do
      context:harmless(item, "assemblies")
      context:watch(item.kind == "type" and item or item.declaring_type)
    end
  end,
  type = function(rule, context)
    if context.state.is_done then
      return
    end
    context.state.is_done = true
    for _, each in ipairs(rule.filters) do
      local meets = filter.compile(rule, each, context.program)
      for _, module in ipairs(context:own_assemblies()) do
        for type in module:types() do
          if meets(type) then
            -- Classes inherit attributes.
            context:keep(type, { members = "all", derived = each.has_attribute ~= nil })
          end
        end
      end
    end
  end,
})
