-- Adds types, fields, methods and properties from their declarations. One that fails leaves nothing behind.
local assemble = require "pgolua.edit.assembler"
local flags = require "pgolua.edit.flags"
local signatures = require "pgolua.edit.signatures"
local syntax = require "pgolua.edit.syntax"
local types = require "pgolua.edit.types"

local declarations = {}

local SETTER, GETTER = 1, 2 -- ECMA-335 II.23.1.12
local ENUM_VALUE_FLAGS = flags.MEMBER.PUBLIC | flags.FIELD.SPECIAL_NAME | flags.FIELD.RUNTIME_NAME
local CONSTRUCTOR_FLAGS = flags.METHOD.SPECIAL_NAME | flags.METHOD.RUNTIME_NAME
local IMPLIED_BASES = { struct = "System.ValueType", enum = "System.Enum" }

---@param view pgolua.View
---@param token integer
---@param finish fun()
---@return integer token
local function completed(view, token, finish)
  local is_done, problem = pcall(finish)
  if not is_done then
    view.tables:remove(token)
    view:forget()
    error(problem, 0)
  end
  return token
end

---@param view pgolua.View
---@param owner integer
---@param names string[]
local function add_generics(view, owner, names)
  for index, name in ipairs(names) do
    view.tables:add("GenericParam", { owner = owner, number = index - 1, name = name })
  end
end

---Raises if a type has a member like this one already.
---@param view pgolua.View
---@param table_name string
---@param type integer
---@param name string
---@param signature pgolua.SignatureNode
function declarations.check_unique(view, table_name, type, name, signature)
  for _, rival in ipairs(view:members(table_name, type)[name] or {}) do
    local key = signatures.signature_key(view:signature(rival), true)
    if table_name ~= "MethodDef" or key == signatures.signature_key(signature, true) then
      error(require("pgolua.edit.spelling").definition(view, rival) .. " exists already", 0)
    end
  end
end

---@param view pgolua.View
---@param table_name string
---@param type integer
---@param row table
---@param signature pgolua.SignatureNode
---@param owner? integer of the row's list, when that is not the type
---@return integer
local function add_member(view, table_name, type, row, signature, owner)
  for _, node in ipairs(table_name == "Field" and { signature.result } or signature.parameters) do
    if node == signatures.PRIMITIVES.void then
      error(row.name .. ": only a method's result can be void", 0)
    end
  end
  row.signature = signatures.write(signature, types.source(view))
  declarations.check_unique(view, table_name, type, row.name, signatures.read(view, row.signature))
  local token, index = view.tables:add(table_name, row, owner or type), view:members(table_name, type)
  index[row.name] = index[row.name] or {}
  table.insert(index[row.name], token)
  view:forget_spellings()
  return token
end

---@param view pgolua.View
---@param token integer of a type, in any form
---@return boolean? nil when it does not resolve
function declarations.is_interface(view, token)
  local definer, definition = view:resolve_type(token)
  return definer and definer.tables:row(assert(definition)).flags & flags.TYPE.INTERFACE ~= 0
end

---@param view pgolua.View
---@param type integer
---@param base integer
function declarations.set_base(view, type, base)
  local definer, ancestor = view:resolve_type(base)
  if definer and definer.tables:row(assert(ancestor)).flags & (flags.TYPE.INTERFACE | flags.TYPE.SEALED) ~= 0 then
    error(("%s is sealed or an interface, so it cannot be a base"):format(definer:type_name(assert(ancestor)).path), 0)
  end
  if definer and definer:derives_from(ancestor, view, type) then
    error(view:type_name(type).path .. " would be its own base", 0)
  end
  view.tables:set(type, { extends = base })
end

