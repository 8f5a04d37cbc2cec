-- --dry-run: the summary, and for each rule its matches and the bytes that a trim without it would take more.
local Job = require "pgolua.trim.job"
local Switches = require "pgolua.trim.switches"
local cause_text = require "pgolua.trim.cause_text"
local core = require "pgolua.core"
local define = require "pgolua.rules.define"
local figures = require "pgolua.internal.text.figures"
local rule_effects = require "pgolua.trim.rule_effects"

local preview = {}

-- stylua: ignore
local RULE_KEYS = {
  "name", "where", "optional", "matches", "methods_changed", "blocks_removed", "calls_folded", "bytes_saved",
  "not_measured",
}
local MATCHES_SHOWN = 5

---@param job pgolua.Job
---@return integer bytes of all files
local function weigh(job)
  local pass = job:run_mode()
  local _plan <close> = pass.folding.plan
  local _narrow <close> = pass.narrow and pass.narrow.folding.plan
  return (job.source:measure(pass))
end

---@param job pgolua.Job
---@param rule pgolua.Rule
---@return integer
local function weigh_without(job, rule)
  local other = job:without { rule }
  if not define.phases_of(rule).edit then
    return weigh(other)
  end
  -- An edit has become part of the program, so the files are opened again.
  local settings = setmetatable({ compile = false, warn = function() end }, { __index = job.settings })
  local source = require("pgolua.trim.application").open(settings, settings.warn)
  local _ <close> = source.inputs
  return weigh(Job.new(source, other.rules, settings))
end

---@param effect pgolua.RuleEffect
---@return table
local function describe(effect)
  local rule = effect.rule
  local entry = { name = rule_effects.name_of(rule), where = rule.where, optional = rule.is_optional == true }
  entry.matches, entry.methods_changed, entry.blocks_removed, entry.calls_folded =
    {}, math.max(#effect.changes, #effect.edited), 0, 0
  for index, match in ipairs(rule_effects.matches(effect)) do
    entry.matches[index] = tostring(match)
  end
  for _, change in ipairs(effect.changes) do
    entry.blocks_removed, entry.calls_folded = entry.blocks_removed + change.blocks, entry.calls_folded + change.calls
  end
  return core.json.object(entry, RULE_KEYS)
end

---A rule that sets a switch matches the getters that define it.
---@param matches string[]
---@param rule pgolua.Rule
---@param pass pgolua.Pass
local function add_switch_getters(matches, rule, pass)
  local names = {}
  for _, settings in ipairs { pass.rules.set_switches, pass.rules.preferred_switches } do
    for _, setting in ipairs(settings) do
      names[setting.name] = names[setting.name] or setting.rule == rule or nil
    end
  end
  for module in pass.folding.program:modules() do
    for _, definition in ipairs(next(names) and Switches.definitions(module) or {}) do
      matches[#matches + 1] = names[definition.name] and tostring(definition.getter) or nil
    end
  end
end

---@param job pgolua.Job
---@param pass pgolua.Pass
---@return table[] entries one for each of the user's rules
function preview.rules(job, pass)
  local entries, baseline, is_idle = {}, job.source:measure(pass), {}
  for _, idle in ipairs(pass.idle_rules) do
    is_idle[idle.rule] = true
  end
  for index, effect in ipairs(rule_effects.of(pass, job.rules)) do
    local entry = describe(effect)
    add_switch_getters(entry.matches, effect.rule, pass)
    -- Stock sets hold many rules for libraries that the program lacks, and each would cost a pass.
    if is_idle[effect.rule] and not entry.matches[1] then
      entry.bytes_saved = 0
    else
      local is_measured, result = pcall(weigh_without, job, effect.rule)
      entry.bytes_saved = is_measured and result - baseline or nil
      entry.not_measured = not is_measured and tostring(result) or nil
    end
    entries[index] = entry
  end
  return entries
end

---@param lines string[]
---@param rule table
---@param is_whole boolean
local function add_rule_lines(lines, rule, is_whole)
  local saved, facts = rule.bytes_saved, {}
  facts[1] = saved and (saved < 0 and "costs " or "saves ") .. figures.counted(math.abs(saved), "byte")
    or "not measured, since the trim fails without it: " .. rule.not_measured
  facts[2] = rule.methods_changed > 0 and cause_text(rule) or nil
  lines[#lines + 1] = ("  %s (%s): %s"):format(rule.name, rule.where, table.concat(facts, "; "))
  local shown = is_whole and #rule.matches or math.min(#rule.matches, MATCHES_SHOWN)
  for index = 1, shown do
    lines[#lines + 1] = "    " .. rule.matches[index]
  end
  if shown < #rule.matches then
    lines[#lines + 1] = ("    and %s more; see --verbose"):format(figures.grouped(#rule.matches - shown))
  end
end

---@param report table
---@return string[]
function preview.lines(report)
  local lines, is_whole, is_idle, title = require "pgolua.trim.summary_text"(report), report.methods ~= nil, {}, nil
  for _, idle in ipairs(report.idle_rules) do
    is_idle[idle.name .. idle.where] = true
  end
  for _, rule in ipairs(report.rules) do
    if rule.matches[1] or not is_idle[rule.name .. rule.where] then
      lines[#lines + 1], title =
        not title and "\nEach rule, beside a trim without it, and what it matches:" or nil, true
      add_rule_lines(lines, rule, is_whole)
    end
  end
  for _, method in ipairs(report.diffs or {}) do
    lines[#lines + 1] = ("\n%s%s:"):format(method.method, method.removed and ", which is then removed" or "")
    for _, cause in ipairs(method.causes) do
      lines[#lines + 1] = "  changed by " .. cause
    end
    table.move(method.diff, 1, #method.diff, #lines + 1, lines)
    lines[#lines + 1] = not method.diff[1] and "  the same instructions" or nil
  end
  lines[#lines + 1] = "\nThis was a dry run. Nothing was written."
  return lines
end

return preview
