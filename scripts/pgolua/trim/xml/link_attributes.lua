-- ILLink's link-attribute XML: attributes that only the analysis sees, and attributes whose uses are to go.
local Reader = require "pgolua.trim.xml.reader"
local arguments = require "pgolua.trim.xml.attribute_arguments"
local names = require "pgolua.trim.xml.names"
local xml = require "pgolua.trim.xml.document"

---@class pgolua.LinkAttributes
---@field private reader pgolua.XmlReader
---@field private marker pgolua.Marker
---@field private annotated table<pgolua.Method, table<integer, true>> the parameters that were given attributes
local LinkAttributes = {}
LinkAttributes.__index = LinkAttributes

---The one assembly whose embedded document may speak of others.
LinkAttributes.CORE_LIBRARY = "System.Private.CoreLib"

local REMOVALS = { RemoveAttributeInstances = true, RemoveAttributeInstancesAttribute = true }

---@param marking pgolua.Marking
---@param switches pgolua.Switches
---@param problems pgolua.Diagnostic[] a list to add to
---@return pgolua.LinkAttributes
function LinkAttributes.new(marking, switches, problems)
  local self = { reader = Reader.new(marking, switches, problems), marker = marking.marker, annotated = {} }
  return setmetatable(self, LinkAttributes)
end

---`M<T>(T,System.String)`, with or without the return type. Spaces do not count.
---@param type pgolua.Type
---@param signature string
---@return pgolua.Method?
local function find_method(type, signature)
  signature = signature:gsub(" ", "")
  for _, method in ipairs(type:search "method") do
    if signature:find(method.name, 1, true) then
      local generics = table.concat(method.generic_parameters, ",")
      local spelled = ("%s%s(%s)"):format(method.name, generics:gsub(".+", "<%0>"), names.parameters(method))
      if signature == spelled:gsub(" ", "") or signature == (names.type(method.type) .. spelled):gsub(" ", "") then
        return method
      end
    end
  end
end

---@private
---@param element pgolua.Element
---@param nearby pgolua.Module
---@return pgolua.Type?
function LinkAttributes:find_attribute(element, nearby)
  local reader, name, assembly = self.reader, element.attributes.fullname or "", element.attributes.assembly or ""
  local module = assembly ~= "" and reader.program:find_module(names.assembly(assembly)) or nil
  if name == "" then
    return reader:warn(element, 2029, "<attribute> needs a fullname")
  elseif assembly ~= "" and not module then
    return reader:warn(element, 2030, 'no assembly is named "%s", where %s is said to be', assembly, name)
  end
  local type = module and arguments.type_in(module, name) or not module and arguments.find_type(name, nearby) or nil
  if not type and not module then
    for other in reader.program:modules() do
      type = type or other:search("type", name)[1]
    end
  end
  return type or reader:warn(element, 2031, 'no attribute type is named "%s"', name)
end

---@param attribute pgolua.Type
---@param type_names string[]
local function has_constructor(attribute, type_names)
  for _, constructor in ipairs(attribute:search("method", ".ctor")) do
    if names.parameters(constructor) == table.concat(type_names, ",") then
      return true
    end
  end
  return false
end

---@private
---@param element pgolua.Element an <attribute>
---@param target pgolua.Item
---@param parameter integer?
function LinkAttributes:add(element, target, parameter)
  local attribute = self:find_attribute(element, target.module)
  if not attribute then
    return
  end
  local fixed, type_names = arguments.fixed(element, target.module)
  if not has_constructor(attribute, type_names) then
    local taken = table.concat(type_names, ", ")
    return self.reader:warn(element, 2022, "%s has no constructor that takes (%s)", attribute.full_name, taken)
  end
  local named = arguments.named(element, attribute, self.reader)
  self.marker:add_attribute(target, parameter, attribute.namespace, attribute.name, fixed, named)
end

---As in ILLink, a descriptor file that keeps an attribute's type also keeps its uses.
---@private
---@param definer pgolua.Module?
---@param full_name string
---@param values pgolua.Argument[]
function LinkAttributes:remove(definer, full_name, values)
  if not self.reader.marking.described[full_name] then
    local namespace, name = full_name:match("[^/]*$"):match "^(.-)%.?([^.]*)$"
    self.marker:remove_attribute(definer, namespace, name, values)
  end
end

---@private
---@param element pgolua.Element whose <attribute> children are meant
---@param target pgolua.Item
---@param parameter integer?
function LinkAttributes:annotate(element, target, parameter)
  for _, child in ipairs(self.reader:children(element, "attribute")) do
    local internal = child.attributes.internal or ""
    if internal == "" then
      self:add(child, target, parameter)
    elseif not REMOVALS[internal] then
      self.reader:warn(child, 2049, 'there is no internal attribute "%s"', internal)
    elseif target.kind ~= "type" then
      self.reader:warn(child, 2048, "%s belongs on an attribute's type", internal)
    else
      ---@cast target pgolua.Type
      local fixed = arguments.fixed(child, target.module)
      -- The values may stand alone, or in the one array that ILLink's own constructor takes.
      local values = #fixed == 1 and type(fixed[1]) == "table" and not fixed[1].type and fixed[1] or fixed
      self:remove(target.module, target.full_name, values --[[@as table]])
    end
  end
