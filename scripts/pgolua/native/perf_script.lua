-- Reads what `perf script` prints, a line at a time, into stacks of named frames.
-- In a call chain perf prints an offset in the mapped file. Without one it prints the address in the process, which
-- means something only with the mapping, from --show-mmap-events, or a base. JIT code is the other way round: the
-- runtime keeps it in a file in memory, and its offsets there must be turned back into addresses.
local JitMap = require "pgolua.native.jit_map"
local paths = require "pgolua.internal.files.paths"

---A frame is a symbol, or the name of a place in other code. The leaf comes first.
---@alias pgolua.Stack (pgolua.Symbol|string)[]

---@class pgolua.Mapping
---@field id string of its process
---@field path string
---@field start integer
---@field size integer
---@field offset integer

---@class pgolua.PerfScript
---@field unplaced table<string, true> the files with a frame that no mapping places
---@field is_ambiguous? boolean a frame was in the JIT code of one of several processes
---@field private process pgolua.Process
---@field private base? integer
---@field private visit fun(stack: pgolua.Stack)
---@field private mappings table<string, pgolua.Mapping[]> by path, and all under ""; the newest last
---@field private owners table<string, string> the process of each thread that a record has named
---@field private jit_owner? string|false the one process that has JIT code; false if several have
---@field private known table<string, table<string, pgolua.Symbol|string>> callers' frames, by process and line
---@field private known_count integer
---@field private id? string of the process of the sample being read
---@field private stack? pgolua.Stack the call chain being read
---@field private is_spaced? boolean a blank line came before its first frame, so none ends it
---@field private is_in_callers? boolean its next frame is a return address
local PerfScript = {}
PerfScript.__index = PerfScript

PerfScript.UNNAMED_JIT_CODE = "[JIT code]"

local JIT_FILE = "/memfd:doublemapper"
local LARGEST_FILE, LARGEST_JIT_FILE, MOST_KNOWN = 1 << 31, 1 << 41, 1 << 18
-- Anchors and frontiers keep these patterns from being tried again at each byte of a long line.
local MAPPING = "^PERF_RECORD_MMAP2? (%-?%d+)/(%-?%d+): %[0x(%x+)%(0x(%x+)%) @ 0x?(%x*)%f[%W][^%]]*%]: %S+ (.*)"
local TASK = "%f[%d](%d+)%f[%D](/?%d*)%f[%s]%s+"
-- What `-F +insnlen,+insn` adds, with colons that would pass for a header's.
local INSTRUCTION_SIZE, INSTRUCTION_BYTES = " ilen: %d+$", " insn:[ %x]*$"

---Whether the first line that is not blank looks like perf's.
---@param line string
---@return boolean
function PerfScript.starts(line)
  return (line:find "^#" or line:find "%S:%s" or line:find "[:)]%s*$") ~= nil
end

---@param process pgolua.Process
---@param base? integer where the input's own image was loaded
---@param visit fun(stack: pgolua.Stack)
---@return pgolua.PerfScript
function PerfScript.new(process, base, visit)
  local self = { process = process, base = base, visit = visit, mappings = { [""] = {} }, owners = {}, unplaced = {} }
  self.known, self.known_count = {}, 0
  return setmetatable(self, PerfScript)
end

---The newest mapping that holds a place, if possible of the sample's own process.
---@private
---@param path string "" for any file
---@param key "start"|"offset" whether the place is an address, or an offset in the file
---@param place integer
---@return pgolua.Mapping?
function PerfScript:mapping_at(path, key, place)
  local list, other = self.mappings[path] or {}, nil
  for index = #list, 1, -1 do
    local mapping = list[index]
    if math.ult(place - mapping[key], mapping.size) then
      if mapping.id == self.id or not self.id then
        return mapping
      end
      other = other or mapping
    end
  end
  return key == "start" and other or nil
end

