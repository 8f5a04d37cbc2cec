-- The syntax of types, members and declarations in IL text. It is that of selectors, without wildcards and with what
-- a signature needs beyond a name.
local lpeg = require "lpeg"
local signatures = require "pgolua.edit.signatures"

local C, Cc, Cg, Cs, Ct, P, R, S, V = lpeg.C, lpeg.Cc, lpeg.Cg, lpeg.Cs, lpeg.Ct, lpeg.P, lpeg.R, lpeg.S, lpeg.V

---@class pgolua.MemberSyntax
---@field is_instance? boolean
---@field owner pgolua.TypeNode
---@field name string
---@field arguments? pgolua.TypeNode[]
---@field arity? integer of a generic method that is given no arguments: Name<,>
---@field parameters? pgolua.TypeNode[]
---@field count? integer of parameters, where their types are not given
---@field extras? pgolua.TypeNode[] those after "..."
---@field result? pgolua.TypeNode
---@field ordinal? integer

local syntax = {}

-- Text that was copied from a page may hold no-break spaces.
local blank = S " \t" + "\u{A0}"
local space = blank ^ 0
local letter = R("az", "AZ", "09", "\128\255") + S "_.$@-`" - blank

local function token(text)
  return P(text) * space
end

local function word(text)
  return P(text) * -letter * space
end

local function separated(pattern)
  return pattern * (token "," * pattern) ^ 0
end

local bare = C(letter ^ 1)
local quoted = "'" * Cs((P "\\" / "" * 1 + (1 - S "'\\")) ^ 0) * "'"
local name = Ct((bare + quoted) ^ 1) / table.concat * space
local count = R "09" * R "09" ^ -7 / tonumber * space
local integer = P "-" ^ -1 * R "09" * R "09" ^ -7 / tonumber * space

