-- NAME.runtimeconfig.json: the frameworks that an application runs on, and its switches.
local json = require("pgolua.core").json
local json_file = require "pgolua.internal.files.json_file"
local paths = require "pgolua.internal.files.paths"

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
local RuntimeConfig = {}
RuntimeConfig.__index = RuntimeConfig

local BOOLEANS = { ["true"] = true, ["false"] = false }
-- By the value of the older setting, rollForwardOnNoCandidateFx.
local OLD_POLICIES = { [0] = "LatestPatch", "Minor", "Major" }

---@param path string
---@param value any
---@param what string
---@return table
local function check_object(path, value, what)
  if value ~= nil and not (type(value) == "table" and getmetatable(value)) then
    error(("%s: %s must be a JSON object"):format(path, what), 0)
  end
  return value or json.object()
end

---@param path string
---@param options table
---@return pgolua.FrameworkRequest[]
local function frameworks_of(path, options)
  local listed, requests = options.frameworks or { options.framework }, {}
  if type(listed) ~= "table" or getmetatable(listed) then
    error(path .. ': "frameworks" must be a JSON array', 0)
  end
  for index, framework in ipairs(listed) do
    check_object(path, framework, "a framework")
    if type(framework.name) ~= "string" or type(framework.version) ~= "string" then
      error(path .. ': a framework needs a "name" and a "version", both strings', 0)
    end
    local policy = framework.rollForward or options.rollForward or OLD_POLICIES[options.rollForwardOnNoCandidateFx]
    requests[index] = { name = framework.name, version = framework.version, roll_forward = policy and tostring(policy) }
  end
  return requests
end

---@param path string
---@return pgolua.RuntimeConfig
function runtimeconfig.read(path)
  local document, text = json_file.read(path)
  local options = check_object(path, check_object(path, document, "the file").runtimeOptions, '"runtimeOptions"')
  local switches = {}
  for name, value in pairs(check_object(path, options.configProperties, '"configProperties"')) do
    switches[name] = BOOLEANS[tostring(value):lower():match "^%s*(%a+)%s*$"]
  end
  local config = { path = path, text = text, frameworks = frameworks_of(path, options), switches = switches }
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
  local document, changed = assert(json.decode(self.text)), false
  document.runtimeOptions = document.runtimeOptions or json.object()
  local options = document.runtimeOptions
  options.configProperties = options.configProperties or json.object()
  for _, switch in ipairs(switches) do
    if self.switches[switch.name] ~= switch.value then
      options.configProperties[switch.name], changed = switch.value, true
    end
  end
  return changed and json.encode(document) .. "\n" or nil
end

return runtimeconfig
