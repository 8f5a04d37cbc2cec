-- ASP.NET Core. Endpoints, hubs, models and middleware are types that the program names, so the reach "members" covers
-- them. What it finds by a name or by listing an assembly follows a convention, and all that fits the convention stays.
local rules = require "pgolua.rules"

local VERSIONS = { from = "8", below = "12" }
local ASPNET = "Microsoft.AspNetCore"
local PARTS = ASPNET .. ".Mvc.ApplicationParts."

-- On the shared framework these would keep the program whole, since they are not marked as trimmable or have methods
-- that require unreferenced code. They use only members, apart from what they ask of the assemblies with rules below.
-- stylua: ignore
local MEMBERS_ONLY = {
  "Hosting.Abstractions", "Http.Abstractions", "Http.Connections", "Http.Connections.Common", "Http.Extensions",
  "Http.Results", "Identity", "Mvc", "Mvc.Abstractions", "Mvc.ApiExplorer", "Mvc.Cors", "Mvc.DataAnnotations",
  "Mvc.Formatters.Json", "Mvc.Formatters.Xml", "Mvc.Localization", "Mvc.Razor", "Mvc.RazorPages", "Mvc.TagHelpers",
  "Mvc.ViewFeatures", "Razor", "Razor.Runtime", "Routing", "Session", "SignalR", "SignalR.Common", "SignalR.Core",
  "SignalR.Protocols.Json",
}

-- The callers that list an application part's types, and take only what `keep_mvc_classes` keeps.
local FEATURE_PROVIDERS = {
  [ASPNET .. ".Mvc.Controllers.ControllerFeatureProvider"] = true,
  [ASPNET .. ".Mvc.Razor.TagHelpers.TagHelperFeatureProvider"] = true,
  [ASPNET .. ".Mvc.ViewComponents.ViewComponentFeatureProvider"] = true,
}
local MVC_ATTRIBUTES = { "ApiControllerAttribute", "ControllerAttribute", "ViewComponentAttribute" }

---@param context pgolua.RuleContext
---@param is_wanted fun(type: pgolua.Type): boolean
local function keep_own_types(context, is_wanted)
  for _, assembly in ipairs(context:own_assemblies()) do
    for type in assembly:types() do
      if is_wanted(type) then
        context:keep(type)
      end
    end
  end
end

---@param site pgolua.CallSite
local function finds_any_name(site)
  if not site.is_internal then
    site:reach "names"
  end
end

---An error page shows the signatures of the methods that are running, and those stay as they are.
local function error_pages()
  return { rules.harmless("Microsoft.Extensions.StackTrace.Sources.StackTraceHelper", "stack") }
end

---Configuration can name any assembly as the application, as a hosting start-up or as the home of the start-up class.
---@param context pgolua.RuleContext
local function hosting(context)
  for _, assembly in ipairs(context:own_assemblies()) do
    context:keep(assembly, { members = {} })
  end
  -- IIS names one of the framework's.
  for assembly in context.program:modules() do
    if assembly:attributes(ASPNET .. ".Hosting.HostingStartupAttribute")() then
      context:keep(assembly, { members = {} })
    end
  end
  -- The class is called Startup, in any letter case, and the environment's name may follow.
  keep_own_types(context, function(type)
    return type.name:lower():find "^startup" ~= nil
  end)
  return {
    error_pages(),
    rules.harmless("*.GenericWebHostBuilder::ExecuteHostingStartups", "names"),
    rules.harmless("*.WebHostBuilder::BuildCommonServices", "names"),
    rules.harmless("*.StaticWebAssetsLoader::ResolveRelativeToAssembly", "names"),
    rules.harmless("*.StartupLoader::FindStartupType", "names"),
    rules.harmless("*.StartupLoader::FindStartupType", "assemblies"),
  }
end

---These load the application's assembly, which `hosting` keeps, to read its user secrets' id.
local function default_builders()
  return {
    rules.harmless("*.WebApplicationBuilder::ApplyDefaultAppConfigurationSlim", "names"),
    rules.harmless("*.WebHost::CreateDefaultBuilder", "names"),
  }
end

---Whether a type or one of its bases passes a test.
---@param type pgolua.Type?
---@param test fun(type: pgolua.Type): boolean
---@return boolean
local function inherits(type, test)
  local seen = {}
  while type and not seen[type] do
    if test(type) then
      return true
    end
    seen[type], type = true, type.base and type.base.definition
  end
  return false
end

---The full names of the attributes that make a class a controller or a view component, the program's own included.
---@param context pgolua.RuleContext
---@return table<string, true>
local function mvc_attributes(context)
  local names = {}
  for _, name in ipairs(MVC_ATTRIBUTES) do
    names[ASPNET .. ".Mvc." .. name] = true
  end
  local function is_listed(type)
    return names[type.full_name] == true
  end
  for _, assembly in ipairs(context:own_assemblies()) do
    for type in assembly:types() do
      names[type.full_name] = inherits(type, is_listed) or names[type.full_name]
    end
  end
  return names
end

