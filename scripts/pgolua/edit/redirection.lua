-- Sends the calls of one method to another that takes and gives the same. Instructions keep their offsets.
local View = require "pgolua.edit.view"
local flags = require "pgolua.edit.flags"
local members = require "pgolua.edit.members"
local signatures = require "pgolua.edit.signatures"
local spelling = require "pgolua.edit.spelling"
local types = require "pgolua.edit.types"

local redirection = {}

local OPCODES, TABLE = require("pgolua.core").opcodes(), View.TABLE
local MEMBER, METHOD, TYPE = flags.MEMBER, flags.METHOD, flags.TYPE
local CONSTRAINTS = 0x1C -- of a generic parameter's flags (ECMA-335 II.23.1.7)
-- A type's visibility, as the access of a member.
local ACCESS_OF_TYPE = {
  [TYPE.INTERNAL] = MEMBER.INTERNAL,
  [TYPE.PUBLIC] = MEMBER.PUBLIC,
  [TYPE.NESTED_PUBLIC] = MEMBER.PUBLIC,
  [TYPE.NESTED_PRIVATE] = MEMBER.PRIVATE,
  [TYPE.NESTED_PROTECTED] = MEMBER.PROTECTED,
  [TYPE.NESTED_INTERNAL] = MEMBER.INTERNAL,
  [TYPE.NESTED_PRIVATE_PROTECTED] = MEMBER.PRIVATE_PROTECTED,
  [TYPE.NESTED_PROTECTED_INTERNAL] = MEMBER.PROTECTED_INTERNAL,
}

---One end of a redirection.
---@class pgolua.Callee
---@field view pgolua.View
---@field token integer
---@field type integer
---@field name string
---@field flags integer
---@field is_static boolean
---@field in_struct boolean
---@field type_arity integer
---@field constrained boolean[] for the generic parameters of its type, then its own
---@field shape string what it takes from the stack, `this` first, and what it leaves

---@param callee pgolua.Callee
---@return string
local function shape_of(callee)
  local view, numbered = callee.view, {}
  for index in ipairs(callee.constrained) do
    numbered[index] = { kind = "type_parameter", number = index - 1 }
  end
  local own, signature = signatures.of_token(view, callee.type), view:signature(callee.token)
  if callee.type_arity > 0 then
    own = { kind = "instance", element = own, arguments = { table.unpack(numbered, 1, callee.type_arity) } }
  end
  local taken, result = { table.unpack(signature.parameters) }, signature.result
  if callee.name == ".ctor" then
    result = own
  elseif not callee.is_static then
    table.insert(taken, 1, callee.in_struct and { kind = "byref", element = own } or own)
  end
  local arguments = { type_parameter = numbered, method_parameter = { table.unpack(numbered, callee.type_arity + 1) } }
  local function spell(node)
    return spelling.type(signatures.substitute(node, arguments), spelling.brief(view))
  end
  local generics = numbered[1] and ("<%s>"):format(table.concat(signatures.map_list(numbered, spell), ",")) or ""
  local rest = signature.convention & 0x0F == signatures.VARARG and ",..." or ""
  return ("%s(%s%s):%s"):format(generics, table.concat(signatures.map_list(taken, spell), ","), rest, spell(result))
end

---@param view pgolua.View
---@param token integer
---@return pgolua.Callee
function redirection.callee(view, token)
  local row, type = view.tables:row(token), assert(view.tables:parent(token))
  local callee = { view = view, token = token, type = type, name = row.name, flags = row.flags, constrained = {} }
  callee.is_static, callee.in_struct = row.flags & MEMBER.STATIC ~= 0, view:is_value_type(type)
  callee.type_arity = #view:generic_names(type)
  for _, owner in ipairs { type, token } do
    for _, parameter in ipairs(view.tables:tokens("GenericParam", owner)) do
      local has_flags = view.tables:row(parameter).flags & CONSTRAINTS ~= 0
      table.insert(callee.constrained, has_flags or view:child("GenericParamConstraint", parameter) ~= nil)
    end
  end
  callee.shape = shape_of(callee)
  return callee
end

---@param from pgolua.Callee
---@param to pgolua.Callee
---@return string? problem
function redirection.mismatch(from, to)
  if from.shape ~= to.shape then
    return ("it is %s, but %s is %s"):format(from.shape, spelling.definition(to.view, to.token), to.shape)
  elseif to.name:find "^%.c?ctor$" or from.shape:find ",%.%.%.%)" then
    return "calls cannot go to a constructor, or come from a vararg method"
  end
  for index, is_constrained in ipairs(to.constrained) do
    if is_constrained and not from.constrained[index] then
      return spelling.definition(to.view, to.token) .. " has a generic constraint that its callers may not meet"
    end
  end
end

---@param view pgolua.View
---@param other pgolua.View
local function shows_internals_to(view, other)
  for use in assert(view.module):attributes "System.Runtime.CompilerServices.InternalsVisibleToAttribute" do
    if tostring((use.arguments or {})[1]):match("^[^,]*"):lower() == other.name:lower() then
      return true
    end
  end
  return view == other
end

