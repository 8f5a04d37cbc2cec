-- trim.run and rules.define.
local cli = require "support.cli"
local files = require "support.files"
local programs = require "trim.programs"
local rules = require "pgolua.rules"
local shop = require "api.shop"
local trim = require "pgolua.trim"

describe("trim.run", function()
  it("measures before writing what it then writes, which is what the command writes", function()
    local application, folder = shop.application(), files.temp_folder() .. "/out"
    local result <close> = trim.run { inputs = { application }, mode = "full" }
    local measured = result.summary.bytes_after
    assert.is_false(files.exists(folder))
    assert.equal(measured, result:write(folder).bytes_after)
    assert.is_true(files.read(folder .. "/shop.dll") == files.read((programs.trim(application, "--mode", "full"))))
  end)

  it("explains the very marking that it trims by", function()
    local application = programs.make_self_contained(programs.build "Garden")
    local function written(explain)
      local result <close> = trim.run { inputs = { application }, mode = "full", explain = explain }
      local folder = files.temp_folder()
      result:write(folder)
      return files.read(folder .. "/System.Private.CoreLib.dll")
    end
    assert.is_true(written(true) == written(false))
  end)

  it("refuses bad settings by name", function()
    for message, settings in pairs {
      ['no setting "input"; did you mean "inputs"'] = { input = { "a.dll" } },
      ["inputs is a list of strings"] = { inputs = "a.dll" },
      ["must name at least one"] = {},
      ['not "all"'] = { inputs = { "a.dll" }, mode = "all" },
      ["true or false for each switch"] = { inputs = { "a.dll" }, features = { "A" } },
      ["jobs is a count of threads, not -1"] = { inputs = { "a.dll" }, jobs = -1 },
      ["jobs is a count of threads, not 1.5"] = { inputs = { "a.dll" }, jobs = 1.5 },
      ["source must come from illink.settings"] = { source = { "a.dll" } },
      ["not a list of codes"] = { inputs = { "a.dll" }, nowarn = { "2026" } },
    } do
      assert.matches(message, select(2, pcall(trim.run, settings)), 1, true)
    end
  end)
end)

describe("A kind of rule", function()
  it("takes part in each phase, in order, and is credited in the summary", function()
    local seen = {}
    local function note(phase)
      if seen[#seen] ~= phase then
        seen[#seen + 1] = phase
      end
    end
    local kind = { subject = "members", arguments = { "value" } }
    for _, phase in ipairs { "edit", "switches", "module", "type", "call", "files" } do
      kind[phase] = function()
        note(phase)
      end
    end
    function kind.substitute(rule, context)
      note "substitute"
      context:substitute(context:find("method")[1], "value", rule.value)
    end
    function kind.roots(_, context)
      note "roots"
      context:watch(context.program:types "Shop.Program"())
      context:watch(context.program:methods "Shop.Flags::IsOn"())
    end
    local rule = rules.define("pin", kind)("Shop.Log::get_IsVerbose", false)
    local result <close> = trim.run { inputs = { shop.application() }, rules = { rule }, mode = "full" }
    assert.same({ "edit", "switches", "substitute", "roots", "module", "call", "type", "files" }, seen)
    assert.equal("pin Shop.Log::get_IsVerbose", result.summary.causes[1].name)
    assert.matches("run_spec.lua:%d+$", result.summary.causes[1].where)
  end)

  it("is refused an unknown phase, and an action outside its phase", function()
    assert.matches('no phase "root"', select(2, pcall(rules.define, "x", { root = print })))
    local late = rules.define("late", {
      roots = function(_, context)
        context:set_switch("A", true)
      end,
    })
    local _, problem = pcall(trim.run, { inputs = { shop.application() }, rules = { late "Shop.Log" } })
    assert.matches("run_spec.lua:%d+: context:set_switch works only in the phase switches", problem)
  end)

  it("is refused an argument that would replace one of a rule's own fields", function()
    assert.matches('has a field "kind"', select(2, pcall(rules.define, "x", { arguments = { "kind" } })))
  end)
end)

describe("A rule file", function()
  it("may return several rules without a list", function()
    local file = files.temp_file(
      "two.lua",
      'local rules = require "pgolua.rules" return rules.keep "Garden.Shed", nil, rules.keep "Garden.Bed::Rake"'
    )
    programs.expect(programs.trim(programs.build "Garden", "--rules", file), { "Garden.Shed", "Garden.Bed::Rake" })
  end)

  it("may return what `require` gives, which includes a path", function()
    local shared = files.temp_file("shared.lua", 'return { require("pgolua.rules").keep "Garden.Shed" }')
    local file = files.temp_file("release.lua", ('package.path = %q return require "shared"'):format(shared))
    programs.expect(programs.trim(programs.build "Garden", "--rules", file), { "Garden.Shed::Store" })
  end)

  it("is refused an argument that its rule would ignore", function()
    for rule, message in pairs {
      ['rules.keep("Shop.Log", "Shop.Flags")'] = "write a rule for each",
      ['rules.keep("Shop.Log", { "Shop.Flags" })'] = "has no option 1",
      ['rules.keep("Shop.Log", { members = { fields = true } })'] = "is no kind of member",
      ['rules.noop("Shop.Log::*", "Shop.Flags::*")'] = "no use for its argument 2",
      ['rules.returns("Shop.Log::get_IsVerbose", true, false)'] = "no use for its argument 3",
      ['rules.remove_resource("a", "b")'] = "no use for its argument 2",
      ['rules.optional(rules.keep "A", rules.keep "B")'] = "takes one rule",
    } do
      assert.matches("release.lua:3: [^\n]*" .. message, shop.refusal(shop.rules(rule)))
    end
  end)

  it("works in the drop-in too", function()
    local folder = files.temp_folder()
    local given = programs.rules 'rules.keep "Garden.Shed"'
    assert.equal(0, cli.run({ "illink", "-a", programs.build "Garden", "entrypoint", "-out", folder, given }).code)
    programs.expect(folder .. "/garden.dll", { "Garden.Shed::Store" }, { "Garden.Bed::Rake" })
  end)
end)
