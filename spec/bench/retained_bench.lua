-- How near retained sizes are to what a stub really saves.
local Published = require "support.published"
local nuget = require "support.nuget"
local rules = require "pgolua.rules"
local trim = require "pgolua.trim"

local SAMPLES, LEAST_RETAINED = 20, 50000

---Stubs methods from all over the ranking, more of them from its top, and trims again for each.
local function check_stubs(program, title, mode, given)
  local function run(stub)
    local answers = { "no-plugins", "no-framework-names" }
    return trim.run { inputs = { program }, mode = mode, assume = answers, rules = { given or {}, stub } }
  end
  local result <close> = run()
  local report, methods, errors, rank = result:retained(), {}, {}, 0
  for _, item in ipairs(report.items) do
    methods[#methods + 1] = item.kind == "method" and item.retained_bytes >= LEAST_RETAINED and item or nil
  end
  local near = 0
  for sample = 1, math.min(SAMPLES, #methods) do
    rank = math.min(math.max(rank + 1, math.floor((#methods) ^ (sample / SAMPLES))), #methods)
    local stubbed <close> = run(rules.throws(methods[rank].name))
    local saved = report.bytes - stubbed.summary.bytes_after
    errors[sample] = math.abs(methods[rank].retained_bytes - saved) / math.max(saved, 1)
    near = near + (errors[sample] <= 0.2 and 1 or 0)
  end
  table.sort(errors)
  local line = "  %-36s %2d of %d within a fifth; median error %.1f%%, worst %.0f%%"
  print(
    line:format(("%s, %s"):format(title, mode), near, #errors, 100 * errors[#errors // 2 + 1], 100 * errors[#errors])
  )
end

print(("\nRetained sizes of %d bytes or more, beside what a stub saves"):format(LEAST_RETAINED))
local ilspycmd = nuget.download("ilspycmd", "11.0.0.9375") .. "/tools/net10.0/any/ilspycmd.dll"
check_stubs(ilspycmd, "ilspycmd", "full", rules.keep "ICSharpCode.ILSpyCmd.ILSpyCmdProgram")
check_stubs(Published.plain "compiler", "the C# compiler", "full")
check_stubs(Published.plain "web", "an ASP.NET minimal API", "full")
check_stubs(Published.plain "web", "an ASP.NET minimal API", "auto")
