-- Lays out and runs a self-contained application for another platform or version of .NET, from NuGet's packs.
local cache = require "support.cache"
local csharp = require "support.csharp"
local files = require "support.files"
local json = require "dkjson"
local nuget = require "support.nuget"
local process = require "support.process"

local platforms = {}

local VERSIONS = { [8] = "8.0.31", [9] = "9.0.20", [10] = "10.0.12", [11] = "11.0.0" }
platforms.VERSIONS = VERSIONS
local TARGETS = {
  ["linux-x64"] = { os = "linux", architecture = "x64", launcher = {} },
  ["linux-arm64"] = {
    os = "linux",
    architecture = "arm64",
    launcher = { "qemu-aarch64-static", "-L", "/usr/aarch64-linux-gnu" },
  },
  -- spec/platforms/win-x64 says why Wine gets fixed addresses.
  ["win-x64"] = {
    os = "windows",
    architecture = "x64",
    launcher = { "setarch", "--addr-no-randomize", "wine" },
    extension = ".exe",
  },
}
-- An application's host has this where the name of its assembly belongs.
local NAME_IN_HOST = "c3ab8ff13720e8ad9047dd39466b3c8974e592c2fa383d4a3960714caef0c4f2"

---That version's crossgen2, ready to run.
function platforms.compiler(major)
  local compiler = nuget.download("Microsoft.NETCore.App.Crossgen2.linux-x64", VERSIONS[major]) .. "/tools/crossgen2"
  process.output { "chmod", "+x", compiler }
  return compiler
end

local function compile(source, rid, major, framework)
  local flags = major >= 11 and { "-features:runtime-async=on" } or nil
  local il = csharp.compile { sources = { source }, framework = framework, flags = flags }
  local compiler = platforms.compiler(major)
  return cache.folder("compiled-for-" .. rid, { files.read(il), compiler }, function(folder)
    files.copy(files.dirname(il), folder)
    process.output {
      { compiler, il, "-o", folder .. "/app.dll", "-O", "-r", framework .. "/*.dll", "--verify-type-and-field-layout" },
      { "--targetos", TARGETS[rid].os, "--targetarch", TARGETS[rid].architecture },
      major >= 11 and { "--perfmap", "--perfmap-format-version:1" } or {},
    }
  end)
end

---Adds the executable that starts app.dll, and a runtimeconfig with those properties.
function platforms.add_host(folder, rid, major, properties)
  local extension = TARGETS[rid].extension or ""
  local pack = nuget.download("Microsoft.NETCore.App.Host." .. rid, VERSIONS[major])
  local host = files.read(("%s/runtimes/%s/native/apphost%s"):format(pack, rid, extension))
  host = host:gsub(NAME_IN_HOST, string.pack("c" .. #NAME_IN_HOST, "app.dll"))
  process.output { "chmod", "+x", files.write(folder .. "/app" .. extension, host) }
  local options = {
    includedFrameworks = { { name = "Microsoft.NETCore.App", version = VERSIONS[major] } },
    configProperties = { ["System.Globalization.Invariant"] = true },
  }
  for name, value in pairs(properties or {}) do
    options.configProperties[name] = value
  end
  files.write(folder .. "/app.runtimeconfig.json", json.encode { runtimeOptions = options })
end

---The path of app.dll, which that version's crossgen2 compiled with checks of every layout, in a new folder.
function platforms.application(source, rid, major)
  local pack = ("%s/runtimes/%s"):format(nuget.download("Microsoft.NETCore.App.Runtime." .. rid, VERSIONS[major]), rid)
  local framework, folder = ("%s/lib/net%d.0"):format(pack, major), files.temp_folder()
  for _, from in ipairs { framework, pack .. "/native", compile(source, rid, major, framework) } do
    process.output { "cp", "-lrf", from .. "/.", folder }
  end
  os.remove(folder .. "/app.runtimeconfig.json")
  platforms.add_host(folder, rid, major)
  return folder .. "/app.dll"
end

---Runs the application in a folder, and returns its `stdout` and `stderr`. Precompiled code stays in use throughout.
function platforms.run(folder, rid)
  local target = TARGETS[rid]
  local env = { DOTNET_TieredCompilation = "0", DOTNET_GCgen0size = "10000", DOTNET_EnableDiagnostics = "0" }
  -- QEMU is slow to reserve the collector's usual range, and Wine's helpers must not offer downloads.
  env.DOTNET_GCHeapHardLimit, env.DOTNET_EnableWriteXorExecute = "10000000", "0"
  env.WINEPREFIX, env.WINEDEBUG, env.WINEDLLOVERRIDES = files.absolute "build/wine", "-all", "mscoree=b;mshtml=d"
  local result = process.run(
    { target.launcher, folder .. "/app" .. (target.extension or "") },
    { env = env, timeout = 60 }
  )
  result.stdout = result.stdout:gsub("\r\n", "\n")
  return process.check(result)
end

---How many methods the JIT compiled, in a run of a program that says so.
function platforms.jitted(result)
  return tonumber(result.stderr:match "jitted (%d+)")
end

return platforms
