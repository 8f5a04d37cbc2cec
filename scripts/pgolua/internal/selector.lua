-- Finds what a selector names. The engine matches names; only the members that pass are compared here.
local conditions = require "pgolua.internal.selector_conditions"
local glob = require "pgolua.internal.text.glob"
local grammar = require "pgolua.internal.selector_grammar"

local selector = {}

---@class pgolua.Selector: pgolua.SelectorSyntax
---@field text string
---@field predicate? pgolua.Predicate what is found must also pass it
---@field is_open? boolean it is a predicate alone, which is asked about types and members alike
local Selector = {}
Selector.__index = Selector

local MEMBER_KINDS = { "method", "field", "property", "event" }
local ALL_KINDS = { "type", table.unpack(MEMBER_KINDS) }

---@param text string
---@param parse fun(text: string): pgolua.SelectorSyntax?, string?
---@return pgolua.Selector
local function compile(text, parse)
  if type(text) ~= "string" then
    error("a selector must be a string, not " .. type(text), 0)
  end
  local syntax, problem = parse(text)
  local compiled = setmetatable(syntax or error(problem, 0), Selector) --[[@as pgolua.Selector]]
  compiled.text = text
  return compiled
end

---Raises if the text is no selector.
---@param text string
function selector.parse(text)
  return compile(text, grammar.selector)
end

---For the part after "::", to be used with `in_type`.
---@param text string
function selector.parse_member(text)
  return compile(text, grammar.member)
end

---What a predicate chooses from the matches of a selector.
---@param text string
---@param predicate pgolua.Predicate
---@return pgolua.Selector
function selector.narrowed(text, predicate)
  local narrowed = selector.parse(text)
  narrowed.text, narrowed.predicate = text .. " by a predicate", predicate
  return narrowed
end

---What a predicate chooses from all that ships.
---@param predicate pgolua.Predicate
---@param names "selector"|"members"|"types"|string
---@return pgolua.Selector
function selector.of_predicate(predicate, names)
  local chosen = selector.narrowed(names == "members" and "*::*" or "*", predicate)
  chosen.text, chosen.is_open = "by a predicate", names == "selector"
  return chosen
end

---@param value any
---@return boolean
function selector.is(value)
  return getmetatable(value) == Selector
end

---After a mismatch only the latest "..." takes one more parameter: an earlier one could do no better.
---@param wanted string[]
---@param actual pgolua.Parameter[]
---@return boolean
local function parameters_match(wanted, actual)
  local next_wanted, next_actual, after_dots, dots_end = 1, 1, nil, 0
  while wanted[next_wanted] or actual[next_actual] do
    local pattern, parameter = wanted[next_wanted], actual[next_actual]
    if pattern == "..." then
      next_wanted, after_dots, dots_end = next_wanted + 1, next_wanted + 1, next_actual
    elseif parameter and (pattern == "*" or pattern == parameter.type.name) then
      next_wanted, next_actual = next_wanted + 1, next_actual + 1
    elseif after_dots and actual[dots_end] then
      next_wanted, next_actual, dots_end = after_dots, dots_end + 1, dots_end + 1
    else
      return false
    end
  end
  return true
end

---Whether the selector spells its parameters out, with no wildcard among them or in the member's name.
function Selector:spells_overload()
  for _, parameter in ipairs(self.parameters or {}) do
    if parameter == "*" or parameter == "..." then
      return false
    end
  end
  return self.parameters ~= nil and #self.member == 1
end

---Whether it describes its matches, by a wildcard, a condition or a predicate, and does not name them.
---@return boolean
function Selector:is_wild()
  local describes = self.predicate or self.type_conditions or self.member_conditions
  return describes ~= nil or #self.type > 1 or not self.member or #self.member > 1
end

---The same names, with no condition and no predicate.
---@return pgolua.Selector
function Selector:by_name()
  local plain = {}
  for key, value in pairs(self) do
    plain[key] = value
  end
  plain.type_conditions, plain.member_conditions, plain.predicate = nil, nil, nil
  return setmetatable(plain, Selector)
end

---@param kind? pgolua.Kind
---@return pgolua.Kind[]
function Selector:kinds(kind)
  return kind and { kind } or self.is_open and ALL_KINDS or self.member and MEMBER_KINDS or { "type" }
end

