-- Entity Framework Core. Its model and its queries use the members of types that the program names, which is left as it
-- is. It lists an assembly only to find the classes of some base type, so those stay, in whichever assembly they are.
local rules = require "pgolua.rules"

local VERSIONS = { from = "8", below = "11" }
local EF = "Microsoft.EntityFrameworkCore"

---@param site pgolua.CallSite
local function applies_configurations(site)
  -- A predicate is shown the assembly's other classes too.
  for _, predicate in ipairs(site.operands[3]) do
    if predicate.kind ~= "null" then
      return site:reach "assemblies"
    end
  end
end

---@param site pgolua.CallSite
---@param context pgolua.RuleContext
local function names_migrations_assembly(site, context)
  -- It must load even if it has no migration yet, and no code refers to it.
  for _, assembly in ipairs(site.is_internal and {} or context:own_assemblies()) do
    context:keep(assembly, { members = {} })
  end
end

local function core()
  local scan = EF .. ".ModelBuilder::ApplyConfigurationsFromAssembly"
  return {
    -- It picks the overload of Activator.CreateInstance that takes a type, and none that takes a name.
    rules.harmless(EF .. ".Metadata.Internal.ConstructorBindingFactory::.cctor", "names"),
    rules.harmless(scan, "assemblies"),
    rules.on_call(scan, applies_configurations),
    rules.keep("[*]*", { implements = EF .. ".IEntityTypeConfiguration<>" }),
  }
end

local function relational()
  local finder = EF .. ".Migrations.Internal.MigrationsAssembly"
  return {
    rules.harmless(finder, "assemblies"),
    rules.keep("[*]*", { derives_from = EF .. ".Migrations.Migration" }),
    rules.keep("[*]*", { derives_from = EF .. ".Infrastructure.ModelSnapshot" }),
    rules.harmless(finder, "names"),
    rules.on_call(EF .. ".Infrastructure.*::MigrationsAssembly(string)", names_migrations_assembly),
    rules.on_call(EF .. ".Infrastructure.*::WithMigrationsAssembly(string)", names_migrations_assembly),
  }
end

---@param suffix string of the assembly's name
---@param make? fun(): table
---@return pgolua.Rule
local function library(suffix, make)
  return rules.library(EF .. suffix, VERSIONS, function(module)
    -- Each assembly has its own copy of this internal class. A scan in it counts at its callers, if it has any.
    return module.ships and { rules.harmless("System.SharedTypeExtensions", "assemblies"), make and make() } or nil
  end)
end

return {
  library("", core),
  library(".Relational", relational),
  library ".Sqlite",
  library ".SqlServer",
  library ".InMemory",
}
