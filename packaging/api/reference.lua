-- Gathers the public API into chapters: what their sources declare, and the types from other files that it mentions.
local annotations = require "packaging.api.annotations"
local lfs = require "lfs"

local LIBRARY = "scripts/pgolua/"
-- Whatever takes or gives one of these is plumbing between the library's files.
local INTERNAL = { "pgolua.View", "pgolua.Workspace", "pgolua.Selector" }

---@class api.Chapter
---@field title string
---@field text? string
---@field functions api.Declaration[] and values, each with its whole name
---@field types api.Type[]

---@class api.Type: api.Declaration
---@field methods api.Declaration[]

---@param folder string
---@param found string[]
---@return string[] paths relative to the library, sorted
local function lua_files(folder, found)
  for name in lfs.dir(LIBRARY .. folder) do
    if name:find "%.lua$" then
      found[#found + 1] = folder .. name
    elseif not name:find "^%." and lfs.attributes(LIBRARY .. folder .. name, "mode") == "directory" then
      lua_files(folder .. name .. "/", found)
    end
  end
  table.sort(found)
  return found
end

---@param declaration api.Declaration|api.Part
---@return string[] names of the API's types that it mentions
local function mentions(declaration)
  local types, names = { declaration.type }, {}
  for _, key in ipairs { "fields", "parameters", "results" } do
    for _, part in ipairs(declaration[key] or {}) do
      types[#types + 1] = part.type
    end
  end
  for name in table.concat(types, " "):gmatch "pgolua%.%u%w*" do
    names[#names + 1] = name
  end
  return names
end

---@param declaration api.Declaration|api.Part
local function is_public(declaration)
  local mentioned = " " .. table.concat(mentions(declaration), " ") .. " "
  for _, name in ipairs(INTERNAL) do
    if mentioned:find(" " .. name .. " ", 1, true) then
      return false
    end
  end
  return not declaration.is_private and not declaration.name:find "^__"
end

---@param field api.Part of the type "fun(self, NAME: TYPE...): RESULT"
---@return api.Declaration
local function as_method(field)
  local list, result = field.type:match "^fun(%b()):? ?(.*)"
  local method = { kind = "function", name = field.name, text = field.text, fields = {}, parameters = {}, results = {} }
  for name, type in list:gmatch ", ([%w_?]+): ([^,)]+)" do
    table.insert(method.parameters, { name = name, type = type, text = "" })
  end
  method.results[1] = result ~= "" and { name = "", type = result, text = "" } or nil
  method.text = method.text:gsub("^%l.*", function(text)
    return ("Gives %s."):format(text)
  end)
  return method
end

---A class may be declared in several files. It is listed once, where it first appears.
---@param types table<string, api.Type>
---@param chapter api.Chapter
---@param declaration api.Declaration
local function add_type(types, chapter, declaration)
  local type = types[declaration.name]
  if not type then
    local kind, name = declaration.kind, declaration.name
    type = { kind = kind, name = name, text = "", fields = {}, methods = {}, parameters = {}, results = {} }
    types[type.name], chapter.types[#chapter.types + 1] = type, type
  end
  type.text, type.type = type.text ~= "" and type.text or declaration.text, type.type or declaration.type
  for _, field in ipairs(declaration.fields) do
    local list = field.type:find "^fun%(self" and type.methods or type.fields
    list[#list + 1] = is_public(field) and (list == type.methods and as_method(field) or field) or nil
  end
end

---A value that only passes on a function of another module is described as that function.
---@param value api.Declaration
---@param required table<string, string>
---@return api.Declaration
local function follow_source(value, required)
  local holder, name = (value.source or ""):match "^([%w_]+)%.([%w_]+)$"
  if holder == "core" then
    value.text = ("The same as `%s`."):format(value.source)
  elseif required[holder] then
    for _, found in ipairs((annotations(("scripts/%s.lua"):format(required[holder]:gsub("%.", "/"))))) do
      if found.kind == "function" and found.name == name then
        found.name = value.name
        return found
      end
    end
  end
  return value
end

---@param types table<string, api.Type>
---@param chapter api.Chapter
---@param source {[1]: string, as?: string}
local function add_source(types, chapter, source)
  local declarations, returned, required = annotations(LIBRARY .. source[1])
  local prefixes = { [returned or ""] = source.as, core = source[1]:find "^stubs/" and "core" }
  for _, declaration in ipairs(declarations) do
    local root, rest = (declaration.table or ""):match "^([^.]*)(.*)"
    if declaration.kind == "class" or declaration.kind == "alias" then
      local _ = declaration.name ~= "pgolua.core" and add_type(types, chapter, declaration)
    elseif is_public(declaration) and declaration.class then
      table.insert(types[declaration.class].methods, declaration)
    elseif is_public(declaration) and prefixes[root] then
      declaration.name = ("%s%s.%s"):format(prefixes[root], rest, declaration.name)
      table.insert(chapter.functions, follow_source(declaration, required))
    end
  end
end

---@param types table<string, api.Type>
---@param chapter api.Chapter
---@param elsewhere table<string, api.Declaration>
local function add_mentioned(types, chapter, elsewhere)
  local function follow(declaration)
    for _, name in ipairs(mentions(declaration)) do
      local _ = types[name] or add_type(types, chapter, elsewhere[name] or error(name .. " is declared nowhere", 0))
    end
  end
  for _, declaration in ipairs(chapter.functions) do
    follow(declaration)
  end
  for _, type in ipairs(chapter.types) do -- the list grows meanwhile
    follow(type)
    for _, method in ipairs(type.methods) do
      follow(method)
    end
  end
end

local outline, listed, elsewhere = require "packaging.api.chapters", {}, {}
for _, chapter in ipairs(outline) do
  for _, source in ipairs(chapter) do
    listed[source[1]] = true
  end
end
for _, path in ipairs(lua_files("", {})) do
  local stub = not listed[path] and path:match "^stubs/(.*)%.lua$"
  outline[#outline + 1] = stub and { title = stub:gsub("_", " "):gsub("^%l", string.upper), { path } } or nil
  for _, declaration in ipairs((annotations(LIBRARY .. path))) do
    elsewhere[declaration.name] = elsewhere[declaration.name] or declaration
  end
end

---@type {chapters: api.Chapter[], types: table<string, api.Type>}
local reference = { chapters = {}, types = {} }
for index, chapter in ipairs(outline) do
  reference.chapters[index] = { title = chapter.title, text = chapter.text, functions = {}, types = {} }
  for _, source in ipairs(chapter) do
    add_source(reference.types, reference.chapters[index], source --[[@as table]])
  end
end
for _, chapter in ipairs(reference.chapters) do
  add_mentioned(reference.types, chapter, elsewhere)
end
return reference
