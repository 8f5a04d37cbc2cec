-- What descriptors and link attributes share: finding the assemblies, types and members that elements name.
local conditions = require "pgolua.trim.xml.conditions"
local glob = require "pgolua.internal.text.glob"
local names = require "pgolua.trim.xml.names"
local xml = require "pgolua.trim.xml.document"

---@class pgolua.XmlReader
---@field marking pgolua.Marking
---@field program pgolua.Program
---@field switches pgolua.Switches
---@field problems pgolua.Diagnostic[]
---@field owner? pgolua.Module the module that embeds the document being read
---@field private forwarders table<pgolua.Module, pgolua.Forwarder[]>
local Reader = {}
Reader.__index = Reader

-- ILLink's code for a member of each kind that is not found.
local MISSING = { method = 2009, field = 2012, event = 2016, property = 2017 }
local HINT_LIMIT = 10

---@param marking pgolua.Marking
---@param switches pgolua.Switches
---@param problems pgolua.Diagnostic[] a list to add to
---@return pgolua.XmlReader
function Reader.new(marking, switches, problems)
  local self = { marking = marking, program = marking.folding.program, switches = switches, problems = problems }
  self.forwarders = {}
  return setmetatable(self, Reader)
end

---@param element pgolua.Element
---@param code integer
---@param format string
---@param ... any
function Reader:warn(element, code, format, ...)
  self.problems[#self.problems + 1] = xml.problem(element, code, format:format(...), self.owner)
end

---Finding the nearest names means spelling them all, so a document with many misses gets hints for the first only.
---@private
---@param wanted string
---@param owner pgolua.Module|pgolua.Type
---@param kind pgolua.Kind
---@param spell fun(candidate: any): string
---@return string
function Reader:hint(wanted, owner, kind, spell)
  return #self.problems < HINT_LIMIT and names.hint(wanted, owner:search(kind), spell) or ""
end

---Whether an element's feature condition holds.
---@param element pgolua.Element
---@return boolean
function Reader:applies(element)
  if not element.attributes.feature then
    return true
  end
  local applies, switch = conditions.test(element, self.switches)
  if self.owner and self.switches:may_vary(element.attributes.feature) then
    return true -- the roots for both of its values are needed
  end
  if switch then
    switch.folded = true
  end
  return applies
end

---The children that have a tag, and whose conditions hold.
---@param element pgolua.Element
---@param tag string
---@return pgolua.Element[]
function Reader:children(element, tag)
  local found = {}
  for _, child in ipairs(element) do
    found[#found + 1] = child.tag == tag and self:applies(child) and child or nil
  end
  return found
end

---The modules that an <assembly> names: more than one when it ships in a version for each platform.
---@param element pgolua.Element
---@return pgolua.Module[]
function Reader:find_modules(element)
  local name = names.assembly(element.attributes.fullname or "")
  local found = names.find_modules(self.program, name)
  if #found == 0 then
    self:warn(element, 2007, 'no assembly is named "%s"', name)
  end
  return found
end

---ILLink makes a regular expression of a name with a "*", so it matches anywhere unless "^" or "$" anchors it, and the
---"+" of "Outer+*" only repeats a letter.
---@param name string
---@return pgolua.Glob
local function parse_pattern(name)
  local text = ("*%s*"):format(name):gsub("^%*%^", ""):gsub("%$%*$", ""):gsub("%+%*", "*")
  return glob.parse(text)
end

---The types that a <type> names, in a module or through its forwarders.
---@param element pgolua.Element
---@param module pgolua.Module
---@param may_miss? boolean
---@return pgolua.Type[] types
---@return pgolua.Forwarder[] forwarders
function Reader:find_types(element, module, may_miss)
  local name = element.attributes.fullname or ""
  local is_exact = not name:find("*", 1, true)
  local pattern = is_exact and glob.parse(name) or parse_pattern(name)
  local types, passed = module:search("type", pattern), {}
  if is_exact and types[1] then
    return types, passed
  end
  self.forwarders[module] = self.forwarders[module] or module.forwarders
  for _, forwarder in ipairs(self.forwarders[module]) do
    if glob.matches(pattern, forwarder.full_name) then
      passed[#passed + 1], types[#types + 1] = forwarder, module:resolve(forwarder.token)
    end
  end
  if is_exact and not types[1] and not may_miss then
    local near = self:hint(name, module, "type", function(type)
      return type.full_name
    end)
    self:warn(element, 2008, '%s has no type "%s"%s', module.name, name, near)
  elseif not is_exact and not types[1] and name:find "[|()%[%]{}?\\]" then
    self:warn(element, 2008, 'the pattern "%s" matches no type: only "*", "^" and "$" have a meaning in it', name)
  end
  return types, passed
end

---@param member pgolua.Member
local function spell_member(member)
  return ("%s %s"):format(names.type(member.type), member.name)
end

---@param member pgolua.Member
local function name_of(member)
  return member.name
end

---@private
---@param element pgolua.Element
---@param type pgolua.Type
---@param wanted string
---@param spell fun(candidate: any): string
function Reader:warn_of_missing_member(element, type, wanted, spell)
  local kind = element.tag
  local near = self:hint(wanted, type, kind, spell)
  self:warn(element, MISSING[kind], '%s has no %s "%s"%s', type.full_name, kind, wanted, near)
end

---@param type pgolua.Type
---@param kind pgolua.Kind
---@param signature string
---@return pgolua.Member?
local function find_other_member(type, kind, signature)
  for _, member in ipairs(type:search(kind)) do
    if spell_member(member) == signature then
      return member
    end
  end
end

---The members that a <field>, <method>, <property> or <event> names: one by signature, and all of a name.
---@param element pgolua.Element
---@param type pgolua.Type
---@param find_method fun(type: pgolua.Type, signature: string): pgolua.Method? each format spells methods its own way
---@return pgolua.Member[]
function Reader:find_members(element, type, find_method)
  local kind, signature, name = element.tag, element.attributes.signature or "", element.attributes.name or ""
  local exact
  if signature ~= "" then
    local is_method = kind == "method"
    exact = is_method and find_method(type, signature) or not is_method and find_other_member(type, kind, signature)
    if not exact then
      self:warn_of_missing_member(element, type, signature, is_method and names.method or spell_member)
      return {}
    end
  end
  local found = name ~= "" and type:search(kind, name) or {}
  if name ~= "" and not found[1] then
    self:warn_of_missing_member(element, type, name, name_of)
  end
  if exact and exact.name ~= name then
    table.insert(found, exact)
  end
  return found
end

---@param element pgolua.Element
function Reader.is_member(element)
  return MISSING[element.tag] ~= nil
end

return Reader
