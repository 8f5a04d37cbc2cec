local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"
local programs = require "trim.programs"

local expect, trim = programs.expect, programs.trim

local function library(name, source, references)
  return csharp.compile { name = name, library = true, source = source, references = references, debug = false }
end

local function beside(assembly, name)
  return files.dirname(assembly) .. "/" .. name
end

local function is_copied(input, output, name)
  return files.read(beside(input, name)) == files.read(beside(output, name))
end

local CONTRACT = [[public static class Host {
  public static string Greet() => "Hello".ToLower();
  public static string Idle() => "idle";
}]]

describe("An assembly in a subfolder", function()
  local contract = library("contract", CONTRACT)
  local old_words = library("words", 'public static class Words { public static string Old() => "old"; }')
  local words = library("words", 'public static class Words { public static string New() => " world"; }')
  local plugin = library(
    "plugin",
    [[public static class Plugin {
      static bool IsOff => false;
      public static string Run() => IsOff ? "" : Host.Greet() + Words.New();
    }]],
    { contract, words }
  )
  local loader = csharp.compile {
    source = [[using System;
      var context = new System.Runtime.Loader.AssemblyLoadContext("plug-in");
      context.LoadFromAssemblyPath(AppContext.BaseDirectory + args[0] + "/words.dll");
      var plugin = context.LoadFromAssemblyPath(AppContext.BaseDirectory + args[0] + "/plugin.dll");
      Console.Write(plugin.GetType("Plugin").GetMethod("Run").Invoke(null, null));]],
    references = { contract },
  }
  local application
  before_each(function()
    application = fixtures.writable(loader)
    files.copy(plugin, beside(application, "addins/a/plugin.dll"))
    files.copy(words, beside(application, "addins/a/words.dll"))
  end)

  local function expect_working(output)
    assert.equal("hello world", dotnet.run(output, "addins/a"))
    assert.is_true(is_copied(application, output, "addins/a/plugin.dll"))
    assert.is_true(is_copied(application, output, "addins/a/words.dll"))
  end

  for _, mode in ipairs { "full", "partial", "fold" } do
    it(("is copied in %s mode, and what it uses stays"):format(mode), function()
      local output, summary = trim(application, "--mode", mode, "--rewrite-all")
      expect_working(output)
      assert.same({}, summary.warnings)
    end)
  end

  it("is a root even when --reference names its folder, and keeps no more than it uses", function()
    local output = trim(application, "--mode", "full", "--reference", beside(application, "addins/a"))
    expect_working(output)
    expect(beside(output, "contract.dll"), { "Host::Greet" }, { "Host::Idle" })
  end)

  it("draws no warning when the application, or another plug-in, has another version of its dependency", function()
    for _, name in ipairs { "addins/0/words.dll", "words.dll" } do
      files.copy(old_words, beside(application, name))
      local output, summary = trim(application, "--mode", "full")
      assert.same({}, summary.warnings)
      expect_working(output)
    end
  end)

  it("is passed over by a rule that changes the application's own copy of it", function()
    files.copy(contract, beside(application, "addins/a/contract.dll"))
    local edits = { [[rules.returns("Host::Greet", "bye")]], [[rules.body("Host::Greet", 'ldstr "bye"\nret')]] }
    for _, rule in ipairs(edits) do
      local output = trim(application, "--mode", "full", programs.rules(rule))
      assert.equal("bye world", dotnet.run(output, "addins/a"))
      assert.is_true(is_copied(application, output, "addins/a/contract.dll"))
    end
  end)

  it("draws a warning for a dependency that is nowhere", function()
    os.remove(beside(application, "addins/a/words.dll"))
    assert.matches("from words, which is missing", select(2, trim(application, "--mode", "full")).warnings[1])
  end)

  it("is no root in a folder that has a framework of its own", function()
    files.write(beside(application, "addins/System.Private.CoreLib.dll"), "MZ")
    local output, summary = trim(application, "--mode", "full")
    assert.same({ {}, false }, { summary.warnings, files.exists(beside(output, "contract.dll")) })
    assert.is_true(is_copied(application, output, "addins/a/plugin.dll"))
  end)

  it("is no root if it is a reference assembly, and does not hide the framework", function()
    local source = "public class Shape : Base { }"
    local base = library("base", "public class Base { }")
    local shapes =
      csharp.compile { name = "shapes", library = true, source = source, references = { base }, flags = { "-refonly" } }
    files.copy(base, beside(application, "base.dll"))
    files.copy(shapes, beside(application, "ref/shapes.dll"))
    files.copy(words, beside(application, "ref/System.Runtime.dll"))
    local output, summary = trim(application, "--mode", "full")
    assert.same({ {}, false }, { summary.warnings, files.exists(beside(output, "base.dll")) })
  end)

  it("is only copied, with a warning, if its headers or its code are damaged", function()
    local bytes = files.read(old_words)
    local body = assert(bytes:find "\x1A\x72...\x70\x2A")
    files.write(beside(application, "addins/body.dll"), bytes:sub(1, body) .. "\xF7" .. bytes:sub(body + 2))
    files.write(beside(application, "addins/cut.dll"), bytes:sub(1, 700))
    local output, summary = trim(application, "--mode", "full")
    for index, name in ipairs { "addins/body.dll", "addins/cut.dll" } do
      assert.matches(name .. ".*it is copied, but what it uses is unknown", summary.warnings[index])
      assert.is_true(is_copied(application, output, name))
    end
  end)
end)

