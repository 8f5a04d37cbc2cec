local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"

return {
  title = "Decode every body of the shared framework",
  ours = { cli.binary, "scripts/inspect.lua", "--summary", files.list(dotnet.framework, "%.dll$") },
  rival = "Mono.Cecil",
  theirs = { require "bench.cecil", "decode", dotnet.framework },
  times_faster = 40,
}
