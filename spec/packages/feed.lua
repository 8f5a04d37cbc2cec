-- A user's machine: a folder outside the checkout, with packages made from the program under test and a NuGet cache.
local at_exit = require "support.at_exit"
local cli = require "support.cli"
local files = require "support.files"
local nuget = require "support.nuget"
local process = require "support.process"

local Feed = {}
Feed.__index = Feed

Feed.PLATFORM = "linux-" .. require("pgolua.core").architecture

---Has `home`, `dist` with the packages, and `env` for the commands.
function Feed.new()
  local temporary = process.output({ "mktemp", "-d" }):match "[^\n]+"
  at_exit(function()
    process.run { "chmod", "-R", "u+w", temporary }
    files.remove(temporary)
  end)
  local home = temporary .. "/Zoë's home"
  local dist = home .. "/dist"
  files.copy(cli.binary, files.mkdir(dist .. "/" .. Feed.PLATFORM) .. "/pgolua")
  files.write(("%s/%s/NOTICES.txt"):format(dist, Feed.PLATFORM), "")
  process.output({ "make", "-s", "packages", "PROGRAMS=" .. dist, "PACKAGES=" .. dist }, { env = { MAKEFLAGS = "" } })
  nuget.restore()
  -- Microsoft's own packs are read where the other specs have them, which spares their download.
  local env = { NUGET_PACKAGES = home .. "/nuget", NUGET_FALLBACK_PACKAGES = files.absolute "build/nuget" }
  env.DOTNET_CLI_HOME, env.DOTNET_CLI_TELEMETRY_OPTOUT, env.DOTNET_NOLOGO, env.DOTNET_TieredPGO = home, "1", "1", "0"
  env.DOTNET_GENERATE_ASPNET_CERTIFICATE, env.DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE = "false", "1"
  return setmetatable({ home = home, dist = dist, env = env }, Feed)
end

---Runs a command in a folder of that machine.
function Feed:run(folder, command)
  return process.run(command, { cwd = folder, env = self.env })
end

return Feed
