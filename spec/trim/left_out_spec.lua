local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"
local json = require "dkjson"
local process = require "support.process"
local programs = require "trim.programs"
local rids = require "pgolua.internal.dotnet.rids"

local trim = programs.trim

local DOCUMENTATION = '<?xml version="1.0"?>\n<doc><assembly><name>tools</name></assembly><members/></doc>'

local function beside(assembly, name)
  return files.dirname(assembly) .. "/" .. name
end

local function left_out(summary)
  local names = {}
  for _, file in ipairs(summary.files) do
    if file.action == "left out" then
      names[#names + 1] = file.path
    end
  end
  return names
end

local function printing(literal)
  return programs.with_tools(('System.Console.Write(@"%s");'):format(literal))
end

describe("A file that has the name of an unused assembly", function()
  it("stays unless its contents show it to be documentation or symbols", function()
    local application = programs.with_tools "return;"
    files.write(beside(application, "tools.pdb"), "HEADER    a protein")
    for _, text in ipairs { "<tools/>", "<doc><page/></doc>", "<!-- <doc><assembly><name> --><a/>", "" } do
      files.write(beside(application, "tools.xml"), text)
      assert.same({ "tools.dll" }, left_out(select(2, trim(application, "--mode", "full"))))
    end
  end)

  for literal, expected in pairs {
    ["tools.xml"] = { "tools.dll", "tools.pdb" },
    ["see docs\\TOOLS.XML and ./tools.pdb."] = { "tools.dll" },
    ["mytools.xml, tools.xmlx, my.tools.dll"] = { "tools.dll", "tools.pdb", "tools.xml" },
  } do
    it(("stays only if it is named, in a program that holds '%s'"):format(literal), function()
      local application = printing(literal)
      files.write(beside(application, "tools.xml"), DOCUMENTATION)
      assert.same(expected, left_out(select(2, trim(application, "--mode", "full"))))
    end)
  end

  it("is listed in the summary when it goes", function()
    local application = programs.with_tools "return;"
    local satellite = csharp.compile { name = "tools.resources", library = true, source = "", debug = false }
    files.copy(satellite, beside(application, "de/tools.resources.dll"))
    files.copy(satellite, beside(application, "fr/tools.resources.dll"))
    local printed = process.check(cli.run { "trim", application, "--mode", "full", "-o", files.temp_folder() }).stdout
    assert.matches("Left out:\n  {de,fr}/tools.resources.dll  tools.dll  tools.pdb\n", printed, 1, true)
  end)
end)

describe("An assembly that nothing refers to", function()
  local function library(name, source, references)
    return csharp.compile { name = name, library = true, source = source, references = references, debug = false }
  end

  it("is copied if a literal of one that stays names its file, and what it uses stays", function()
    local base = library("base", "public class Base { public static void Used() { } public static void Idle() { } }")
    local source = 'class First { static string Run() { Base.Used(); return "z\u{E4}hler.dll"; } }'
    local extras = {
      base,
      library("first", source, { base }),
      library("z\u{E4}hler", "class Second { }"),
      library("unused", 'class Unused { static string Name() => "unnamed.dll"; }'),
      library("unnamed", "class Unnamed { }"),
    }
    local application = fixtures.writable(csharp.compile { source = 'System.Console.Write("first.dll app.dll");' })
    for _, path in ipairs(extras) do
      files.copy(path, beside(application, files.basename(path)))
    end
    local output, summary = trim(application, "--mode", "full")
    assert.same({ "unnamed.dll", "unused.dll" }, left_out(summary))
    assert.is_true(files.read(extras[2]) == files.read(beside(output, "first.dll")))
    programs.expect(beside(output, "base.dll"), { "Base::Used" }, { "Base::Idle" })
    local why = cli.run { "trim", application, "--mode", "full", "--why", "Base::Used" }
    assert.matches("a string literal names its file", why.stdout)
  end)
end)

describe("The satellites of a self-contained application that makes no ResourceManager #unsanitized", function()
  local SWITCHES = {
    ["System.Resources.UseSystemResourceKeys"] = true,
    ["System.Diagnostics.Tracing.EventSource.IsSupported"] = false,
  }
  local satellite = csharp.compile {
    name = "app.resources",
    library = true,
    source = '[assembly: System.Reflection.AssemblyCulture("fr")]',
    debug = false,
  }

  for statement, stays in pairs {
    ["return;"] = false,
    ['typeof(Program).Assembly.GetSatelliteAssembly(new("fr"));'] = true,
    ['System.Reflection.Assembly.Load("app.resources, Culture=fr");'] = true,
  } do
    it(("%s for %s"):format(stays and "stay" or "go", statement), function()
      local application = fixtures.writable(csharp.compile { source = statement })
      files.copy(satellite, beside(application, "fr/app.resources.dll"))
      local output = trim(programs.make_self_contained(application, SWITCHES), "--mode", "full")
      assert.equal(stays, files.exists(beside(output, "fr/app.resources.dll")))
    end)
  end
end)

describe("Other platforms' assets", function()
  local function port(name)
    local source = ('public static class Port { public static string Name() => "%s"; }'):format(name)
    return csharp.compile { name = "port", library = true, source = source, debug = false }
  end
  local NATIVE = { "linux-arm64", "linux-musl-x64", "linux-x64", "my-own", "osx", "ubuntu.22.04-x64" }
  local FOREIGN = {
    "runtimes/linux-arm64/native/x.so",
    "runtimes/linux-musl-x64/native/x.so",
    "runtimes/osx/native/x.so",
    "runtimes/win/lib/net10.0/port.dll",
  }

  local function build(rid, statement)
    local source = "System.Console.Write(Port.Name());" .. (statement or "")
    local application = fixtures.writable(csharp.compile { source = source, references = { port "stub" } })
    local version = { fileVersion = "1.0.0.0" }
    local assets = { runtime = { ["app.dll"] = version, ["port.dll"] = version }, runtimeTargets = {} }
    for _, name in ipairs { "unix", "win" } do
      local path = ("runtimes/%s/lib/net10.0/port.dll"):format(name)
      files.copy(port(name), beside(application, path))
      assets.runtimeTargets[path] = { rid = name, assetType = "runtime" }
    end
    for _, name in ipairs(NATIVE) do
      local path = ("runtimes/%s/native/x.so"):format(name)
      files.write(beside(application, path), name)
      assets.runtimeTargets[path] = { rid = name, assetType = "native" }
    end
    programs.write_deps(application, assets, rid)
    return application
  end

  for _, mode in ipairs { "fold", "full" } do
    it(("go for --target in %s mode, from deps.json too"):format(mode), function()
      local output, summary = trim(build(), "--mode", mode, "--target", "linux-x64")
      assert.same(FOREIGN, left_out(summary))
      assert.is_false(files.exists(beside(output, "runtimes/win")))
      local listed = files.read(beside(output, "app.deps.json"))
      assert.same({ true, false }, { listed:find "runtimes/unix" ~= nil, listed:find "runtimes/win" ~= nil })
      assert.equal("unix", dotnet.run(output))
    end)
  end

  it("go for the platform in deps.json, and stay when none is known", function()
    assert.same(FOREIGN, left_out(select(2, trim(build "linux-x64", "--mode", "fold"))))
    assert.same({}, left_out(select(2, trim(build(), "--mode", "fold"))))
  end)

  it("stay when another application in the folder runs anywhere", function()
    local application = build "linux-x64"
    files.copy(beside(application, "app.runtimeconfig.json"), beside(application, "port.runtimeconfig.json"))
    assert.same({}, left_out(select(2, trim(application, "--mode", "fold"))))
  end)

  it("stay when a literal holds their path, but not just their name", function()
    local application = build("linux-x64", [[System.Console.Write(@"x.so runtimes\osx\native\x.so");]])
    local gone = left_out(select(2, trim(application, "--mode", "fold")))
    assert.same({ FOREIGN[1], FOREIGN[2], FOREIGN[4] }, gone)
  end)

  it("still resolve the references of code for that platform", function()
    local application = build()
    os.remove(beside(application, "port.dll"))
    os.remove(beside(application, "runtimes/unix/lib/net10.0/port.dll"))
    assert.same({}, select(2, trim(application, "--mode", "full", "--target", "linux-x64")).warnings)
  end)

  it("go from a plug-in's folder only if it has a deps.json", function()
    local application = fixtures.writable(csharp.compile { source = "return;" })
    files.write(beside(application, "addin/runtimes/win/native/x.dll"), "")
    files.write(beside(application, "data/runtimes/win/native/x.dll"), "")
    local assets = { runtimeTargets = { ["runtimes/win/native/x.dll"] = { rid = "win", assetType = "native" } } }
    programs.write_deps(beside(application, "addin/addin.dll"), assets)
    local output, summary = trim(application, "--mode", "fold", "--target", "linux")
    assert.same({ "addin/runtimes/win/native/x.dll" }, left_out(summary))
    assert.not_matches("x.dll", files.read(beside(output, "addin/addin.deps.json")))
  end)

  it("are never those that the SDK's graph lets a system of the target fall back to", function()
    local graph =
      json.decode(files.read(files.dirname(dotnet.compiler) .. "/../../RuntimeIdentifierGraph.json")).runtimes
    local function ancestors(rid, found)
      found[rid] = true
      for _, parent in ipairs(graph[rid]["#import"]) do
        ancestors(parent, found)
      end
      return found
    end
    for _, target in ipairs { "linux-x64", "linux-musl-arm64", "win-x86", "osx-arm64", "freebsd-x64" } do
      local usable, platform, foreign = {}, rids.parse(target), 0
      for rid in pairs(graph) do
        local chain = ancestors(rid, {})
        local has_other_libc = target == "linux-x64" and (chain["linux-musl"] or chain["linux-bionic"])
        if chain[target] and not has_other_libc then
          ancestors(rid, usable)
        end
      end
      for rid in pairs(graph) do
        assert.is_false(usable[rid] and rids.is_foreign(rid, platform) or false, rid .. " for " .. target)
        foreign = foreign + (rids.is_foreign(rid, platform) and 1 or 0)
      end
      assert.is_true(foreign > 500)
    end
  end)
end)
