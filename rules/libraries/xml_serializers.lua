-- XmlSerializer and the data contract serializers. They take every type from `typeof`, a signature or an attribute, so
-- the reach "members" covers xsi:type and known types. This file has what it does not cover.
local rules = require "pgolua.rules"

local VERSIONS = {}

-- Each of these is given the types to serialize.
local XML_SERIALIZERS = {
  "[System.Private.Xml]System.Xml.Serialization.XmlSerializer::.ctor",
  "[System.Private.Xml]System.Xml.Serialization.XmlSerializer::From*",
  "[System.Private.Xml]System.Xml.Serialization.XmlSerializerFactory::CreateSerializer",
  "[System.Private.Xml]System.Xml.Serialization.*ReflectionImporter::*",
}
local CONTRACT_SERIALIZERS = {
  "[System.Private.DataContractSerialization]System.Runtime.Serialization.*DataContract*Serializer::.ctor",
  "[System.Private.DataContractSerialization]System.Runtime.Serialization.*SerializerSettings::set_KnownTypes",
}

-- A schema in the input gives the type of a column by name.
local TABLES = { holds = { "System.Data.DataSet", "System.Data.DataTable" } }

-- XmlSerializer loads X.XmlSerializers.dll for a type in X.dll, or the assembly that an attribute names.
local keep_assemblies_with = rules.define("keep_assemblies_with", {
  subject = "a type's full name",
  roots = function(rule, context)
    for module in context.program:modules() do
      if module:types(rule.subject)() then
        context:keep(module)
      end
    end
  end,
})

---Any use of ADO.NET keeps DataTable's side of IXmlSerializable, but only a serializer or the program calls it.
local function tables_as_xml()
  local list = {
    rules.harmless("System.Data.Data*::'System.Xml.Serialization.IXmlSerializable.'*", "names"),
    rules.reach("[System.Private.Xml]System.Xml.Serialization.IXmlSerializable::ReadXml", "names"),
  }
  for _, selectors in ipairs { XML_SERIALIZERS, CONTRACT_SERIALIZERS } do
    for _, selector in ipairs(selectors) do
      list[#list + 1] = rules.data_reach(selector, "names", TABLES)
    end
  end
  return list
end

return {
  rules.library("System.Private.Xml", VERSIONS, function()
    return keep_assemblies_with "Microsoft.Xml.Serialization.GeneratedAssembly.XmlSerializerContract"
  end),
  rules.library("System.Private.DataContractSerialization", VERSIONS, function()
    local exporter = "System.Runtime.Serialization.XsdDataContractExporter"
    return rules.reach(
      exporter .. "::*Export(System.Collections.Generic.ICollection<System.Reflection.Assembly>)",
      "assemblies"
    )
  end),
  rules.library("System.Data.Common", VERSIONS, tables_as_xml),
}
