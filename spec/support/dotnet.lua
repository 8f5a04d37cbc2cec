-- Where the .NET 10 SDK and its framework are, and how to run a program on them.
local files = require "support.files"
local process = require "support.process"

local dotnet = {}

local function newest(listing, pattern)
  local found
  for version, folder in process.run({ "dotnet", listing }).stdout:gmatch(pattern) do
    found = folder .. "/" .. version
  end
  return found or error "these specs need the .NET 10 SDK, with `dotnet` on PATH"
end

dotnet.sdk = newest("--list-sdks", "%f[%d.](10%.%S+) %[(.-)%]")
dotnet.framework = newest("--list-runtimes", "Microsoft%.NETCore%.App (10%.%S+) %[(.-)%]")
dotnet.root = files.dirname(files.dirname(dotnet.sdk))
dotnet.corelib = dotnet.framework .. "/System.Private.CoreLib.dll"
dotnet.compiler = dotnet.sdk .. "/Roslyn/bincore/csc.dll"

local reference_packs = files.list(dotnet.root .. "/packs/Microsoft.NETCore.App.Ref", "^10%.")
dotnet.reference_assemblies = assert(reference_packs[#reference_packs], "the SDK has no reference pack")
  .. "/ref/net10.0"

local RUNTIME_CONFIG = [[
{
  "runtimeOptions": {
    "tfm": "net10.0",
    "framework": { "name": "Microsoft.NETCore.App", "version": "10.0.0" },
    "configProperties": {
      %s
    }
  }
}
]]

---Makes an assembly an application, by writing a runtimeconfig beside it.
---@param switches? table<string, boolean>
function dotnet.write_runtimeconfig(assembly, switches)
  local lines = { '"System.Globalization.Invariant": true' }
  for name, value in pairs(switches or {}) do
    lines[#lines + 1] = ("%q: %s"):format(name, value)
  end
  table.sort(lines)
  files.write(assembly:gsub("%.%a+$", ".runtimeconfig.json"), RUNTIME_CONFIG:format(table.concat(lines, ",\n      ")))
end

---Runs an application, which must succeed, and returns what it printed.
function dotnet.run(assembly, arguments, options)
  return process.output({ "dotnet", assembly, arguments or {} }, options)
end

return dotnet