---Keeps what MVC may take for a controller, a view component or a tag helper.
---@param context pgolua.RuleContext
local function keep_mvc_classes(context)
  local attributes = mvc_attributes(context)
  local function is_marked(type)
    for attribute in type:attributes() do
      if attributes[attribute.full_name] then
        return true
      end
    end
    for _, interface in ipairs(type.interfaces) do
      if interface.full_name == ASPNET .. ".Razor.TagHelpers.ITagHelper" then
        return true
      end
    end
    return false
  end
  keep_own_types(context, function(type)
    local name = type.name:lower()
    return type.is_public
      and not type.is_abstract
      and (name:find "controller$" ~= nil or name:find "viewcomponent$" ~= nil or inherits(type, is_marked))
  end)
end

---An assembly's attribute may name the class that makes its application parts.
---@param context pgolua.RuleContext
---@param name string qualified by its assembly
local function keep_part_factory(context, name)
  local type_name, assembly_name = name:match "^([%w_.]+),%s*([^,]-)%s*%f[,\0]"
  local assembly = assembly_name and context.program:find_module(assembly_name)
  local factory = assembly and assembly:types(type_name)()
  if factory then
    context:keep(factory)
  else
    context:reach "names"
  end
end

---@param site pgolua.CallSite
local function lists_part(site)
  local caller = site.caller.declaring_type --[[@as pgolua.Type]]
  if not FEATURE_PROVIDERS[(caller.declaring_type or caller).full_name] then
    site:reach "assemblies"
  end
end

---A class that derives from a feature provider can override its test, and so take any type.
---@param provider string after "Microsoft.AspNetCore.Mvc."
---@return pgolua.Rule
local function unless_derived(provider)
  return rules.on_type("[*]*", function(_, context)
    context:reach "assemblies"
  end, { derives_from = ASPNET .. ".Mvc." .. provider })
end

---@param context pgolua.RuleContext
local function mvc(context)
  for _, assembly in ipairs(context:own_assemblies()) do
    -- Attributes name the parts and their related assemblies, which lie in the application's folder.
    context:keep(assembly, { members = {} })
    for attribute in assembly:attributes(PARTS .. "ProvideApplicationPartFactoryAttribute") do
      keep_part_factory(context, tostring((attribute.arguments or {})[1]))
    end
  end
  keep_mvc_classes(context)
  return {
    rules.harmless(PARTS .. "ApplicationPartManager", "names"),
    rules.harmless(PARTS .. "RelatedAssemblyAttribute", "names"),
    rules.harmless(PARTS .. "RelatedAssemblyAttribute", "plugins"),
    rules.harmless(PARTS .. "ProvideApplicationPartFactoryAttribute", "names"),
    rules.on_call(PARTS .. "ProvideApplicationPartFactoryAttribute::GetFactoryType", finds_any_name),
    rules.harmless(PARTS .. "AssemblyPart", "assemblies"),
    rules.on_call(PARTS .. "*::get_Types", lists_part),
    unless_derived "Controllers.ControllerFeatureProvider",
    unless_derived "Razor.TagHelpers.TagHelperFeatureProvider",
  }
end

---A stored key names the classes that read it. Each is cast to one of a few types.
local function data_protection()
  local prefix = ASPNET .. ".DataProtection."
  local list = {
    rules.harmless(prefix .. "Internal.DefaultTypeNameResolver", "names"),
    rules.harmless(prefix .. "TypeExtensions", "names"),
    rules.harmless(prefix .. "TypeForwardingActivator", "names"),
    rules.on_call(prefix .. "Internal.IActivator::CreateInstance", finds_any_name),
    -- An older key may name an algorithm that was chosen by its type through an assembly that only forwards it.
    rules.on_call(prefix .. "*.ManagedAuthenticatedEncryptorConfiguration::set_*AlgorithmType", finds_any_name),
  }
  for _, base in ipairs {
    prefix .. "AuthenticatedEncryption.ConfigurationModel.IAuthenticatedEncryptorDescriptorDeserializer",
    prefix .. "KeyManagement.IKeyEscrowSink",
    prefix .. "XmlEncryption.IXmlDecryptor",
    "System.Security.Cryptography.KeyedHashAlgorithm",
    "System.Security.Cryptography.SymmetricAlgorithm",
  } do
    list[#list + 1] = rules.keep("[*]*", { derives_from = base, members = "public_constructors" })
  end
  return list
end

---@param suffix string of the assembly's name
---@param make? fun(context: pgolua.RuleContext): table
---@return pgolua.Rule
local function library(suffix, make)
  return rules.library(ASPNET .. suffix, VERSIONS, function(module, context)
    if module.ships then
      return make and make(context)
    end
    context:reach "members"
    return { rules.reach("*", "members"), make and make(context) }
  end)
end

local list = {
  library("", default_builders),
  library(".Hosting", hosting),
  library(".Diagnostics", error_pages),
  library(".Server.IIS", error_pages),
  library(".Mvc.Core", mvc),
  library(".DataProtection", data_protection),
}
for _, name in ipairs(MEMBERS_ONLY) do
  list[#list + 1] = library("." .. name)
end
return list
