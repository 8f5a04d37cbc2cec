-- The stock rule set rules/smallest.lua. Copy both files to start a set of your own; the spec needs no .NET.
local testing = require "pgolua.testing"

local RULES = "rules/smallest.lua"
local EVENTS = "System.Diagnostics.Tracing.EventSource.IsSupported"

local function shop(options)
  options.switches = { [EVENTS] = "Shop.Events::get_IsSupported()" }
  options.files = { ["createdump"] = "native code", ["libclrjit.so"] = "native code" }
  return testing.module({
    ["Shop.Events"] = { "static bool get_IsSupported()", "static void Write(string)" },
    ["Shop.Program"] = {
      ["static void Main()"] = [[
          call Shop.Events::get_IsSupported()
          brfalse done
          ldstr "started"
          call Shop.Events::Write(string)
        done:
          ret
      ]],
    },
  }, options)
end

describe("The smallest rule set", function()
  it("removes the code behind a switch that trimming alone leaves on", function()
    assert.keeps(testing.trim(shop {}), "Shop.Events::Write")
    assert.removes(testing.trim(shop {}, RULES), "Shop.Events::Write")
  end)

  it("writes its switches into the runtimeconfig, and says what each costs", function()
    local trimmed = testing.trim(shop {}, RULES)
    assert.is_false(trimmed.switches[EVENTS])
    assert.is_true(trimmed.switches["System.Globalization.Invariant"])
    for _, switch in ipairs(trimmed.summary.switches) do
      assert.is_string(switch.cost, switch.name)
    end
  end)

  it("gives way to the application and to --feature", function()
    assert.keeps(testing.trim(shop { config = { [EVENTS] = true } }, RULES), "Shop.Events::Write")
    assert.keeps(testing.trim(shop {}, RULES, { features = { [EVENTS] = true } }), "Shop.Events::Write")
  end)

  it("leaves out the runtime's optional native files, and no others", function()
    local trimmed = testing.trim(shop { self_contained = true }, RULES)
    assert.is_nil(trimmed.files["createdump"])
    assert.is_true(trimmed.files["libclrjit.so"])
  end)
end)
