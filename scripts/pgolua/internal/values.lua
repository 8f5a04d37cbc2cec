-- Whether a value fits a .NET type, and the form in which the engine takes it.
local null = require("pgolua.core").null

local values = { null = null }

---What a function rule gives for a call that it is not meant for.
values.skip = setmetatable({}, { __name = "rules.skip" })

---@alias pgolua.Value boolean|number|string|pgolua.Null

-- A native integer must fit on a 32-bit machine too.
local RANGES = {
  sbyte = { -0x80, 0x7F },
  byte = { 0, 0xFF },
  short = { -0x8000, 0x7FFF },
  ushort = { 0, 0xFFFF },
  int = { -0x80000000, 0x7FFFFFFF },
  uint = { 0, 0xFFFFFFFF },
  long = { math.mininteger, math.maxinteger },
  ulong = { 0, math.maxinteger },
  nint = { -0x80000000, 0x7FFFFFFF },
  nuint = { 0, 0x7FFFFFFF },
}
local ULONG_MAX, FLOAT_MAX = "18446744073709551615", 3.4028235e38
local BOOLEANS = { ["true"] = true, ["false"] = false }
local NUMBERED_BOOLEANS = { ["0"] = "false", ["1"] = "true" }
local SPECIAL_REALS = { NaN = 0 / 0, Infinity = math.huge, ["-Infinity"] = -math.huge }

---A value as a rule file would write it.
---@param value any
---@return string
function values.show(value)
  return type(value) == "string" and ('"%s"'):format(value) or type(value) == "table" and "a table" or tostring(value)
end

---@param digits string
---@return integer? bits
local function parse_ulong(digits)
  digits = digits:match "^0*(%d+)$"
  if digits and (#digits < #ULONG_MAX or (#digits == #ULONG_MAX and digits <= ULONG_MAX)) then
    return tonumber(digits, 10) -- with a base, it wraps around
  end
end

---@param enum pgolua.Type
---@param name string
---@return pgolua.Value?, string?
local function enum_member(enum, name)
  local names = {}
  for _, field in ipairs(enum:search "field") do
    if field.is_const and field.name == name then
      return field.value
    end
    names[#names + 1] = field.is_const and field.name or nil
  end
  local nearest = require "pgolua.internal.text.nearest"
  return nil, "it has no such member" .. nearest.hint(nearest.choose(name, names))
end

---@type table<string, fun(value: any, target: pgolua.Signature): pgolua.Value?, string?>
local FITTERS = {}

for storage, range in pairs(RANGES) do
  FITTERS[storage] = function(value, target)
    if type(value) == "string" then
      if storage == "ulong" and parse_ulong(value) then
        return parse_ulong(value)
      elseif target.kind ~= "primitive" then
        return enum_member(assert(target.definition), value)
      end
    end
    local integer = type(value) == "number" and math.tointeger(value)
    if integer and integer >= range[1] and integer <= range[2] then
      return integer
    end
    return nil, ("it takes a whole number from %d to %s"):format(range[1], storage == "ulong" and ULONG_MAX or range[2])
  end
end

function FITTERS.bool(value)
  if type(value) == "boolean" then
    return value
  end
  return nil, "it takes true or false"
end

function FITTERS.char(value)
  local code = type(value) == "string" and utf8.len(value) == 1 and utf8.codepoint(value) or value
  if math.type(code) == "integer" and code >= 0 and code <= 0xFFFF then
    return code
  end
  return nil, "it takes one UTF-16 character"
end

function FITTERS.double(value)
  return type(value) == "number" and value or nil, "it takes a number"
end

function FITTERS.float(value)
  if type(value) == "number" and math.abs(value) > FLOAT_MAX and math.abs(value) < math.huge then
    return nil, "the number is too large"
  end
  return type(value) == "number" and value or nil, "it takes a number"
end

function FITTERS.string(value)
  local fits = value == null or (type(value) == "string" and utf8.len(value))
  return fits and value or nil, "it takes a string in UTF-8, or rules.null"
end

function FITTERS.class(value)
  return value == null and value or nil, "it takes only rules.null"
end

FITTERS.object, FITTERS.array = FITTERS.string, FITTERS.class

---@param value any
---@param target pgolua.Signature
---@return pgolua.Value? fitted
---@return string? problem
function values.fit(value, target)
  local fitter, fitted, reason = FITTERS[target.storage], nil, nil
  if fitter then
    fitted, reason = fitter(value, target)
  elseif target.kind == "struct" and not target.definition then
    reason = "its assembly is missing; name its folder with --reference"
  end
  if fitted == nil then
    return nil,
      ("%s does not fit %s: %s"):format(values.show(value), target.name, reason or "no constant has that type")
  end
  return fitted
end

---Whether any constant has this type.
---@param target pgolua.Signature
function values.can_hold(target)
  return FITTERS[target.storage] ~= nil
end

---What a method gives to a caller that awaits it, if it can be awaited, and else to any.
---@param method pgolua.Method
---@return pgolua.Signature
function values.result_of(method)
  local type = method.type
  local is_task = type.full_name == "System.Threading.Tasks.Task`1"
    or type.full_name == "System.Threading.Tasks.ValueTask`1"
  return is_task and type.arguments[1] or type
end

---Whether some call of a method may have a constant for its result.
---@param method pgolua.Method
---@return boolean
function values.can_answer(method)
  local result = values.result_of(method)
  return result.kind == "parameter" or values.can_hold(result) and result.full_name ~= "System.Threading.Tasks.Task"
end

---False, zero or null, for a type that can hold a constant.
---@param target pgolua.Signature
---@return pgolua.Value
function values.default_of(target)
  if target.storage == "bool" then
    return false
  end
  return FITTERS[target.storage](null, target) or 0
end

---"true" or "false" in any letter case, as .NET reads them; nil for other text.
---@param text string
---@return boolean?
function values.parse_boolean(text)
  return BOOLEANS[text:lower():match "^%s*(%a+)%s*$"]
end

---Like `fit`, for a value written as text in XML.
---@param text string
---@param target pgolua.Signature
---@return pgolua.Value?, string?
function values.parse(text, target)
  local storage, value = target.storage, nil
  if storage == "bool" then
    value = values.parse_boolean(NUMBERED_BOOLEANS[text] or text)
  elseif storage == "float" or storage == "double" then
    value = SPECIAL_REALS[text] or tonumber(text)
  elseif RANGES[storage] and text:find "^%s*[+-]?%d+%s*$" then
    value = math.type(tonumber(text)) == "integer" and tonumber(text) or nil
  end
  return values.fit(value == nil and text or value, target)
end

return values
