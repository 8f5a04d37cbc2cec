-- Removes definitions, and before a module is saved makes sure that nothing which stays still needs them.
local View = require "pgolua.edit.view"
local flags = require "pgolua.edit.flags"
local members = require "pgolua.edit.members"
local renaming = require "pgolua.edit.renaming"
local spelling = require "pgolua.edit.spelling"

local removal = {}

local TABLE = View.TABLE
local MOST_SHOWN = 10
local NAMED = {
  [TABLE.TypeDef] = true,
  [TABLE.Field] = true,
  [TABLE.MethodDef] = true,
  [TABLE.Property] = true,
  [TABLE.Event] = true,
}

---@param view pgolua.View
---@param token integer
---@return integer[] tokens it, and for a type those inside it
local function with_nested(view, token)
  local tokens = { token }
  local prefix = token >> 24 == TABLE.TypeDef and view:type_name(token).path .. "/"
  for _, other in ipairs(prefix and view.tables:tokens "TypeDef" or {}) do
    tokens[#tokens + 1] = view:type_name(other).path:sub(1, #prefix) == prefix and other or nil
  end
  return tokens
end

---A property or an event goes with its last accessor.
---@param view pgolua.View
---@param method integer
local function drop_accessor(view, method)
  for _, link in ipairs(view.tables:tokens "MethodSemantics") do
    local row = view.tables:row(link)
    if row.method == method then
      view.tables:remove(link)
      if not view:child("MethodSemantics", row.association) then
        view.tables:remove(row.association)
        table.insert(view.removed, row.association)
      end
    end
  end
end

---@param view pgolua.View
---@param token integer
function removal.remove(view, token)
  if token == TABLE.TypeDef << 24 | 1 then
    error("every module needs its <Module> type", 0)
  end
  local tokens, users = with_nested(view, token), view:dependents()
  local references_to = token >> 24 == TABLE.TypeDef and renaming.references_to or members.references_to
  for _, going in ipairs(tokens) do
    for _, user in ipairs(users) do
      for _, reference in ipairs(references_to(user, view, going)) do
        user.dangling[reference] = spelling.definition(view, going)
      end
    end
  end
  for _, going in ipairs(tokens) do
    for _, table_name in ipairs(going >> 24 == TABLE.TypeDef and { "Field", "MethodDef" } or {}) do
      for _, member in ipairs(view.tables:tokens(table_name, going)) do
        view.tables:remove(member)
        table.insert(view.removed, member)
      end
    end
    view.tables:remove(going)
    table.insert(view.removed, going)
  end
  if token >> 24 == TABLE.MethodDef then
    drop_accessor(view, token)
  end
  view:forget()
end

---The definition that a row belongs to, or the module's name. Nil when the row has gone with something else.
---@param view pgolua.View
---@param row integer?
---@return string?
local function user_name(view, row)
  local named
  while row do
    if view.tables:is_removed(row) then
      return nil
    end
    named, row = named or NAMED[row >> 24] and row, view.tables:parent(row)
  end
  return named and spelling.definition(view, named) or "the assembly"
end

---@param user pgolua.View
---@return table<integer, string> names of what was removed, by the module's token for it
local function missing_in(user)
  local missing = {}
  for token, name in pairs(user.dangling) do
    local resolve = token >> 24 == TABLE.MemberRef and members.resolve or user.resolve_type
    missing[token] = token >> 24 ~= TABLE.ExportedType and not resolve(user, token) and name or nil
  end
  for _, token in ipairs(user.removed) do
    missing[token] = spelling.definition(user, token)
  end
  return missing
end

---@param user pgolua.View
---@param complain fun(name: string, user_name: string?, how?: string)
local function check_uses(user, complain)
  local missing, targets = missing_in(user), {}
  for token in pairs(missing) do
    targets[#targets + 1] = token
  end
  for _, use in ipairs(targets[1] and user.tables:uses(targets) or {}) do
    local override = use.user >> 24 == TABLE.MethodImpl and user.tables:row(use.user)
    if not (override and missing[override.body] and missing[override.declaration]) then
      complain(missing[use.target], user_name(user, use.user), use.offset and (" at IL_%04x"):format(use.offset))
    end
  end
  if missing[user.tables.entry_point] then
    complain(missing[user.tables.entry_point], "the assembly", " as its entry point")
  end
end

---The nearest method like this one in a type or its bases.
---@param view pgolua.View?
---@param type integer?
---@param name string
---@param count integer of parameters
---@return boolean? is_abstract nil when there is none
local function find_virtual(view, type, name, count)
  for _ = 1, View.INHERITANCE_LIMIT do
    if not (view and type) then
      return nil
    end
    for _, method in ipairs(view:members("MethodDef", type)[name] or {}) do
      local bits = view.tables:row(method).flags
      if bits & flags.METHOD.VIRTUAL ~= 0 and #view:signature(method).parameters == count then
        return bits & flags.METHOD.ABSTRACT ~= 0
      end
    end
    view, type = view:resolve_type(view.tables:row(type).extends)
  end
end

---Whether a type that stays is left without a method that a base or an interface asks for.
---@param view pgolua.View
---@param method integer
local function was_required(view, method)
  local row, type = view.tables:row(method), assert(view.tables:parent(method))
  if row.flags & flags.METHOD.VIRTUAL == 0 or view.tables:is_removed(type) then
    return false
  end
  local count = #view:signature(method).parameters
  local is_abstract = find_virtual(view, type, row.name, count)
  for _, link in ipairs(is_abstract == nil and view.tables:tokens("InterfaceImpl", type) or {}) do
    local definer, interface = view:resolve_type(view.tables:row(link).interface)
    if find_virtual(definer, interface, row.name, count) then
      return true
    end
  end
  return is_abstract and view.tables:row(type).flags & flags.TYPE.ABSTRACT == 0
end

---Attributes name types, fields and properties in text, and an override is found by its name.
---@param user pgolua.View
---@param view pgolua.View
---@param token integer of what was removed
---@return integer[] rows that need it
---@return string how
local function needed_by_name(user, view, token)
  if token >> 24 == TABLE.MethodDef then
    return { user == view and was_required(view, token) and view.tables:parent(token) or nil },
      " to implement an abstract method"
  elseif token >> 24 == TABLE.TypeDef then
    local name = view:type_name(token)
    local is_gone = not (view:lookup(name) or user:types("TypeDef")[name.path])
    return is_gone and renaming.attributes_naming(user, name.levels) or {}, " in an attribute"
  end
  local owner, name = view.tables:parent(token), view.tables:row(token).name
  local is_gone = not (view:members("Field", owner)[name] or view:members("Property", owner)[name])
  local matters = is_gone and not view.tables:is_removed(assert(owner))
  return matters and renaming.attributes_setting(user, view, token) or {}, " in an attribute"
end

---Raises if anything in the program still needs what was removed from this module, or this module needs what was
---removed from another.
---@param view pgolua.View
function removal.check(view)
  local problems = {}
  for _, user in ipairs(view.removed[1] and view:dependents() or { view }) do
    local prefix = user == view and "" or ("[%s]"):format(user.name)
    local function complain(name, user_text, how)
      local line = user_text and ("%s was removed, but %s%s uses it%s"):format(name, prefix, user_text, how or "")
      problems[#problems + 1] = problems[#problems] ~= line and line or nil
    end
    check_uses(user, complain)
    for _, token in ipairs(view.removed) do
      local rows, how = needed_by_name(user, view, token)
      for _, row in ipairs(rows) do
        complain(spelling.definition(view, token), user_name(user, row), how)
      end
    end
  end
  if problems[1] then
    local more = #problems > MOST_SHOWN and ("\nand %d more"):format(#problems - MOST_SHOWN) or ""
    error(("%s: %s%s"):format(view.name, table.concat(problems, "\n", 1, math.min(#problems, MOST_SHOWN)), more), 0)
  end
end

return removal
