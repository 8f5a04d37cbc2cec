-- Editing from Lua: `edit.open` and `edit.create` give an editor, whose changes reach a file only when it is saved.
local Definition = require "pgolua.edit.definition"
local View = require "pgolua.edit.view"
local members = require "pgolua.edit.members"
local paths = require "pgolua.internal.files.paths"
local signatures = require "pgolua.edit.signatures"
local syntax = require "pgolua.edit.syntax"
local types = require "pgolua.edit.types"

local edit = {}

---The edits of one module. The module's own handles go on showing it as it was read.
---@class pgolua.Editor
---@field name string of the assembly
---@field assembly? pgolua.Definition takes the assembly's attributes
---@field view pgolua.View its rows, for what this class has no method for
---@field definitions table<integer, pgolua.Definition> private to this folder
---@field methods_to_check table<integer, true> private to this folder
local Editor = {}
Editor.__index = Editor

local MEMBER_TABLES = { "MethodDef", "Field", "Property", "Event" }
local SHA1, PUBLIC = 0x8004, 1

function Editor:__tostring()
  return ("editor (%s)"):format(self.name)
end

---@param view pgolua.View
---@return pgolua.Editor
function edit.of_view(view)
  if view.module and view.module.obstacle then
    error(("%s cannot be edited: %s"):format(view.module.path, view.module.obstacle), 0)
  elseif not view.editor then
    view.editor = setmetatable({ name = view.name, view = view, definitions = {}, methods_to_check = {} }, Editor)
    local assembly = view.tables:tokens("Assembly")[1]
    view.editor.assembly = assembly and Definition.of(view, assembly)
    table.insert(view.workspace.edited, view)
  end
  return view.editor
end

---@param module pgolua.Module
---@return pgolua.Editor
function edit.open(module)
  if not module or module.kind ~= "module" then
    error("edit.open needs a module, as pgolua.open gives", 2)
  end
  return edit.of_view(View.of(View.new_workspace(module.program), module))
end

---@param workspace pgolua.Workspace
---@param name string
---@param version? string
---@return pgolua.Editor
local function create(workspace, name, version)
  local major, minor, build, revision = ((version or "1") .. ".0.0.0"):match "^(%d+)%.(%d+)%.(%d+)%.(%d+)[.0]*$"
  if type(name) ~= "string" or name == "" or name:find "[/\\]" then
    error("an assembly needs a name, with no folder in it", 0)
  elseif not major then
    error(('"%s" is not a version such as "1.2.0.0"'):format(version), 0)
  elseif workspace.views[name:lower()] or workspace.program:has(name) then
    error(("the program has an assembly named %s already"):format(name), 0)
  end
  local view = View.of(workspace, name)
  local row = { name = name, hash_algorithm = SHA1, major = tonumber(major), minor = tonumber(minor) }
  row.build, row.revision = tonumber(build), tonumber(revision)
  view.tables:add("Assembly", row)
  view.tables:add("Module", { name = name .. ".dll" })
  view.tables:add("TypeDef", { name = "<Module>" })
  return edit.of_view(view)
end

---An assembly with nothing in it. Names resolve in `references`, then in the installed framework if there is one.
---@param name string
---@param options? {version?: string, references?: string[], framework?: boolean} false leaves the framework out
---@return pgolua.Editor
function edit.create(name, options)
  options = options or {}
  local program = require("pgolua.core").program(1)
  local configs = options.framework == false and { { frameworks = {} } } or {}
  require("pgolua.internal.dotnet.references").add(program, options.references or {}, configs --[[@as any]])
  return create(View.new_workspace(program), name, options.version)
end

---The editor of another module of the program. Each sees the other's edits.
---@param module pgolua.Module|string or an assembly's name
---@return pgolua.Editor
function Editor:open(module)
  local view = type(module) ~= "string" and View.of(self.view.workspace, module)
    or self.view:neighbour(module --[[@as string]])
  return edit.of_view(view or error(("the program has no assembly named %s"):format(module), 2))
end

---A new assembly in the same program.
---@param name string
---@param version? string
---@return pgolua.Editor
function Editor:create(name, version)
  return create(self.view.workspace, name, version)
end

