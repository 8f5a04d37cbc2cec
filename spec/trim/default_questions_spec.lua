local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"
local process = require "support.process"
local programs = require "trim.programs"
local self_contained = require "support.self_contained"

local trim = programs.trim

local function application(source, options)
  options = options or {}
  options.source = "using System; using System.Reflection;\n" .. source .. "\nclass NeverUsed { }"
  return fixtures.writable(csharp.compile(options))
end

local function printed(app, ...)
  return process.check(cli.run { "trim", app, "-o", files.temp_folder(), ... }).stdout
end

local function names(summary)
  local list = {}
  for index, question in ipairs(summary.questions) do
    list[index] = question.name
  end
  return list
end

describe("A program that loads code from a path", function()
  local LOADS = [[Console.WriteLine(Activator.CreateInstance(Assembly.LoadFrom(args[0]).GetType("Saw")));
    public class Host { public static string Greet() => "sawn"; }]]
  local app, plugin

  lazy_setup(function()
    app = application(LOADS)
    local source = "public class Saw { public override string ToString() => Host.Greet(); }"
    plugin = csharp.compile { name = "saw", library = true, source = source, references = { app } }
  end)

  it("is copied, and runs a plug-in from outside its folder", function()
    local output, summary = trim(app)
    assert.same({ "no-plugins" }, names(summary))
    assert.same({ "app", 2 }, { summary.questions[1].sites[1].assembly, summary.questions[1].sites[1].line })
    assert.is_true(files.read(app) == files.read(output))
    assert.equal("sawn\n", dotnet.run(output, { plugin }))
  end)

  it("is asked once, with the site and the true price", function()
    local _, kept = trim(app)
    local output, answered = trim(app, "--assume", "no-plugins")
    programs.expect(output, {}, { "NeverUsed" })
    assert.same({}, answered.questions)
    assert.is_true(answered.bytes_after < kept.bytes_after)
    assert.equal(kept.bytes_after - answered.bytes_after, kept.questions[1].bytes_saved)
    assert.matches(
      "can load plug%-ins:\n  app: Program.cs:2\n.*%-%-assume no%-plugins saves [%d,]+ bytes more",
      printed(app)
    )
  end)

  it("keeps a plug-in of its own folder when a rule answers", function()
    local with_plugin = fixtures.writable(app)
    files.copy(plugin, files.dirname(with_plugin) .. "/saw.dll")
    local output, summary = trim(with_plugin, programs.rules 'rules.assume "no-plugins"')
    assert.same({}, summary.questions)
    programs.expect(output, {}, { "NeverUsed" })
    assert.equal("sawn\n", dotnet.run(output, { files.dirname(output) .. "/saw.dll" }))
  end)

  it("still follows the user's rules", function()
    local output = trim(app, programs.rules 'rules.returns("Host::Greet()", "ruled")')
    assert.equal("ruled\n", dotnet.run(output, { plugin }))
  end)

  it("has --why and --what-if name the question", function()
    assert.matches("%-%-assume no%-plugins is not given", printed(app, "--why", "NeverUsed"))
    assert.same({ "no-plugins" }, cli.json({ "trim", app, "--what-if" }).assumed)
  end)

  it("refuses an answer that is none", function()
    local result = cli.run { "trim", app, "--assume", "no-plugin" }
    assert.equal(2, result.code)
    assert.matches("no%-plugins", result.stderr)
    result = cli.run { "trim", app, programs.rules 'rules.assume "plugins"' }
    assert.matches("release.lua:3: .*no%-plugins", result.stderr)
  end)
end)

