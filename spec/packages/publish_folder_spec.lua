-- What PgoluaTrim does about the other things in a publish folder. The projects are built once.
local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"

local TRIM = "-p:PgoluaTrim=true"
local PROJECT = [[
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><OutputType>%s</OutputType><TargetFramework>net10.0</TargetFramework></PropertyGroup>
  <ItemGroup>%s<None Update="*.json" CopyToOutputDirectory="PreserveNewest" /></ItemGroup>
</Project>]]
local LIBRARY = [[
public static class Shared
{
    public static void First() => System.Console.WriteLine("first");
    public static void Second() => System.Console.WriteLine("second");
    public static void NeverCalled() { }
}]]

describe("A publish folder #unsanitized", function()
  local home

  local function msbuild(project, ...)
    local env = { NUGET_PACKAGES = files.absolute "build/nuget", DOTNET_TieredPGO = "0" }
    local flags = { "-v:m", "-nodeReuse:false", "-p:UseSharedCompilation=false;NuGetAudit=false;RunAnalyzers=false" }
    return process.run(
      { "dotnet", "msbuild", project, flags, "-p:PgoluaPath=" .. cli.binary, ... },
      { cwd = home, env = env }
    )
  end

  local function publish(project, folder, ...)
    return msbuild(project, "-t:Publish", ("-p:NoBuild=true;PublishDir=../%s/"):format(folder), ...)
  end

  local function add(name, kind, source, reference)
    local items = reference and ('<ProjectReference Include="../%s/%s.csproj" />'):format(reference, reference) or ""
    files.write(("%s/%s/%s.csproj"):format(home, name, name), PROJECT:format(kind, items))
    files.write(("%s/%s/Code.cs"):format(home, name), source)
  end

  lazy_setup(function()
    home = files.temp_folder() .. "/Zoë's (team)"
    local import = ('<Project><Import Project="%s" /></Project>'):format(files.absolute "msbuild/pgolua.targets")
    files.write(home .. "/Directory.Build.targets", import)
    add("shared", "Library", LIBRARY)
    add("first", "Exe", "Shared.First();", "shared")
    add("second", "Exe", "Shared.Second();", "first")
    files.write(home .. "/second/List`1's.json", "{}")
    process.check(msbuild("second", "-restore"))
  end)

  it("keeps one application's trim from its library's publish, and from another application's trim", function()
    process.check(publish("first", "one", TRIM))
    local trimmed = files.read(home .. "/one/shared.dll")
    assert.is_nil(trimmed:find "NeverCalled")
    process.check(publish("shared", "one"))
    assert.is_true(trimmed == files.read(home .. "/one/shared.dll"))

    files.copy(home .. "/second/bin/Debug/net10.0", home .. "/two")
    local result = publish("first", "two", TRIM)
    assert.not_equal(0, result.code)
    assert.matches("error PGOLUA3: .* also holds second.runtimeconfig.json", result.stdout)
    assert.equal("second\n", process.output { home .. "/two/second" })
  end)

  it("may hold an application that the project refers to, whose files are whole again after a plain publish", function()
    process.check(publish("second", "both", TRIM, "-p:PgoluaTrimArguments=--feature Shop.Telemetry=false"))
    assert.equal("first\n", process.output { home .. "/both/first" })
    assert.matches("Shop.Telemetry", files.read(home .. "/both/first.runtimeconfig.json"))
    local edited = files.write(home .. "/both/List`1's.json", "edited")
    process.check(publish("second", "both"))
    assert.equal("edited", files.read(edited))
    files.write(edited, "{}")
    process.output { "diff", "--recursive", "--brief", home .. "/second/bin/Debug/net10.0", home .. "/both" }
  end)

  it("may not be where an input of the trim lies", function()
    local library = home .. "/shared/bin/Debug/net10.0/shared.dll"
    local before, result = files.read(library), publish("first", "shared/bin/Debug/net10.0", TRIM)
    assert.not_equal(0, result.code)
    assert.matches("error PGOLUA3: .*shared.%a+ lies in the publish folder", result.stdout)
    assert.is_true(before == files.read(library))
  end)
end)
