-- Renames a definition, along with every reference to it that the program's modules hold.
local View = require "pgolua.edit.view"
local constants = require "pgolua.edit.constants"
local flags = require "pgolua.edit.flags"
local members = require "pgolua.edit.members"
local types = require "pgolua.edit.types"

local renaming = {}

local TABLE = View.TABLE
local TABLE_NAMES = { [TABLE.Field] = "Field", [TABLE.MethodDef] = "MethodDef", [TABLE.Property] = "Property" }

---The TypeRefs and forwarders of one module that lead to a type.
---@param user pgolua.View
---@param view pgolua.View
---@param type integer
---@return integer[]
function renaming.references_to(user, view, type)
  local name, found = view:type_name(type), {}
  for _, token in ipairs(user:types("TypeRef")[name.path] or {}) do
    found[#found + 1] = user:resolve_type(token) == view and token or nil
  end
  for _, token in ipairs(user:types("ExportedType")[name.path] or {}) do
    found[#found + 1] = user:lookup(name) == view and token or nil
  end
  return found
end

---Where an attribute's value has a string that starts with a type's name: as `typeof`, the type or one inside it.
---@param blob string
---@param name string
---@param from integer
---@return integer? start of the string's length
---@return string? text
local function find_string(blob, name, from)
  for place in blob:gmatch("()" .. name:gsub("%p", "%%%0"), from) do
    local at = place --[[@as integer]]
    local last, before = blob:byte(at - 1) or 0, blob:byte(at - 2) or 0
    local is_long = before & 0xC0 == 0x80 and (before & 0x3F) << 8 | last <= #blob - at + 1
    local text = blob:sub(at, at + (is_long and (before & 0x3F) << 8 | last or last) - 1)
    if #text >= #name and text:find("^[,+%[]", #name + 1) or text == name then
      return at - (is_long and 2 or 1), text
    end
  end
end

---The attributes that give a type to a constructor's System.Type parameter, by its name.
---@param user pgolua.View
---@param levels string[]
---@return integer[]
function renaming.attributes_naming(user, levels)
  local name, found = constants.type_name(levels), {}
  for _, token in ipairs(user.tables:tokens "CustomAttribute") do
    local row = user.tables:row(token)
    if row.value:find(name, 1, true) and find_string(row.value, name, 3) then
      local key = require("pgolua.edit.signatures").signature_key(user:signature(row.constructor))
      found[#found + 1] = (key:find "System%.Type%f[ ,:]" or row.value:find "[\x53\x54][\x50\x55]") and token or nil
    end
  end
  return found
end

---The attributes that seem to set a field or a property, which they do by its name.
---@param user pgolua.View
---@param view pgolua.View
---@param member integer
---@return integer[]
function renaming.attributes_setting(user, view, member)
  local name, owner, found = constants.serialize(view.tables:row(member).name), view.tables:parent(member), {}
  local can_be_set = member >> 24 == TABLE.Field or member >> 24 == TABLE.Property
  for _, token in ipairs(can_be_set and user.tables:tokens "CustomAttribute" or {}) do
    local row = user.tables:row(token)
    local named_from = row.value:find "[\x53\x54]"
    if named_from and row.value:find(name, named_from, true) then
      local definer, constructor = members.resolve(user, row.constructor)
      local is_meant = definer and definer:derives_from(definer.tables:parent(assert(constructor)), view, owner)
      found[#found + 1] = is_meant and token or nil
    end
  end
  return found
end

---@param blob string
---@param old string
---@param new string
local function replace_name(blob, old, new)
  local start, text = find_string(blob, old, 3)
  while start and text do
    local head = blob:sub(1, start - 1) .. constants.serialize(new .. text:sub(#old + 1))
    blob = head .. blob:sub(start + #constants.serialize(text))
    start, text = find_string(blob, old, #head + 1)
  end
  return blob
end

---@param view pgolua.View
---@param type integer
---@param name string
local function rename_type(view, type, name)
  local old = view:type_name(type).levels
  local levels, row =
    { table.unpack(old) }, { name = name:find "`%d+$" and name or name .. (old[#old]:match "`%d+$" or "") }
  levels[#levels] = row.name
  if view:types("TypeDef")[table.concat(levels, "/")] then
    error(table.concat(levels, "/") .. " exists already", 0)
  elseif #levels == 1 then
    row.namespace, row.name = types.split(row.name)
  end
  local changes = { { view, type, row } }
  for _, user in ipairs(view:dependents()) do
    local references = renaming.references_to(user, view, type)
    for _, token in ipairs(references) do
      changes[#changes + 1] = { user, token, row }
    end
    -- A module that has a type of the same name means its own.
    local is_meant = user == view or not user:types("TypeDef")[table.concat(old, "/")]
    for _, token in ipairs(is_meant and renaming.attributes_naming(user, old) or {}) do
      local value = replace_name(user.tables:row(token).value, constants.type_name(old), constants.type_name(levels))
      changes[#changes + 1] = { user, token, { value = value } }
    end
  end
  return changes
end

---@param view pgolua.View
---@param member integer
---@param name string
local function rename_member(view, member, name)
  local row, changes = view.tables:row(member), { { view, member, { name = name } } }
  if member >> 24 == TABLE.MethodDef and (row.flags & flags.METHOD.VIRTUAL ~= 0 or row.name:find "^%.c?ctor$") then
    error("the runtime finds constructors and overrides by their names, so it cannot be renamed", 0)
  end
  local table_name, type = TABLE_NAMES[member >> 24] or "Event", assert(view.tables:parent(member))
  require("pgolua.edit.declarations").check_unique(view, table_name, type, name, view:signature(member))
  for _, user in ipairs(view:dependents()) do
    if renaming.attributes_setting(user, view, member)[1] then
      error(("an attribute in %s sets it by its name, so it cannot be renamed"):format(user.name), 0)
    end
    for _, token in ipairs(members.references_to(user, view, member)) do
      changes[#changes + 1] = { user, token, { name = name } }
    end
  end
  return changes
end

---@param view pgolua.View
---@param token integer
---@param name string
function renaming.rename(view, token, name)
  for _, change in ipairs((token >> 24 == TABLE.TypeDef and rename_type or rename_member)(view, token, name)) do
    change[1].tables:set(change[2], change[3])
    change[1]:forget()
  end
end

return renaming
