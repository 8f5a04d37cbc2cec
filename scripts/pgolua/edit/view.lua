-- A module as its edits leave it: its tables, and indexes of them by name. The views of a program's modules form a
-- workspace, in which each sees the edits of the others.
local signatures = require "pgolua.edit.signatures"

---@class pgolua.Workspace
---@field program pgolua.Program
---@field views table<pgolua.Module|string, pgolua.View|false> by module, and by name in lower case
---@field edited pgolua.View[] those that have an editor
---@field spellings table<pgolua.View, table> which a definition that comes, goes or is renamed anywhere may change

---@class pgolua.View
---@field workspace pgolua.Workspace
---@field name string of the assembly
---@field module? pgolua.Module nil for one that was made from nothing
---@field tables pgolua.Tables
---@field removed integer[] the definitions that were removed
---@field dangling table<integer, string> references to what was removed, each with its name
---@field editor? pgolua.Editor
---@field private cache table<string, table>
local View = {}
View.__index = View

---The top byte of a token, by the table's name.
-- stylua: ignore
View.TABLE = {
  Module = 0x00, TypeRef = 0x01, TypeDef = 0x02, Field = 0x04, MethodDef = 0x06, MemberRef = 0x0A,
  MethodSemantics = 0x18, MethodImpl = 0x19, Event = 0x14, Property = 0x17, ModuleRef = 0x1A, TypeSpec = 0x1B,
  StandAloneSig = 0x11, Assembly = 0x20, AssemblyRef = 0x23, ExportedType = 0x27, MethodSpec = 0x2B,
}
View.INHERITANCE_LIMIT = 1024
local TABLE, NESTING_LIMIT = View.TABLE, 256

---A table in which each key has an empty table until something is put there.
---@return table<any, table>
local function new_cache()
  return setmetatable({}, {
    __index = function(cache, key)
      cache[key] = {}
      return cache[key]
    end,
  })
end

---@param program pgolua.Program
---@return pgolua.Workspace
function View.new_workspace(program)
  return { program = program, views = {}, edited = {}, spellings = new_cache() }
end

---@param workspace pgolua.Workspace
---@param source pgolua.Module|string a module, or the name of a new assembly
---@return pgolua.View
function View.of(workspace, source)
  local module = type(source) ~= "string" and source or nil
  local key = module or tostring(source):lower()
  if not workspace.views[key] then
    local self = { workspace = workspace, module = module, name = module and module.name or source }
    self.tables, self.removed, self.dangling = workspace.program:tables(module or source .. ".dll"), {}, {}
    workspace.views[key] = setmetatable(self, View)
    self.cache = new_cache()
  end
  return workspace.views[key] --[[@as pgolua.View]]
end

---Drops the indexes, after an edit that changes names.
function View:forget()
  self.cache, self.workspace.spellings = new_cache(), new_cache()
end

---Call it when a definition is added, since a name that was enough may now be ambiguous.
function View:forget_spellings()
  self.workspace.spellings = new_cache()
end

---A table for remembering answers until the next `forget`.
---@param name string
---@return table
function View:memory(name)
  return self.cache[name]
end

---@param name string of an assembly
---@return pgolua.View?
function View:neighbour(name)
  local views, key = self.workspace.views, name:lower()
  if views[key] == nil then
    local module = self.workspace.program:find_module(name)
    views[key] = module and View.of(self.workspace, module) or false
  end
  return views[key] or nil
end

