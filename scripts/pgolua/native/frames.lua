-- Prints the answer for each address as it comes, as text or as one JSON object, so that none is kept.
local escape = require "pgolua.report.escape"
local il_text = require("pgolua.native.dump").il
local json = require("pgolua.core").json

local KEYS =
  { "rva", "token", "il_offset", "marker", "method", "assembly", "file", "line", "column", "native_offset", "tier" }

---@class pgolua.FramePrinter
---@field private symbolizer pgolua.Symbolizer
---@field private is_json boolean
---@field private base integer
---@field private back integer
---@field private endings table<pgolua.IlOffset, string> of an image's frames that have no source line
---@field private count integer
---@field private texts table<pgolua.Symbol, string>
---@field private image? pgolua.Code the code, if it is an image's and is printed as text
---@field private names table<integer, string> of an image's bodies, by number
---@field private with_lines table<integer, pgolua.Method> the methods of those that have a PDB
local Printer = {}
Printer.__index = Printer

---@param il_offset pgolua.IlOffset
---@param source string
---@return string
local function ending(il_offset, source)
  return (" %s%s (inlining unknown)\n"):format(il_text(il_offset), source)
end

---@param endings table<pgolua.IlOffset, string>
---@param il_offset pgolua.IlOffset
local function add_ending(endings, il_offset)
  endings[il_offset] = ending(il_offset, "")
  return endings[il_offset]
end

---@param symbolizer pgolua.Symbolizer
---@param format "text"|"json"
---@param base integer where the code was loaded
---@param back integer how many bytes before each address to look
---@return pgolua.FramePrinter
function Printer.new(symbolizer, format, base, back)
  local self = { symbolizer = symbolizer, is_json = format == "json", back = back, count = 0, names = {} }
  self.base, self.endings = base, setmetatable({}, { __index = add_ending })
  self.texts, self.with_lines = setmetatable({}, { __mode = "k" }), {}
  self.image = format ~= "json" and symbolizer.code.image and symbolizer.code or nil
  return setmetatable(self, Printer)
end

---@param symbol pgolua.Symbol
---@return string
local function text_of(symbol)
  local text
  for _, location in ipairs(symbol.chain) do
    local source = location.file and (" at %s:%d"):format(location.file, location.line) or ""
    local line = escape.printable(location.method.name .. " " .. il_text(location.il_offset) .. source)
    text = text and text .. "\n  inlined into " .. line or line
  end
  return text .. (symbol.knows_inlining and "\n" or " (inlining unknown)\n")
end

---As in .NET's own stack traces, a marker has IL offset 0.
---@param location pgolua.Location
---@return table
local function data_of(location)
  local method, il_offset = location.method, location.il_offset
  local marker = type(il_offset) == "string" and il_offset or nil
  return json.object({
    token = method.token,
    il_offset = not marker and il_offset or marker ~= "unknown" and 0 or nil,
    marker = marker,
    method = method.name,
    assembly = method.assembly,
    file = location.file,
    line = location.line,
    column = location.column,
  }, KEYS)
end

---@param address integer
---@param symbol? pgolua.Symbol
---@param offset integer
---@return table
local function frame_of(address, symbol, offset)
  if not symbol then
    local null = require("pgolua.core").null
    return json.object({ rva = address, token = null, il_offset = null, method = null }, KEYS)
  end
  local frame, callers = data_of(symbol.chain[1]), {}
  for index = 2, #symbol.chain do
    callers[index - 1] = data_of(symbol.chain[index])
  end
  frame.rva, frame.native_offset, frame.tier = address, offset, symbol.body.tier
  frame.inlined_into = symbol.knows_inlining and callers or "unknown"
  return frame
end

---@private
---@param number integer of a body in an image
---@return string name
function Printer:learn_body(number)
  local method = self.image:body(number).method
  local definition = method.definition
  self.names[number] = escape.printable(method.name)
  self.with_lines[number] = definition and self.symbolizer.lines:of(definition.module) and definition or nil
  return self.names[number]
end

---@private
---@param method pgolua.Method
---@param il_offset pgolua.IlOffset
---@return string
function Printer:ending_with_line(method, il_offset)
  local offset = il_offset == "prolog" and 0 or tonumber(il_offset) --[[@as integer?]]
  local file, line
  if offset then
    file, line = self.symbolizer.lines:find(method, offset)
  end
  return ending(il_offset, file and (" at %s:%d"):format(escape.printable(file), line) or "")
end

---An image has no inline chains, so a frame is its body's name and an IL offset. That needs no symbol, and no new
---string but the address.
---@private
---@param addresses integer[]
function Printer:print_in_image(addresses)
  local image, names, with_lines, endings = assert(self.image), self.names, self.with_lines, self.endings
  local lookup, base, back, parts, count = image.lookup, self.base, self.back, {}, 0
  for index = 1, #addresses do
    local address = addresses[index] - base
    local number, _, il_offset = lookup(image, address - back)
    local name, rest = "??", "\n"
    if number then
      name = names[number] or self:learn_body(number)
      rest = with_lines[number] and self:ending_with_line(with_lines[number], il_offset) or endings[il_offset]
    end
    parts[count + 1], parts[count + 2], parts[count + 3], count = ("0x%X "):format(address), name, rest, count + 3
  end
  io.write(table.concat(parts))
end

---@param addresses integer[]
function Printer:print_all(addresses)
  if self.image then
    return self:print_in_image(addresses)
  end
  for _, address in ipairs(addresses) do
    self:print(address - self.base)
  end
end

---@private
---@param address integer
function Printer:print(address)
  local symbol, offset = self.symbolizer:find(address - self.back)
  self.count = self.count + 1
  if self.is_json then
    local text = escape.json(frame_of(address, symbol, offset)):gsub("\n", "\n    ")
    io.write(self.count == 1 and '{\n  "frames": [\n    ' or ",\n    ", text)
    return
  end
  local text = symbol and self.texts[symbol]
  if symbol and not text then
    text = text_of(symbol)
    self.texts[symbol] = text
  end
  io.write(("0x%X "):format(address), text or "??\n")
end

function Printer:finish()
  if self.is_json then
    io.write(self.count == 0 and '{\n  "frames": []\n}\n' or "\n  ]\n}\n")
  end
end

return Printer
