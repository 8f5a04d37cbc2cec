-- From a member's name, or another module's member, to a token of the module being edited.
local View = require "pgolua.edit.view"
local signatures = require "pgolua.edit.signatures"
local types = require "pgolua.edit.types"

local members = {}

local TABLE, map_list, INHERITANCE_LIMIT = View.TABLE, signatures.map_list, View.INHERITANCE_LIMIT

---A definition or a MemberRef that a name may mean.
---@alias pgolua.Candidate {view: pgolua.View, token: integer}

---@param written pgolua.MemberSyntax
---@param signature pgolua.SignatureNode
---@param arguments? table stand for the signature's generic parameters
local function fits(written, signature, arguments)
  local function alike(node, actual)
    return signatures.key(node) == signatures.key(arguments and signatures.substitute(actual, arguments) or actual)
  end
  local count = written.count or written.parameters and #written.parameters
  if count and count ~= (signature.fixed or #signature.parameters) then
    return false
  end
  for index, parameter in ipairs(written.parameters or {}) do
    if not alike(parameter, signature.parameters[index]) then
      return false
    end
  end
  return (written.arity or #(written.arguments or {})) == (signature.arity or 0)
    and (not written.result or alike(written.result, signature.result))
end

---@param name string
local function to_name(name)
  return { kind = "named", path = name }
end

---A signature may write generic parameters as !0, as the arguments that they are given, or by their declared names.
---@param written pgolua.MemberSyntax
---@param view pgolua.View
---@param tokens integer[]
---@return pgolua.Candidate[]
function members.narrow(written, view, tokens)
  local given = { type_parameter = written.owner.arguments or {}, method_parameter = written.arguments or {} }
  for way = 1, 3 do
    local found = {}
    for _, token in ipairs(tokens) do
      local arguments = way == 2 and given or nil
      if way == 3 then
        local scope = types.scope(view, token >> 24 ~= TABLE.MemberRef and token or nil)
        arguments = {
          type_parameter = map_list(scope.type_parameter, to_name),
          method_parameter = map_list(scope.method_parameter, to_name),
        }
      end
      found[#found + 1] = fits(written, view:signature(token), arguments) and { view = view, token = token } or nil
    end
    if found[1] then
      return found
    end
  end
  return {}
end

---@param view pgolua.View
---@param reference integer a MemberRef
---@return integer? token of the type that it names
function members.owner_of(view, reference)
  local parent = view.tables:row(reference).parent
  if parent >> 24 == TABLE.MethodDef then
    return view.tables:parent(parent)
  end
  return parent ~= 0 and parent >> 24 ~= TABLE.ModuleRef and parent or nil
end

---The module's own references serve where the definition is missing or inherited, or the type is an array.
---@param view pgolua.View
---@param parent integer
---@param written pgolua.MemberSyntax
---@param table_name "Field"|"MethodDef"
---@return pgolua.Candidate[]
function members.candidates(view, parent, written, table_name)
  local definer, type = view:resolve_type(parent)
  local found = definer and members.narrow(written, definer, definer:members(table_name, type)[written.name] or {})
  if found and found[1] then
    return found
  end
  local key, tokens, seen = signatures.key(signatures.of_token(view, parent), true), {}, {}
  for _, token in ipairs(view:members("MemberRef")[written.name] or {}) do
    local owner, signature = members.owner_of(view, token), view:signature(token)
    local identity = signatures.signature_key(signature, true)
    if owner and (signature.convention == signatures.FIELD) == (table_name == "Field") and not seen[identity] then
      seen[identity] = signatures.key(signatures.of_token(view, owner), true) == key
      tokens[#tokens + 1] = seen[identity] and token or nil
    end
  end
  return members.narrow(written, view, tokens)
end

---The definition behind a Field, MethodDef, MemberRef or MethodSpec.
---@param view pgolua.View
---@param token integer
---@return pgolua.View?, integer?
function members.resolve(view, token)
  token = token >> 24 == TABLE.MethodSpec and view.tables:row(token).method or token
  if token >> 24 ~= TABLE.MemberRef then
    return view, token
  end
  local row, signature = view.tables:row(token), view:signature(token)
  local key, table_name =
    signatures.signature_key(signature, true), row.signature:byte() == signatures.FIELD and "Field"
  if row.parent >> 24 == TABLE.MethodDef then
    return view, row.parent
  end
  local definer, type = view:resolve_type(row.parent)
  for _ = 1, INHERITANCE_LIMIT do
    if not (definer and type) then
      break
    end
    for _, candidate in ipairs(definer:members(table_name or "MethodDef", type)[row.name] or {}) do
      if signatures.signature_key(definer:signature(candidate), true) == key then
        return definer, candidate
      end
    end
    definer, type = definer:resolve_type(row.name == ".ctor" and 0 or definer.tables:row(type).extends)
  end
end

---The MemberRefs of one module that lead to a definition.
---@param user pgolua.View
---@param view pgolua.View
---@param token integer
---@return integer[]
function members.references_to(user, view, token)
  local found = {}
  for _, reference in ipairs(user:members("MemberRef")[view.tables:row(token).name] or {}) do
    local definer, definition = members.resolve(user, reference)
    found[#found + 1] = definer == view and definition == token and reference or nil
  end
  return found
end

---@param view pgolua.View the module that refers
---@param parent integer the type, in that module
---@param member pgolua.Candidate
---@param extras? pgolua.TypeNode[] of a vararg call
---@return integer
function members.import(view, parent, member, extras)
  local is_own = member.view == view and member.token >> 24 ~= TABLE.MemberRef and parent >> 24 == TABLE.TypeDef
  if is_own and not (extras and extras[1]) then
    return member.token
  end
  local own = member.view:signature(member.token)
  local signature = signatures.copy(own)
  signature.fixed = own.fixed or #own.parameters
  signature.parameters = table.move(own.parameters, 1, signature.fixed, 1, {})
  table.move(extras or {}, 1, #(extras or {}), signature.fixed + 1, signature.parameters)
  if extras and extras[1] and signature.convention & 0x0F ~= signatures.VARARG then
    error('only a vararg method takes arguments after "..."', 0)
  end
  local row = { parent = is_own and member.token or parent, name = member.view.tables:row(member.token).name }
  row.signature = signatures.write(signature, types.source(view))
  return view:intern("MemberRef", row)
end

---@param view pgolua.View
---@param method integer
---@param arguments? pgolua.TypeNode[]
---@return integer
function members.instantiate(view, method, arguments)
  if not (arguments and arguments[1]) then
    return method
  end
  local blob = signatures.write({ convention = signatures.INSTANTIATION, parameters = arguments }, types.source(view))
  return view:intern("MethodSpec", { method = method, instantiation = blob })
end

---Chooses among what a name matched, or says why it cannot.
---@param found pgolua.Candidate[]
---@param written pgolua.MemberSyntax
---@return pgolua.Candidate?
function members.choose(found, written)
  if #found > 1 and not written.ordinal then
    local names = {}
    for index = 1, math.min(#found, 3) do
      names[index] = require("pgolua.edit.spelling").definition(found[index].view, found[index].token)
    end
    error(
      ('%d members have this name; write one in full, such as "%s"'):format(#found, table.concat(names, '" or "')),
      0
    )
  end
  return found[written.ordinal or 1]
end

---@param view pgolua.View
---@param type integer a TypeDef
---@param written pgolua.MemberSyntax
---@param table_names string[]
function members.refuse(view, type, written, table_names)
  local nearest, spelling, all, named = require "pgolua.internal.text.nearest", require "pgolua.edit.spelling", {}, {}
  for _, table_name in ipairs(table_names) do
    for _, token in ipairs(view.tables:tokens(table_name, type)) do
      table.insert(view.tables:row(token).name == written.name and named or all, spelling.definition(view, token))
    end
  end
  local owner = spelling.definition(view, type)
  local hint = nearest.hint(
    named[1] and { table.unpack(named, 1, math.min(#named, 3)) } or nearest.choose(owner .. "::" .. written.name, all)
  )
  error(('%s has no such member as "%s"%s'):format(owner, written.name, hint), 0)
end

---A reference to what no assembly of the program defines, from the text alone.
---@param view pgolua.View
---@param parent integer
---@param written pgolua.MemberSyntax
---@param table_name string
local function by_name(view, parent, written, table_name)
  local is_constructor, arity = written.name == ".ctor", written.arity or written.arguments and #written.arguments
  local result = written.result or is_constructor and signatures.PRIMITIVES.void
  if not result or (table_name == "MethodDef") ~= (written.parameters ~= nil) then
    local form = table_name == "Field" and "Type::Name:FieldType" or "[instance] Type::Name(Parameters):Result"
    error(('the type has no definition in the program, so write the member in full: "%s"'):format(form), 0)
  end
  local convention = table_name == "Field" and signatures.FIELD
    or ((written.is_instance or is_constructor) and signatures.HAS_THIS or 0) | (arity and signatures.GENERIC or 0)
  local signature = { convention = convention, arity = arity, result = result, parameters = written.parameters or {} }
  return view:intern(
    "MemberRef",
    { parent = parent, name = written.name, signature = signatures.write(signature, types.source(view)) }
  )
end

---@param scope pgolua.Scope
---@param written pgolua.MemberSyntax
---@param table_name "Field"|"MethodDef"
---@return integer
local function uninstantiated(scope, written, table_name)
  local view, owner = scope.view, types.bind(written.owner, scope)
  local parent = types.token(view, owner)
  local definer, type = view:resolve_type(parent)
  if not definer and not members.candidates(view, parent, written, table_name)[1] then
    return by_name(view, parent, written, table_name)
  end
  for _ = 1, INHERITANCE_LIMIT do
    local member = members.choose(members.candidates(view, parent, written, table_name), written)
    if member then
      return members.import(view, parent, member, written.extras and map_list(written.extras, types.bind, scope))
    end
    local home, level = view:resolve_type(parent)
    local base = home and written.name ~= ".ctor" and home.tables:row(assert(level)).extends or 0
    if not home or base == 0 then
      break
    end
    owner = signatures.substitute(
      signatures.of_token(home, base),
      { type_parameter = owner.arguments or {}, method_parameter = {} }
    )
    parent = types.token(view, owner)
  end
  if not (definer and type) then
    error("there is no such member", 0)
  end
  return members.refuse(definer, type, written, { table_name }) --[[@as integer]]
end

---@param scope pgolua.Scope
---@param written pgolua.MemberSyntax
---@param table_name? "Field"|"MethodDef" by default, a method if parentheses follow the name
---@return integer
function members.token(scope, written, table_name)
  local member = uninstantiated(scope, written, table_name or written.parameters and "MethodDef" or "Field")
  return members.instantiate(scope.view, member, written.arguments and map_list(written.arguments, types.bind, scope))
end

return members
