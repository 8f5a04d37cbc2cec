-- Prints docs/api.md. `make api` runs it.
local chapters = require "packaging.api.reference"

local INTRODUCTION = [[
# The Lua API

<!-- Written by `make api` from the annotations in scripts/pgolua. Change those, not this file. -->

Everything here works in a script that `pgolua` runs, at its [prompt](install.md#the-prompt), and in stock Lua 5.4.
The table lists every public module. Any other one is the library's own, and may change or go in any release. Scripts
may also use `require "lfs"` (LuaFileSystem) and `require "lpeg"` (LPeg).

- A `?` marks what may be left out, or be nil. `fun(): T?` as a result is an iterator, for use in `for`.
- A handle's fields are read-only. A row has one handle, so handles compare with `==` and serve as table keys.
- A handle keeps its owner alive, and using it after the owner was closed is an error.
]]

local blocks = { INTRODUCTION:sub(1, -2) }

---@param text? string
local function add(text)
  blocks[#blocks + 1] = text ~= "" and text or nil
end

---Comments are Markdown only between backquotes.
---@param text string
---@return string
local function prose(text)
  return (text:gsub("([^`]*)(`?[^`]*`?)", function(plain, code)
    return plain:gsub("[<*[]", "\\%0") .. code
  end))
end

---@param name string
---@return string
local function short(name)
  return (name:gsub("^pgolua%.", ""))
end

---Chapters' titles come before types of the same name, so types have anchors of their own.
---@param name string
local function anchor(name)
  return "type-" .. short(name):lower()
end

---@param name string
local function link(name)
  return ("[%s](#%s)"):format(short(name), anchor(name))
end

---@param type string
---@return string
local function linked(type)
  return (type:gsub("[<*[]", "\\%0"):gsub("pgolua%.%u%w*", link))
end

---@param heading string[]
---@param rows string[][]
local function add_table(heading, rows)
  local lines = { "| " .. table.concat(heading, " | ") .. " |", ("|---"):rep(#heading) .. "|" }
  for _, row in ipairs(rows) do
    lines[#lines + 1] = "| " .. table.concat(row, "\0"):gsub("|", "\\|"):gsub("\0", " | ") .. " |"
  end
  add(rows[1] and table.concat(lines, "\n"))
end

---@param label string
---@param part api.Part
local function bullet(label, part)
  return ("- %s%s%s"):format(label, linked(part.type), part.text ~= "" and " — " .. prose(part.text) or "")
end

---@param name string
---@param declaration api.Declaration
local function add_function(name, declaration)
  local names, bullets = {}, {}
  for index, parameter in ipairs(declaration.parameters or {}) do
    names[index], bullets[index] = parameter.name, bullet(("`%s`: "):format(parameter.name), parameter)
  end
  for index, result in ipairs(declaration.results or {}) do
    local label = result.name ~= "" and (" `%s`: "):format(result.name) or " "
    bullets[#bullets + 1] = bullet((index == 1 and "Gives" or "And") .. label, result)
  end
  local is_value = declaration.kind == "value"
  local title = is_value and name or ("%s(%s)"):format(name, table.concat(names, ", "))
  local type = is_value and declaration.type and ": " .. linked(declaration.type) or ""
  add(("**`%s`**%s%s"):format(title, type, declaration.text ~= "" and "\\\n" .. prose(declaration.text) or ""))
  add(table.concat(bullets, "\n"))
end

---@param type api.Type
local function add_type(type)
  local rows = {}
  add(('### <a id="%s"></a>%s'):format(anchor(type.name), short(type.name)))
  add(prose(type.text))
  if type.type and type.type ~= "" then
    add((type.kind == "class" and "It has all that %s has." or "Stands for %s."):format(linked(type.type)))
  end
  for index, field in ipairs(type.fields) do
    rows[index] = { ("`%s`"):format(field.name), prose(field.text) }
    if type.kind == "class" then
      table.insert(rows[index], 2, linked(field.type))
    end
  end
  add_table(type.kind == "class" and { "Field", "Type", "Meaning" } or { "Value", "Meaning" }, rows)
  for _, method in ipairs(type.methods) do
    add_function(("%s:%s"):format(short(type.name), method.name), method)
  end
end

local contents = {}
for index, chapter in ipairs(chapters) do
  local classes = {}
  for _, type in ipairs(chapter.types) do
    classes[#classes + 1] = type.kind == "class" and (type.methods[1] or #type.fields > 7) and link(type.name) or nil
  end
  local title = ("[%s](#%s)"):format(chapter.title, chapter.title:lower():gsub(" ", "-"))
  local modules = ("`%s`"):format(table.concat(chapter.modules, "`, `"))
  contents[index] = { title, modules, table.concat(classes, ", ") }
end
add_table({ "Chapter", "Modules", "Main types" }, contents)

for _, chapter in ipairs(chapters) do
  add("## " .. chapter.title)
  add(chapter.text)
  for _, declaration in ipairs(chapter.functions) do
    add_function(declaration.name, declaration)
  end
  for _, type in ipairs(chapter.types) do
    add_type(type)
  end
end
print(table.concat(blocks, "\n\n"))
