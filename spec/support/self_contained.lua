-- Lays out self-contained applications from the runtime pack, without MSBuild. `dotnet.run` starts them.
local files = require "support.files"
local json = require "dkjson"
local nuget = require "support.nuget"
local process = require "support.process"

local self_contained = {}

local function runtime_pack(major)
  local package = nuget.package("^microsoft%.netcore%.app%.runtime%.", major)
  return files.list(package .. "/runtimes")[1], files.basename(package)
end

---The folder of a runtime's assemblies.
---@param major? integer the newest by default
function self_contained.framework(major)
  return files.list(runtime_pack(major) .. "/lib")[1]
end

---Makes an assembly an application that runs on the assemblies beside it, by adding the runtime's native files.
---@param switches? table<string, boolean>
---@param major? integer
function self_contained.host(assembly, switches, major)
  local pack, version = runtime_pack(major)
  process.output { "cp", files.list(pack .. "/native", "%.so$"), files.dirname(assembly) }
  local options = {
    tfm = "net" .. version:match "^%d+%.%d+",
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
function self_contained.copy(application, switches, major)
  local folder = files.copy(files.dirname(application), files.temp_folder())
  files.copy(self_contained.framework(major), folder)
  return self_contained.host(folder .. "/" .. files.basename(application), switches, major)
end

return self_contained
