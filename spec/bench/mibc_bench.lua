-- Loading a profile, beside System.Reflection.Metadata.
local cli = require "support.cli"
local csharp = require "support.csharp"
local measure = require "bench.measure"
local nuget = require "support.nuget"
local process = require "support.process"

local mibc = nuget.package "^microsoft%.netcore%.app%.runtime%." .. "/tools/StandardOptimizationData.mibc"
local walker = csharp.compile { name = "mibcwalk", sources = { "spec/bench/MibcWalk.cs" } }
local theirs, ours = { "dotnet", walker, "walk", mibc }, { cli.binary, "profile", "show", "--summary", mibc }

local totals = process.output(theirs):match "[^\n]*"
assert(process.output(ours):match "[^\n]*" == totals, "the two readers disagree")
print("\nLoad the runtime pack's MIBC file: " .. totals)
measure.print_contest("S.R.Metadata", measure.median(theirs), measure.median(ours), { times_faster = 10 })
