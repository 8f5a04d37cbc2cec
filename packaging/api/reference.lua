-- Gathers the public API into chapters: the functions of the public modules, and the types that those mention.
local annotations = require "packaging.api.annotations"
local lfs = require "lfs"
local plumbing = require "packaging.api.plumbing"

local LIBRARY = "scripts/pgolua/"

---@class api.Chapter
---@field title string
---@field text? string
---@field modules string[] as `require` names them
---@field functions api.Declaration[] and values, each with its whole name
---@field types api.Type[]

---@class api.Type: api.Declaration
---@field methods api.Declaration[]
---@field is_listed? boolean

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
  for _, name in ipairs(plumbing.types) do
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

---A value that only passes on a function, or a table of them, from another module is described as that.
---@param value api.Declaration
---@param required table<string, string>
---@return api.Declaration[]
local function follow_source(value, required)
  local holder, name = (value.source or ""):match "^([%w_]+)%.([%w_]+)$"
  if value.type or not required[holder] then
    return { value }
  end
  local path = holder == "core" and LIBRARY .. "stubs/core.lua"
    or ("scripts/%s.lua"):format(required[holder]:gsub("%.", "/"))
  local described = { value }
  for _, found in ipairs((annotations(path))) do
    if found.kind == "function" and found.table == holder .. "." .. name then
      found.name, described[#described + 1] = value.name .. "." .. found.name, found
    elseif found.table and not found.class and found.name == name then
      found.name, described[1] = value.name, found
    end
  end
  return described
end

local unmatched = {}
for _, name in ipairs(plumbing.functions) do
  unmatched[name] = true
end

---@param name string as the reference would show it
---@return boolean
local function is_plumbing(name)
  if unmatched[name] then
    unmatched[name] = false
  end
  return unmatched[name] ~= nil
end

---@param types table<string, api.Type>
---@param chapter api.Chapter
---@param source {[1]: string, as?: string, part_of?: string}
local function add_source(types, chapter, source)
  local declarations, returned, required = annotations(LIBRARY .. source[1])
  if source.as then
    local module = ("pgolua/" .. source[1]):gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")
    table.insert(chapter.modules, source.part_of or module)
  end
  for _, declaration in ipairs(declarations) do
    local root, rest = (declaration.table or ""):match "^([^.]*)(.*)"
    if declaration.kind == "class" or declaration.kind == "alias" then
      add_type(types, chapter, declaration)
    elseif is_public(declaration) and declaration.class then
      if not is_plumbing(("%s:%s"):format(declaration.class:match "[^.]*$", declaration.name)) then
        table.insert(types[declaration.class].methods, declaration)
      end
    elseif is_public(declaration) and source.as and root == returned then
      declaration.name = ("%s%s.%s"):format(source.as, rest, declaration.name)
      local described = is_plumbing(declaration.name) and {} or follow_source(declaration, required)
      table.move(described, 1, #described, #chapter.functions + 1, chapter.functions)
    end
  end
end

---Lists the types that a declaration mentions, and theirs. One that no chapter declares goes to this chapter.
---@param declaration api.Declaration
---@param types table<string, api.Type>
---@param chapter api.Chapter
---@param elsewhere table<string, api.Declaration>
local function list_mentioned(declaration, types, chapter, elsewhere)
  for _, name in ipairs(mentions(declaration)) do
    if not types[name] then
      add_type(types, chapter, elsewhere[name] or error(name .. " is declared nowhere", 0))
    end
    local type = types[name]
    if not type.is_listed then
      type.is_listed = true
      for _, part in ipairs { type, table.unpack(type.methods) } do
        list_mentioned(part, types, chapter, elsewhere)
      end
    end
  end
end

local elsewhere, types = {}, {}
for _, path in ipairs(lua_files("", {})) do
  for _, declaration in ipairs((annotations(LIBRARY .. path))) do
    elsewhere[declaration.name] = elsewhere[declaration.name] or declaration
  end
end

---@type api.Chapter[]
local chapters = {}
for index, outline in ipairs(require "packaging.api.chapters") do
  chapters[index] = { title = outline.title, text = outline.text, modules = {}, functions = {}, types = {} }
  for _, source in ipairs(outline) do
    add_source(types, chapters[index], source --[[@as table]])
  end
end
for _, name in ipairs(plumbing.functions) do
  assert(not unmatched[name], name .. " is named in plumbing.lua, and no chapter has it")
end
for _, chapter in ipairs(chapters) do
  for _, declaration in ipairs(chapter.functions) do
    list_mentioned(declaration, types, chapter, elsewhere)
  end
end
for _, chapter in ipairs(chapters) do
  for index = #chapter.types, 1, -1 do
    if not chapter.types[index].is_listed then
      table.remove(chapter.types, index)
    end
  end
end
return chapters
