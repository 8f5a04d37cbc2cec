-- ILLink's substitution XML. As in ILLink, what does not resolve or does not fit is a warning, and is skipped.
local conditions = require "pgolua.trim.xml.conditions"
local names = require "pgolua.trim.xml.names"
local values = require "pgolua.internal.values"
local xml = require "pgolua.trim.xml.document"

local hint = names.hint

-- ILLink passes over such an element in silence, so the code is one of those that it leaves to other tools.
local STRAY_ELEMENT = 6003
local CHANGES_CODE = { method = true, field = true, resource = true }

---@class pgolua.XmlSubstitutions
---@field private folding pgolua.Folding
---@field private switches pgolua.Switches
---@field private problems pgolua.Diagnostic[]
local Substitutions = {}
Substitutions.__index = Substitutions

---Where in a document an element is.
---@class pgolua.XmlScope
---@field owner? pgolua.Module the module that embeds the document
---@field module? pgolua.Module
---@field type? pgolua.Type
---@field modules? pgolua.Module[] for an <assembly> in a file: those that it names
---@field switches pgolua.Switch[] those whose conditions enclose the element, outermost first

---@param folding pgolua.Folding
---@param switches pgolua.Switches
---@param problems pgolua.Diagnostic[] a list to add to
---@return pgolua.XmlSubstitutions
function Substitutions.new(folding, switches, problems)
  return setmetatable({ folding = folding, switches = switches, problems = problems }, Substitutions)
end

---@param item pgolua.Item
local function name_of(item)
  return item.name
end

