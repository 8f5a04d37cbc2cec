-- Runs a command on a real pseudo-terminal, through util-linux's `script`, and types at it.
local files = require "support.files"
local process = require "support.process"

local Terminal = {}
Terminal.__index = Terminal

local PATIENCE_SECONDS = 30

---@param env? string[] more settings, each NAME=VALUE
function Terminal.start(command, env)
  local home, screen = files.temp_folder(), files.temp_file("screen", "")
  local settings = { "HOME=" .. home, "XDG_STATE_HOME=", "TERM=xterm", "NO_COLOR=", "LC_ALL=C", env or {} }
  local inner = "stty cols 200 rows 50; exec " .. process.command_line { "env", "--default-signal", settings, command }
  local outer = { "env", "SHELL=/bin/sh", "timeout", 2 * PATIENCE_SECONDS, "script", "-qefc", inner, "/dev/null" }
  local keys =
    assert(io.popen(("exec %s >%s"):format(process.command_line(outer), process.command_line { screen }), "w"))
  return setmetatable({ keys = keys, screen = screen, seen = 0 }, Terminal)
end

function Terminal:type(keys)
  assert(self.keys:write(keys):flush())
end

---All that was written to the terminal.
function Terminal:text()
  return (files.read(self.screen):gsub("\r+\n", "\n"))
end

---Waits for a text to appear after the last one that was waited for. Returns what came up to its end.
function Terminal:expect(text)
  local deadline = os.time() + PATIENCE_SECONDS
  repeat
    local all, from = self:text(), self.seen + 1
    local _, last = all:find(text, from, true)
    if last then
      self.seen = last
      return all:sub(from, last)
    end
    os.execute "sleep 0.01"
  until os.time() > deadline
  error(("%q did not appear in:\n%s"):format(text, self:text():sub(self.seen + 1)), 2)
end

---Ends the input, and returns the exit code.
function Terminal:finish()
  self.code = self.code or select(3, self.keys:close())
  return self.code
end
Terminal.__close = Terminal.finish

---Runs a command to its end, and returns what it wrote.
function Terminal.run(command, env)
  local terminal = Terminal.start(command, env)
  terminal:finish()
  return terminal:text()
end

return Terminal