describe("A program that finds a type by a name from outside", function()
  local FINDS = "Console.WriteLine(Activator.CreateInstance(Type.GetType(args[0], true)).GetType().Name);"

  it("is asked nothing on a shared framework, and keeps its own assemblies whole", function()
    local output, summary = trim(application(FINDS))
    assert.same({ {}, { "app" } }, { summary.questions, summary.kept_whole })
    assert.equal("NeverUsed\n", dotnet.run(output, { "NeverUsed" }))
  end)

  it("keeps the framework until it is answered, and then what its text files name #unsanitized", function()
    local app = self_contained.copy(application(FINDS))
    local named, unnamed = "System.Collections.Stack, System.Collections.NonGeneric", "System.Data.DataSet, System.Data"
    files.write(files.dirname(app) .. "/settings.ini", "store = " .. named .. "\r\n")
    local output, summary = trim(app)
    assert.same({ "no-framework-names" }, names(summary))
    assert.equal("DataSet\n", dotnet.run(output, { unnamed }))
    output = trim(app, "--assume", "no-framework-names")
    assert.equal("Stack\n", dotnet.run(output, { named }))
    assert.equal("NeverUsed\n", dotnet.run(output, { "NeverUsed" }))
    assert.is_false(files.exists(files.dirname(output) .. "/System.Data.Common.dll"))
  end)
end)

it("A program that asks for a licence key is asked about names only if it has licences", function()
  local source =
    "Console.Write(System.ComponentModel.LicenseManager.CurrentContext.GetSavedLicenseKey(typeof(int), null));"
  local licensed = { files = { keys = "" }, flags = { "-resource:keys,APP.DLL.LICENSES" } }
  assert.same({}, names(select(2, trim(self_contained.copy(application(source))))))
  assert.same({ "no-framework-names" }, names(select(2, trim(self_contained.copy(application(source, licensed))))))
end)

describe("--why", function()
  local SOURCE = [[Console.WriteLine(Wire.Describe(new Tin()));
    class Wire { public static object Describe(object value) => value.GetType().GetProperties()[0]; }
    class Tin { public int Weight => 3; public int Label; }]]

  it("names the site whose reach keeps a member", function()
    local text = printed(application(SOURCE), "--why", "Tin::Weight")
    assert.matches("reflection in Wire::Describe(object) may reach it", text, 1, true)
  end)

  it("names the line of the library rule that does", function()
    local rules = programs.rules 'rules.library("app", {}, function() return rules.keep "Tin::Label" end)'
    assert.matches("release%.lua:3%)", printed(application(SOURCE), "--why", "Tin::Label", rules))
  end)
end)

describe("A library rule", function()
  local function trimmed_at(version, rule)
    local source = ([[[assembly: System.Reflection.AssemblyFileVersion("%s")]
      public static class Wire { public static object Read(string name) => System.Type.GetType(name); }]]):format(
      version
    )
    local wire = csharp.compile { name = "wire", library = true, source = source }
    local app = application("Wire.Read(args[0]);", { references = { wire } })
    return programs.present(trim(app, programs.rules(rule)), { "NeverUsed" })[1] == nil
  end

  it("narrows a reach only for the versions in its range", function()
    local rule = 'rules.library("wire", { from = "2.1", below = "4" }, function() return rules.harmless "Wire" end)'
    local shrinks = {}
    for _, version in ipairs { "2.0.9", "2.1", "3.99.1.0", "4.0" } do
      shrinks[version] = trimmed_at(version, rule)
    end
    assert.same({ ["2.0.9"] = false, ["2.1"] = true, ["3.99.1.0"] = true, ["4.0"] = false }, shrinks)
  end)

  it("can give a call a wider reach", function()
    assert.is_false(trimmed_at("3.0", 'rules.harmless "Wire", rules.reach("Wire::Read", "assemblies")'))
  end)
end)

describe("Everything is kept, with the reason,", function()
  it("when the framework is not installed", function()
    local app = application "return;"
    local config = '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "3.1.0"}}}'
    files.write(app:gsub("dll$", "runtimeconfig.json"), config)
    assert.is_true(files.read(app) == files.read((trim(app))))
    assert.matches("Everything was kept, because its framework is not installed", printed(app))
  end)

  it("when the framework does not say where it uses reflection, as before .NET 6", function()
    local testing = require "pgolua.testing"
    local app = testing.module({ Program = { ["static void Main()"] = "ret" }, Spare = {} }, { self_contained = true })
    local trimmed = testing.trim(app, {}, { mode = "auto" })
    assert.keeps(trimmed, "Spare")
    assert.matches("older than .NET 6", trimmed.summary.kept_everything_because)
  end)
end)
