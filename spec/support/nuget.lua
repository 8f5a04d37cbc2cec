-- Finds files in the packages that packages.csproj lists, restoring them into build/nuget on first use.
local files = require "support.files"
local process = require "support.process"

local nuget = {}

local PROJECT = files.absolute "spec/support/packages.csproj"
local PACKAGES = files.absolute "build/nuget"

function nuget.restore()
  local project, restored = files.read(PROJECT), PACKAGES .. "/restored/packages.csproj"
  if files.exists(restored) and files.read(restored) == project then
    return
  end
  -- MSBuild writes obj/ beside the project, so it gets a copy.
  local copy = files.temp_file("packages.csproj", project)
  process.output({ "dotnet", "restore", copy, "--disable-build-servers", "--packages", PACKAGES }, { timeout = 900 })
  files.write(restored, project)
end

---The folder of the package whose lower-case name matches a Lua pattern.
---@param major? integer picks among several versions; the newest by default
function nuget.package(pattern, major)
  nuget.restore()
  local function major_of(folder)
    return tonumber(folder:match "/(%d+)[^/]*$")
  end
  local folder = files.list(PACKAGES, pattern)[1] or error("no package matches " .. pattern)
  local versions = files.list(folder, major and ("^%d%%."):format(major))
  table.sort(versions, function(left, right)
    return major_of(left) < major_of(right)
  end)
  return versions[#versions] or error(("%s has no version %d"):format(folder, major))
end

local DOWNLOAD = [=[
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>net10.0</TargetFramework><NuGetAudit>false</NuGetAudit></PropertyGroup>
  <ItemGroup><PackageDownload Include="%s" Version="[%s]" /></ItemGroup>
</Project>
]=]

---The folder of a package that few specs need. It is kept apart, so that `package` does not find it.
function nuget.download(name, version)
  local packages = files.absolute "build/nuget-on-demand"
  local folder = ("%s/%s/%s"):format(packages, name:lower(), version)
  if not files.exists(folder .. "/.nupkg.metadata") then
    local project = files.temp_file("download.csproj", DOWNLOAD:format(name, version))
    process.output(
      { "dotnet", "restore", project, "--disable-build-servers", "--packages", packages },
      { timeout = 900 }
    )
  end
  return folder
end

---The program of that name in a package, ready to run: packages do not keep file modes.
function nuget.executable(pattern, name)
  local path = process.output({ "find", nuget.package(pattern), "-type", "f", "-name", name }):match "[^\n]+"
  process.output { "chmod", "+x", path or error(("no %s in %s"):format(name, pattern)) }
  return path
end

return nuget
