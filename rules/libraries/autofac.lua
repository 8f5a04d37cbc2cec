-- Autofac. A scan lists only the assemblies that it is given, but the program's own predicates see all their types.
local rules = require "pgolua.rules"

---@param site pgolua.CallSite
---@param context pgolua.RuleContext
local function registers_types(site, context)
  if site.is_internal then
    return
  end
  local assemblies = site:assemblies(site.operands[#site.operands])
  for _, assembly in ipairs(assemblies or {}) do
    context:keep(assembly)
  end
  if not assemblies then
    site:reach "assemblies"
  end
end

return rules.library("Autofac", { from = "6", below = "10" }, function()
  return {
    -- These types are internal, and get their assemblies only from the methods below.
    rules.harmless("Autofac.Features.Scanning.*", "assemblies"),
    rules.on_call("Autofac.RegistrationExtensions::RegisterAssembly*Types", registers_types),
    rules.scan("Autofac.ModuleRegistrationExtensions::RegisterAssemblyModules", {
      { implements = "Autofac.Core.IModule" },
    }),
  }
end)
