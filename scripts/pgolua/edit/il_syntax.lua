-- The syntax of a method body: what `inspect --il` prints, and also named labels and locals, comments, and ";" between
-- statements.
local lpeg = require "lpeg"
local patterns = require("pgolua.edit.syntax").patterns

local C, Cc, Cg, Cp, Ct, P, R, S = lpeg.C, lpeg.Cc, lpeg.Cg, lpeg.Cp, lpeg.Ct, lpeg.P, lpeg.R, lpeg.S
local space, token, word, type = patterns.space, patterns.token, patterns.word, patterns.type

---@class pgolua.Statement
---@field kind "label"|"instruction"|"local"|"region"|"uninitialized"
---@field at integer where it starts in the text
---@field [string] any

local il_syntax = {}

local OPCODES = require("pgolua.core").opcodes()
local ESCAPES = { n = 10, r = 13, t = 9, ["0"] = 0, ['"'] = 34, ["'"] = 39, ["\\"] = 92 }

local rest_of_line = (1 - S "\r\n") ^ 0
local gap = (patterns.blank + S "\r\n;" + "//" * rest_of_line) ^ 0
local ending = #(S "\r\n;" + "//" + -1)
local identifier = C((R("az", "AZ", "09", "\128\255") + "_" - patterns.blank) ^ 1) * space
local number = C((R("az", "AZ", "09") + S "+-.()") ^ 1) * space

---UTF-8 as UTF-16. Nil if it is not well formed.
---@param text string
---@return string?
function il_syntax.to_utf16(text)
  if not utf8.len(text) then
    return nil
  end
  local units = {}
  for _, code in utf8.codes(text) do
    local high, low = 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF)
    units[#units + 1] = code < 0x10000 and ("<I2"):pack(code) or ("<I2I2"):pack(high, low)
  end
  return table.concat(units)
end

local hex = R("09", "af", "AF")
local escape = "\\u" * C(hex * hex * hex * hex) * Cc(16) / tonumber + "\\" * (C(S "nrt0\"'\\") / ESCAPES)
local plain = lpeg.Cmt(C((1 - S '"\\\r\n') ^ 1), function(_, _, text)
  local utf16 = il_syntax.to_utf16(text)
  return utf16 ~= nil, utf16
end)
local literal = '"' * (Ct((Cc "<I2" * escape / string.pack + plain) ^ 0) / table.concat) * '"' * space

-- Each kind of operand, and how a message describes it.
local OPERANDS = {
  none = { Cc(false), "no operand" },
  int = { number, "a whole number" },
  byte = { number, "a whole number" },
  long = { number, "a whole number" },
  float = { number, "a number" },
  double = { number, "a number" },
  slot = { identifier, "a number or a name" },
  label = { identifier, "a label" },
  labels = { token "(" * Ct((identifier * (token "," * identifier) ^ 0) ^ -1) * token ")", "labels: (a, b)" },
  string = { literal, 'a string in UTF-8, between double quotes, with \\n \\r \\t \\0 \\" \\\\ or \\uXXXX as escapes' },
  method = { patterns.member, "a method such as Ns.Type::Name(int)" },
  field = { patterns.member, "a field such as Ns.Type::Name" },
  type = { type, "a type" },
  token = { patterns.member + type, "a type, a method or a field" },
  signature = { type, "a signature such as delegate*<int,void>" },
}
for _, operand in pairs(OPERANDS) do
  operand[1] = operand[1] * ending * Cp()
end

local function field(key, pattern)
  return Cg(pattern, key)
end

local function range(part)
  return field(part .. "_start", identifier) * token ".." * field(part .. "_end", identifier)
end

local function handler(name)
  return word(name) * field("handler", Cc(name))
end

local clause = handler "catch" * field("catch_type", type)
  + handler "filter" * field("filter_start", identifier) * word "handler"
  + handler "finally"
  + handler "fault"
local region = word "try" * range "try" * clause * range "handler"
local local_variable = word "local" * (field("name", identifier) * token ":" * -P ":") ^ -1 * field("type", type)

local function statement(kind, pattern)
  return Ct(field("kind", Cc(kind)) * pattern) * Cp()
end

local directive = statement("label", field("name", identifier) * ":" * -P ":")
  + statement("region", region * ending)
  + statement("uninitialized", word "locals" * word "uninitialized" * ending)
  + statement("local", local_variable * ending)
local mnemonic = C((R("az", "AZ", "09") + ".") ^ 1) * space * Cp()
-- What `inspect` prints around the instructions: the method's name first, and with --blocks a line for each block.
local skip = gap * (word "block" * "IL_" * rest_of_line * gap) ^ 0 * Cp()
local heading = P "\239\187\191" ^ -1 * gap * (patterns.member * ending) ^ -1 * Cp()

local FORMS = {
  try = '"try A..B catch Type C..D", with finally, fault or "filter F handler" in the place of catch',
  ["local"] = '"local name: type"',
  locals = '"locals uninitialized"',
}

---@param name string
local function explain_unknown(name)
  if FORMS[name] then
    return "write " .. FORMS[name]
  end
  local nearest, names = require "pgolua.internal.text.nearest", {}
  for known in pairs(OPCODES) do
    names[#names + 1] = known
  end
  table.sort(names)
  return "there is no such instruction" .. nearest.hint(nearest.choose(name, names))
end

---@param pattern any
---@param text string
---@param at integer
---@return any parsed
---@return integer after
local function match(pattern, text, at)
  local has_fit, parsed, after = pcall(pattern.match, pattern, text, at)
  if not has_fit then
    error(require("pgolua.internal.selector_grammar").TOO_DEEP, 0)
  end
  return parsed, after
end

---@param text string
---@param at integer
---@return pgolua.Statement, integer
local function read_statement(text, at)
  local parsed, after = match(directive, text, at)
  if parsed then
    return parsed, after
  end
  local name, start = mnemonic:match(text, at)
  name = (name or ""):lower()
  local opcode = OPCODES[name] or error(explain_unknown(name), 0)
  local operand = OPERANDS[opcode.operand]
  -- As ilasm allows, a prefix may share a line with its instruction.
  if opcode.operand == "none" and name:find "%.$" then
    return { kind = "instruction", opcode = opcode, name = name }, start
  end
  parsed, after = match(operand[1], text, start)
  if not after then
    error(("%s takes %s"):format(name, operand[2]), 0)
  end
  return { kind = "instruction", opcode = opcode, name = name, operand = parsed }, after
end

---@param text string
---@param place {at: integer} follows the reading, so that the caller can tell where an error lies
---@return pgolua.Statement[]
function il_syntax.read(text, place)
  local statements = {}
  place.at = skip:match(text, select(-1, heading:match(text)))
  while place.at <= #text do
    local parsed, after = read_statement(text, place.at)
    statements[#statements + 1], parsed.at = parsed, place.at
    place.at = skip:match(text, after)
  end
  return statements
end

return il_syntax