end

---@private
---@param element pgolua.Element
---@param method pgolua.Method
function LinkAttributes:annotate_parameters(element, method)
  local reader, annotated = self.reader, self.annotated[method] or {}
  self.annotated[method] = annotated
  for index, child in ipairs(reader:children(element, "return")) do
    if index == 1 then
      self:annotate(child, method, 0)
    else
      reader:warn(child, 2023, "%s is given more than one <return>", method)
    end
  end
  for _, child in ipairs(reader:children(element, "parameter")) do
    for number, parameter in ipairs(method.parameters) do
      if parameter.name == child.attributes.name then
        if annotated[number] then
          reader:warn(child, 2024, 'the parameter "%s" of %s is given attributes twice', parameter.name, method)
        end
        annotated[number] = true
        self:annotate(child, method, number)
      end
    end
  end
end

---@private
---@param element pgolua.Element
---@param type pgolua.Type
function LinkAttributes:annotate_type(element, type)
  local reader = self.reader
  self:annotate(element, type)
  for _, child in ipairs(element) do
    local is_wanted = Reader.is_member(child) and reader:applies(child)
    for _, member in ipairs(is_wanted and reader:find_members(child, type, find_method) or {}) do
      self:annotate(child, member)
      if member.kind == "method" then
        self:annotate_parameters(child, member --[[@as pgolua.Method]])
      end
    end
  end
  for _, child in ipairs(reader:children(element, "type")) do
    for nested in type:nested_types() do
      if nested.name == child.attributes.name then
        self:annotate_type(child, nested)
      end
    end
  end
end

---@private
---@param elements pgolua.Element[] each a <type>
---@param module pgolua.Module
---@param may_miss? boolean
function LinkAttributes:annotate_types(elements, module, may_miss)
  for _, element in ipairs(elements) do
    for _, type in ipairs((self.reader:find_types(element, module, may_miss))) do
      self:annotate_type(element, type)
    end
  end
end

---Whether a <type> does no more than remove all uses of one top-level attribute.
---@param element pgolua.Element
local function only_removes(element)
  local child = element[1]
  return #element == 1
    and REMOVALS[child.attributes.internal]
    and not child[1]
    and not (element.attributes.fullname or "*"):find "[*/]"
end

---Removals go by name, so only the rest of an <assembly fullname="*"> has to open every file.
---@private
---@param element pgolua.Element
function LinkAttributes:annotate_everywhere(element)
  local reader, others = self.reader, {}
  for _, child in ipairs(reader:children(element, "type")) do
    if not only_removes(child) then
      others[#others + 1] = child
    elseif reader:children(child, "attribute")[1] then
      self:remove(nil, child.attributes.fullname, {})
    end
  end
  if others[1] or reader:children(element, "attribute")[1] then
    for _, modules in ipairs { reader.program:modules(), reader.program:references() } do
      for module in modules do
        self:annotate(element, module)
        self:annotate_types(others, module, true)
      end
    end
  end
end

---@private
---@param element pgolua.Element an <assembly>, or the <linker> of an embedded document
---@param module pgolua.Module
function LinkAttributes:annotate_module(element, module)
  self:annotate(element, module)
  self:annotate_types(self.reader:children(element, "type"), module)
end

---@param owner pgolua.Module? nil for a file
---@param document pgolua.Element
function LinkAttributes:apply_embedded(owner, document)
  local reader = self.reader
  reader.owner = owner
  if not reader:applies(document) then
    return
  end
  local confined_to = owner and owner.name ~= LinkAttributes.CORE_LIBRARY and owner.name
  for _, element in ipairs(reader:children(document, "assembly")) do
    local name = names.assembly(element.attributes.fullname or "")
    if confined_to and name == "*" then
      reader:warn(element, 2100, 'embedded link attributes cannot name every assembly with "*"')
    elseif confined_to and name:lower() ~= confined_to:lower() then
      reader:warn(element, 2101, 'embedded link attributes cannot change another assembly, "%s"', name)
    elseif name == "*" then
      self:annotate_everywhere(element)
    else
      for _, module in ipairs(confined_to and { owner } or reader:find_modules(element)) do
        self:annotate_module(element, module)
      end
    end
  end
  if owner then
    self:annotate_module(document, owner)
  end
end

---@param files string[]
function LinkAttributes:apply_files(files)
  for _, path in ipairs(files) do
    self:apply_embedded(nil, xml.read(path, true))
  end
end

return LinkAttributes