---The runtime checks access when it compiles the call. Protected members count as private here.
---@param user pgolua.View
---@param caller integer
---@param to pgolua.Callee
local function can_see(user, caller, to)
  local inside = user:type_name(assert(user.tables:parent(caller))).path .. "/"
  local access, type = to.flags & flags.ACCESS, to.type ---@type integer, integer?
  while true do
    local path = type and to.view:type_name(type).path .. "/"
    local is_inside = path and user == to.view and inside:sub(1, #path) == path
    local is_internal = access == MEMBER.INTERNAL or access == MEMBER.PROTECTED_INTERNAL
    if not (is_inside or access == MEMBER.PUBLIC or is_internal and shows_internals_to(to.view, user)) then
      return false
    elseif is_inside or not type then
      return true
    end
    access = ACCESS_OF_TYPE[to.view.tables:row(type).flags & flags.ACCESS]
    type = (to.view:child("NestedClass", type) or {}).enclosing
  end
end

---The new method may call the old one, also from the lambdas and state machines that the compiler made of it.
---@param user pgolua.View
---@param caller integer
---@param to pgolua.Callee
local function is_part_of(user, caller, to)
  local name = user:type_name(assert(user.tables:parent(caller))).path .. "/" .. user.tables:row(caller).name
  local prefix = to.view:type_name(to.type).path .. "/"
  local is_generated = name:sub(1, #prefix) == prefix and name:find("<" .. to.name .. ">", #prefix, true)
  return user == to.view and (caller == to.token or is_generated)
end

---@param user pgolua.View
---@param use pgolua.Use
---@param from pgolua.Callee
---@param to pgolua.Callee
---@return string? opcode nil for a use that stays as it is
local function new_opcode(user, use, from, to)
  local is_overridable = from.flags & (METHOD.VIRTUAL | METHOD.FINAL) == METHOD.VIRTUAL
    and from.view.tables:row(from.type).flags & TYPE.SEALED == 0
  local chains = from.name == ".ctor"
    and use.opcode == "call"
    and (
      not from.in_struct
      or user == from.view and user.tables:parent(use.user) == from.type and user.tables:row(use.user).name == ".ctor"
    )
  if use.previous == "constrained." then
    error("it is called on a value of a generic type", 0)
  elseif use.opcode == "ldtoken" or chains or use.opcode == "call" and is_overridable then
    return nil
  elseif use.opcode == "ldftn" then
    local binds_alike = from.is_static == to.is_static or to.is_static and not from.in_struct
    return binds_alike and to.flags & METHOD.VIRTUAL == 0 and "ldftn"
      or error("its delegate cannot hold the other method", 0)
  elseif use.opcode == "jmp" or use.opcode == "ldvirtftn" or from.name == ".ctor" and use.opcode == "call" then
    error(("the %s there has no form that takes the other method"):format(use.opcode), 0)
  end
  return (to.is_static or to.in_struct) and "call" or "callvirt"
end

---The new method, with the generic arguments that the call gave the old one.
---@param user pgolua.View
---@param operand integer
---@param to pgolua.Callee
---@return integer
local function new_operand(user, operand, to)
  local is_instance = operand >> 24 == TABLE.MethodSpec
  local method = is_instance and user.tables:row(operand).method or operand
  local owner = signatures.of_token(user, assert(user.tables:parent(method) or members.owner_of(user, method)))
  local arguments, own =
    { table.unpack(owner.arguments or {}) }, is_instance and user:signature(operand).parameters or {}
  if #table.move(own, 1, #own, #arguments + 1, arguments) ~= #to.constrained then
    error("its generic arguments cannot be told there", 0)
  end
  owner = signatures.of_token(to.view, to.type)
  if to.type_arity > 0 then
    owner = { kind = "instance", element = owner, arguments = { table.unpack(arguments, 1, to.type_arity) } }
  end
  local reference = members.import(user, types.token(user, owner), to)
  return members.instantiate(user, reference, { table.unpack(arguments, to.type_arity + 1) })
end

---What must change in one module. Raises for a use that cannot be redirected.
---@param user pgolua.View
---@param from pgolua.Callee
---@param to pgolua.Callee
---@return {user: integer, offset: integer, code: integer, operand: integer}[] replacements
function redirection.plan(user, from, to)
  local targets, replacements = members.references_to(user, from.view, from.token), {}
  targets[#targets + 1] = user == from.view and from.token or nil
  for _, use in ipairs(targets[1] and user.tables:uses(targets) or {}) do
    local is_planned, problem = pcall(function()
      local opcode = use.opcode and not is_part_of(user, use.user, to) and new_opcode(user, use, from, to)
      if opcode and not can_see(user, use.user, to) then
        error(spelling.definition(to.view, to.token) .. " is not accessible from there; make it and its type public", 0)
      elseif opcode then
        local operand = new_operand(user, use.operand, to)
        table.insert(
          replacements,
          { user = use.user, offset = use.offset, code = OPCODES[opcode].code, operand = operand }
        )
      end
    end)
    if not is_planned then
      error(("in [%s]%s at IL_%04x, %s"):format(user.name, spelling.definition(user, use.user), use.offset, problem), 0)
    end
  end
  return replacements
end

return redirection
