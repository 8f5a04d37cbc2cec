-- Reads the LuaLS annotations of a file: its classes, aliases, functions and constants, in order.

---@class api.Part a field, a parameter or a result
---@field name string
---@field type string
---@field text string

---@class api.Declaration
---@field kind "class"|"alias"|"function"|"value"
---@field name string
---@field text string
---@field type? string an alias's or a value's type, or a class's parent
---@field class? string of a method
---@field table? string the name in the file of the table that holds a function or value
---@field source? string what a value is set to
---@field is_private? boolean
---@field fields api.Part[] of an alias, its choices
---@field parameters api.Part[]
---@field results api.Part[]

---A type ends at the first space outside brackets, unless it goes on after a colon or a comma.
---@param text string
---@return string type
---@return string rest
local function split_type(text)
  local depth = 0
  for position, character in text:gmatch "()(.)" do
    depth = depth + (character:find "[({<[]" and 1 or character:find "[)}>%]]" and -1 or 0)
    if character == " " and depth == 0 and not text:sub(position - 1, position - 1):find "[:,]" then
      return text:sub(1, position - 1), text:sub(position + 1)
    end
  end
  return text, ""
end

---@param text string NAME TYPE TEXT
---@return api.Part
local function named_part(text)
  local name, rest = text:match "^(%S+) (.*)"
  local type, meaning = split_type(rest)
  return { name = name, type = type, text = meaning }
end

---@type table<string, fun(declaration: api.Declaration, text: string): api.Part?>
local TAGS = {}

function TAGS.class(declaration, text)
  declaration.kind, declaration.name, declaration.type = "class", text:match "^[%w_.]+", text:match "^[%w_.]+: (%S+)"
end

function TAGS.alias(declaration, text)
  declaration.kind, declaration.name, declaration.type = "alias", text:match "^(%S+) ?(.*)"
end

function TAGS.type(declaration, text)
  declaration.type = split_type(text)
end

function TAGS.private(declaration)
  declaration.is_private = true
end
TAGS.package = TAGS.private

function TAGS.field(declaration, text)
  local field = named_part(text)
  if not (field.name == "private" or field.name == "package" or field.text == "private to this folder") then
    table.insert(declaration.fields, field)
  end
  return field
end

function TAGS.param(declaration, text)
  table.insert(declaration.parameters, named_part(text))
  return declaration.parameters[#declaration.parameters]
end

TAGS["return"] = function(declaration, text)
  local type, rest = split_type(text)
  local name, meaning = rest:match "^(%S*) ?(.*)"
  table.insert(declaration.results, { name = name, type = type, text = meaning })
  return declaration.results[#declaration.results]
end

---@param comments string[] a run of comment lines, without their dashes
---@return api.Declaration[] declarations the last is for the line of code that follows
local function read_comments(comments)
  local declarations = {}
  local function begin()
    declarations[#declarations + 1] = { text = "", fields = {}, parameters = {}, results = {} }
    return declarations[#declarations]
  end
  local declaration, part = begin(), nil
  for _, comment in ipairs(comments) do
    local tag, text = comment:match "^@(%a+) ?(.*)"
    local choice, meaning = comment:match "^| *(%S+) ?#? ?(.*)"
    if declaration.kind == "alias" and not choice then
      declaration, part = begin(), nil
    end
    if choice then
      table.insert(declaration.fields, { name = choice, type = "", text = meaning })
    elseif tag then
      part = TAGS[tag] and TAGS[tag](declaration, text)
    else
      local described = part or declaration
      described.text = (described.text .. " " .. comment):match "^%s*(.-)%s*$"
    end
  end
  return declarations
end

---The declarations that a line of code makes, given the comments above it.
---@param line string
---@param above api.Declaration
---@param classes table<string, string> by the name of the local that stands for each
---@return api.Declaration[]
local function read_code(line, above, classes)
  local variable, constructor = line:match "^local ([%w_]+) = {(.*)}$"
  local holder, separator, name = line:match "^function ([%w_.]+)([.:])([%w_]+)%("
  local found = {}
  local function add_value(table_name, key, source)
    found[#found + 1] = { kind = "value", table = table_name, name = key, text = above.text, source = source }
    found[#found].type = above.type
  end
  if variable and above.kind == "class" then
    classes[variable] = above.name
  elseif variable and variable:find "^%l" then
    for key, source in constructor:gmatch "([%w_]+) = ([%w_.]+)" do
      add_value(variable, key, source)
    end
  elseif holder and not above.kind then
    above.kind, above.name, above.table, above.class =
      "function", name, holder, separator == ":" and classes[holder] or nil
    found[1] = above
  elseif line:find "^%l[%w_]*%.[%w_]+[, ].*=" then
    for table_name, key in line:match("^[^=]*"):gmatch "([%w_]+)%.([%w_]+)" do
      add_value(table_name, key, line:match "= (%S+)$")
    end
  end
  return found
end

---@param path string
---@return api.Declaration[] declarations
---@return string? returned the name of the table that the file returns
---@return table<string, string> required modules, by the name of the local that holds each
return function(path)
  local all, comments, classes, returned, required = {}, {}, {}, nil, {}
  for line in io.lines(path) do
    local comment = line:match "^%-%-%-(.*)"
    if comment then
      comments[#comments + 1] = comment
    else
      local declarations = read_comments(comments)
      for _, declaration in ipairs(declarations) do
        all[#all + 1] = declaration.kind and declaration or nil
      end
      local more = read_code(line, declarations[#declarations], classes)
      table.move(more, 1, #more, #all + 1, all)
      for name, module in line:gmatch 'local (%S+) = require "(.*)"' do
        required[name] = module
      end
      comments, returned = {}, line:match "^return ([%w_]+)$" or line:match "^return setmetatable%(([%w_]+)" or returned
    end
  end
  return all, returned, required
end
