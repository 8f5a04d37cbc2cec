-- The chapters of docs/api.md. A source is a file under scripts/pgolua. With `as`, the functions of the table that it
-- returns are listed under that name, and the file is a public module unless it is `part_of` one. Any other source only
-- gives types, which are listed if something that is listed mentions them.
return {
  {
    title = "Assemblies",
    text = '`local pgo = require "pgolua"` opens assemblies. Their types, members and blocks are handles.',
    { "init.lua", as = "pgo" },
    { "stubs/core.lua" },
    { "stubs/graph.lua" },
    { "internal/dotnet/application.lua" },
    { "stubs/scanner.lua" },
  },
  {
    title = "Rules",
    text = '`local rules = require "pgolua.rules"` makes what a rule file returns. See [Writing rules](rules.md).',
    { "rules/init.lua", as = "rules" },
    { "trim/rule_context.lua" },
  },
  {
    title = "Trimming",
    text = '`local trim = require "pgolua.trim"` runs a trim. See [Trimming](trimming.md#from-a-script).',
    { "trim/init.lua", as = "trim" },
    { "trim/result.lua" },
  },
  {
    title = "Checking",
    text = '`local check = require "pgolua.check"` tries a trim, and repairs it. See [Checking a trim](check.md).',
    { "check/init.lua", as = "check" },
    { "check/settings.lua" },
    { "check/comparison.lua" },
  },
  {
    title = "The ILLink command line",
    text = '`local illink = require "pgolua.illink"` reads it. See [In ILLink\'s place](illink.md).',
    { "illink/init.lua", as = "illink" },
  },
  {
    title = "Editing",
    text = '`local edit = require "pgolua.edit"` changes assemblies and makes new ones. See [Editing](editing.md).',
    { "edit/init.lua", as = "edit" },
    { "edit/definition.lua" },
  },
  {
    title = "Profiles",
    text = "`pgo.profile` reads, changes and writes MIBC and IBC data. See [Profiles](profiles.md).",
    { "profile/init.lua", as = "pgo.profile", part_of = "pgolua" },
    { "profile/sources.lua" },
    { "stubs/profile.lua" },
    { "stubs/profile_code.lua" },
  },
  {
    title = "Policies",
    text = '`local policy = require "pgolua.policy"` judges the entries of a profile. See [Policies](policies.md).',
    { "policy.lua", as = "policy" },
  },
  {
    title = "Specs",
    text = '`local testing = require "pgolua.testing"` builds small modules and profiles, and gives Busted\n'
      .. "assertions [for rules](rules.md) and [for policies](policies.md).",
    { "testing/init.lua", as = "testing" },
    { "testing/module_trim.lua" },
  },
  {
    title = "Traces",
    text = '`local trace = require "pgolua.trace"` reads `.nettrace` files. See [Traces](traces.md).',
    { "trace.lua", as = "trace" },
    { "stubs/trace.lua" },
  },
  {
    title = "Native code",
    text = '`local native = require "pgolua.native"` maps machine code to IL. A query that the source\n'
      .. 'cannot answer gives nil and "unknown". See [MC maps](mcmaps.md).',
    { "native/init.lua", as = "native" },
    { "stubs/native.lua" },
    { "native/symbolizer.lua" },
    { "native/process.lua" },
    { "native/samples.lua" },
  },
  {
    title = "Reports",
    text = '`local report = require "pgolua.report"` says where the bytes of a build are, and lists its methods.\n'
      .. '`local escape = require "pgolua.report.escape"` makes names safe to print. See [Reports](reports.md).',
    { "report/init.lua", as = "report" },
    { "report/escape.lua", as = "escape" },
    { "stubs/size.lua" },
  },
  {
    title = "Commands",
    text = '`local Command = require "pgolua.command"` gives a script `--help`, `--format`, `--jobs` and `--stats`,\n'
      .. "and the exit codes of [the stock commands](commands.md).",
    { "command.lua", as = "Command" },
  },
  {
    title = "Counters",
    text = '`local stats = require "pgolua.stats"` gives the figures that `--stats` prints.',
    { "stats.lua", as = "stats" },
  },
}
