-- From a type's name, or another module's type, to a token of the module being edited.
local View = require "pgolua.edit.view"
local flags = require "pgolua.edit.flags"
local signatures = require "pgolua.edit.signatures"

local types = {}

-- Where the primitives are said to be when the program has no framework.
local CORE_FACADE = "System.Runtime"
local OLD_FACADES = { mscorlib = true, netstandard = true, System = true, ["System.Core"] = true }

---The assemblies that a name is looked for in, the likeliest first. Those that compilers would not name come last.
---@param view pgolua.View
---@return fun(): pgolua.View?
local function homes(view)
  return coroutine.wrap(function()
    local function offer(home)
      return home and coroutine.yield(home)
    end
    for _, token in ipairs(view.tables:tokens "AssemblyRef") do
      offer(view:neighbour(view.tables:row(token).name))
    end
    offer(view:neighbour(CORE_FACADE))
    for _, other in ipairs(view:dependents()) do
      offer(other)
    end
    local last = {}
    for module in view.workspace.program:references() do
      if module.name:find "^System%.Private%." or OLD_FACADES[module.name] then
        last[#last + 1] = module
      else
        offer(View.of(view.workspace, module))
      end
    end
    for _, module in ipairs(last) do
      offer(View.of(view.workspace, module))
    end
  end)
end

---@param view pgolua.View
---@param name string
---@return integer
local function assembly_reference(view, name)
  for _, token in ipairs(view.tables:tokens "AssemblyRef") do
    if view.tables:row(token).name:lower() == name:lower() then
      return token
    end
  end
  local home = view:neighbour(name)
  if home and home.module then
    return view.tables:import_assembly(home.module)
  end
  return view.tables:add("AssemblyRef", home and home.tables:row(home.tables:tokens("Assembly")[1]) or { name = name })
end

---Splits a top-level name at its last dot.
---@param full_name string
---@return string namespace
---@return string name
function types.split(full_name)
  local namespace, name = full_name:match "^(.+)%.(.+)$"
  return namespace or "", name or full_name
end

---@param view pgolua.View
---@param path string
---@param assembly? string
---@return integer? token of a TypeDef or TypeRef that the module has
function types.own(view, path, assembly)
  local defined = view:types("TypeDef")[path]
  if defined and (not assembly or assembly:lower() == view.name:lower()) then
    return defined[1]
  end
  for _, token in ipairs(view:types("TypeRef")[path] or {}) do
    if not assembly or view:type_name(token).assembly:lower() == assembly:lower() then
      return token
    end
  end
end

---@param view pgolua.View
---@param levels string[]
---@param assembly string
---@return integer
local function type_reference(view, levels, assembly)
  local token
  for depth, level in ipairs(levels) do
    local known = types.own(view, table.concat(levels, "/", 1, depth), assembly)
    if not known then
      local row = { scope = token or assembly_reference(view, assembly), name = level }
      if depth == 1 then
        row.namespace, row.name = types.split(level)
      end
      known = view.tables:add("TypeRef", row)
      view:index_type("TypeRef", known)
    end
    token = known
  end
  return token
end

---@param view pgolua.View
---@param node pgolua.TypeNode of another module
---@return integer
local function import(view, node)
  local definer, definition = node.view:resolve_type(node.token)
  if definer == view then
    return definition --[[@as integer]]
  elseif not definer then
    return type_reference(view, node.levels, node.view:type_name(node.token).assembly)
  end
  for _, token in ipairs(view:types("TypeRef")[node.path] or {}) do
    if view:resolve_type(token) == definer then
      return token
    end
  end
  for home in homes(view) do
    if home:lookup(node) == definer then
      return type_reference(view, node.levels, home.name)
    end
  end
  return type_reference(view, node.levels, definer.name)
end

---@param view pgolua.View
---@param node pgolua.TypeNode
local function refuse(view, node)
  local nearest, names = require "pgolua.internal.text.nearest", {}
  for _, table_name in ipairs { "TypeDef", "TypeRef" } do
    for _, token in ipairs(view.tables:tokens(table_name)) do
      names[#names + 1] = view:type_name(token).path
    end
  end
  local place = node.assembly and " in " .. node.assembly or ""
  error(('there is no type "%s"%s%s'):format(node.path, place, nearest.hint(nearest.choose(node.path, names))), 0)
end

---@param view pgolua.View
---@param node pgolua.TypeNode
---@return integer?
local function search(view, node)
  if node.assembly then
    local home = view:neighbour(node.assembly)
    return (not home or home:lookup(node)) and type_reference(view, node.levels, node.assembly) or nil
  end
  -- Assemblies hold private copies of common types, so a public one comes first.
  local hidden
  for home in homes(view) do
    local definer, definition = home:lookup(node)
    local visibility = definer and definer.tables:row(assert(definition)).flags & flags.ACCESS
    if visibility == flags.TYPE.PUBLIC or visibility == flags.TYPE.NESTED_PUBLIC then
      return type_reference(view, node.levels, home.name)
    end
    hidden = hidden or definer and home
  end
  return hidden and type_reference(view, node.levels, hidden.name)
    or node.kind == "primitive" and type_reference(view, node.levels, CORE_FACADE)
    or nil
end

---@param view pgolua.View
---@param node pgolua.TypeNode a primitive or a named type
---@return integer
local function named_token(view, node)
  if node.view then
    return node.view == view and node.token or import(view, node)
  end
  local token = types.own(view, node.path, node.assembly)
  -- A generic type's name need not end with its arity.
  local bare = not token and node.bare_levels and types.own(view, table.concat(node.bare_levels, "/"), node.assembly)
  if bare then
    local definer, definition = view:resolve_type(bare)
    token = (not definer or definer:generic_names(assert(definition))[1]) and bare or nil
  end
  return token or search(view, node) or refuse(view, node) --[[@as integer]]
end

---@param view pgolua.View
---@return pgolua.TokenSource
function types.source(view)
  return function(node, needs_kind)
    local token = types.token(view, node)
    if not needs_kind or node.is_value ~= nil then
      return token, node.is_value
    end
    local definer, definition = view:resolve_type(token)
    if not definer then
      error(('the assembly of %s is missing, so write "class" or "valuetype" before it'):format(node.path), 0)
    end
    return token, definer:is_value_type(assert(definition))
  end
end

---@param view pgolua.View
---@param node pgolua.TypeNode
---@return integer token of a TypeDef, TypeRef or TypeSpec
function types.token(view, node)
  if node.path then
    return named_token(view, node)
  end
  return view:intern("TypeSpec", { signature = signatures.write_type(node, types.source(view)) })
end

---The generic parameters that a type or a method may use.
---@class pgolua.Scope
---@field view pgolua.View
---@field type_parameter string[]
---@field method_parameter string[]

---@param view pgolua.View
---@param token? integer of a type or a member
---@return pgolua.Scope
function types.scope(view, token)
  local type = token and (token >> 24 == View.TABLE.TypeDef and token or view.tables:parent(token))
  local is_method = token and token >> 24 == View.TABLE.MethodDef
  return {
    view = view,
    type_parameter = type and view:generic_names(type) or {},
    method_parameter = token and is_method and view:generic_names(token) or {},
  }
end

---@param scope pgolua.Scope
---@param name string
---@return pgolua.TypeNode?
function types.parameter_named(scope, name)
  for _, kind in ipairs { "method_parameter", "type_parameter" } do
    for index, declared in ipairs(scope[kind]) do
      if declared == name then
        return { kind = kind, number = index - 1 }
      end
    end
  end
end

---Turns the names of generic parameters into their numbers.
---@param node pgolua.TypeNode as it was written
---@param scope pgolua.Scope
---@return pgolua.TypeNode
function types.bind(node, scope)
  return signatures.map(node, function(leaf)
    if leaf.number and not scope[leaf.kind][leaf.number + 1] then
      error(
        ("there is no generic parameter %s%d"):format(leaf.kind == "type_parameter" and "!" or "!!", leaf.number),
        0
      )
    end
    return leaf.kind == "named" and not leaf.assembly and not leaf.view and types.parameter_named(scope, leaf.path)
      or nil
  end)
end

return types