describe("An assembly that deps.json places in a subfolder", function()
  it("is trimmed like any other, or goes with its satellites and its entries", function()
    local contract, spare = library("contract", CONTRACT), library("spare", "public class Spare { }")
    local built = csharp.compile { source = "System.Console.Write(Host.Greet().ToUpper());", references = { contract } }
    local application = fixtures.writable(built)
    os.remove(beside(application, "contract.dll"))
    files.copy(contract, beside(application, "libs/contract.dll"))
    files.copy(spare, beside(application, "libs/spare.dll"))
    files.copy(library("spare.resources", ""), beside(application, "libs/de/spare.resources.dll"))
    local assets = {
      runtime = {
        ["app.dll"] = { localPath = "app.dll" },
        ["lib/net10.0/contract.dll"] = { localPath = "libs/contract.dll" },
        ["lib/net10.0/spare.dll"] = { localPath = "libs/spare.dll" },
      },
      resources = { ["lib/net10.0/de/spare.resources.dll"] = { localPath = "libs/de/spare.resources.dll" } },
    }
    programs.write_deps(application, assets)
    local output, summary = trim(application, "--mode", "full")
    assert.same({ {}, "HELLO" }, { summary.warnings, dotnet.run(output) })
    expect(beside(output, "libs/contract.dll"), { "Host::Greet" }, { "Host::Idle" })
    assert.same({ beside(output, "libs/contract.dll") }, files.list(beside(output, "libs")))
    assert.not_matches("spare", files.read(beside(output, "app.deps.json")))
  end)
end)

describe("An assembly of several modules", function()
  local folder = files.temp_folder()
  local part = csharp.compile {
    name = "part",
    library = true,
    source = "class Inner { internal static int Count() => Off ? 1 : 2; static bool Off => false; }",
    flags = { "-target:module" },
    debug = false,
  }
  local whole = csharp.compile {
    name = "whole",
    library = true,
    source = "public class Outer { public static int Count() => Inner.Count(); internal static void ForPart() { } }",
    files = { ["part.dll"] = files.read(part), ["terms.txt"] = "as is" },
    flags = { "-addmodule:part.dll", "-linkresource:terms.txt" },
    debug = false,
  }
  part, whole = files.copy(part, folder .. "/part.dll"), files.copy(whole, folder .. "/whole.dll")
  files.write(folder .. "/terms.txt", "as is")

  it("is copied with all its files, and a warning says why", function()
    local output, summary = trim(whole, "--mode", "full")
    for _, name in ipairs { "whole.dll", "part.dll", "terms.txt" } do
      assert.is_true(is_copied(whole, output, name), name)
    end
    assert.equal(2, #summary.warnings)
    assert.matches("whole.dll: copied unchanged, since it is only one module of its assembly", summary.warnings[1])
  end)

  it("keeps the module whose hash it holds, when it is only folded", function()
    assert.is_true(is_copied(whole, cli.fold(whole), "part.dll"))
  end)

  it("has no module of it cut that is given alone", function()
    assert.is_true(is_copied(part, trim(part, "--mode", "full"), "part.dll"))
  end)
end)
