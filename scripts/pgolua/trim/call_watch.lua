-- One rule's watch on a method. Where a call does not say what it is given, the watch passes on: to the callers of the
-- method around it, or to the users of the generic type around it.
local ask = require("pgolua.trim.call_site").ask
local generics = require "pgolua.trim.generics"
local operands_of = require "pgolua.trim.operands"

---@class pgolua.CallWatch
---@field rule pgolua.Rule
---@field marking pgolua.Marking
---@field show fun(site: pgolua.CallSite)

---One call, with all the sites that it has passed on to.
---@class pgolua.WatchedCall
---@field watch pgolua.CallWatch
---@field proof pgolua.CallProof
---@field seen table<string, true>
---@field passes integer

-- Generic code that calls itself with ever larger types would pass a watch on without end.
local PASS_LIMIT, NESTING_LIMIT = 200, 12

---An operand of the inner call, in the terms of one use of its owner.
---@param operand pgolua.Possibility[]
---@param owner pgolua.Item
---@param bound table<pgolua.Item, pgolua.Signature[]>
---@param argument_at fun(index: integer): pgolua.Possibility[]
---@return pgolua.Possibility[]
local function lift_operand(operand, owner, bound, argument_at)
  local lifted = {}
  for _, value in ipairs(operand) do
    local copy = {}
    for key, field in pairs(value) do
      copy[key] = field
    end
    copy.type, copy.elements = value.type and generics.bind(value.type, bound), value.elements and {}
    for index, element in ipairs(value.elements or {}) do
      copy.elements[index] = lift_operand(element, owner, bound, argument_at)
    end
    if value.kind == "generic_parameter" and copy.type and copy.type.kind ~= "parameter" then
      copy.kind, copy.name, copy.item = "type", nil, copy.type.definition
    end
    for _, given in ipairs(value.parameter_of == owner and argument_at(value.index) or { copy }) do
      -- The parameter's own type still holds of a value that is otherwise unknown.
      local is_blank = given.kind == "unknown" and not given.type
      lifted[#lifted + 1] = is_blank and { kind = "unknown", type = copy.type } or given
    end
  end
  return lifted
end

---@param facts pgolua.SiteFacts
---@param owner pgolua.Item
---@param use pgolua.UseEvent
---@return pgolua.SiteFacts
local function lift(facts, owner, use)
  local bound = { [owner] = owner.kind == "type" and use.class_arguments or use.method_arguments }
  if owner.kind == "method" and use.target == owner then
    bound[owner.declaring_type] = use.class_arguments
  end
  local lifted =
    { method = facts.method, caller = use.caller, user = use.user, offset = use.offset, type_arguments = {} }
  for index, argument in ipairs(facts.type_arguments) do
    lifted.type_arguments[index] = generics.bind(argument, bound)
  end
  local outer, operands
  local function argument_at(index)
    outer = outer or operands_of(use)
    return outer[
      #outer - #(use.target --[[@as pgolua.Method]]).parameters + index
    ]
  end
  function lifted.read_operands()
    if not operands then
      operands = {}
      for index, operand in ipairs(facts.read_operands()) do
        operands[index] = lift_operand(operand, owner, bound, argument_at)
      end
    end
    return operands
  end
  return lifted
end

---@param operand pgolua.Possibility[]
---@param parts string[]
local function describe_operand(operand, parts)
  for _, value in ipairs(operand) do
    local owner = value.parameter_of and ("%p %d"):format(value.parameter_of, value.index)
    parts[#parts + 1] = ("%s %s %s"):format(
      value.kind,
      generics.key(value.type),
      owner or value.assembly or value.value
    )
    for _, element in ipairs(value.elements or {}) do
      describe_operand(element, parts)
    end
  end
  parts[#parts + 1] = ";"
end

---Sites that a rule could not tell apart, but for where they are, have the same key.
---@param facts pgolua.SiteFacts
---@return string
local function key_of(facts)
  local parts = {}
  for index, argument in ipairs(facts.type_arguments) do
    parts[index] = generics.key(argument)
  end
  for _, operand in ipairs(facts.read_operands()) do
    describe_operand(operand, parts)
  end
  return table.concat(parts, "|")
end

---The interfaces that a type's methods may implement for the classes derived from it. Compilers give a derived class in
---another assembly a method of its own for that.
---@param type pgolua.Type
---@return pgolua.Type[]
local function interfaces_of_descendants(type)
  local found = {}
  for other in type.module:types() do
    ---@type pgolua.Type?, table<pgolua.Type, true>
    local ancestor, seen = other.interfaces[1] and other, {}
    while ancestor and ancestor ~= type and not seen[ancestor] do
      seen[ancestor], ancestor = true, ancestor.base and ancestor.base.definition
    end
    for _, interface in ipairs(ancestor == type and other.interfaces or {}) do
      found[#found + 1] = interface.definition
    end
  end
  return found
end

---The methods through which a virtual or a static one may be called. It may find more than there are.
---@param method pgolua.Method
---@return pgolua.Method[]
local function slots_of(method)
  local slots, seen = { method }, {}
  local types = method.is_virtual and interfaces_of_descendants(method.declaring_type) or {}
  table.insert(types, method.declaring_type)
  for _, type in ipairs((method.is_virtual or method.is_static) and types or {}) do
    for _, other in ipairs(type:search("method", method.name:match "[^.]*$")) do
      local is_alike = other.is_static == method.is_static and #other.parameters == #method.parameters
      if other ~= method and other.is_virtual and is_alike and not seen[other] then
        slots[#slots + 1], seen[other] = other, true
      end
    end
    local parents = type.interfaces
    parents[#parents + 1] = type.base
    for _, parent in ipairs(parents) do
      if parent.definition and not seen[parent.definition] then
        types[#types + 1], seen[parent.definition] = parent.definition, true
      end
    end
  end
  return slots
end

---@param facts pgolua.SiteFacts
---@return boolean
local function is_deeply_nested(facts)
  local types = { table.unpack(facts.type_arguments) }
  for _, operand in ipairs(facts.read_operands()) do
    for _, value in ipairs(operand) do
      types[#types + 1] = value.type
    end
  end
  for _, type in ipairs(types) do
    if generics.depth(type) > NESTING_LIMIT then
      return true
    end
  end
  return false
end

local visit

---@param call pgolua.WatchedCall
---@param facts pgolua.SiteFacts
---@param owner pgolua.Method|pgolua.Type
local function pass_on(call, facts, owner)
  local key, has_user, has_stranger = key_of(facts), false, false
  local watching, seen_as = call.watch.marking.watching, ("%p %s"):format(owner, key)
  if call.seen[seen_as] then
    return
  end
  call.seen[seen_as], call.passes = true, call.passes + 1
  local function give_up()
    has_user = true
    visit(call, facts, true)
  end
  for _, watched in
    ipairs(owner.kind == "type" and { owner } or slots_of(owner --[[@as pgolua.Method]]))
  do
    has_stranger = has_stranger or not watched.module.ships
    watching:on_use(watched, function(use)
      if owner.kind == "type" and not use.class_arguments[1] then
        return give_up() -- typeof(Box<>), which reflection may close over anything
      end
      local lifted = lift(facts, owner, use)
      local lifted_key = key_of(lifted)
      local place = ("%p %s %s"):format(use.caller, owner.kind == "method" and use.offset, lifted_key)
      if lifted_key ~= key and not call.seen[place] then
        call.seen[place], has_user = true, true
        visit(call, lifted, call.passes > PASS_LIMIT or is_deeply_nested(lifted))
      end
    end)
  end
  -- Code that is not read may be what calls it: the framework, or reflection.
  watching:after_search(function()
    if has_stranger or not has_user then
      give_up()
    end
  end)
end

---@param call pgolua.WatchedCall
---@param facts pgolua.SiteFacts
---@param is_last boolean
function visit(call, facts, is_last)
  for _, argument in ipairs(is_last and {} or facts.type_arguments) do
    local parameter = generics.first_parameter(argument)
    if parameter and parameter.owner then
      return pass_on(call, facts, parameter.owner)
    end
  end
  local verdict = ask(facts, call.watch, is_last)
  if verdict.passes_to then
    pass_on(call, facts, verdict.passes_to)
  elseif not verdict.is_answered then
    call.proof.is_declined = true
  end
end

---@param method pgolua.Method
---@param watch pgolua.CallWatch
return function(method, watch)
  local reaches = watch.marking.reaches
  watch.marking.watching:on_use(method, function(use)
    -- What the runtime's own code needs, it declares. Its few unproved calls keep the reach of their callee.
    if reaches and reaches.origins:of(use.caller.module) == "runtime" then
      return
    end
    local arguments, operands = { table.unpack(use.class_arguments) }, nil
    table.move(use.method_arguments, 1, #use.method_arguments, #arguments + 1, arguments)
    local facts =
      { method = method, caller = use.caller, user = use.user, offset = use.offset, type_arguments = arguments }
    function facts.read_operands()
      operands = operands or operands_of(use)
      return operands
    end
    visit(
      { watch = watch, proof = watch.marking.proofs:add_call(use, watch.rule), seen = {}, passes = 0 },
      facts,
      false
    )
  end)
end
