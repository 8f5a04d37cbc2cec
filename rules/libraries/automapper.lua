-- AutoMapper. It lists assemblies for profiles and [AutoMap] classes, and for the helpers that a container is to make.
local rules = require "pgolua.rules"

local MAPS = { { derives_from = "AutoMapper.Profile" }, { has_attribute = "AutoMapper.AutoMapAttribute" } }
local SERVICES = {
  { derives_from = "AutoMapper.Profile" },
  { implements = "AutoMapper.I*Resolver`*" },
  { implements = "AutoMapper.I*Converter`*" },
  { implements = "AutoMapper.IMappingAction`*" },
}

---@param site pgolua.CallSite
---@param context pgolua.RuleContext
local function loads_by_name(site, context)
  if site.is_internal then
    return
  end
  for _, list in ipairs(site.operands[2]) do
    if list.kind ~= "array" or list.length ~= #list.elements then
      return site:reach "names"
    end
    for _, element in ipairs(list.elements) do
      local names = site:constants(element)
      if not names then
        return site:reach "names"
      end
      for _, name in ipairs(names) do
        context:keep_named(tostring(name))
      end
    end
  end
end

local function container()
  return rules.scan("*.ServiceCollectionExtensions", SERVICES)
end

return {
  rules.library("AutoMapper", { from = "10", below = "15" }, function()
    return {
      rules.scan("AutoMapper*.MapperConfigurationExpression", MAPS),
      container(),
      -- Only the two overloads that take names load an assembly, and the library calls neither on its own.
      rules.harmless("AutoMapper*.MapperConfigurationExpression::AddMaps", "names"),
      rules.on_call("AutoMapper*MapperConfigurationExpression::AddMaps(string[])", loads_by_name),
      rules.on_call(
        "AutoMapper*MapperConfigurationExpression::AddMaps(System.Collections.Generic.IEnumerable<string>)",
        loads_by_name
      ),
    }
  end),
  rules.library("AutoMapper.Extensions.Microsoft.DependencyInjection", { from = "8", below = "13" }, container),
}
