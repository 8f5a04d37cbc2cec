-- Makes the flags of Microsoft.FeatureManagement constant, so that the code of a feature that is off goes.
-- Use it as `--rules rules/feature_management.lua:flags.json`. The file is an appsettings.json, in either of the
-- library's two forms, or just an object of names and values. A flag with filters or variants stays as it is.
local pgo = require "pgolua"
local rules = require "pgolua.rules"

local path = ...
if not path or select("#", ...) > 1 then
  error("name one file of flags, as in rules/feature_management.lua:appsettings.json", 0)
end

local VARIES = "varies"
local BOOLEANS = { ["true"] = true, ["false"] = false }

---Configuration ignores the case of keys.
---@param object any
---@param key string in lower case
---@return any
local function get(object, key)
  for name, value in pairs(type(object) == "table" and object or {}) do
    if tostring(name):lower() == key and value ~= pgo.null then
      return value
    end
  end
end

---@param name string
---@param value any
---@return boolean
local function boolean_of(name, value)
  local boolean = BOOLEANS[tostring(value):lower():match "^%s*(%a+)%s*$"]
  if boolean == nil then
    error(('%s: the flag "%s" is neither true nor false'):format(path, name), 0)
  end
  return boolean
end

---@param list any
---@return boolean
local function has_items(list)
  return type(list) == "table" and next(list) ~= nil
end

---@param document table
---@return table<string, boolean|string> flags by their names in lower case
local function flags_in(document)
  local flags, section = {}, get(document, "featuremanagement")
  for key, value in pairs(document) do -- a key may hold its whole path
    local name = tostring(key):lower():match "^featuremanagement:(.*)$"
    if name then
      section = type(section) == "table" and section or {}
      section[name:match "^[^:]*"] = name:find ":" and {} or value
    end
  end
  local listed = get(get(document, "feature_management"), "feature_flags")
  for name, value in pairs(type(section) == "table" and section or not listed and document or {}) do
    local key, flag = tostring(name):lower(), (type(value) == "table" or value == pgo.null) and VARIES
    if flags[key] ~= nil then
      error(('%s: the flag "%s" is there twice'):format(path, key), 0)
    end
    flags[key] = flag or boolean_of(name, value)
  end
  for _, flag in ipairs(type(listed) == "table" and listed or {}) do
    local id = tostring(get(flag, "id") or error(path .. ': a flag in "feature_flags" has no "id"', 0))
    local is_enabled = boolean_of(id, get(flag, "enabled") or false)
    local is_filtered = is_enabled and has_items(get(get(flag, "conditions"), "client_filters"))
    flags[id:lower()] = (is_filtered or has_items(get(flag, "variants"))) and VARIES or is_enabled
  end
  return flags
end

local document = pgo.read_json(path)
local flags = type(document) == "table" and flags_in(document) or {}
if not next(flags) then
  error(path .. ": it has no flags", 0)
end

---@param call pgolua.Call
---@return any value
---@return string? reason
local function decide(call)
  if call.caller.module.name:find "^Microsoft%.FeatureManagement" then
    return rules.skip
  end
  local name = tostring(call.args[1])
  local flag = flags[name:lower()]
  if type(flag) == "boolean" then
    return flag
  end
  return nil, (flag and 'the flag "%s" has filters or variants' or 'the file has no flag "%s"'):format(name)
end

return rules.define("feature_management", {
  subject = "a file",
  substitute = function(_, context)
    local matches = {}
    for _, type in ipairs { "IFeatureManager", "IVariantFeatureManager", "FeatureManager" } do
      for method in context.program:methods(("Microsoft.FeatureManagement.%s::IsEnabledAsync"):format(type)) do
        context:substitute(method, "value", decide)
        matches[#matches + 1] = method
      end
    end
    context:set_matches(matches)
  end,
})(path)
