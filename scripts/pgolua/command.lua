-- What every command shares: --help, --format and --stats, warnings, and the exit code for bad usage.
local argparse = require "argparse"
local colour = require "pgolua.internal.text.colour"
local core = require "pgolua.core"
local formats = require "pgolua.report.formats"
local stats = require "pgolua.stats"

local EXIT_USAGE = 2

---One run of a command: its arguments, its warnings and how its result is printed.
---@class pgolua.Command
---@field parser any an argparse parser, to which the command adds its own arguments
---@field options table<string, any> set by `parse`
---@field format pgolua.Format set by `parse`
---@field context pgolua.FormatContext for the format, to which the command may add
---@field warnings string[] those that `warner` printed
local Command = {}
Command.__index = Command

---Starts a command. Add its arguments to `parser`, and then call `parse`.
---@param name string
---@param description string for `--help`
---@return pgolua.Command
function Command.new(name, description)
  local parser = argparse("pgolua " .. name, description):help_max_width(100):usage_max_width(100)
  return setmetatable({ parser = parser, options = {}, context = { subject = name }, warnings = {} }, Command)
end

---@param text string
---@return integer?, string?
local function to_count(text)
  local count = math.tointeger(tonumber(text))
  if count and count > 0 then
    return count
  end
  return nil, ("--jobs takes a whole number above zero, not '%s'"):format(text)
end

---Adds `--top N`, whose value may also be "all".
---@param description string for `--help`
---@param default? string
function Command:add_top(description, default)
  self.parser:option("--top", description, default):argname("N"):convert(function(text)
    local count = text == "all" and math.maxinteger or math.tointeger(tonumber(text))
    return count and count > 0 and count or nil,
      ("--top takes a whole number above zero or 'all', not '%s'"):format(text)
  end)
end

---Ends the process for bad usage.
---@param problem string
function Command:refuse(problem)
  io.stderr:write(self.parser:get_usage(), "\n\npgolua: ", core.printable(problem, true), "\n")
  os.exit(EXIT_USAGE, true)
end

---@class pgolua.CommandTraits
---@field variants? string[] flags with which it reports on something else, and so takes other formats
---@field report_file? string the option that names a file for the report, whose extension picks the default format

---@private
---@param traits pgolua.CommandTraits
function Command:choose_format(traits)
  local options, context, name = self.options, self.context, self.context.subject
  for _, flag in ipairs(traits.variants or {}) do
    local value = options[flag:sub(3):gsub("-", "_")]
    context.subject = value and (type(value) ~= "table" or value[1]) and name .. " " .. flag or context.subject
  end
  local file = options[traits.report_file]
  options.format, context.options = options.format or file and formats.for_file(file) or "text", options
  local format, problem = formats.find(options.format, context.subject)
  self.format = format or self:refuse(problem --[[@as string]]) --[[@as pgolua.Format]]
end

---Adds the shared options and reads the arguments. Bad usage ends the process.
---@param arguments string[]
---@param traits? pgolua.CommandTraits
---@return table<string, any>
function Command:parse(arguments, traits)
  traits = traits or {}
  local parser, subjects = self.parser, { self.context.subject }
  for _, flag in ipairs(traits.variants or {}) do
    subjects[#subjects + 1] = subjects[1] .. " " .. flag
  end
  parser:option("--jobs", "Threads to use (default: one for each core)."):argname("N"):convert(to_count)
  parser:option("--format", ("How to print the result: %s."):format(formats.list(subjects))):argname "FORMAT"
  parser:flag("--stats", "Print the metadata calls, the time of each phase and the peak memory to stderr.")
  local parsed, result = parser:pparse(arguments)
  if not parsed then
    self:refuse(result)
  end
  self.options = result
  self:choose_format(traits)
  stats.phase "options"
  if result.stats then
    stats.start()
  end
  core.progress "working"
  return result
end

---A function that prints a warning and remembers it.
---@return fun(message: string)
function Command:warner()
  return function(message)
    self.warnings[#self.warnings + 1] = message
    require("pgolua.internal.text.messages").warn(message)
  end
end

---The result in the format that was asked for, with a last line end.
---@generic T
---@param result T
---@param to_lines? fun(result: T): string[] for the text format
---@return string
function Command:render(result, to_lines)
  local context = self.context
  function context.lines()
    return to_lines and to_lines(result) or {}
  end
  local text = assert(formats.renderer(self.format, context.subject))(result, context)
  if type(text) ~= "string" then
    error(("%s: a format's function returns a string, not %s"):format(self.options.format, type(text)), 0)
  end
  return (text == "" or text:sub(-1) == "\n") and text or text .. "\n"
end

---Prints the result in the format that was asked for.
---@generic T
---@param result T
---@param to_lines fun(result: T): string[]
function Command:finish(result, to_lines)
  local text = self:render(result, to_lines)
  if self.options.format == "text" then
    -- Names come from the files that were read, and must not give the terminal orders.
    text = colour.headings(core.printable(text, true))
  end
  io.write(text)
  stats.phase "print"
  self:print_stats()
end

---Like `finish`, but writes a file, whole or not at all.
---@generic T
---@param path string
---@param result T
---@param to_lines fun(result: T): string[]
---@param inputs string[] files that must not be replaced
function Command:save(path, result, to_lines, inputs)
  local guarded = table.move(inputs, 1, #inputs, 1, {})
  if self.options.format:find "%.lua$" then
    guarded[#guarded + 1] = self.options.format
  end
  require("pgolua.internal.files.staging").save(path, self:render(result, to_lines), guarded)
  stats.phase "write"
  self:print_stats()
end

---Prints the phases, if `--stats` asked for them. `finish` and `save` do so themselves.
function Command:print_stats()
  if self.options.stats then
    stats.print()
  end
end

return Command
