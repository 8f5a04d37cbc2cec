local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local expectations = require "support.expectations"
local files = require "support.files"
local fixtures = require "support.fixtures"
local json = require "dkjson"
local process = require "support.process"
local sweeping = require "support.sweeping"
local tools = require "support.tools"

local function beside(assembly, name)
  return files.dirname(assembly) .. "/" .. name
end

local function library(name, file, options)
  local sources = { "spec/fixtures/sweep/assemblies/" .. file }
  return csharp.compile(setmetatable({ name = name, library = true, sources = sources }, { __index = options }))
end

local function assert_sound(input, output)
  assert.equal(dotnet.run(input), dotnet.run(output))
  tools.verify(files.dirname(output), { "--aligned" })
  tools.jit(files.dirname(output))
end

describe("A facade", function()
  local function drawing(flags)
    local references = { library("shapes", "Geometry.cs") }
    local input =
      fixtures.writable(sweeping.compile("assemblies/Drawing.cs", { references = references, flags = flags }))
    local geometry = library("geometry", "Geometry.cs")
    files.copy(geometry, beside(input, "geometry.dll"))
    files.copy(library("shapes", "Facade.cs", { references = { geometry } }), beside(input, "shapes.dll"))
    return input
  end

  it("goes, once references and attribute blobs point past it", function()
    local input = drawing()
    local output = sweeping.trim(input)
    assert_sound(input, output)
    assert.is_false(files.exists(beside(output, "shapes.dll")))
    assert.same({}, sweeping.dead_in(beside(output, "geometry.dll")))
  end)

  it("stays, with only the forwarders in use, when a type's name passes through it", function()
    local input = drawing { "-define:BY_NAME" }
    local output = sweeping.trim(input)
    assert_sound(input, output)
    assert.same({}, sweeping.dead_in(beside(output, "shapes.dll")))
  end)

  it("stays when a copied assembly refers to it, in code or in an attribute", function()
    local input = drawing()
    local output = files.temp_folder() .. "/app.dll"
    process.check(cli.run { "trim", input, "--mode", "partial", "-o", files.dirname(output) })
    assert.is_true(files.read(input) == files.read(output), "the application is not marked trimmable")
    assert_sound(input, output)
    assert.same({}, sweeping.dead_in(beside(output, "shapes.dll")))
    assert.same({}, sweeping.dead_in(beside(output, "geometry.dll")))
  end)
end)

describe("An assembly that only its name reaches", function()
  it("stays when a literal names it to Assembly.Load or AssemblyName", function()
    local input = fixtures.writable(csharp.compile {
      source = [[using System.Reflection;
        System.Console.WriteLine(Assembly.Load("first, Version=0.0.0.0").GetName().Name);
        System.Console.WriteLine(Assembly.Load(new AssemblyName("second")).GetName().Name);
        System.Console.WriteLine("third");]],
    })
    for _, name in ipairs { "first", "second", "third" } do
      files.copy(library(name, "Geometry.cs"), beside(input, name .. ".dll"))
    end
    local output = sweeping.trim(input)
    assert.equal("first\nsecond\nthird\n", dotnet.run(output))
    assert.is_false(files.exists(beside(output, "third.dll")))
  end)
end)

describe("A COM interface", function()
  it("keeps the methods before a called one, which decide its slot", function()
    local input = csharp.compile {
      source = [[using System.Runtime.InteropServices;
        ((object)args as IDevice)?.Third();
        [ComImport, Guid("0c733a30-2a1c-11ce-ade5-00aa0044773d")]
        interface IDevice { void First(); void Second(); void Third(); void DeadFourth(); }]],
    }
    local listed = process.check(cli.run { "inspect", (sweeping.trim(input)), "--method", "IDevice::*(...)" })
    assert.equal("IDevice::First()\nIDevice::Second()\nIDevice::Third()\n", listed.stdout)
  end)
end)

