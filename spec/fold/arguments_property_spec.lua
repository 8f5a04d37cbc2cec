-- Removed calls with random arguments keep their effects, and nothing else. $SEEDS (such as "1-50") tries more.
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local generate = require "fold.random_arguments"

local CASES = 60
local first_seed, last_seed = (os.getenv "SEEDS" or "1"):match "^(%d+)%-?(%d*)$"

local function run(application)
  local effects, allocated = dotnet.run(application):match "^(.*)allocated (%d+)$"
  return effects, tonumber(allocated)
end

local function without_logs(input, effects)
  local rule = ('return require("pgolua.rules").remove_calls("Log::*", { effects = "%s" })'):format(effects)
  local folder = files.temp_folder()
  cli.json { "trim", input, "-o", folder, "--rules", files.temp_file("rules.lua", rule) }
  return folder .. "/app.dll"
end

local function texts_in(application)
  local texts = {}
  for text in files.read(application):gsub("%z", ""):gmatch "LOG:%d+" do
    texts[#texts + 1] = text
  end
  return texts
end

describe("Removing calls with random arguments", function()
  for seed = tonumber(first_seed), tonumber(last_seed) or tonumber(first_seed) do
    for _, configuration in ipairs { "Debug", "Release" } do
      local source = generate(seed, CASES)
      local function compile(text, flags)
        return csharp.compile { source = text, configuration = configuration, flags = flags }
      end

      it(("keeps each effect, and no text or allocation (seed %d, %s)"):format(seed, configuration), function()
        local input = compile(source, { "-define:LOGS" })
        local effects, allocated = run(input)
        assert.is_true(allocated > 0 and #texts_in(input) > CASES)
        local output = without_logs(input, "keep")
        assert.same({ effects, 0 }, { run(output) })
        assert.same({}, texts_in(output))
      end)

      it(("drops the effects as [Conditional] does (seed %d, %s)"):format(seed, configuration), function()
        local plain = source:gsub("%(await Later(%b())%)", "Tick%1")
        assert.same({ run(compile(plain)) }, { run(without_logs(compile(plain, { "-define:LOGS" }), "drop")) })
      end)
    end
  end
end)
