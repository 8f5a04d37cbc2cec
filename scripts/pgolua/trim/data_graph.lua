-- Whether the objects that a deserializer builds may have a member of some wanted type.

---@class pgolua.DataGraph
---@field private wanted table<string, true> full names
---@field private is_foreign fun(module: pgolua.Module): boolean the runtime and the deserializer itself are
---@field private program pgolua.Program
---@field private children? table<pgolua.Type, pgolua.Type[]>
---@field private offering? pgolua.Type[]
---@field private cleared table<pgolua.Type, "itself"|"with children"> searched before, and found to hold none
local DataGraph = {}
DataGraph.__index = DataGraph

---@param program pgolua.Program
---@param names string[] of the wanted types
---@param is_foreign fun(module: pgolua.Module): boolean
---@return pgolua.DataGraph
function DataGraph.new(program, names, is_foreign)
  local wanted = {}
  for _, name in ipairs(names) do
    wanted[name] = true
  end
  return setmetatable({ program = program, wanted = wanted, is_foreign = is_foreign, cleared = {} }, DataGraph)
end

---@param type pgolua.Type
---@return pgolua.Signature[]
local function parents_of(type)
  local parents = type.interfaces
  parents[#parents + 1] = type.base
  return parents
end

---The types that are neither the runtime's nor the deserializer's.
---@private
---@return pgolua.Type[]
function DataGraph:own_types()
  local types = {}
  for module in self.program:modules() do
    local list = not self.is_foreign(module) and module:search "type" or {}
    table.move(list, 1, #list, #types + 1, types)
  end
  return types
end

---@private
---@param type pgolua.Type
---@return pgolua.Type[]
function DataGraph:children_of(type)
  if not self.children then
    self.children = {}
    for _, child in ipairs(self:own_types()) do
      for _, parent in ipairs(parents_of(child)) do
        local key = parent.definition or child
        self.children[key] = self.children[key] or {}
        table.insert(self.children[key], child)
      end
    end
  end
  return self.children[type] or {}
end

---@param member pgolua.Item
---@return boolean
local function has_written_attribute(member)
  for attribute in member:attributes() do
    local name = attribute.full_name
    if not (name:find "^System%.Runtime%.CompilerServices%." or name:find "^System%.Diagnostics%.") then
      return true
    end
  end
  return false
end

---The types of the places that a deserializer can fill: fields, properties and the parameters of constructors.
---@param type pgolua.Type
---@param is_strict boolean only those that are public or bear an attribute, as serializers take by default
---@return pgolua.Signature[]
local function slots_of(type, is_strict)
  local slots = {}
  local function counts(member, face)
    return not face.is_static and (not is_strict or face.is_public or has_written_attribute(member))
  end
  for field in type:fields() do
    if counts(field, field) then
      slots[#slots + 1] = field.type
    end
  end
  for property in type:properties() do
    -- With no setter it can still be a collection to fill, or an object. A record's EqualityContract is neither.
    local accessor = property.getter or property.setter
    if accessor and counts(property, accessor) and (property.setter or property.type.full_name ~= "System.Type") then
      slots[#slots + 1] = property.type
    end
  end
  for _, constructor in ipairs(type:search("method", ".ctor")) do
    for _, parameter in ipairs(counts(constructor, constructor) and constructor.parameters or {}) do
      slots[#slots + 1] = parameter.type
    end
  end
  return slots
end

---@private
---@param signatures pgolua.Signature[]
---@return boolean
function DataGraph:mentions(signatures)
  for _, each in ipairs(signatures) do
    if self.wanted[each.full_name] or self:mentions { each.element } or self:mentions(each.arguments) then
      return true
    end
  end
  return false
end

---The program's types that themselves offer a member of a wanted type. A compiler's closures are no data.
---@return pgolua.Type[]
function DataGraph:offering_types()
  if not self.offering then
    self.offering = {}
    for _, type in ipairs(self:own_types()) do
      if not type.name:find "[<@]" and (self:mentions(slots_of(type, true)) or self:mentions { type.base }) then
        table.insert(self.offering, type)
      end
    end
  end
  return self.offering
end

---@param roots pgolua.Signature[]
---@return boolean holds a wanted type is among them, their members, their subclasses, and so on
---@return boolean? is_open a member that no earlier search met is declared as `object`, so it may have been given an
---object of any class to fill
function DataGraph:search(roots)
  local types, seen, is_open = {}, setmetatable({}, { __index = self.cleared }), false
  local function add(type, with_children)
    if type and not seen[type] then
      types[#types + 1], seen[type] = type, "itself"
    end
    if type and with_children and seen[type] == "itself" and not self.is_foreign(type.module) then
      seen[type] = "with children"
      for _, child in ipairs(self:children_of(type)) do
        add(child, true)
      end
    end
  end
  local function follow(signatures, with_children)
    for _, each in ipairs(signatures) do
      add(each.definition, with_children)
      follow({ each.element }, true)
      follow(each.arguments, true)
    end
  end
  follow(roots, true)
  for _, type in ipairs(types) do
    if self.wanted[type.full_name] then
      return true
    elseif self.is_foreign(type.module) then
      for property in type:properties() do
        if property.setter and property.setter.is_public and self:mentions { property.type } then
          return true
        end
      end
    else
      for _, slot in ipairs(slots_of(type, true)) do
        is_open = is_open or slot.full_name == "System.Object"
      end
      follow(slots_of(type, false), true)
      follow({ type.base }, false)
    end
  end
  for type, extent in pairs(seen) do
    self.cleared[type] = extent
  end
  return false, is_open
end

return DataGraph
