-- Folds what is constant in a .NET program, and writes it again without its dead branches.
local Command = require "pgolua.command"
local Folding = require "pgolua.folding"
local Inputs = require "pgolua.inputs"
local Switches = require "pgolua.switches"
local XmlSubstitutions = require "pgolua.illink.substitutions"
local output = require "pgolua.output"
local rule_substitutions = require "pgolua.rule_substitutions"
local summary = require "pgolua.summary"

local command = Command.new("trim", "Fold constants and feature switches in .NET assemblies, and remove the dead code.")
local parser, warn = command.parser, command:warner()
parser:argument("input", "An application's .dll, which brings its whole folder, or a library."):args "+"
parser:option("-o --output", "The folder to write.", "trimmed"):argname "DIR"
parser:option("--rules", "A Lua file of rules."):argname("F.lua"):count "*"
parser:option("--substitutions", "A file of ILLink's substitution XML."):argname("F.xml"):count "*"
parser:option("--feature", "Set a switch."):argname("NAME=true|false"):count("*"):convert(Switches.parse_option)
parser:option("--reference", "A folder of assemblies to resolve against."):argname("DIR"):count "*"
parser:option("--mode", "fold: substitute, and remove dead blocks.", "fold"):choices { "fold" }
parser:flag("--no-infer", "Take constants only from rules, not from method bodies.")
parser:flag("--rewrite-all", "Rewrite even the assemblies in which nothing folded.")
parser:flag("-v --verbose", "List every file and method that changed.")
local options = command:parse { ... }

local rules = require("pgolua.rules").load(options.rules)
local inputs <close> = Inputs.open(options.input, options, warn)
local switches = Switches.new(options.feature, rules, inputs.configs)
command:step "open"

-- The first substitution of a member stands: Lua rules, then XML files, then embedded XML, then attributes.
local folding = Folding.new(inputs.program, { infer = not options.no_infer })
local xml = XmlSubstitutions.new(folding, switches, warn)
rule_substitutions.apply(rules, folding)
xml:apply_files(options.substitutions)
command:step "rules"

folding:fold_all(function(module)
  xml:apply_embedded(module)
  switches:substitute_definitions(module, folding)
end)
switches:check_rules(rules, inputs.program)
command:step "fold"

local outcomes = output.write(inputs, folding.plan, switches:list(), options, warn)
command:step "write"

command:finish(summary.new(outcomes, folding, switches:list(), command), require "pgolua.summary_text")
