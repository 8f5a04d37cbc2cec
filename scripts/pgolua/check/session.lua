-- One check, from the runs of the input to the report.
local Runner = require "pgolua.check.runner"
local Search = require "pgolua.check.search"
local comparison = require "pgolua.check.comparison"
local core = require "pgolua.core"
local paths = require "pgolua.internal.files.paths"
local rule_file = require "pgolua.check.rule_file"
local rules = require "pgolua.rules"
local trim = require "pgolua.trim"

local object = core.json.object

-- stylua: ignore
local KEYS = {
  "verdict", "command", "mode", "bytes_before", "bytes_after", "ending", "differences", "causes", "explained",
  "timed_out", "repair", "not_repaired", "trim_warnings", "runs", "seconds", "warnings",
}
local CAUSE_KEYS = { "kind", "name", "assembly", "members", "value", "where", "symptom", "rule" }
local REPAIR_KEYS = { "path", "rules", "bytes_after", "replaced" }
local ORDER = { rule = 1, option = 2, switch = 3, guard = 4, native = 5, assembly = 6, type = 7 }

---@class pgolua.CheckSession
---@field settings pgolua.CheckSettings
---@field runner pgolua.Runner
---@field report pgolua.CheckReport
---@field guarded string[] the files that the check reads
---@field truth pgolua.Behaviour
local Session = {}
Session.__index = Session

---@param words string[]
---@return string line as a shell would take it
local function command_line(words)
  local spelled = {}
  for index, word in ipairs(words) do
    spelled[index] = word:gsub("{}", "_"):find "^[%w_./=:,+@%%-]+$" and word or "'" .. word:gsub("'", [['\'']]) .. "'"
  end
  return table.concat(spelled, " ")
end

