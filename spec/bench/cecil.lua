-- The command that starts Cecil.cs, built as Release.
local csharp = require "support.csharp"
local nuget = require "support.nuget"

return {
  "dotnet",
  csharp.compile {
    name = "cecil",
    sources = { "spec/bench/Cecil.cs" },
    references = { nuget.package "^mono%.cecil$" .. "/lib/netstandard2.0/Mono.Cecil.dll" },
  },
}
