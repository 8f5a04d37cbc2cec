local cli = require "support.cli"
local crossgen = require "support.crossgen"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local process = require "support.process"
local programs = require "trim.programs"

local expect, trim = programs.expect, programs.trim

local ORDER = '{"Number":7,"Buyer":"Ada"}\n'
local HOOKS, REFLECTION =
  "System.StartupHookProvider.IsSupported", "System.Text.Json.JsonSerializer.IsReflectionEnabledByDefault"

local function beside(assembly, name)
  return files.dirname(assembly) .. "/" .. name
end

describe("The mode auto", function()
  it("removes what is unused, and sets no switch", function()
    local output, summary = trim(programs.build "Garden")
    assert.same({ "auto", "auto" }, { summary.mode, summary.requested_mode })
    expect(output, { "Garden.Spade::Lift" }, { "Garden.Shed", "Garden.Bed::Rake" })
    assert.same({ ["System.Globalization.Invariant"] = true }, programs.switches(output))
  end)

  it("keeps what a serializer may reach, and names the site in place of a warning", function()
    local application, folder = programs.build "Serializer", files.temp_folder()
    local result = process.check(cli.run { "trim", application, "-o", folder })
    assert.equal(ORDER, dotnet.run(folder .. "/serializer.dll"))
    assert.matches("reflection may reach them:\n.*%(serializer: Serializer%.cs:5%)", result.stdout)
    assert.equal("", result.stderr)
  end)

  it("keeps that even when --nowarn names the warning", function()
    assert.equal(ORDER, dotnet.run((trim(programs.build "Serializer", "--nowarn", "IL2026"))))
  end)
end)

describe("The mode full", function()
  it("gives a self-contained application the switches of PublishTrimmed, but never over its own", function()
    local application = programs.make_self_contained(programs.build "Garden", { [REFLECTION] = true })
    local folder = files.temp_folder()
    local printed = process.check(cli.run { "trim", application, "-o", folder, "--mode", "full" }).stdout
    local switches = programs.switches(folder .. "/garden.dll")
    assert.same({ false, true }, { switches[HOOKS], switches[REFLECTION] })
    for name in pairs(switches) do
      local was_set = name ~= REFLECTION and name ~= "Garden.IsPublished"
      assert.equal(was_set, printed:find(("%s=%s (PublishTrimmed"):format(name, switches[name]), 1, true) ~= nil, name)
    end
    assert.is_false(files.exists(folder .. "/System.Private.Xml.dll"))
    assert.not_matches("System.Private.Xml.dll", files.read(folder .. "/garden.deps.json"), 1, true)
    assert.equal("dug\nripple\n", dotnet.run(folder .. "/garden.dll"))
  end)

  it("warns of a reference that is missing", function()
    local application = programs.with_tools "Tools.Hose.Coil();"
    os.remove(beside(application, "tools.dll"))
    assert.matches("from tools, which is missing", select(3, trim(application, "--mode", "full")))
  end)

  it("makes a guard of unreferenced code false, which fold does not", function()
    local application = programs.build "Garden"
    assert.equal("dug\nripple\n", dotnet.run((trim(application, "--mode", "full"))))
    assert.equal("dug\nripple\nsurveyed\n", dotnet.run((trim(application, "--mode", "fold"))))
  end)

  it("takes an unused assembly's symbols, documentation, satellites and deps.json entries with it", function()
    local application = programs.with_tools "return;"
    local satellite = csharp.compile { name = "tools.resources", library = true, source = "", debug = false }
    files.copy(satellite, beside(application, "de/tools.resources.dll"))
    files.write(beside(application, "tools.xml"), "<doc><assembly><name>tools</name></assembly></doc>")
    files.write(beside(application, "notes.txt"), "stays")
    files.write(
      beside(application, "app.deps.json"),
      [[{"runtimeTarget": {"name": "net"}, "targets": {"net": {"app/1": {"runtime": {"app.dll": {}}},
        "tools/1": {"runtime": {"lib/net10.0/tools.dll": {}},
        "resources": {"lib/net10.0/de/tools.resources.dll": {}}}}},
        "libraries": {"app/1": {"type": "project", "sha512": ""}, "tools/1": {"type": "package", "sha512": ""}}}]]
    )
    local output, names = trim(application, "--mode", "full"), {}
    for index, path in ipairs(files.list(files.dirname(output), "^[^.]")) do
      names[index] = files.basename(path)
    end
    assert.same({ "app.deps.json", "app.dll", "app.pdb", "app.runtimeconfig.json", "notes.txt" }, names)
    assert.not_matches("tools%.[%a.]*dll", files.read(beside(output, "app.deps.json")))
    assert.equal("", dotnet.run(output))
  end)

  it("keeps the satellites of an assembly that stays, and every version that one has for a platform", function()
    local application = programs.with_tools "Tools.Hose.Coil();"
    local satellite = csharp.compile { name = "tools.resources", library = true, source = "", debug = false }
    local extras =
      { ["de/tools.resources.dll"] = satellite, ["runtimes/win/lib/tools.dll"] = beside(application, "tools.dll") }
    for name, source in pairs(extras) do
      files.copy(source, beside(application, name))
    end
    local output = trim(application, "--mode", "full")
    for name, source in pairs(extras) do
      assert.is_true(files.read(source) == files.read(beside(output, name)), name)
    end
    assert.equal("", dotnet.run(output))
  end)

  it("keeps a library's public surface, its guards and its embedded XML", function()
    local resources = { ["ILLink.Substitutions.xml"] = "<linker />" }
    local output = trim(programs.build("Tools", { library = true, resources = resources }), "--mode", "full")
    local kept = { "Tools.Hose::Coil", "Tools.Hose::Patch", "Tools.Nozzle::Wide" }
    expect(output, kept, { "Tools.Hose::Leak", "Tools.Rust" })
    assert.same({ "ILLink.Substitutions.xml" }, programs.resources(output))
  end)

  it("writes nothing when --warnaserror makes an error of a warning", function()
    local application, folder = programs.build "Serializer", files.temp_folder() .. "/out"
    for _, flags in ipairs { { "--warnaserror" }, { "--warnaserror", "IL2057,IL2026" } } do
      local result = cli.run { "trim", flags, application, "-o", folder, "--mode", "full" }
      assert.equal(1, result.code)
      assert.matches("Trim analysis error IL2026", result.stderr)
      assert.is_false(files.exists(folder))
    end
    assert.equal(
      "IL2026",
      select(2, trim(application, "--mode", "full", "--warnaserror", "IL2057")).trim_warnings[1].code
    )
  end)
end)

