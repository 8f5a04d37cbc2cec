-- The one way to run a trim: it owns the defaults and the order of the steps.
local Job = require "pgolua.trim.job"
local stats = require "pgolua.stats"
local trim_settings = require "pgolua.trim.settings"

local trim = {}

---@param given any a rule, the path of a rule file, or a list of those and of more lists
---@param into pgolua.Rule[]
---@return pgolua.Rule[]
local function gather_rules(given, into)
  if type(given) == "string" then
    return gather_rules(require("pgolua.rules").load { given }, into)
  elseif type(given) ~= "table" then
    error("the setting rules holds rules, paths and lists of those, not a " .. type(given), 0)
  elseif require("pgolua.rules.define").is_rule(given) then
    into[#into + 1] = given
    return into
  end
  local places = {}
  for place, entry in pairs(given) do
    if math.type(place) ~= "integer" then
      error("the setting rules is a list, not a table with named keys", 0)
    elseif entry then
      places[#places + 1] = place
    end
  end
  table.sort(places)
  for _, place in ipairs(places) do
    gather_rules(given[place], into)
  end
  return into
end

---Folds, marks and sweeps a program in memory. It prints nothing, and raises for bad settings, rules or files.
---@param settings pgolua.TrimSettings
---@return pgolua.TrimResult
function trim.run(settings)
  local problem = trim_settings.check(settings)
  if problem then
    error(problem, 2)
  end
  local notes, tell = {}, settings.warn
  settings = trim_settings.complete(settings)
  function settings.warn(message)
    notes[#notes + 1] = message
    if tell then
      tell(message)
    end
  end
  local rules = gather_rules(settings.rules, {})
  local source = settings.source or require("pgolua.trim.application").open(settings, settings.warn)
  local ran, result = pcall(function()
    local job = Job.new(source, rules, settings)
    stats.phase "open"
    local pass = job:run_mode(settings.retained and "implications" or settings.explain and "reasons" or nil)
    stats.phase(pass.mode)
    return require "pgolua.trim.result"(job, pass, notes)
  end)
  if not ran then
    source:close()
    error(result, 0)
  end
  return result
end

---What `run` would say is wrong with some settings, if anything. It opens no file.
---@param settings pgolua.TrimSettings
---@return string? problem
function trim.check(settings)
  return trim_settings.check(settings)
end

---Gives a command the options of `pgolua trim` that say how to trim: all but those about what to write or print.
---@param command pgolua.Command
---@param ... string only these, such as "--mode"
function trim.add_options(command, ...)
  require("pgolua.trim.options").declare(command.parser, ... and { ... })
end

---The settings that those options ask for, once the command has parsed them. Bad usage ends the process.
---@param command pgolua.Command
---@return pgolua.TrimSettings settings without `inputs`
function trim.read_options(command)
  return require("pgolua.trim.options").read(command)
end

---A result's summary as the command prints it.
---@param summary table
---@return string[] lines
function trim.summary_lines(summary)
  return require "pgolua.trim.summary_text"(summary)
end

---What `result:preview` gave, as the command prints it.
---@param report table
---@return string[] lines
function trim.preview_lines(report)
  return require("pgolua.trim.preview").lines(report)
end

---What `result:why` gave, as the command prints it.
---@param report table
---@return string[] lines
function trim.why_lines(report)
  return require("pgolua.trim.why").lines(report)
end

---What `result:retained` gave, as the command prints it.
---@param report table
---@param top? integer how many rows each list may have; 20 by default
---@return string[] lines
function trim.retained_lines(report, top)
  return require "pgolua.trim.retained_text"(report, top or 20)
end

---What `result:what_if` gave, as the command prints it.
---@param report table
---@return string[] lines
function trim.what_if_lines(report)
  return require("pgolua.trim.what_if").lines(report)
end

---Runs the stock command `pgolua trim`, so that a rule file can serve as a command.
---@param ... string its arguments
function trim.command(...)
  return assert(require("pgolua.core").stock "trim")(...)
end

return trim
