-- The <argument>, <property> and <field> elements of link-attribute XML, as values for the engine.
local xml = require "pgolua.trim.xml.document"

local attribute_arguments = {}

local CORE_LIBRARIES = { "System.Private.CoreLib", "System.Runtime", "mscorlib", "netstandard" }
local NESTING_LIMIT = 8

---@param text string
---@return string
local function trimmed(text)
  return text:match("^.*%S", text:find "%S" or #text + 1) or ""
end

-- stylua: ignore
local INTEGERS = {
  ["System.SByte"] = true, ["System.Byte"] = true, ["System.Int16"] = true, ["System.UInt16"] = true,
  ["System.Int32"] = true, ["System.UInt32"] = true, ["System.Int64"] = true, ["System.UInt64"] = true,
}

---@param module pgolua.Module?
---@param text string a full name, with "+" or "/" before that of a nested type
---@return pgolua.Type?
function attribute_arguments.type_in(module, text)
  local name = trimmed(text):gsub("%+", "/")
  local type = module and module:search("type", name)[1]
  for _, forwarder in ipairs(module and not type and module.forwarders or {}) do
    if forwarder.full_name == name then
      return assert(module):resolve(forwarder.token) --[[@as pgolua.Type?]]
    end
  end
  return type
end

---A type by the name that reflection would use: in the assembly that it names, else nearby, else in the core library.
---@param text string
---@param nearby pgolua.Module
---@return pgolua.Type?
function attribute_arguments.find_type(text, nearby)
  local name, assembly = text:match "^[^,]*", text:match ",([^,]*)"
  if assembly then
    return attribute_arguments.type_in(nearby.program:find_module(trimmed(assembly)), name)
  end
  local type = attribute_arguments.type_in(nearby, name)
  for _, library in ipairs(CORE_LIBRARIES) do
    type = type or attribute_arguments.type_in(nearby.program:find_module(library), name)
  end
  return type
end

---An element's text, with that of the elements inside it: <property> may wrap its value in an <argument>.
---@param element pgolua.Element
---@return string
local function text_of(element)
  local own = element.text or ""
  local pieces = { element[1] and trimmed(own) or own }
  for index, child in ipairs(element) do
    pieces[index + 1] = text_of(child)
  end
  return table.concat(pieces)
end

---@param element pgolua.Element
---@param type_name string
---@param enum pgolua.Type?
---@return pgolua.Value
local function read_scalar(element, type_name, enum)
  local text = text_of(element)
  local value
  if type_name == "System.Boolean" then
    value = require("pgolua.internal.values").parse_boolean(text)
  elseif type_name == "System.Char" then
    value = utf8.len(text) == 1 and utf8.codepoint(text) or nil
  elseif type_name == "System.Single" or type_name == "System.Double" then
    value = tonumber(text) and tonumber(text) + 0.0
  else
    local member = enum and enum:search("field", text)[1]
    value = member and member.value or text:find "^%s*[+-]?%d+%s*$" and math.tointeger(tonumber(text)) or nil
  end
  if value == nil then
    xml.refuse(element, ('"%s" is not a value of %s'):format(text, type_name), 1042)
  end
  return value --[[@as pgolua.Value]]
end

---@param element pgolua.Element
---@param nearby pgolua.Module
---@param depth integer
---@return pgolua.Argument value
---@return string type_name as a signature would spell it
local function read(element, nearby, depth)
  local written = (element.attributes.type or ""):match ".+" or "System.String"
  local name = trimmed(written:match "^[^,]*")
  if depth > NESTING_LIMIT then
    xml.refuse(element, "the arguments nest too deeply", 1045)
  elseif name == "System.String" then
    return text_of(element), name
  elseif name == "System.Object" or name:find "%[%]$" then
    local items = attribute_arguments.fixed(element, nearby, depth + 1)
    if name == "System.Object" and items[1] == nil then
      xml.refuse(element, "an argument of System.Object needs another <argument> inside it", 1043)
    end
    return name ~= "System.Object" and items or items[1], name
  elseif name == "System.Type" then
    local type = attribute_arguments.find_type(text_of(element), nearby)
      or xml.refuse(element, ('no type is named "%s"'):format(text_of(element)), 1044)
    return { type = ("%s, %s"):format(type.full_name:gsub("/", "+"), type.module.name) }, name
  elseif INTEGERS[name] or name == "System.Boolean" or name == "System.Char" then
    return read_scalar(element, name), name
  end
  local type = attribute_arguments.find_type(written, nearby)
    or xml.refuse(element, ('no type is named "%s"'):format(written), 1041)
  if not type.is_enum and name ~= "System.Single" and name ~= "System.Double" then
    xml.refuse(element, ("an attribute's argument cannot be of the type %s"):format(name), 1045)
  end
  return read_scalar(element, name, type), type.full_name
end

---The <argument> children of an element.
---@param element pgolua.Element
---@param nearby pgolua.Module where names without an assembly are looked up first
---@param depth? integer
---@return pgolua.Argument[] values
---@return string[] type_names
function attribute_arguments.fixed(element, nearby, depth)
  local values, types = {}, {}
  for _, child in ipairs(element) do
    if child.tag == "argument" then
      local index = #types + 1
      values[index], types[index] = read(child, nearby, depth or 0)
    end
  end
  return values, types
end

---The <property> and <field> children of an <attribute>.
---@param element pgolua.Element
---@param attribute pgolua.Type
---@param reader pgolua.XmlReader
---@return {name: string, value: pgolua.Argument, is_field: boolean}[]
function attribute_arguments.named(element, attribute, reader)
  local named = {}
  for _, child in ipairs(element) do
    local kind, name = child.tag, child.attributes.name or ""
    local is_named = kind == "property" or kind == "field"
    if is_named and name == "" then
      reader:warn(child, 2051, "<%s> needs a name", kind)
    elseif is_named and not attribute:search(kind, name)[1] then
      reader:warn(child, 2052, '%s has no %s "%s"', attribute.full_name, kind, name)
    elseif is_named then
      named[#named + 1] = { name = name, value = read(child, attribute.module, 0), is_field = kind == "field" }
    end
  end
  return named
end

return attribute_arguments
