-- Types and members as IL text, in the shortest form that reads back as the same thing.
-- For listings, engine/metadata/spelling.c writes the usual cases alike, so a change here may need one there.
local View = require "pgolua.edit.view"
local members = require "pgolua.edit.members"
local signatures = require "pgolua.edit.signatures"
local types = require "pgolua.edit.types"

local spelling = {}

local TABLE, map_list = View.TABLE, signatures.map_list
local SUFFIXES = { pointer = "*", byref = "&", vector = "[]", pinned = " pinned" }
local RESERVED =
  { class = true, valuetype = true, instance = true, typespec = true, ref = true, out = true, ["in"] = true }

---@param name string
---@return string
local function quote(name)
  local is_word = RESERVED[name] or name == "decimal" or signatures.PRIMITIVES[name] and not name:find "%."
  local is_plain = name:find "^[%w_.$@\128-\255-]+$" and not (is_word or name:find "^%.%.%." or name:find "\u{A0}")
  return is_plain and name or "'" .. name:gsub("['\\]", "\\%0") .. "'"
end

---Where a type is written. In a member's signature names only choose among overloads, so they can be brief.
---@class pgolua.Style: pgolua.Scope
---@field is_brief? boolean

local spell

---@param list pgolua.TypeNode[]
---@param style pgolua.Style
---@param fixed? integer
local function spell_list(list, style, fixed)
  local texts = map_list(list, spell, style)
  if fixed then
    table.insert(texts, fixed + 1, "...")
  end
  return table.concat(texts, ",")
end

---Each level takes as many arguments as its name says, if the names add up.
---@param levels string[]
---@param arguments pgolua.TypeNode[]
---@param style pgolua.Style
local function spell_path(levels, arguments, style)
  local declared, texts = 0, {}
  for _, level in ipairs(levels) do
    declared = declared + (tonumber(level:match "`([1-9]%d?%d?)$") or 0)
  end
  local used, adds_up = 0, declared == #arguments
  for index, level in ipairs(levels) do
    local stem, arity = level:match "^(.*)`([1-9]%d?%d?)$"
    local count = adds_up and (tonumber(arity) or 0) or index == #levels and #arguments or 0
    texts[index] = quote(adds_up and stem or level)
    if count > 0 then
      texts[index] = ("%s<%s>"):format(
        texts[index],
        spell_list({ table.unpack(arguments, used + 1, used + count) }, style)
      )
    end
    used = used + count
  end
  return table.concat(texts, "/")
end

---@param node pgolua.TypeNode
---@param arguments pgolua.TypeNode[]
---@param style pgolua.Style
local function spell_named(node, arguments, style)
  local view, prefix = style.view, ""
  if node.token and not style.is_brief then
    local is_shadowed = types.own(view, node.path) ~= node.token or types.parameter_named(style, node.path)
    prefix = is_shadowed and ("[%s]"):format(quote(view:type_name(node.token).assembly)) or ""
    if node.is_value ~= nil and not view:resolve_type(node.token) then
      prefix = (node.is_value and "valuetype " or "class ") .. prefix
    end
  end
  return prefix == "" and signatures.KEYWORDS[node.path] or prefix .. spell_path(node.levels, arguments, style)
end

