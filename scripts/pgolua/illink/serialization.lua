-- --enable-serialization-discovery, which SDK 6 asks for: once the program constructs a serializer, what bears that
-- serializer's attributes is kept, and the public members of every type that it leads to.
local serialization = {}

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
local CAUSE = { kind = "root", name = "--enable-serialization-discovery" }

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

---@param marking pgolua.Marking
---@param owner pgolua.Type
---@param members pgolua.Member[] those of its members that bear an attribute
local function keep_reachable(marking, owner, members)
  local types, seen = { owner }, {}
  local function keep_members(list)
    for _, member in ipairs(list) do
      marking:keep(member, nil, owner, CAUSE)
      add_types((member.kind == "field" or member.kind == "property") and member.type or nil, types)
    end
  end
  keep_members(members)
  for _, type in ipairs(types) do
    if not seen[type] and type.module.ships then
      seen[type] = true
      marking:keep(type, nil, owner, CAUSE)
      add_types(type.base, types)
      keep_members(serialized_members(type))
    end
  end
end

---Gives the roots that some serializers need in a module.
---@param active pgolua.Serializer[]
---@param marking pgolua.Marking
---@param module pgolua.Module
function serialization.keep_in(active, marking, module)
  local owners, members_of = {}, {}
  for _, serializer in ipairs(active) do
    for _, name in ipairs(serializer.attributes) do
      for use in module:attribute_uses(serializer.namespace, name .. "Attribute") do
        local item = use.owner
        local owner = item and (item.kind == "type" and item or item.declaring_type)
        if owner then
          owners[#owners + 1], members_of[owner] = not members_of[owner] and owner or nil, members_of[owner] or {}
          members_of[owner][#members_of[owner] + 1] = item ~= owner and item or nil
        end
      end
    end
  end
  for _, owner in ipairs(owners) do
    keep_reachable(marking, owner, members_of[owner])
  end
end

---The serializers that a finished pass may construct.
---@param marking pgolua.Marking
---@return pgolua.Serializer[]
function serialization.in_use(marking)
  local active = {}
  for _, serializer in ipairs(SERIALIZERS) do
    local is_used = false
    for _, type in ipairs(serializer.types) do
      is_used = is_used or marking:constructs(serializer.assembly, type) ~= false
    end
    active[#active + 1] = is_used and serializer or nil
  end
  return active
end

return serialization
