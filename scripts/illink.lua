-- Stands in for ILLink: takes the command line that the SDK gives it, and writes the same folder.
local Assemblies = require "pgolua.illink.assemblies"
local Switches = require "pgolua.trim.switches"
local core = require "pgolua.core"
local diagnostics = require "pgolua.trim.diagnostics"
local failure = require "pgolua.trim.failure"
local linking = require "pgolua.trim.linking"
local output = require "pgolua.illink.output"
local stats = require "pgolua.stats"

local EXIT_FAILURE, EXIT_USAGE = 1, 2
-- ILLink leaves the codes from 6001 up to other tools.
local NOT_HONOURED, SYMBOLS_DROPPED = 6001, 6002

---@param diagnostic pgolua.Diagnostic
local function report(diagnostic)
  io.stderr:write(require("pgolua.internal.text.colour").severity(diagnostics.format(diagnostic, "ILLink")), "\n")
end

---@param assemblies pgolua.Assemblies
---@param options pgolua.IllinkOptions
---@param serializers pgolua.Serializer[] those known to be in use
---@return pgolua.Pass
local function link(assemblies, options, serializers)
  local serialization = options.discover_serialization and require "pgolua.illink.serialization"
  local pass = linking.run(assemblies.program, {
    switches = Switches.new(options.features, {}, {}),
    infer = true,
    mark = options.mark,
    files = options.files,
    ignored = options.ignored,
    keep_compiler_resources = options.keep_compiler_resources,
    treat = function(module)
      return assemblies:treat(module)
    end,
    give_roots = function(marking)
      assemblies:give_roots(marking)
    end,
    on_module = serialization and function(marking, module)
      serialization.keep_in(serializers, marking, module)
    end or nil,
  })
  local in_use = serialization and serialization.in_use(assert(pass.marking)) or serializers
  if #in_use > #serializers then
    pass.folding.plan:close()
    return link(assemblies, options, in_use)
  end
  return pass
end

---@param pass pgolua.Pass
---@param assemblies pgolua.Assemblies
---@param options pgolua.IllinkOptions
---@return boolean has_errors
local function report_warnings(pass, assemblies, options)
  local all, policy = {}, options.warnings
  for _, list in ipairs { assemblies.problems, pass.problems, diagnostics.of_marker(assert(pass.marking).marker) } do
    table.move(list, 1, #list, #all + 1, all)
  end
  function policy.collapses(warning)
    local module = assert(warning.module)
    local is_single = options.single_warn[module.name:lower()]
    -- A trimmable assembly warns of unreferenced code only because of a switch that the application chose.
    return (is_single or (is_single == nil and options.single_warn[""] == true))
      and not (warning.code == 2026 and assemblies:is_trimmable(module))
  end
  local shown, has_errors = diagnostics.select(all, policy)
  for _, warning in ipairs(shown) do
    report(warning)
  end
  return has_errors
end

---These never fail a build, and only --nowarn hides them.
---@param code integer
---@param messages string[]
---@param options pgolua.IllinkOptions
local function report_notes(code, messages, options)
  for _, message in ipairs(options.warnings.hidden[code] and {} or messages) do
    report { code = code, message = code == NOT_HONOURED and "pgolua does not honour " .. message or message }
  end
end

---@param value table
---@return string
local function json_line(value)
  return require("pgolua.report.escape").json(value) .. "\n"
end

---@param written pgolua.Written[]
---@param options pgolua.IllinkOptions
local function describe(written, options)
  local names, entries, inputs = {}, {}, {}
  for index, entry in ipairs(written) do
    inputs[index] = entry.module.path
    local action = entry.is_rewritten and "rewritten" or "copied"
    names[index], entries[index] = entry.name, { path = entry.name, action = action, bytes = entry.size }
    if options.verbose and options.format ~= "json" then
      io.write(("%s: %s, %d -> %d bytes\n"):format(entry.name, action, entry.module.size, entry.size))
    end
  end
  if options.format == "json" then
    io.write(json_line { output = options.output, files = entries })
  end
  if options.assembly_list then
    require("pgolua.internal.files.staging").save(options.assembly_list, json_line(names), inputs)
  end
end

---@param options pgolua.IllinkOptions
---@return boolean succeeded
local function run(options)
  report_notes(NOT_HONOURED, options.unhonoured, options)
  local assemblies = Assemblies.new(options)
  stats.phase "open"
  core.progress "marking"
  local pass = link(assemblies, options, {})
  local marking = assert(pass.marking)
  stats.phase "mark"
  assemblies:check_unresolved(marking.marker)
  if report_warnings(pass, assemblies, options) then
    return false
  end
  stats.phase "warnings"
  core.progress "writing"
  local written, notes = failure.blame(1011, output.write, marking, assemblies, options)
  report_notes(SYMBOLS_DROPPED, notes, options)
  describe(written, options)
  stats.phase "write"
  return true
end

---Calls a function. An error is reported in MSBuild's format, and ends the process.
---@param exit_code integer
---@param code integer for an error that has none of its own
---@param action function
---@param ... any
local function attempt(exit_code, code, action, ...)
  local succeeded, result = pcall(failure.blame, code, action, ...)
  if not succeeded then
    report { code = result.code, message = result.message, is_error = true }
    os.exit(exit_code, true)
  end
  return result
end

local words = attempt(EXIT_FAILURE, 1015, require("pgolua.illink.response_file").expand, { ... })
local options = attempt(EXIT_USAGE, 1015, require("pgolua.illink.options").parse, words)
stats.phase "options"
if options.stats then
  stats.start()
end
if options.help or options.version then
  io.write(options.help and require "pgolua.illink.usage" or ("pgolua %s\n"):format(core.version))
elseif not attempt(EXIT_FAILURE, 1010, run, options) then
  os.exit(EXIT_FAILURE, true)
elseif options.stats then
  stats.print()
end
