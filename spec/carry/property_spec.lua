-- A random program does with carried code what the JIT makes of its new IL. $SEEDS (such as "1-200") tries others.
local carrying = require "carry.carrying"
local crossgen = require "support.crossgen"
local csharp = require "support.csharp"
local random_program = require "carry.random_program"

local first_seed, last_seed = (os.getenv "SEEDS" or "1-3"):match "^(%d+)%-?(%d*)$"

describe("Carrying the code of a random program", function()
  for seed = tonumber(first_seed), tonumber(last_seed) or tonumber(first_seed) do
    it(("changes no result (seed %d)"):format(seed), function()
      local source, rules = random_program(seed)
      local flags = seed % 3 == 0 and { "--verify-type-and-field-layout" } or {}
      local input =
        crossgen.compile(csharp.compile { source = source, debug = seed % 2 == 0 and "portable" }, { flags = flags })
      local untrimmed = carrying.run(input)
      assert.equal(untrimmed, carrying.run(carrying.trim(input).assembly))

      local arguments = { carrying.rules(rules), "--mode", seed % 4 == 2 and "fold" or "full" }
      local carried = carrying.trim(input, arguments)
      local jitted = carrying.run(carrying.trim(input, { arguments, "--native", "none" }).assembly)
      assert.equal(jitted, carrying.run(carried.assembly))
      assert.are_not.equal(untrimmed, jitted, "the rules changed nothing")
      assert.is_true(#carried.bodies > #carrying.bodies(input) / 3, "too little was carried")
    end)
  end
end)
