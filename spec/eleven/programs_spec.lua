local cli = require "support.cli"
local dotnet = require "support.dotnet"
local eleven = require "eleven.eleven"
local files = require "support.files"
local il = require "support.il"
local process = require "support.process"

-- The folder with the drop-in's output, ready to run, and the warnings.
local function link(app, arguments, properties)
  local folder = files.temp_folder()
  local result = process.check(cli.run { "illink", eleven.link_arguments(app), arguments or {}, "-out", folder })
  return eleven.host(folder, properties or eleven.SWITCHES), eleven.warnings(result.stderr)
end

describe("An ASP.NET Core 11 application #unsanitized", function()
  local app, expected
  lazy_setup(function()
    local sources = { "spec/fixtures/eleven/WebUsings.cs", "spec/fixtures/apps/web/Program.cs" }
    app =
      eleven.publish(eleven.compile { sources = sources, web = true, flags = eleven.web_generators() }, { web = true })
    expected = eleven.run(files.dirname(app))
    assert.matches("GET /todos/2 -> 200", expected, 1, true)
  end)

  it("behaves after the default trim, with no question and with its native code", function()
    local folder = files.temp_folder()
    local summary = cli.json { "trim", app, "-o", folder }
    assert.is_true(summary.bytes_after < summary.bytes_before * 0.6)
    assert.same({ {}, 0 }, { summary.native.not_carried, summary.native.bodies_dropped.not_understood })
    assert.equal(expected, eleven.run(folder))
  end)

  it("behaves after the drop-in, which like ILLink 11 gives no warning", function()
    local folder, warnings = link(app)
    assert.same(os.getenv "PLATFORMS" == "all" and eleven.warnings(eleven.illink_output(app)) or {}, warnings)
    assert.equal(expected, eleven.run(folder))
  end)
end)

describe("On .NET 11", function()
  it("the drop-in warns where ILLink 11 does", function()
    local app = eleven.publish(eleven.compile { sources = { "spec/fixtures/eleven/Warnings.cs" } })
    local expected = eleven.warnings(eleven.illink_output(app))
    assert.is_true(#expected > 20)
    assert.same(expected, select(2, link(app)))
  end)

  it("the assembly stays in which the runtime is told to look for type maps", function()
    local group = eleven.compile { name = "group", library = true, source = "public class Atlas;" }
    local maps = eleven.compile {
      name = "maps",
      library = true,
      references = { group },
      source = '[assembly: System.Runtime.InteropServices.TypeMap<Atlas>("key", typeof(Mapped))] class Mapped;',
    }
    local source = [[
      var map = System.Runtime.InteropServices.TypeMapping.GetOrCreateExternalTypeMapping<Atlas>();
      System.Console.WriteLine(map["key"].Name);]]
    local properties = { ["System.Runtime.InteropServices.TypeMappingEntryAssembly"] = "maps, Version=0.0.0.0" }
    local app =
      eleven.publish(eleven.compile { source = source, references = { group, maps } }, { properties = properties })
    for _, mode in ipairs { "auto", "full" } do
      local folder = files.temp_folder()
      assert.is_true(cli.json({ "trim", app, "-o", folder, "--mode", mode }).bytes_after < 30e6)
      assert.equal("Mapped\n", eleven.run(folder))
    end
    assert.equal("Mapped\n", eleven.run((link(app, { "--typemap-entry-assembly", "maps" }, properties))))
    assert.is_false(files.exists(link(app) .. "/maps.dll"))
  end)
end)

describe("A program for a later .NET than pgolua knows", function()
  local PROBLEM = "it uses .NET 12, and this version of pgolua knows none after .NET 11"
  local app
  lazy_setup(function()
    app = il.assemble {
      source = [[
        .assembly extern System.Runtime { .ver 12:0:0:0 }
        .assembly app {}
        .class Unused extends [System.Runtime]System.Object {}
        .method static void Main() { .entrypoint ret }]],
    }
  end)

  it("stays whole by default, and is told why", function()
    local folder = files.temp_folder()
    local result = process.check(cli.run { "trim", app, "-o", folder })
    assert.matches(PROBLEM .. ", so nothing is trimmed", result.stderr, 1, true)
    assert.equal(files.read(app), files.read(folder .. "/app.dll"))
  end)

  it("is trimmed with a warning in another mode", function()
    local folder = files.temp_folder()
    local result = process.check(cli.run { "trim", app, "-o", folder, "--mode", "full" })
    assert.matches(PROBLEM .. ", so test the output", result.stderr, 1, true)
    assert.is_nil(files.read(folder .. "/app.dll"):find "Unused")
  end)

  -- No SDK here builds for it, so the project stands in for the SDK's step that runs ILLink.
  it("is left to ILLink by the MSBuild targets, which say so once #unsanitized", function()
    local project = files.temp_file(
      "app.proj",
      ([[
      <Project>
        <PropertyGroup><TargetFrameworkIdentifier>.NETCoreApp</TargetFrameworkIdentifier></PropertyGroup>
        <Import Project="%s" />
        <Target Name="_RunILLink"><Message Importance="high" Text="host: '$(_DotNetHostFileName)'" /></Target>
      </Project>]]):format(files.absolute "msbuild/pgolua.targets")
    )
    local function link_for(major)
      local settings = { "-p:TargetFrameworkVersion=v" .. major .. ".0", "-p:PgoluaPath=" .. cli.binary }
      return process.output { "dotnet", "msbuild", project, "-nologo", "-t:_RunILLink", "-nodeReuse:false", settings }
    end
    local newest = tonumber(PROBLEM:match "%d+$")
    assert.matches("host: 'pgolua'", link_for(newest))
    local notice = ("PGOLUA1: This version of pgolua knows no .NET after %d. ILLink trims instead."):format(newest)
    assert.matches("^[^\n]*" .. notice .. "[^\n]*\n%s*host: ''\n$", link_for(newest + 1))
  end)

  it("stays whole in the drop-in, with a warning", function()
    local folder = files.temp_folder()
    local actions = { "--action", "skip", "--trim-mode", "skip", "--action", "link", "app" }
    local result = cli.run { "illink", "-a", app, "entrypoint", "-d", dotnet.framework, actions, "-out", folder }
    assert.equal(files.read(app), files.read(folder .. "/app.dll"))
    assert.matches("warning IL6009: .*" .. PROBLEM, process.check(result).stderr)
  end)
end)
