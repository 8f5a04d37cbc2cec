-- The stock policy rules/policies/startup.lua. Copy both files to start a policy of your own; the spec needs no .NET.
local policy = require "pgolua.policy"
local testing = require "pgolua.testing"

local POLICY = "rules/policies/startup.lua"

describe("The startup policy", function()
  local profile = testing.profile {
    ["Shop.App::Main()"] = { "startup", "admin" },
    ["Shop.App::Greet()"] = { "startup", weight = 7 },
    ["Shop.App::Recover()"] = { "startup", flags = 0x9 }, -- IBC's "run never"
    ["Shop.Admin::Audit()"] = { "admin", weight = 900 },
  }

  it("marks what ran at startup hot, wherever else it ran", function()
    assert.marks_hot(policy.load(POLICY), profile, "Shop.App::Main()")
    assert.marks_hot(policy.load(POLICY), profile, "Shop.App::Greet()")
  end)

  it("drops the rest, however heavy", function()
    assert.drops(policy.load(POLICY), profile, "Shop.Admin::Audit()")
    assert.drops(policy.load(POLICY), profile, "Shop.App::Recover()")
  end)

  it("takes a scenario of another name", function()
    assert.keeps(policy.load(POLICY, "admin"), profile, "Shop.Admin::Audit()")
    assert.drops(policy.load(POLICY, "admin"), profile, "Shop.App::Greet()")
  end)
end)
