-- Writes .nettrace files of version 6 by hand, laid out as `dotnet-trace collect-linux` does: compressed rows, threads
-- that are defined anew after each sequence point, and no versions in the types of event. The runtime's events are
-- those of support.nettrace.
local nettrace = require "support.nettrace"

local blocks = setmetatable({}, { __index = nettrace })
blocks.__index = blocks

local TRACE, EVENTS, TYPES, SEQUENCE_POINT, STACKS, THREADS, LABELS = 1, 2, 3, 4, 5, 6, 8
local NUMBER, TEXT = 21, 23
local OWN_EVENTS = {
  cpu = { "Universal.Events", 1, { "Value", NUMBER } },
  ProcessMapping = {
    "Universal.System",
    3,
    { "Id", NUMBER },
    { "StartAddress", NUMBER },
    { "EndAddress", NUMBER },
    { "FileOffset", NUMBER },
    { "FileName", TEXT },
    { "MetadataId", NUMBER },
  },
  ProcessSymbol = {
    "Universal.System",
    4,
    { "Id", NUMBER },
    { "MappingId", NUMBER },
    { "StartAddress", NUMBER },
    { "EndAddress", NUMBER },
    { "Name", TEXT },
  },
}

local function numbers(value, ...)
  if not value then
    return ""
  elseif value >> 7 == 0 then
    return string.char(value) .. numbers(...)
  end
  return string.char(value & 0x7F | 0x80) .. numbers(value >> 7, ...)
end
blocks.numbers = numbers

local function text(value)
  return numbers(#value) .. value
end

---`process` says whose the next events are. With `plain`, rows are not compressed.
---@param options? {plain?: boolean}
function blocks.new(options)
  local self = setmetatable({ types = {}, type_count = 0, time = 0, process = 42, pointer = "I8" }, blocks)
  self.bytes, self.plain = "Nettrace" .. string.pack("<I4I4I4", 0, 6, 0), options and options.plain
  local clock = string.pack("<" .. ("I2"):rep(8) .. "I8I8I4", 2026, 1, 4, 1, 0, 0, 0, 0, 0, 1000000000, 8)
  return self:block(TRACE, clock .. string.pack("<I4", 1) .. text "HardwareThreadCount" .. text "2")
end

function blocks:block(kind, data)
  self.bytes = self.bytes .. string.pack("<I3B", #data, kind) .. data
  return self
end

local function define(self, provider, id, name, fields)
  local key = provider .. id
  if not self.types[key] then
    self.type_count = self.type_count + 1
    self.types[key] = self.type_count
    local row = numbers(self.type_count) .. text(provider) .. numbers(id) .. text(name) .. string.pack("<I2", #fields)
    for _, field in ipairs(fields) do
      row = row .. string.pack("<s2", text(field[1]) .. string.char(field[2]))
    end
    self:block(TYPES, string.pack("<I2s2", 0, row .. string.pack("<s2", "\8\5")))
  end
  return self.types[key]
end

-- Each event has a sequence point of its own, and every process's thread has the index 1.
local function write(self, type_id, payload, row)
  self.time = self.time + 1
  self:block(SEQUENCE_POINT, string.pack("<I8I4I4", self.time, 1, 0))
  if row.addresses then
    local stack = string.pack("<" .. ("I8"):rep(#row.addresses), table.unpack(row.addresses))
    self:block(STACKS, string.pack("<I4I4s4", 1, 1, stack))
  end
  local thread = numbers(1) .. "\1" .. text "main" .. "\2" .. numbers(self.process) .. "\3" .. numbers(7)
  self:block(THREADS, string.pack("<s2s2", numbers(0) .. "\2\0\3\0", thread))
  self:block(LABELS, string.pack("<I4I4BB", 1, 1, 0x80 | 10, row.version or 0))
  local stack, sequence = row.addresses and 1 or 0, 1 + (row.lost or 0)
  local event = self.plain
      and string.pack(
        "<s4",
        string.pack("<I4I4I8I8I4I4I8I4s4", type_id, sequence, 1, 0, 0, stack, self.time, 1, payload)
      )
    or "\xDF" .. numbers(type_id, sequence - 1, 0, 0, 1, stack, self.time, 1, #payload) .. payload
  return self:block(EVENTS, string.pack("<I2I2I8I8", 20, self.plain and 0 or 1, self.time, self.time) .. event)
end

function blocks:event(provider, id, payload, row)
  return write(self, define(self, nettrace.PROVIDERS[provider], id, "Unknown", {}), payload, row or {})
end

local function own_event(self, name, payload, row)
  local event = OWN_EVENTS[name]
  return write(self, define(self, event[1], event[2], name, { table.unpack(event, 3) }), payload, row or {})
end

function blocks:mapping(path)
  return own_event(self, "ProcessMapping", numbers(1, 0x7000000, 0x8000000, 0) .. string.pack("<s2B", path, 0))
end

function blocks:symbol(address, size, name)
  return own_event(self, "ProcessSymbol", numbers(self.time, 1, address, address + size) .. string.pack("<s2", name))
end

---One event of the processor's sampler, whose weight is `times`.
function blocks:samples(addresses, options)
  return own_event(self, "cpu", numbers(options and options.times or 1), { addresses = addresses })
end

function blocks:contents()
  return self.bytes .. "\0\0\0\0"
end

return blocks
