-- What the summary says of rules that changed nothing, and of the calls that rules left. It needs no .NET.
local rules = require "pgolua.rules"
local testing = require "pgolua.testing"
local trim = require "pgolua.trim"

local app = testing.module({
  ["Shop.NoteAttribute : System.Attribute"] = { ["void .ctor()"] = "ret" },
  ["Shop.Log"] = { "static void Write()", "static void Unused()", "static bool IsOn(int)", "static int Level" },
  ["Shop.Program"] = {
    ["static void Main()"] = [[
        ldsfld Shop.Log::Level
        call Shop.Log::IsOn(int)
        brfalse done
        call Shop.Log::Write()
      done:
        ret
    ]],
  },
}, { resources = { ["terms.txt"] = "as is" } })

local function text_of(summary)
  return table.concat(trim.summary_lines(summary), "\n")
end

local function undecided() end

describe("A rule that changes nothing", function()
  for _, case in ipairs {
    { "the trimmed program does not use what it matches", rules.noop "Shop.Log::Unused" },
    { "the rule at .*idle_spec.lua:%d+ comes first", rules.noop "Shop.Log::Write", rules.throws "Shop.Log::Write" },
    { "it left every call, the first since %a", rules.returns("Shop.Log::IsOn", undecided) },
    { "what it matches does not ship", rules.noop "System.Exception::.ctor(string)" },
    { "it applies to no code that stays", rules.body("Shop.Log::Write", undecided) },
    { "the trimmed program does not use", rules.redirect("Shop.Log::Unused", "Shop.Log::Write") },
    { "the trimmed program does not use", rules.remove_attribute "Shop.NoteAttribute" },
    { "it matches nothing", rules.define("mute", { subject = "a word", substitute = undecided }) "all" },
  } do
    it(("is reported for %s: %s"):format(case[#case].kind, case[1]), function()
      local summary = testing.trim(app, { table.unpack(case, 2) }).summary
      assert.same({ 1, 1 }, { #summary.idle_rules, #summary.warnings })
      assert.matches(case[1], summary.idle_rules[1].reason)
      assert.matches(
        "idle_spec.lua:%d+: " .. case[#case].kind .. " .* changed nothing: " .. case[1],
        summary.warnings[1]
      )
      assert.matches("Rules that changed nothing:\n  " .. case[#case].kind, text_of(summary))
    end)
  end

  it("draws no warning if it is optional", function()
    local summary = testing.trim(
      app,
      { rules.optional(rules.noop "Shop.Gone::*"), rules.optional(rules.remove_attribute "Gone") }
    ).summary
    assert.same({}, summary.warnings)
    assert.same({ true, "it matches nothing" }, { summary.idle_rules[2].optional, summary.idle_rules[2].reason })
  end)

  it("is none whose value only counts together with another rule's", function()
    local either = testing.module {
      ["Shop.Log"] = {
        "static bool A()",
        "static bool B()",
        "static bool C()",
        ["static bool Either()"] = "call Shop.Log::A(); call Shop.Log::B(); or; ret",
        ["static void Main()"] = "call Shop.Log::Either(); call System.Console::WriteLine(int); ret",
      },
    }
    local list =
      { rules.returns("Shop.Log::A", false), rules.returns("Shop.Log::B", false), rules.returns("Shop.Log::C", false) }
    local idle = testing.trim(either, list).summary.idle_rules
    assert.same({ 1, "returns Shop.Log::C" }, { #idle, idle[1].name })
  end)

  it("is none that changes the output, keeps something or sets a switch", function()
    for _, rule in ipairs {
      rules.noop "Shop.Log::Write",
      rules.field("Shop.Log::Level", 1),
      rules.returns("Shop.Log::IsOn", false),
      rules.body("Shop.Log::Write", "ret"),
      rules.body("Shop.Log::IsOn", "ldc.i4.0; ret"),
      rules.redirect("Shop.Log::Write", "Shop.Log::Unused"),
      rules.remove_resource "terms.txt",
      rules.keep "Shop.Program::Main",
      rules.prefer("Shop.Unknown", true),
      rules.leave_out "createdump",
    } do
      for _, mode in ipairs { "auto", "fold", "full" } do
        assert.same({}, testing.trim(app, rule, { mode = mode }).summary.idle_rules, rule.kind .. " in " .. mode)
      end
    end
  end)
end)

describe("The summary", function()
  it("says why each call was left", function()
    local summary = testing.trim(app, rules.returns("Shop.Log::IsOn", undecided)).summary
    local call = summary.calls_left[1]
    assert.matches("%a", call.reason)
    local line = ("Calls that rules left:\n  Shop.Program::Main() at IL_0005 (%s): %s"):format(call.rule, call.reason)
    assert.matches(line, text_of(summary), 1, true)
  end)

  it("counts calls beside blocks, and methods that were only edited", function()
    assert.matches(
      "1 block, 1 call in 1 method +returns",
      text_of(testing.trim(app, rules.returns("Shop.Log::IsOn", false)).summary)
    )
    assert.matches("1 method changed +body", text_of(testing.trim(app, rules.body("Shop.Log::Write", "ret")).summary))
  end)
end)
