-- NLog. Its configuration may name types and assemblies, and load an assembly from a path. It is known only if it is a
-- file that ships, a resource or a literal.
local rules = require "pgolua.rules"

local EXTENSIONS = {
  { derives_from = "NLog.Targets.Target" },
  { derives_from = "NLog.Layouts.Layout" },
  { derives_from = "NLog.LayoutRenderers.LayoutRenderer" },
  { derives_from = "NLog.Filters.Filter" },
  { derives_from = "NLog.Time.TimeSource" },
  { has_attribute = "NLog.Conditions.ConditionMethodsAttribute" },
}

-- Settings that hold a name, which a variable or a character reference would hide.
local NAME_KEYS = { "type", "valuetype", "parametertype", "propertytype", "assembly", "classname" }
local EXPANDS = "[$&][{#]"

---Either a call site, or the context where there is none.
---@alias pgolua.NLogSource {reach: fun(self: any, reach: pgolua.Reach)}

---@param source pgolua.NLogSource
local function reads_anything(source)
  source:reach "plugins"
  source:reach "names"
end

---@param context pgolua.RuleContext
---@param path string
---@return boolean
local function ships(context, path)
  context.state.files = context.state.files or context:text_files()
  local wanted = path:lower():gsub("\\", "/"):gsub("^%${basedir}/", ""):gsub("^%./", "")
  for name in pairs(context.state.files) do
    if name:lower() == wanted then
      return true
    end
  end
  return false
end

---@param xml string
---@param context pgolua.RuleContext
---@param source pgolua.NLogSource
local function keep_for_configuration(xml, context, source)
  local text = xml:lower():gsub("<!%-%-.-%-%->", "")
  context:keep_named(xml)
  for include in text:gmatch "<[%w:]-%f[%w]include%f[^%w]([^>]*)" do
    if not ships(context, include:match "file%s*=%s*[\"'](.-)[\"']" or "") then
      reads_anything(source)
    end
  end
  if text:find "assemblyfile" then
    reads_anything(source)
  end
  for _, key in ipairs(NAME_KEYS) do
    if
      text:find("%f[%w]" .. key .. "%s*=%s*[\"'][^\"']-" .. EXPANDS) or text:find("<" .. key .. ">[^<]-" .. EXPANDS)
    then
      source:reach "names"
    end
  end
  -- A parameter of the type Type is looked up by whatever its layout renders.
  if text:find "system%.type%f[^%w]" then
    source:reach "names"
  end
end

---${assembly-version} loads the assembly that it names, and any string may become a layout.
---@param text string
---@param context pgolua.RuleContext
local function keep_for_layouts(text, context)
  for options in text:lower():gmatch "assembly%-?version:([^}]*)" do
    context:keep_named(options)
  end
end

---@param text string of a file or a resource
---@param context pgolua.RuleContext
local function keep_for_text(text, context)
  keep_for_layouts(text, context)
  if text:find "<[%w:]-[Nn][Ll][Oo][Gg][%s>]" then
    keep_for_configuration(text, context, context)
  end
end

---@param _ pgolua.Type
---@param context pgolua.RuleContext
local function finds_configuration(_, context)
  for _, text in pairs(context:text_files()) do
    keep_for_text(text, context)
  end
  for _, module in ipairs(context:own_assemblies()) do
    for _, resource in ipairs(module.resources) do
      keep_for_text((module:read_resource(resource.token) or ""):gsub("\0", ""), context)
    end
    keep_for_layouts(module:read_literals():gsub("\0", ""), context)
    -- Automatic loading takes every NLog*.dll in the folder.
    if module.name:lower():find "^nlog" then
      context:keep(module, { members = {} })
    end
  end
end

---Watches the program's own calls of some methods, for the strings that they give as one parameter.
---@param selector string
---@param index integer
---@param take fun(text: string, context: pgolua.RuleContext, site: pgolua.CallSite)
---@param otherwise fun(site: pgolua.CallSite)
---@return pgolua.Rule
local function on_strings(selector, index, take, otherwise)
  return rules.on_call(selector, function(site, context)
    if site.is_internal then
      return
    end
    local parameters = site.method.parameters
    local operand = site.operands[#site.operands - #parameters + index]
    local texts = parameters[index].type.name == "string" and site:constants(operand)
    for _, text in ipairs(texts or {}) do
      if type(text) == "string" then
        take(text, context, site)
      end
    end
    if not texts then
      otherwise(site)
    end
  end)
end

---@param path string
---@param context pgolua.RuleContext
---@param site pgolua.CallSite
local function reads_file(path, context, site)
  if not ships(context, path) then
    reads_anything(site)
  end
end

---@param name string
---@param context pgolua.RuleContext
local function looks_up(name, context)
  context:keep_named(name)
end

---@param site pgolua.CallSite
local function looks_up_anything(site)
  site:reach "names"
end

---@param site pgolua.CallSite
local function reads_elsewhere(site)
  if not site.is_internal then
    reads_anything(site)
  end
end

return rules.library("NLog", { from = "5.3", below = "7" }, function()
  return {
    rules.scan("NLog.Config.AssemblyExtensionLoader", EXTENSIONS),
    rules.scan("NLog.Internal.AssemblyHelpers::SafeGetTypes", EXTENSIONS),
    rules.keep("[*]*NLogPackageLoader"),

    -- All that these are given comes from a configuration, or from the calls below.
    rules.harmless("NLog.Config.AssemblyExtensionLoader", "plugins"),
    rules.harmless("NLog.Config.AssemblyExtensionLoader", "names"),
    rules.harmless("NLog.Config.LoggingConfigurationParser", "names"),
    rules.harmless("NLog.SetupExtensionsBuilderExtensions::RegisterAssembly", "names"),
    rules.harmless("NLog.Config.PropertyTypeConverter::ConvertToType", "names"),
    rules.harmless("NLog.LayoutRenderers.AssemblyVersionLayoutRenderer::GetAssembly", "names"),
    rules.on_type("NLog.LogFactory", finds_configuration),

    on_strings("NLog.Log*::LoadConfiguration", 1, reads_file, reads_anything),
    on_strings("NLog.SetupBuilderExtensions::LoadConfigurationFromFile", 2, reads_file, reads_anything),
    on_strings("NLog.Config.XmlLoggingConfiguration::.ctor", 1, reads_file, reads_anything),
    on_strings("NLog.SetupBuilderExtensions::LoadConfigurationFromXml", 2, keep_for_configuration, reads_anything),
    on_strings("NLog.Config.XmlLoggingConfiguration::CreateFromXmlString", 1, keep_for_configuration, reads_anything),
    rules.on_call("NLog.*::SetCandidateConfigFilePaths", reads_elsewhere),
    -- A parser of another format, such as that of NLog.Extensions.Logging for appsettings.json.
    rules.on_call("NLog.Config.LoggingConfigurationParser::LoadConfig", reads_elsewhere),

    on_strings("NLog.SetupExtensionsBuilderExtensions::RegisterAssembly(*, string)", 2, looks_up, looks_up_anything),
    on_strings("NLog.Targets.MethodCallTarget::set_ClassName", 1, looks_up, looks_up_anything),
    on_strings("NLog.LayoutRenderers.AssemblyVersionLayoutRenderer::set_Name", 1, looks_up, looks_up_anything),
  }
end)
