-- The stock policy rules/policies/budget.lua. Copy both files to start a policy of your own; the spec needs no .NET.
local policy = require "pgolua.policy"
local testing = require "pgolua.testing"

local POLICY = "rules/policies/budget.lua"

describe("The budget policy", function()
  local profile = testing.profile {
    ["Shop.Cart::Total()"] = { weight = 500, size = 100 },
    ["Shop.Page::Render()"] = { weight = 900, size = 1000 },
    ["Shop.Log::Write()"] = { weight = 10, size = 50 },
    ["System.String::Trim()"] = { weight = 5 },
  }

  it("goes by weight per byte, and fills what is left with smaller methods", function()
    local budget = policy.load(POLICY, "1k")
    assert.marks_hot(budget, profile, "Shop.Cart::Total()")
    assert.drops(budget, profile, "Shop.Page::Render()")
    assert.marks_hot(budget, profile, "Shop.Log::Write()")
  end)

  it("spends the budget to the byte", function()
    assert.keeps(policy.load(POLICY, "1150"), profile, "Shop.Log::Write()")
    assert.drops(policy.load(POLICY, "1149"), profile, "Shop.Log::Write()")
  end)

  it("prefers what ran first among equals", function()
    local unweighted =
      testing.profile { ["A::Late()"] = { size = 9, order = 2 }, ["B::Early()"] = { size = 9, order = 1 } }
    assert.keeps(policy.load(POLICY, "10"), unweighted, "B::Early()")
    assert.drops(policy.load(POLICY, "10"), unweighted, "A::Late()")
  end)

  it("leaves a method of no known size as it is", function()
    assert.rewrites(policy.load(POLICY, "0"), profile, "System.String::Trim()", { weight = 5 })
  end)

  it("refuses a budget that is no size, and a profile without sizes", function()
    assert.error_matches(function()
      policy.load(POLICY, "1,000")
    end, "give the bytes")
    assert.error_matches(function()
      testing.apply(policy.load(POLICY, "1k"), testing.profile { ["Shop.App::Main()"] = {} })
    end, "no method's size is known")
  end)
end)
