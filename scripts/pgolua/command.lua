-- What every command shares: --help, --format and --stats, warnings, and the exit code for bad usage.
local argparse = require "argparse"
local core = require "pgolua.core"
local stats = require "pgolua.stats"

local EXIT_USAGE = 2

---@class pgolua.Command
---@field parser any an argparse parser, to which the command adds its own arguments
---@field options table<string, any> set by `parse`
---@field warnings string[]
local Command = {}
Command.__index = Command

---@param name string
---@param description string
---@return pgolua.Command
function Command.new(name, description)
  local parser = argparse("pgolua " .. name, description):help_max_width(100):usage_max_width(100)
  return setmetatable({ parser = parser, options = {}, warnings = {} }, Command)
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

---Ends the process for bad usage.
---@param problem string
function Command:refuse(problem)
  io.stderr:write(self.parser:get_usage(), "\n\npgolua: ", problem, "\n")
  os.exit(EXIT_USAGE, true)
end

---Adds the shared options and reads the arguments. Bad usage ends the process.
---@param arguments string[]
---@return table<string, any>
function Command:parse(arguments)
  local parser = self.parser
  parser:option("--jobs", "Threads to use (default: one for each core)."):argname("N"):convert(to_count)
  parser:option("--format", "How to print the result.", "text"):choices { "text", "json" }
  parser:flag("--stats", "Print the metadata calls, the time of each phase and the peak memory to stderr.")
  local parsed, result = parser:pparse(arguments)
  if not parsed then
    self:refuse(result)
  end
  self.options = result
  self:step "options"
  if result.stats then
    stats.start()
  end
  return result
end

---Ends a step, for --stats.
---@param name string
function Command.step(_, name)
  stats.phase(name)
end

---A function that prints a warning and remembers it.
---@return fun(message: string)
function Command:warner()
  return function(message)
    self.warnings[#self.warnings + 1] = message
    io.stderr:write("pgolua: warning: ", message, "\n")
  end
end

---Prints the result in the format that was asked for.
---@generic T
---@param result T
---@param to_lines fun(result: T): string[]
function Command:finish(result, to_lines)
  local text = self.options.format == "json" and core.json.encode(result) or table.concat(to_lines(result), "\n")
  io.write(text, text == "" and "" or "\n")
  self:step "print"
  self:print_stats()
end

---Prints the steps, if --stats asked for them. `finish` does so itself.
function Command:print_stats()
  if self.options.stats then
    stats.print()
  end
end

return Command
