-- Signatures (ECMA-335 II.23.2) as trees: read from blobs, written to blobs, mapped and compared.
local signatures = {}

---A type, as text or a blob gave it. One from a blob has a `view` and a `token` wherever it names a type.
---@class pgolua.TypeNode
---@field kind string
---@field code? integer of a primitive
---@field path? string of a primitive or a named type: Ns.List`1/Enumerator
---@field levels? string[] the parts of the path
---@field bare_levels? string[] the same, without the arity that <...> added
---@field assembly? string
---@field is_value? boolean
---@field view? pgolua.View
---@field token? integer
---@field element? pgolua.TypeNode what it wraps; of an instance, its generic type
---@field arguments? pgolua.TypeNode[]
---@field modifier? pgolua.TypeNode
---@field number? integer of a generic parameter
---@field rank? integer
---@field sizes? integer[]
---@field bounds? integer[]
---@field signature? pgolua.SignatureNode

---@class pgolua.SignatureNode
---@field convention integer
---@field arity? integer
---@field result? pgolua.TypeNode or a field's type
---@field parameters pgolua.TypeNode[] or locals, or generic arguments
---@field fixed? integer how many parameters come before "..."

signatures.FIELD, signatures.LOCALS, signatures.PROPERTY, signatures.INSTANTIATION = 0x06, 0x07, 0x08, 0x0A
signatures.VARARG, signatures.GENERIC, signatures.HAS_THIS = 0x05, 0x10, 0x20
signatures.CONVENTIONS = { [0] = "managed", "cdecl", "stdcall", "thiscall", "fastcall", "vararg", [9] = "unmanaged" }

local VALUETYPE, CLASS, SENTINEL, DEPTH_LIMIT = 0x11, 0x12, 0x41, 256
-- A TypeSpec may name another twice, and that one a third, so a few bytes can stand for any number.
local EXPANSION_LIMIT = 1 << 16
-- stylua: ignore
local CODES = {
  pointer = 0x0F, byref = 0x10, type_parameter = 0x13, array = 0x14, instance = 0x15, ["function"] = 0x1B,
  vector = 0x1D, method_parameter = 0x1E, modreq = 0x1F, modopt = 0x20, pinned = 0x45,
}
local KINDS = {}
for kind, code in pairs(CODES) do
  KINDS[code] = kind
end
local TYPE_TABLES = { [0] = 0x02, 0x01, 0x1B }
local TYPE_TAGS = { [0x02] = 0, [0x01] = 1, [0x1B] = 2 }

---By code, by full name and by keyword.
---@type table<integer|string, pgolua.TypeNode>
signatures.PRIMITIVES = {}
---By full name.
---@type table<string, string>
signatures.KEYWORDS = { ["System.Decimal"] = "decimal" }
-- stylua: ignore
for code, names in pairs {
  "Void void", "Boolean bool", "Char char", "SByte sbyte", "Byte byte", "Int16 short", "UInt16 ushort", "Int32 int",
  "UInt32 uint", "Int64 long", "UInt64 ulong", "Single float", "Double double", "String string",
  [0x16] = "TypedReference", [0x18] = "IntPtr nint", [0x19] = "UIntPtr nuint", [0x1C] = "Object object",
} do
  local path, keyword = "System." .. names:match "%w+", names:match " (%w+)"
  local node = { kind = "primitive", code = code, path = path, levels = { path } }
  signatures.PRIMITIVES[code], signatures.PRIMITIVES[path], signatures.PRIMITIVES[keyword or path] = node, node, node
  signatures.KEYWORDS[path] = keyword
end

---@class pgolua.BlobReader
---@field view pgolua.View
---@field blob string
---@field at integer
---@field depth integer
---@field expanded {bytes: integer} of the TypeSpecs that the outermost signature has led to
local Reader = {}
Reader.__index = Reader

---@param view pgolua.View
---@param blob string
---@param outer? pgolua.BlobReader
---@return pgolua.BlobReader
local function new_reader(view, blob, outer)
  local expanded = outer and outer.expanded or { bytes = 0 }
  expanded.bytes = expanded.bytes + (outer and #blob or 0)
  if expanded.bytes > EXPANSION_LIMIT then
    error(view.name .. ": a signature expands past the limit of 64 KiB", 0)
  end
  return setmetatable(
    { view = view, blob = blob, at = 1, depth = outer and outer.depth or 0, expanded = expanded },
    Reader
  )
end

function Reader:fail()
  error(self.view.name .. ": a signature is malformed", 0)
end

---@return integer
function Reader:byte()
  self.at = self.at + 1
  return self.blob:byte(self.at - 1) or self:fail() --[[@as integer]]
end

---@return integer value
---@return integer bits that its form holds
function Reader:number()
  local first = self:byte()
  if first < 0x80 then
    return first, 7
  elseif first < 0xC0 then
    return (first & 0x3F) << 8 | self:byte(), 14
  end
  return (first & 0x1F) << 24 | self:byte() << 16 | self:byte() << 8 | self:byte(), 29
end

function Reader:signed()
  local value, bits = self:number()
  return (value >> 1) - ((value & 1) << bits - 1)
end

---@param read function
---@return any[]
function Reader:list(read)
  local list = {}
  for index = 1, self:number() do
    list[index] = read(self)
  end
  return list
end

function Reader:named()
  local coded = self:number()
  return signatures.of_token(self.view, (TYPE_TABLES[coded & 3] or self:fail()) << 24 | coded >> 2, self)
end

---@return pgolua.TypeNode
function Reader:type()
  local code = self:byte()
  local node = signatures.PRIMITIVES[code] or { kind = KINDS[code] }
  self.depth = self.depth < DEPTH_LIMIT and self.depth + 1 or self:fail() --[[@as integer]]
  if code == CLASS or code == VALUETYPE then
    node = self:named()
    if node.kind == "named" then
      node.is_value = code == VALUETYPE
    end
  elseif node.kind == "type_parameter" or node.kind == "method_parameter" then
    node.number = self:number()
  elseif node.kind == "function" then
    node.signature = self:signature()
  elseif node.kind ~= "primitive" then
    node.modifier = ((node.kind or self:fail()) == "modreq" or node.kind == "modopt") and self:named() or nil
    node.element = self:type()
    node.arguments = node.kind == "instance" and self:list(self.type) or nil
    if node.kind == "array" then
      node.rank, node.sizes, node.bounds = self:number(), self:list(self.number), self:list(self.signed)
    end
  end
  self.depth = self.depth - 1
  return node
end

---@return pgolua.SignatureNode
function Reader:signature()
  local convention = self:byte()
  local signature = { convention = convention, parameters = {} }
  signature.arity = convention & signatures.GENERIC ~= 0 and self:number() or nil
  local count = convention == signatures.FIELD and 0 or self:number()
  signature.result = convention ~= signatures.LOCALS and convention ~= signatures.INSTANTIATION and self:type() or nil
  for index = 1, count do
    if self.blob:byte(self.at) == SENTINEL then
      signature.fixed, self.at = index - 1, self.at + 1
    end
    signature.parameters[index] = self:type()
  end
  return signature
end

---@param view pgolua.View
---@param blob string
---@return pgolua.SignatureNode
function signatures.read(view, blob)
  return new_reader(view, blob):signature()
end

---The type that a TypeDef, TypeRef or TypeSpec stands for.
---@param view pgolua.View
---@param token integer
---@param outer? pgolua.BlobReader
---@return pgolua.TypeNode
function signatures.of_token(view, token, outer)
  if token >> 24 == TYPE_TABLES[2] then
    return new_reader(view, view.tables:row(token).signature, outer):type()
  end
  local name = view:type_name(token)
  return { kind = "named", path = name.path, levels = name.levels, view = view, token = token }
end

---@param value integer
---@param bits? integer of the form to use; by default the shortest
---@return string
function signatures.compress(value, bits)
  bits = bits or value < 0x80 and 7 or value < 0x4000 and 14 or value < 0x20000000 and 29 or nil
  if not bits then
    error(("%d is too large for a signature"):format(value), 0)
  end
  return bits == 7 and string.char(value)
    or bits == 14 and (">I2"):pack(value | 0x8000)
    or (">I4"):pack(value | 0xC0000000)
end
local compress = signatures.compress

---@param value integer
local function compress_signed(value)
  local size = value < 0 and ~value or value
  local bits = size < 0x40 and 7 or size < 0x2000 and 14 or 29
  return compress((value << 1 | (value < 0 and 1 or 0)) & (1 << bits) - 1, bits)
end

---@generic T, U
---@param list T[]
---@param convert fun(item: T, extra: any): U
---@param extra? any
---@return U[]
local function map_list(list, convert, extra)
  local converted = {}
  for index, item in ipairs(list) do
    converted[index] = convert(item, extra)
  end
  return converted
end
signatures.map_list = map_list

local function write_list(list, write, extra)
  return compress(#list) .. table.concat(map_list(list, write, extra))
end

local function write_token(token)
  return compress((token & 0xFFFFFF) << 2 | TYPE_TAGS[token >> 24])
end

---Gives a type's token in the module being written and, when asked, whether it is a value type.
---@alias pgolua.TokenSource fun(node: pgolua.TypeNode, needs_kind: boolean): integer, boolean?

---@param node pgolua.TypeNode
---@param token_of pgolua.TokenSource
---@return string
function signatures.write_type(node, token_of)
  if node.kind == "named" then
    local token, is_value = token_of(node, true)
    return string.char(is_value and VALUETYPE or CLASS) .. write_token(token)
  elseif node.kind == "typespec" then
    return signatures.write_type(node.element, token_of)
  end
  return string.char(node.code or CODES[node.kind])
    .. (node.number and compress(node.number) or "")
    .. (node.signature and signatures.write(node.signature, token_of) or "")
    .. (node.modifier and write_token((token_of(node.modifier, false))) or "")
    .. (node.element and signatures.write_type(node.element, token_of) or "")
    .. (node.arguments and write_list(node.arguments, signatures.write_type, token_of) or "")
    .. (node.rank and compress(node.rank) .. write_list(node.sizes, compress) or "")
    .. (node.rank and write_list(node.bounds, compress_signed) or "")
end

---@param signature pgolua.SignatureNode
---@param token_of pgolua.TokenSource
---@return string
function signatures.write(signature, token_of)
  local parameters = map_list(signature.parameters, signatures.write_type, token_of)
  if signature.fixed and signature.fixed < #parameters then
    table.insert(parameters, signature.fixed + 1, string.char(SENTINEL))
  end
  return string.char(signature.convention)
    .. (signature.arity and compress(signature.arity) or "")
    .. (signature.convention == signatures.FIELD and "" or compress(#signature.parameters))
    .. (signature.result and signatures.write_type(signature.result, token_of) or "")
    .. table.concat(parameters)
end

---@generic T: table
---@param original T
---@return T
function signatures.copy(original)
  local copy = {}
  for key, value in pairs(original) do
    copy[key] = value
  end
  return copy
end

---A copy in which `replace` may have put other types in the place of names and generic parameters.
---@param node pgolua.TypeNode
---@param replace fun(leaf: pgolua.TypeNode): pgolua.TypeNode?
---@return pgolua.TypeNode
function signatures.map(node, replace)
  if not node.element and not node.signature then
    return replace(node) or node
  end
  local copy = signatures.copy(node)
  copy.arguments = node.arguments and map_list(node.arguments, signatures.map, replace)
  copy.element = node.arguments and node.element or node.element and signatures.map(node.element, replace)
  copy.signature = node.signature and signatures.copy(node.signature)
  if copy.signature then
    copy.signature.result = signatures.map(node.signature.result, replace)
    copy.signature.parameters = map_list(node.signature.parameters, signatures.map, replace)
  end
  return copy
end

---@param node pgolua.TypeNode
---@param arguments {type_parameter: pgolua.TypeNode[], method_parameter: pgolua.TypeNode[]}
function signatures.substitute(node, arguments)
  return signatures.map(node, function(leaf)
    return leaf.number and arguments[leaf.kind][leaf.number + 1]
  end)
end

---Text that is the same for types with the same names. Unless exact, it leaves out modifiers and conventions.
---@param node pgolua.TypeNode
---@param is_exact? boolean
---@return string
function signatures.key(node, is_exact)
  if node.path or node.number then
    return node.path or node.kind .. node.number
  elseif node.signature then
    return "(" .. signatures.signature_key(node.signature, is_exact) .. ")"
  end
  local element = signatures.key(node.element, is_exact)
  if node.arguments then
    return ("%s<%s>"):format(
      element:gsub("`%d+", ""),
      table.concat(map_list(node.arguments, signatures.key, is_exact), ",")
    )
  elseif node.modifier then
    return is_exact and ("%s %s %s"):format(element, node.kind, signatures.key(node.modifier)) or element
  end
  return ("%s %s%s"):format(element, node.kind, node.rank or "")
end

---The arguments after "..." do not count.
---@param signature pgolua.SignatureNode
---@param is_exact? boolean
---@return string
function signatures.signature_key(signature, is_exact)
  local keys = map_list(signature.parameters, signatures.key, is_exact)
  local head = is_exact and ("%d/%d "):format(signature.convention, signature.arity or 0) or ""
  return head
    .. table.concat(keys, ",", 1, signature.fixed or #keys)
    .. ":"
    .. signatures.key(signature.result, is_exact)
end

return signatures
