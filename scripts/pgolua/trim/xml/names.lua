-- Types and members as ILLink's XML spells them, which is Mono.Cecil's way: no keywords, and List`1<System.Int32>.
local names = {}

local SUFFIXES = { pointer = "*", byref = "&", array = "[]" }

---@param types pgolua.Signature[]
---@param first integer
---@return string
local function spell_list(types, first)
  local spelled = {}
  for index = first, #types do
    spelled[#spelled + 1] = names.type(types[index])
  end
  return table.concat(spelled, ",")
end

---@param type pgolua.Signature
---@return string
local function spell_unmodified(type)
  local kind, rank = type.kind, type.rank
  if rank then
    return ("%s[%s]"):format(names.type(type.element), ("0..."):rep(math.min(rank, 32), ","))
  elseif SUFFIXES[kind] then
    return names.type(type.element) .. SUFFIXES[kind]
  elseif kind == "instance" then
    return ("%s<%s>"):format(type.full_name, spell_list(type.arguments, 1))
  elseif kind == "function" then
    return ("method %s *(%s)"):format(names.type(type.arguments[1]), spell_list(type.arguments, 2))
  end
  return type.full_name or type.name
end

---@param type pgolua.Signature
---@return string
function names.type(type)
  local text, modifiers = spell_unmodified(type), type.modifiers
  for index = #modifiers, 1, -1 do
    text = ("%s %s(%s)"):format(text, modifiers[index].required and "modreq" or "modopt", modifiers[index].full_name)
  end
  return text
end

---`T,System.String`
---@param method pgolua.Method
---@return string
function names.parameters(method)
  local types = {}
  for index, parameter in ipairs(method.parameters) do
    types[index] = parameter.type
  end
  return spell_list(types, 1)
end

---`System.Void M`1(T,System.String)`. Substitutions include the arity, and descriptors do not.
---@param method pgolua.Method
---@param with_arity? boolean
---@return string
function names.method(method, with_arity)
  local arity = with_arity and #method.generic_parameters or 0
  local name = arity > 0 and ("%s`%d"):format(method.name, arity) or method.name
  return ("%s %s(%s)"):format(names.type(method.type), name, names.parameters(method))
end

---The first method of a type that has a signature.
---@param type pgolua.Type
---@param signature string
---@param with_arity boolean
---@return pgolua.Method?
function names.find_method(type, signature, with_arity)
  -- Looking the name up settles nearly every case; names with spaces or brackets need every method spelled.
  local likely = type:search("method", signature:match " ([^ (`]+)[`%d]*%([^(]*$" or "")
  for _, candidates in ipairs { likely, false } do
    for _, method in ipairs(candidates or type:search "method") do
      if names.method(method, with_arity) == signature then
        return method
      end
    end
  end
end

---Of an assembly's full name, only the simple part counts.
---@param fullname string
---@return string
function names.assembly(fullname)
  return fullname:match "^%s*([^,]-)%s*%f[,\0]" or ""
end

---The modules that have a name: more than one when an assembly ships in a version for each platform.
---@param program pgolua.Program
---@param name string
---@return pgolua.Module[]
function names.find_modules(program, name)
  local listed, found = program:find_module(name), {}
  if listed and listed.ships then
    return { listed }
  end
  for module in program:modules() do
    found[#found + 1] = module.name:lower() == name:lower() and module or nil
  end
  return found[1] and found or { listed }
end

---"; did you mean ...?", or nothing.
---@param wanted string
---@param candidates any[]
---@param spell fun(candidate: any): string
---@return string
function names.hint(wanted, candidates, spell)
  local nearest, spelled = require "pgolua.internal.text.nearest", {}
  for index, candidate in ipairs(candidates) do
    spelled[index] = spell(candidate)
  end
  return nearest.hint(nearest.choose(wanted, spelled))
end

return names
