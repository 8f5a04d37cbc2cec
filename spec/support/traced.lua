-- The program in spec/fixtures/trace, which runs on .NET 8 and 10, and its recordings.
local cli = require "support.cli"
local csharp = require "support.csharp"
local files = require "support.files"
local process = require "support.process"
local self_contained = require "support.self_contained"

local traced = {}

local OLDEST = 8

---@param major? integer a runtime other than the installed one
function traced.application(major)
  local sources = { "spec/fixtures/trace/Traced.cs" }
  local application =
    csharp.compile { name = "traced", sources = sources, framework = self_contained.framework(OLDEST) }
  return major == OLDEST and self_contained.copy(application, nil, major) or application
end

---Runs `pgolua profile record` on the program, in a new folder, which is also where temporary files go.
---@return {code: integer, stdout: string, stderr: string, folder: string}
function traced.record(application, flags, arguments)
  local folder = files.temp_folder()
  local command = { "profile", "record", "--scenario", "run", flags, "--", "dotnet", application, arguments }
  local result = cli.run(command, { cwd = folder, env = { TMPDIR = folder } })
  result.folder = folder
  return result
end

---Records a run that must succeed. Returns the path of its one trace, and the result of the command.
function traced.trace(application, flags, arguments)
  local result = process.check(traced.record(application, { flags, "--keep-traces", "kept" }, arguments))
  return assert(files.list(result.folder .. "/kept", "%.nettrace$")[1]), result
end

---A trace's profile, its warnings without the path, and its tally.
function traced.profile(path, references)
  local warnings = {}
  local profile, tally = require("pgolua.profile.trace").open(path, {
    references = references,
    warn = function(message)
      warnings[#warnings + 1] = message:sub(#path + 3)
    end,
  })
  return profile, warnings, tally
end

return traced
