-- Prints a shell's completion script, which argparse writes from the stock commands' own parsers.
-- usage: pgolua packaging/completion.lua bash|zsh|fish SCRIPT...
local argparse = require "argparse"

local shell = ...

-- argparse offers only commands where a script may stand too, and in bash it splits file names at spaces.
local AMENDMENTS = {
  bash = { { 'COMPREPLY=%(%$%(compgen %-f %-%- "%$cur"%)%)', "COMPREPLY=()" } },
  zsh = {
    { '(\n_pgolua_cmds%(%) {.-_describe "command" commands)', "%1\n  _files" },
    { "\n  return 1\n", "\n  _files\n" },
  },
  fish = { { "(using_command') %-xa", "%1 -a" } },
}

local program = argparse "pgolua"
program:flag("-e", "Run a line of Lua.")
program:flag("-i", "Open a prompt.")
program:flag("--version", "Print the version.")

for _, stock in ipairs(require "packaging.commands" { select(2, ...) }) do
  local parser = stock.parser
  local command = program:command(stock.name .. " " .. stock.path, parser._description)
  command._options, command._arguments, command._commands = parser._options, parser._arguments, parser._commands
  for _, action in ipairs(command._commands) do
    action._parent = command
  end
  for _, option in ipairs(command._options) do
    local formats = option._name == "--format" and (option._description or ""):match ": (.*) or your own"
    option._choices = formats and {} or option._choices
    for format in (formats or ""):gmatch "%w+" do
      table.insert(option._choices, format)
    end
  end
end

-- It would refuse the slash in "rules/trim.lua", which no shell minds.
function program._is_shell_safe()
  return true
end

local script = program[("get_%s_complete"):format(shell)](program)
for _, amendment in ipairs(AMENDMENTS[shell]) do
  local amended, count = script:gsub(amendment[1], amendment[2])
  script = count > 0 and amended or error("argparse no longer writes " .. amendment[1])
end
io.write(script)