---@param path {assembly?: string, is_value?: boolean, [integer]: {name: string, arguments?: pgolua.TypeNode[]}}
---@return pgolua.TypeNode
local function to_named(path)
  local node = { kind = "named", assembly = path.assembly, is_value = path.is_value, levels = {}, bare_levels = {} }
  local arguments = {}
  for index, level in ipairs(path) do
    local own = level.arguments or {}
    node.bare_levels[index] = level.name
    node.levels[index] = (#own == 0 or level.name:find "`%d+$") and level.name or level.name .. "`" .. #own
    table.move(own, 1, #own, #arguments + 1, arguments)
  end
  node.path = table.concat(node.levels, "/")
  local primitive = not node.assembly and node.path:find "^System%." and signatures.PRIMITIVES[node.path]
  return primitive or arguments[1] and { kind = "instance", element = node, arguments = arguments } or node
end

local function to_keyword(_, _, text)
  local node = text == "decimal" and to_named { { name = "System.Decimal" }, is_value = true }
    or not text:find "%." and signatures.PRIMITIVES[text]
  return node and true or false, node
end

-- With no bounds written, each dimension starts at zero, as C# has it.
local function to_array(dimensions)
  local node, is_plain = { kind = "array", rank = #dimensions, sizes = {}, bounds = {} }, true
  for index, dimension in ipairs(dimensions) do
    is_plain = is_plain and not next(dimension)
    node.bounds[index] = dimension.lower
    node.sizes[index] = dimension.size or dimension.upper and math.max(dimension.upper - dimension.lower + 1, 0)
  end
  for index = 1, is_plain and node.rank or 0 do
    node.bounds[index] = 0
  end
  node.sizes, node.bounds = signatures.map_list(node.sizes, tonumber), signatures.map_list(node.bounds, tonumber)
  return node
end

local function wrap(node, ...)
  for _, suffix in ipairs { ... } do
    if suffix.kind == "nullable" then
      node = to_named { { name = "System.Nullable", arguments = { node } }, is_value = true }
    else
      suffix.element, node = node, suffix
    end
  end
  return node
end

local function to_function(bits, types)
  local signature = { convention = 0, parameters = {}, result = table.remove(types) }
  for _, bit in ipairs(bits) do
    signature.convention = signature.convention | bit
  end
  for _, type in ipairs(types) do
    signature.fixed = type == "..." and #signature.parameters or signature.fixed
    signature.parameters[#signature.parameters + 1] = type ~= "..." and type or nil
  end
  return { kind = "function", signature = signature }
end

local convention = word "instance" * Cc(signatures.HAS_THIS) + word "explicit" * Cc(0x40)
for code, text in pairs(signatures.CONVENTIONS) do
  convention = convention + word(text) * Cc(code)
end

local function kind(text)
  return Cg(Cc(text), "kind")
end

local dimension = Ct(
  Cg(integer, "lower") * token "..." * Cg(integer, "upper") ^ -1
    + Cg(count, "size")
    + token "..." * Cg(Cc(true), "is_open")
    + token "*" ^ -1
)
local prefix = (word "class" * Cc(false) + word "valuetype" * Cc(true)) * #(letter + S "'[")

local type = P {
  "type",
  type = (word "ref" + word "out" + word "in") * V "type" * Ct(kind "byref") / wrap + V "head" * V "suffix" ^ 0 / wrap,
  head = word "typespec" * V "type" * Ct(kind "typespec") / wrap + V "pointer" + V "parameter" + lpeg.Cmt(
    bare * -S "'</+" * space,
    to_keyword
  ) + V "path",
  pointer = token "delegate*"
    * Ct(convention ^ 0)
    * token "<"
    * Ct(separated(C "..." * space * #P "," + V "type"))
    * token ">"
    / to_function,
  parameter = Ct(("!!" * kind "method_parameter" + "!" * kind "type_parameter") * Cg(count, "number")),
  path = Ct(
    Cg(prefix, "is_value") ^ -1
      * (token "[" * Cg(name, "assembly") * token "]") ^ -1
      * V "level"
      * (S "/+" * -P "/" * space * V "level") ^ 0
  ) / to_named,
  level = Ct(Cg(name, "name") * (token "<" * Cg(Ct(separated(V "type")), "arguments") * token ">") ^ -1),
  suffix = Ct(
    token "*" * kind "pointer"
      + token "&" * kind "byref"
      + token "?" * kind "nullable"
      + token "[" * token "]" * kind "vector"
      + word "pinned" * kind "pinned"
      + Cg(C(P "modreq" + "modopt"), "kind") * space * token "(" * Cg(V "type", "modifier") * token ")"
  ) + token "[" * Ct(separated(dimension)) * token "]" / to_array,
}

local types = Ct(separated(-P "..." * type) ^ -1)
local open_arity = C(token "," ^ 0) * #P ">" / function(commas)
  return select(2, commas:gsub(",", "")) + 1
end
local extras = token "," ^ -1 * token "..." * token "," ^ -1 * Cg(types, "extras")
local member = Ct(
  (word "instance" * -P "::" * Cg(Cc(true), "is_instance")) ^ -1
    * Cg(type, "owner")
    * token "::"
    * Cg(name, "name")
    * (token "<" * (Cg(open_arity, "arity") + Cg(types, "arguments")) * token ">") ^ -1
    * (token "(" * Cg(types, "parameters") * extras ^ -1 * token ")") ^ -1
    * (token ":" * Cg(type, "result")) ^ -1
    * (token "#" * Cg(count, "ordinal")) ^ -1
)

-- Declarations read as C#'s do. A word is a flag for as long as the rest still fits.
local function flagged(rest)
  return Ct(P { rest * -1 + C(R "az" ^ 1) * blank ^ 1 * V(1) })
end

local generics = (token "<" * Cg(Ct(separated(name)), "generics") * token ">") ^ -1
local parameter = Ct(Cg(type, "type") * Cg(name, "name") ^ -1)
local typed_name = Cg(type, "type") * Cg(name, "name")

---@param pattern any
---@param example string
---@return fun(text: any): any
local function parser(pattern, example)
  pattern = space * pattern * -1
  return function(text)
    local matched, parsed = pcall(pattern.match, pattern, _G.type(text) == "string" and text or "")
    return matched and parsed or error(('"%s" is not %s'):format(text, example), 0)
  end
end

syntax.patterns = { blank = blank, space = space, token = token, word = word, type = type, member = member }
syntax.type = parser(type, 'a type such as "System.Collections.Generic.List<int>"')
syntax.reference = parser(member + type, 'a type or a member such as "Ns.Type::Method(int)"')
syntax.type_declaration = parser(
  flagged(Cg(name, "name") * generics * (token ":" * Cg(types, "bases")) ^ -1),
  'a declaration such as "public class Ns.Name<T> : Base, IFace"'
)
syntax.field_declaration = parser(flagged(typed_name), 'a declaration such as "public static int Name"')
syntax.method_declaration = parser(
  flagged(typed_name * generics * token "(" * Cg(Ct(separated(parameter) ^ -1), "parameters") * token ")"),
  'a declaration such as "public static void Name(int count)"'
)

return syntax