describe("The mode partial", function()
  local STATEMENT = "System.Console.WriteLine(Tools.Hose.Spray()); class Spare { static bool IsOn() => true; }"

  it("trims what is marked trimmable, and copies the rest", function()
    local application = programs.with_tools(STATEMENT, { source = programs.TRIMMABLE })
    local output = trim(application, "--mode", "partial")
    assert.equal(files.read(application), files.read(output))
    expect(beside(output, "tools.dll"), { "Tools.Hose::Spray" }, { "Tools.Hose::Coil" })
  end)

  it("still applies a rule to an assembly that it keeps whole", function()
    local rules = programs.rules 'rules.returns("Tools.Nozzle::Wide()", "flood")'
    local output = trim(programs.with_tools(STATEMENT), "--mode", "partial", rules)
    assert.equal("flood\n", dotnet.run(output))
    expect(beside(output, "tools.dll"), { "Tools.Rust", "Tools.Hose::Leak" })
  end)

  it("drops the native code of a copied image that was compiled with a trimmed one #unsanitized", function()
    local application =
      crossgen.compile(programs.with_tools("Tools.Hose.Coil();", { source = programs.TRIMMABLE }), { bubble = true })
    local output, summary = trim(application, "--mode", "partial")
    assert.same({ "app.dll", "tools" }, { summary.files[1].path, summary.files[1].follows })
    assert.equal("", dotnet.run(output))
  end)
end)

describe("A rule", function()
  it("keeps whole types, or single members", function()
    local rules = programs.rules 'rules.keep "Garden.Plants.*", rules.keep "Garden.Shed::Colour"'
    local kept = { "Garden.Plants.Rose::Prune", "Garden.Plants.Fern::Mist", "Garden.Shed::set_Colour" }
    expect(trim(programs.build "Garden", rules), kept, { "Garden.Shed::Store" })
  end)

  it("removes resources and attributes, in every mode", function()
    local application = programs.build("Garden", { resources = { ["a.png"] = "", ["b.png"] = "", apng = "" } })
    local rules = programs.rules 'rules.remove_resource "[Garden]*.png", rules.remove_attribute "Garden.LabelAttribute"'
    for _, mode in ipairs { "fold", "full" } do
      local output = trim(application, "--mode", mode, rules)
      assert.same({ "apng" }, programs.resources(output))
      assert.same({}, programs.labels(output))
    end
  end)

  it("that removes an attribute which the code looks for draws IL2045", function()
    local application = csharp.compile {
      source = [[using System.Reflection;
        System.Console.WriteLine(typeof(Seed).GetCustomAttribute<SownAttribute>() != null);
        [Sown] class Seed;
        class SownAttribute : System.Attribute;]],
    }
    local rules = programs.rules 'rules.remove_attribute "SownAttribute"'
    local full = cli.run { "trim", application, "-o", files.temp_folder(), "--mode", "full", rules }
    assert.matches("IL2045: Program.<Main>$(String[]): The code names 'SownAttribute'", full.stderr, 1, true)
  end)

  it("that matches nothing is an error, with its line and the nearest name", function()
    local application = programs.build("Garden", { resources = { ["a.png"] = "" } })
    for rule, message in pairs {
      ['rules.keep "Garden.Shad"'] = 'no type matches "Garden.Shad"; did you mean "Garden.Shed"',
      ['rules.remove_resource "a.pgn"'] = 'no resource matches "a.pgn"; did you mean "a.png"',
      ['rules.remove_attribute "Garden.Bed::Dig"'] = '"Garden.Bed::Dig" names a member',
    } do
      local result = cli.run { "trim", application, "-o", files.temp_folder(), programs.rules(rule) }
      assert.equal(1, result.code)
      assert.matches("release.lua:3: " .. message, result.stderr, 1, true)
    end
  end)
end)
