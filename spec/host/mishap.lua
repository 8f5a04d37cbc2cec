-- Runs a command, and has something go wrong at an exact moment.
-- usage: pgolua spec/host/mishap.lua MOMENT SHELL_COMMAND COMMAND [ARGS]
-- The shell command runs once, and finds pgolua's process in $PPID.
local Staging = require "pgolua.internal.files.staging"
local core = require "pgolua.core"

local moment, mishap, name = ...
local has_happened = false

---Under Wine there is no shell. One outside waits for the file $MISHAP, runs the command, and closes our stdin.
local function ask_outside()
  assert(io.open(assert(os.getenv "MISHAP"), "w")):close()
  return {
    close = function()
      return io.read "a"
    end,
  }
end

local function start()
  local shell = not has_happened and (core.system == "win" and ask_outside() or assert(io.popen(mishap)))
  has_happened = true
  return shell
end

local function finish(shell, ...)
  local _ = shell and shell:close()
  return ...
end

local function after(holder, key)
  local original = holder[key]
  holder[key] = function(...)
    local results = table.pack(original(...))
    return finish(start(), table.unpack(results, 1, results.n))
  end
end

if moment == "opened" then
  after(core.classes.program, "open")
elseif moment == "writing" then
  local write = core.classes.plan.write
  function core.classes.plan.write(...)
    return finish(start(), write(...))
  end
elseif moment == "staged" then
  local uninterrupted = core.uninterrupted -- in which files are put in place
  function core.uninterrupted(...)
    finish(start())
    return uninterrupted(...)
  end
else
  after(Staging, assert(moment == "placing" and "place"))
end

assert(core.stock(name) or loadfile(name))(select(4, ...))
