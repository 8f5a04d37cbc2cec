-- Gives an assembly that a spec declared a portable PDB, which holds no lines.
local paths = require "pgolua.internal.files.paths"

local symbols = {}

local CODEVIEW, EMBEDDED_PDB, DEBUG_DIRECTORY = 2, 17, 6
local GUID, STAMP = ("pgolua"):rep(3):sub(1, 16), 1

---A metadata root with two streams: the PDB's id, and no tables.
---@return string
local function empty_pdb()
  local id, tables = string.pack("<c16I4I4I8", GUID, STAMP, 0, 0), string.pack("<I4BBBBI8I8", 0, 2, 0, 0, 1, 0, 0)
  local root = string.pack("<c4I2I2I4I4c12I2I2", "BSJB", 1, 1, 0, 12, "PDB v1.0", 0, 2)
  local layout = "<I4I4c8I4I4c4"
  local start = #root + layout:packsize()
  return root .. layout:pack(start, #id, "#Pdb", start + #id, #tables, "#~") .. id .. tables
end

---@param image string
---@param offset integer from 0
---@return integer
local function read(image, offset)
  return (string.unpack("<I4", image, offset + 1))
end

---@param image string
---@param offset integer from 0
---@param number integer
---@return string
local function patch(image, offset, number)
  return image:sub(1, offset) .. string.pack("<I4", number) .. image:sub(offset + 5)
end

---Adds a debug directory at the end of the last section.
---@param image string
---@param entries {type: integer, minor: integer, data: string}[]
---@return string
local function with_debug_directory(image, entries)
  local header = read(image, 0x3C)
  local optional, sections = header + 24, read(image, header + 6) & 0xFFFF
  local last = optional + (read(image, header + 20) & 0xFFFF) + 40 * (sections - 1)
  local to_address, directory, data = read(image, last + 12) - read(image, last + 20), "", ""
  for _, entry in ipairs(entries) do
    local at = #image + 28 * #entries + #data
    directory = directory
      .. string.pack("<I4I4I2I2I4I4I4I4", 0, STAMP, 0x100, entry.minor, entry.type, #entry.data, at + to_address, at)
    data = data .. entry.data
  end
  local slot = optional + (read(image, optional) & 0xFFFF == 0x20B and 112 or 96) + 8 * DEBUG_DIRECTORY
  image = patch(patch(image, slot, #image + to_address), slot + 4, #directory) .. directory .. data
  image = image .. ("\0"):rep(-#image % read(image, optional + 36))
  local size, finish = #image - read(image, last + 20), #image + to_address
  image = patch(patch(image, last + 8, size), last + 16, size)
  return patch(image, optional + 56, finish + -finish % read(image, optional + 32))
end

---@param path string of the assembly
---@param place "file"|"embedded"
function symbols.add(path, place)
  if place ~= "file" and place ~= "embedded" then
    error(('the option symbols is "file" or "embedded", not %s'):format(place), 0)
  end
  local pdb, pdb_path = empty_pdb(), paths.with_extension(path, ".pdb")
  local entries =
    { { type = CODEVIEW, minor = 0x504D, data = string.pack("<c4c16I4z", "RSDS", GUID, 1, paths.name(pdb_path)) } }
  if place == "embedded" then
    -- One stored block is a valid deflate stream.
    local data = string.pack("<c4I4BI2I2", "MPDB", #pdb, 1, #pdb, ~#pdb & 0xFFFF) .. pdb
    entries[2] = { type = EMBEDDED_PDB, minor = 0x100, data = data }
  else
    paths.write(pdb_path, pdb)
  end
  paths.write(path, with_debug_directory(paths.read(path), entries))
end

return symbols
