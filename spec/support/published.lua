-- Publishes the projects in spec/fixtures/apps self-contained, up to the point where the SDK would start ILLink.
local cache = require "support.cache"
local dotnet = require "support.dotnet"
local files = require "support.files"
local nuget = require "support.nuget"
local process = require "support.process"
local response_file = require "support.response_file"

---@class Published
---@field response_file string the SDK's own, with absolute paths and without `-out`
---@field folder string
---@field program string the name of the executable
local Published = {}
Published.__index = Published

-- Takes the place of the host that would run ILLink. With nothing linked, the SDK publishes all but the assemblies.
local RECORDER = [[
#!/bin/sh
for word; do case $word in @*) cp "${word#@}" link.rsp ;; esac; done
mkdir -p "$(sed -n 's/^-out "\(.*\)"$/\1/p' link.rsp)"
]]

local SELF_CONTAINED = { "--use-current-runtime", "--self-contained" }
-- A browser's program names its own runtime. Compressing would start the recorder in place of Brotli.
local FOR_BROWSER = { "-p:CompressionEnabled=false" }

local function publish(source, folder)
  nuget.restore()
  files.copy(source, folder)
  local is_for_browser = files.read(files.list(folder, "%.csproj$")[1]):find "Sdk%.BlazorWebAssembly"
  process.output { "chmod", "+x", files.write(folder .. "/recorder", RECORDER) }
  process.output({
    { "dotnet", "publish", "--configuration", "Release", is_for_browser and FOR_BROWSER or SELF_CONTAINED },
    { "--disable-build-servers", "--output", "shell", "-p:PublishTrimmed=true", "-p:NuGetAudit=false" },
    { "-p:EnableTrimAnalyzer=false", "-p:RunAnalyzers=false", "-p:EnableSourceControlManagerQueries=false" },
    { "-p:RestorePackagesPath=" .. files.absolute "build/nuget" },
    { "-p:_DotNetHostDirectory=" .. folder, "-p:_DotNetHostFileName=recorder" },
  }, { cwd = folder, env = { DOTNET_TieredPGO = "0" } })
  -- The build's own output and the dependency list describe other sets of assemblies than a spec will run.
  process.output { "rm", "-r", folder .. "/bin", files.list(folder .. "/shell", "%.deps%.json$") }
end

local function cached(kind, name, make)
  local source, inputs = "spec/fixtures/apps/" .. name, { dotnet.sdk, files.root }
  for _, path in ipairs(files.list(source, "%.%a+$")) do
    inputs[#inputs + 1] = files.read(path)
  end
  return cache.folder(kind .. "-" .. name, inputs, function(folder)
    make(source, folder)
  end)
end

---The main assembly of an ordinary self-contained publish, with its deps.json and without PublishTrimmed's switches.
---@param name string a folder of spec/fixtures/apps
---@return string
function Published.plain(name)
  local project = cached("plain", name, function(source, folder)
    nuget.restore()
    files.copy(source, folder)
    process.output({
      { "dotnet", "publish", "--configuration", "Release", SELF_CONTAINED, "--disable-build-servers" },
      { "--output", "whole", "-p:PublishTrimmed=false", "-p:NuGetAudit=false", "-p:RunAnalyzers=false" },
      { "-p:RestorePackagesPath=" .. files.absolute "build/nuget" },
    }, { cwd = folder })
  end)
  return (files.list(project .. "/whole", "%.runtimeconfig%.json$")[1]:gsub("runtimeconfig%.json$", "dll"))
end

---@param name string a folder of spec/fixtures/apps
---@return Published
function Published.of(name)
  local folder = cached("published", name, publish)
  local text = files.read(folder .. "/link.rsp"):gsub("^\u{FEFF}", ""):gsub("\n%-out [^\n]*", "")
  text = text:gsub('"obj/', function()
    return '"' .. folder .. "/obj/"
  end)
  return setmetatable({
    response_file = files.temp_file("link.rsp", text),
    folder = folder,
    program = text:match '^%-a "[^"]-([^/"]*)%.dll"',
  }, Published)
end

---Adds the native files, the satellites and the runtimeconfig to a folder of assemblies. Returns the executable.
function Published:complete(assemblies)
  return files.copy(self.folder .. "/shell", assemblies) .. "/" .. self.program
end

---The executable in a new folder where nothing is trimmed.
function Published:untrimmed()
  local folder = files.temp_folder()
  process.output { "cp", response_file.inputs(self.response_file), folder }
  return self:complete(folder)
end

return Published
