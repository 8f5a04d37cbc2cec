-- What a script or `inspect` is asked about a whole application, for which the shared framework stands.
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local measure = require "bench.measure"
local nuget = require "support.nuget"
local process = require "support.process"

local cecil = csharp.compile {
  name = "cecil",
  sources = { "spec/bench/Cecil.cs" },
  references = { nuget.package "^mono%.cecil$" .. "/lib/netstandard2.0/Mono.Cecil.dll" },
}

print "\nAll callers of a method, in the shared framework"
local COUNT_CALLERS = [[
local app, count = require("pgolua").open_app(...), 0
for _ in app:methods "System.Threading.Monitor::Exit"():callers() do count = count + 1 end
print(count)]]
local theirs = { "dotnet", cecil, "callers", dotnet.framework, "System.Threading.Monitor", "Exit" }
local ours = { cli.binary, "-e", COUNT_CALLERS, dotnet.framework }
assert(process.output(theirs) == process.output(ours), "the two find different callers")
measure.print_contest("Mono.Cecil", measure.median(theirs), measure.median(ours), { times_faster = 20 })

local MOST_MEBIBYTES = 150e6 / 2 ^ 20

---@param seconds? number the target
local function list(title, arguments, seconds)
  print("\n" .. title)
  local cost =
    measure.median { "sh", "-c", process.command_line { "exec", cli.binary, "inspect", arguments } .. " >/dev/null" }
  measure.print_cost("pgolua", cost)
  measure.print_ratio(cost.mebibytes / MOST_MEBIBYTES, "of 150 MB", { at_most = 1 })
  if seconds then
    measure.print_ratio(cost.seconds / seconds, ("of %d seconds"):format(seconds), { at_most = 1 })
  end
end

list(
  "The IL and blocks of System.Private.CoreLib, as JSON",
  { dotnet.corelib, "--il", "--blocks", "--format", "json" },
  3
)
list("The IL of the shared framework, as text", { dotnet.framework, "--il" })
