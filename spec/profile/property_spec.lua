-- Counts that are carried through folding are those that the folded program gives. $SEEDS tries other programs.
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local pgo = require "pgolua"
local process = require "support.process"
local tools = require "support.tools"

local CASES = 200
local first_seed, last_seed = (os.getenv "SEEDS" or "1"):match "^(%d+)%-?(%d*)$"

local function record(assembly)
  local path = files.temp_folder() .. "/run.mibc"
  process.check(cli.run { "profile", "record", "--scenario", "run", "--counts", "-o", path, "--", "dotnet", assembly })
  return path
end

describe("Folding random methods #unsanitized", function()
  for seed = tonumber(first_seed), tonumber(last_seed) or tonumber(first_seed) do
    it(("carries their counts to where a new recording finds them (seed %d)"):format(seed), function()
      local input, carried = files.temp_folder() .. "/app.dll", files.temp_folder() .. "/carried.mibc"
      process.check(tools.run { "generate", seed, CASES, input })
      dotnet.write_runtimeconfig(input)
      local output = cli.fold(input, { "--profile", record(input), "--profile-out", carried })
      local module <close> = pgo.open(output)
      local again, same, total = pgo.profile.open(record(output)), 0, 0
      pgo.profile.open(carried):attach(module.program)
      for method in module:methods "Case*::Run" do
        for _, counted in ipairs(again:find(method).blocks) do
          local block = method:block_at(counted.offset)
          assert.equal(counted.count, block.count or counted.count, ("%s %s"):format(method, block))
          same, total = same + (block.count and 1 or 0), total + 1
        end
      end
      assert.is_true(total > CASES and same > 0.8 * total, same .. " of " .. total)
    end)
  end
end)
