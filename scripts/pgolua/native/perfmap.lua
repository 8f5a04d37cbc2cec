-- crossgen2's perf map, version 1 (NAME.ni.r2rmap): writing one for an image, reading one, and checking one.
local lpeg = require "lpeg"
local paths = require "pgolua.internal.files.paths"
local text_file = require "pgolua.internal.files.text_file"

local perfmap = {}

---@class pgolua.PerfMap
---@field signature string 32 hex digits, in upper case
---@field version integer
---@field os integer 1 Windows, 2 Linux, 3 macOS, 4 FreeBSD, 5 NetBSD, 6 SunOS
---@field architecture integer 2 arm64, 3 x64
---@field abi integer
---@field methods {rva: integer, size: integer, name: string}[]
---@field image? string the path of its source
---@field output? string where it was saved

local VERSION, SIZE_LIMIT = 1, 512 << 20
local NO_NAME = "%s: cannot name the code at 0x%X: its signature is damaged, or an assembly that it was compiled with "
  .. "is missing or is another build; name its folder with --reference"
-- Header lines have RVAs that count down from the highest, and more may follow these.
local HEADER, FIRST_HEADER_RVA, LAST_HEADER_RVA =
  { "signature", "version", "os", "architecture", "abi" }, 0xFFFFFFFF, 0xFFFFFF00

---@param bytes string
local function to_hex(bytes)
  return ("%02X"):rep(#bytes):format(bytes:byte(1, -1))
end

---The name that crossgen2 gives an image's perf map.
---@param code pgolua.Code
---@return string
function perfmap.file_name(code)
  return paths.stem(code.path) .. ".ni.r2rmap"
end

---The perf map of an image.
---@param code pgolua.Code
---@return pgolua.PerfMap
function perfmap.of(code)
  local header, methods = code:perfmap_header(), {}
  for body in code:bodies() do
    local name = code:perfmap_name(body.number) or error(NO_NAME:format(code.path, body.address), 0)
    methods[body.number] = { rva = body.address, size = body.size, name = name }
  end
  local signature = to_hex(header.signature)
  return {
    signature = signature,
    version = VERSION,
    os = header.os,
    architecture = header.architecture,
    abi = header.abi,
    methods = methods,
  }
end

---@param map pgolua.PerfMap
---@return string
function perfmap.format(map)
  local lines = {}
  for index, field in ipairs(HEADER) do
    lines[index] = ("%08X 00 %s\n"):format(FIRST_HEADER_RVA + 1 - index, map[field])
  end
  for _, method in ipairs(map.methods) do
    lines[#lines + 1] = ("%08X %02X %s\n"):format(method.rva, method.size, (method.name:gsub("[\r\n]", " ")))
  end
  return table.concat(lines)
end

local LINE
do
  local P, S, R, C = lpeg.P, lpeg.S, lpeg.R, lpeg.C
  local space, digit = S " \t", R("09", "af", "AF")
  local line_end = P "\r\n" + S "\r\n" + P(-1)
  local hex = digit * digit ^ -7 / function(digits)
    return tonumber(digits, 16)
  end
  local word = (1 - S " \t\r\n") ^ 1
  local record = hex * space ^ 1 * hex * space ^ 1 * C(word * (space ^ 1 * word) ^ 0)
  -- The fields of a line, unless it is blank, and then the position after it.
  LINE = space ^ 0 * record ^ -1 * space ^ 0 * line_end * lpeg.Cp()
end

---@param map table
---@param field string
---@param text string
---@return string? problem
local function set_header(map, field, text)
  if map[field] then
    return ("the %s is given twice"):format(field)
  elseif field == "signature" then
    map.signature = #text == 32 and text:upper():match "^%x+$"
    return not map.signature and "the signature is not 32 hex digits" or nil
  end
  map[field] = text:find "^%d+$" and math.tointeger(tonumber(text))
  if field == "version" and map.version and map.version ~= VERSION then
    return ("perf map version %s is not supported, only %d"):format(text, VERSION)
  end
  return not map[field] and ("the %s is not a number"):format(field) or nil
end

---@param text string
---@param path string for messages
---@return pgolua.PerfMap
function perfmap.parse(text, path)
  local map, at, number = { methods = {} }, 1, 0
  while at <= #text do
    local rva, size, name, after = LINE:match(text, at)
    local problem = not rva and "expected an RVA and a length in hex, and a name" or nil
    local field = after and HEADER[FIRST_HEADER_RVA + 1 - rva]
    if field then
      problem = set_header(map, field, name)
    elseif after and rva < LAST_HEADER_RVA then
      table.insert(map.methods, { rva = rva, size = size, name = name })
    end
    at, number = after or rva, number + 1
    if problem then
      error(("%s:%d: %s"):format(path, number, problem), 0)
    end
  end
  for _, field in ipairs(HEADER) do
    if not map[field] then
      error(("%s: not a version 1 perf map: its header gives no %s"):format(path, field), 0)
    end
  end
  return map
end

---@param path string
---@return pgolua.PerfMap
function perfmap.read(path)
  return perfmap.parse(text_file.read(path, SIZE_LIMIT), path)
end

---Whether a map belongs to an image, by the signature in its debug directory or, where crossgen2 wrote no map and so
---stored none, by the one that it would have. The code must then start where the map says.
---@param map pgolua.PerfMap
---@param code pgolua.Code
---@return boolean
---@return string? problem
function perfmap.verify(map, code)
  local header = code:perfmap_header()
  local signature = to_hex(header.stored_signature or header.signature)
  if map.signature ~= signature then
    return false, ("its signature is %s, and that of %s is %s"):format(map.signature, code.path, signature)
  elseif map.os ~= header.os or map.architecture ~= header.architecture or map.abi ~= header.abi then
    return false, ("its OS, architecture or ABI is not that of %s"):format(code.path)
  end
  -- The signature covers the IL and the target, but not the compiler's version or options.
  for _, method in ipairs(map.methods) do
    local number, offset = code:lookup(method.rva)
    if not number or (offset ~= 0 and offset ~= code:body(number).size) then
      return false, ("the signature matches, but no method of %s starts at 0x%X"):format(code.path, method.rva)
    end
  end
  if #map.methods < code.count then
    return false,
      ("the signature matches, but it lists %d of the %d methods in %s"):format(#map.methods, code.count, code.path)
  end
  return true
end

return perfmap
