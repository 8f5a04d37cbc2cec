-- Converting a trace to a profile, beside TraceEvent only parsing it; and the same for one ten times as long.
local cache = require "support.cache"
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local measure = require "bench.measure"
local process = require "support.process"

local SECONDS = 6
local PROJECT = [[
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
    <NuGetAudit>false</NuGetAudit>
  </PropertyGroup>
  <ItemGroup>
    <PackageDownload Include="Microsoft.Diagnostics.Tracing.TraceEvent" Version="[4.0.2]" />
  </ItemGroup>
</Project>
]]

-- Only this benchmark needs the package, so it is not among those that the specs restore.
local packages = cache.folder("traceevent", { PROJECT }, function(folder)
  local project = files.temp_file("peer.csproj", PROJECT)
  process.output { "dotnet", "restore", project, "--disable-build-servers", "--packages", folder }
end)
local libraries = files.list(files.list(packages .. "/microsoft.diagnostics.tracing.traceevent")[1] .. "/lib")[1]
local peer = csharp.compile {
  name = "traceevent",
  sources = { "spec/bench/TraceEventPeer.cs" },
  references = files.list(libraries, "^Microsoft.*%.dll$"),
}
local busy = csharp.compile { name = "busy", sources = { "spec/bench/Busy.cs" } }

local function record(command)
  local folder = cache.folder("trace", command, function(folder)
    local flags = { "--scenario", "load", "--samples", "--keep-traces", folder, "-o", folder .. "/load.mibc" }
    process.output({ cli.binary, "profile", "record", flags, "--", "dotnet", command }, { cwd = folder })
  end)
  return files.list(folder, "%.nettrace$")[1]
end

local function contest(subject, command)
  local trace, output = record(command), files.temp_folder()
  local samples = tonumber(process.output({ "dotnet", peer, trace }):match "(%d+) samples")
  print(("\nConvert to MIBC a trace of %s (%.0f MiB, %d samples)"):format(subject, files.size(trace) / 2 ^ 20, samples))
  local ours = measure.median({ cli.binary, "profile", "convert", trace, "-o", output .. "/out.mibc" }, output)
  measure.print_contest("TraceEvent, parsing", measure.median { "dotnet", peer, trace }, ours, { times_faster = 5 })
  return ours, samples
end

local short, few = contest(("a service, for %d s"):format(SECONDS), { busy, SECONDS })
local long, many = contest("the same, ten times as long", { busy, 10 * SECONDS })
measure.print_ratio(many / few, "the samples of the shorter trace")
measure.print_ratio(long.mebibytes / short.mebibytes, "the memory of the shorter trace", { at_most = 1.25 })

-- Here nearly every event is about a method that has to be resolved and written.
contest("the C# compiler", { dotnet.compiler, csharp.framework_references(), files.absolute "spec/bench/Busy.cs" })