---@param node pgolua.TypeNode
local function spell_shape(node)
  local dimensions, is_plain = {}, not node.sizes[1]
  for index = 1, math.min(node.rank, 32) do
    local size, lower = node.sizes[index], node.bounds[index]
    is_plain = is_plain and lower == 0
    dimensions[index] = lower and ("%d...%s"):format(lower, size and lower + size - 1 or "") or size or "..."
  end
  return is_plain and (node.rank == 1 and "*" or (","):rep(#dimensions - 1)) or table.concat(dimensions, ",")
end

---@param signature pgolua.SignatureNode
---@param style pgolua.Style
local function spell_function(signature, style)
  local bits = style.is_brief and 0 or signature.convention
  local list = spell_list(signature.parameters, style, signature.fixed)
  return ("delegate*%s%s%s<%s%s>"):format(
    bits & signatures.HAS_THIS ~= 0 and " instance" or "",
    bits & 0x40 ~= 0 and " explicit" or "",
    bits & 0x0F ~= 0 and " " .. (signatures.CONVENTIONS[bits & 0x0F] or "?") or "",
    list == "" and "" or list .. ",",
    spell(signature.result, style)
  )
end

---@param node pgolua.TypeNode
---@param style pgolua.Style
---@return string
function spell(node, style)
  if node.path or node.arguments then
    return spell_named(node.element or node, node.arguments or {}, style)
  elseif node.signature then
    return spell_function(node.signature, style)
  elseif node.number then
    local name = style[node.kind][node.number + 1]
    local meant = name and types.parameter_named(style, name)
    local is_clear = meant and meant.kind == node.kind and meant.number == node.number
    return is_clear and quote(name) or (node.kind == "type_parameter" and "!" or "!!") .. node.number
  end
  local element = spell(node.element, style)
  if node.modifier then
    return style.is_brief and element or ("%s %s(%s)"):format(element, node.kind, spell(node.modifier, style))
  end
  return element .. (SUFFIXES[node.kind] or ("[%s]"):format(spell_shape(node)))
end
spelling.type = spell

---@param view pgolua.View
---@return pgolua.Style
local function brief(view)
  return { view = view, is_brief = true, type_parameter = {}, method_parameter = {} }
end
spelling.brief = brief

---The result, and then an ordinal, where the rest would match several members.
---@param view pgolua.View
---@param token integer
---@param owner integer
---@param style pgolua.Style
local function distinction(view, token, owner, style)
  local signature = view:signature(token)
  local key, table_name =
    signatures.signature_key(signature, true), signature.convention == signatures.FIELD and "Field"
  local written = { owner = {}, name = view.tables:row(token).name, arity = signature.arity }
  written.parameters = table.move(signature.parameters, 1, signature.fixed or #signature.parameters, 1, {})
  local function place()
    local found = members.candidates(view, owner, written, table_name or "MethodDef")
    for index, member in ipairs(found) do
      local is_twin = signatures.signature_key(member.view:signature(member.token), true) == key
      if member.view == view and member.token == token or is_twin and token >> 24 == TABLE.MemberRef then
        return index, #found
      end
    end
  end
  if view.tables:is_removed(token) or select(2, place()) == 1 then
    return ""
  end
  written.result = signature.result
  local index, count = place()
  return ":" .. spell(signature.result, style) .. (index and count > 1 and "#" .. index or "")
end

---@param scope pgolua.Scope
---@param token integer of a Field, MethodDef, MemberRef or MethodSpec
local function spell_member(scope, token)
  local view, arguments = scope.view, nil
  if token >> 24 == TABLE.MethodSpec then
    token, arguments = view.tables:row(token).method, view:signature(token).parameters
  end
  local owner = token >> 24 == TABLE.MemberRef and assert(members.owner_of(view, token)) or view.tables:parent(token)
  local signature, known = view:signature(token), view.workspace.spellings[view]
  local fixed = signature.fixed or #signature.parameters
  known[token] = known[token]
    or {
      name = quote(view.tables:row(token).name),
      parameters = spell_list(table.move(signature.parameters, 1, fixed, 1, {}), brief(view)),
      distinction = distinction(view, token, assert(owner), brief(view)),
    }
  local parameters = known[token].parameters
  if signature.fixed then
    local extras = table.move(signature.parameters, fixed + 1, #signature.parameters, 1, {})
    parameters = (fixed > 0 and parameters .. "," or "") .. spell_list(extras, scope --[[@as pgolua.Style]], 0)
  end
  local generics = arguments and spell_list(arguments, scope --[[@as pgolua.Style]])
    or signature.arity and (","):rep(math.min(signature.arity, 0xFFFF) - 1)
  return spelling.token(scope, assert(owner))
    .. "::"
    .. known[token].name
    .. (generics and "<" .. generics .. ">" or "")
    .. (signature.convention == signatures.FIELD and "" or "(" .. parameters .. ")")
    .. known[token].distinction
end

---An instruction's operand.
---@param scope pgolua.Scope
---@param token integer
---@return string
function spelling.token(scope, token)
  local table_number = token >> 24
  ---@cast scope pgolua.Style
  if table_number == TABLE.StandAloneSig then
    return spell_function(scope.view:signature(token), scope)
  elseif table_number == TABLE.TypeDef or table_number == TABLE.TypeRef or table_number == TABLE.TypeSpec then
    local node = signatures.of_token(scope.view, token)
    -- A name alone would be a TypeDef or a TypeRef.
    return (table_number == TABLE.TypeSpec and node.path and "typespec " or "") .. spell(node, scope)
  end
  return spell_member(scope, token)
end

---@param scope pgolua.Scope
---@param blob string? a local signature
---@return string[]
function spelling.locals(scope, blob)
  return blob and map_list(signatures.read(scope.view, blob).parameters, spell, scope) or {}
end

---The same as `token`, for a whole body. Methods with the same generic parameters share the answers.
---@param scope pgolua.Scope
---@return fun(token: integer): string|false text false for what is malformed
function spelling.speller(scope)
  local known = scope.view.workspace.spellings[scope.view]
  local key = table.concat(scope.type_parameter, "\0") .. "\0\0" .. table.concat(scope.method_parameter, "\0")
  known[key] = known[key] or {}
  local texts = known[key]
  return function(token)
    if texts[token] == nil then
      local is_spelled, text = pcall(spelling.token, scope, token)
      texts[token] = is_spelled and text
    end
    return texts[token]
  end
end

---The types of a module whose full name stands for another, and which are therefore written with their assembly.
---@param view pgolua.View
---@return integer[] tokens
function spelling.shadowed(view)
  local found = {}
  for _, table_name in ipairs { "TypeDef", "TypeRef" } do
    for _, token in ipairs(view.tables:tokens(table_name)) do
      found[#found + 1] = types.own(view, view:type_name(token).path) ~= token and token or nil
    end
  end
  return found
end

---The name of a definition or a MemberRef, for people.
---@param view pgolua.View
---@param token integer
---@return string
function spelling.definition(view, token)
  if token >> 24 == TABLE.MemberRef then
    return spell_member(brief(view), token)
  end
  local style = types.scope(view, token) --[[@as pgolua.Style]]
  style.is_brief = true
  local function parameters_of(kind)
    local nodes = {}
    for index in ipairs(style[kind]) do
      nodes[index] = { kind = kind, number = index - 1 }
    end
    return nodes
  end
  local type = token >> 24 == TABLE.TypeDef and token or assert(view.tables:parent(token))
  local name = spell_path(view:type_name(type).levels, parameters_of "type_parameter", style)
  if type == token then
    return name
  end
  name = name .. "::" .. quote(view.tables:row(token).name)
  if style.method_parameter[1] then
    name = ("%s<%s>"):format(name, spell_list(parameters_of "method_parameter", style))
  end
  if token >> 24 == TABLE.MethodDef then
    name = ("%s(%s)%s"):format(
      name,
      spell_list(view:signature(token).parameters, style),
      distinction(view, token, type, style)
    )
  end
  return name
end

return spelling
