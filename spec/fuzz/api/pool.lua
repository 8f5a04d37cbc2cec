-- The values that earlier calls gave, by class, and arguments made from them. Closing it closes its handles.
local core = require "pgolua.core"
local stubs = require "fuzz.api.stubs"

local Pool = {}
Pool.__index = Pool

local DEEPEST, MOST_ITEMS = 3, 12
local SIMPLE = { integer = true, string = true, token = true, path = true, table_name = true }
local ITEMS = { "module", "type", "field", "method", "property", "event" }
-- stylua: ignore
local INTEGERS = {
  0, 1, 2, 3, 7, -1, 255, 256, 0xFFFF, 0x10000, 0xFFFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 1 << 32, -1 << 31,
  math.maxinteger, math.mininteger,
}
-- stylua: ignore
local STRINGS = {
  "", "\0", "\xFF", "*", "out", "other", ("long"):rep(2000), "Till", "System.Runtime", "Shop.Till::Total(int)",
  "\7\1\8", "\0\0\1", '{"a":[1,null]}', "Till.dll",
}
local PATHS = { "Till.dll", "Till.pdb", "shapes.dll", "data.mibc", "run.nettrace", "bundle" }
-- stylua: ignore
local TABLES = {
  "Module", "TypeRef", "TypeDef", "Field", "MethodDef", "Param", "InterfaceImpl", "MemberRef", "Constant",
  "CustomAttribute", "StandAloneSig", "Event", "Property", "MethodSemantics", "MethodImpl", "TypeSpec", "FieldRVA",
  "Assembly", "AssemblyRef", "ExportedType", "ManifestResource", "NestedClass", "GenericParam", "MethodSpec",
}
local TOKEN_TABLES = { 0x01, 0x02, 0x04, 0x06, 0x06, 0x06, 0x08, 0x0A, 0x0C, 0x11, 0x17, 0x1B, 0x23, 0x27, 0x28, 0x70 }
local OTHERS = { true, false, 0.5, 0 / 0, math.huge, -1e300, core.null, io.tmpfile(), type, coroutine.create(type) }

function Pool.new(choices)
  return setmetatable({ choices = choices, values = { string = {}, integer = {}, table = {} }, handles = {} }, Pool)
end

function Pool:__close()
  for _, handle in ipairs(self.handles) do
    pcall(function()
      handle:close()
    end)
  end
end

function Pool:keep(class, value)
  self.values[class] = self.values[class] or {}
  table.insert(self.values[class], value)
end

