-- The chapters of docs/api.md. A source is a file under scripts/pgolua; with `as`, the functions of the table that it
-- returns are listed under that name. A stub file that is not named here gets a chapter of its own.
return {
  {
    title = "Assemblies",
    text = '`local pgo = require "pgolua"` opens assemblies. Their types, members and blocks are handles.',
    { "init.lua", as = "pgo" },
    { "stubs/core.lua" },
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
    title = "The ILLink command line",
    text = '`local illink = require "pgolua.illink"` reads it. See [In ILLink\'s place](illink.md).',
    { "illink/init.lua", as = "illink" },
  },
  {
    title = "Editing",
    text = '`local edit = require "pgolua.edit"` changes assemblies and makes new ones. See [Editing](editing.md).',
    { "edit/init.lua", as = "edit" },
    { "edit/definition.lua" },
    { "stubs/edit.lua" },
  },
  {
    title = "Profiles",
    text = "`pgo.profile` reads, changes and writes MIBC and IBC data. See [Profiles](profiles.md).",
    { "profile/init.lua", as = "pgo.profile" },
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
  },
  {
    title = "Sizes",
    text = '`local report = require "pgolua.report"` says where the bytes of a build are.',
    { "report/init.lua", as = "report" },
    { "stubs/size.lua" },
  },
  {
    title = "Marking and scanning",
    text = "The passes under `trim`. See [Trimming](trimming.md) and [Reflection](reflection.md).",
    { "stubs/marker.lua" },
    { "stubs/scanner.lua" },
  },
  {
    title = "Counters",
    text = '`local stats = require "pgolua.stats"` gives the figures that `--stats` prints.',
    { "stats.lua", as = "stats" },
  },
  {
    title = "Files and the terminal",
    text = "What the stock commands use to leave nothing behind, and to talk to a person. `line_editor` is\n"
      .. '`require "pgolua.line_editor"`, which only the program has.',
    { "stubs/system.lua" },
    { "stubs/text.lua" },
    { "stubs/line_editor.lua", as = "line_editor" },
  },
}
