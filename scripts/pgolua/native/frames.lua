-- Prints the answer for each address as it comes, as text or as one JSON object, so that none is kept.
local escape = require "pgolua.report.escape"
local il_text = require("pgolua.native.dump").il
local json = require("pgolua.core").json

local KEYS =
  { "rva", "token", "il_offset", "marker", "method", "assembly", "file", "line", "column", "native_offset", "tier" }

---@class pgolua.FramePrinter
---@field private symbolizer pgolua.Symbolizer
---@field private is_json boolean
---@field private back integer
---@field private count integer
---@field private texts table<pgolua.Symbol, string>
local Printer = {}
Printer.__index = Printer

---@param symbolizer pgolua.Symbolizer
---@param format "text"|"json"
---@param back integer how many bytes before each address to look
---@return pgolua.FramePrinter
function Printer.new(symbolizer, format, back)
  local texts = setmetatable({}, { __mode = "k" })
  return setmetatable(
    { symbolizer = symbolizer, is_json = format == "json", back = back, count = 0, texts = texts },
    Printer
  )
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
