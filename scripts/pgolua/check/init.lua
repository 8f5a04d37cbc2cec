-- Runs a command on a program and on its trim, says why they differ, and writes rules that mend it.
local check_settings = require "pgolua.check.settings"

local check = {}

---Something that the trimmed program behaves differently for.
---@class pgolua.CheckCause
---@field kind "switch"|"guard"|"native"|"rule"|"option"|"assembly"|"type"
---@field name string
---@field assembly? string
---@field members? string[] those of a type that are enough to keep, if there was time to find them
---@field value? boolean what the trim set a switch to
---@field where? string the place of a rule, or what set a switch
---@field symptom? string what the command does when only this is wrong
---@field rule? string the Lua that mends it; nil for the user's own rules and options

---What `pgolua check --format json` prints.
---@class pgolua.CheckReport
---@field verdict "same"|"differs"|"repaired"|"unstable"
---@field command string[]
---@field mode? string of the trim, as are the next two
---@field bytes_before? integer
---@field bytes_after? integer
---@field ending string how the command ends on the input, such as "exit code 0"
---@field differences pgolua.CheckDifference[]
---@field causes pgolua.CheckCause[]
---@field explained? boolean the causes account for the whole difference
---@field timed_out? boolean the search ran out of time
---@field repair? {path: string, rules: integer, bytes_after: integer, replaced: boolean}
---@field not_repaired? string why a repair that was asked for was not written
---@field trim_warnings integer how many the trim drew
---@field runs integer of the command
---@field seconds number
---@field warnings string[]

---Checks a trim. It writes only the repair, and raises for bad settings or files, or if the input cannot be run.
---@param settings pgolua.CheckSettings
---@return pgolua.CheckReport
function check.run(settings)
  local problem = check_settings.check(settings)
  if problem then
    error(problem, 2)
  end
  return require "pgolua.check.session"(check_settings.complete(settings))
end

---What `run` would say is wrong with some settings, if anything. It opens no file.
---@param settings pgolua.CheckSettings
---@return string? problem
function check.misuse(settings)
  return check_settings.check(settings)
end

---A report as the command prints it.
---@param report pgolua.CheckReport
---@return string[] lines
function check.lines(report)
  return require "pgolua.check.text"(report)
end

return check
