-- Finds which methods the command runs in the input. This only guides the search, so a failure costs nothing but time.
local Recording = require "pgolua.profile.recording"
local Scratch = require "pgolua.internal.files.scratch"
local paths = require "pgolua.internal.files.paths"
local profiles = require "pgolua.profile"

---@param path string
---@param program pgolua.Program
---@param into table<pgolua.Method, true>
local function read(path, program, into)
  local profile <close> = profiles.open(path, { program = program, warn = function() end })
  for _, method in pairs(profile:locate(program)) do
    into[method] = method.module.ships or nil
  end
end

---@param runner pgolua.Runner
---@param program pgolua.Program the input
---@param timeout number
---@return pgolua.Method[] ran those that ship, in a fixed order
return function(runner, program, timeout)
  local traces <close> = Scratch.new(runner.scratch.path)
  runner:lay_input()
  runner:run { variables = Recording.variables("methods", traces.path), timeout = timeout }
  local found, ran = {}, {}
  for _, name in ipairs(paths.list(traces.path)) do
    pcall(read, paths.join(traces.path, name), program, found)
  end
  for method in pairs(found) do
    ran[#ran + 1] = method
  end
  table.sort(ran, function(a, b)
    return a.token < b.token or a.token == b.token and a.module.path < b.module.path
  end)
  return ran
end
