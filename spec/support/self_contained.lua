-- Lays out self-contained applications from the runtime pack, without MSBuild. `dotnet.run` starts them.
local files = require "support.files"
local json = require "dkjson"
local nuget = require "support.nuget"
local process = require "support.process"

local self_contained = {}

local function runtime_pack()
  local package = nuget.package "^microsoft%.netcore%.app%.runtime%."
  return files.list(package .. "/runtimes")[1], files.basename(package)
end

---Makes an assembly an application that runs on the assemblies beside it, by adding the runtime's native files.
---@param switches? table<string, boolean>
function self_contained.host(assembly, switches)
  local pack, version = runtime_pack()
  process.output { "cp", files.list(pack .. "/native", "%.so$"), files.dirname(assembly) }
  local options = {
    tfm = "net10.0",
    includedFrameworks = { { name = "Microsoft.NETCore.App", version = version } },
    configProperties = { ["System.Globalization.Invariant"] = true },
  }
  for name, value in pairs(switches or {}) do
    options.configProperties[name] = value
  end
  files.write(assembly:gsub("%.dll$", ".runtimeconfig.json"), json.encode { runtimeOptions = options })
  return assembly
end

---Returns an application's counterpart in a new folder that also holds the whole runtime.
function self_contained.copy(application, switches)
  local folder = files.copy(files.dirname(application), files.temp_folder())
  files.copy(runtime_pack() .. "/lib/net10.0", folder)
  return self_contained.host(folder .. "/" .. files.basename(application), switches)
end

return self_contained
