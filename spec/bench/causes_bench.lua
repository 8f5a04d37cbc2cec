-- What it costs to ask why a program is big, in trims of the same program; and how true retained sizes are.
local Published = require "support.published"
local cli = require "support.cli"
local files = require "support.files"
local measure = require "bench.measure"
local nuget = require "support.nuget"
local rules = require "pgolua.rules"
local trim = require "pgolua.trim"

local FOUR_TRIMS, WHAT_IF_SECONDS = { at_most = 4 }, 5
local SAMPLES, LEAST_RETAINED = 20, 50000

---Rules that keep what stays anyway, so that the trim has the same work to do after it has matched them.
local function rule_files(program)
  local result <close> = trim.run { inputs = { program } }
  local methods, exact, wild = {}, {}, {}
  for method in result.program:methods "*::*" do
    methods[#methods + 1] = result:keeps(method) and method or nil
  end
  for index = 1, 10000 do
    exact[index] = ("rules.keep %q"):format(tostring(methods[index * #methods // 10000]))
  end
  local shapes = { "TYPE*::METHOD", "*.NAME::METHOD*", "SPACE.*::METHOD", "*NAME*::*METHOD" }
  local plain = {}
  for _, method in ipairs(methods) do
    local is_plain = method.name:find "^%u%a%a%a%a%a%a%a%a+$" and method.declaring_type.full_name:find "^[%w.]+%.%w+$"
    plain[#plain + 1] = is_plain and not method.is_virtual and method or nil
  end
  for index = 1, 1000 do
    local method = plain[index * #plain // 1000]
    local type = method.declaring_type
    local parts = { TYPE = type.full_name, NAME = type.name, SPACE = type.namespace, METHOD = method.name }
    wild[index] = ("rules.keep %q"):format((shapes[index % #shapes + 1]:gsub("%u+", parts)))
  end
  local start = 'local rules = require "pgolua.rules"\nreturn {\n'
  return files.temp_file("exact.lua", start .. table.concat(exact, ",\n") .. "}"),
    files.temp_file("wild.lua", start .. table.concat(wild, ",\n") .. "}")
end

local function time_questions(program, title)
  print(("\nAsk about %s, self-contained, in the default mode"):format(title))
  local output, command = files.temp_folder(), { cli.binary, "trim", program }
  local once = measure.median({ command, "-o", output }, output)
  measure.print_cost("a trim", once)
  local exact, wild = rule_files(program)
  for _, question in ipairs {
    { "--why System.Linq", { "--why", "[System.Linq]*::*" }, FOUR_TRIMS },
    { "--why System.Text.Json", { "--why", "[System.Text.Json]*::*" }, FOUR_TRIMS },
    { "--why everything", { "--why", "*::*" }, FOUR_TRIMS },
    { "10,000 exact rules", { "--rules", exact, "-o", output }, FOUR_TRIMS },
    { "1,000 wildcard rules", { "--rules", wild, "-o", output }, FOUR_TRIMS },
    { "--retained", { "--retained" } },
  } do
    local cost = measure.median({ command, question[2] }, output)
    measure.print_cost(question[1], cost)
    measure.print_ratio(cost.seconds / once.seconds, "a trim", question[3])
  end
  local what_if = measure.once { command, "--what-if" }
  measure.print_cost("--what-if", what_if)
  measure.print_ratio(what_if.seconds / WHAT_IF_SECONDS, WHAT_IF_SECONDS .. " seconds", { at_most = 1 })
end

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

time_questions(Published.plain "features", "a tour of the framework")
time_questions(Published.plain "web", "an ASP.NET minimal API")

print(("\nRetained sizes of %d bytes or more, beside what a stub saves"):format(LEAST_RETAINED))
local ilspycmd = nuget.download("ilspycmd", "11.0.0.9375") .. "/tools/net10.0/any/ilspycmd.dll"
check_stubs(ilspycmd, "ilspycmd", "full", rules.keep "ICSharpCode.ILSpyCmd.ILSpyCmdProgram")
check_stubs(Published.plain "compiler", "the C# compiler", "full")
check_stubs(Published.plain "web", "an ASP.NET minimal API", "full")
check_stubs(Published.plain "web", "an ASP.NET minimal API", "auto")
