-- Reads and patches the bytes of a PE file, for shapes that no compiler or assembler emits (ECMA-335 II.24, II.25).
-- Offsets count from zero.
local files = require "support.files"

local Image = {}
Image.__index = Image

local DIRECTORIES = { resources = 2, exceptions = 3, certificate = 4, debug = 6, cli = 14 }
local CLI_FIELDS = { metadata = 8, flags = 16, entry_point = 20, resources = 24, strong_name = 32, native_header = 64 }
local PE32_PLUS, SECTION_HEADER_SIZE, DEBUG_ENTRY_SIZE = 0x20B, 40, 28

-- Row sizes hold only while every index is two bytes wide, as in small fixtures.
-- stylua: ignore
local TABLES = {
  { "Module", 0x00, 10 }, { "TypeRef", 0x01, 6 }, { "TypeDef", 0x02, 14 }, { "FieldPtr", 0x03, 2 },
  { "Field", 0x04, 6 }, { "MethodPtr", 0x05, 2 }, { "MethodDef", 0x06, 14 }, { "ParamPtr", 0x07, 2 },
  { "Param", 0x08, 6 }, { "InterfaceImpl", 0x09, 4 }, { "MemberRef", 0x0A, 6 }, { "Constant", 0x0B, 6 },
  { "CustomAttribute", 0x0C, 6 }, { "ClassLayout", 0x0F, 8 }, { "StandAloneSig", 0x11, 2 },
  { "PropertyMap", 0x15, 4 }, { "Property", 0x17, 6 }, { "MethodSemantics", 0x18, 6 }, { "TypeSpec", 0x1B, 2 },
  { "FieldRVA", 0x1D, 6 }, { "EncLog", 0x1E, 8 }, { "EncMap", 0x1F, 4 },
}
local PRESENT_MASK_OFFSET, ROW_COUNTS_OFFSET = 8, 24

local function align(size, unit)
  return (size + unit - 1) // unit * unit
end

