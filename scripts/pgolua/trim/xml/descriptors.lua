-- ILLink's descriptor XML, which adds roots. What does not resolve is a warning, and is skipped.
local Reader = require "pgolua.trim.xml.reader"
local names = require "pgolua.trim.xml.names"
local values = require "pgolua.internal.values"
local xml = require "pgolua.trim.xml.document"

---@class pgolua.Descriptors
---@field private reader pgolua.XmlReader
---@field private marking pgolua.Marking
local Descriptors = {}
Descriptors.__index = Descriptors

local PRESERVE_NUMBERS = { nothing = 0, all = 1, fields = 2, methods = 3 }
local PRESERVED = { "all", "fields", "methods" }
local NOTHING_TO_PRESERVE = { fields = { 2001, "field" }, methods = { 2002, "method" } }
local ACCESSORS = { { word = "get", field = "getter", code = 2018 }, { word = "set", field = "setter", code = 2019 } }

---@param marking pgolua.Marking
---@param switches pgolua.Switches
---@param problems pgolua.Diagnostic[] a list to add to
---@return pgolua.Descriptors
function Descriptors.new(marking, switches, problems)
  return setmetatable({ reader = Reader.new(marking, switches, problems), marking = marking }, Descriptors)
end

---ILLink reads `preserve` as .NET reads an enum: a number, or names whose numbers are combined bit by bit.
---@param element pgolua.Element
---@return pgolua.Members
local function preserved_by(element)
  local preserve = element.attributes.preserve or ""
  if preserve == "" then
    return element[1] and "nothing" or "all"
  end
  local number = 0
  for word in (preserve:lower() .. ","):gmatch "([^,]*)," do
    number = number | (PRESERVE_NUMBERS[word:match "^%s*(%a+)%s*$"] or -1)
  end
  return PRESERVED[preserve:find "^%s*%+?%d+%s*$" and tonumber(preserve) or number] or "nothing"
end

---@param element pgolua.Element
---@return pgolua.Cause
local function cause_of(element)
  return { kind = "root", name = "a descriptor", where = xml.where(element) }
end

---@param type pgolua.Type
---@param signature string
local function find_method(type, signature)
  return names.find_method(type, signature, false)
end

---The property itself, unless the element picks among its accessors.
---@private
---@param element pgolua.Element
---@param property pgolua.Property
---@return pgolua.Member[]
function Descriptors:chosen_accessors(element, property)
  local wanted = (";%s;"):format((element.attributes.accessors or ""):lower())
  local by_signature_alone = (element.attributes.signature or "") ~= "" and element.attributes.name ~= property.name
  if not by_signature_alone or wanted:find "^;*$" or wanted:find ";all;" then
    return { property }
  end
  local chosen = {}
  for _, accessor in ipairs(ACCESSORS) do
    local is_wanted = wanted:find(";" .. accessor.word .. ";")
    if is_wanted and property[accessor.field] then
      chosen[#chosen + 1] = property[accessor.field]
    elseif is_wanted then
      self.reader:warn(element, accessor.code, "%s has no %s accessor", property, accessor.word)
    end
  end
  return chosen
end

---@private
---@param element pgolua.Element
---@param type pgolua.Type
function Descriptors:keep_type(element, type)
  local reader, members, cause = self.reader, preserved_by(element), cause_of(element)
  local required = element.attributes.required or ""
  local when = required ~= "" and not values.parse_boolean(required) and type or reader.owner
  local lack = NOTHING_TO_PRESERVE[members]
  if lack and not type:search(lack[2])[1] then
    reader:warn(element, lack[1], "%s has no %s to preserve", type.full_name, members)
  end
  self.marking:keep(type, members, when, cause)
  if not when then
    self.marking.described[type.full_name] = true
  end
  for _, child in ipairs(element) do
    local is_wanted = Reader.is_member(child) and reader:applies(child)
    for _, member in ipairs(is_wanted and reader:find_members(child, type, find_method) or {}) do
      ---@cast member any
      for _, item in ipairs(child.tag == "property" and self:chosen_accessors(child, member) or { member }) do
        -- As in ILLink, a field is a root even under a type that is not required.
        self.marking:keep(item, nil, child.tag ~= "field" and when or reader.owner, cause)
      end
    end
  end
end

---@private
---@param element pgolua.Element
---@param module pgolua.Module
---@param namespace string? nil for all
---@return boolean found
function Descriptors:keep_whole_types(element, module, namespace)
  local found, cause = false, cause_of(element)
  for _, type in ipairs(module:search "type") do
    if not type.declaring_type and (not namespace or type.namespace == namespace) then
      found = true
      self.marking:keep(type, "nested", self.reader.owner, cause)
    end
  end
  return found
end

---@private
---@param element pgolua.Element
---@param module pgolua.Module
---@param forwarders pgolua.Forwarder[]
function Descriptors:keep_forwarders(element, module, forwarders)
  local cause = forwarders[1] and cause_of(element)
  for _, forwarder in ipairs(forwarders) do
    self.marking:keep_forwarder(module, forwarder.token, self.reader.owner, cause)
  end
end

---@private
---@param element pgolua.Element an <assembly>, or the <linker> of an embedded document
---@param module pgolua.Module
function Descriptors:keep_in_module(element, module)
  local reader = self.reader
  if preserved_by(element) == "all" then
    self:keep_whole_types(element, module)
    return self:keep_forwarders(element, module, module.forwarders)
  end
  for _, child in ipairs(reader:children(element, "type")) do
    local types, forwarders = reader:find_types(child, module)
    self:keep_forwarders(child, module, forwarders)
    for _, type in ipairs(types) do
      self:keep_type(child, type)
    end
  end
  for _, child in ipairs(reader:children(element, "namespace")) do
    local namespace = child.attributes.fullname or ""
    if not self:keep_whole_types(child, module, namespace) then
      reader:warn(child, 2044, '%s has no type in the namespace "%s"', module.name, namespace)
    end
  end
end

---The roots of an embedded document count once its own module is kept.
---@param owner pgolua.Module? nil for a file
---@param document pgolua.Element
function Descriptors:apply_embedded(owner, document)
  local reader = self.reader
  reader.owner = owner
  if not reader:applies(document) then
    return
  end
  for _, element in ipairs(reader:children(document, "assembly")) do
    if element.attributes.fullname == "*" then
      reader:warn(element, 2100, 'a descriptor cannot name every assembly with "*"')
    else
      for _, module in ipairs(reader:find_modules(element)) do
        self:keep_in_module(element, module)
      end
    end
  end
  if owner then
    self:keep_in_module(document, owner)
  end
end

---@param files string[]
function Descriptors:apply_files(files)
  for _, path in ipairs(files) do
    self:apply_embedded(nil, xml.read(path))
  end
end

return Descriptors
