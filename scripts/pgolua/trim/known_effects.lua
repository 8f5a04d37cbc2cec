-- What some of the framework's methods do, where their bodies do not show it: those use caches, pools and the runtime.
local known_effects = {}

local HOMES = { "System.Private.CoreLib", "System.Runtime", "System.Private.Uri", "netstandard", "mscorlib" }
local COMPILER = "System.Runtime.CompilerServices."
local HANDLER, BUILDER = COMPILER .. "DefaultInterpolatedStringHandler", "System.Text.StringBuilder"

-- Their constructors, and their public methods that take plain values and give a result, have no effect.
-- A program may call `Parse` only to have it throw.
-- stylua: ignore
local VALUE_TYPES = {
  "Boolean", "Byte", "Char", "DateOnly", "DateTime", "DateTimeOffset", "Decimal", "Double", "Enum", "Guid", "Half",
  "Int16", "Int32", "Int64", "IntPtr", "Math", "MathF", "Nullable`1", "SByte", "Single", "String", "TimeOnly",
  "TimeSpan", "UInt16", "UInt32", "UInt64", "UIntPtr", "Version",
}

local NEVER_THROW = {}
for name in
  ("ToString Concat Format Join op_Implicit get_Now get_UtcNow get_Length ToUpper ToLower Min Max"):gmatch "%S+"
do
  NEVER_THROW[name] = true
end

local NONE, FORMATS = {}, { formatting = true }
local WRITES, APPENDS = { on_first = true }, { on_first = true, formatting = true }

-- stylua: ignore
---@type [string, string, pgolua.Declaration][]
local MEMBERS = {
  { "System.Object", "ToString", FORMATS }, { "System.Object", "GetType", NONE },
  { "System.Array", "Empty", NONE }, { "System.Array", "get_Length", NONE },
  { "System.Type", "GetTypeFromHandle", NONE }, { "System.Type", "get_FullName", NONE },
  { "System.Reflection.MemberInfo", "get_Name", NONE },
  { "System.Exception", "get_Message", FORMATS }, { "System.Exception", "get_StackTrace", NONE },
  { "System.Uri", "ToString", NONE }, { "System.Uri", "TryFormat", NONE },
  { "System.Environment", "get_CurrentManagedThreadId", NONE }, { "System.Environment", "get_TickCount*", NONE },
  { "System.Environment", "get_ProcessId", NONE }, { "System.Environment", "get_NewLine", NONE },
  { "System.Diagnostics.Stopwatch", "get_Elapsed*", NONE }, { "System.Diagnostics.Stopwatch", "Get*", NONE },
  { "System.Globalization.CultureInfo", "get_InvariantCulture", NONE },
  { "System.Globalization.CultureInfo", "get_CurrentCulture", NONE },
  { "System.Threading.CancellationToken", "get_None", NONE },
  { "System.Collections.Generic.List`1", "get_Item", { traps = true } },
  { "System.Collections.Generic.List`1", "Add", WRITES },
  { "System.ReadOnlySpan`1", ".ctor", WRITES }, { "System.ReadOnlySpan`1", "op_Implicit", NONE },
  { "System.MemoryExtensions", "AsSpan", NONE },
  { COMPILER .. "RuntimeHelpers", "InitializeArray", WRITES }, { COMPILER .. "RuntimeHelpers", "CreateSpan", NONE },
  { HANDLER, ".ctor", WRITES }, { HANDLER, "AppendLiteral", WRITES }, { HANDLER, "AppendFormatted", APPENDS },
  { HANDLER, "ToStringAndClear", NONE },
  { BUILDER, ".ctor", WRITES }, { BUILDER, "ToString", NONE },
  { BUILDER, "Append*", { on_first = true, formatting = true, gives_first = true } },
}

-- A callee can write through these, or run the program's code.
local ACTIVE_KINDS = { byref = true, pointer = true, ["function"] = true }

---@param type pgolua.Signature
---@return boolean? is_plain
---@return boolean? is_formatted
local function judge(type)
  local inner = type.kind == "array" and type.element or type.full_name == "System.ReadOnlySpan`1" and type.arguments[1]
  if inner then
    return judge(inner)
  elseif type.storage == "object" or type.kind == "parameter" then
    return true, true
  elseif type.storage == "class" then
    return type.full_name == "System.IFormatProvider"
  end
  return not ACTIVE_KINDS[type.kind] and not (type.full_name or ""):find "Span`1$"
end

---@param method pgolua.Method
---@return pgolua.Declaration?
local function declaration_for(method)
  local formats = method.name == "ToString" and method.declaring_type.name:find "^Nullable" ~= nil
  for _, parameter in ipairs(method.parameters) do
    local is_plain, is_formatted = judge(parameter.type)
    if not is_plain then
      return nil
    end
    formats = formats or is_formatted == true
  end
  local name, type = method.name, method.declaring_type.name
  if name == ".ctor" then
    return { on_first = true, checks = type ~= "Decimal" and type ~= "Nullable`1" }
  elseif method.type.name ~= "void" and not name:find "^Parse" and name ~= "Intern" then
    return { formatting = formats, traps = not NEVER_THROW[name] }
  end
end

---@param home pgolua.Module
---@param pass pgolua.FoldPass
local function declare_in(home, pass)
  for _, entry in ipairs(MEMBERS) do
    local pattern = entry[2]:find "%*$" and { entry[2]:sub(1, -2), "" } or entry[2]
    for _, method in ipairs(home:search("method", entry[1], pattern)) do
      local _ = (entry[1] ~= BUILDER or declaration_for(method)) and pass:declare(method, entry[3])
    end
  end
  for _, name in ipairs(VALUE_TYPES) do
    for _, method in ipairs(home:search("method", "System." .. name)) do
      local declaration = method.is_public and declaration_for(method)
      local _ = declaration and pass:declare(method, declaration)
    end
  end
end

---Tells a pass, unless it has been told.
---@param folding pgolua.Folding
function known_effects.declare(folding)
  for _, name in ipairs(folding.knows_effects and {} or HOMES) do
    local home = folding.program:find_module(name)
    local _ = home and declare_in(home, folding.pass)
  end
  folding.knows_effects = true
end

return known_effects
