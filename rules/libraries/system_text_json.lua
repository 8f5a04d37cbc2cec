-- System.Text.Json, in the runtime or as a package. No name in its input picks a type: "$type" only chooses among those
-- that attributes or code give with `typeof`. The names that it does look up are fixed.
local rules = require "pgolua.rules"

-- What it calls in FSharp.Core once it meets a type that the F# compiler made. Unions need the last three.
local FSHARP_METHODS = {
  "Microsoft.FSharp.Collections.ListModule::OfSeq",
  "Microsoft.FSharp.Collections.SetModule::OfSeq",
  "Microsoft.FSharp.Collections.MapModule::OfSeq",
  "Microsoft.FSharp.Core.CompilationMappingAttribute::get_SourceConstructFlags",
  "Microsoft.FSharp.Reflection.FSharpType::GetUnionCases",
  "Microsoft.FSharp.Reflection.FSharpValue::PreComputeUnion*",
  "Microsoft.FSharp.Reflection.UnionCaseInfo::*",
}

---@param attribute pgolua.Type
---@param context pgolua.RuleContext
local function keep_for_fsharp(attribute, context)
  for _, selector in ipairs(FSHARP_METHODS) do
    for method in attribute.module:methods(selector) do
      context:keep(method)
    end
  end
end

return rules.library("System.Text.Json", { from = "6", below = "12" }, function()
  return {
    rules.reach("*", "members"),
    -- It looks up the builders that immutable_collections.lua keeps, and the collections that it was given.
    rules.harmless("System.Text.Json.Serialization.IEnumerableConverterFactoryHelpers", "names"),
    rules.on_type("[FSharp.Core]Microsoft.FSharp.Core.CompilationMappingAttribute", keep_for_fsharp),
  }
end)
