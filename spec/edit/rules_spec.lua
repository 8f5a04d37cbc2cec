local cli = require "support.cli"
local crossgen = require "support.crossgen"
local dotnet = require "support.dotnet"
local files = require "support.files"
local holds_literal = require("support.expectations").holds_literal
local programs = require "trim.programs"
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
      local folder = files.temp_folder()
      local arguments = { "trim", till.application(), "-o", folder, "--mode", mode, shop.rules(RULES) }
      -- No folder can be made under a file, even by root.
      local summary = cli.json(arguments, { env = { TMPDIR = files.temp_file("plain", "") .. "/tmp" } })
      tools.verify(folder)
      local expected = "spare\nfake fake line 38\nmade\nwrapped shelf 4 x 6\nTill.Proxy\nRow3\n"
      assert.equal(expected, dotnet.run(folder .. "/till.dll"))
      assert.is_false(holds_literal(folder .. "/till.dll", "open for business"))
      assert.equal(mode ~= "full", holds_literal(folder .. "/store.dll", "real time "))
      assert.same({ "redirect Store.Clock::Now()", 2 }, { summary.causes[3].name, summary.causes[3].methods_changed })
    end)
  end

  local function trim(application, text, flags)
    local folder = files.temp_folder()
    return folder, cli.json { "trim", application, "-o", folder, shop.rules(text), flags }
  end

  it("count each method that they change once, from its size in the input", function()
    local _, summary = trim(
      till.application(),
      [[
      rules.body("Till.Program::Extra", "call Store.Clock::Now(); pop; ldc.i4.0; brfalse end; nop; nop; end: ret"),
      rules.redirect("Store.Clock::Now()", "Till.Fakes::Now"),
    ]],
      { "--mode", "fold", "--no-infer", "--verbose" }
    )
    local by_name = {}
    for _, method in ipairs(summary.methods) do
      by_name[method.name] = method
    end
    local extra, stamp = by_name["Till.Program::Extra()"], by_name["Store.Clock::Stamp()"]
    assert.same({ 2, 7 }, { extra.il_bytes_before, extra.il_bytes_after })
    assert.same({ "redirect Store.Clock::Now()" }, stamp.causes)
    assert.same({ 1, 3 }, { summary.causes[1].methods_changed, summary.causes[2].methods_changed })
    assert.equal(#summary.methods, summary.methods_changed)
  end)

  it("are seen by each pass of a job", function()
    local edit = rules.body("Till.Program::Extra", "call Till.Fakes::Spare(); ret")
    local result <close> =
      require("pgolua.trim").run { inputs = { till.application() }, rules = { edit }, mode = "full" }
    local why = table.concat(require("pgolua.trim").why_lines(result:why "Till.Fakes::Spare"), "\n")
    assert.matches("Till.Program::Extra", why, 1, true)
  end)

  it("make every block of a replaced body dead for inspect", function()
    local flags = shop.rules 'rules.body("Till.Program::IsOpen()", "ldc.i4.0; ret")'
    local listing = cli.json { "inspect", till.application(), "--method", "Till.Program::*", "--blocks", flags }
    local dead = {}
    for _, method in ipairs(listing.methods) do
      dead[method.name] = method.blocks[1].dead
    end
    assert.same({ true, false }, { dead["Till.Program::IsOpen()"], dead["Till.Program::Extra()"] })
  end)

  it("give a new body no lines, even once it is folded", function()
    local folder = trim(
      till.application(),
      [[rules.body("Till.Program::Extra", [=[
      ldc.i4.0; brfalse end; nop
      end: call Till.Program::Line(); call System.Console::WriteLine(int); ret
    ]=])]],
      { "--mode", "fold" }
    )
    assert.equal("0\n" .. till.OUTPUT, dotnet.run(folder .. "/till.dll"))
  end)

  it("show a new body to reflection analysis, whose warnings cite no line of the old one", function()
    local rule = [[rules.body("Till.Program::Extra", [=[
      ldstr "Till.Receipt"; call System.Type::GetType(string); call System.Console::WriteLine(object)
      call System.Console::ReadLine(); dup; brfalse end; call System.Type::GetType(string)
      end: pop; ret
    ]=])]]
    local folder = files.temp_folder()
    local result = cli.run { "trim", till.application(), "-o", folder, "--mode", "full", shop.rules(rule) }
    assert.matches("IL2057", result.stderr)
    assert.falsy(result.stderr:find("Till.cs", 1, true))
    assert.equal("Till.Receipt\n" .. till.OUTPUT, dotnet.run(folder .. "/till.dll"))
  end)

  it("drop the native code of an image that was compiled with an edited one #unsanitized", function()
    local application = programs.with_tools "Tools.Hose.Coil();"
    local rule = [[rules.body("Tools.Hose::Coil", 'ldstr "flood"; call System.Console::WriteLine(string); ret')]]
    local folder, summary =
      trim(crossgen.compile(application, { bubble = true }), rule, { "--mode", "fold", "--no-infer" })
    assert.same({ "app.dll", "tools" }, { summary.files[1].path, summary.files[1].follows })
    assert.same({ "tools.dll", true }, { summary.files[3].path, summary.files[3].native_bytes_dropped > 0 })
    assert.equal("flood\n", dotnet.run(folder .. "/app.dll"))
  end)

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
