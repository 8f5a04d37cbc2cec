-- Builds self-contained .NET 11 applications from NuGet's packs, with the compiler of the .NET 10 SDK.
local cache = require "support.cache"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local json = require "dkjson"
local nuget = require "support.nuget"
local platforms = require "carry.platforms"
local process = require "support.process"

local eleven = {}

local VERSION, RID = platforms.VERSIONS[11], "linux-x64"
local CORE, WEB = "Microsoft.NETCore.App", "Microsoft.AspNetCore.App"

local function reference_folder(framework)
  return nuget.download(framework .. ".Ref", VERSION) .. "/ref/net11.0"
end

local function runtime_folder(framework)
  return ("%s/runtimes/%s"):format(nuget.download(("%s.Runtime.%s"):format(framework, RID), VERSION), RID)
end

---The folder of the framework's assemblies.
function eleven.framework()
  return runtime_folder(CORE) .. "/lib/net11.0"
end

---As `csharp.compile`, with runtime-async methods in place of state machines. `web` adds ASP.NET Core.
function eleven.compile(options)
  local flags = { "-features:runtime-async=on", options.flags or {} }
  flags[3] = options.web and csharp.framework_references(reference_folder(WEB)) or nil
  return csharp.compile(setmetatable({ framework = reference_folder(CORE), flags = flags }, { __index = options }))
end

local function assets_in(folder, pattern)
  local assets = {}
  for _, path in ipairs(files.list(folder, pattern)) do
    assets[files.basename(path)] = setmetatable({}, { __jsontype = "object" })
  end
  return next(assets) and assets or nil
end

local function write_deps(folder, own, frameworks)
  local name = ".NETCoreApp,Version=v11.0/" .. RID
  local target = { ["app/1.0.0"] = { runtime = assets_in(own, "%.dll$") } }
  local libraries = { ["app/1.0.0"] = { type = "project", serviceable = false, sha512 = "" } }
  for _, framework in ipairs(frameworks) do
    local pack, from = ("runtimepack.%s.Runtime.%s/%s"):format(framework, RID, VERSION), runtime_folder(framework)
    target[pack] = { runtime = assets_in(from .. "/lib/net11.0", "%.dll$") }
    target[pack].native = framework == CORE and assets_in(from .. "/native", "%.so$") or nil
    libraries[pack] = { type = "runtimepack", serviceable = false, sha512 = "" }
  end
  local deps = { runtimeTarget = { name = name }, targets = { [name] = target }, libraries = libraries }
  files.write(folder .. "/app.deps.json", json.encode(deps))
end

---Adds the native files, the host and a runtimeconfig to a folder of assemblies.
function eleven.host(folder, properties)
  process.output { "cp", "-lf", files.list(runtime_folder(CORE) .. "/native", "%.so$"), folder }
  platforms.add_host(folder, RID, 11, properties)
  return folder
end

---The path of app.dll in a new folder, as `dotnet publish --self-contained` lays it out.
---@param options? {web?: boolean, properties?: table}
function eleven.publish(app, options)
  options = options or {}
  local folder, frameworks = files.copy(files.dirname(app), files.temp_folder()), { CORE, options.web and WEB or nil }
  for _, framework in ipairs(frameworks) do
    process.output { "cp", "-l", files.list(runtime_folder(framework) .. "/lib/net11.0", "%.dll$"), folder }
  end
  write_deps(folder, files.dirname(app), frameworks)
  return eleven.host(folder, options.properties) .. "/app.dll"
end

---What the application in a folder prints.
function eleven.run(folder)
  return platforms.run(folder, RID).stdout
end

-- Those that .NET 11's targets and the web SDK set for PublishTrimmed.
eleven.SWITCHES = { ["System.Globalization.Invariant"] = true }
for name, value in files.read("spec/fixtures/eleven/switches.txt"):gmatch "(%S+) (%a+)" do
  eleven.SWITCHES[name] = value == "true"
end

---The arguments that the SDK gives ILLink for a published application, without `-out`.
function eleven.link_arguments(app)
  local arguments = { "-a", "app", "EntryPoint", "--trim-mode", "link", "--action", "link", "--singlewarn-", "-b" }
  arguments[#arguments + 1] = { "--nowarn", "IL2121", "--warn", "5" }
  for _, path in ipairs(files.list(files.dirname(app), "%.dll$")) do
    arguments[#arguments + 1] = { "-reference", path }
  end
  for name, value in pairs(eleven.SWITCHES) do
    arguments[#arguments + 1] = { "--feature", name, tostring(value) }
  end
  return arguments
end

---The warnings in a linker's output, each as its code and its place, sorted and without repeats.
function eleven.warnings(text)
  local seen, list = {}, {}
  for place, code, member in text:gmatch "([^\n]-) ?: [%a ]*warning (IL%d+): (%S+)" do
    local warning = ("%s %s"):format(code, place == "ILLink" and member or place:gsub(",[%d,]+%)$", ")"))
    list[#list + 1] = not seen[warning] and warning or nil
    seen[warning] = true
  end
  table.sort(list)
  return list
end

---What ILLink 11 itself prints for that application. It runs on .NET 11, which the SDK's `dotnet` starts.
function eleven.illink_output(app)
  local tools = nuget.download("Microsoft.NET.ILLink.Tasks", VERSION) .. "/tools/net"
  local inputs = { tools, files.read(app), files.read "spec/fixtures/eleven/switches.txt" }
  local kept = cache.folder("illink-11", inputs, function(folder)
    local linker = files.temp_folder()
    process.output { "cp", "-l", files.list(eleven.framework(), "%.dll$"), files.list(tools, "%.dll$"), linker }
    os.rename(eleven.host(linker) .. "/app.runtimeconfig.json", linker .. "/illink.runtimeconfig.json")
    local command = { "dotnet", linker .. "/illink.dll", eleven.link_arguments(app) }
    files.write(folder .. "/output.txt", process.output { command, "-out", files.temp_folder() })
  end)
  return files.read(kept .. "/output.txt")
end

---The flags that make csc run the source generators of the .NET 10 SDK's web projects.
function eleven.web_generators()
  local flags = { "-nullable:enable", "-features:InterceptorsNamespaces=Microsoft.AspNetCore.Http.Generated" }
  for _, each in ipairs {
    { CORE, "System.Text.Json.SourceGeneration" },
    { WEB, "Microsoft.AspNetCore.Http.RequestDelegateGenerator" },
  } do
    local packs = files.list(("%s/packs/%s.Ref"):format(dotnet.root, each[1]), "^10%.")
    flags[#flags + 1] = ("-analyzer:%s/analyzers/dotnet/cs/%s.dll"):format(packs[#packs], each[2])
  end
  return flags
end

return eleven
