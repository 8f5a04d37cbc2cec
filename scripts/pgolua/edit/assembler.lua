-- From IL text to a method's body. Names become tokens here, and the engine checks and encodes the result.
local il_syntax = require "pgolua.edit.il_syntax"
local members = require "pgolua.edit.members"
local signatures = require "pgolua.edit.signatures"
local types = require "pgolua.edit.types"

---@class pgolua.Assembler
---@field scope pgolua.Scope
---@field method integer
---@field at integer the place in the text that is being worked on
---@field labels table<string, integer> instructions, counted from 0
---@field local_names table<string|integer, integer>
---@field locals pgolua.TypeNode[]
---@field instructions pgolua.Statement[]
---@field regions pgolua.Statement[]
---@field init_locals boolean
local Assembler = {}
Assembler.__index = Assembler

local BOUNDS = { "try_start", "try_end", "filter_start", "handler_start", "handler_end" }

---@param text string
---@param least integer
---@param most integer
---@return integer
local function whole_number(text, least, most)
  local value = #(text:match "^[+-]?0[xX]0*(.*)" or "") <= 16 and tonumber(text)
  if math.type(value) ~= "integer" or value < least or value > most then
    error(("%s is not a whole number from %d to %d"):format(text, least, most), 0)
  end
  return value --[[@as integer]]
end

---@param text string
---@param is_single boolean
---@return integer bits
local function real_bits(text, is_single)
  local sign, magnitude = text:lower():match "^([+-]?)(.*)"
  local width, bits = is_single and 32 or 64, magnitude:match "^nan%((0x%x+)%)$"
  if bits then
    return whole_number(bits, math.mininteger, is_single and 0xFFFFFFFF or math.maxinteger)
  elseif magnitude == "nan" then
    bits = is_single and 0x7FC00000 or 0x7FF8000000000000
  else
    local value = (magnitude == "inf" or magnitude == "infinity") and math.huge
      or magnitude:find "^[%d.]" and tonumber(magnitude)
      or error(text .. " is not a number", 0)
    bits = (is_single and "<I4" or "<i8"):unpack((is_single and "<f" or "<d"):pack(value))
  end
  return bits | (sign == "-" and 1 << width - 1 or 0)
end

---@param name string
---@return integer
function Assembler:label(name)
  return self.labels[name] or error(('there is no label "%s"'):format(name), 0)
end

---@param name string
---@return integer
function Assembler:argument(name)
  local view = self.scope.view
  local first = view:signature(self.method).convention & signatures.HAS_THIS ~= 0 and 1 or 0
  for _, token in ipairs(view.tables:tokens("Param", self.method)) do
    local row = view.tables:row(token)
    if row.name == name then
      return row.sequence - 1 + first
    end
  end
  return name == "this" and first == 1 and 0 or error(('the method has no parameter "%s"'):format(name), 0)
end

---For each kind of operand, the number that the engine takes.
---@type table<string, fun(self: pgolua.Assembler, operand: any, statement: pgolua.Statement): integer|integer[]>
local OPERANDS = {
  none = function(_, _, statement)
    return statement.opcode.implied
  end,
  int = function(_, text)
    return (("<i4"):unpack(("<i8"):pack(whole_number(text, -0x80000000, 0xFFFFFFFF))))
  end,
  byte = function(_, text)
    return whole_number(text, 0, 0xFF)
  end,
  long = function(_, text)
    return text == tostring(math.mininteger) and math.mininteger or whole_number(text, math.mininteger, math.maxinteger)
  end,
  float = function(_, text)
    return real_bits(text, true)
  end,
  double = function(_, text)
    return real_bits(text, false)
  end,
  slot = function(self, text, statement)
    return text:find "^%d+$" and whole_number(text, 0, 0xFFFE)
      or statement.name:find "arg" and self:argument(text)
      or self.local_names[text]
      or error(('there is no local "%s"'):format(text), 0)
  end,
  label = Assembler.label,
  labels = function(self, names)
    return signatures.map_list(names, function(name)
      return self:label(name)
    end)
  end,
  string = function(self, utf16)
    local known = self.scope.view:memory "strings"
    known[utf16] = known[utf16] or self.scope.view.tables:add_string(utf16)
    return known[utf16]
  end,
  method = function(self, written, statement)
    if statement.name == "newobj" and written.name ~= ".ctor" then
      error("newobj takes a constructor, which is named .ctor", 0)
    end
    return members.token(self.scope, written, "MethodDef")
  end,
  field = function(self, written)
    return members.token(self.scope, written, "Field")
  end,
  type = function(self, node)
    return types.token(self.scope.view, types.bind(node, self.scope))
  end,
  token = function(self, written)
    return written.owner and members.token(self.scope, written)
      or types.token(self.scope.view, types.bind(written, self.scope))
  end,
  signature = function(self, node)
    local signature = types.bind(node, self.scope).signature or error("calli takes delegate*<...>", 0)
    local view = self.scope.view
    return view:intern("StandAloneSig", { signature = signatures.write(signature, types.source(view)) })
  end,
}

