-- Completes the name before the cursor: a global, or a field or method of what a chain such as `a.b[1].c` reaches.
-- No function in the line is ever called to find out.
local completion = {}

local WIDTH, MAX_ANCESTORS = 80, 16
local KEYWORDS = "and break do else elseif end false for function goto if in local nil not or repeat return then true "
  .. "until while"

---The tables whose keys a value answers to, each with whether it holds a handle's computed fields.
---@param value any
---@return {keys: table, are_getters?: boolean}[]
local function sources_of(value)
  local sources = {}
  for _ = 1, MAX_ANCESTORS do
    local class = debug.getmetatable(value) or {}
    if type(value) == "table" then
      sources[#sources + 1] = { keys = value }
    elseif rawget(class, "getters") then
      return { { keys = class.getters, are_getters = true }, { keys = class.methods } }
    end
    value = rawget(class, "__index")
    if type(value) ~= "table" then
      break
    end
  end
  return sources
end

---@param value any
---@param start string
---@param separator string "" for globals
---@return string[] sorted
local function names_in(value, start, separator)
  local found, names = {}, {}
  for word in (separator == "" and KEYWORDS or ""):gmatch "%a+" do
    found[word] = true
  end
  for _, source in ipairs(sources_of(value)) do
    for key, member in next, source.keys do
      local is_method = type(member) == "function" and not source.are_getters
      local fits = separator == ":" and is_method or separator ~= ":" and not (is_method and type(value) ~= "table")
      found[key] = found[key] or fits and type(key) == "string" and key:find "^[%a_][%w_]*$" and not key:find "^__"
    end
  end
  for name, fits in pairs(found) do
    names[#names + 1] = fits and name:sub(1, #start) == start and name or nil
  end
  table.sort(names)
  return names
end

---The value of the chain that ends the text, or nil.
---@param text string
---@param globals table
---@return any
local function value_before(text, globals)
  local chain = text:match("[%w_.%[%]]*$"):match "^.*%.%.(.*)" or text:match "[%w_.%[%]]*$"
  local chunk = chain:find "^[%a_]" and load("return " .. chain, "=completion", "t", globals)
  local is_found, value = pcall(chunk or error)
  return is_found and value or nil
end

---@param names string[]
---@return string
local function in_columns(names)
  local widest, lines = 0, {}
  for _, name in ipairs(names) do
    widest = math.max(widest, #name + 2)
  end
  local rows = math.ceil(#names / math.max(1, WIDTH // widest))
  for index, name in ipairs(names) do
    local row = (index - 1) % rows + 1
    lines[row] = (lines[row] or "") .. name .. (index + rows <= #names and (" "):rep(widest - #name) or "")
  end
  return table.concat(lines, "\n")
end

---@param text string the line up to the cursor
---@param globals table
---@return string? addition what all the candidates go on with
---@return string? choices when there are several
function completion.at_end_of(text, globals)
  if not text:find "%S" then
    return "  "
  end
  local before, separator, start = text:match "^(.-)([.:]?)([%w_]*)$"
  separator = before:sub(-1) == "." and "" or separator
  local names = names_in(separator == "" and globals or value_before(before, globals), start, separator)
  if not names[1] then
    return nil
  end
  local first, last, shared = names[1], names[#names], #start
  while shared < #first and first:byte(shared + 1) == last:byte(shared + 1) do
    shared = shared + 1
  end
  return first:sub(#start + 1, shared), names[2] and in_columns(names)
end

return completion
