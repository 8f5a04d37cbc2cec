-- Whole programs, beside ILLink on the same response file.
local Published = require "support.published"
local cli = require "support.cli"
local files = require "support.files"
local measure = require "bench.measure"
local nuget = require "support.nuget"
local response_file = require "support.response_file"

local ILLINK = nuget.package "^microsoft%.net%.illink%.tasks$" .. "/tools/net/illink.dll"
local APPS = {
  { name = "hello", title = "hello world", times_faster = 20 },
  { name = "web", title = "an ASP.NET minimal API", times_faster = 50, times_less_memory = 8 },
  { name = "compiler", title = "the C# compiler", times_faster = 50, times_less_memory = 8, arguments = { "-help" } },
  { name = "blazor", title = "a Blazor WebAssembly app", times_faster = 20, runs_in_browser = true },
}

local function print_sizes(theirs, ours)
  print(("  assemblies: %d bytes from ILLink, %d from pgolua"):format(theirs, ours))
  measure.print_ratio(ours / theirs, "the size", { at_most = 1 })
end

local function print_plain_copy(published, ours)
  local folder = files.temp_folder()
  local inputs = response_file.inputs(published.response_file)
  local copy = measure.median({ "install", "-D", "--target-directory", folder, inputs }, folder)
  measure.print_cost("copying the inputs", copy)
  measure.print_ratio(ours.seconds / copy.seconds, "the time of a plain copy")
end

-- With IL only, the JIT has more to do at start-up.
local function print_start_up(published, trimmed, arguments)
  local before = measure.median { published:untrimmed(), arguments or {} }
  local after = measure.median { published:complete(trimmed), arguments or {} }
  measure.print_cost("running it untrimmed", before)
  measure.print_cost("running it trimmed", after)
  local lost = ("the time to run (%+.0f ms)"):format((after.seconds - before.seconds) * 1000)
  measure.print_ratio(after.seconds / before.seconds, lost)
end

for _, app in ipairs(APPS) do
  print("\nTrim " .. app.title .. ", self-contained")
  local published, their_output, our_output = Published.of(app.name), files.temp_folder(), files.temp_folder()
  local response = "@" .. published.response_file
  local theirs, ours = measure.around(
    { "dotnet", ILLINK, response, "-out", their_output },
    { cli.binary, "illink", response, "-out", our_output },
    our_output
  )
  measure.print_contest("ILLink", theirs, ours, app)
  print_sizes(measure.assembly_bytes(their_output), measure.assembly_bytes(our_output))
  print_plain_copy(published, ours)
  if not app.runs_in_browser then
    print_start_up(published, our_output, app.arguments)
  end
end