---@private
---@param address integer as perf prints it
---@param file? string
---@param back integer
---@return pgolua.Symbol|string|nil
function PerfScript:find_jit_frame(address, file, back)
  if file == JIT_FILE and math.ult(address, LARGEST_JIT_FILE) then
    if not self.id and self.jit_owner == false then
      self.is_ambiguous = true
      return nil
    end
    local mapping = self:mapping_at(JIT_FILE, "offset", address)
    if not mapping then
      self.unplaced["JIT code"] = true
      return nil
    end
    address = address - mapping.offset + mapping.start
  end
  return self.process:in_jit_code(
    address - back,
    file and file:match "/perf%-(%d+)%.map$" or self.id or self.jit_owner or nil
  )
end

---@private
---@param address integer as perf prints it
---@param offset? integer in the file, where perf printed that too
---@param file? string
---@param back integer
---@return pgolua.Symbol|string|nil
function PerfScript:find_frame(address, offset, file, back)
  local process, is_address = self.process, not math.ult(address, LARGEST_FILE)
  if file and not process:knows(file) then
    -- A trace also has the addresses of precompiled code.
    local mapping = not is_address and process:is_traced() and self:mapping_at(file, "offset", address)
    address = mapping and address - mapping.offset + mapping.start or address
    return (mapping or is_address) and process:is_traced() and process:in_jit_code(address - back) or nil
  elseif file and (offset or not is_address) then
    return process:in_file(file, (offset or address) - back)
  end
  local mapping = is_address and self:mapping_at(file or "", "start", address)
  if mapping and process:knows(mapping.path) then
    return process:in_file(mapping.path, address - mapping.start + mapping.offset - back)
  end
  local found = not file and self:find_jit_frame(address, nil, back) or nil
  if not found and self.base and (not file or process:is_own(file)) then
    return (process:symbolizer():find(address - self.base - back))
  elseif file then
    self.unplaced[paths.name(file)] = true
  end
  return found
end

