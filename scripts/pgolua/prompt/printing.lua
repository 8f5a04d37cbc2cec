-- Values as the prompt shows them. A handle that is asked for by itself shows its fields, and elsewhere its name.
local colour = require "pgolua.internal.text.colour"
local core = require "pgolua.core"

local printing = {}

local WIDTH, MAX_DEPTH, MAX_ITEMS, MAX_INNER_ITEMS, MAX_INNER_TEXT = 100, 3, 200, 12, 200
local ESCAPES = { ["\n"] = "\\n", ["\t"] = "\\t", ["\r"] = "\\r", ['"'] = '\\"', ["\\"] = "\\\\" }

---@param style pgolua.Colour
---@param text string
local function paint(style, text)
  return colour.paint("stdout", style, text)
end

---@param byte string
local function escape(byte)
  return ESCAPES[byte] or ("\\x%02x"):format(byte:byte())
end

---Names come from files, and must not reach the terminal as its commands.
---@param text string
---@param special? string a pattern for the characters to escape
---@return string
local function printable(text, special)
  text = text:gsub(special or "[\0-\9\11-\31\127]", escape):gsub("\194[\128-\159]", function(control)
    return ("\\u{%x}"):format(utf8.codepoint(control))
  end)
  return utf8.len(text) and text or (text:gsub("[\128-\255]", escape))
end

---@param text string
---@param depth integer
local function show_string(text, depth)
  local cut = depth > 0 and #text > MAX_INNER_TEXT and (utf8.len(text) and utf8.offset(text, 0, MAX_INNER_TEXT) or 1)
  local shown = cut and text:sub(1, math.max(cut, MAX_INNER_TEXT - 3) - 1) or text
  local quoted = paint("text", '"' .. printable(shown, '[%c"\\]') .. '"')
  return cut and ("%s... (%d bytes)"):format(quoted, #text) or quoted
end

---Numbers, then strings, then the rest.
local function is_before(left, right)
  local ranks = { number = 1, string = 2 }
  local left_rank, right_rank = ranks[type(left)] or 3, ranks[type(right)] or 3
  if left_rank ~= right_rank then
    return left_rank < right_rank
  elseif left_rank == 3 then
    return select(2, pcall(tostring, left)) < select(2, pcall(tostring, right))
  end
  return left < right
end

---@param parts string[]
---@return string
local function in_braces(parts)
  local line = "{ " .. table.concat(parts, ", ") .. " }"
  if not parts[1] then
    return "{}"
  elseif #line:gsub("\27%[[%d;]*m", "") <= WIDTH and not line:find "\n" then
    return line
  end
  return ("{\n" .. table.concat(parts, ",\n")):gsub("\n", "\n  ") .. ",\n}"
end

local show

---@param value table
---@param depth integer
---@param open table<table, true> the tables that it lies in
local function show_table(value, depth, open)
  if open[value] or (depth >= MAX_DEPTH and next(value) ~= nil) then
    return paint("faint", "{...}")
  end
  local keys, parts = {}, {}
  for key in next, value do
    keys[#keys + 1] = key
  end
  table.sort(keys, is_before)
  open[value] = true
  for index = 1, math.min(#keys, depth == 0 and MAX_ITEMS or MAX_INNER_ITEMS) do
    local key, item = keys[index], rawget(value, keys[index])
    local is_token = key == "token" and math.type(item) == "integer"
    local text = is_token and paint("number", ("0x%08x"):format(item)) or show(item, depth + 1, open)
    local name = type(key) == "string" and key:match "^[%a_][%w_]*$" or ("[%s]"):format(show(key, MAX_DEPTH, open))
    parts[index] = key == index and text or ("%s = %s"):format(name, text)
  end
  open[value] = nil
  parts[#parts + 1] = #keys > #parts and paint("faint", ("... %d more"):format(#keys - #parts)) or nil
  return in_braces(parts)
end

---A field that cannot be read, as on a closed handle, is left out.
---@param handle any
---@param class table
local function show_handle(handle, class)
  local fields = {}
  for name in pairs(class.getters) do
    local is_read, value = pcall(class.__index, handle, name)
    if is_read then
      fields[name] = value
    end
  end
  local kind, name = class.__name:match "[^.]*$", show(handle, 1, {})
  local title = name:find(kind, 1, true) and not fields.name and name or paint("faint", kind) .. " " .. name
  return next(fields) and title .. " " .. show_table(fields, 0, {}) or title
end

---@param value any
---@param depth integer
---@param open table<table, true>
---@return string
function show(value, depth, open)
  local class = debug.getmetatable(value) or {}
  if type(value) == "string" then
    return depth == 0 and value:find "\n" and printable(value) or show_string(value, depth)
  elseif type(value) == "table" and not rawget(class, "__tostring") then
    return show_table(value, depth, open)
  elseif type(value) == "userdata" and depth == 0 and rawget(class, "getters") then
    return show_handle(value, class)
  elseif type(value) == "function" and depth > 0 then
    return paint("faint", "function")
  end
  local is_named, name = pcall(tostring, value)
  local is_object = type(value) == "table" or type(value) == "userdata"
  return is_named and paint(is_object and "handle" or "number", printable(name))
    or paint("faint", printable(("(%s)"):format(name)))
end

---An iterator shows its items, one a line, and can still be used.
---@param value any
---@return string
function printing.show(value)
  local items = core.items_left(value)
  if not items then
    return show(value, 0, {})
  end
  local lines = {}
  for index = 1, math.min(#items, MAX_ITEMS) do
    lines[index] = show(items[index], 1, {})
  end
  local count = require("pgolua.internal.text.figures").counted(#items, "item")
  lines[#lines + 1] =
    paint("faint", #items > MAX_ITEMS and ("(the first %d of %s)"):format(MAX_ITEMS, count) or "(" .. count .. ")")
  return table.concat(lines, "\n")
end

return printing
