-- Puts a caller's generic arguments into the types that a callee's code names. The result reads as a signature does.
local generics = {}

---@param type pgolua.Signature
---@return pgolua.Signature[]
local function parts_of(type)
  return type.element and { type.element } or type.arguments
end

---The first generic parameter that a type mentions.
---@param type pgolua.Signature
---@return pgolua.Signature?
function generics.first_parameter(type)
  if type.kind == "parameter" then
    return type
  end
  for _, part in ipairs(parts_of(type)) do
    local found = generics.first_parameter(part)
    if found then
      return found
    end
  end
end

---How deep its elements and arguments nest.
---@param type pgolua.Signature
---@return integer
function generics.depth(type)
  local deepest = 0
  for _, part in ipairs(parts_of(type)) do
    deepest = math.max(deepest, generics.depth(part))
  end
  return deepest + 1
end

local keys = setmetatable({}, { __mode = "k" })

---Text that is the same only for the same type. A generic parameter counts with its owner.
---@param type? pgolua.Signature
---@return string
function generics.key(type)
  if not type then
    return "?"
  elseif keys[type] then
    return keys[type]
  end
  local item, parts = type.owner or type.definition, {}
  for index, part in ipairs(parts_of(type)) do
    parts[index] = generics.key(part)
  end
  local head = item and ("%s:%x"):format(item.module.name, item.token) or type.kind
  keys[type] = ("%s!%s<%s>"):format(head, type.position or type.rank or "", table.concat(parts, ","))
  return keys[type]
end

local COMPOSED = {
  __tostring = function(type)
    return type.name
  end,
}

---@param type pgolua.Signature
---@param bound table<pgolua.Item, pgolua.Signature[]> the arguments, by the owner of their parameters
---@return pgolua.Signature
function generics.bind(type, bound)
  if type.kind == "parameter" then
    return bound[type.owner] and bound[type.owner][type.position] or type
  elseif not generics.first_parameter(type) then
    return type
  end
  local made = { kind = type.kind, storage = type.storage, full_name = type.full_name, definition = type.definition }
  made.rank, made.modifiers, made.arguments = type.rank, type.modifiers, {}
  if type.element then
    made.element = generics.bind(type.element, bound)
    made.name = made.element.name .. type.name:sub(#type.element.name + 1)
  else
    local names = {}
    for index, argument in ipairs(type.arguments) do
      made.arguments[index] = generics.bind(argument, bound)
      names[index] = made.arguments[index].name
    end
    made.name = ("%s<%s>"):format(type.name:match "^[^<]*", table.concat(names, ","))
  end
  return setmetatable(made, COMPOSED) --[[@as pgolua.Signature]]
end

return generics