local function sorted_keys(fields)
  local keys = {}
  for key in next, fields do
    keys[#keys + 1] = (type(key) == "string" or type(key) == "number") and key or nil
  end
  table.sort(keys, function(left, right)
    return tostring(left) < tostring(right)
  end)
  return keys
end

function Pool:add_table(fields, depth)
  local is_safe = true
  for index, key in ipairs(sorted_keys(fields)) do
    local value = fields[key]
    is_safe = is_safe and type(value) ~= "table" and not (type(value) == "string" and value:find "/")
    if index <= MOST_ITEMS then
      self:add(value, depth + 1)
    end
  end
  return is_safe and depth > 0 and self:keep("table", fields)
end

---Takes in a value, what a table holds, or what an iterator gives first.
function Pool:add(value, depth)
  local kind = math.type(value) or type(value)
  depth = depth or 0
  if kind == "userdata" and value ~= core.null and not io.type(value) then
    table.insert(self.handles, value)
    self:keep(getmetatable(value):match "[^.]*$", value)
  elseif kind == "integer" or kind == "string" and not value:find "/" and not value:find "^%.%.?$" then
    self:keep(kind, value)
  elseif kind == "function" and depth < DEEPEST then
    self:keep("function", value)
    self:add(select(2, pcall(value)), depth + 1)
  elseif kind == "table" and depth < DEEPEST then
    self:add_table(value, depth)
  end
end

function Pool:token()
  local choices = self.choices
  local table_number = choices:one_in(4) and choices:integer(1) % 64 or choices:pick(TOKEN_TABLES)
  return table_number << 24 | (choices:one_in(2) and 1 or choices:integer(1) % 32)
end

function Pool:path()
  return self.choices:pick(PATHS)
end

function Pool:table_name()
  return self.choices:pick(TABLES)
end

---Some cells of a row that was read earlier, a few of them changed.
function Pool:row(depth)
  local model, row = self.choices:pick(self.values.table) or {}, {}
  for _, key in ipairs(sorted_keys(model)) do
    local way = self.choices:integer(1) % 4
    row[key] = way == 0 and self:argument(math.type(model[key]) or type(model[key]), depth + 1)
      or way > 1 and model[key]
      or nil
  end
  return row
end

---Now and then changes a field of a record.
function Pool:vary(record)
  for _, key in ipairs(sorted_keys(record)) do
    if self.choices:one_in(16) then
      record[key] = self:integer()
    end
  end
  return record
end

function Pool:integer()
  local choices = self.choices
  local way = choices:integer(1) % 5
  return way == 0 and choices:pick(INTEGERS)
    or way == 1 and choices:pick(self.values.integer)
    or way == 2 and self:token()
    or choices:integer(1) % (way == 3 and 4 or 256)
end

function Pool:string()
  local choices = self.choices
  return choices:one_in(4) and choices:pick(self.values.string)
    or choices:one_in(6) and (choices:text():gsub("[/.]", ""))
    or choices:pick(STRINGS)
end

---A table that closes a handle when it is read through a metamethod.
function Pool:trap()
  local handle = self.choices:pick(self.handles)
  local function close()
    handle:close()
    return 1
  end
  return setmetatable({}, { __index = close, __len = close, __tostring = close, __eq = close })
end

function Pool:odd(depth)
  local choices = self.choices
  local way = choices:integer(1) % 10
  if way == 0 then
    return nil
  elseif way == 1 then
    return choices:pick(OTHERS)
  elseif way == 2 then
    return self:trap()
  elseif way == 3 then
    local cycle = {}
    cycle[1], cycle.value = cycle, cycle
    return cycle
  elseif way == 4 then
    return self:add(select(2, pcall(choices:pick(self.values["function"] or {}))))
  elseif way < 8 then
    return self:make(({ "integer", "string", "any[]" })[way - 4], depth)
  end
  return choices:pick(self.handles)
end

function Pool:record(fields, depth)
  local record = {}
  for _, field in ipairs(fields) do
    record[field[1]] = self:argument(field[2], depth + 1)
  end
  return record
end

local function split(text, pattern)
  local parts = {}
  for first, second in text:gmatch(pattern) do
    parts[#parts + 1] = second and { first, second } or first
  end
  return parts
end

---A value of a type as the stubs spell it.
function Pool:make(wanted, depth)
  local choices, class = self.choices, wanted:gsub("^pgolua%.", ""):lower()
  if wanted:find "^{.*}$" then
    return self:record(split(wanted:gsub("%?: ([^,}]+)", ": %1?"), "([%w_]+): ([^,}]+)"), depth)
  elseif wanted:find "|" and not wanted:find "^{" then
    return self:make(choices:pick(split(wanted, "[^|()]+")), depth)
  elseif wanted:find "%[%]$" then
    local list = {}
    for index = 1, depth < DEEPEST and choices:integer(1) % 4 or 0 do
      list[index] = self:argument(wanted:sub(1, -3), depth + 1)
    end
    return list
  elseif SIMPLE[wanted] then
    return self[wanted](self)
  elseif wanted:find "^table%f[%W]" then
    return self:row(depth)
  elseif wanted == "boolean" then
    return choices:one_in(2)
  elseif wanted:find '^"' or stubs.aliases[wanted] then
    return wanted:match '^"(.*)"' or self:make(stubs.aliases[wanted], depth)
  elseif class == "item" or core.classes[class] then
    return choices:pick(self.values[class == "item" and choices:pick(ITEMS) or class] or {})
  elseif stubs.fields[wanted] and depth < DEEPEST then
    return choices:one_in(4) and choices:pick(self.values.table) or self:record(stubs.fields[wanted], depth)
  end
  return self:odd(depth)
end

---Usually a value of the wanted type.
function Pool:argument(wanted, depth)
  if self.choices:one_in(16) then
    return (self:odd(depth or 0))
  elseif wanted:find "%?$" and not self.choices:one_in(2) then
    return nil
  end
  return (self:make(wanted:gsub("%?$", ""), depth or 0))
end

return Pool
