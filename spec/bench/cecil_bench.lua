-- Reading and writing, beside Mono.Cecil.
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local measure = require "bench.measure"
local nuget = require "support.nuget"

local cecil = csharp.compile {
  name = "cecil",
  sources = { "spec/bench/Cecil.cs" },
  references = { nuget.package "^mono%.cecil$" .. "/lib/netstandard2.0/Mono.Cecil.dll" },
}

print "\nDecode every body of the shared framework"
measure.print_contest(
  "Mono.Cecil",
  measure.median { "dotnet", cecil, "decode", dotnet.framework },
  measure.median { cli.binary, "inspect", "--summary", files.list(dotnet.framework, "%.dll$") },
  { times_faster = 40 }
)

print "\nRewrite System.Private.CoreLib as IL only, which is all that Cecil can write"
local output = files.temp_folder()
local rewrite = { cli.binary, "trim", dotnet.corelib, "--mode", "fold", "--rewrite-all", "-o", output }
measure.print_contest(
  "Mono.Cecil",
  measure.median { "dotnet", cecil, "rewrite", dotnet.corelib, files.temp_folder() .. "/CoreLib.dll" },
  measure.median({ rewrite, "--native", "none" }, output),
  { times_faster = 25, times_less_memory = 3 }
)
measure.print_cost("with its native code", measure.median(rewrite, output))
