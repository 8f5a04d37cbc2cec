-- Reads what `perf script` prints, a line at a time, into stacks of addresses in some compiled code.
-- In a call chain perf prints an offset in the mapped file. Without one it prints the address in the process, which
-- means something only with the mapping, from --show-mmap-events, or a base.
local paths = require "pgolua.internal.files.paths"

---A frame is an address to look up, or the name of a place in other code. The leaf comes first.
---@alias pgolua.Stack (integer|string)[]

---@class pgolua.PerfScript
---@field unplaced integer frames in the image whose address could not be placed in it
---@field private code pgolua.Code
---@field private file_name? string of the image
---@field private base? integer
---@field private visit fun(stack: pgolua.Stack)
---@field private mappings {process?: string, start: integer, size: integer, offset: integer}[]
---@field private process? string of the sample being read
---@field private stack? pgolua.Stack the call chain being read
local PerfScript = {}
PerfScript.__index = PerfScript

local LARGEST_FILE = 1 << 31
-- Anchors and frontiers keep these patterns from being tried again at each byte of a long line.
local MAPPING = "^PERF_RECORD_MMAP2? (%-?%d+)/%-?%d+: %[0x(%x+)%(0x(%x+)%) @ 0x?(%x*)%f[%W][^%]]*%]: %S+ (.*)"
local PROCESS = "%f[%d](%d+)%f[%D]/?%d*%f[%s]%s+"

---Whether the first line that is not blank looks like perf's.
---@param line string
---@return boolean
function PerfScript.starts(line)
  return (line:find "^#" or line:find "%S:%s" or line:find "[:)]%s*$") ~= nil
end

---@param code pgolua.Code
---@param base? integer where the image was loaded
---@param visit fun(stack: pgolua.Stack)
---@return pgolua.PerfScript
function PerfScript.new(code, base, visit)
  local file_name = code.image and paths.name(code.path)
  return setmetatable(
    { code = code, file_name = file_name, base = base, visit = visit, mappings = {}, unplaced = 0 },
    PerfScript
  )
end

---@private
---@param path string as perf prints it
---@return boolean
function PerfScript:is_image(path)
  return paths.name((path:gsub(" %(deleted%)$", ""))) == self.file_name
end

---@private
---@param address integer as perf prints it
---@return integer? rva
function PerfScript:place(address)
  if math.ult(address, LARGEST_FILE) then
    return self.code:rva_of(address)
  end
  local found
  for _, mapping in ipairs(self.mappings) do
    local is_better = not found or found.process ~= self.process or mapping.process == self.process
    found = is_better and math.ult(address - mapping.start, mapping.size) and mapping or found
  end
  return found and self.code:rva_of(address - found.start + found.offset) or self.base and address - self.base
end

---@private
---@param digits string
---@param rest string the symbol and the file, where perf was asked for them
---@param is_leaf boolean
---@return integer|string
function PerfScript:frame(digits, rest, is_leaf)
  local backwards = (" " .. rest):reverse():match "^%b)( " -- the last brackets, which may hold others
  local file = backwards and rest:sub(-#backwards + 2, -2)
  local symbol = backwards and rest:sub(1, -#backwards - 1) or rest
  local path, file_offset = (file or ""):match "^(.*)%+0x(%x+)$"
  local address = tonumber(file_offset or digits, 16) --[[@as integer?]]
  file = path or file
  if self.file_name then
    local is_ours = file and self:is_image(file)
    address = (is_ours or not file and not math.ult(address or 0, LARGEST_FILE)) and self:place(address or 0) or nil
    self.unplaced = self.unplaced + (is_ours and not address and 1 or 0)
  else
    address = tonumber(digits, 16) --[[@as integer]]
  end
  -- A caller's frame is a return address, and its call lies before that.
  address = address and (is_leaf and address or address - 1)
  if address and self.code:lookup(address) then
    return address
  elseif symbol ~= "" and symbol ~= "[unknown]" then
    return (symbol:gsub("%+0x%x+$", ""))
  end
  return file and not file:find "^%[" and ("[%s]"):format(paths.name(file)) or file or "[unknown]"
end

---Ends the sample being read. Call it after the last line.
function PerfScript:flush()
  local stack = self.stack
  self.stack = nil
  if stack and #stack > 0 then
    self.visit(stack)
  end
end

---@private
---@param line string
function PerfScript:read_record(line)
  local process, start, size, offset, path = line:match(MAPPING, (line:find("PERF_RECORD_", 1, true)))
  if process and self:is_image(path) then
    local mapping = { process = process, start = tonumber(start, 16), size = tonumber(size, 16) }
    mapping.offset = tonumber("0" .. offset, 16)
    table.insert(self.mappings, mapping)
  end
end

---@param line string
function PerfScript:read(line)
  line = line:match "^.*%S" or ""
  local digits, rest = line:match "^%s+(%x+)%f[%s\0]%s*(.*)"
  -- The header of a sample has a time or an event, which ends in a colon. Its command may look like an address.
  local header = line:byte() ~= 9 and (line:match "^.*%S:%f[%s\0]")
  if digits and not header and (self.stack or line:byte() == 9) then
    self.stack = self.stack or {}
    table.insert(self.stack, self:frame(digits, rest, #self.stack == 0))
    return
  end
  self:flush()
  if line:find("PERF_RECORD_", 1, true) then
    return self:read_record(line)
  elseif line == "" or line:find "^#" then
    return
  elseif header then
    self.process = header:match(PROCESS .. "%[%d+%]") or header:match(PROCESS .. "%d+%.%d+:")
    digits, rest = line:match("^%s+(%x+)%f[%s\0]%s*(.*)", #header + 1)
  end
  if digits then
    self.visit { self:frame(digits, rest, true) }
  else
    self.stack = {}
  end
end

return PerfScript
