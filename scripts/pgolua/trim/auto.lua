-- The mode `auto`: what makes it unsafe to keep the result of `full`.
local diagnostics = require "pgolua.trim.diagnostics"

local auto = {}

local JSON_BY_REFLECTION = "System.Text.Json.JsonSerializer.IsReflectionEnabledByDefault"

---@param marking pgolua.Marking
local function uses_aspnet(marking)
  for _, module in ipairs(marking:kept_modules()) do
    for _, reference in ipairs(module.references) do
      if reference.name:find "^Microsoft%.AspNetCore%.Http" then
        return true
      end
    end
  end
  return false
end

---Each is a line for the user. Beside warnings and missing references, two things would break with no warning.
---@param pass pgolua.Pass
---@param findings pgolua.Findings
---@param inputs pgolua.Inputs
---@return string[]
function auto.obstacles(pass, findings, inputs)
  local obstacles = table.move(findings.unresolved, 1, #findings.unresolved, 1, {})
  local reflects = pass.switches:get(JSON_BY_REFLECTION)
  if inputs.configs[1] and (not reflects or reflects.value) and uses_aspnet(assert(pass.marking)) then
    obstacles[#obstacles + 1] = ("ASP.NET Core serializes by reflection, unless %s is false"):format(JSON_BY_REFLECTION)
  end
  for _, config in ipairs(inputs.configs) do
    if config.text:find('"STARTUP_HOOKS"', 1, true) then
      obstacles[#obstacles + 1] = config.path .. " names start-up hooks, which nothing else refers to"
    end
  end
  for _, warning in ipairs(findings.trimming) do
    obstacles[#obstacles + 1] = diagnostics.format(warning, "pgolua")
  end
  return obstacles
end

return auto
