-- What the counters of metadata calls cost while they are off, beside a build that has none.
local Published = require "support.published"
local cli = require "support.cli"
local files = require "support.files"
local measure = require "bench.measure"
local process = require "support.process"

local UNCOUNTED = "build/release/uncounted/pgolua"

local function instructions(binary)
  local folder = files.temp_folder()
  local valgrind = { "valgrind", "--tool=callgrind", "--callgrind-out-file=" .. folder .. "/counts" }
  local trim = { binary, "illink", "@" .. Published.of("web").response_file, "-out", folder .. "/out", "--jobs", 1 }
  return tonumber(process.check(process.run({ valgrind, trim }, { timeout = 600 })).stderr:match "Collected : (%d+)")
end

print "\nTrim an ASP.NET minimal API, with the counters off"
process.output(
  { "make", "-s", "-j" .. process.output({ "nproc" }):match "%d+", "RELEASE=1", "NO_COUNTERS=1", UNCOUNTED },
  { timeout = 900 }
)
local without, off = instructions(UNCOUNTED), instructions(cli.binary)
print(("  instructions: %d in a build without them, %d with them off"):format(without, off))
measure.print_ratio(off / without, "the instructions", { at_most = 1.01 })
