-- The one way to run a trim: it owns the defaults and the order of the steps.
local Job = require "pgolua.trim.job"
local stats = require "pgolua.stats"
local trim_settings = require "pgolua.trim.settings"

local trim = {}

---@param given table rules, lists of rules and paths of rule files
---@return pgolua.Rule[]
local function gather_rules(given)
  if not next(given) then
    return {}
  end
  local rules, entries = require "pgolua.rules", {}
  if require("pgolua.rules.define").is_rule(given) then
    return { given }
  end
  local places = {}
  for place in pairs(given) do
    places[#places + 1] = math.type(place) == "integer" and place or error("the setting rules is a list", 0)
  end
  table.sort(places)
  for index, place in ipairs(places) do
    local entry = given[place]
    entries[index] = type(entry) == "string" and rules.load { entry } or entry
  end
  return rules.list(entries)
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
  local rules = gather_rules(settings.rules)
  local source = settings.source or require("pgolua.trim.application").open(settings, settings.warn)
  local ran, result = pcall(function()
    local job = Job.new(source, rules, settings)
    stats.phase "open"
    local pass = job:run_mode(settings.explain)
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

---A result's summary as the command prints it.
---@param summary table
---@return string[] lines
function trim.summary_lines(summary)
  return require "pgolua.trim.summary_text"(summary)
end

---What `result:why` gave, as the command prints it.
---@param report table
---@return string[] lines
function trim.why_lines(report)
  return require("pgolua.trim.why").lines(report)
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