---Loads the rule files once, so that single rules can be left out.
---@param given any a rule, a path, or a list of those and of more lists
---@param files string[] gets the paths
---@return any rules in the same shape
local function load_rules(given, files)
  if type(given) == "string" then
    files[#files + 1] = given
    return rules.load { given }
  elseif type(given) ~= "table" or getmetatable(given) then
    return given
  end
  local places, loaded = {}, {}
  for place in pairs(given) do
    places[#places + 1] = math.tointeger(place) or error("the setting rules is a list, not a table with named keys", 0)
  end
  table.sort(places)
  for index, place in ipairs(places) do
    loaded[index] = load_rules(given[place], files)
  end
  return loaded
end

---@param message string
function Session:warn(message)
  table.insert(self.report.warnings, message)
  if self.settings.trim.warn then
    self.settings.trim.warn(message)
  end
end

---Loads the rules, and refuses now what would only fail after a long search.
function Session:prepare()
  local settings, guarded = self.settings, self.guarded
  settings.trim.rules = rules.list(load_rules(settings.trim.rules or {}, guarded))
  for _, name in ipairs { "substitutions", "descriptors", "link_attributes", "keep_profiles", "policies" } do
    for _, path in ipairs(settings.trim[name] or {}) do
      guarded[#guarded + 1] = type(path) == "string" and path or nil
    end
  end
  for _, file in ipairs(self.runner.inputs.files) do
    guarded[#guarded + 1] = file.source
  end
  guarded[#guarded + 1] = settings.stdin
  if settings.stdin and not paths.is_file(settings.stdin) then
    error(settings.stdin .. ": --stdin needs a regular file, which every run can read again", 0)
  elseif settings.repair then
    rule_file.check_place(settings.repair, guarded)
  end
end

---@return pgolua.Behaviour
function Session:run_input()
  self.runner:lay_input()
  return self.runner:run()
end

---Runs the input once more.
---@return boolean is_stable if not, the report says so
function Session:confirm_input()
  local differences = comparison.differences(self.truth, self:run_input())
  if differences[1] then
    self.report.verdict, self.report.differences = "unstable", differences
  end
  return not differences[1]
end

---A program may be meant to fail. But a command with a mistyped path fails alike on any trim, and would pass.
function Session:judge_failure()
  local ending, said = self.truth.ending, self.truth.stderr.texts[1]
  said = said and ": " .. said:sub(1, 200):gsub("\n$", "") or ""
  self.runner:lay_nothing()
  if not comparison.differences(self.truth, self.runner:run())[1] then
    error(("nothing was checked, since the command ends with %s even if {} is empty%s"):format(ending, said), 0)
  end
  self:warn(("on the input, the command ends with %s, so it may exercise little%s"):format(ending, said))
end

---@param needed pgolua.Remedy[]
function Session:add_causes(needed)
  table.sort(needed, function(a, b)
    return ORDER[a.kind] < ORDER[b.kind] or a.kind == b.kind and a.id < b.id
  end)
  for index, remedy in ipairs(needed) do
    local cause = { kind = remedy.kind, name = remedy.name, members = remedy.members, where = remedy.where }
    cause.assembly, cause.symptom, cause.rule =
      remedy.module and remedy.module.name, remedy.symptom, rule_file.rule(remedy)
    if remedy.kind == "switch" then
      cause.value = not remedy.value
    end
    self.report.causes[index] = object(cause, CAUSE_KEYS)
  end
end

---Trims with the very text that is to be written, and writes it only if the command then behaves.
---@param needed pgolua.Remedy[]
---@return string? obstacle
function Session:repair(needed)
  local report, runner = self.report, self.runner
  for _, remedy in ipairs(needed) do
    if remedy.is_users then
      return "a cause is one of your own rules or options: change it, or --ignore the lines that it is meant to change"
    end
  end
  self.settings.progress "trying the rule file"
  local text = rule_file.text(needed, command_line(self.settings.command), not report.timed_out)
  local draft, settings = paths.join(runner.scratch.path, "repair.lua"), runner:trim_settings()
  paths.write(draft, text)
  settings.rules, settings.warn = { settings.rules, draft }, nil
  local result <close> = trim.run(settings)
  if result.has_errors then
    return "the code that the rules keep draws warnings, of which --warnaserror makes errors"
  end
  local summary = runner:lay_result(result)
  local differences = comparison.differences(self.truth, runner:run())
  if differences[1] then
    return "the last run with the rule file differed: " .. comparison.symptom(differences)
  end
  local repair = { path = self.settings.repair, rules = #needed, bytes_after = summary.bytes_after }
  repair.replaced = rule_file.save(repair.path, text, self.guarded)
  report.verdict, report.repair = "repaired", object(repair, REPAIR_KEYS)
end

---@param result pgolua.TrimResult
---@param behaviour pgolua.Behaviour of that result, which differs
function Session:explain(result, behaviour)
  local report = self.report
  report.verdict = "differs"
  self.settings.progress("the trimmed program differs: " .. comparison.symptom(report.differences))
  local search = Search.new(self.runner, self.settings, result, self.truth, behaviour)
  local needed, mends = search:run()
  -- Output that changes only now and then, as a clock's minute does, would have misled the search.
  if not self:confirm_input() then
    return
  end
  report.explained, report.timed_out = mends, search.is_cut_short == true
  self:add_causes(needed)
  if self.settings.repair then
    report.not_repaired = not mends and "nothing that was tried mends the difference" or self:repair(needed)
  end
end

function Session:run()
  local report, runner = self.report, self.runner
  self:prepare()
  local settings = runner:trim_settings()
  function settings.warn(message)
    self:warn(message)
  end
  local result <close> = trim.run(settings)
  if result.has_errors then
    result:print_warnings()
    error("nothing was checked, since --warnaserror makes errors of these warnings", 0)
  end
  self.truth = self:run_input()
  local ending = self.truth.ending
  if not self.truth.has_finished then
    local hint = ending:find "timeout" and "; --timeout gives it longer" or ""
    error(("%s: on the input, the command ended with %s%s"):format(self.settings.command[1], ending, hint), 0)
  end
  report.ending, report.trim_warnings = ending, #result.warnings
  if not self:confirm_input() then
    return
  elseif ending ~= "exit code 0" then
    self:judge_failure()
  end
  local summary = runner:lay_result(result)
  report.mode, report.bytes_before, report.bytes_after = summary.mode, summary.bytes_before, summary.bytes_after
  local behaviour = runner:run()
  report.differences = comparison.differences(self.truth, behaviour)
  if report.differences[1] then
    self:explain(result, behaviour)
  end
end

---@param settings pgolua.CheckSettings with every default
---@return pgolua.CheckReport
return function(settings)
  local started = core.seconds()
  local runner <close> = Runner.new(settings)
  local report = { verdict = "same", command = settings.command, differences = {}, causes = {}, warnings = {} }
  setmetatable({ settings = settings, runner = runner, report = report, guarded = {} }, Session):run()
  report.runs, report.seconds = runner.runs, math.floor((core.seconds() - started) * 10 + 0.5) / 10
  return object(report, KEYS)
end
