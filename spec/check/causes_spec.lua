-- Each kind of cause, in programs that really run.
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local manual = require "support.manual"
local process = require "support.process"
local programs = require "trim.programs"
local self_contained = require "support.self_contained"
local support = require "check.support"

local FULL = { "--mode", "full" }
local REPAIR = { FULL, "--repair", "keep.lua" }

---Trims with the repair, which must behave as the input does.
local function trim_repaired(folder)
  process.check(cli.run({ "trim", "app/app.dll", FULL, "--rules", "keep.lua" }, { cwd = folder }))
  assert.equal(dotnet.run(folder .. "/app/app.dll"), dotnet.run(folder .. "/trimmed/app.dll"))
  return folder .. "/trimmed/app.dll"
end

describe("check names and mends #unsanitized", function()
  it("types that reflection reads, and leaves their unused neighbours out", function()
    local folder = support.lay {
      source = [[using System;
      static class Program {
        static void Show(object value) {
          foreach (var property in value.GetType().GetProperties()) Console.WriteLine(property.GetValue(value)); }
        static void Main() { Show(new Row()); Show(new { Name = "Ada" }); Show(new Box<int>()); }
        class Row { public int Cells => 3; void Later() { } }
        class Dead { }
      }
      class Box<T> { public string Label => "box"; }]],
    }
    local report = support.check(folder, REPAIR)
    table.sort(report.named)
    assert.same({ "type '<>f__AnonymousType'*", "type Box<T>", "type Program/Row" }, report.named)
    assert.same({ "repaired", 0, 3 }, { report.verdict, report.code, report.repair.rules })
    assert.matches("found the type Program/Row", report.stderr, 1, true)
    programs.expect(trim_repaired(folder), { "Program/Row::Later" }, { "Program/Dead" })
  end)

  it("a type that only an exception names, in an assembly that went", function()
    local spares = {}
    for number = 1, 300 do
      spares[number] = ("public class Spare%d { }"):format(number)
    end
    local source = "namespace Codecs { public interface IZip { } " .. table.concat(spares) .. "}"
    local folder = support.lay {
      source = [[var name = string.Concat("Codecs.IZ", "ip, cod".ToString(), args.Length == 0 ? "ecs" : "");
        System.Console.WriteLine(System.Type.GetType(name, true));]],
      references = { csharp.compile { name = "codecs", library = true, source = source } },
    }
    local report = support.check(folder, REPAIR)
    assert.same({ "type Codecs.IZip" }, report.named)
    assert.is_true(report.runs < 15)
    programs.expect(files.dirname(trim_repaired(folder)) .. "/codecs.dll", { "Codecs.IZip" }, { "Codecs.Spare7" })
  end)

  it("an assembly whose types are not enough", function()
    local target = csharp.compile { name = "target", library = true, source = "public class Moved { }" }
    local source = "[assembly: System.Runtime.CompilerServices.TypeForwardedTo(typeof(Moved))]"
    local folder = support.lay {
      source = [[var name = "Moved, fac" + (args.Length == 0 ? "ade" : "");
        System.Console.WriteLine(System.Type.GetType(name) == typeof(Moved));]],
      references = {
        target,
        csharp.compile { name = "facade", library = true, source = source, references = { target } },
      },
    }
    assert.same({ "assembly facade" }, support.check(folder, REPAIR).named)
    trim_repaired(folder)
  end)

  it("a feature guard", function()
    local folder = support.lay {
      source = [[using System.Diagnostics.CodeAnalysis;
      System.Console.WriteLine(Plugins.AreOn);
      static class Plugins {
        [FeatureGuard(typeof(RequiresUnreferencedCodeAttribute))]
        public static bool AreOn => System.Environment.ProcessorCount > 0; }]],
    }
    assert.same({ "guard Plugins::get_AreOn()" }, support.check(folder, REPAIR).named)
    trim_repaired(folder)
  end)

  it("a switch of the runtimeconfig that the program sets again", function()
    local folder = support.lay {
      source = [[System.AppContext.SetSwitch("Log.IsOn", true);
      System.Console.WriteLine(Log.IsOn);
      static class Log {
        [System.Diagnostics.CodeAnalysis.FeatureSwitchDefinition("Log.IsOn")]
        public static bool IsOn => System.AppContext.TryGetSwitch("Log.IsOn", out var on) && on; }]],
    }
    dotnet.write_runtimeconfig(folder .. "/app/app.dll", { ["Log.IsOn"] = false })
    assert.same({ "switch Log.IsOn" }, support.check(folder, REPAIR).named)
    trim_repaired(folder)
  end)

  it("a switch that the mode sets, and native code", function()
    local application = csharp.compile {
      source = [[using System; using System.ComponentModel;
        try { Console.WriteLine(new DefaultValueAttribute(typeof(int), "3").Value); }
        catch (ArgumentException) { Console.WriteLine("refused"); }]],
    }
    local folder = support.lay(self_contained.copy(application))
    local report = support.check(folder, REPAIR)
    assert.same({ "switch System.ComponentModel.DefaultValueAttribute.IsSupported" }, report.named)
    assert.same({ false, "it prints: refused" }, { report.causes[1].value, report.causes[1].symptom })
    trim_repaired(folder)

    -- Carried code is sound, so a command stands in for a fault: it fails on a trimmed image that has any.
    local script = "f=System.Console.dll; cmp -s {}/$f app/$f || ! grep -q RTR {}/$f"
    report = support.check(folder, REPAIR, { "sh", "-c", script })
    assert.same({ "native ReadyToRun code" }, report.named)
    assert.matches('rules.native "none"', files.read(folder .. "/keep.lua"), 1, true)
  end)
end)