describe("Of an application's libraries", function()
  local input, output

  local function resources(text)
    local writer = csharp.compile {
      source = [[using var writer = new System.Resources.ResourceWriter(args[0]);
        writer.AddResource("word", args[1]);]],
    }
    local path = files.temp_folder() .. "/words.resources"
    dotnet.run(writer, { path, text })
    return files.read(path)
  end

  local function translated(name, english, german)
    local main = csharp.compile {
      name = name,
      library = true,
      source = ([[public class %s {
        public static string In(string culture) => new System.Resources.ResourceManager("words", typeof(%s).Assembly)
          .GetString("word", new System.Globalization.CultureInfo(culture));
      }]]):format(name, name),
      files = { ["words.resources"] = resources(english) },
      flags = { "-resource:words.resources" },
    }
    local satellite = csharp.compile {
      name = name .. ".resources",
      library = true,
      source = '[assembly: System.Reflection.AssemblyCulture("de")]',
      files = { ["words.de.resources"] = resources(german) },
      flags = { "-resource:words.de.resources" },
    }
    return main, satellite
  end

  local function write_dependencies()
    local target, libraries = {}, {}
    for _, name in ipairs { "app", "Greeting", "Farewell" } do
      local satellites = name ~= "app" and { ["de/" .. name .. ".resources.dll"] = { locale = "de" } } or nil
      target[name .. "/1.0.0"] =
        { runtime = { [name .. ".dll"] = { fileVersion = "0.0.0.0" } }, resources = satellites }
      libraries[name .. "/1.0.0"] = { type = "project", serviceable = false, sha512 = "" }
    end
    local framework = ".NETCoreApp,Version=v10.0"
    local text =
      json.encode { runtimeTarget = { name = framework }, targets = { [framework] = target }, libraries = libraries }
    files.write(beside(input, "app.deps.json"), text)
  end

  lazy_setup(function()
    local greeting, greeting_de = translated("Greeting", "hello", "hallo")
    local farewell, farewell_de = translated("Farewell", "bye", "tschau")
    input = fixtures.writable(csharp.compile {
      source = [[class Program {
        static void Main() => System.Console.WriteLine(Greeting.In("en") + " " + Greeting.In("de"));
        static string Unused() => Farewell.In("de");
      }]],
      references = { greeting, farewell },
    })
    files.copy(greeting_de, beside(input, "de/Greeting.resources.dll"))
    files.copy(farewell_de, beside(input, "de/Farewell.resources.dll"))
    dotnet.write_runtimeconfig(input, { ["System.Globalization.PredefinedCulturesOnly"] = false })
    write_dependencies()
    output = sweeping.trim(input)
  end)

  it("one that is used keeps its resources and its satellite", function()
    assert.equal("hello hallo\n", dotnet.run(output))
    assert_sound(input, output)
  end)

  it("one that only removed code used goes, with its satellite and every mention of it", function()
    assert.is_false(files.exists(beside(output, "Farewell.dll")))
    assert.is_false(files.exists(beside(output, "de/Farewell.resources.dll")))
    assert.not_matches("Farewell", files.read(output))
    assert.not_matches("Farewell[%w.]*%.dll", files.read(beside(output, "app.deps.json")))
  end)
end)

describe("A reference that does not resolve", function()
  local function without_plugin(source)
    local plugin = csharp.compile {
      name = "plugin",
      library = true,
      source = [[
        public interface IHook { string Run(); }
        public class Host {
          public virtual string Name() => "host";
          public string Use(IHook hook) => Name() + hook.Run();
        }]],
    }
    local input = fixtures.writable(csharp.compile { source = source, references = { plugin } })
    assert(os.remove(beside(input, "plugin.dll")))
    return input, plugin
  end

  it("goes quietly when only removed code makes it", function()
    local input = without_plugin [[class Program {
      static void Main() => System.Console.WriteLine("alone");
      static object Unused() => new Host();
    }]]
    local output, result = sweeping.trim(input)
    assert_sound(input, output)
    assert.not_matches("plugin", files.read(output))
    assert.not_matches("warning IL", result.stderr)
  end)

  it("is named, and stays usable with what it may call, when live code makes it", function()
    local input, plugin = without_plugin [[
      class Guest : Host, IHook {
        public override string Name() => "guest";
        public string Run() => " runs";
        string DeadHelp() => "DEAD: not virtual";
      }
      class Program {
        static void Main(string[] args) => System.Console.WriteLine(args.Length == 0 ? "alone" : Hosted());
        static string Hosted() => new Guest().Use(new Guest());
      }]]
    local output, result = sweeping.trim(input)
    assert.matches("plugin", result.stderr)
    assert.equal("alone\n", dotnet.run(output))
    assert.same({}, sweeping.dead_in(output))
    files.copy(plugin, beside(output, "plugin.dll"))
    assert.equal("guest runs\n", dotnet.run(output, { "hosted" }))
  end)
end)

describe("A library", function()
  local function trimmed_under_its_client(flags)
    local input = library("ledger", "Ledger.cs", { flags = flags })
    local client = sweeping.compile("assemblies/Clerk.cs", { references = { input }, flags = flags })
    local output, new_client = sweeping.trim(input), fixtures.writable(client)
    files.copy(files.dirname(output), files.dirname(new_client))
    assert_sound(client, new_client)
    assert.is_true(expectations.holds_literal(input, "for friend"))
    assert.same({}, sweeping.dead_in(output))
    return output
  end

  it("keeps its public and protected surface, and loses its unused internals", function()
    assert.is_false(expectations.holds_literal(trimmed_under_its_client(), "for friend"))
  end)

  it("keeps its internals too, given InternalsVisibleTo", function()
    assert.is_true(expectations.holds_literal(trimmed_under_its_client { "-define:FRIEND" }, "for friend"))
  end)
end)
