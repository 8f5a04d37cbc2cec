-- NAME.runtimeconfig.json: the frameworks that an application runs on, and its switches.
local core = require "pgolua.core"
local json_file = require "pgolua.internal.files.json_file"
local lpeg = require "lpeg"
local paths = require "pgolua.internal.files.paths"
local text_file = require "pgolua.internal.files.text_file"

local json = core.json

local runtimeconfig = {}

---@class pgolua.FrameworkRequest
---@field name string
---@field version string
---@field roll_forward? string

---@class pgolua.RuntimeConfig
---@field path string
---@field text string
---@field frameworks pgolua.FrameworkRequest[] none when the application is self-contained
---@field switches table<string, boolean>
---@field type_map_assembly? string where the runtime starts to read type maps, if not in the application
local RuntimeConfig = {}
RuntimeConfig.__index = RuntimeConfig

local TYPE_MAP_ASSEMBLY = "System.Runtime.InteropServices.TypeMappingEntryAssembly"
local BOOLEANS = { ["true"] = true, ["false"] = false }
-- By the value of the older setting, rollForwardOnNoCandidateFx.
local OLD_POLICIES = { [0] = "LatestPatch", "Minor", "Major" }

-- The JSON reader keeps the last of two members of one name. A number before each name makes it keep both.
local P = lpeg.P
local STRING_REST = (P "\\" * 1 + (1 - P '"')) ^ 0 * '"'
local COMMENT = "//" * (1 - P "\n") ^ 0 + "/*" * (1 - P "*/") ^ 0 * P "*/" ^ -1
local NAME_START = '"' * #(STRING_REST * (lpeg.S " \t\r\n" + COMMENT) ^ 0 * ":") * (lpeg.Cp() / "%1 ")
local NUMBER_NAMES = lpeg.Cs((COMMENT + NAME_START * STRING_REST + '"' * (STRING_REST + P(1) ^ 0) + 1) ^ 0)

---Takes the numbers off again. Of two members of one name the host takes the first, but of two switches the last.
---@param value any
---@param last_wins? boolean
---@return any
local function resolve_repeats(value, last_wins)
  local numbered = type(value) == "table" and (getmetatable(value) or {}).json_keys
  if not numbered then
    for index, item in ipairs(type(value) == "table" and value or {}) do
      value[index] = resolve_repeats(item)
    end
    return value
  end
  local members, names = {}, {}
  for _, key in ipairs(numbered) do
    local name = key:gsub("^%d+ ", "")
    if members[name] == nil or last_wins then
      members[name], names[#names + 1] = resolve_repeats(value[key], name == "configProperties"), name
    end
  end
  return json.object(members, names)
end

---@param text string
---@param path string
---@return any
local function decode(text, path)
  return resolve_repeats(json_file.decode(NUMBER_NAMES:match(text), path))
end

---To the host, null is the same as nothing.
---@param value any
local function present(value)
  return value ~= core.null and value or nil
end

---@param path string
---@param value any
---@param what string
---@return table
local function check_object(path, value, what)
  if value == nil or value == core.null or (type(value) == "table" and next(value) == nil) then
    return json.object()
  elseif not (type(value) == "table" and getmetatable(value)) then
    error(("%s: %s must be a JSON object"):format(path, what), 0)
  end
  return value
end

---The host's order: $DOTNET_ROLL_FORWARD, the framework's own setting, the file's, and last the older variable.
---@param framework table
---@param options table
---@return string?
local function policy_of(framework, options)
  local policy = (os.getenv "DOTNET_ROLL_FORWARD" or ""):match ".+"
  for _, settings in ipairs { framework, options } do
    policy = policy or present(settings.rollForward) or OLD_POLICIES[settings.rollForwardOnNoCandidateFx]
  end
  return policy and tostring(policy) or OLD_POLICIES[tonumber(os.getenv "DOTNET_ROLL_FORWARD_ON_NO_CANDIDATE_FX" or "")]
end

---@param path string
---@param options table
---@return pgolua.FrameworkRequest[]
local function frameworks_of(path, options)
  local more, requests = present(options.frameworks) or {}, {}
  if type(more) ~= "table" or (getmetatable(more) and next(more)) then
    error(path .. ': "frameworks" must be a JSON array', 0)
  end
  local listed = { present(options.framework) }
  table.move(more, 1, #more, #listed + 1, listed)
  for index, framework in ipairs(listed) do
    framework = check_object(path, framework, "a framework")
    if type(framework.name) ~= "string" or type(framework.version) ~= "string" then
      error(path .. ': a framework needs a "name" and a "version", both strings', 0)
    end
    requests[index] =
      { name = framework.name, version = framework.version, roll_forward = policy_of(framework, options) }
  end
  return requests
end

---@param path string
---@param bytes? string its contents, if it is no file on disk
---@return pgolua.RuntimeConfig
function runtimeconfig.read(path, bytes)
  local text = bytes and text_file.decode(bytes, path) or text_file.read(path)
  local document = decode(text, path)
  local options = check_object(path, check_object(path, document, "the file").runtimeOptions, '"runtimeOptions"')
  local switches, properties = {}, check_object(path, options.configProperties, '"configProperties"')
  for name, value in pairs(properties) do
    switches[name] = BOOLEANS[tostring(value):lower():match "^%s*(%a+)%s*$"]
  end
  local config = { path = path, text = text, frameworks = frameworks_of(path, options), switches = switches }
  config.type_map_assembly = type(properties[TYPE_MAP_ASSEMBLY]) == "string" and properties[TYPE_MAP_ASSEMBLY] or nil
  return setmetatable(config, RuntimeConfig)
end

---The configuration that makes an assembly an application, or nil for a library.
---@param assembly string
---@return pgolua.RuntimeConfig?
function runtimeconfig.beside(assembly)
  local path = paths.with_extension(assembly, ".runtimeconfig.json")
  return paths.is_file(path) and runtimeconfig.read(path) or nil
end

---The file's text with these switches set, or nil when it has them already.
---@param switches pgolua.Switch[]
---@return string?
function RuntimeConfig:with_switches(switches)
  local document, changed = check_object(self.path, decode(self.text, self.path), "the file"), false
  local options = check_object(self.path, document.runtimeOptions, '"runtimeOptions"')
  document.runtimeOptions = options
  options.configProperties = check_object(self.path, options.configProperties, '"configProperties"')
  for _, switch in ipairs(switches) do
    if self.switches[switch.name] ~= switch.value then
      options.configProperties[switch.name], changed = switch.value, true
    end
  end
  return changed and json.encode(document) .. "\n" or nil
end

return runtimeconfig
