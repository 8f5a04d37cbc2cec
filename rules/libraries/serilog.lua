-- Serilog, and its settings from Microsoft.Extensions.Configuration. Settings name sinks by their extension methods,
-- and may name any type or assembly. They are known only if they all come from JSON files that ship.
local rules = require "pgolua.rules"

local RECEIVERS = {}
for _, kind in ipairs { "Sink", "AuditSink", "Enrichment", "Filter", "Destructuring" } do
  RECEIVERS[("Serilog.Configuration.Logger%sConfiguration"):format(kind)] = true
end

-- Every way to put a value into a configuration.
local SOURCES = {
  "[Microsoft.Extensions.Configuration*]*Extensions::Add*",
  "[Microsoft.Extensions.Configuration*]*Extensions::Set*",
  "[Microsoft.Extensions.Configuration*]*ConfigurationBuilder::Add",
  "[Microsoft.Extensions.Configuration*]*::get_Sources",
  "[Microsoft.Extensions.Configuration*]*::get_Properties",
  "[Microsoft.Extensions.Configuration*]*::set_Item",
  "[Microsoft.Extensions.Configuration*]*::set_Value",
  "[Microsoft.Extensions.Configuration*]*Provider::Set",
  "[Microsoft.Extensions.Configuration*]*Provider::Load",
  "[Microsoft.Extensions.Configuration]*.ConfigurationRoot::.ctor",
}
local ABSTRACTIONS = "Microsoft.Extensions.Configuration.Abstractions"

---@param module pgolua.Module
---@return boolean
local function is_configuration(module)
  return module.name:find "^Microsoft%.Extensions%.Configuration" ~= nil
end

---@param module pgolua.Module
---@param name string
---@return boolean
local function refers_to(module, name)
  for _, reference in ipairs(module.references) do
    if reference.name == name then
      return true
    end
  end
  return false
end

---@param json string
---@return string
local function unescape(json)
  return (json:gsub("\\u(%x%x%x%x)", function(code)
    return utf8.char(tonumber(code, 16))
  end))
end

---@param site pgolua.CallSite
---@param context pgolua.RuleContext
---@return boolean is_known
local function keep_for_file(site, context)
  local names = site:constants(site.operands[2])
  context.state.files = context.state.files or context:text_files()
  for _, name in ipairs(names or {}) do
    local json = context.state.files[name]
    -- %NAME% is read from the environment. With a slash beside it, it is a part of a path.
    if not json or json:find '"[^"/\\\n]*%%[%w_]+%%[^"/\\\n]*"' then
      return false
    end
    context:keep_named(unescape(json))
  end
  return names ~= nil
end

---@param operand pgolua.Possibility[]
---@return boolean
local function is_own_folder(operand)
  for _, value in ipairs(operand) do
    local method = value.kind == "result" and value.item
    if not (method and method.name == "get_BaseDirectory" and method.declaring_type.full_name:find "^System%.") then
      return false
    end
  end
  return true
end

---@param site pgolua.CallSite
---@param context pgolua.RuleContext
local function adds_settings(site, context)
  local name = site.method.name
  local is_known = is_configuration(site.caller.module)
    or name == "AddJsonFile" and site.method.parameters[2].type.name == "string" and keep_for_file(site, context)
    or name == "SetBasePath" and is_own_folder(site.operands[2])
  if not is_known then
    site:reach "names"
  end
end

---@param module pgolua.Module
---@param context pgolua.RuleContext
local function keep_extension_methods(module, context)
  for type in module:types() do
    for _, method in ipairs(type.is_abstract and type.is_sealed and type:search "method" or {}) do
      if method.parameters[1] and RECEIVERS[method.parameters[1].type.name] then
        context:keep(method)
      end
    end
  end
end

---@param module pgolua.Module
---@return boolean
local function implements_configuration(module)
  for type in module:types() do
    for _, interface in ipairs(type.interfaces) do
      if interface.name == "Microsoft.Extensions.Configuration.IConfiguration" then
        return true
      end
    end
  end
  return false
end

---@param reader pgolua.Type
---@param context pgolua.RuleContext
local function reads_settings(reader, context)
  for _, selector in ipairs(SOURCES) do
    context:apply_to(reader.module, { rules.on_call(selector, adds_settings) })
  end
  for _, module in ipairs(context:own_assemblies()) do
    -- It loads every assembly with "serilog" in its name, and fails if it finds none.
    if module.name:lower():find "serilog" then
      context:keep(module, { members = {} })
    end
    if refers_to(module, "Serilog") then
      keep_extension_methods(module, context)
    end
    if refers_to(module, ABSTRACTIONS) and not is_configuration(module) and implements_configuration(module) then
      context:reach "names"
    end
  end
  -- A shared framework is not read, and its hosts add settings from the environment.
  for module in context.program:references() do
    if refers_to(module, ABSTRACTIONS) then
      return context:reach "names"
    end
  end
end

local function settings()
  return {
    rules.harmless("Serilog.Settings.Configuration.ConfigurationReader", "assemblies"),
    rules.harmless("Serilog.Settings.Configuration.ConfigurationReader", "names"),
    rules.harmless("Serilog.Settings.Configuration.*ArgumentValue", "names"),
    rules.on_type("Serilog.Settings.Configuration.ConfigurationReader", reads_settings),
  }
end

return {
  rules.library("Serilog", { from = "2.10", below = "5" }, function()
    return {
      -- These types are internal, and only ReadFrom.KeyValuePairs uses them.
      rules.harmless("Serilog.Settings.KeyValuePairs.*", "names"),
      rules.harmless("Serilog.Settings.KeyValuePairs.*", "assemblies"),
      rules.on_call("Serilog.Configuration.LoggerSettingsConfiguration::KeyValuePairs", function(site)
        if not site.is_internal then
          site:reach "names"
        end
      end),
    }
  end),
  rules.library("Serilog.Settings.Configuration", { from = "3.3", below = "12" }, settings),
}
