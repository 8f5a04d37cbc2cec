-- Removes the log calls below a level, for ILogger, [LoggerMessage], Serilog, NLog, log4net, Trace and Debug.
-- Use it as `--rules rules/strip_logging.lua`, which keeps information and above, or name the lowest level that stays:
-- `--rules rules/strip_logging.lua:warning`. With `:warning,drop-effects`, the arguments' effects go too.
local rules = require "pgolua.rules"

-- The numbers are those of Microsoft's LogLevel and of Serilog's LogEventLevel.
-- stylua: ignore
local LEVELS = {
  trace = 0, verbose = 0, debug = 1, information = 2, info = 2, warning = 3, warn = 3, error = 4, critical = 5,
  fatal = 5, none = 6,
}

local MICROSOFT, DIAGNOSTICS = "Microsoft.Extensions.Logging.", "System.Diagnostics."

-- The methods of these types have their level in their name, or in an argument.
-- stylua: ignore
local LOGGERS = {
  MICROSOFT .. "ILogger", MICROSOFT .. "LoggerExtensions",
  "Serilog.Log", "Serilog.ILogger", "Serilog.Core.Logger",
  "NLog.ILogger", "NLog.Logger", "NLog.ILoggerExtensions",
  "log4net.ILog", "log4net.Core.LogImpl", "log4net.Util.ILogExtensions",
  DIAGNOSTICS .. "Trace", DIAGNOSTICS .. "TraceSource",
}
local LEVEL_NAMES = { "^(%a+)$", "^Log(%a+)$", "^Conditional(%a+)$", "^Trace(%a+)$", "^(%a+)Format%a*$", "^(%a+)Ext$" }
local LEVEL_TYPES = { [MICROSOFT .. "LogLevel"] = true, ["Serilog.Events.LogEventLevel"] = true }

local FIXED_LEVELS = {
  { DIAGNOSTICS .. "Trace::Write*", LEVELS.trace },
  { DIAGNOSTICS .. "Debug::Write*", LEVELS.debug },
  { DIAGNOSTICS .. "Debug::Print", LEVELS.debug },
}

local NO_EFFECTS = {
  MICROSOFT .. "LoggerMessage::Define",
  "Serilog.Log::ForContext",
  "Serilog.Log::get_Logger",
  "Serilog.ILogger::ForContext",
  "Serilog.Core.Logger::ForContext",
}

-- The logging libraries must go on working for calls that stay. The framework would lose native code, and start later.
local SPARED = { "System.", "Microsoft.Extensions.", "Microsoft.AspNetCore.", "Serilog.", "NLog.", "log4net." }

local lowest, lowest_name, effects = LEVELS.information, "information", "keep"
for _, word in ipairs { ... } do
  if word:lower() == "drop-effects" then
    effects = "drop"
  else
    lowest_name = word:lower()
    lowest = LEVELS[lowest_name]
      or error(('"%s" is no level; give trace, debug, information, warning, error, critical or none'):format(word), 0)
  end
end

---@param module pgolua.Module
---@return boolean
local function is_spared(module)
  for _, start in ipairs(SPARED) do
    if (module.name .. "."):sub(1, #start) == start then
      return not module.entry_point
    end
  end
  return false
end

---@param method pgolua.Method
---@return integer? position of the parameter that gives its level
local function level_parameter(method)
  for position, parameter in ipairs(method.parameters) do
    if LEVEL_TYPES[parameter.type.full_name] then
      return position
    end
  end
end

---@param name string
---@return integer?
local function level_in(name)
  for _, pattern in ipairs(LEVEL_NAMES) do
    local level = LEVELS[(name:match(pattern) or ""):lower()]
    if level then
      return level
    end
  end
end

---@param level integer? the method's own
---@param position integer? else that of its argument
---@return fun(call: pgolua.Call): boolean
local function is_stripped(level, position)
  return function(call)
    return not is_spared(call.caller.module) and (level or call.args[position]) < lowest
  end
end

---@param context pgolua.RuleContext
---@param method pgolua.Method
---@param level integer?
---@param position integer?
---@return pgolua.Method? method if any call of it may go
local function strip(context, method, level, position)
  if level and level >= lowest or not (level or position) then
    return nil
  end
  local applies = is_stripped(level, position)
  if method.type.name == "void" then
    context:remove_calls(method, { when = applies, effects = effects })
  else
    context:substitute(method, "value", function(call)
      return not applies(call) and rules.skip
    end)
  end
  return method
end

---@param context pgolua.RuleContext
---@param method pgolua.Method
---@return pgolua.Method?
local function strip_logger_method(context, method)
  local name, result = method.name, method.type.name
  if result == "bool" then
    local level = LEVELS[(name:match "^get_Is(%a+)Enabled$" or ""):lower()]
    return strip(context, method, level, name == "IsEnabled" and level_parameter(method) or nil)
  elseif result == "void" and (name == "Log" or name == "Write") then
    return strip(context, method, nil, level_parameter(method))
  end
  return result == "void" and strip(context, method, level_in(name)) or nil
end

---Its constructors take (level), (level, message) or (id, level, message); or else only a message, or nothing.
---@param attribute pgolua.Attribute
---@return integer?
local function declared_level(attribute)
  local given = attribute.arguments or {}
  local level = (attribute.named or {}).Level or given[#given == 3 and 2 or 1]
  return math.type(level) and level or nil
end

---The generator keeps a message in a static field, or in a struct that only its method uses.
---@param context pgolua.RuleContext
---@param used any an operand in a generated method
local function empty_message(context, used)
  local owner = used.declaring_type
  if used.kind == "field" and used.name:find "^__.*Callback$" then
    context:substitute(used, "value", rules.null)
  elseif used.name == ".ctor" and owner.name:find "^__.*Struct" then
    for method in owner:methods() do
      context:substitute(method, "noop")
    end
  end
end

---@param context pgolua.RuleContext
---@param use pgolua.Attribute
---@return pgolua.Method?
local function strip_generated(context, use)
  local method = use.owner --[[@as pgolua.Method?]]
  local level = declared_level(use)
  if not (method and method.has_body and method.type.name == "void") then
    return nil
  elseif level and level < lowest then
    context:substitute(method, "noop")
    context:remove_attribute_use(use)
    for instruction in method:instructions() do
      local used = (instruction.opcode == "ldsfld" or instruction.opcode == "newobj") and instruction.operand
      local _ = used and used.module == method.module and empty_message(context, used)
    end
  end
  return strip(context, method, level, not level and level_parameter(method) or nil)
end

return rules.define("strip_logging", {
  subject = "a level",
  substitute = function(_, context)
    local program, matches = context.program, {}
    for _, type in ipairs(LOGGERS) do
      for method in program:methods(type .. "::*") do
        matches[#matches + 1] = method.is_public and strip_logger_method(context, method) or nil
      end
    end
    for _, fixed in ipairs(FIXED_LEVELS) do
      for method in program:methods(fixed[1]) do
        matches[#matches + 1] = strip(context, method, fixed[2])
      end
    end
    for module in program:modules() do
      for use in module:attribute_uses(MICROSOFT:sub(1, -2), "LoggerMessageAttribute") do
        matches[#matches + 1] = not is_spared(module) and strip_generated(context, use) or nil
      end
    end
    for _, selector in ipairs(NO_EFFECTS) do
      for method in program:methods(selector) do
        context:no_effects(method)
      end
    end
    context:set_matches(matches)
  end,
})("below " .. lowest_name)
