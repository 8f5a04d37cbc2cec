-- The .NET runtime. A call of one of its methods that requires unreferenced code reaches every kind of member, unless a
-- rule says otherwise; so this file must name all of those that list assemblies, look up names or load code.
local rules = require "pgolua.rules"

local VERSIONS = {}

---@param selectors string[]
---@param make fun(selector: string, ...: any): pgolua.Rule
---@param ... any
---@return pgolua.Rule[]
local function each(selectors, make, ...)
  local list = {}
  for index, selector in ipairs(selectors) do
    list[index] = make(selector, ...)
  end
  return list
end

---@param site pgolua.CallSite
---@param context pgolua.RuleContext
local function lists_assembly(site, context)
  local assemblies = site:assemblies(site.operands[1])
  for _, assembly in ipairs(assemblies or {}) do
    context:keep(assembly)
  end
  if assemblies then
    site:harmless()
  else
    site:reach "assemblies"
    site:reach "names" -- it may be one of the framework's, searched for a type that nothing else keeps
  end
end

---The assemblies of some names, or nil if a name is unknown. One that is not there fails to load, trimmed or not.
---@param site pgolua.CallSite
---@param operand pgolua.Possibility[]
---@return pgolua.Module[]?
local function assemblies_named(site, operand)
  local names, found = site:constants(operand), {}
  for _, name in ipairs(names or {}) do
    found[#found + 1] = type(name) == "string"
        and site.caller.program:find_module(name:match "^%s*([^,]-)%s*%f[,\0]" or "")
      or nil
  end
  return names and found
end

---@param context pgolua.RuleContext
---@param name string
---@return string[] the assemblies that forward a type of that name
local function facades_of(context, name)
  if not context.state.facades then
    context.state.facades = {}
    for module in context.program:modules() do
      for _, forwarder in ipairs(module.forwarders) do
        local facades = context.state.facades[forwarder.full_name] or {}
        context.state.facades[forwarder.full_name], facades[#facades + 1] = facades, module.name
      end
    end
  end
  return context.state.facades[name:gsub("%+", "/")] or {}
end

---Assembly.GetType(name) on an unknown assembly, with a known name, needs that type wherever it is.
---@param site pgolua.CallSite
---@param context pgolua.RuleContext
local function finds_type_in_assembly(site, context)
  local names = site:constants(site.operands[2])
  local ignores_case = site.operands[4] and site:constants(site.operands[4]) or { #site.operands > 3 and 1 or 0 }
  local is_plain = names ~= nil and #ignores_case == 1 and ignores_case[1] == 0
  for _, name in ipairs(names or {}) do
    is_plain = is_plain and type(name) == "string" and name:find "^[%a_][%w_.+`]*$" ~= nil
  end
  if not is_plain then
    if site:assemblies(site.operands[1]) then
      return lists_assembly(site, context)
    end
    return site:reach "names"
  end
  for _, name in ipairs(names or {}) do
    for type in
      context.program:types(name --[[@as string]])
    do
      site:keep(type, "all")
    end
    local facades = facades_of(context, name --[[@as string]])
    if #facades > 0 then
      context:keep_named(("%s %s"):format(name, table.concat(facades, " ")))
    end
  end
  site:harmless()
end

local function core_library()
  return {
    each({
      "System.Reflection.Assembly::Load(byte[], ...)",
      "System.Reflection.Assembly::LoadFile",
      "System.Reflection.Assembly::LoadFrom",
      "System.Reflection.Assembly::UnsafeLoadFrom",
      "System.AppDomain::Load(byte[], ...)",
      "System.AppDomain::ExecuteAssembly",
      "System.AppDomain::CreateInstanceFrom*",
      "System.Activator::CreateInstanceFrom",
      "System.Runtime.Loader.AssemblyLoadContext::LoadFromAssemblyPath",
      "System.Runtime.Loader.AssemblyLoadContext::LoadFromNativeImagePath",
      "System.Runtime.Loader.AssemblyLoadContext::LoadFromStream",
    }, rules.reach, "plugins"),

    rules.on_call("System.Reflection.Assembly::Load(string)", function(site, context)
      local assemblies = assemblies_named(site, site.operands[1])
      for _, assembly in ipairs(assemblies or {}) do
        context:keep(assembly, { members = {} })
      end
      if assemblies then
        site:harmless()
      else
        site:reach "names"
      end
    end),
    each({
      "System.Reflection.Assembly::Load(System.Reflection.AssemblyName)",
      "System.Reflection.Assembly::LoadWithPartialName",
      "System.AppDomain::Load(string)",
      "System.AppDomain::Load(System.Reflection.AssemblyName)",
      "System.AppDomain::ExecuteAssemblyByName",
      "System.Runtime.Loader.AssemblyLoadContext::LoadFromAssemblyName",
      "System.Reflection.Module::GetType(string, ...)",
      "System.Reflection.Module::GetTypes",
      "System.Reflection.Module::FindTypes",
      "System.Type::ReflectionOnlyGetType",
    }, rules.reach, "names"),
    rules.on_call("System.Reflection.Assembly::GetType(string, ...)", finds_type_in_assembly),
    rules.reach("System.Reflection.Assembly", "names"),
    rules.reach("System.Type", "names"),
    rules.reach("System.Activator", "names"),
    rules.reach("System.AppDomain", "names"),
    rules.reach("System.Type::MakeGenericType", "members", "public_parameterless_constructor"),

    each({
      "System.Reflection.Assembly::GetTypes",
      "System.Reflection.Assembly::get_DefinedTypes",
      "System.Reflection.Assembly::GetExportedTypes",
      "System.Reflection.Assembly::get_ExportedTypes",
      "System.Reflection.Assembly::GetForwardedTypes",
      "System.Reflection.Assembly::GetReferencedAssemblies",
    }, rules.on_call, lists_assembly),
    -- These list a module's members, or resolve a token that is held as a number.
    each({ "System.Reflection.Module", "System.ModuleHandle" }, rules.reach, "assemblies"),
    rules.reach("System.Reflection.Assembly::get_EntryPoint", "entry_points"),
    rules.reach("System.AppDomain::ExecuteAssemblyByName", "entry_points"),
    each({
      "System.Reflection.MethodBase::GetCurrentMethod",
      "System.Diagnostics.StackFrame::GetMethod",
      "System.Exception::get_TargetSite",
    }, rules.reach, "stack"),
    rules.reach("System.Delegate", "members", "methods"),
    rules.reach("System.Diagnostics.Tracing.EventSource", "members", "public_properties"),

    -- Marking reads each .resources file, and keeps the reader that it names.
    rules.harmless "System.Resources.ManifestBasedResourceGroveler::CreateResourceSet",

    -- Only a host calls these, for code that is no part of the program; what lies in the folder is a root.
    each({
      "System.StartupHookProvider",
      "Internal.Runtime.InteropServices.ComponentActivator",
      "Internal.Runtime.InteropServices.InMemoryAssemblyLoader",
      "Internal.Runtime.InteropServices.ComActivator",
      "Internal.Runtime.InteropServices.IsolatedComponentLoadContext",
    }, rules.harmless),
  }
end

-- stylua: ignore
local OPERATORS = {
  "Addition", "Subtraction", "Multiply", "Division", "Modulus", "BitwiseAnd", "BitwiseOr", "ExclusiveOr", "LeftShift",
  "RightShift", "Equality", "Inequality", "LessThan", "GreaterThan", "LessThanOrEqual", "GreaterThanOrEqual",
  "UnaryNegation", "UnaryPlus", "LogicalNot", "OnesComplement", "Increment", "Decrement", "True", "False",
}

---A `dynamic` call site holds the name of its member. Any of them may convert its operands.
---@param site pgolua.CallSite
local function binds(site)
  local binder = site.method.name
  site:reach("members", "methods", "op_Implicit")
  site:reach("members", "methods", "op_Explicit")
  site:reach("members", "interfaces")
  if binder:find "Member$" or binder == "IsEvent" then
    local names = site:constants(site.operands[2])
    for _, name in ipairs(names or {}) do
      site:reach("members", "all", tostring(name))
    end
    local _ = names or site:reach "members"
  elseif binder:find "Operation$" then
    for _, operator in ipairs(OPERATORS) do
      site:reach("members", "methods", "op_" .. operator)
    end
  elseif binder:find "Index$" then
    site:reach("members", "properties")
  elseif binder == "InvokeConstructor" then
    site:reach("members", "constructors")
  end
end

local function csharp_binder()
  return {
    rules.on_call("Microsoft.CSharp.RuntimeBinder.Binder::*", binds),
    -- The binder finds the language's own operators by name.
    rules.keep("[System.Private.CoreLib]System.Decimal::op_*"),
    rules.keep("[System.Private.CoreLib]System.String::op_*"),
    rules.keep("[System.Private.CoreLib]System.String::Concat"),
    rules.keep("[System.Private.CoreLib]System.Delegate", { members = "public_methods" }),
    rules.keep("[System.Private.CoreLib]System.Nullable<>", { members = "all" }),
    rules.keep("[System.Linq.Expressions]System.Linq.Expressions.Expression", { members = "public_methods" }),
  }
end

---@param program pgolua.Program
---@return boolean
local function has_licenses(program)
  for module in program:modules() do
    for _, resource in ipairs(module.resources) do
      if resource.name:lower():find "%.licenses$" then
        return true
      end
    end
  end
  return false
end

---@param module pgolua.Module
local function type_converter(module)
  return {
    -- It finds ShouldSerializeX and ResetX by name, which its annotation does not say.
    rules.on_call("System.ComponentModel.TypeDescriptor::RegisterType", function(site)
      site:keep(site.type_arguments[1], "methods")
    end),
    -- On Windows every program keeps this, for COM. It gives BinaryFormatter nothing but a .licenses resource.
    has_licenses(module.program) and {}
      or rules.harmless "System.ComponentModel.Design.DesigntimeLicenseContextSerializer",
  }
end

---@param assembly string
---@param make fun(module: pgolua.Module): table
local function library(assembly, make)
  return rules.library(assembly, VERSIONS, make)
end

---@param assembly string
---@param selectors string[]
local function finds_names(assembly, selectors)
  return library(assembly, function()
    return { each(selectors, rules.reach, "names"), each(selectors, rules.reach, "members") }
  end)
end

return {
  library("System.Private.CoreLib", core_library),
  library("Microsoft.CSharp", csharp_binder),
  library("System.Reflection.TypeExtensions", function()
    return rules.on_call("System.Reflection.AssemblyExtensions::Get*Types", lists_assembly)
  end),
  library("System.Diagnostics.TraceSource", function()
    return rules.reach("System.Diagnostics.SwitchAttribute", "assemblies")
  end),
  library("System.ComponentModel.TypeConverter", type_converter),
  finds_names("System.Runtime.Serialization.Formatters", { "*" }),
  finds_names("System.Data.Common", {
    "System.Data.Common.DbProviderFactories",
    "System.Data.DataSet",
    "System.Data.DataTable::ReadXml*",
    "System.Xml.XmlDataDocument",
  }),
  finds_names("System.Private.Xml", { "System.Xml.Xsl.XslCompiledTransform::Load(System.Type)" }),
  finds_names("Microsoft.VisualBasic.Core", { "Microsoft.VisualBasic.Interaction::*Object" }),
  library("System.Security.Cryptography", function()
    -- CryptoConfig has a table of the algorithms' names, and takes any other for a type's.
    return { rules.reach("*", "names"), rules.reach("*", "members", "constructors") }
  end),
}
