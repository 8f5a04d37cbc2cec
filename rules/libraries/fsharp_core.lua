-- FSharp.Core. It finds types by name in two places: tuples, and quotations that a compiler before F# 4.0 stored.
-- Later compilers give each type of a quotation with `typeof`, so the reach "members" covers them.
local rules = require "pgolua.rules"

---@param site pgolua.CallSite
local function reads_old_quotation(site)
  if not site.is_internal then
    site:reach "names"
  end
end

---The resource of [<ReflectedDefinition>] names members of its assembly, all of which are bound at the first use. An
---attribute on the assembly gives their types, unless the resource has the old form.
local reflected_definitions = rules.define("reflected_definitions", {
  subject = "the start of a resource's name",
  module = function(rule, context, module)
    local has_types = {}
    for use in module:attributes "Microsoft.FSharp.Core.CompilationMappingAttribute" do
      has_types[(use.arguments or {})[1] or false] = true
    end
    for _, resource in ipairs(module.resources) do
      if has_types[resource.name] then
        context:keep(module)
      elseif resource.name:find(rule.subject, 1, true) == 1 then
        context:reach "names"
      end
    end
  end,
})

return rules.library("FSharp.Core", { from = "4.7", below = "12" }, function()
  return {
    -- The compiler inlines both lookups, into methods that differ from version to version.
    rules.harmless("Microsoft.FSharp.Reflection.*", "names"),
    rules.harmless("Microsoft.FSharp.Quotations.*", "names"),
    rules.harmless("Microsoft.FSharp.Quotations.*", "assemblies"),
    rules.harmless("Microsoft.FSharp.Linq.*", "names"),
    rules.keep("[System.Private.CoreLib]System.Tuple*"),
    rules.keep("[System.Private.CoreLib]System.ValueTuple*"),

    rules.on_call("Microsoft.FSharp.Quotations.FSharpExpr::Deserialize", reads_old_quotation),
    rules.on_call("Microsoft.FSharp.Quotations.FSharpExpr::RegisterReflectedDefinitions", reads_old_quotation),
    reflected_definitions "ReflectedDefinitions",
  }
end)
