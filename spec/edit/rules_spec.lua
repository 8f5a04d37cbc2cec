local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local holds_literal = require("support.expectations").holds_literal
local rules = require "pgolua.rules"
local shop = require "api.shop"
local testing = require "pgolua.testing"
local till = require "edit.till"
local tools = require "support.tools"

local RULES = [[
  rules.body("Till.Program::IsOpen()", "ldc.i4.0; ret"),
  rules.body("Till.Program::Extra", function(method) return "call Till.Fakes::Spare(); ret" end),
  rules.redirect("Store.Clock::Now()", "Till.Fakes::Now"),
  rules.redirect("Store.Shelf<T>::Describe", "Till.Fakes::Describe"),
  rules.redirect("Store.Coin::Doubled", "Till.Fakes::*"),
  rules.redirect("Store.Shelf<T>::.ctor", "Till.Fakes::Make"),
]]

describe("rules.body and rules.redirect", function()
  for _, mode in ipairs { "fold", "partial", "full" } do
    local tag = mode == "full" and "" or " #unsanitized"
    it("change what the program does, and then what is folded and kept, in " .. mode .. " mode" .. tag, function()
      local folder, scratch = files.temp_folder(), files.temp_folder()
      local arguments = { "trim", till.application(), "-o", folder, "--mode", mode, shop.rules(RULES) }
      local summary = cli.json(arguments, { env = { TMPDIR = scratch } })
      tools.verify(folder)
      local expected = "spare\nfake fake line 38\nmade\nwrapped shelf 4 x 6\nTill.Proxy\nRow3\n"
      assert.equal(expected, dotnet.run(folder .. "/till.dll"))
      assert.is_false(holds_literal(folder .. "/till.dll", "open for business"))
      assert.equal(mode ~= "full", holds_literal(folder .. "/store.dll", "real time "))
      assert.same({ "redirect Store.Clock::Now()", 2 }, { summary.causes[3].name, summary.causes[3].methods_changed })
      assert.same({}, files.list(scratch))
    end)
  end

  for rule, complaint in pairs {
    ['rules.body("Till.Program::Extra", "nop\\npop")'] = "Till.Program::Extra(), IL line 2 (pop): the stack holds",
    ['rules.body("System.Console::Beep()", "ret")'] = "does not ship",
    ['rules.redirect("Store.Clock::Now", "Till.Fakes::Spare")'] = "it is ():string, but Till.Fakes::Spare() is ():void",
    ['rules.redirect("Store.Clock::Now", "Till.Fakes::Hidden")'] = "Till.Fakes::Hidden() is not accessible from there",
    ['rules.redirect("Store.Clock::Now", "Till.Fakes::Noww")'] = 'did you mean "Till.Fakes::Now()"',
    ['rules.redirect("Store.Clock::Now")'] = "rules.redirect needs a selector",
  } do
    it("refuse " .. rule, function()
      local message = shop.refusal(shop.rules(rule), till.application())
      assert.matches("release.lua:3: ", message, 1, true)
      assert.matches(complaint, message, 1, true)
    end)
  end

  local function module(main)
    return testing.module {
      ["Base"] = { "void .ctor()", "virtual void Go()", "static void A()", "static void B()", "static void To(Base)" },
      ["Derived : Base"] = { ["override void Go()"] = "ldarg this; call Base::Go(); ret" },
      ["Program"] = { ["static void Main()"] = main },
    }
  end

  it("can swap two methods", function()
    local swap = { rules.redirect("Base::A", "Base::B"), rules.redirect("Base::B", "Base::A") }
    local trimmed = testing.trim(module "call Base::A(); call Base::B(); ret", swap)
    assert.body(trimmed, "Program::Main", "call Base::B(); call Base::A(); ret")
  end)

  it("leave an override's call of its base alone, and refuse a call that they cannot change", function()
    local rule = rules.redirect("Base::Go", "Base::To")
    local trimmed = testing.trim(module "newobj Base::.ctor(); callvirt Base::Go(); ret", rule, { mode = "fold" })
    assert.calls(trimmed, "Program::Main", "Base::To")
    assert.calls(trimmed, "Derived::Go", "Base::Go")
    assert.error_matches(function()
      testing.trim(module "ldnull; ldvirtftn Base::Go(); pop; ret", rule)
    end, "in %[app%]Program::Main%(%) at IL_0001, the ldvirtftn")
  end)
end)

describe("The assertions of pgolua.testing", function()
  local trimmed = testing.trim(testing.module {
    Program = { ["static void Main()"] = "call Program::Used(); ret", "static void Used()", "static void Idle()" },
  })

  local function failure(assertion, ...)
    local holds, problem = pcall(assertion, trimmed, ...)
    assert.is_false(holds)
    return type(problem) == "table" and problem.message or problem
  end

  it("say what they found", function()
    assert.matches(
      'Expected "Program::*" stays.\nRemoved: Program::Idle()',
      failure(assert.keeps, "Program::*"),
      1,
      true
    )
    assert.matches("Still there: Program::Used()", failure(assert.removes, "Program::Used"), 1, true)
    assert.matches("IL_0000: call Program::Used()", failure(assert.calls, "Program::Main", "Program::Idle"), 1, true)
    assert.matches("IL_0005: ret", failure(assert.body, "Program::Main", "ret"), 1, true)
  end)

  it("do not let a misspelt name pass as removed", function()
    assert.matches('did you mean "Program::Idle()"', failure(assert.removes, "Program::Idel"), 1, true)
  end)
end)
