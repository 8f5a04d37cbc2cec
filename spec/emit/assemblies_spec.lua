-- Which assemblies constants may come from, and what lands in the output folder.
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"
local holds_literal = require("support.expectations").holds_literal
local process = require "support.process"
local tools = require "support.tools"

local EDITION = [[
  public static class Edition {
    public static bool IsTrial => false;
    public static class Of<T> { public static bool IsTrial => Edition.IsTrial; }
  }]]
local CLIENT = [[
  public static class Client {
    public static void Main() => System.Console.WriteLine(Edition.Of<int>.IsTrial ? "trial" : "licensed");
  }]]

local function library(name, source, options)
  options = options or {}
  options.name, options.source, options.library = name, source, true
  return csharp.compile(options)
end

local function client_of(edition)
  return csharp.compile { source = CLIENT, references = { edition } }
end

local function beside(assembly, name)
  return files.dirname(assembly) .. "/" .. name
end

describe("Constants from another assembly", function()
  local function assert_folds(application)
    local output = cli.fold(application)
    tools.verify(files.dirname(output))
    assert.equal("licensed\n", dotnet.run(output))
    assert.is_false(holds_literal(output, "trial"))
  end

  it("fold when it ships with the application", function()
    assert_folds(client_of(library("edition", EDITION)))
  end)

  it("fold through a type forwarder", function()
    local real = library("real", EDITION)
    local forwarder = "[assembly: System.Runtime.CompilerServices.TypeForwardedTo(typeof(Edition))]"
    local application = fixtures.writable(client_of(library("edition", EDITION)))
    files.copy(files.dirname(library("edition", forwarder, { references = { real } })), files.dirname(application))
    assert_folds(application)
  end)

  it("never cost its module initializer its run", function()
    local initializer = [[
      static class Start {
        [System.Runtime.CompilerServices.ModuleInitializer]
        internal static void Run() => System.Console.WriteLine("edition starts");
      }]]
    local output = cli.fold(client_of(library("edition", EDITION .. initializer)))
    assert.equal("edition starts\nlicensed\n", dotnet.run(output))
  end)

  it("stay unfolded when it is only a --reference", function()
    local edition = library("edition", EDITION)
    local application = fixtures.writable(client_of(edition))
    os.remove(beside(application, "edition.dll"))
    assert.is_true(holds_literal(cli.fold(application, { "--reference", files.dirname(edition) }), "trial"))
  end)

  it("stay unfolded, with no error, when it is missing", function()
    local application = fixtures.writable(client_of(library("edition", EDITION)))
    os.remove(beside(application, "edition.dll"))
    assert.is_true(holds_literal(cli.fold(application, { "--rewrite-all" }), "trial"))
  end)

  it("stay unfolded when it is a reference assembly", function()
    local marked = "[assembly: System.Runtime.CompilerServices.ReferenceAssembly]\n" .. EDITION
    assert.is_true(holds_literal(cli.fold(client_of(library("edition", marked))), "trial"))
  end)

  it("stay unfolded in a library, whose neighbours are not written", function()
    local output = cli.fold(library("client", CLIENT, { references = { library("edition", EDITION) } }))
    assert.is_true(holds_literal(output, "trial"))
    assert.same({ output, beside(output, "client.pdb") }, files.list(files.dirname(output)))
  end)
end)

describe("The output folder", function()
  local function checksums(folder)
    return process.output({ "sh", "-c", "find . -type f | sort | xargs sha256sum" }, { cwd = folder })
  end

  it("holds exact copies of the files in which nothing folded", function()
    local edition = library("edition", (EDITION:gsub("=> Edition.IsTrial", "=> false")))
    local application = fixtures.writable(client_of(edition))
    files.write(beside(application, "data/prices.csv"), "tea,3\n")
    local output = cli.fold(application)
    assert.not_equal(files.read(application), files.read(output))
    for _, name in ipairs { "edition.dll", "data/prices.csv", "app.runtimeconfig.json" } do
      assert.equal(files.read(beside(application, name)), files.read(beside(output, name)))
    end
  end)

  it("is the same, byte for byte, for any --jobs", function()
    local inputs = files.list(dotnet.framework, "^System%.Text%..*dll$")
    local function fold_with(jobs)
      return checksums(files.dirname((cli.fold(inputs, { "--rewrite-all", "--jobs", jobs }))))
    end
    local serial = fold_with(1)
    assert.matches("System.Text.Json.dll", serial, 1, true)
    assert.equal(serial, fold_with(2))
    assert.equal(serial, fold_with(7))
  end)

  it("may lie in the application's folder and be written twice, sparing files of the user's", function()
    local application = fixtures.writable(fixtures.csharp "joins")
    local folder = beside(application, "trimmed")
    local function fold()
      process.check(cli.run { "rules/trim.lua", application, "-o", folder, "--mode", "fold", fixtures.SETTINGS })
      return checksums(folder)
    end
    files.write(folder .. "/notes.txt", "mine")
    local first = fold()
    assert.matches("notes.txt", first, 1, true)
    assert.equal(first, fold())
  end)

  it("holds a smaller shop that does the same, after the demo's rules", function()
    local shop = csharp.compile { name = "shop", sources = { "spec/fixtures/demo/Shop.cs" } }
    local output = cli.fold(shop, { "--rules", "spec/fixtures/demo/release.lua" })
    assert.equal("Paid 1724 cents in one click.\nThank you.\n", dotnet.run(output))
    assert.is_true(files.size(output) < files.size(shop))
    for _, text in ipairs { "verbose: ", "Step 1", "Try the new", "warning: ", "checkout total" } do
      assert.is_false(holds_literal(output, text), text)
    end
  end)
end)