---One type or member of this module. Raises, with the nearest names, if there is none.
---@param name string|pgolua.Item a selector without wildcards, or a handle
---@return pgolua.Definition
function Editor:find(name)
  local view = self.view
  if getmetatable(name) and type(name) ~= "string" then
    if not view.module or name.module ~= view.module or name.kind == "module" then
      error(("%s is not a part of %s"):format(name, self.name), 2)
    end
    return Definition.of(view, name.token)
  end
  local written = syntax.reference(name)
  local node = written.owner or written
  local type = types.token(view, node.arguments and node.element or node)
  if type >> 24 ~= View.TABLE.TypeDef then
    error(("%s is not defined in %s"):format(name, self.name), 2)
  elseif not written.owner then
    return Definition.of(view, type)
  end
  for _, table_name in ipairs(MEMBER_TABLES) do
    local named = view:members(table_name, type)[written.name] or {}
    local is_bare = #named == 1 and not (written.parameters or written.result or written.arguments)
    local member = is_bare and { token = named[1] } or members.choose(members.narrow(written, view, named), written)
    if member then
      return Definition.of(view, member.token)
    end
  end
  return members.refuse(view, type, written, MEMBER_TABLES) --[[@as any]]
end

---Makes the module refer to a type or a member, as IL text does by itself for whatever it names.
---@param name string|pgolua.Type|pgolua.Method|pgolua.Field as an operand is written, or a handle from the program
---@return integer token
function Editor:import(name)
  if type(name) == "string" then
    local written, scope = syntax.reference(name), types.scope(self.view)
    return written.owner and members.token(scope, written) or types.token(self.view, types.bind(written, scope))
  end
  local home = View.of(self.view.workspace, name.module)
  local type =
    types.token(self.view, signatures.of_token(home, (name.kind == "type" and name or name.declaring_type).token))
  return name.kind == "type" and type or members.import(self.view, type, { view = home, token = name.token })
end

---@param declaration string such as "public sealed class Shop.Cart<T> : Shop.Basket, System.IDisposable"
---@return pgolua.Definition
function Editor:add_type(declaration)
  return Definition.of(self.view, require("pgolua.edit.declarations").type(self.view, declaration))
end

---@param method pgolua.Definition|string|pgolua.Method
function Editor:set_entry_point(method)
  local definition = getmetatable(method) == Definition and method or self:find(method --[[@as string]])
  if self.definitions[definition.token] ~= definition or definition.kind ~= "method" then
    error(("%s is not a method of %s"):format(method, self.name), 2)
  end
  self.view.tables:set_entry_point(definition.token)
end

---Adds an embedded resource, or replaces its contents.
---@param name string
---@param contents string
function Editor:set_resource(name, contents)
  if type(name) ~= "string" or type(contents) ~= "string" then
    error("set_resource needs a name and the contents, both strings", 2)
  end
  local tables, old = self.view.tables, self.view:members("ManifestResource")[name]
  tables:add("ManifestResource", { name = name, flags = old and tables:row(old[1]).flags or PUBLIC, data = contents })
  if old then
    tables:remove(old[1])
  end
  self.view:memory("ManifestResource")[0] = nil
end

---@param name string
function Editor:remove_resource(name)
  local old = self.view:members("ManifestResource")[name]
    or error(('%s has no resource "%s"'):format(self.name, name), 2)
  self.view.tables:remove(old[1])
  self.view:memory("ManifestResource")[0] = nil
end

---Writes the module, and its PDB beside it. Nothing is written if a check fails, and no input is ever replaced.
---@param path string
---@return string[] warnings why symbols were dropped
function Editor:save(path)
  if type(path) ~= "string" then
    error("save needs the path of the new file", 2)
  end
  return require("pgolua.edit.saving").write(paths.folder(path), { { view = self.view, name = paths.name(path) } })
end

---Writes every module of the program that the edits changed, under its own name.
---@param folder string
---@return string[] warnings
function Editor:save_all(folder)
  local files = {}
  for _, view in ipairs(self.view:dependents()) do
    local name = view.module and paths.name(view.module.path) or view.name .. ".dll"
    files[#files + 1] = view.tables.changed and { view = view, name = name } or nil
  end
  return require("pgolua.edit.saving").write(folder, files)
end

return edit
