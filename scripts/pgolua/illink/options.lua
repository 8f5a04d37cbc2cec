-- ILLink's command line. Its optional values and trailing signs are beyond argparse, so a table of readers parses it.
local diagnostics = require "pgolua.trim.diagnostics"
local failure = require "pgolua.trim.failure"
local values = require "pgolua.internal.values"

local options = {}

---Tables by assembly are keyed by its name in lower case.
---@class pgolua.IllinkOptions: pgolua.IllinkCommand
---@field references string[]
---@field folders string[]
---@field roots {name: string, mode: pgolua.RootMode|"default"}[]
---@field files table<pgolua.XmlKind, string[]>
---@field ignored table<pgolua.XmlKind, boolean>
---@field output string
---@field action string for an assembly that is not marked as trimmable
---@field trim_action string
---@field actions table<string, string> by assembly
---@field optimizations {name: string, assembly?: string, is_on: boolean}[] in the order given
---@field features table<string, boolean>
---@field rules string[]
---@field native? string
---@field policies string[]
---@field mark pgolua.MarkOptions
---@field warnings pgolua.WarningPolicy
---@field single_warn table<string, boolean> by assembly; "" for the rest
---@field skip_unresolved boolean
---@field symbols? boolean
---@field keep_compiler_resources? boolean
---@field discover_serialization? boolean
---@field assembly_list? string
---@field native_list? string
---@field type_map_assembly? string
---@field jobs? integer

---@class pgolua.Words
---@field list string[]
---@field at integer of the last word that was taken
---@field option string the one being read
local Words = {}
Words.__index = Words

---@return string
function Words:value()
  self.at = self.at + 1
  local word = self.list[self.at]
  return word and word ~= "" and word or failure.raise(1018, self.option .. " needs a value")
end

---@return string?
function Words:optional()
  local word = self.list[self.at + 1]
  if word and not word:find "^[-/]" then
    self.at = self.at + 1
    return word
  end
end

---@return boolean
function Words:boolean()
  local word = self:optional()
  local value = values.parse_boolean(word or "true")
  if value == nil then
    failure.raise(1030, ("%s takes true or false, not '%s'"):format(self.option, word))
  end
  return value --[[@as boolean]]
end

---@param word string
---@param choices string[]
---@param code integer
---@return string
function Words:choose(word, choices, code)
  for _, choice in ipairs(choices) do
    if word:lower() == choice then
      return choice
    end
  end
  return failure.raise(code, ("%s takes %s, not '%s'"):format(self.option, table.concat(choices, ", "), word))
end

local BAD_OPTION = 1015
local ACTIONS = { "link", "copy", "copyused", "skip" }
local ROOT_MODES = { "entrypoint", "visible", "library", "all", "default" }
local OPTIMIZATIONS = {
  beforefieldinit = "before_field_init",
  overrideremoval = "override_removal",
  unreachablebodies = "unreachable_bodies",
  unusedinterfaces = "unused_interfaces",
  unusedtypechecks = "unused_type_checks",
  ipconstprop = "constants",
  substitutefeatureguards = "guards",
}

---@alias pgolua.OptionReader fun(into: pgolua.IllinkOptions, words: pgolua.Words)
---@type table<string, pgolua.OptionReader>
local READERS = {}

-- Inputs and outputs

