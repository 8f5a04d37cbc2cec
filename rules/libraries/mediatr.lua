-- MediatR. It lists assemblies for the classes that implement its handlers' and processors' interfaces.
local rules = require "pgolua.rules"

local HANDLERS = {
  { implements = "MediatR.I*Handler`*" },
  { implements = "MediatR.Pipeline.IRequest*" },
}

---From 12.3 on, a generic handler of requests may be closed over every class that is listed.
---@param _ pgolua.Type
---@param context pgolua.RuleContext
local function closes_generic_handlers(_, context)
  for _, module in ipairs(context:own_assemblies()) do
    for type in module:types "*`*" do
      local ancestor, seen = not type.is_abstract and type or nil, {}
      while ancestor and not seen[ancestor] do
        for _, interface in ipairs(ancestor.interfaces) do
          if interface.definition and interface.definition.full_name:find "^MediatR%.IRequestHandler`" then
            return context:reach "assemblies"
          end
        end
        seen[ancestor], ancestor = true, ancestor.base and ancestor.base.definition
      end
    end
  end
end

local function registrar()
  return rules.scan("MediatR.Registration.ServiceRegistrar", HANDLERS)
end

return {
  rules.library("MediatR", { from = "12", below = "13" }, registrar),
  rules.library("MediatR", { from = "12.3", below = "13" }, function()
    return rules.on_type("MediatR.Registration.ServiceRegistrar", closes_generic_handlers)
  end),
  rules.library("MediatR.Extensions.Microsoft.DependencyInjection", { from = "9", below = "12" }, registrar),
}
