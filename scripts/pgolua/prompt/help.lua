-- `help(x)` at the prompt. Its text is cut from the API reference, which is built into the program.
local help = {}

local OVERVIEW = [[
help(x) describes a handle, a function or a module, and help "word" looks a name up in the API reference. Try:

  app:methods "Shop.*::Main"        the methods that a selector names; also types, fields, properties and events
  main = module.entry_point         a handle, which prints its fields
  main:callees()                    an iterator, which prints its items; list(...) makes a table of them
  main:il()
  help(main)]]

---@class pgolua.HelpEntry
---@field name string such as "Method", "Method:callers" or "pgo.open"
---@field class? string of a method
---@field lines string[]

---@param line string of Markdown
---@return string
local function plain(line)
  line = line:gsub("%[(%w+)%]%(#type%-%w+%)", "%1"):gsub("%*%*`(.-)`%*%*", "%1"):gsub("\\$", "")
  return (line:gsub("\\(%p)", "%1"))
end

---A row of a class's table as "  name: type — meaning". Its heading gives nothing.
---@param line string
---@return string?
local function field_line(line)
  local name, rest = line:match "^| `(.-)` | (.-) *|$"
  local type, meaning = (rest or ""):gsub("\\|", "\0"):match "^(.-) *| *(.*)$"
  local text = type and (meaning == "" and type or type .. " — " .. meaning) or rest
  return name and plain(("  %s: %s"):format(name, (text:gsub("%z", "|"))))
end

---@return pgolua.HelpEntry[]
local function read_entries()
  local entries, entry = {}, nil
  for line in require("pgolua.assets.api.md"):gmatch "[^\n]+" do
    local name = line:match "^### <a.-</a>(.*)" or line:match "^%*%*`([%w_.:]+)"
    if name then
      entry = { name = name, class = name:match "^(.*):", lines = { line:find "^#" and name or plain(line) } }
      entries[#entries + 1] = entry
    elseif line:find "^## " then
      entry = nil
    elseif entry and line:find "^|" then
      entry.lines[#entry.lines + 1] = field_line(line)
    elseif entry then
      entry.lines[#entry.lines + 1] = "  " .. plain(line)
    end
  end
  return entries
end

---@param entries pgolua.HelpEntry[]
---@param name string
---@return pgolua.HelpEntry?
local function find(entries, name)
  for _, entry in ipairs(entries) do
    if entry.name:lower() == name:lower() then
      return entry
    end
  end
end

---A function's name and arguments, and the first sentence about it.
---@param entry pgolua.HelpEntry
---@return string
local function summary(entry)
  local text = (entry.lines[2] or ""):match "^  ([^-].*)"
  return "  " .. entry.lines[1] .. (text and " — " .. (text:match "^(.-%.) " or text) or "")
end

---A class comes with its methods, and then with what it inherits.
---@param entries pgolua.HelpEntry[]
---@param entry pgolua.HelpEntry
---@return string
local function describe(entries, entry)
  local lines = { table.unpack(entry.lines) }
  for _, other in ipairs(entries) do
    if other.class == entry.name then
      lines[#lines + 1] = summary(other)
    end
  end
  local text = table.concat(lines, "\n")
  local parent = find(entries, text:match "It has all that (%w+) has" or "")
  return parent and text .. "\n\n" .. describe(entries, parent) or text
end

---What a name in the reference stands for, if its module is loaded.
---@param name string
---@return any
local function value_of(name)
  local class, method = name:match "^(.*):(.*)$"
  if class then
    return (require("pgolua.core").classes[class:lower()] or {})[method]
  end
  local root = name:match("^[^.]+"):lower()
  local value = package.loaded[root == "pgo" and "pgolua" or "pgolua." .. root]
  for key in name:gmatch "%.([^.]+)" do
    value = type(value) == "table" and rawget(value, key) or nil
  end
  return name:find "%." and value or nil
end

---@param entries pgolua.HelpEntry[]
---@param word string
---@return pgolua.HelpEntry[]
local function search(entries, word)
  local named, mentioned = {}, {}
  for _, entry in ipairs(entries) do
    if entry.name:lower():match "[^.:]*$" == word then
      named[#named + 1] = entry
    elseif (entry.name .. table.concat(entry.lines):gsub("—.-  ", "")):lower():find(word, 1, true) then
      mentioned[#mentioned + 1] = entry
    end
  end
  return named[1] and named or mentioned
end

---The entries for a function, or for the functions in a module.
---@param entries pgolua.HelpEntry[]
---@param value function|table
---@return pgolua.HelpEntry[]
local function entries_for(entries, value)
  local found = {}
  for _, entry in ipairs(entries) do
    local known, key = value_of(entry.name), entry.name:match "[^.:]*$"
    if known ~= nil and (known == value or type(value) == "table" and rawget(value, key) == known) then
      found[#found + 1] = entry
    end
  end
  return found
end

---@param value any
---@return string
function help.text(value)
  if value == nil then
    return OVERVIEW
  end
  local entries, class = read_entries(), debug.getmetatable(value) or {}
  local name = type(value) == "string" and value or tostring(rawget(class, "__name")):match "^pgolua%.(.*)"
  local found = { name and find(entries, name) }
  if not found[1] then
    found = name and search(entries, name:lower()) or entries_for(entries, value)
  end
  if #found == 1 then
    return describe(entries, found[1])
  end
  local lines = {}
  for index, entry in ipairs(found) do
    lines[index] = summary(entry):sub(3)
  end
  return lines[1] and table.concat(lines, "\n")
    or ("the API reference has nothing on %s"):format(name and ("'%s'"):format(name) or "this " .. type(value))
end

return help
