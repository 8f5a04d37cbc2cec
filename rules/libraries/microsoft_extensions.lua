-- Microsoft.Extensions. Its container, binder, options and logging use only the members of types that they are given.
local rules = require "pgolua.rules"

local VERSIONS = { from = "8", below = "12" }

-- Their methods that require unreferenced code bind configuration to a type, or validate an object.
local BINDERS = {
  "Configuration.Binder",
  "Logging.Configuration",
  "Logging.Console",
  "Options.ConfigurationExtensions",
  "Options.DataAnnotations",
}

---@param name string after "Microsoft.Extensions."
---@param versions table
---@param make fun(context: pgolua.RuleContext): table
---@return pgolua.Rule
local function library(name, versions, make)
  return rules.library("Microsoft.Extensions." .. name, versions, function(module, context)
    if module.ships then
      return make(context)
    end
    context:reach "members"
    return { make(context), rules.reach("*", "members") }
  end)
end

---In development the host loads the assembly that has the application's name, which configuration may set, to read its
---user secrets' id. It treats an assembly that is missing like one that has no id.
---@param context pgolua.RuleContext
local function hosting(context)
  for _, assembly in ipairs(context:own_assemblies()) do
    if assembly:attributes "Microsoft.Extensions.Configuration.UserSecrets.UserSecretsIdAttribute"() then
      context:keep(assembly, { members = {} })
    end
  end
  return { rules.harmless("Microsoft.Extensions.Hosting.HostingHostBuilderExtensions", "names") }
end

---The last operand names an assembly, of which only attributes and resources are read.
---@param site pgolua.CallSite
---@param context pgolua.RuleContext
local function localizes_from_assembly(site, context)
  -- MVC's views give the application's name, and the rule for ASP.NET Core's host keeps that assembly.
  if
    site.is_internal or site.caller.declaring_type.full_name == "Microsoft.AspNetCore.Mvc.Localization.ViewLocalizer"
  then
    return
  end
  local names = site:constants(site.operands[3])
  for _, name in ipairs(names or {}) do
    local assembly = context.program:find_module(tostring(name):match "^%s*([^,]-)%s*%f[,\0]" or "")
    if assembly then
      context:keep(assembly, { members = {} })
    end
  end
  if not names then
    site:reach "names"
  end
end

local function localization()
  local factory = "Microsoft.Extensions.Localization.ResourceManagerStringLocalizerFactory"
  return {
    rules.harmless(factory, "names"),
    rules.on_call(factory .. "::Create(string, string)", localizes_from_assembly),
    rules.on_call(factory .. "::GetResourcePrefix(string, string)", localizes_from_assembly),
    rules.on_call(
      "[Microsoft.Extensions.Localization.Abstractions]*.IStringLocalizerFactory::Create(string, string)",
      localizes_from_assembly
    ),
    rules.on_call(
      "[Microsoft.AspNetCore.Mvc.Localization]*HtmlLocalizerFactory::Create(string, string)",
      localizes_from_assembly
    ),
  }
end

local list = {
  library("Hosting", { from = "6", below = "12" }, hosting),
  library("Localization", VERSIONS, localization),
}
for _, name in ipairs(BINDERS) do
  list[#list + 1] = library(name, VERSIONS, function()
    return {}
  end)
end
return list
