-- The syntax of selectors. Parameter types come out as the text that printed names use, so matching compares strings.
local lpeg = require "lpeg"

local C, Cc, Cg, Cs, Ct, P, R, S, V = lpeg.C, lpeg.Cc, lpeg.Cg, lpeg.Cs, lpeg.Ct, lpeg.P, lpeg.R, lpeg.S, lpeg.V

---@class pgolua.SelectorSyntax
---@field assembly? pgolua.Glob
---@field type? pgolua.Glob in metadata's spelling: Ns.List`1/Enumerator
---@field member? pgolua.Glob
---@field member_at? integer where "::" is in the text
---@field arity? integer
---@field parameters? string[] each a type, "*" for any one, or "..." for any number
---@field result? string
---@field ordinal? integer
---@field type_conditions? pgolua.Condition[]
---@field member_conditions? pgolua.Condition[]

---What stands in braces: `has` an attribute, or `is` a base type.
---@class pgolua.Condition
---@field verb "has"|"is"
---@field text string the selector of types after the verb

local grammar = {}

-- LPeg raises an error when one of its stacks is full, a few levels past this.
grammar.TOO_DEEP = "types nest deeper than the limit of 32"

-- stylua: ignore
local SYSTEM_NAMES = {
  void = "Void", bool = "Boolean", char = "Char", sbyte = "SByte", byte = "Byte", short = "Int16", ushort = "UInt16",
  int = "Int32", uint = "UInt32", long = "Int64", ulong = "UInt64", float = "Single", double = "Double",
  nint = "IntPtr", nuint = "UIntPtr", string = "String", object = "Object", decimal = "Decimal",
}
local KEYWORDS = {}
for keyword, name in pairs(SYSTEM_NAMES) do
  KEYWORDS["System." .. name] = keyword
end

local farthest = 1
local space = S " \t" ^ 0
  * lpeg.Cmt(true, function(_, position)
    farthest = math.max(farthest, position)
    return true
  end)

---@param text string
local function token(text)
  return P(text) * space
end

---@param pattern any
local function separated(pattern)
  return pattern * (token "," * pattern) ^ 0
end

local letter = R("az", "AZ", "09", "\128\255") + S "_.$@-`"
local bare = C(letter ^ 1)
local quoted = "'" * Cs((P "\\" / "" * 1 + (1 - S "'\\")) ^ 0) * "'" + '"' * C((1 - P '"') ^ 0) * '"'
local name = Ct((bare + quoted) ^ 1) / table.concat * space
local nesting = S "/+" * space

-- Types in signatures

---One level of a type's name as the engine prints it.
---@param text string
---@param arguments? string[]
---@return string
local function spell_level(text, arguments)
  if arguments then
    text = text:match("^(.*)`" .. #arguments .. "$") or text
  end
  if text == "" or text:find "[^%w_.$@\128-\255-]" or SYSTEM_NAMES[text] then
    text = "'" .. text:gsub("['\\]", "\\%0") .. "'"
  end
  return arguments and ("%s<%s>"):format(text, table.concat(arguments, ",")) or text
end

---@param levels string[]
local function spell_path(levels)
  local text = table.concat(levels, "/")
  return KEYWORDS[text] or text
end

---@param text string
---@param ... string suffixes
local function spell_type(text, ...)
  for _, suffix in ipairs { ... } do
    text = suffix == "?" and "System.Nullable<" .. text .. ">" or text .. suffix
  end
  return text
end

local keyword = lpeg.Cmt(bare * -S "'\"" * space * -S "</+", function(_, _, word)
  return SYSTEM_NAMES[word] ~= nil, word
end)

local type_in_signature = P {
  "type",
  type = (P "ref" + "out" + "in") * S " \t" ^ 1 * V "type" / "%1&" + V "head" * V "suffix" ^ 0 / spell_type,
  head = V "pointer" + C(P "!" * P "!" ^ -1 * R "09" ^ 1 + "?") * space + keyword + V "path",
  pointer = token "delegate*" * V "arguments" / function(arguments)
    return "delegate*<" .. table.concat(arguments, ",") .. ">"
  end,
  path = Ct(V "level" * (nesting * V "level") ^ 0) / spell_path,
  level = name * V "arguments" ^ -1 / spell_level,
  arguments = token "<" * Ct(separated(V "type")) * token ">",
  suffix = C(S "*&?") * space + Cs("[" * (S ",*" + S " \t" / "") ^ 0 * "]") * space,
}

-- Names with wildcards

local WILDCARD = {}

---@param parts (string|table)[]
---@return pgolua.Glob
local function to_glob(parts)
  local pieces = { "" }
  for _, part in ipairs(parts) do
    if part == WILDCARD then
      pieces[#pieces + 1] = ""
    else
      pieces[#pieces] = pieces[#pieces] .. part
    end
  end
  return pieces
end

local wild_name = (bare + quoted + "*" * Cc(WILDCARD)) ^ 1 * space
-- Only the count of generic parameters matters: <T,U> and <,> say the same.
local placeholder = (name + C(P "!" ^ 1 * R "09" ^ 1) * space + token "*") ^ -1 / 0 * Cc(true)
local arity = token "<" * Ct(separated(placeholder)) * token ">" / rawlen
local level = wild_name * (Cc "`" * arity) ^ -1
local system_type = keyword * -P "*" / function(word)
  return { "System." .. SYSTEM_NAMES[word] }
end
local declaring_type = system_type + Ct(level * (nesting * Cc "/" * level) ^ 0) / to_glob

local types = (token "[" * Cg(Ct(wild_name) / to_glob, "assembly") * token "]") ^ -1 * Cg(declaring_type, "type")

-- Braces stand in no name unless it is quoted, so no printed name reads as a condition.
---@param verbs any
---@param field string
local function conditions(verbs, field)
  local text = C(Ct(types)) / function(matched)
    return (matched:gsub("%s+$", ""))
  end
  local condition = Ct(Cg(verbs, "verb") * S " \t" * space * Cg(text, "text"))
  return (token "{" * Cg(Ct(separated(condition)), field) * token "}") ^ -1
end

local parameter = C(P "..." + "*") * space * #S ",)" + type_in_signature
local member = Cg(Ct(wild_name) / to_glob, "member")
  * Cg(arity, "arity") ^ -1
  * (token "(" * Cg(Ct(separated(parameter) ^ -1), "parameters") * token ")") ^ -1
  * (token ":" * Cg(type_in_signature, "result")) ^ -1
  * (token "#" * Cg(R "09" ^ 1 / tonumber, "ordinal") * space) ^ -1
  * conditions(P "has", "member_conditions")

local selector = types
  * conditions(P "has" + "is", "type_conditions")
  * (Cg(lpeg.Cp(), "member_at") * token "::" * member) ^ -1

---@param pattern any
---@return fun(text: string): pgolua.SelectorSyntax?, string?
local function parser(pattern)
  pattern = space * Ct(pattern) * -1
  return function(text)
    farthest = 1
    local has_fit, syntax = pcall(pattern.match, pattern, text)
    if not has_fit then
      return nil, ('"%s...": %s'):format(text:sub(1, 60), grammar.TOO_DEEP)
    elseif syntax then
      return syntax
    end
    local rest = text:sub(farthest)
    local place = rest == "" and "it ends too early" or ('column %d, at "%s", was not expected'):format(farthest, rest)
    return nil, ('"%s" is not a selector such as "Ns.Type::Method(int)": %s'):format(text, place)
  end
end

grammar.selector = parser(selector)
---The part after "::" alone.
grammar.member = parser(member)

return grammar
