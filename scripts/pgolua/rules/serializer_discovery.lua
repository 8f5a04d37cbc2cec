-- --enable-serialization-discovery, which SDK 6 asks for: once the program constructs a serializer, what bears that
-- serializer's attributes is kept, and the public members of every type that it leads to.
---@class pgolua.Serializer
---@field assembly string
---@field types string[] any of whose constructors turns it on
---@field namespace string
---@field attributes string[] without "Attribute"

---@type pgolua.Serializer[]
local SERIALIZERS = {
  {
    assembly = "System.Private.DataContractSerialization",
    types = {
      "System.Runtime.Serialization.DataContractSerializer",
      "System.Runtime.Serialization.Json.DataContractJsonSerializer",
    },
    namespace = "System.Runtime.Serialization",
    attributes = { "DataContract", "DataMember" },
  },
  {
    assembly = "System.Private.Xml",
    types = { "System.Xml.Serialization.XmlSerializer" },
    namespace = "System.Xml.Serialization",
    -- stylua: ignore
    attributes = {
      "XmlAnyAttribute", "XmlAnyElement", "XmlArray", "XmlArrayItem", "XmlAttribute", "XmlChoiceIdentifier",
      "XmlElement", "XmlEnum", "XmlInclude", "XmlNamespaceDeclarations", "XmlRoot", "XmlSchemaProvider",
      "XmlSerializerAssembly", "XmlSerializerVersion", "XmlText", "XmlType",
    },
  },
}

---@param method pgolua.Method?
local function is_public_instance(method)
  return method ~= nil and method.is_public and not method.is_static
end

---Adds the types that a signature names.
---@param signature pgolua.Signature?
---@param types pgolua.Type[]
local function add_types(signature, types)
  if signature then
    types[#types + 1] = signature.definition
    add_types(signature.element, types)
    for _, argument in ipairs(signature.arguments) do
      add_types(argument, types)
    end
  end
end

---@param type pgolua.Type
---@return pgolua.Member[]
local function serialized_members(type)
  local members = {}
  for _, field in ipairs(type:search "field") do
    members[#members + 1] = field.is_public and not field.is_static and field or nil
  end
  for _, property in ipairs(type:search "property") do
    members[#members + 1] = (is_public_instance(property.getter) or is_public_instance(property.setter)) and property
      or nil
  end
  for _, constructor in ipairs(type:search("method", ".ctor")) do
    members[#members + 1] = constructor.is_public and #constructor.parameters == 0 and constructor or nil
  end
  return members
end

---@param context pgolua.RuleContext
---@param owner pgolua.Type
---@param members pgolua.Member[] those of its members that bear an attribute
local function keep_reachable(context, owner, members)
  local types, seen = { owner }, {}
  local function keep_members(list)
    for _, member in ipairs(list) do
      context:keep(member)
      add_types((member.kind == "field" or member.kind == "property") and member.type or nil, types)
    end
  end
  keep_members(members)
  for _, type in ipairs(types) do
    if not seen[type] and type.module.ships then
      seen[type] = true
      context:keep(type, { members = {} })
      add_types(type.base, types)
      keep_members(serialized_members(type))
    end
  end
end

---Watches the types that bear a serializer's attributes, or whose members do.
---@param serializer pgolua.Serializer
---@param context pgolua.RuleContext
---@param module pgolua.Module
local function keep_in(serializer, context, module)
  local members_of = context.state.members_of
  for _, name in ipairs(serializer.attributes) do
    for use in module:attribute_uses(serializer.namespace, name .. "Attribute") do
      local item = use.owner
      local owner = item and (item.kind == "type" and item or item.declaring_type)
      if owner and not members_of[owner] then
        members_of[owner] = {}
      end
      if owner then
        context:watch(owner --[[@as pgolua.Type]])
      end
      if owner and item ~= owner then
        table.insert(members_of[owner], item)
      end
    end
  end
end

return require("pgolua.rules.define").kind("serializer_discovery", {
  subject = "its reason",
  roots = function(_, context)
    local state = context.state
    state.modules, state.active, state.by_type, state.members_of = {}, {}, {}, {}
    for _, serializer in ipairs(SERIALIZERS) do
      local home = context.program:find_module(serializer.assembly)
      if not home or not home.ships then
        table.insert(state.active, serializer) -- marking cannot tell whether code that does not ship constructs it
      end
      for _, name in ipairs(home and home.ships and serializer.types or {}) do
        for _, type in ipairs(assert(home):search("type", name)) do
          state.by_type[type] = serializer
          context:watch(type, "instantiated")
        end
      end
    end
  end,
  module = function(_, context, module)
    table.insert(context.state.modules, module)
    for _, serializer in ipairs(context.state.active) do
      keep_in(serializer, context, module)
    end
  end,
  type = function(_, context, type)
    local serializer = context.state.by_type[type]
    if not serializer then
      return keep_reachable(context, type, context.state.members_of[type])
    end
    table.insert(context.state.active, serializer)
    for _, module in ipairs(context.state.modules) do
      keep_in(serializer, context, module)
    end
  end,
})
