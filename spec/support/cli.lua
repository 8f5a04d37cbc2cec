-- Runs the pgolua program under test: $PGOLUA_BIN, or else build/pgolua.
local files = require "support.files"
local json = require "dkjson"
local process = require "support.process"

local cli = { binary = files.absolute(os.getenv "PGOLUA_BIN" or "build/pgolua") }

cli.is_windows = cli.binary:find "/win%-x64$" ~= nil

-- By default a sanitizer exits with 1, which would pass for a clean refusal of bad input.
local SANITIZER_EXIT = "exitcode=99"

---Runs pgolua, and returns its `code`, `stdout` and `stderr`. The options are those of `process.run`.
function cli.run(arguments, options)
  options = options or {}
  local env = { ASAN_OPTIONS = SANITIZER_EXIT, UBSAN_OPTIONS = SANITIZER_EXIT .. ":halt_on_error=1:print_stacktrace=1" }
  for name, value in pairs(options.env or {}) do
    env[name] = value
  end
  return process.run({ cli.binary, arguments }, setmetatable({ env = env }, { __index = options }))
end

---Runs a command that must succeed with `--format json`, and returns the decoded object.
function cli.json(arguments, options)
  local text = process.check(cli.run({ arguments, "--format", "json" }, options)).stdout
  return json.decode(text) or error("not JSON: " .. text:sub(1, 300))
end

---Runs rules/trim.lua in fold mode, which must succeed, on one input or a list of them.
---@return string output the first input's counterpart in a new folder
---@return {stdout: string, stderr: string} result
function cli.fold(inputs, arguments)
  local folder = files.temp_folder()
  local result = process.check(cli.run { "rules/trim.lua", inputs, "-o", folder, "--mode", "fold", arguments or {} })
  return folder .. "/" .. files.basename(type(inputs) == "table" and inputs[1] or inputs), result
end

return cli