local function pad(bytes, unit)
  return bytes .. ("\0"):rep(align(#bytes, unit) - #bytes)
end

function Image.read(path)
  local self = setmetatable({ bytes = files.read(path) }, Image)
  self.coff = self:get("I4", 0x3C) + 4
  self.optional = self.coff + 20
  return self
end

function Image:write(path)
  return files.write(path, self.bytes)
end

function Image:get(format, offset)
  return (string.unpack("<" .. format, self.bytes, offset + 1))
end

function Image:set(format, offset, ...)
  local packed = string.pack("<" .. format, ...)
  self.bytes = self.bytes:sub(1, offset) .. packed .. self.bytes:sub(offset + #packed + 1)
end

function Image:machine()
  return self:get("I2", self.coff)
end

---The offset of a data directory's RVA, which its size follows.
function Image:directory(name)
  return self.optional + (self:get("I2", self.optional) == PE32_PLUS and 112 or 96) + 8 * DIRECTORIES[name]
end

function Image:sections()
  local sections = {}
  for index = 1, self:get("I2", self.coff + 2) do
    local header = self.optional + self:get("I2", self.coff + 16) + (index - 1) * SECTION_HEADER_SIZE
    local _, rva, size, offset = string.unpack("<I4I4I4I4", self.bytes, header + 8 + 1)
    sections[index] = { header = header, rva = rva, size = size, offset = offset }
  end
  return sections
end

---The file offset of the RVA stored at an offset.
function Image:follow(offset)
  local rva = self:get("I4", offset)
  for _, section in ipairs(self:sections()) do
    if rva >= section.rva and rva < section.rva + section.size then
      return rva - section.rva + section.offset
    end
  end
  error(("RVA 0x%x is in no section"):format(rva))
end

---The offset of a field of the CLI header.
function Image:cli(field)
  return self:follow(self:directory "cli") + CLI_FIELDS[field]
end

function Image:has_native_code()
  return self:get("I4", self:cli "native_header") ~= 0
end

---The offset of the debug directory's first entry of a type, if there is one.
function Image:debug_entry(type)
  local directory = self:directory "debug"
  for start = 0, self:get("I4", directory + 4) - 1, DEBUG_ENTRY_SIZE do
    if self:get("I4", self:follow(directory) + start + 12) == type then
      return self:follow(directory) + start
    end
  end
end

---The metadata streams, in order and by name, each with its `name`, `offset` and `bytes`.
function Image:streams()
  local root = self:follow(self:cli "metadata")
  local position = root + 16 + self:get("I4", root + 12) + 4
  local streams = { preamble = self.bytes:sub(root + 1, position) }
  for index = 1, self:get("I2", position - 2) do
    local offset, size, name = string.unpack("<I4I4z", self.bytes, position + 1)
    streams[index] = { name = name, offset = root + offset, bytes = self:get("c" .. size, root + offset) }
    streams[name] = streams[index]
    position = position + 8 + align(#name + 1, 4)
  end
  return streams
end

function Image:mvid()
  return self:streams()["#GUID"].bytes:sub(1, 16)
end

-- Where a table's row count and rows are, or would be, in the tables stream.
local function locate(stream, wanted)
  local present = string.unpack("<I8", stream, PRESENT_MASK_OFFSET + 1)
  local count_at, rows_at, counted = ROW_COUNTS_OFFSET, ROW_COUNTS_OFFSET, 0
  for bit = 0, 63 do
    rows_at = rows_at + 4 * (present >> bit & 1)
  end
  for _, entry in ipairs(TABLES) do
    local name, bit, row_size = entry[1], 1 << entry[2], entry[3]
    if name == wanted then
      assert(present & (bit - 1) == present & counted, "a table before " .. name .. " has no known size")
      return count_at, rows_at, row_size, bit
    elseif present & bit ~= 0 then
      rows_at, count_at = rows_at + row_size * string.unpack("<I4", stream, count_at + 1), count_at + 4
    end
    counted = counted | bit
  end
  error("unknown table " .. wanted)
end

---The offset of a row, counted from 1, and that of its table's row count.
function Image:row(table_name, row)
  local stream = self:streams()[1]
  local count_at, rows_at, row_size = locate(stream.bytes, table_name)
  return stream.offset + rows_at + (row - 1) * row_size, stream.offset + count_at
end

-- Returns the RVA of the bytes, which join the last section.
local function append(self, bytes)
  local sections = self:sections()
  local last = sections[#sections]
  local added = pad(bytes, self:get("I4", self.optional + 36))
  self.bytes = self.bytes:sub(1, last.offset + last.size) .. added
  self:set("I4I4I4", last.header + 8, last.size + #added, last.rva, last.size + #added)
  self:set("I4", self.optional + 56, align(last.rva + last.size + #added, self:get("I4", self.optional + 32)))
  return last.rva + last.size
end

local function replace_metadata(self, streams)
  local start, headers, contents = #streams.preamble, "", ""
  for _, stream in ipairs(streams) do
    start = start + 8 + align(#stream.name + 1, 4)
  end
  for _, stream in ipairs(streams) do
    local bytes = pad(stream.bytes, 4)
    headers = headers .. string.pack("<I4I4", start + #contents, #bytes) .. pad(stream.name .. "\0", 4)
    contents = contents .. bytes
  end
  local metadata = streams.preamble .. headers .. contents
  self:set("I4I4", self:cli "metadata", append(self, metadata), #metadata)
end

---Adds a table that only the uncompressed `#-` stream may hold, and renames the stream so.
function Image:add_table(name, rows)
  local streams = self:streams()
  local old = streams[1].bytes
  local count_at, rows_at, row_size, bit = locate(old, name)
  streams[1].name = "#-"
  streams[1].bytes = table.concat {
    old:sub(1, PRESENT_MASK_OFFSET),
    string.pack("<I8", string.unpack("<I8", old, PRESENT_MASK_OFFSET + 1) | bit),
    old:sub(PRESENT_MASK_OFFSET + 8 + 1, count_at),
    string.pack("<I4", #rows // row_size),
    old:sub(count_at + 1, rows_at),
    rows,
    old:sub(rows_at + 1),
  }
  replace_metadata(self, streams)
end

return Image
