-- What a selector's braces ask of a type or a member: {has Attribute} and {is Base}.
local conditions = {}

-- By condition, and then by program: the types that it names.
local named = setmetatable({}, { __mode = "k" })

---As in C#, an attribute's name may leave out "Attribute".
---@param condition pgolua.Condition
---@param program pgolua.Program
---@return pgolua.Type[]
local function types_of(condition, program)
  named[condition] = named[condition] or setmetatable({}, { __mode = "k" })
  if not named[condition][program] then
    local selector = require("pgolua.internal.selector").parse(condition.text)
    local found = selector:in_program(program, "type")
    if condition.verb == "has" then
      local last = selector.type[#selector.type]
      local arity = last:match "`%d+$" or ""
      selector.type[#selector.type] = last:sub(1, #last - #arity) .. "Attribute" .. arity
      local more = selector:in_program(program, "type")
      table.move(more, 1, #more, #found + 1, found)
    end
    named[condition][program] = found
  end
  return named[condition][program]
end

---An attribute on a property or an event speaks for its accessors too.
---@param attributes pgolua.Type[]
---@param module pgolua.Module
---@return table<pgolua.Item, true>
local function bearers(attributes, module)
  local set = {}
  for _, attribute in ipairs(attributes) do
    for use in module:attribute_uses(attribute.namespace, attribute.name) do
      local owner = use.full_name == attribute.full_name and use.owner --[[@as any]]
      local accessors = owner and owner.kind == "property" and { owner.getter, owner.setter }
        or owner and owner.kind == "event" and { owner.adder, owner.remover }
        or {}
      for _, item in pairs { owner or nil, accessors[1], accessors[2] } do
        set[item] = true
      end
    end
  end
  return set
end

---@param bases pgolua.Type[]
---@param module pgolua.Module
---@return table<pgolua.Item, true>
local function family(bases, module)
  local set = {}
  for _, type in ipairs(module:descendants(bases)) do
    set[type] = true
  end
  for _, type in ipairs(bases) do
    set[type] = type.module == module or nil
  end
  return set
end

---The items of a module that meet all of some conditions.
---@param list pgolua.Condition[]
---@param module pgolua.Module
---@return table<pgolua.Item, true>
function conditions.met_in(list, module)
  local met
  for _, condition in ipairs(list) do
    local set = (condition.verb == "has" and bearers or family)(types_of(condition, module.program), module)
    for item in pairs(met and set or {}) do
      set[item] = met[item]
    end
    met = set
  end
  return met
end

---The first of some conditions that names no type.
---@param list? pgolua.Condition[]
---@param program pgolua.Program
---@return pgolua.Condition?
function conditions.unresolved(list, program)
  for _, condition in ipairs(list or {}) do
    if not types_of(condition, program)[1] then
      return condition
    end
  end
end

return conditions