describe("check names, but does not take back, #unsanitized", function()
  local folder
  setup(function()
    folder = support.lay {
      source = [[using System; using System.Diagnostics.CodeAnalysis;
      Console.WriteLine(Tax.Rate() + (Tax.IsQuiet() ? "" : "%") + (Tax.Rounds ? " rounded" : ""));
      static class Tax {
        public static int Rate() => 20;
        public static bool IsQuiet() => Environment.ProcessorCount < 0;
        [FeatureSwitchDefinition("Tax.Rounds")]
        public static bool Rounds => !AppContext.TryGetSwitch("Tax.Rounds", out var on) || on; }]],
    }
  end)

  it("the one rule of several that changes the output", function()
    files.write(
      folder .. "/mine.lua",
      [[local rules = require "pgolua.rules"
      return { rules.returns("Tax::IsQuiet", false),
        rules.returns("Tax::Rate", 0), rules.feature("Tax.Rounds", true) }]]
    )
    local report = support.check(folder, { "--rules", "mine.lua", "--repair", "keep.lua" })
    assert.same(
      { { "rule returns Tax::Rate" }, "mine.lua:3", 1 },
      { report.named, report.causes[1].where, report.code }
    )
    assert.matches("one of your own rules", report.not_repaired)
    assert.is_false(files.exists(folder .. "/keep.lua"))
  end)

  it("a switch and an XML file of the user's, together", function()
    local method = '<method signature="System.Int32 Rate()" body="stub" value="5"/>'
    local xml = '<linker><assembly fullname="app"><type fullname="Tax">%s</type></assembly></linker>'
    files.write(folder .. "/tax.xml", xml:format(method))
    local options = { "--mode", "fold", "--feature", "Tax.Rounds=false", "--substitutions", "tax.xml" }
    local result = support.run(folder, options, support.RUN)
    assert.matches(
      "\n  --substitutions tax.xml\n    with only this wrong, it prints: 5% rounded\n",
      result.stdout,
      1,
      true
    )
    assert.matches("\n  The switch Tax.Rounds=false (--feature)\n", result.stdout, 1, true)
    assert.is_nil(result.stdout:find("--repair", 1, true))
  end)
end)

describe("The examples of docs/check.md #unsanitized", function()
  it("run as written, and print what the page shows", function()
    local page = "docs/check.md"
    local folder = support.lay { name = "shop", source = manual.example(page, "using System;") }
    files.write(folder .. "/gate.lua", manual.example(page, "-- gate.lua"))
    local env, codes, printed = { PATH = files.dirname(cli.binary) .. ":" .. os.getenv "PATH" }, {}, {}
    for line in files.read(page):gmatch "\n(pgolua [^\n]*)" do
      local result = process.run({ "sh", "-c", line }, { cwd = folder, env = env })
      codes[#codes + 1], printed[#printed + 1] = result.code, result.stdout:gsub("[%d,]+ %-> [%d,]+", "")
    end
    assert.same({ 1, 0, 0, 0, 0, 0 }, codes)
    assert.equal(manual.example(page, "differs:"):gsub("[%d,]+ %-> [%d,]+", ""), printed[1])
    assert.equal(manual.example(page, "-- Written by"), files.read(folder .. "/keep.lua"):match "^.*\n}\n")
    assert.matches("^same: ", printed[4])
    assert.equal('differs\ttype\tOrder\trules.keep "[shop]Order"\n', printed[6])
    programs.expect(folder .. "/trimmed/shop.dll", { "Order::get_Total" }, { "Invoice" })
  end)
end)
