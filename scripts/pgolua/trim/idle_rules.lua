-- Finds the rules that were to change the output and did not, and says why.
local define = require "pgolua.rules.define"
local rule_effects = require "pgolua.trim.rule_effects"

local idle_rules = {}

---@class pgolua.IdleRule
---@field rule pgolua.Rule
---@field reason string

---Whether all that a rule is for is to change the output. One that keeps, promises or sets a switch is not.
---@param rule pgolua.Rule
---@param record pgolua.RuleRecord
---@return boolean
local function is_for_change(rule, record)
  local phases = define.phases_of(rule)
  local asks = phases.edit or phases.substitute or record.asks_change or rule.kind == "remove_attribute"
  return asks and not record.does_more and (record.substitutes or not record.promises) or false
end

---@param effect pgolua.RuleEffect
---@param pass pgolua.Pass
---@return string
local function reason_for(effect, pass)
  local record, matches, ships, stays = effect.record, rule_effects.matches(effect), false, false
  for _, match in ipairs(matches) do
    local is_item = type(match) ~= "string"
    ships = ships or not is_item or match.module.ships
    stays = stays or not (is_item and pass.marking) or match.module.ships and pass.marking.marker:is_kept(match)
  end
  if not matches[1] then
    return "it matches nothing"
  elseif record.overruled_by and not record.substitutes then
    return ("the rule at %s comes first"):format(record.overruled_by.where)
  elseif effect.call_left then
    return "it left every call, the first since " .. effect.call_left
  elseif not ships then
    return "what it matches does not ship, and it changed no use of that"
  end
  return stays and "it applies to no code that stays" or "the trimmed program does not use what it matches"
end

---A static field that stays gets its value from a constructor, for which the engine may list no change.
---@param effect pgolua.RuleEffect
---@param pass pgolua.Pass
---@return boolean
local function shows_change(effect, pass)
  for _, match in ipairs(effect.record.substitutes and rule_effects.matches(effect) or {}) do
    local is_field = type(match) ~= "string" and match.kind == "field" and match.module.ships
    if is_field and (not pass.marking or pass.marking.marker:is_kept(match)) then
      return true
    end
  end
  local removes = effect.files[1] or effect.removes_resources or effect.record.removes_attributes
  return (effect.changes[1] or effect.edited[1] or removes) and true or false
end

---What folding did to each method, whatever the causes.
---@param pass pgolua.Pass
---@return string
local function outline(pass)
  local lines, previous = {}, nil
  for _, change in ipairs(pass.folding:changes()) do
    local method = change.method
    lines[#lines + 1] = method ~= previous and ("%p %d %d"):format(method.module, method.token, change.new_size) or nil
    previous = method
  end
  return table.concat(lines, " ")
end

---A constant that rests on two rules is credited to one, so only a pass without a rule proves that it did nothing.
---@param job pgolua.Job
---@param pass pgolua.Pass
---@param rules pgolua.Rule[]
---@return boolean
local function folds_alike_without(job, pass, rules)
  local other = job:without(rules):run(pass.mode, { keeps_everything = not pass.marking })
  local _plan <close> = other.folding.plan
  return outline(other) == outline(pass)
end

---@param job pgolua.Job
---@param pass pgolua.Pass
---@return pgolua.IdleRule[]
function idle_rules.find(job, pass)
  local candidates, suspects, doubtful, is_cleared, idle = {}, {}, {}, {}, {}
  for _, rule in ipairs(job.rules) do
    -- ILLink's files are not listed, so it is unknown which of them a rule removes.
    local can_tell = job.source.inputs or not define.phases_of(rule).files
    candidates[#candidates + 1] = can_tell and is_for_change(rule, pass.rules:record_of(rule)) and rule or nil
  end
  for _, effect in ipairs(rule_effects.of(pass, candidates)) do
    if not shows_change(effect, pass) then
      suspects[#suspects + 1] = effect
      -- Stock sets have many optional rules, which draw no warning and so are not worth a pass.
      doubtful[#doubtful + 1] = effect.record.substitutes and not effect.rule.is_optional and effect.rule or nil
    end
  end
  if doubtful[1] and not folds_alike_without(job, pass, doubtful) then
    for _, rule in ipairs(doubtful) do
      is_cleared[rule] = #doubtful == 1 or not folds_alike_without(job, pass, { rule })
    end
  end
  for _, effect in ipairs(suspects) do
    idle[#idle + 1] = not is_cleared[effect.rule] and { rule = effect.rule, reason = reason_for(effect, pass) } or nil
  end
  return idle
end

---A sentence for each idle rule that is not optional.
---@param idle pgolua.IdleRule[]
---@return string[]
function idle_rules.warnings(idle)
  local warnings = {}
  for _, each in ipairs(idle) do
    local rule = each.rule
    if not rule.is_optional then
      warnings[#warnings + 1] = ("%s: %s changed nothing: %s"):format(
        rule.where,
        rule_effects.name_of(rule),
        each.reason
      )
    end
  end
  return warnings
end

return idle_rules
