local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"

return {
  title = "Rewrite System.Private.CoreLib",
  ours = { cli.binary, "rules/trim.lua", dotnet.corelib, "--mode", "fold", "--rewrite-all", "-o", files.temp_folder() },
  rival = "Mono.Cecil",
  theirs = { require "bench.cecil", "rewrite", dotnet.corelib, files.temp_folder() .. "/CoreLib.dll" },
  times_faster = 25,
  times_less_memory = 3,
}
