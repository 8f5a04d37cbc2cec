-- The Lua rules that keep members, and that remove resources and attributes.
local glob = require "pgolua.internal.text.glob"

local rule_marking = {}

local MEMBER_KINDS = { "method", "field", "property", "event" }

---The types that a selector names, or its members of every kind.
---@param selector pgolua.Selector
---@param program pgolua.Program
---@return pgolua.Item[] found
---@return string? problem when there are none
function rule_marking.find(selector, program)
  local found = {}
  for _, kind in ipairs(selector.member and MEMBER_KINDS or { "type" }) do
    local more = selector:in_program(program, kind)
    table.move(more, 1, #more, #found + 1, found)
  end
  return found, not found[1] and selector:explain_miss(program, selector.member and "method" or "type") or nil
end

---Each rule of a kind, with what it matches. Matching nothing is an error, unless the rule is optional.
---@param rules pgolua.Rule[]
---@param kind string
---@param program pgolua.Program
---@return {rule: pgolua.Rule, items: any[]}[]
local function matches_of(rules, kind, program)
  local matches = {}
  for _, rule in ipairs(rules) do
    if rule.kind == kind then
      local items, problem = rule_marking.find(assert(rule.selector), program)
      if problem and not rule.is_optional then
        error(("%s: %s"):format(rule.where, problem), 0)
      end
      matches[#matches + 1] = { rule = rule, items = items }
    end
  end
  return matches
end

---@param rules pgolua.Rule[]
---@param marking pgolua.Marking
function rule_marking.apply(rules, marking)
  local program = marking.folding.program
  for _, match in ipairs(matches_of(rules, "keep", program)) do
    local cause = { kind = "root", name = "keep " .. match.rule.subject, where = match.rule.where }
    for _, item in ipairs(match.items) do
      marking:keep(item, item.kind == "type" and "nested" or nil, nil, cause)
    end
  end
  for _, match in ipairs(matches_of(rules, "remove_attribute", program)) do
    for _, type in ipairs(match.items) do
      marking.marker:remove_attribute(type.module, type.namespace, type.name, {})
    end
  end
end

---For a pass that only folds. It keeps every member anyway, but a misspelt rule is still an error.
---@param rules pgolua.Rule[]
---@param folding pgolua.Folding
function rule_marking.apply_unmarked(rules, folding)
  matches_of(rules, "keep", folding.program)
  for _, match in ipairs(matches_of(rules, "remove_attribute", folding.program)) do
    for module in folding.program:modules() do
      for _, type in ipairs(module.obstacle and {} or match.items) do
        for use in module:attribute_uses(type.namespace, type.name) do
          folding.plan:remove_attribute(module, use.token)
        end
      end
    end
  end
end

---@param rule pgolua.Rule
---@param folding pgolua.Folding
local function remove_resources(rule, folding)
  local assembly, name = rule.subject:match "^%[(.-)%](.*)"
  local assemblies, names = glob.parse((assembly or "*"):lower()), glob.parse(name or rule.subject)
  local cause = { kind = "rule", name = "remove_resource " .. rule.subject, where = rule.where }
  local others, found = {}, false
  for module in folding.program:modules() do
    for _, resource in ipairs(glob.matches(assemblies, module.name:lower()) and module.resources or {}) do
      if glob.matches(names, resource.name) then
        found = true
        folding:remove_resource(module, resource, cause)
      end
      others[#others + 1] = resource.name
    end
  end
  if not found and not rule.is_optional then
    local nearest = require "pgolua.internal.text.nearest"
    local hint = nearest.hint(nearest.choose(name or rule.subject, others))
    error(('%s: no resource matches "%s"%s'):format(rule.where, rule.subject, hint), 0)
  end
end

---@param rules pgolua.Rule[]
---@param folding pgolua.Folding
function rule_marking.remove_resources(rules, folding)
  for _, rule in ipairs(rules) do
    if rule.kind == "remove_resource" then
      remove_resources(rule, folding)
    end
  end
end

return rule_marking
