-- rules.remove_calls and no_effects, and the rules that answer calls. It needs no .NET.
local rules = require "pgolua.rules"
local testing = require "pgolua.testing"
local trim = require "pgolua.trim"

local function program(main, options)
  return testing.module({
    ["interface Shop.ILog"] = { "abstract void Write(string)", "abstract bool IsOn(int)", "abstract int Level()" },
    ["Shop.Log"] = {
      "static Shop.ILog Current",
      "static void At(int, string)",
      "static int Count(string)",
      "static T Get<T>(string, T)",
      "static Shop.Point Place()",
    },
    ["struct Shop.Point"] = { "int X" },
    ["Shop.Cart"] = { "static string Describe()", "static void Pay()", ["static string Name()"] = 'ldstr "cart"; ret' },
    ["Shop.Program"] = { ["static void Main()"] = main .. "\nret" },
  }, options)
end

local function reasons_in(calls)
  local reasons = {}
  for index, call in ipairs(calls) do
    reasons[index] = call.reason
  end
  return reasons
end

describe("rules.remove_calls", function()
  local WRITE = "ldsfld Shop.Log::Current; call Shop.Cart::%s(); callvirt Shop.ILog::Write(string)"

  it("removes a call of an interface's method, with a helper that has no effect", function()
    local trimmed = testing.trim(program(WRITE:format "Name"), rules.remove_calls "Shop.ILog::Write")
    assert.body(trimmed, "Shop.Program::Main", "ret")
    assert.removes(trimmed, "Shop.Cart")
    assert.same({}, trimmed.summary.effects_kept)
  end)

  it("keeps and lists an argument's effect", function()
    local trimmed = testing.trim(program(WRITE:format "Describe"), rules.remove_calls "Shop.ILog::Write")
    assert.body(trimmed, "Shop.Program::Main", "call Shop.Cart::Describe(); pop; ret")
    assert.matches(
      "still have an effect:\n  Shop.Program::Main%(%) at IL_000a .*: call Shop.Cart::Describe%(%)",
      table.concat(trim.summary_lines(trimmed.summary), "\n")
    )
  end)

  it("believes rules.no_effects", function()
    local given = { rules.remove_calls "Shop.ILog::Write", rules.no_effects "Shop.Cart::Describe" }
    local trimmed = testing.trim(program(WRITE:format "Describe"), given)
    assert.body(trimmed, "Shop.Program::Main", "ret")
    assert.same({}, trimmed.summary.warnings)
  end)

  it("keeps the effects that it was to drop, where no symbols show the statement", function()
    local rule = rules.remove_calls("Shop.ILog::Write", { effects = "drop" })
    local trimmed = testing.trim(program(WRITE:format "Describe"), rule)
    assert.matches("Describe%(%); it is not dropped, since no PDB", trimmed.summary.effects_kept[1].reason)
  end)

  it("asks `when` about each call, and says why it could not answer", function()
    local at = "; ldnull; call Shop.Log::At(int, string)\n"
    local app = program("ldc.i4 1" .. at .. "ldc.i4 3" .. at .. "ldnull; call Shop.Log::Count(string)" .. at)
    local function is_low(call)
      return call.caller.name == "Main" and call.args[1] < 2
    end
    local trimmed = testing.trim(app, rules.remove_calls("Shop.Log::At", { when = is_low }))
    assert.matches("IL_0000: ldc.i4.3", trimmed:il "Shop.Program::Main")
    assert.same({ "its argument 1 is not constant" }, reasons_in(trimmed.summary.calls_left))
  end)

  it("removes a call whose result is dropped, and leaves one whose result is used", function()
    local count = "ldnull; call Shop.Log::Count(string);"
    local app = program(count .. "pop\n" .. count .. "call System.Console::WriteLine(int)")
    local trimmed = testing.trim(app, rules.remove_calls "Shop.Log::*")
    assert.body(trimmed, "Shop.Program::Main", count .. "call System.Console::WriteLine(int); ret")
    assert.same({ "its result is used" }, reasons_in(trimmed.summary.calls_left))
  end)

  for _, mode in ipairs { "auto", "fold", "partial", "full" } do
    it("reaches a caller in the mode " .. mode .. ", and so does noop on the framework", function()
      local app = program "call Shop.Cart::Name(); call System.Console::WriteLine(string)"
      for _, rule in ipairs { rules.remove_calls, rules.noop } do
        assert.body(testing.trim(app, rule "System.Console::WriteLine", { mode = mode }), "Shop.Program::Main", "ret")
      end
    end)
  end

  it("refuses what it cannot do", function()
    assert.error_matches(function()
      testing.trim(program "", rules.remove_calls "System.Exception::.ctor")
    end, "it is a constructor")
    for options, message in pairs {
      [{ effect = "drop" }] = 'has no option "effect"',
      [{ effects = true }] = 'needs "keep" or "drop"',
      [{ when = 2 }] = "needs a function for when",
    } do
      assert.error_matches(function()
        rules.remove_calls("Shop.Log::At", options)
      end, message)
    end
  end)
end)

describe("rules.returns", function()
  local IF_SO = "; brfalse done; call Shop.Cart::Pay()\ndone:"

  it("holds for every call of an interface's method", function()
    local app = program("ldsfld Shop.Log::Current; ldc.i4 1; callvirt Shop.ILog::IsOn(int)" .. IF_SO)
    for _, rule in ipairs { rules.returns("Shop.ILog::IsOn", false), rules.noop "Shop.ILog::*" } do
      assert.body(testing.trim(app, rule), "Shop.Program::Main", "ret")
    end
  end)

  it("tells a function the type arguments of a generic method, and its arguments by their types", function()
    local app = program('ldstr "beta"; ldc.i4 0; call Shop.Log::Get<bool>' .. IF_SO)
    local seen
    local trimmed = testing.trim(
      app,
      rules.returns("Shop.Log::Get", function(call)
        seen = { call.type_arguments[1].name, call.type.name, call.caller.name, call.args[1], call.args[2] }
        return call.args[2]
      end)
    )
    assert.same({ "bool", "bool", "Main", "beta", false }, seen)
    assert.body(trimmed, "Shop.Program::Main", "ret")
  end)

  it("leaves a generic method's call whose type the value does not fit", function()
    local app = program 'ldstr "size"; ldc.i4 0; call Shop.Log::Get<int>; pop'
    local summary = testing.trim(app, rules.optional(rules.returns("Shop.Log::Get", true))).summary
    assert.matches("true does not fit int", summary.calls_left[1].reason)
  end)

  it("passes over a wildcard's matches that no constant fits, and lists no call that the function skips", function()
    local app = program(
      "call Shop.Log::Place(); pop; ldnull; call Shop.Log::Count(string)"
        .. IF_SO
        .. ' ldstr "x"; call Shop.Log::Count(string); pop'
    )
    local trimmed = testing.trim(
      app,
      rules.returns("Shop.Log::*", function(call)
        return call.args[1] == rules.null and 0 or rules.skip
      end)
    )
    assert.removes(trimmed, "Shop.Cart")
    assert.calls(trimmed, "Shop.Program::Main", "Shop.Log::Count")
    assert.same({}, trimmed.summary.calls_left)
  end)
end)
