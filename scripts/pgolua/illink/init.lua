-- ILLink's command line, turned into the settings of a trim; and errors and warnings in its form.
local failure = require "pgolua.trim.failure"

local illink = {}

local EXIT_FAILURE, EXIT_USAGE = 1, 2

---What ILLink's command line says, beside what `illink.settings` passes on.
---@class pgolua.IllinkCommand
---@field unhonoured string[] what was asked for and is not done, though the output is right without it
---@field verbose? boolean
---@field help? boolean
---@field version? boolean
---@field format? "text"|"json"
---@field stats? boolean

---@param exit_code integer
---@param code integer for an error that has none of its own
---@param action function
---@param ... any
local function attempt(exit_code, code, action, ...)
  local succeeded, result = pcall(failure.blame, code, action, ...)
  if not succeeded then
    require("pgolua.trim.warnings").print({ code = result.code, message = result.message, is_error = true }, "ILLink")
    os.exit(exit_code, true)
  end
  return result
end

---Reads the arguments and their response files. Bad usage is reported as ILLink would, and ends the process.
---@param arguments string[]
---@return pgolua.IllinkCommand
function illink.parse(arguments)
  local words = attempt(EXIT_FAILURE, 1015, require("pgolua.illink.response_file").expand, arguments)
  return attempt(EXIT_USAGE, 1015, require("pgolua.illink.options").parse, words)
end

---The text of --help.
---@return string
function illink.usage()
  return (require "pgolua.illink.usage")
end

---Opens the roots of a command line, and gives the settings for `trim.run`. They serve for one run.
---@param command pgolua.IllinkCommand
---@return pgolua.TrimSettings
function illink.settings(command)
  local options = command --[[@as pgolua.IllinkOptions]]
  local rules = table.move(options.rules, 1, #options.rules, 1, {})
  if options.discover_serialization then
    rules[#rules + 1] = require "pgolua.rules.serializer_discovery" "--enable-serialization-discovery"
  end
  return {
    source = require("pgolua.illink.assemblies").new(options),
    mode = "full",
    rules = rules,
    native = options.native,
    policies = options.policies,
    features = options.features,
    descriptors = options.files.descriptors,
    substitutions = options.files.substitutions,
    link_attributes = options.files.link_attributes,
    output = options.output,
  }
end

---Prints a warning that never fails a build, and that only --nowarn hides.
---@param command pgolua.IllinkCommand
---@param code integer 6001 for IL6001
---@param message string
function illink.note(command, code, message)
  if
    not (command --[[@as pgolua.IllinkOptions]]).warnings.hidden[code]
  then
    require("pgolua.trim.warnings").print({ code = code, message = message }, "ILLink")
  end
end

---A sentence on the images whose native code could not be carried, if there are any.
---@param command pgolua.IllinkCommand
---@param summary table from `result:write`
---@return string?
function illink.describe_native_loss(command, summary)
  local lines = require("pgolua.trim.native_text").not_carried(summary.native, command.verbose == true)
  return lines[1] and "native code could not be carried, which leaves IL only in " .. table.concat(lines, "; and in ")
end

---What to print once the output is written: JSON, or else each file that was deleted, and with --verbose each written.
---@param command pgolua.IllinkCommand
---@param summary table from `result:write`
---@return string
function illink.describe(command, summary)
  if command.format == "json" then
    local report = { output = summary.output, files = summary.files, native = summary.native }
    report.deleted = summary.deleted
    return require("pgolua.report.escape").json(report) .. "\n"
  end
  local lines = {}
  for _, file in ipairs(command.verbose and summary.files or {}) do
    lines[#lines + 1] = ("%s: %s, %d -> %d bytes\n"):format(file.path, file.action, file.bytes_before, file.bytes)
  end
  for _, path in ipairs(summary.deleted) do
    lines[#lines + 1] = ("Deleted %s, which an earlier run wrote and this one does not\n"):format(path)
  end
  return require("pgolua.core").printable(table.concat(lines), true)
end

---Calls a function, and gives its result. An error is reported in MSBuild's format, and ends the process.
---@generic T
---@param action fun(): T
---@return T
function illink.guard(action)
  return attempt(EXIT_FAILURE, 1010, action)
end

return illink
