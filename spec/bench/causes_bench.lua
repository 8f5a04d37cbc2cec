-- What it costs to ask why a program is big, in trims of the same program.
local Published = require "support.published"
local cli = require "support.cli"
local files = require "support.files"
local measure = require "bench.measure"
local trim = require "pgolua.trim"

local FOUR_TRIMS, WHAT_IF_SECONDS = { at_most = 4 }, 5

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

time_questions(Published.plain "features", "a tour of the framework")
