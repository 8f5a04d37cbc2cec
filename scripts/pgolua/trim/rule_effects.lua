-- What each of the user's rules did in a pass.
local rule_effects = {}

---@class pgolua.RuleEffect
---@field rule pgolua.Rule
---@field record pgolua.RuleRecord
---@field changes pgolua.Change[]
---@field edited pgolua.Method[]
---@field files string[] those that it removed, or took a PDB from
---@field removes_resources? boolean
---@field call_left? string why the first call that it left stayed

---@param rule pgolua.Rule
---@return string
function rule_effects.name_of(rule)
  return ("%s %s"):format(rule.kind, rule.subject)
end

---@param cause pgolua.Cause
---@return string label its name, and its place if it has one
function rule_effects.label(cause)
  return cause.where and ("%s (%s)"):format(cause.name, cause.where) or cause.name
end

---The rule behind a cause. A switch knows only the line that set it.
---@param cause pgolua.Cause
---@param run pgolua.RuleRun
---@return pgolua.Rule?
function rule_effects.rule_of(cause, run)
  for _, settings in ipairs(cause.kind == "switch" and { run.set_switches, run.preferred_switches } or {}) do
    for _, setting in ipairs(settings) do
      if setting.where == cause.where and ("%s=%s"):format(setting.name, setting.value) == cause.name then
        return setting.rule
      end
    end
  end
  return cause.rule
end

---@param pass pgolua.Pass
---@param rules pgolua.Rule[]
---@return pgolua.RuleEffect[] effects in the order of the rules
function rule_effects.of(pass, rules)
  local folding, effects, by_rule, by_number = pass.folding, {}, {}, {}
  for _, rule in ipairs(rules) do
    if not by_rule[rule] then
      by_rule[rule] = { rule = rule, record = pass.rules:record_of(rule), changes = {}, files = {} }
      effects[#effects + 1], by_rule[rule].edited = by_rule[rule], pass.rules:edited_by(rule)
    end
  end
  for number, cause in pairs(folding.causes) do
    by_number[number] = by_rule[rule_effects.rule_of(cause, pass.rules)]
  end
  for _, change in ipairs(next(by_number) and folding:changes() or {}) do
    if by_number[change.cause] then
      table.insert(by_number[change.cause].changes, change)
    end
  end
  for _, note in ipairs(next(by_number) and folding:notes() or {}) do
    local effect = note.kind == "call_left" and by_number[note.cause]
    if effect then
      effect.call_left = effect.call_left or note.reason
    end
  end
  for _, resource in ipairs(folding.removed_resources) do
    if by_rule[resource.cause.rule] then
      by_rule[resource.cause.rule].removes_resources = true
    end
  end
  for _, extra in ipairs(pass.extras) do
    if by_rule[extra.cause.rule] then
      table.insert(by_rule[extra.cause.rule].files, extra.file.target)
    end
  end
  return effects
end

---All that a rule found, each once.
---@param effect pgolua.RuleEffect
---@return any[] matches handles, and the names of files and resources
function rule_effects.matches(effect)
  local matches, seen = table.move(effect.files, 1, #effect.files, 1, {}), {}
  for _, list in ipairs(effect.record.matches or {}) do
    for _, match in ipairs(list) do
      matches[#matches + 1], seen[match] = not seen[match] and match or nil, true
    end
  end
  return matches
end

return rule_effects
