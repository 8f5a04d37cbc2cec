-- From an address to its method, IL offset, inline chain and source line.
local SourceLines = require "pgolua.internal.source_lines"
local print_warning = require("pgolua.internal.text.messages").warn

---@class pgolua.Location
---@field method pgolua.CompiledMethod
---@field il_offset pgolua.IlOffset
---@field file? string
---@field line? integer
---@field column? integer

---All the addresses that one entry of a map covers may share one of these, so do not change it.
---@class pgolua.Symbol
---@field code pgolua.Code
---@field body pgolua.CompiledBody
---@field chain pgolua.Location[] the innermost method, then each that it was inlined into
---@field knows_inlining boolean if not, the chain has the compiled method alone, and an inlined body counts as its call

---@class pgolua.KnownBody
---@field body pgolua.CompiledBody
---@field map? pgolua.McMap
---@field symbols table<integer, pgolua.Symbol> by node and IL offset

---Finds what lies at addresses in some compiled code.
---@class pgolua.Symbolizer
---@field code pgolua.Code
---@field pdb string[] private to this folder
---@field warn fun(message: string) private to this folder
---@field lines pgolua.SourceLines private to this folder
---@field private known table<integer, pgolua.KnownBody> by number
---@field private known_count integer
local Symbolizer = {}
Symbolizer.__index = Symbolizer

---@class pgolua.SymbolizerOptions
---@field pdb? string[] PDB files, or folders of them, to try before the one beside an assembly
---@field warn? fun(message: string) by default, warnings go to stderr

-- Past this many symbols, all are forgotten.
local MOST_KNOWN = 1 << 16
local MARKER_KEYS = { none = 1, prolog = 2, epilog = 3, unknown = 4 }

---@param code pgolua.Code
---@param options? pgolua.SymbolizerOptions
---@return pgolua.Symbolizer
function Symbolizer.new(code, options)
  options = options or {}
  local pdb, warn = options.pdb or {}, options.warn or print_warning
  local image = code.image
  local lines = SourceLines.new(warn, pdb, image and not image.composite and image.modules[1] or nil)
  return setmetatable({ code = code, pdb = pdb, warn = warn, lines = lines, known = {}, known_count = 0 }, Symbolizer)
end

---A prolog has the method's first line. An epilog, and code with no mapping, have none.
---@private
---@param location pgolua.Location
function Symbolizer:add_line(location)
  local method = location.method.definition
  local il_offset = location.il_offset == "prolog" and 0 or location.il_offset
  if method and type(il_offset) == "number" then
    location.file, location.line, location.column = self.lines:find(method, il_offset)
  end
end

---@private
---@param known pgolua.KnownBody
---@param offset integer
---@param il_offset pgolua.IlOffset
---@return pgolua.Symbol
function Symbolizer:describe(known, offset, il_offset)
  local map = known.map
  local chain = map and map:chain_at(offset) --[[@as pgolua.Location[]?]]
  chain = chain or { { method = known.body.method, il_offset = il_offset } }
  for _, location in ipairs(chain) do
    self:add_line(location)
  end
  return { code = self.code, body = known.body, chain = chain, knows_inlining = map ~= nil and map.records.inlining }
end

---The method, IL offset, inline chain and source line of an address.
---@param address integer a return address less one, or any other as it is
---@return pgolua.Symbol? symbol nil when no body holds the address
---@return integer offset in the body
function Symbolizer:find(address)
  local number, offset, il_offset, node = self.code:lookup(address)
  if not number then
    return nil, 0
  end
  local key = node << 32 | (MARKER_KEYS[il_offset] and -MARKER_KEYS[il_offset] or il_offset) & 0xFFFFFFFF
  if self.known_count >= MOST_KNOWN then
    self.known, self.known_count = {}, 0
  end
  local known = self.known[number]
  if not known then
    -- An image has no inline trees, so there is no need to copy its map.
    known =
      { body = self.code:body(number), map = self.code.kind == "jit" and self.code:map(number) or nil, symbols = {} }
    self.known[number] = known
  end
  if not known.symbols[key] then
    known.symbols[key], self.known_count = self:describe(known, offset, il_offset), self.known_count + 1
  end
  return known.symbols[key], offset
end

---@class pgolua.AddressOptions
---@field base? integer where the image was loaded; the addresses are then the process's
---@field return_addresses? boolean look each up one byte back, in the call that it follows

---@param addresses integer[]|pgolua.AddressStream
---@param visit fun(addresses: integer[])
local function each_run(addresses, visit)
  if addresses.is_perf_script ~= nil then
    return require("pgolua.native.stdin").each_run(addresses, visit)
  end
  visit(addresses)
end

---Prints what lies at each address to stdout, as soon as it is read.
---@param addresses integer[]|pgolua.AddressStream
---@param format? "text"|"json" text by default
---@param options? pgolua.AddressOptions
function Symbolizer:print_frames(addresses, format, options)
  options = options or {}
  local base, back = options.base or 0, options.return_addresses and 1 or 0
  local printer = require("pgolua.native.frames").new(self, format or "text", base, back)
  each_run(addresses, function(run)
    printer:print_all(run)
  end)
  printer:finish()
end

---Counts each address as one sample. For the output of `perf script`, use `native.process`.
---@param addresses integer[]|pgolua.AddressStream
---@param options? pgolua.AddressOptions
---@return pgolua.Samples
function Symbolizer:sample(addresses, options)
  options = options or {}
  local read = { self.code.path, table.unpack(self.pdb) }
  for _, module in ipairs(self.code.image and self.code.image.modules or {}) do
    read[#read + 1] = module.path
  end
  local samples = require("pgolua.native.samples").new(self.warn, self.code.path, read)
  local shift = (options.base or 0) + (options.return_addresses and 1 or 0)
  each_run(addresses, function(run)
    for _, address in ipairs(run) do
      samples:add { self:find(address - shift) or "[unknown]" }
    end
  end)
  return samples
end

return Symbolizer