---@param statement pgolua.Statement
function Assembler:declare_local(statement)
  local name, node = statement.name, types.bind(statement.type, self.scope)
  if name and name:find "^%d+$" and tonumber(name) ~= #self.locals then
    error(("the next local is number %d"):format(#self.locals), 0)
  elseif self.local_names[name] then
    error(('there is a local "%s" already'):format(name), 0)
  elseif node == signatures.PRIMITIVES.void then
    error("a local cannot be void", 0)
  end
  signatures.write_type(node, types.source(self.scope.view)) -- so that a wrong name is reported at its own line
  self.local_names[name or #self.locals] = #self.locals
  table.insert(self.locals, node)
end

---@param statement pgolua.Statement
function Assembler:collect(statement)
  self.at = statement.at
  if statement.kind == "label" then
    local is_new = not self.labels[statement.name]
    self.labels[statement.name] = is_new and #self.instructions or error("the label is defined twice", 0)
  elseif statement.kind == "local" then
    self:declare_local(statement)
  elseif statement.kind == "uninitialized" then
    self.init_locals = false
  else
    table.insert(statement.kind == "region" and self.regions or self.instructions, statement)
  end
end

---`inspect` names the end of the body by its offset, at which no line stands.
---@param name string
function Assembler:is_past_the_end(name)
  local function offset_of(label)
    return tonumber(label:match "^IL_(%x+)$" or "", 16) or -1
  end
  for label in pairs(self.labels) do
    if offset_of(label) >= offset_of(name) then
      return false
    end
  end
  return offset_of(name) >= 0
end

---@param statement pgolua.Statement
---@return table
function Assembler:region(statement)
  self.at = statement.at
  local region = { kind = statement.handler }
  for _, bound in ipairs(BOUNDS) do
    local name = statement[bound]
    local is_end = name and not self.labels[name] and bound:find "_end$" and self:is_past_the_end(name)
    region[bound] = is_end and #self.instructions or name and self:label(name)
  end
  region.catch_type = statement.catch_type and OPERANDS.type(self, statement.catch_type, statement)
  return region
end

---@param text string
function Assembler:run(text)
  for _, statement in ipairs(il_syntax.read(text, self)) do
    self:collect(statement)
  end
  local view, body = self.scope.view, { instructions = {}, regions = {}, init_locals = self.init_locals }
  for index, statement in ipairs(self.instructions) do
    self.at = statement.at
    local operand = OPERANDS[statement.opcode.operand](self, statement.operand, statement)
    body.instructions[index] = { code = statement.opcode.code, operand = operand }
  end
  for index, statement in ipairs(self.regions) do
    body.regions[index] = self:region(statement)
  end
  local locals = { convention = signatures.LOCALS, parameters = self.locals }
  body.locals = self.locals[1] and signatures.write(locals, types.source(view))
  local fault = view.tables:set_body(self.method, body)
  if fault then
    self.at = (self.regions[fault.region] or self.instructions[fault.instruction] or self).at
    error(fault.cause:find "stack" and ("%s (depth %d)"):format(fault.cause, fault.depth) or fault.cause, 0)
  end
end

---Gives a method its body, or raises with the line at fault.
---@param view pgolua.View
---@param method integer
---@param text string
return function(view, method, text)
  local self = { scope = types.scope(view, method), method = method, at = 1, init_locals = true }
  self.labels, self.local_names, self.locals, self.instructions, self.regions = {}, {}, {}, {}, {}
  local is_valid, problem = pcall(Assembler.run, setmetatable(self, Assembler), text)
  if not is_valid then
    local line = select(2, text:sub(1, self.at - 1):gsub("\r\n?", "\n"):gsub("\n", "")) + 1
    local name = require("pgolua.edit.spelling").definition(view, method)
    error(("%s, IL line %d (%s): %s"):format(name, line, text:match("^[^\r\n;]*", self.at):sub(1, 200), problem), 0)
  end
end