READERS["-reference"] = function(into, words)
  into.references[#into.references + 1] = words:value()
end

READERS["-d"] = function(into, words)
  table.insert(into.folders, words:value())
end

READERS["-a"] = function(into, words)
  local name = words:value()
  table.insert(into.roots, { name = name, mode = words:choose(words:optional() or "all", ROOT_MODES, 1037) })
end

READERS["--typemap-entry-assembly"] = function(into, words)
  into.type_map_assembly = words:value()
end

READERS["--action"] = function(into, words)
  local action, assembly = words:choose(words:value(), ACTIONS, 1031), words:optional()
  if assembly then
    into.actions[assembly:lower()] = action
  else
    into.action = action
  end
end

READERS["--trim-mode"] = function(into, words)
  into.trim_action = words:choose(words:value(), ACTIONS, 1031)
end

READERS["--feature"] = function(into, words)
  local name = words:value()
  into.features[name] = words:boolean()
end

for option, field in pairs { ["-out"] = "output", ["-o"] = "output", ["--output-assemblylist"] = "assembly_list" } do
  READERS[option] = function(into, words)
    into[field] = words:value()
  end
end

for option, field in pairs {
  ["-b"] = "symbols",
  ["--skip-unresolved"] = "skip_unresolved",
  ["--keep-compilers-resources"] = "keep_compiler_resources",
  ["--enable-serialization-discovery"] = "discover_serialization",
} do
  READERS[option] = function(into, words)
    into[field] = words:boolean()
  end
end

for option, field in pairs {
  ["--verbose"] = "verbose",
  ["--stats"] = "stats",
  ["--version"] = "version",
  ["--about"] = "version",
  ["--help"] = "help",
  ["-help"] = "help",
  ["-h"] = "help",
  ["-?"] = "help",
} do
  READERS[option] = function(into)
    into[field] = true
  end
end

READERS["--rules"] = function(into, words)
  table.insert(into.rules, words:value())
end

READERS["--native"] = function(into, words)
  into.native = words:value()
end

READERS["--output-nativelist"] = function(into, words)
  into.native_list = words:value()
end

READERS["--policy"] = function(into, words)
  table.insert(into.policies, words:value())
end

READERS["--format"] = function(into, words)
  into.format = words:choose(words:value(), { "text", "json" }, 1030)
end

READERS["--jobs"] = function(into, words)
  local word = words:value()
  into.jobs = tonumber(word:match "^[1-9]%d?%d?%d?$" or "")
    or failure.raise(1030, ("--jobs takes a whole number above zero, not '%s'"):format(word))
end

-- XML

for kind, option in pairs {
  descriptors = "-x",
  substitutions = "--substitutions",
  link_attributes = "--link-attributes",
} do
  local spelled = kind:gsub("_", "-")
  READERS[option] = function(into, words)
    table.insert(into.files[kind], words:value())
  end
  READERS["--ignore-" .. spelled] = function(into, words)
    into.ignored[kind] = words:boolean()
  end
  READERS["--strip-" .. spelled] = function(into, words)
    table.insert(into.optimizations, { name = "strip_" .. kind, is_on = words:boolean() })
  end
end

READERS["-z"] = function(into, words)
  into.ignored.descriptors = not words:boolean()
end

-- Marking

for option, is_on in pairs { ["--enable-opt"] = true, ["--disable-opt"] = false } do
  READERS[option] = function(into, words)
    local word, assembly = words:value(), words:optional()
    local name = OPTIMIZATIONS[word:lower()]
    if name then
      table.insert(into.optimizations, { name = name, assembly = assembly and assembly:lower(), is_on = is_on })
    elseif word:lower() ~= "sealer" then
      failure.raise(1029, ("%s: there is no optimization '%s'"):format(option, word))
    elseif is_on then
      table.insert(into.unhonoured, "--enable-opt sealer: no type or method is made sealed")
    end
  end
end

for option, field in pairs {
  ["--used-attrs-only"] = "used_attributes_only",
  ["--strip-security"] = "strip_security",
  ["--keep-dep-attributes"] = "keep_dependency_attributes",
} do
  READERS[option] = function(into, words)
    into.mark[field] = words:boolean()
  end
end

READERS["--disable-operator-discovery"] = function(into, words)
  into.mark.keep_operators = not words:boolean()
end

READERS["--keep-metadata"] = function(into, words)
  local kept = words:choose(words:value(), { "all", "parametername", "none" }, 1046)
  into.mark.keep_parameter_names = into.mark.keep_parameter_names or kept ~= "none"
end

-- Warnings

READERS["--nowarn"] = function(into, words)
  for _, code in ipairs(diagnostics.parse_codes(words:value())) do
    into.warnings.hidden[code] = true
  end
end

READERS["--notrimwarn"] = function(into)
  into.warnings.hides_analysis = true
end

-- Every warning so far belongs to wave 5.
READERS["--warn"] = function(into, words)
  local word = words:value()
  local wave = tonumber(word:match "^%d%d?%d?%d?$" or "")
    or failure.raise(1016, ("--warn takes a number from 0 to 9999, not '%s'"):format(word))
  into.warnings.hides_all = wave < 5
end

for sign, is_on in pairs { [""] = true, ["+"] = true, ["-"] = false } do
  READERS["--warnaserror" .. sign] = function(into, words)
    local list = words:optional() or ""
    into.warnings.fatal = list == "" and { all = is_on } or into.warnings.fatal
    for _, code in ipairs(diagnostics.parse_codes(list)) do
      into.warnings.fatal[code] = is_on
    end
  end
  READERS["--singlewarn" .. sign] = function(into, words)
    local assembly = words:optional()
    into.single_warn = assembly and into.single_warn or {}
    into.single_warn[assembly and assembly:lower() or ""] = is_on
  end
end

-- What pgolua does one way only. The value that asks for another is named in a warning.

for option, fixed in pairs {
  ["--deterministic"] = { true, "the output is always deterministic" },
  ["-g"] = { false, "the output is always deterministic" },
  ["--new-mvid"] = { "neither", "a rewritten assembly's MVID always comes from its contents" },
  ["--preserve-symbol-paths"] = { true, "an assembly always keeps the path of its symbols" },
  ["--keep-com-interfaces"] = { true, "the COM interfaces of an instantiated type are always kept" },
  ["--reduced-tracing"] = { false, "no dependencies are dumped" },
  ["--explicit-reflection"] = { false, "no attribute is added to what reflection does not use" },
  ["--disable-generated-code-heuristics"] = { false, "generated code is always analysed with its user method" },
} do
  READERS[option] = function(into, words)
    local value = words:boolean()
    if value ~= fixed[1] then
      table.insert(into.unhonoured, ("%s %s: %s"):format(option, value, fixed[2]))
    end
  end
end

for option, skipped in pairs {
  ["--dump-dependencies"] = { Words.optional, "no dependencies are dumped; try `pgolua trim --why`" },
  ["--dependencies-file"] = { Words.value, "no dependencies are dumped" },
  ["--dependencies-file-format"] = { Words.value, "no dependencies are dumped" },
  ["--custom-data"] = { Words.value, "there are no custom steps to read it" },
  ["--generate-warning-suppressions"] = { Words.value, "no file of suppressions is written" },
} do
  READERS[option] = function(into, words)
    skipped[1](words)
    table.insert(into.unhonoured, ("%s: %s"):format(option, skipped[2]))
  end
end

-- Without these the output would be wrong.

for option, reason in pairs {
  ["--custom-step"] = "pgolua cannot run .NET plug-ins; use ILLink, or write the step as Lua rules",
  ["--output-pinvokes"] = "pgolua does not write that list",
} do
  READERS[option] = function(_, words)
    failure.raise(BAD_OPTION, ("%s %s: %s"):format(option, words:value(), reason))
  end
end

---Raises a pgolua.Failure for bad usage.
---@param list string[] with response files expanded
---@return pgolua.IllinkOptions
function options.parse(list)
  -- stylua: ignore
  local parsed = {
    references = {}, folders = {}, roots = {}, output = "output", ignored = {},
    files = { descriptors = {}, substitutions = {}, link_attributes = {} },
    action = "link", trim_action = "link", actions = {}, optimizations = {}, features = {}, rules = {},
    mark = { strip_security = true, keep_operators = true }, skip_unresolved = true,
    warnings = { hidden = {}, fatal = {} }, single_warn = {}, unhonoured = {}, policies = {},
  }
  local words = setmetatable({ list = list, at = 0, option = "" }, Words)
  while words.at < #list do
    words.at = words.at + 1
    words.option = list[words.at]
    local read = READERS[words.option] or failure.raise(BAD_OPTION, ("there is no option '%s'"):format(words.option))
    read(parsed, words)
  end
  if not (parsed.roots[1] or parsed.files.descriptors[1] or parsed.help or parsed.version) then
    failure.raise(1020, "nothing is a root; give one with -a or -x")
  end
  return parsed
end

return options
