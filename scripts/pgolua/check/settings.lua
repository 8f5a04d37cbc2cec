-- The settings of `check.run`: their defaults, and what can be wrong with them.
local trim = require "pgolua.trim"
local values = require "pgolua.internal.values"

local settings = {}

---Each means what the option of `pgolua check` with that name does. Only `trim` and `command` are needed.
---@class pgolua.CheckSettings
---@field trim pgolua.TrimSettings with `inputs`, and with nothing that names an output
---@field command string[] in which {} stands for the program's folder
---@field repair? string the rule file to write
---@field ignore? string[]
---@field stdin? string
---@field timeout? number seconds; 60 by default
---@field search_time? number seconds; 600 by default
---@field progress? fun(message: string) is told each step of the search for a cause

-- stylua: ignore
local TYPES = {
  trim = "table", command = "table", repair = "string", ignore = "table", stdin = "string", timeout = "number",
  search_time = "number", progress = "function",
}

---@param given table
---@return string? problem
local function check_types(given)
  for name, value in pairs(given) do
    if not TYPES[name] then
      return "there is no setting " .. values.show(name)
    elseif type(value) ~= TYPES[name] then
      return ("the setting %s is a %s, not %s"):format(name, TYPES[name], values.show(value))
    end
  end
  for _, name in ipairs { "command", "ignore" } do
    for place, word in pairs(given[name] or {}) do
      if math.type(place) ~= "integer" or type(word) ~= "string" then
        return ("the setting %s is a list of strings"):format(name)
      end
    end
  end
end

---@param given any
---@return string? problem
function settings.check(given)
  local problem = type(given) ~= "table" and "the settings are a table, not " .. values.show(given)
    or check_types(given)
    or trim.check(given.trim or {})
  if problem then
    return problem
  elseif given.trim.source or given.trim.output or given.trim.profile then
    return "a check writes no trim, so its settings take no source, output or profile"
  elseif not (given.command or {})[1] then
    return "name the command to run after --, as in: -- dotnet {}/app.dll"
  elseif not table.concat(given.command, " "):find("{}", 1, true) then
    return "the command must hold {}, which stands for the folder of the program that is tried"
  elseif given.repair and not given.repair:find "[^/]%.lua$" then
    return ("the name of --repair must end in .lua, and '%s' does not"):format(given.repair)
  end
  for _, pattern in ipairs(given.ignore or {}) do
    if pattern == "" then
      return "--ignore needs some text; '*' ignores every line"
    end
  end
  for _, name in ipairs { "timeout", "search_time" } do
    local seconds = given[name] or 1
    if seconds <= 0 or seconds ~= seconds then
      return ("--%s takes a number of seconds above zero"):format((name:gsub("_", "-")))
    end
  end
end

---A copy that has every default, and a copy of the trim's settings.
---@param given pgolua.CheckSettings
---@return pgolua.CheckSettings
function settings.complete(given)
  local all = { ignore = {}, timeout = 60, search_time = 600, progress = function() end }
  for name, value in pairs(given) do
    all[name] = value
  end
  all.trim = {}
  for name, value in pairs(given.trim) do
    all.trim[name] = value
  end
  return all
end

return settings