---The modules in which a change to this one must be followed: those that ship, and those that have an editor.
---@return pgolua.View[]
function View:dependents()
  local views = {}
  for module in self.workspace.program:modules() do
    views[#views + 1] = View.of(self.workspace, module)
  end
  for _, view in ipairs(self.workspace.edited) do
    views[#views + 1] = not (view.module and view.module.ships) and view or nil
  end
  return views
end

---The first row of a table that describes another, if there is one.
---@param table_name string
---@param parent integer
---@return table?
function View:child(table_name, parent)
  local token = self.tables:tokens(table_name, parent)[1]
  return token and self.tables:row(token)
end

---Of a TypeDef, TypeRef or ExportedType.
---@param token integer
---@return {levels: string[], path: string, assembly: string}
function View:type_name(token)
  local names = self.cache.type_names
  if not names[token] then
    local levels, at = {}, token
    while at >> 24 == token >> 24 and #levels < NESTING_LIMIT do
      local row = self.tables:row(at)
      table.insert(levels, 1, row.namespace == "" and row.name or row.namespace .. "." .. row.name)
      at = row.scope or row.implementation or (self:child("NestedClass", at) or {}).enclosing or 0
    end
    local assembly = at >> 24 ~= TABLE.Module and self.tables:row(at).name or self.name
    names[token] = { levels = levels, path = table.concat(levels, "/"), assembly = assembly }
  end
  return names[token]
end

---The types of one table, by their paths.
---@param table_name "TypeDef"|"TypeRef"|"ExportedType"
---@return table<string, integer[]>
function View:types(table_name)
  local indexes = self.cache.types
  if not indexes[table_name] then
    indexes[table_name] = {}
    for _, token in ipairs(self.tables:tokens(table_name)) do
      self:index_type(table_name, token)
    end
  end
  return indexes[table_name]
end

---@param table_name string
---@param token integer of a row that was just added
function View:index_type(table_name, token)
  local index, path = self.cache.types[table_name] or {}, self:type_name(token).path
  index[path] = index[path] or {}
  table.insert(index[path], token)
end

---The definition of a type that this assembly defines or forwards.
---@param name {levels: string[], path: string}|pgolua.TypeNode
---@return pgolua.View?, integer?
function View:lookup(name)
  local view = self ---@type pgolua.View?
  for _ = 1, NESTING_LIMIT do
    local defined = view and view:types("TypeDef")[name.path]
    if not view or defined then
      return view, defined and defined[1]
    end
    local forwarded = view:types("ExportedType")[name.levels[1]]
    view = forwarded and view:neighbour(view:type_name(forwarded[1]).assembly)
  end
end

---The definition behind a type's token; for a TypeSpec, that of its generic type.
---@param token integer
---@return pgolua.View?, integer?
function View:resolve_type(token)
  if token >> 24 == TABLE.TypeSpec then
    local node = signatures.of_token(self, token)
    token = (node.arguments and node.element or node).token or 0
  end
  if token >> 24 == TABLE.TypeDef then
    return self, token
  elseif token >> 24 == TABLE.TypeRef then
    local name = self:type_name(token)
    local home = name.assembly == self.name and self or self:neighbour(name.assembly)
    if home then
      return home:lookup(name)
    end
  end
end

---Whether a type of this module is another, or has it among its bases.
---@param type integer?
---@param home pgolua.View of the other
---@param ancestor integer?
---@return boolean
function View:derives_from(type, home, ancestor)
  local view = self ---@type pgolua.View?
  for _ = 1, View.INHERITANCE_LIMIT do
    if not (view and type) or view == home and type == ancestor then
      return view ~= nil and type ~= nil
    end
    view, type = view:resolve_type(view.tables:row(type).extends)
  end
  return false
end

---@param token integer of a TypeDef
---@return boolean
function View:is_value_type(token)
  local base = self.tables:row(token).extends
  local path = base ~= 0 and base >> 24 ~= TABLE.TypeSpec and self:type_name(base).path
  return path == "System.Enum" or path == "System.ValueType" and self:type_name(token).path ~= "System.Enum"
end

---@param token integer of a TypeDef or MethodDef
---@return string[]
function View:generic_names(token)
  local names = {}
  for index, parameter in ipairs(self.tables:tokens("GenericParam", token)) do
    names[index] = self.tables:row(parameter).name
  end
  return names
end

---@param token integer of a row that has one
---@return pgolua.SignatureNode
function View:signature(token)
  local known = self.cache.signatures
  if not known[token] then
    local row = self.tables:row(token)
    known[token] = row.type and { convention = 0, parameters = {}, result = signatures.of_token(self, row.type) }
      or signatures.read(self, row.signature or row.instantiation)
  end
  return known[token]
end

---A type's members of one table, by name. With no type, all of the table.
---@param table_name string
---@param type? integer
---@return table<string, integer[]>
function View:members(table_name, type)
  local known = self.cache[table_name]
  if not known[type or 0] then
    local index = {}
    for _, token in ipairs(type and self.tables:tokens(table_name, type) or self.tables:tokens(table_name)) do
      local name = self.tables:row(token).name
      index[name] = index[name] or {}
      table.insert(index[name], token)
    end
    known[type or 0] = index
  end
  return known[type or 0]
end

---@param row table
local function key_of(row)
  return table.concat({ row.parent or row.method or 0, row.name or "", row.signature or row.instantiation }, "\0")
end

---The token of a reference, which is added unless the module has its like.
---@param table_name "MemberRef"|"TypeSpec"|"MethodSpec"|"StandAloneSig"
---@param row table
---@return integer
function View:intern(table_name, row)
  local indexes, key = self.cache.references, key_of(row)
  if not indexes[table_name] then
    indexes[table_name] = {}
    for _, token in ipairs(self.tables:tokens(table_name)) do
      indexes[table_name][key_of(self.tables:row(token))] = token
    end
  end
  if not indexes[table_name][key] then
    indexes[table_name][key], self.cache[table_name][0] = self.tables:add(table_name, row), nil
  end
  return indexes[table_name][key]
end

return View
