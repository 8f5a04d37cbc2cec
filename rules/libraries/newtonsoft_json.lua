-- Newtonsoft.Json. It finds a type by a name in its input in two cases: "$type" under TypeNameHandling, and a member
-- that is itself a System.Type.
local rules = require "pgolua.rules"

local ATTRIBUTES = { "JsonProperty", "JsonObject", "JsonArray", "JsonDictionary" }
local SETTING = ("TypeNameHandling"):gsub(".", "%0\0")
local NONE = 0

-- Each of these is given the type to build, or the object to fill.
local READERS = {
  "Newtonsoft.Json.JsonConvert::Deserialize*",
  "Newtonsoft.Json.JsonConvert::Populate*",
  "Newtonsoft.Json.JsonSerializer::Deserialize",
  "Newtonsoft.Json.JsonSerializer::Populate",
  "Newtonsoft.Json.Linq.JToken::ToObject",
  "Newtonsoft.Json.*Converter::ReadJson",
  "Newtonsoft.Json.Serialization.*ContractResolver::*Contract",
  "Newtonsoft.Json.Serialization.JsonContract::set_CreatedType",
  "Newtonsoft.Json.Serialization.JsonProperty::set_PropertyType",
}

-- These can fill the library's own settings from data too.
local BINDERS = {
  "[Microsoft.Extensions.Configuration.Binder]*.ConfigurationBinder::Get",
  "[Microsoft.Extensions.Configuration.Binder]*.ConfigurationBinder::Bind",
  "[Microsoft.Extensions.Options.ConfigurationExtensions]*Extensions::*",
  "[System.Text.Json]System.Text.Json.JsonSerializer::Deserialize*",
}
local SETTINGS_TYPES = { "Newtonsoft.Json.JsonSerializerSettings", "Newtonsoft.Json.JsonSerializer" }

---@param site pgolua.CallSite
local function finds_names(site)
  if not site.is_internal then
    site:reach "names"
  end
end

---@param site pgolua.CallSite
local function sets_handling(site)
  local values = not site.is_internal and site:constants(site.operands[2])
  for _, value in ipairs(values or { false }) do
    if value ~= NONE then
      return finds_names(site)
    end
  end
end

---@param module pgolua.Module
---@return boolean
local function has_handling_attribute(module)
  for _, name in ipairs(ATTRIBUTES) do
    for use in module:attribute_uses("Newtonsoft.Json", name .. "Attribute") do
      local named = use.named
      if
        not use.arguments or named and (named.TypeNameHandling or NONE) | (named.ItemTypeNameHandling or NONE) ~= NONE
      then
        return true
      end
    end
  end
  return false
end

-- Attributes set it with no call, and so may reflection or `dynamic` in code that holds its name.
local declared_handling = rules.define("declared_handling", {
  subject = "the library's name",
  module = function(rule, context, module)
    for _, reference in ipairs(module.references) do
      if reference.name == rule.subject then
        local _ = (has_handling_attribute(module) or module:read_literals():find(SETTING, 1, true))
          and context:reach "names"
      end
    end
  end,
})

---@return pgolua.Rule[]
local function type_name_handling()
  return {
    rules.harmless("Newtonsoft.Json.Serialization.DefaultSerializationBinder", "names"),
    rules.on_call("Newtonsoft.Json.*::set_*TypeNameHandling", sets_handling),
    declared_handling "Newtonsoft.Json",
    rules.on_call("Newtonsoft.Json.JsonContainerAttribute::.ctor", finds_names), -- an attribute of its own
    -- The program may also use the binder itself.
    rules.on_call("Newtonsoft.Json.*::BindToType", finds_names),
    rules.on_call("Newtonsoft.Json.*::get_Binder", finds_names),
    rules.on_call("Newtonsoft.Json.Serialization.DefaultSerializationBinder::.ctor", finds_names),
  }
end

local handling_in_files = rules.define("handling_in_files", {
  subject = "the setting's name",
  roots = function(rule, context)
    for _, text in pairs(context:text_files()) do
      if text:lower():find(rule.subject:lower(), 1, true) then
        return context:reach "names"
      end
    end
  end,
})

---@return pgolua.Rule[]
local function settings_from_data()
  local list = { handling_in_files "TypeNameHandling" }
  for _, selectors in ipairs { READERS, BINDERS } do
    for _, selector in ipairs(selectors) do
      list[#list + 1] = rules.data_reach(selector, "names", { holds = SETTINGS_TYPES })
    end
  end
  return list
end

---@return pgolua.Rule[]
local function members_that_are_types()
  local list = {
    rules.harmless("Newtonsoft.Json.Utilities.ConvertUtils", "names"),
    -- A JValue that is `dynamic` converts itself in the same way.
    rules.on_call("[Microsoft.CSharp]Microsoft.CSharp.RuntimeBinder.Binder::Convert", function(site)
      for _, target in ipairs(site.operands[2]) do
        local _ = target.kind == "type" and target.type.full_name == "System.Type" and site:reach "names"
      end
    end),
  }
  for _, selector in ipairs(READERS) do
    list[#list + 1] = rules.data_reach(selector, "names", { holds = { "System.Type" } })
  end
  return list
end

return rules.library("Newtonsoft.Json", { from = "10", below = "14" }, function()
  return {
    type_name_handling(),
    settings_from_data(),
    members_that_are_types(),
    -- It looks up the builders that immutable_collections.lua keeps.
    rules.harmless("Newtonsoft.Json.Utilities.ImmutableCollectionsUtils", "names"),
    -- This converter takes only a class of the .NET Framework's own Entity Framework, which it knows by name.
    rules.harmless("Newtonsoft.Json.Converters.EntityKeyMemberConverter", "names"),
    rules.on_call("Newtonsoft.Json.Converters.EntityKeyMemberConverter::.ctor", finds_names),
    rules.on_type("[*]System.Data.EntityKeyMember", function(_, context)
      context:reach "names"
    end),
  }
end)
