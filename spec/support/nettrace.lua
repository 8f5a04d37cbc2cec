-- Writes .nettrace files by hand, for what a healthy run of the runtime does not produce.
local files = require "support.files"

local nettrace = {}
nettrace.__index = nettrace

local RUNTIME = "Microsoft-Windows-DotNETRuntime"
local PROVIDERS = {
  runtime = RUNTIME,
  private = RUNTIME .. "Private",
  rundown = RUNTIME .. "Rundown",
  sampler = "Microsoft-DotNETCore-SampleProfiler",
}
nettrace.PROVIDERS = PROVIDERS
local JITTED_AT_TIER_1 = 8 | 4 << 7

local function wide(text)
  return text:gsub(".", "%0\0") .. "\0\0"
end

local function object_start(name, version)
  return string.pack("<BBBI4I4s4B", 5, 5, 1, version, version, name, 6)
end

---@param options? {version?: integer, pointer_size?: integer}
function nettrace.new(options)
  options = options or {}
  local self = setmetatable({ types = {}, type_count = 0, sequences = {}, time = 0 }, nettrace)
  self.pointer = "I" .. (options.pointer_size or 8)
  self.bytes = "Nettrace"
    .. string.pack("<s4", "!FastSerialization.1")
    .. object_start("Trace", options.version or 4)
    .. string.pack("<c16I8I8I4I4I4I4B", "", 0, 1000000000, options.pointer_size or 8, 42, 1, 1000000, 6)
  return self
end

function nettrace:block(name, data)
  local head = self.bytes .. object_start(name, 2) .. string.pack("<I4", #data)
  self.bytes = head .. ("\0"):rep(-#head % 4) .. data .. "\6"
  return self
end

-- A block of one row in the uncompressed form, which the runtime no longer writes.
local function one_row(type_id, payload, row)
  local thread = row.thread or 1
  local fields =
    string.pack("<I4I4I8I8I4I4I8", type_id, row.sequence or 0, thread, thread, 0, row.stack or 0, row.time or 0)
  fields = fields .. string.pack("<c32s4", "", payload) .. ("\0"):rep(-#payload % 4)
  return string.pack("<I2I2I8I8s4", 20, 0, 0, 0, fields)
end

---@param row? {version?: integer, thread?: integer, stack?: integer, time?: integer, lost?: integer}
function nettrace:event(provider, id, payload, row)
  row = row or {}
  local key, thread = provider .. id, row.thread or 1
  if not self.types[key] then
    self.type_count = self.type_count + 1
    self.types[key] = self.type_count
    local head = string.pack("<I4", self.type_count) .. wide(PROVIDERS[provider]) .. string.pack("<I4", id) .. wide ""
    self:block("MetadataBlock", one_row(0, head .. string.pack("<I8I4I4I4", 0, row.version or 0, 5, 0), {}))
  end
  self.time, self.sequences[thread] = self.time + 1, (self.sequences[thread] or 0) + 1 + (row.lost or 0)
  local fields = { thread = thread, stack = row.stack, time = row.time or self.time, sequence = self.sequences[thread] }
  return self:block("EventBlock", one_row(self.types[key], payload, fields))
end

function nettrace:runtime(major)
  return self:event("runtime", 187, string.pack("<c12I2I2I2I2", "", major, 0, 0, 0))
end

function nettrace:module(id, path, pdb_id)
  local payload = string.pack("<I8I8I4I4", id, id, 0, 0)
    .. wide(path)
    .. wide ""
    .. string.pack("<I2c16", 0, pdb_id or "")
  return self:event("runtime", 152, payload, { version = 2 })
end

---A body of 0x100 bytes. The name is "Type::Method"; `module`, `time` and `flags` may be given too.
---@param body {id: integer, address: integer, token: integer, name: string}
function nettrace:body(body)
  local type_name, name = body.name:match "(.*)::(.*)"
  local flags = JITTED_AT_TIER_1 | (body.flags or 0)
  local payload = string.pack("<I8I8I8I4I4I4", body.id, body.module or 1, body.address, 0x100, body.token, flags)
  payload = payload .. wide(type_name) .. wide(name) .. wide "void  ()" .. string.pack("<I2I8", 0, 0)
  return self:event("runtime", 143, payload, { version = 2, time = body.time })
end

function nettrace:type(id, token, arguments)
  local payload = string.pack("<I4I2I8I8I4I4B", 1, 0, id, 1, token, 0, 0x12) .. wide ""
  return self:event(
    "runtime",
    15,
    payload .. string.pack("<I4" .. ("I8"):rep(#arguments), #arguments, table.unpack(arguments))
  )
end

function nettrace:details(id, type_id, token)
  return self:event("runtime", 72, string.pack("<I8I8I4I4I8", id, type_id, token, 0, 1))
end

---@param entries integer[][] each a native offset and an IL offset
function nettrace:il_map(id, entries)
  local il, native = {}, {}
  for index, entry in ipairs(entries) do
    native[index], il[index] = string.pack("<I4", entry[1]), string.pack("<i4", entry[2])
  end
  return self:event(
    "runtime",
    190,
    string.pack("<I8I8BI2", id, 0, 0, #entries) .. table.concat(il) .. table.concat(native)
  )
end

---@param nodes integer[][] each a method, its call's IL offset, its child and its sibling
---@param mappings integer[][] each an IL offset, a node and a native offset
function nettrace:rich_map(id, nodes, mappings)
  local data = string.pack("<I4I4", #nodes, #mappings)
  for _, node in ipairs(nodes) do
    data = data .. string.pack("<" .. self.pointer .. "i4I4I4", table.unpack(node))
  end
  for _, mapping in ipairs(mappings) do
    data = data .. string.pack("<i4I4I4x", table.unpack(mapping))
  end
  return self:event("private", 189, string.pack("<I2I8I8I8I4s4", 0, id, 0, 0, 1 << 31, data))
end

---One piece of a method's packed counts.
function nettrace:counts(id, index, is_last, data, row)
  local payload = string.pack("<I2I4I4I8", 0, index | (is_last and 1 << 31 or 0), #data, id)
  return self:event("runtime", 297, payload .. data, row)
end

---Defines stack 1, innermost address first, samples it, and forgets it.
---@param options? {times?: integer, external?: boolean}
function nettrace:samples(addresses, options)
  options = options or {}
  local stack = string.pack("<" .. self.pointer:rep(#addresses), table.unpack(addresses))
  self:block("StackBlock", string.pack("<I4I4s4", 1, 1, stack))
  for _ = 1, options.times or 1 do
    self:event("sampler", 0, string.pack("<I4", options.external and 1 or 2), { stack = 1 })
  end
  return self:block("SPBlock", string.pack("<I8I4", self.time, 0))
end

function nettrace:contents()
  return self.bytes .. "\1"
end

function nettrace:save()
  return files.temp_file("made.nettrace", self:contents())
end

return nettrace
