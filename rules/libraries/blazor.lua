-- Blazor lists assemblies for pages and for methods that JavaScript calls, and finds types by the names that a client
-- sends. MVC's views bring its code into programs that have no component, and there none of that runs.
local rules = require "pgolua.rules"

local COMPONENTS, INTEROP = "Microsoft.AspNetCore.Components", "Microsoft.JSInterop"

---@param context pgolua.RuleContext
---@return boolean
local function is_used(context)
  for _, assembly in ipairs(context:own_assemblies()) do
    for _, reference in ipairs(assembly.references) do
      if reference.name:sub(1, #COMPONENTS) == COMPONENTS or reference.name == INTEROP then
        return true
      end
    end
  end
  return false
end

---@param module pgolua.Module
---@param context pgolua.RuleContext
---@return pgolua.Rule[]?
local function blazor(module, context)
  if module.ships then
    return not is_used(context) and { rules.harmless("*", "assemblies"), rules.harmless("*", "names") } or nil
  elseif is_used(context) then
    -- A view can render the router with no call that requires unreferenced code.
    context:reach "assemblies"
  end
end

local list = {}
for index, name in ipairs { COMPONENTS, COMPONENTS .. ".Endpoints", COMPONENTS .. ".Server", INTEROP } do
  list[index] = rules.library(name, { from = "8", below = "12" }, blazor)
end
return list
