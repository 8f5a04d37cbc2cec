-- The Linux program of `make dist`, beside the one that `make release` builds for this machine.
local Published = require "support.published"
local cli = require "support.cli"
local files = require "support.files"
local measure = require "bench.measure"
local process = require "support.process"

local PORTABLE = files.absolute "build/dist/linux-x64/pgolua"

process.output({ "make", "-s", "dist-programs", "RIDS=linux-x64" }, { timeout = 1200 })
for _, app in ipairs { { "web", "an ASP.NET minimal API" }, { "compiler", "the C# compiler" } } do
  print(("\nTrim %s with its native code, by the portable program"):format(app[2]))
  local output = files.temp_folder()
  local trim = { "illink", "@" .. Published.of(app[1]).response_file, "--native", "keep", "-out", output }
  local own, portable = measure.in_turns({ cli.binary, trim }, { PORTABLE, trim }, output)
  measure.print_cost("built for this machine", own)
  measure.print_cost("portable", portable)
  measure.print_ratio(portable.seconds / own.seconds, "the time", { at_most = 1.1 })
end