---@param view pgolua.View
---@param type integer
---@param declared table
local function add_bases(view, type, declared)
  local scope, bases, kind = types.scope(view, type), declared.bases or {}, declared[#declared]
  local is_root = kind == "interface" or view:type_name(type).path == "System.Object"
  local base = IMPLIED_BASES[kind]
    and { kind = "primitive", path = IMPLIED_BASES[kind], levels = { IMPLIED_BASES[kind] } }
  if kind == "enum" then
    local signature = { convention = signatures.FIELD, parameters = {}, result = bases[1] or signatures.PRIMITIVES.int }
    add_member(view, "Field", type, { flags = ENUM_VALUE_FLAGS, name = "value__" }, signature)
  end
  for index, node in ipairs(kind == "enum" and {} or bases) do
    node = types.bind(node, scope)
    if index == 1 and not (base or is_root or declarations.is_interface(view, types.token(view, node))) then
      base = node
    else
      view.tables:add("InterfaceImpl", { class = type, interface = types.token(view, node) })
    end
  end
  if not is_root then
    declarations.set_base(view, type, types.token(view, base or signatures.PRIMITIVES.object))
  end
end

---@param view pgolua.View
---@param text string
---@param enclosing? integer
---@return integer
function declarations.type(view, text, enclosing)
  local declared = syntax.type_declaration(text)
  local own, generics = declared.generics or {}, enclosing and view:generic_names(enclosing) or {}
  local row =
    { flags = flags.apply(enclosing and "nested" or "type", enclosing and flags.TYPE.NESTED_INTERNAL or 0, declared) }
  row.name = declared.name .. (own[1] and "`" .. #own or "")
  local path = enclosing and view:type_name(enclosing).path .. "/" .. row.name or row.name
  if view:types("TypeDef")[path] then
    error(path .. " exists already", 0)
  elseif not enclosing then
    row.namespace, row.name = types.split(row.name)
  end
  local type = view.tables:add("TypeDef", row)
  if enclosing then
    view.tables:add("NestedClass", { nested = type, enclosing = enclosing })
  end
  add_generics(view, type, table.move(own, 1, #own, #generics + 1, generics))
  view:index_type("TypeDef", type)
  view:forget_spellings()
  return completed(view, type, function()
    add_bases(view, type, declared)
  end)
end

---@param view pgolua.View
---@param type integer
---@param text string
---@param finish fun(field: integer)
---@return integer
function declarations.field(view, type, text, finish)
  local declared = syntax.field_declaration(text)
  local result = types.bind(declared.type, types.scope(view, type))
  local row = { flags = flags.apply("field", flags.MEMBER.INTERNAL, declared), name = declared.name }
  local field =
    add_member(view, "Field", type, row, { convention = signatures.FIELD, parameters = {}, result = result })
  return completed(view, field, function()
    finish(field)
  end)
end

---@param view pgolua.View
---@param type integer
---@param text string
---@param il? string
---@return integer
function declarations.method(view, type, text, il)
  local declared, scope = syntax.method_declaration(text), types.scope(view, type)
  local bits = flags.apply("method", flags.MEMBER.INTERNAL | flags.METHOD.HIDE_BY_SIGNATURE, declared)
  bits = bits | ((declared.name == ".ctor" or declared.name == ".cctor") and CONSTRUCTOR_FLAGS or 0)
  scope.method_parameter = declared.generics or {}
  local signature = { arity = declared.generics and #declared.generics, result = types.bind(declared.type, scope) }
  signature.convention = (bits & flags.MEMBER.STATIC == 0 and signatures.HAS_THIS or 0)
    | (signature.arity and signatures.GENERIC or 0)
  signature.parameters = signatures.map_list(declared.parameters, function(parameter)
    return types.bind(parameter.type, scope)
  end)
  local row = flags.method_columns(bits) --[[@as table]]
  row.name = declared.name
  local method = add_member(view, "MethodDef", type, row, signature)
  add_generics(view, method, scope.method_parameter)
  for index, parameter in ipairs(declared.parameters) do
    view.tables:add("Param", { sequence = index, name = parameter.name }, method)
  end
  return completed(view, method, function()
    if il then
      assemble(view, method, il)
    end
  end)
end

---@param view pgolua.View
---@param type integer
---@param name string
---@return integer
function declarations.property(view, type, name)
  local methods = view:members("MethodDef", type)
  local getter, setter = (methods["get_" .. name] or {})[1], (methods["set_" .. name] or {})[1]
  local model = view:signature(getter or setter or error(("add get_%s or set_%s first"):format(name, name), 0))
  local signature = { convention = signatures.PROPERTY | model.convention & signatures.HAS_THIS }
  signature.parameters = table.move(model.parameters, 1, #model.parameters, 1, {})
  signature.result = getter and model.result or table.remove(signature.parameters) or error("a setter takes a value", 0)
  local map = view.tables:tokens("PropertyMap", type)[1] or view.tables:add("PropertyMap", { parent = type })
  local property = add_member(view, "Property", type, { name = name }, signature, map)
  for kind = SETTER, GETTER do
    local accessor = kind == GETTER and getter or kind == SETTER and setter
    if accessor then
      view.tables:add("MethodSemantics", { kind = kind, method = accessor, association = property })
      view.tables:set(accessor, { flags = view.tables:row(accessor).flags | flags.METHOD.SPECIAL_NAME })
    end
  end
  return property
end

return declarations
