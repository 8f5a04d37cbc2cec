-- YamlDotNet. By default it finds a type by a name in its input only for a member that is itself a System.Type. The
-- resolver that takes tags for names needs no rule, since only a program that uses it reaches it.
local rules = require "pgolua.rules"

-- Each of these is given the type to build.
local READERS = {
  "YamlDotNet.Serialization.*Deserializer::Deserialize*",
  "YamlDotNet.Serialization.ObjectDeserializer::Invoke",
  "YamlDotNet.Serialization.*::WithTagMapping",
}

-- With these the program's own code picks the class of a node, or its members.
local EXTENSIONS = {
  "YamlDotNet.Serialization.*DeserializerBuilder::With*Node*",
  "YamlDotNet.Serialization.*DeserializerBuilder::WithObjectFactory",
  "YamlDotNet.Serialization.*::WithTypeInspector",
  "YamlDotNet.Serialization.*Deserializer::FromValueDeserializer",
}

return rules.library("YamlDotNet", { from = "9", below = "19" }, function()
  local list = {
    rules.harmless("YamlDotNet.Serialization.Converters.SystemTypeConverter", "names"),
    rules.on_call("YamlDotNet.Serialization.Converters.SystemTypeConverter::.ctor", function(site)
      if not site.is_internal then
        site:reach "names"
      end
    end),
  }
  for _, selector in ipairs(READERS) do
    list[#list + 1] = rules.data_reach(selector, "names", { holds = { "System.Type" } })
  end
  for _, selector in ipairs(EXTENSIONS) do
    list[#list + 1] = rules.data_reach(selector, "names", { holds = { "System.Type" }, any_data = true })
  end
  return list
end)
