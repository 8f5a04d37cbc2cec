-- The stock policy rules/policies/any_of.lua. Copy both files to start a policy of your own; the spec needs no .NET.
local policy = require "pgolua.policy"
local testing = require "pgolua.testing"

local POLICY = "rules/policies/any_of.lua"

describe("The any_of policy", function()
  local profile = testing.profile {
    ["Shop.App::Greet()"] = { "startup" },
    ["Shop.Cart::Total()"] = { "checkout", "admin" },
    ["Shop.Admin::Audit()"] = { "admin" },
  }

  it("marks what ran in one of the scenarios hot, and drops the rest", function()
    local customers = policy.load(POLICY, "startup", "checkout")
    assert.marks_hot(customers, profile, "Shop.App::Greet()")
    assert.marks_hot(customers, profile, "Shop.Cart::Total()")
    assert.drops(customers, profile, "Shop.Admin::Audit()")
  end)

  it("refuses a scenario that the profile lacks", function()
    assert.error_matches(function()
      testing.apply(policy.load(POLICY, "startup", "chekout"), profile)
    end, 'no scenario "chekout"; did you mean "checkout"')
  end)

  it("needs at least one scenario", function()
    assert.error_matches(function()
      policy.load(POLICY)
    end, "name the scenarios")
  end)
end)
