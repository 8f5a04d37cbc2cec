-- Lua values as the blobs of constants and custom attributes (ECMA-335 II.22.9 and II.23.3).
local View = require "pgolua.edit.view"
local flags = require "pgolua.edit.flags"
local null = require("pgolua.core").null
local signatures = require "pgolua.edit.signatures"
local values = require "pgolua.internal.values"

local constants = {}

local PRIMITIVES = signatures.PRIMITIVES
-- stylua: ignore
local FORMATS = {
  bool = "B", char = "<I2", sbyte = "b", byte = "B", short = "<i2", ushort = "<I2", int = "<i4", uint = "<I4",
  long = "<i8", ulong = "<i8", float = "<f", double = "<d",
}
local CLASS, VECTOR, TYPE, BOXED, FIELD, PROPERTY, ENUM = 0x12, "\x1D", "\x50", "\x51", "\x53", "\x54", "\x55"

---@param node pgolua.TypeNode
---@return pgolua.View?, integer? type nil unless it is an enum
local function enum_of(node)
  if node.view then
    local view, type = node.view:resolve_type(node.token)
    if view and view:members("Field", type).value__ then
      return view, type
    end
  end
end

---A primitive or an enum.
---@param value any
---@param node pgolua.TypeNode
---@return string? bytes nil for any other type
---@return integer? code
local function number_bytes(value, node)
  local view, enum = enum_of(node)
  if view then
    local fields = view:members("Field", enum)
    local constant = fields[value] and view:child("Constant", fields[value][1])
    if type(value) == "string" and not constant then
      error(('%s has no member "%s"'):format(node.path, value), 0)
    elseif constant then
      return constant.value, constant.type
    end
    node = assert(view:signature(fields.value__[1]).result)
  end
  local keyword = node.code and signatures.KEYWORDS[node.path]
  if not FORMATS[keyword] then
    return nil
  end
  local fitted, problem = values.fit(value, { kind = "primitive", storage = keyword, name = keyword } --[[@as any]])
  return FORMATS[keyword]:pack(fitted == true and 1 or fitted == false and 0 or fitted or error(problem, 0)), node.code
end

---@param value any
---@param node pgolua.TypeNode
local function refuse(value, node)
  error(("%s does not fit %s"):format(values.show(value), signatures.key(node)), 0)
end

---@param value pgolua.Value?
---@param node pgolua.TypeNode
---@return {type: integer, value: string} row of the Constant table
function constants.row(value, node)
  local bytes, code = number_bytes(value, node)
  if value == null and not bytes and not node.is_value then
    bytes, code = "\0\0\0\0", CLASS
  elseif type(value) == "string" and node == PRIMITIVES.string then
    bytes, code = require("pgolua.edit.il_syntax").to_utf16(value), node.code
  end
  return { type = code, value = bytes or refuse(value, node) }
end

---The bytes of a primitive, or of a struct that states its size.
---@param node pgolua.TypeNode
---@return integer?
function constants.size_of(node)
  local format = node.code and FORMATS[signatures.KEYWORDS[node.path]]
  if format or not node.view then
    return format and format:packsize()
  end
  local view, type = node.view:resolve_type(node.token)
  return view and (view:child("ClassLayout", assert(type)) or {}).size
end

---@param text string
---@return string
function constants.serialize(text)
  return signatures.compress(#text) .. text
end

---How an attribute names a type, without the assembly.
---@param levels string[]
---@return string
function constants.type_name(levels)
  return table.concat(
    signatures.map_list(levels, function(level)
      return (level:gsub("[,+&*%[%]\\]", "\\%0"))
    end),
    "+"
  )
end

---@param node pgolua.TypeNode
---@return string
local function tag_of(node)
  local view = enum_of(node)
  return node.kind == "vector" and VECTOR .. tag_of(node.element)
    or node == PRIMITIVES.object and BOXED
    or node.path == "System.Type" and TYPE
    or view and ENUM .. constants.serialize(constants.type_name(node.levels) .. ", " .. view.name)
    or string.char(node.code or error("no attribute can hold a " .. signatures.key(node), 0))
end

local BOXES = { boolean = "bool", string = "string", integer = "int", float = "double" }

---@param value any
---@param node pgolua.TypeNode
---@return string
local function argument_bytes(value, node)
  if node == PRIMITIVES.object then
    node = PRIMITIVES[value == null and "string" or BOXES[math.type(value) or type(value)]] or refuse(value, node)
    return tag_of(node) .. argument_bytes(value, node)
  elseif node.kind == "vector" and type(value) == "table" then
    return ("<I4"):pack(#value) .. table.concat(signatures.map_list(value, argument_bytes, node.element))
  elseif node.kind == "vector" and value == null then
    return "\xFF\xFF\xFF\xFF"
  elseif node == PRIMITIVES.string or node.path == "System.Type" then
    local is_text = type(value) == "string" and utf8.len(value)
    return value == null and "\xFF" or is_text and constants.serialize(value) or refuse(value, node) --[[@as string]]
  end
  return number_bytes(value, node) or refuse(value, node) --[[@as string]]
end

---@param view pgolua.View?
---@param type integer?
---@param name string
---@param value any
---@return string
local function named_bytes(view, type, name, value)
  for _ = 1, View.INHERITANCE_LIMIT do
    if not view then
      break
    end
    local field = (view:members("Field", type)[name] or {})[1]
    local member = field and view.tables:row(field).flags & flags.MEMBER.STATIC == 0 and field
      or (view:members("Property", type)[name] or {})[1]
    if member then
      local node = assert(view:signature(member).result)
      return (member == field and FIELD or PROPERTY)
        .. tag_of(node)
        .. constants.serialize(name)
        .. argument_bytes(value, node)
    end
    view, type = view:resolve_type(view.tables:row(assert(type)).extends)
  end
  error(('the attribute has no field or property "%s"'):format(name), 0)
end

---@param view pgolua.View
---@param constructor integer
---@param arguments table the constructor's in order, and fields and properties by name
---@return string
function constants.attribute(view, constructor, arguments)
  local parameters, parts, names = view:signature(constructor).parameters, { "\1\0" }, {}
  if #arguments ~= #parameters then
    error(("the attribute's constructor takes %d arguments, not %d"):format(#parameters, #arguments), 0)
  end
  for index, parameter in ipairs(parameters) do
    parts[#parts + 1] = argument_bytes(arguments[index], parameter)
  end
  for key in pairs(arguments) do
    names[#names + 1] = type(key) == "string" and key or nil
  end
  table.sort(names)
  parts[#parts + 1] = ("<I2"):pack(#names)
  local definer, definition = require("pgolua.edit.members").resolve(view, constructor)
  for _, name in ipairs(names) do
    parts[#parts + 1] =
      named_bytes(definer, definer and definer.tables:parent(assert(definition)), name, arguments[name])
  end
  return table.concat(parts)
end

return constants
