-- What the default mode's safety costs, beside --mode full on the same folder.
local Published = require "support.published"
local cli = require "support.cli"
local files = require "support.files"
local measure = require "bench.measure"

local APPS = {
  { name = "hello", title = "hello world" },
  { name = "web", title = "an ASP.NET minimal API" },
  { name = "compiler", title = "the C# compiler" },
}

for _, app in ipairs(APPS) do
  print(("\nTrim %s, self-contained, with no options"):format(app.title))
  local program, output = Published.plain(app.name), files.temp_folder()
  local full = measure.median({ cli.binary, "trim", program, "-o", output, "--mode", "full" }, output)
  local default = measure.median({ cli.binary, "trim", program, "-o", output }, output)
  measure.print_cost("--mode full", full)
  measure.print_cost("the default mode", default)
  measure.print_ratio(default.seconds / full.seconds, "the time", { at_most = 2 })
  measure.print_ratio(default.mebibytes / full.mebibytes, "the memory")
end
