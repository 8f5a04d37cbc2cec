-- What a program uses though no IL names it, where a fixture needs other files or a trim to itself.
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"
local pgo = require "pgolua"
local self_contained = require "support.self_contained"
local sweeping = require "support.sweeping"

local function beside(assembly, name)
  return files.dirname(assembly) .. "/" .. name
end

local function trimmed_printing(expected, input, arguments)
  local output = sweeping.trim(input, arguments)
  assert.equal(expected, dotnet.run(input))
  assert.equal(expected, dotnet.run(output))
  return output
end

describe("A view through Unsafe.As", function()
  local function trimmed(symbol, expected)
    local input = sweeping.compile("assemblies/Views.cs", { flags = { "-define:" .. symbol } })
    return trimmed_printing(expected .. " Bystander\n", input)
  end

  it("keeps its methods, and the fields of any object, when nothing constructs its class", function()
    trimmed("OPAQUE", "balance 30")
  end)

  it("does so when generic methods pass the class on", function()
    trimmed("GENERIC", "balance 30")
  end)

  it("does so by default when a generic class passes it on", function()
    local input = sweeping.compile("assemblies/Views.cs", { flags = { "-define:GENERIC_CLASS" } })
    trimmed_printing("balance 30 Bystander\n", input, { "--mode", "auto" })
  end)

  it("does so when it is taken of a reference", function()
    trimmed("BY_REFERENCE", "balance 30")
  end)

  it("keeps only the fields of what its method loads, when its class is constructed too", function()
    assert.same({}, sweeping.dead_in(trimmed("CONSTRUCTED", "balance 30View")))
  end)

  it("keeps the fields of a struct with an automatic layout, as does Unsafe.BitCast", function()
    assert.same({}, sweeping.dead_in(trimmed("STRUCTS", "30 7")))
  end)
end)

describe("Without a debugger, an override", function()
  it("keeps its parameters' names only if reflection can see the method that it overrides", function()
    local input = sweeping.compile "assemblies/Overrides.cs"
    local output = trimmed_printing(
      "last byName explicitly byDefault statically\n",
      input,
      { "--feature", "System.Diagnostics.Debugger.IsSupported=false" }
    )
    assert.same({ "DeadParameter" }, sweeping.dead_in(input))
    assert.same({}, sweeping.dead_in(output))
  end)
end)

describe("An attribute of an assembly or a module", function()
  it("keeps its own assembly, if its base class or its interface is in use", function()
    local function library(name, source, references)
      return csharp.compile { name = name, library = true, source = source, references = references }
    end
    local contracts = library(
      "contracts",
      [[public class Format : System.Attribute {}
        public class Archive : Format {}
        public class Unasked : System.Attribute {}
        public interface ICodec {}]]
    )
    local input = csharp.compile {
      source = [[using System.Reflection;
        [assembly: Zip, Other]
        [module: Flac]
        System.Console.WriteLine(typeof(Program).Assembly.GetCustomAttribute<Format>());
        System.Console.WriteLine(typeof(Program).Module.GetCustomAttributes(typeof(ICodec), false)[0]);]],
      references = {
        contracts,
        library("zip", "public class Zip : Archive {}", { contracts }),
        library("flac", "public class Flac : System.Attribute, ICodec {}", { contracts }),
        library("other", "public class Other : Unasked {}", { contracts }),
      },
    }
    assert.is_false(files.exists(beside(trimmed_printing("Zip\nFlac\n", input), "other.dll")))
  end)
end)

describe("A .resources file", function()
  local PRINTS = "size wide\nsize 3\npicture 7\nDark\npart 42\nonly in the satellite\n"
  local SWITCH = "System.Resources.ResourceManager.AllowCustomResourceTypes"
  local CULTURES = { ["System.Globalization.PredefinedCulturesOnly"] = false }
  local input

  local function embedding(folder, name)
    return { files = { [name] = files.read(folder .. "/" .. name) }, flags = { "-resource:" .. name } }
  end

  lazy_setup(function()
    local reader, folder = dotnet.sdk .. "/System.Resources.Extensions.dll", files.temp_folder()
    local sources = { "spec/fixtures/sweep/assemblies/ResourceWriter.cs" }
    dotnet.run(csharp.compile { sources = sources, references = { reader } }, {}, { cwd = folder })
    input = fixtures.writable(sweeping.compile("assemblies/Resources.cs", embedding(folder, "Look.resources")))
    local german = embedding(folder, "Look.de.resources")
    german.name, german.library = "app.resources", true
    german.source = '[assembly: System.Reflection.AssemblyCulture("de")]'
    files.copy(csharp.compile(german), beside(input, "de/app.resources.dll"))
    files.copy(reader, beside(input, "System.Resources.Extensions.dll"))
    files.copy(dotnet.sdk .. "/System.Formats.Nrbf.dll", beside(input, "System.Formats.Nrbf.dll"))
    dotnet.write_runtimeconfig(input, CULTURES)
  end)

  it("keeps its reader, and what makes each of its values, in a satellite too", function()
    assert.same({}, sweeping.dead_in(trimmed_printing(PRINTS, input)))
  end)

  it("does so with the runtime beside it, unless a switch forbids such readers #unsanitized", function()
    local whole = self_contained.copy(input, CULTURES)
    trimmed_printing(PRINTS, whole, { "--feature", SWITCH .. "=true" })
    trimmed_printing(PRINTS, whole, { "--mode", "auto", "--assume", "no-framework-names", "--assume", "no-plugins" })
    local output = sweeping.trim(whole, { "--feature", SWITCH .. "=false" })
    assert.is_false(files.exists(beside(output, "System.Resources.Extensions.dll")))
  end)

  it("is passed over where its header is damaged", function()
    local damaged = fixtures.writable(input)
    local bytes = files.read(damaged)
    local start = assert(bytes:find("\xCE\xCA\xEF\xBE", 1, true)) + 12
    files.write(damaged, bytes:sub(1, start - 1) .. ("\xFF"):rep(8) .. bytes:sub(start + 8))
    local output <close> = pgo.open((sweeping.trim(damaged)))
    assert.same({ 0, 1 }, { #output:search("type", "Picture"), #output:search("type", "Translated") })
  end)
end)
