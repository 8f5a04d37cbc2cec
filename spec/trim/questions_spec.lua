local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"
local programs = require "trim.programs"

local function ask(...)
  local folder = files.temp_folder() .. "/out"
  local printed = process.check(cli.run { "trim", programs.build "Garden", "-o", folder, ... }).stdout
  assert.is_false(files.exists(folder))
  return printed
end

describe("--why", function()
  it("prints the chain from the entry point to a method", function()
    local chain =
      "  Garden.Program::Main() (the entry point)\n  calls Garden.Bed::Dig()\n  calls Garden.Spade::Lift()\n"
    assert.equal("Garden.Spade::Lift() is kept:\n" .. chain, ask("--why", "Garden.Spade::Lift"))
  end)

  it("names the line of the rule or the descriptor that is the root", function()
    assert.matches("release%.lua:3%)", ask("--why", "Garden.Shed::Pots", programs.rules 'rules.keep "Garden.Shed"'))
    local descriptor = programs.xml("--descriptor", '<assembly fullname="garden" />')
    assert.matches("given%.xml:2%)", ask("--why", "Garden.Shed::Pots", descriptor))
  end)

  it("says that an unused item is removed", function()
    assert.matches("^Garden.Shed is removed in auto mode", ask("--why", "Garden.Shed"))
  end)

  it("explains an assembly, in JSON too", function()
    local item = cli.json({ "trim", programs.with_tools "Tools.Hose.Coil();", "--why", "tools" }).items[1]
    assert.same({ true, "the entry point" }, { item.kept, item.root })
    assert.same({ "app", "tools" }, { item.chain[1].assembly, item.chain[#item.chain].assembly })
  end)

  it("gives each step once for many items, and every chain whole in JSON", function()
    local methods = {}
    for number = 1, 30 do
      methods[number] = ("static void M%d() { M%d(); }"):format(number, number % 30 + 1)
    end
    local source = "class Relay { static void Main() { M1(); } " .. table.concat(methods) .. " }"
    local arguments = { "trim", require("support.csharp").compile { source = source }, "--why", "Relay::M*" }
    local last = "\n\nRelay::M30() is kept:\n  Relay::M29() (kept as above)\n  calls Relay::M30()\n"
    assert.equal(last, cli.run(arguments).stdout:sub(-#last))
    local chain = cli.json(arguments).items[31].chain
    assert.same({ 31, "Relay::Main()", "Relay::M29()" }, { #chain, chain[1].name, chain[30].name })
  end)

  it("refuses a selector that matches nothing, and the mode fold", function()
    local result = cli.run { "trim", programs.build "Garden", "--why", "Garden.Spade::Lfit" }
    assert.equal(1, result.code)
    assert.matches('did you mean "Garden.Spade::Lift()"', result.stderr, 1, true)
    assert.equal(2, cli.run({ "trim", programs.build "Garden", "--why", "Garden.Bed", "--mode", "fold" }).code)
  end)
end)

describe("--what-if", function()
  it("ranks every switch by the bytes that flipping it really saves", function()
    local application = programs.build "Garden"
    local pond, gnome = table.unpack(cli.json({ "trim", application, "--what-if" }).switches)
    assert.same({ "Garden.Pond.IsSupported", false }, { pond.name, pond.value })
    assert.same({ "Garden.Gnome.IsSupported", 0 }, { gnome.name, gnome.bytes_saved })
    local without = programs.trim(application, "--feature", "Garden.Pond.IsSupported=false")
    assert.is_true(pond.bytes_saved > 0)
    assert.equal(files.size((programs.trim(application))) - files.size(without), pond.bytes_saved)
  end)

  it("finds the better value of each switch, in one process as in several", function()
    local switches, uses = {}, {}
    -- The kilobytes of text that each has when it is true and when it is false. Nothing reads the last three.
    for index, sizes in ipairs { { 9, 0 }, { 0, 7 }, { 5, 12 }, { 14, 3 }, { 0, 0 }, {}, {}, {} } do
      local getter = '[FeatureSwitchDefinition("S%d")] static bool S%d => AppContext.TryGetSwitch("S%d", out _);'
      switches[index] = getter:format(index, index, index)
      local function text(size, letter)
        return ('Console.Write("%d%s");'):format(index, letter:rep(500 * size))
      end
      uses[index] = sizes[1] and ("if (S%d) %s else %s"):format(index, text(sizes[1], "t"), text(sizes[2], "f"))
    end
    local source = "using System; using System.Diagnostics.CodeAnalysis; class App { %s static void Main() { %s } }"
    local application =
      require("support.csharp").compile { source = source:format(table.concat(switches), table.concat(uses)) }
    local report, found = cli.json { "trim", application, "--what-if", "--jobs", "3" }, {}
    for index, entry in ipairs(report.switches) do
      found[index] = ("%s=%s %d"):format(entry.name, entry.value, (entry.bytes_saved + 500) // 1000)
    end
    assert.same({ "S4=false 14", "S3=true 12", "S1=false 9", "S2=true 7" }, { table.unpack(found, 1, 4) })
    assert.equal(8, #found)
    assert.same(report, cli.json { "trim", application, "--what-if", "--jobs", "1" })
  end)

  it("reports the error of a rule that fails only once a switch is flipped", function()
    local rule =
      programs.rules 'rules.define("odd", { roots = function() assert(not RAN, "not again") RAN = true end }) "*"'
    local result = cli.run { "trim", programs.build "Garden", "--what-if", "--jobs", "2", rule }
    assert.same({ 1, "" }, { result.code, result.stdout })
    assert.matches("^pgolua: [^\n]*release%.lua:3: not again\n$", result.stderr)
  end)

  it("shows the cost of a switch that is already at its best", function()
    local printed = ask("--what-if", "--feature", "Garden.Pond.IsSupported=false")
    assert.matches("%-[%d,]+  Garden.Pond.IsSupported=true %(now false%)\n$", printed)
  end)
end)