---@generic T
---@param list T[]
---@param test fun(item: T): boolean
---@return T[]
local function filter(list, test)
  local kept = {}
  for _, item in ipairs(list) do
    kept[#kept + 1] = test(item) and item or nil
  end
  return kept
end

---Narrows the members of one type that have the right name.
---@param members pgolua.Member[]
---@return pgolua.Member[]
function Selector:narrow(members)
  members = filter(members, function(member)
    local parameters = self.parameters and member.parameters
    return (not self.arity or self.arity == #member.generic_parameters)
      and (not self.parameters or parameters and parameters_match(self.parameters, parameters) or false)
      and (not self.result or self.result == member.type.name)
  end)
  -- M(int) is the printed name of the method that is not generic, so it leaves out M<T>(int) when both exist.
  if #members > 1 and not self.arity and self:spells_overload() then
    local plain = filter(members, function(member)
      return #member.generic_parameters == 0
    end)
    members = #plain > 0 and plain or members
  end
  return self.ordinal and { members[self.ordinal] } or members
end

---@param type pgolua.Type
---@param kind pgolua.Kind
---@return pgolua.Member[]
function Selector:in_type(type, kind)
  local bearers = self.member_conditions and conditions.met_in(self.member_conditions, type.module)
  return filter(self:narrow(type:search(kind, self.member)), function(member)
    return not bearers or bearers[member]
  end)
end

---@private
---@return pgolua.Glob
function Selector:lower_assembly()
  local pieces = {}
  for index, piece in ipairs(self.assembly or { "", "" }) do
    pieces[index] = piece:lower()
  end
  return pieces
end

---@private
---@param named any[] those that have the right names, with each type's members side by side
---@param found any[] a list to add to
---@return any[]
function Selector:add_narrowed(named, found)
  if not (self.parameters or self.arity or self.result or self.ordinal) then
    return table.move(named, 1, #named, #found + 1, found)
  end
  local first = 1
  for last, member in ipairs(named) do
    if last == #named or named[last + 1].declaring_type ~= member.declaring_type then
      local kept = self:narrow(table.move(named, first, last, 1, {}))
      table.move(kept, 1, #kept, #found + 1, found)
      first = last + 1
    end
  end
  return found
end

---@param module pgolua.Module
---@param kind pgolua.Kind
---@param found? any[] a list to add to
---@return any[]
function Selector:in_module(module, kind, found)
  found = found or {}
  if
    (kind == "type" and self.member) or (self.assembly and not glob.matches(self:lower_assembly(), module.name:lower()))
  then
    return found
  end
  local types = self.type_conditions and conditions.met_in(self.type_conditions, module)
  local members = self.member_conditions and conditions.met_in(self.member_conditions, module)
  if not (types or members or self.predicate) then
    return self:add_narrowed(module:search(kind, self.type, self.member), found)
  elseif (types and not next(types)) or (members and not next(members)) then
    return found
  end
  for _, item in ipairs(self:add_narrowed(module:search(kind, self.type, self.member), {})) do
    local meets = (not types or types[kind == "type" and item or item.declaring_type])
      and (not members or members[item])
    if meets and (not self.predicate or self.predicate(item)) then
      found[#found + 1] = item
    end
  end
  return found
end

---A condition can rule out a whole module before any of its names is looked at, so those go a module at a time.
---@private
---@param program pgolua.Program
---@param kind pgolua.Kind
---@param in_references boolean
---@return any[]
function Selector:search(program, kind, in_references)
  local found = {}
  if self.type_conditions or self.member_conditions or self.predicate then
    for module in in_references and program:references() or program:modules() do
      self:in_module(module, kind, found)
    end
  elseif kind ~= "type" or not self.member then
    local assembly = self.assembly and self:lower_assembly()
    self:add_narrowed(program:search(kind, assembly, self.type, self.member, in_references), found)
  end
  return found
end

---Searches the shipping modules. If they have no match, a selector that names its assembly, or a type without
---wildcards, goes on to the references.
---@param program pgolua.Program
---@param kind pgolua.Kind
---@return any[]
function Selector:in_program(program, kind)
  local found = self:search(program, kind, false)
  return not found[1] and (self.assembly or #self.type == 1) and self:search(program, kind, true) or found
end

---Says that nothing matched, and which names come nearest.
---@param program pgolua.Program
---@param kind pgolua.Kind
---@return string
function Selector:explain_miss(program, kind)
  local unknown = conditions.unresolved(self.type_conditions, program)
    or conditions.unresolved(self.member_conditions, program)
  if unknown then
    return selector.parse(unknown.text):explain_miss(program, "type")
  elseif
    (self.predicate or self.type_conditions or self.member_conditions) and self:by_name():in_program(program, kind)[1]
  then
    local what = self.is_open and "type or member" or kind
    return self.predicate and ("the predicate accepts no %s"):format(what)
      or ('no %s meets the conditions of "%s"'):format(what, self.text)
  end
  local owners = setmetatable({ type = self.type, assembly = self.assembly }, Selector):in_program(program, "type")
  local names = {}
  if self.member and kind ~= "type" then
    for _, owner in ipairs(owners) do
      for _, member in ipairs(owner:search(kind)) do
        names[#names + 1] = tostring(member)
      end
    end
  end
  local nearest = require "pgolua.internal.text.nearest"
  local message = ('no %s matches "%s"'):format(kind, self.text)
  if #owners > 0 then
    return message .. nearest.hint(nearest.choose(self.text, names))
  end
  local types = nearest.choose(table.concat(self.type), selector.parse("*"):in_program(program, "type"), function(type)
    return type.full_name
  end)
  for index, type in ipairs(types) do
    names[index] = tostring(type) .. (self.member_at and self.text:sub(self.member_at) or "")
  end
  return message .. nearest.hint(names)
end

---Searches as `in_program` does, and explains a miss.
---@param program pgolua.Program
---@param kind? pgolua.Kind by default the types that it names, or its members of every kind
---@param may_miss? boolean
---@return any[] found
---@return string? problem
function Selector:find(program, kind, may_miss)
  local kinds, found = self:kinds(kind), {}
  for _, each in ipairs(kinds) do
    local more = self:in_program(program, each)
    table.move(more, 1, #more, #found + 1, found)
  end
  return found, not found[1] and not may_miss and self:explain_miss(program, kinds[1]) or nil
end

---Searches one assembly: the one that the selector names, or else the given one.
---@param module pgolua.Module
---@param kind? pgolua.Kind
---@return any[]
function Selector:find_near(module, kind)
  if self.assembly and #self.assembly > 1 then
    return (self:find(module.program, kind, true))
  end
  local home, found = not self.assembly and module or module.program:find_module(self.assembly[1]), {}
  for _, each in ipairs(home and self:kinds(kind) or {}) do
    self:in_module(home --[[@as pgolua.Module]], each, found)
  end
  return found
end

return selector
