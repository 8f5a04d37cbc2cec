-- The stock rule sets for logs and for feature flags, on the real packages.
local build = require "libraries.logging_service"
local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"

local ANSWERS = { "--assume", "no-plugins", "--assume", "no-framework-names" }

local function run(application)
  local printed, allocated = process.output({ (application:gsub("%.dll$", "")) }):match "^(.*)allocated (%d+)"
  return printed, tonumber(allocated)
end

---In literals and in attributes alike.
local function count_of(text, application)
  return select(2, files.read(application):gsub("%z", ""):gsub(text, ""))
end

local function trim(input, logging, flags)
  local folder = files.temp_folder()
  local features = "rules/feature_management.lua:" .. files.dirname(input) .. "/appsettings.json"
  local summary = cli.json { "trim", input, "-o", folder, "--rules", logging, "--rules", features, flags or {} }
  return folder .. "/app.dll", summary
end

local function reasons_in(calls)
  local reasons = {}
  for index, call in ipairs(calls) do
    reasons[index] = call.reason
  end
  return reasons
end

describe("A service on real loggers and feature flags", function()
  for _, configuration in ipairs { "Debug", "Release" } do
    it(("ships no debug log and no disabled feature, from a %s build"):format(configuration), function()
      local input = build(configuration)
      local printed, allocated = run(input)
      assert.matches("warning 7\n.*new checkout always; no banner; next 1313\n", printed)
      assert.is_true(allocated > 1000 and count_of("DEBUG:", input) > 30 and count_of("OFF:", input) == 4)

      local output, summary = trim(input, "rules/strip_logging.lua", ANSWERS)
      assert.same({ printed, 0 }, { run(output) })
      assert.same({ 0, 0 }, { count_of("DEBUG:", output), count_of("OFF:", output) })
      local by_variable, varies = "its argument 1 is not constant", 'the flag "Always" has filters or variants'
      assert.same({ by_variable, by_variable, varies }, reasons_in(summary.calls_left))
      local next, take = "stfld Service::Next", "call Service::Take()"
      assert.same({ next, take, next, next }, reasons_in(summary.effects_kept))
    end)
  end

  it("takes a level, and can drop the arguments' effects", function()
    local input = build("Release", "TRACE;LOG4NET")
    local output = trim(input, "rules/strip_logging.lua:Error,drop-effects", { "--mode", "partial" })
    assert.equal("at any level an error\nnew checkout always; no banner; next 0\n", (run(output)))
    assert.equal(0, count_of("DEBUG:", output))
  end)
end)
