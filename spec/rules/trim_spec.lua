-- What `pgolua trim` does with no rule file. Copy this file to start a spec of your own; it needs no .NET.
local rules = require "pgolua.rules"
local testing = require "pgolua.testing"

local HOOKS = "System.StartupHookProvider.IsSupported"

local function shop(options)
  options.switches = { [HOOKS] = "Shop.Hooks::get_IsSupported()" }
  return testing.module({
    ["Shop.Hooks"] = { "static bool get_IsSupported()", "static void Run()" },
    ["Shop.Build"] = { ["static bool IsDebug()"] = "ldc.i4.0; ret", "static void Dump()" },
    ["Shop.Plugin"] = { "static void Load()" },
    ["Shop.Program"] = {
      ["static void Main()"] = [[
          call Shop.Build::IsDebug()
          brfalse hooks
          call Shop.Build::Dump()
        hooks:
          call Shop.Hooks::get_IsSupported()
          brfalse done
          call Shop.Hooks::Run()
        done:
          ret
      ]],
    },
  }, options)
end

describe("Trimming by default", function()
  it("removes a branch that the program's own constants rule out, and what only it used", function()
    local trimmed = testing.trim(shop {})
    assert.does_not.calls(trimmed, "Shop.Program::Main", "Shop.Build::Dump")
    assert.removes(trimmed, "Shop.Build::Dump")
  end)

  it("removes what nothing uses, unless a rule keeps it", function()
    assert.removes(testing.trim(shop {}), "Shop.Plugin")
    assert.keeps(testing.trim(shop {}, rules.keep "Shop.Plugin"), "Shop.Plugin::Load")
  end)

  it("keeps every member in fold mode", function()
    assert.keeps(testing.trim(shop {}, {}, { mode = "fold" }), "Shop.*::*")
  end)

  it("leaves a switch alone while nothing sets it", function()
    assert.calls(testing.trim(shop {}), "Shop.Program::Main", "Shop.Hooks::Run")
  end)

  it("gives a self-contained application PublishTrimmed's switches", function()
    local trimmed = testing.trim(shop { self_contained = true })
    assert.body(trimmed, "Shop.Program::Main", "ret")
    assert.is_false(trimmed.switches[HOOKS])
  end)

  it("lets the application's own setting stand", function()
    assert.keeps(testing.trim(shop { self_contained = true, config = { [HOOKS] = true } }), "Shop.Hooks::Run")
  end)

  it("keeps a library's public surface", function()
    local library = testing.module { ["Shop.Cart"] = { "void Add(int)", "private void Audit()" } }
    assert.keeps(testing.trim(library), "Shop.Cart::Add")
    assert.removes(testing.trim(library), "Shop.Cart::Audit")
  end)
end)
