-- Size reports of the shared framework, beside System.Reflection.Metadata adding up its IL, metadata and resources.
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local measure = require "bench.measure"
local tools = require "support.tools"

print "\nSizes of the shared framework, by assembly"
measure.print_contest(
  "System.Reflection.Metadata",
  measure.median { "dotnet", tools.program(), "sizes", dotnet.framework },
  measure.median { cli.binary, "report", dotnet.framework },
  {}
)
measure.print_cost("by type", measure.median { cli.binary, "report", dotnet.framework, "--by", "type" })
measure.print_cost("by method, as HTML", measure.median { cli.binary, "report", dotnet.framework, "--format", "html" })
