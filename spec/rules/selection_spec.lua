-- Choosing what a rule applies to by a predicate, an attribute or a base type. It needs no .NET.
local define = require "pgolua.rules.define"
local rules = require "pgolua.rules"
local testing = require "pgolua.testing"

local app = testing.module({
  ["Shop.DebugOnlyAttribute : System.Attribute"] = { ["void .ctor()"] = "ret" },
  ["interface Shop.IJob"] = { "abstract virtual void Run()" },
  ["Shop.Job : Shop.IJob"] = { "virtual void Run()", "static int Count" },
  ["Shop.Backup : Shop.Job"] = { "virtual void Run()" },
  ["Shop.Log"] = { "static void Dump()", "static void Write()", "static bool get_IsOn()" },
  ["Shop.Program"] = { ["static void Main()"] = "call Shop.Log::Dump(); call Shop.Log::Write(); ret" },
}, {
  edit = function(editor)
    editor:find("Shop.Log::Dump"):add_attribute "Shop.DebugOnlyAttribute"
    editor:find("Shop.Backup"):add_attribute "Shop.DebugOnlyAttribute"
    editor:find("Shop.Log"):add_property("IsOn"):add_attribute "Shop.DebugOnlyAttribute"
  end,
})

---What a kind of rule of the user's own finds.
local function found(selection, subject, kind)
  local names = {}
  local function roots(_, context)
    for _, item in ipairs(context:find(kind)) do
      names[#names + 1] = tostring(item)
    end
  end
  testing.trim(app, rules.define("look", { subject = subject, roots = roots })(selection))
  table.sort(names)
  return names
end

local function named(name)
  return function(item)
    return item.name:find(name)
  end
end

describe("A selector's conditions", function()
  for selector, expected in pairs {
    ["*::*{has Shop.DebugOnly}"] = { "Shop.Log::Dump()", "Shop.Log::IsOn", "Shop.Log::get_IsOn()" },
    ["Shop.Log::D*() { has [app]Shop.Debug*Attribute }"] = { "Shop.Log::Dump()" },
    ["*{has Shop.DebugOnlyAttribute}::*"] = { "Shop.Backup::Run()" },
    ["*{is Shop.IJob}"] = { "Shop.Backup", "Shop.IJob", "Shop.Job" },
    ["*{is Shop.Job}::Run()"] = { "Shop.Backup::Run()", "Shop.Job::Run()" },
    ["*{is System.Attribute}"] = { "Shop.DebugOnlyAttribute" },
    ["Shop.*{is Shop.IJob, has Shop.DebugOnly}"] = { "Shop.Backup" },
  } do
    it("are met in " .. selector, function()
      assert.same(expected, found(selector))
    end)
  end

  it("pass over a method that has no body", function()
    local trimmed = testing.trim(app, rules.noop "*{is Shop.IJob}::Run", { mode = "fold" })
    assert.body(trimmed, "Shop.Backup::Run", "ret")
    assert.keeps(trimmed, "*::*{has Shop.DebugOnly}")
  end)

  for selector, problem in pairs {
    ["*::*{has Shop.DebugOnlyAtribute}"] = 'no type matches "Shop.DebugOnlyAtribute"; did you mean',
    ["*{is Shop.Log}::Run"] = "no method meets the conditions",
    ["*::*{is Shop.Job}"] = "column 6",
  } do
    it("say what is wrong with " .. selector, function()
      assert.matches("selection_spec.lua:%d+: .*" .. problem, select(2, pcall(found, selector)))
    end)
  end
end)

describe("A predicate", function()
  it("stands for a selector in a stock rule", function()
    local trimmed = testing.trim(app, { rules.noop(named "^Dump"), rules.keep(named "^Backup") }, { mode = "full" })
    assert.does_not.calls(trimmed, "Shop.Program::Main", "Shop.Log::Dump")
    assert.keeps(trimmed, "Shop.Backup::Run")
    assert.equal("noop by a predicate", trimmed.summary.causes[1].name)
  end)

  it("is asked about what its kind of rule takes", function()
    assert.same({ "Shop.Backup", "Shop.Job::Count" }, found(named "^[BC][ao]"))
    assert.same({ "Shop.Backup" }, found(named "^[BC][ao]", "types"))
    assert.same({ "Shop.Job::Count" }, found(named "^[BC][ao]", "members"))
    assert.same({ "Shop.Log::get_IsOn()" }, found(named "IsOn", "members", "method"))
  end)

  it("sees only what ships, unless a selector leads it further", function()
    assert.same({ "Shop.Log::Write()" }, found(named "^Write"))
    local of_numbers = rules.select("System.Console::*", function(method)
      return method.parameters[1].type.name == "int"
    end)
    assert.same({ "[System.Private.CoreLib]System.Console::WriteLine(int)" }, found(of_numbers))
  end)

  it("that accepts nothing, or fails, is an error with its line", function()
    local _, problem = pcall(testing.trim, app, { rules.noop(named "Missing") })
    assert.matches("selection_spec.lua:%d+: the predicate accepts no method", problem)
    _, problem = pcall(testing.trim, app, { rules.noop(named(nil)) })
    assert.matches("selection_spec.lua:%d+: bad argument", problem)
  end)

  it("is wild, as a condition is", function()
    for _, selection in ipairs { named "A", "A{is B}::C", "A::B{has C}", rules.select("A::B", named "B") } do
      assert.is_true(define.selector_of(rules.noop(selection)):is_wild())
    end
    assert.is_false(define.selector_of(rules.noop "A::B"):is_wild())
  end)
end)
