-- Builds the files of a small program from a table of declarations, on a stand-in for the framework.
local edit = require "pgolua.edit"
local json = require("pgolua.core").json
local lfs = require "lfs"
local paths = require "pgolua.internal.files.paths"
local syntax = require "pgolua.edit.syntax"

---Each key declares a type. In its table, a key declares a method and the value is its IL; an entry of the list
---declares a field, or a method whose result and effects no analysis can know.
---@alias pgolua.Declarations table<string, table<string|integer, string>>

---@class pgolua.ModuleOptions
---@field name? string of the assembly; "app" by default
---@field switches? table<string, string> for each feature switch, the static getter that it defines
---@field config? table<string, boolean> the switches that the runtimeconfig sets
---@field resources? table<string, string>
---@field self_contained? boolean the stand-in ships with the application
---@field files? table<string, string> more files in the application's folder, by their paths in it
---@field satellites? string[] the cultures that have one
---@field symbols? "file"|"embedded" where its PDB is, if it is to have one
---@field edit? fun(editor: pgolua.Editor) does what declarations cannot

local module = {}

local CORE_LIBRARY, SWITCH =
  "System.Private.CoreLib", "System.Diagnostics.CodeAnalysis.FeatureSwitchDefinitionAttribute"
local FINDS_OUT = "public static runtime "
local CONSTRUCTORS = { ["public void .ctor()"] = "ret", ["public void .ctor(string)"] = "ret" }

-- Bases come before the types that derive from them.
local FRAMEWORK = {
  { ["class System.Object"] = { ["public void .ctor()"] = "ret" } },
  {
    ["abstract class System.ValueType"] = {},
    ["System.Exception"] = CONSTRUCTORS,
    ["System.Attribute"] = CONSTRUCTORS,
  },
  {
    ["abstract class System.Enum : System.ValueType"] = {},
    ["System.NotSupportedException : System.Exception"] = CONSTRUCTORS,
    [SWITCH .. " : System.Attribute"] = CONSTRUCTORS,
    ["System.Type"] = {},
    ["sealed class System.String"] = {},
    ["struct System.Boolean"] = {},
    ["struct System.Int32"] = {},
    ["System.Console"] = { FINDS_OUT .. "void WriteLine(string)", FINDS_OUT .. "void WriteLine(int)" },
    ["Testing.Unknown"] = { FINDS_OUT .. "T Value<T>()", FINDS_OUT .. "void Effect()" },
  },
}

---@param entries table
---@return string[] keys sorted, without those of the list
local function names_in(entries)
  local names = {}
  for key in pairs(entries or {}) do
    names[#names + 1] = type(key) == "string" and key or nil
  end
  table.sort(names)
  return names
end

---@param method pgolua.Definition
---@param editor pgolua.Editor
---@return string
local function unknown_body(method, editor)
  local spelling, view = require "pgolua.edit.spelling", editor.view
  local scope = require("pgolua.edit.types").scope(view, method.token) --[[@as pgolua.Style]]
  local result = spelling.type(assert(view:signature(method.token).result), scope)
  return ("call Testing.Unknown::%s; ret"):format(result == "void" and "Effect()" or "Value<" .. result .. ">()")
end

---A type whose base is declared later waits for it.
---@param editor pgolua.Editor
---@param waiting string[]
---@return table<string, pgolua.Definition>
local function add_types(editor, waiting)
  local added = {}
  while waiting[1] do
    local later, first_problem = {}, nil
    for _, declaration in ipairs(waiting) do
      local is_added, type = pcall(editor.add_type, editor, "public " .. declaration)
      added[declaration], later[#later + 1] = is_added and type or nil, not is_added and declaration or nil
      first_problem = first_problem or not is_added and type
    end
    waiting = #later < #waiting and later or error(first_problem, 0)
  end
  return added
end

---Everything is public unless it says otherwise. Bodies come last, so that they can name anything.
---@param editor pgolua.Editor
---@param declarations pgolua.Declarations
---@return pgolua.Definition? main
local function declare(editor, declarations)
  local types, bodies, main = add_types(editor, names_in(declarations)), {}, nil
  for _, type_text in ipairs(names_in(declarations)) do
    local type, entries = types[type_text], declarations[type_text]
    local texts = names_in(entries)
    for _, text in
      ipairs(table.move(entries --[[@as string[] ]], 1, #entries, #texts + 1, texts))
    do
      if not text:find "%)%s*$" then
        type:add_field("public " .. text)
      else
        local method, flags = type:add_method("public " .. text), " " .. text
        main = syntax.method_declaration(text).name == "Main" and method or main
        local is_external = flags:find " abstract " or flags:find " runtime "
        bodies[#bodies + 1] = not is_external and { method, entries[text] } or nil
      end
    end
  end
  for _, body in ipairs(bodies) do
    body[1]:set_body(body[2] or unknown_body(body[1], editor))
  end
  return main
end

---@param editor pgolua.Editor
---@param options pgolua.ModuleOptions
local function add_extras(editor, options)
  for _, switch in ipairs(names_in(options.switches)) do
    local type, property = options.switches[switch]:match "^(.*)::get_([^(]*)"
    if not type then
      error(('a switch needs a getter such as "Ns.Type::get_IsOn()", not "%s"'):format(options.switches[switch]), 0)
    end
    editor:find(type):add_property(property):add_attribute(SWITCH, { switch })
  end
  for _, name in ipairs(names_in(options.resources)) do
    editor:set_resource(name, options.resources[name])
  end
  if options.edit then
    options.edit(editor)
  end
end

---@param folder string
---@param name string a path in it
---@return string path whose folders exist
local function place_in(folder, name)
  for finish in name:gmatch "()/" do
    lfs.mkdir(paths.join(folder, name:sub(1, finish - 1)))
  end
  return paths.join(folder, name)
end

---Writes the program. With a method named Main it is an application, and otherwise a library.
---@param declarations pgolua.Declarations
---@param options pgolua.ModuleOptions
---@param folder string
---@param framework_folder string
---@return string path of its assembly
function module.write(declarations, options, folder, framework_folder)
  local framework = edit.create(CORE_LIBRARY, { framework = false })
  for _, layer in ipairs(FRAMEWORK) do
    declare(framework, layer)
  end
  local editor = framework:create(options.name or "app")
  local main, path = declare(editor, declarations), paths.join(folder, editor.name .. ".dll")
  add_extras(editor, options)
  if main then
    editor:set_entry_point(main)
    local config = { runtimeOptions = { configProperties = json.object(options.config) } }
    paths.write(paths.with_extension(path, ".runtimeconfig.json"), json.encode(config))
  end
  for _, name in ipairs(names_in(options.files)) do
    paths.write(place_in(folder, name), options.files[name])
  end
  editor:save(path)
  if options.symbols then
    require("pgolua.testing.symbols").add(path, options.symbols)
  end
  for _, culture in ipairs(options.satellites or {}) do
    local satellite = edit.create(editor.name .. ".resources", { framework = false })
    satellite.view.tables:set(satellite.assembly.token, { culture = culture })
    satellite:save(place_in(folder, ("%s/%s.dll"):format(culture, satellite.name)))
  end
  framework:save(paths.join(options.self_contained and folder or framework_folder, CORE_LIBRARY .. ".dll"))
  return path
end

return module