---The innermost switch gets the credit, or else the element itself.
---@param element pgolua.Element
---@param scope pgolua.XmlScope
---@param subject string
---@return pgolua.Cause
local function cause_of(element, scope, subject)
  for _, switch in ipairs(scope.switches) do
    switch.folded = true
  end
  local switch = scope.switches[#scope.switches]
  return switch and switch.cause or { kind = "xml", name = subject, where = xml.where(element) }
end

-- Each reader takes an element and its scope, which it may narrow for the children. It may give a problem, and
-- ILLink's code for it.
---@type table<string, fun(folding: pgolua.Folding, element: pgolua.Element, scope: pgolua.XmlScope): string?, integer?>
local READERS = {}

function READERS.linker() end

function READERS.assembly(folding, element, scope)
  local name = names.assembly(element.attributes.fullname or "")
  if name == "*" then
    return 'substitutions cannot name every assembly with "*"', 2100
  elseif scope.owner then
    local is_own = name:lower() == scope.owner.name:lower()
    return not is_own and ('embedded substitutions cannot change another assembly, "%s"'):format(name) or nil, 2101
  end
  scope.modules = names.find_modules(folding.program, name)
  if not scope.modules[1] then
    local modules = {}
    for module in folding.program:modules() do
      modules[#modules + 1] = module
    end
    return ('no assembly is named "%s"%s'):format(name, hint(name, modules, name_of)), 2007
  end
end

function READERS.type(_, element, scope)
  local name = element.attributes.fullname or ""
  scope.type = scope.module:search("type", name)[1]
  if not scope.type then
    local near = hint(name, scope.module:search "type", function(type)
      return type.full_name
    end)
    return ('%s has no type "%s"%s'):format(scope.module.name, name, near), 2008
  end
end

---@param element pgolua.Element
---@param method pgolua.Method
---@return pgolua.Substitution? how
---@return pgolua.Value? value
---@return string? problem
local function method_substitution(element, method)
  local body, text = element.attributes.body, element.attributes.value or ""
  if body == "remove" then
    return "throw"
  elseif body ~= "stub" then
    return nil, nil, 'body must be "stub" or "remove"'
  elseif text == "" then
    return "default"
  end
  return "value", values.parse(text, method.type)
end

function READERS.method(folding, element, scope)
  local signature = element.attributes.signature
  local method = signature and names.find_method(scope.type, signature, true)
  if not method then
    local near = hint(signature or element.attributes.name or "", scope.type:search "method", function(candidate)
      return names.method(candidate, true)
    end)
    return signature and ('%s has no method "%s"%s'):format(scope.type.full_name, signature, near)
      or "<method> needs a signature" .. near,
      2009
  end
  local how, value, problem = method_substitution(element, method)
  if how and not problem then
    local subject = ("%s::%s"):format(scope.type.full_name, method.name)
    problem = select(2, folding:substitute(method, how, value, cause_of(element, scope, subject)))
  end
  return problem and ("cannot substitute %s: %s"):format(method, problem), how and 2010 or 2011
end

function READERS.field(folding, element, scope)
  local name, text = element.attributes.name or "", element.attributes.value or ""
  local field = scope.type:search("field", name)[1]
  if not field then
    local near = hint(name, scope.type:search "field", name_of)
    return ('%s has no field "%s"%s'):format(scope.type.full_name, name, near), 2012
  elseif text == "" then
    return ("cannot substitute %s: <field> needs a value"):format(field), 2014
  end
  local value, problem = values.parse(text, field.type)
  if not problem then
    local how = values.parse_boolean(element.attributes.initialize or "") and "initialized" or "assumed"
    local subject = ("%s::%s"):format(scope.type.full_name, name)
    problem = select(2, folding:substitute(field, how, value, cause_of(element, scope, subject)))
  end
  return problem and ("cannot substitute %s: %s"):format(field, problem),
    field.is_static and not field.is_const and 2015 or 2013
end

function READERS.resource(folding, element, scope)
  local name, found = element.attributes.name or "", false
  if name == "" then
    return "<resource> needs a name", 2038
  elseif element.attributes.action ~= "remove" then
    return '<resource> needs action="remove"', 2039
  elseif scope.owner and folding.has_library and #scope.switches == 0 then
    return -- It speaks of a finished application: F# drops what its compiler reads from a library this way.
  end
  for _, resource in ipairs(scope.module.resources) do
    if resource.name == name then
      found = true
      folding:remove_resource(scope.module, resource, cause_of(element, scope, name))
    end
  end
  -- Satellites and facades of the framework embed XML for resources that they do not have.
  if not found and not scope.owner then
    local near = hint(name, scope.module.resources, name_of)
    return ('%s has no resource "%s"%s'):format(scope.module.name, name, near), 2040
  end
end

---@param tag string
---@param parent string
---@param scope pgolua.XmlScope
local function belongs(tag, parent, scope)
  if parent == "type" then
    return tag == "method" or tag == "field"
  end
  return (tag == "assembly" and parent == "linker") or (scope.module ~= nil and (tag == "type" or tag == "resource"))
end

---@private
---@param element pgolua.Element
---@param outer pgolua.XmlScope
function Substitutions:visit(element, outer)
  local applies, switch = conditions.test(element, self.switches)
  local feature = element.attributes.feature or ""
  if not applies or (outer.owner and feature ~= "" and self.switches:may_vary(feature)) then
    return
  end
  local scope = { owner = outer.owner, module = outer.module, type = outer.type, modules = {} }
  scope.switches = { table.unpack(outer.switches) }
  scope.switches[#scope.switches + 1] = switch
  -- A library's own substitutions are written for programs that were tested with trimming.
  if scope.owner and self.switches.is_cautious and not scope.switches[1] and CHANGES_CODE[element.tag] then
    return
  end
  local problem, code = READERS[element.tag](self.folding, element, scope)
  if problem then
    return table.insert(self.problems, xml.problem(element, assert(code), problem, scope.owner))
  end
  -- An assembly may ship once for each platform.
  for index = 1, math.max(1, #scope.modules) do
    scope.module = scope.modules[index] or scope.module
    for _, child in ipairs(element) do
      if belongs(child.tag, element.tag, scope) then
        self:visit(child, scope)
      else
        local message = ("<%s> means nothing inside <%s>"):format(child.tag, element.tag)
        table.insert(self.problems, xml.problem(child, STRAY_ELEMENT, message, scope.owner))
      end
    end
  end
end

---@param files string[]
function Substitutions:apply_files(files)
  for _, path in ipairs(files) do
    self:visit(xml.read(path), { switches = {} })
  end
end

---@param module pgolua.Module
---@param document pgolua.Element
function Substitutions:apply_embedded(module, document)
  self:visit(document, { owner = module, module = module, switches = {} })
end

return Substitutions
