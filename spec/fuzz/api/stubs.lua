-- The types that scripts/pgolua/stubs gives to parameters, fields and aliases, as text.
local files = require "support.files"

local stubs = { fields = {}, aliases = {} }
local parameters = {}

-- A type ends at the first space that no bracket holds.
local function leading_type(text)
  local hidden = text:gsub("%b{}", function(inside)
    return (inside:gsub(" ", "\1"))
  end)
  return (hidden:gsub(", ", ","):match("^%S*"):gsub("\1", " "))
end

-- Few integers are tokens and few strings name a file, so a parameter's name narrows its type.
local NARROWER = {
  integer = { token = "token", method = "token", owner = "token", parent = "token" },
  string = { path = "path", pdb_path = "path", source = "path", pdb_source = "path", table_name = "table_name" },
}

local function type_of(name, mark, rest)
  local spelled = leading_type(rest)
  return ((NARROWER[spelled] or {})[name] or spelled) .. (mark == "?" and "?" or "")
end

local function read(path)
  local pending, class, alias = {}, nil, nil
  for line in io.lines(path) do
    local tag, name, mark, rest = line:match "^%-%-%-@(%a+) ([%w_.]+)([?:]?) *(.*)"
    local owner, method = line:match "^function ([%w.]+)[.:]([%w_]+)"
    if tag == "param" then
      pending[#pending + 1] = type_of(name, mark, rest)
    elseif tag == "class" then
      class = stubs.fields[name] or {}
      stubs.fields[name] = class
    elseif tag == "field" then
      class[#class + 1] = { name, type_of(name, mark, rest) }
    elseif tag == "alias" then
      alias, stubs.aliases[name] = name, leading_type(rest)
    elseif line:find "^%-%-%-| " then
      stubs.aliases[alias] = stubs.aliases[alias] .. "|" .. leading_type(line:sub(6))
    elseif method then
      parameters[(owner:find "^core" and "" or owner:lower()) .. "." .. method], pending = pending, {}
    end
  end
end

for _, path in ipairs(files.list("scripts/pgolua/stubs", "%.lua$")) do
  read(path)
end

---@param class? string as `core.classes` names it
---@return string[]?
function stubs.parameters(class, name)
  return parameters[(class or ""):gsub("_", "") .. "." .. name] or class and parameters["item." .. name]
end

return stubs
