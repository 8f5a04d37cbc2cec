-- Runs a command on a program and on its trim, names the cause of a difference, and can write rules that mend it.
local Command = require "pgolua.command"
local check = require "pgolua.check"
local escape = require "pgolua.report.escape"
local trim = require "pgolua.trim"

---@param text string
---@return number?, string?
local function to_seconds(text)
  return tonumber(text), ("'%s' is not a number of seconds"):format(text)
end

local command = Command.new("check", "Run a command on a program and on its trim, and find out why they differ.")
local parser = command.parser
parser:argument("input", "An application, by its .dll or its folder, or a library."):args "+"
parser:argument("command", "What to run, with no shell. {} is the program's folder."):argname("-- COMMAND"):args "*"
parser:option("--repair", "Write a rule file that makes the check pass."):argname "F.lua"
parser:option("--ignore", "Do not compare lines that hold this; * is any run of characters."):argname("TEXT"):count "*"
parser:option("--stdin", "What each run reads (default: nothing)."):argname "FILE"
parser:option("--timeout", "The longest that one run may take (default: 60)."):argname("SECONDS"):convert(to_seconds)
parser:option("--search-time", "The longest search for a cause (default: 600)."):argname("SECONDS"):convert(to_seconds)
parser:flag("-q --quiet", "Do not print the steps of the search.")
trim.add_options(command)

-- The parser would take the command's words for more inputs.
local own, words = {}, nil
for _, argument in ipairs { ... } do
  if argument == "--" and not words then
    words = {}
  else
    table.insert(words or own, argument)
  end
end
local options = command:parse(own)

local settings = {
  trim = trim.read_options(command),
  command = words,
  repair = options.repair,
  ignore = options.ignore,
  stdin = options.stdin,
  timeout = options.timeout,
  search_time = options.search_time,
  progress = not options.quiet and function(message)
    io.stderr:write("pgolua: ", escape.printable(message), "\n")
  end or nil,
}
settings.trim.inputs = options.input
local misuse = check.misuse(settings)
if misuse then
  command:refuse(misuse)
end

local report = check.run(settings)
command:finish(report, check.lines)
if report.verdict == "differs" or report.verdict == "unstable" then
  error(report.verdict == "differs" and "the trimmed program differs" or "runs of the input differ", 0)
end
