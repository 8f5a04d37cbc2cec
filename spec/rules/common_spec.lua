-- The stock policy rules/policies/common.lua. Copy both files to start a policy of your own; the spec needs no .NET.
local policy = require "pgolua.policy"
local testing = require "pgolua.testing"

local common = policy.load "rules/policies/common.lua"

describe("The common policy", function()
  local methods = {
    ["Shop.App::Main()"] = { "startup", "checkout", "admin" },
    ["Shop.Cart::Total()"] = { "startup", "checkout" },
  }

  it("marks what ran in every scenario hot, and drops what one of them missed", function()
    assert.marks_hot(common, testing.profile(methods), "Shop.App::Main()")
    assert.drops(common, testing.profile(methods), "Shop.Cart::Total()")
  end)

  it("counts a scenario in which none of the methods ran", function()
    assert.drops(common, testing.profile(methods, { scenarios = { "idle" } }), "Shop.App::Main()")
  end)

  it("refuses a profile without scenarios", function()
    assert.error_matches(function()
      testing.apply(common, testing.profile { ["Shop.App::Main()"] = {} })
    end, "no scenarios")
  end)
end)