---@private
---@param digits string
---@param rest string the symbol and the file, where perf was asked for them
---@param is_exact boolean it is no return address
---@return pgolua.Symbol|string
function PerfScript:frame(digits, rest, is_exact)
  local backwards = (" " .. rest):reverse():match "^%b)( " -- the last brackets, which may hold others
  local place = backwards and rest:sub(-#backwards + 2, -2) or "[unknown]"
  local symbol = backwards and rest:sub(1, -#backwards - 1) or rest
  local path, offset = place:match "^(.*)%+0x(%x+)$"
  local file = place ~= "[unknown]" and (path or place):gsub(" %(deleted%)$", "") or nil
  local is_jit = file and (file == JIT_FILE or file == "//anon" or file:find "/perf%-%d+%.map$")
  -- A caller's frame is a return address, and its call lies before that.
  local address, back = tonumber(digits, 16), is_exact and 0 or 1
  local found = is_jit and self:find_jit_frame(address, file, back)
    or not is_jit and self:find_frame(address, offset and tonumber(offset, 16), file, back)
  if found then
    return found
  elseif symbol ~= "" and symbol ~= "[unknown]" then
    return JitMap.plain_name((symbol:gsub("%+0x%x+$", "")))
  end
  return is_jit and PerfScript.UNNAMED_JIT_CODE
    or file and not file:find "^%[" and ("[%s]"):format(paths.name(file))
    or file
    or "[unknown]"
end

---Ends the sample being read. Call it after the last line.
function PerfScript:flush()
  local stack = self.stack
  self.stack, self.is_spaced, self.is_in_callers = nil, nil, nil
  if stack and #stack > 0 then
    self.visit(stack)
  end
end

---@private
---@param mapping pgolua.Mapping
function PerfScript:add_mapping(mapping)
  local list = self.mappings[mapping.path] or {}
  self.mappings[mapping.path] = list
  for _, other in ipairs(list) do
    if other.id == mapping.id and other.start == mapping.start and other.offset == mapping.offset then
      other.size = math.max(other.size, mapping.size) -- perf reports a mapping again each time that it grows
      return
    elseif
      other.id == mapping.id
      and other.offset < mapping.offset + mapping.size
      and mapping.offset < other.offset + other.size
    then
      self.known = {}
    end
  end
  table.insert(list, mapping)
  table.insert(self.mappings[""], mapping)
end

---@private
---@param line string
function PerfScript:read_record(line)
  local at = line:find("PERF_RECORD_", 1, true)
  local id, thread, start, size, offset, path = line:match(MAPPING, at)
  if not id then
    id, thread = line:match("^PERF_RECORD_FORK%((%d+):(%d+)%)", at)
  end
  if id then
    self.owners[id], self.owners[thread] = id, id
  end
  path = path and path:gsub(" %(deleted%)$", "")
  if path == JIT_FILE then
    self.jit_owner = (self.jit_owner == nil or self.jit_owner == id) and id
  end
  if path and path ~= "//anon" then
    local mapping = { id = id, path = path, start = tonumber(start, 16), size = tonumber(size, 16) }
    mapping.offset = tonumber("0" .. offset, 16)
    self:add_mapping(mapping)
  end
end

---By default perf prints only the thread, whose process the records may have named.
---@private
---@param header string
function PerfScript:read_header(header)
  local first, second = header:match(TASK .. "%[%d+%]")
  if not first then
    first, second = header:match(TASK .. "%d+%.%d+:")
  end
  self.id = second ~= "" and first or self.owners[first]
end

---Most lines are callers that have been seen before.
---@private
---@param line string as it was read
---@param frame pgolua.Symbol|string
function PerfScript:remember(line, frame)
  if self.known_count >= MOST_KNOWN then
    self.known, self.known_count = {}, 0
  end
  local key = self.id or tostring(self.jit_owner)
  self.known[key] = self.known[key] or {}
  self.known[key][line], self.known_count = frame, self.known_count + 1
end

---The first frame below the kernel's is where the thread was interrupted, often at a method's very first byte.
---@private
---@param digits string
---@param rest string
---@param whole_line string
function PerfScript:add_frame(digits, rest, whole_line)
  local frame = self:frame(digits, rest, not self.is_in_callers)
  if self.is_in_callers then
    self:remember(whole_line, frame)
  end
  self.stack = self.stack or {}
  table.insert(self.stack, frame)
  self.is_in_callers = self.is_in_callers or tonumber(digits, 16) >= 0
end

---@param whole_line string
function PerfScript:read(whole_line)
  local stack = self.stack
  local known = self.is_in_callers and self.known[self.id or tostring(self.jit_owner)]
  if stack and known and known[whole_line] then
    stack[#stack + 1] = known[whole_line]
    return
  end
  local line = (whole_line:match "^.*%S" or ""):gsub(INSTRUCTION_BYTES, ""):gsub(INSTRUCTION_SIZE, "")
  local digits, rest = line:match "^%s+(%x+)%f[%s\0]%s*(.*)"
  -- The header of a sample has a time or an event, which ends in a colon. Its command may look like an address.
  local header = line:byte() ~= 9 and (line:match "^.*%S:%f[%s\0]")
  if digits and not header and (stack or line:byte() == 9) then
    return self:add_frame(digits, rest, whole_line)
  elseif stack and not header and line:find "^  %S" then
    return -- a frame's source line
  elseif stack and line == "" and (self.is_spaced or not stack[1]) then
    self.is_spaced = true
    return
  end
  self:flush()
  if line:find("PERF_RECORD_", 1, true) then
    return self:read_record(line)
  elseif line == "" or line:find "^#" then
    return
  elseif header then
    self:read_header(header)
    digits, rest = line:match("^%s+(%x+)%f[%s\0]%s*(.*)", #header + 1)
  end
  if digits then
    self.visit { self:frame(digits, rest, true) }
  else
    self.stack = {}
  end
end

return PerfScript
