-- The options with which rules.keep and rules.on_type narrow a selector: by base type, interface and attribute.
local define = require "pgolua.rules.define"
local values = require "pgolua.internal.values"

local filter = {}

---Each is a selector of types. For a member, the first two speak of its type.
---@class pgolua.Filter
---@field derives_from? string
---@field implements? string
---@field has_attribute? string

local KEYS = { "derives_from", "implements", "has_attribute" }

---@param rule pgolua.Rule which has the field `options`
---@param others string[] the rule's own options
---@param options? any to check in place of the rule's
---@return string? problem
function filter.check(rule, others, options)
  options = options or rule.options
  if options ~= nil and type(options) ~= "table" then
    return ("takes a table of options, not %s; for several selectors, write a rule for each"):format(
      values.show(options)
    )
  end
  local names, is_known = { table.unpack(KEYS) }, {}
  for _, name in ipairs(table.move(others, 1, #others, #names + 1, names)) do
    is_known[name] = true
  end
  for name in pairs(options or {}) do
    if not is_known[name] then
      return ("has no option %s; it has %s"):format(values.show(name), table.concat(names, ", "))
    end
  end
  for _, name in ipairs(KEYS) do
    local _ = options and options[name] and define.selector(rule, options[name], "types")
  end
end

---@param rule pgolua.Rule
---@param text string
---@param program pgolua.Program
---@return pgolua.Type[]
local function types_named(rule, text, program)
  local found, problem = define.selector(rule, text, "types"):find(program, "type", rule.is_optional)
  return problem and error(problem, 0) or found
end

---Makes a test of whether a type has one of some others among its bases and interfaces.
---@param ancestors pgolua.Type[]
---@return fun(item: pgolua.Item): boolean
local function descends_from(ancestors)
  local searched, descends = {}, {}
  return function(item)
    if not searched[item.module] then
      searched[item.module] = true
      for _, type in ipairs(item.module:descendants(ancestors)) do
        descends[type] = true
      end
    end
    return descends[item.kind == "type" and item or item.declaring_type] == true
  end
end

---@param attributes pgolua.Type[]
---@return fun(item: pgolua.Item): boolean
local function bears(attributes)
  local names = {}
  for _, type in ipairs(attributes) do
    names[type.full_name] = true
  end
  return function(item)
    for attribute in item:attributes() do
      if names[attribute.full_name] then
        return true
      end
    end
    return false
  end
end

---Makes a test of whether an item meets all of a filter.
---@param rule pgolua.Rule
---@param given pgolua.Filter
---@param program pgolua.Program
---@return fun(item: pgolua.Item): boolean
function filter.compile(rule, given, program)
  local tests = {}
  for _, name in ipairs(KEYS) do
    if given[name] then
      tests[#tests + 1] = (name == "has_attribute" and bears or descends_from)(types_named(rule, given[name], program))
    end
  end
  return function(item)
    for _, test in ipairs(tests) do
      if not test(item) then
        return false
      end
    end
    return true
  end
end

---What a rule's selector matches. A large program has too many types to make a handle for each and then drop most.
---@param rule pgolua.Rule
---@param context pgolua.RuleContext
---@return any[]
local function candidates(rule, context)
  local options = rule.options or {}
  local ancestor = options.derives_from or options.implements
  if rule.subject ~= "[*]*" or not ancestor then
    -- Only a type has members to pick from, so a predicate is asked about nothing else.
    local picks = options.members or options.derived or options.recursive
    return context:find(picks and assert(define.selector_of(rule)).is_open and "type" or nil)
  end
  local ancestors, found = types_named(rule, ancestor, context.program), {}
  for module in context.program:modules() do
    local more = module:descendants(ancestors)
    table.move(more, 1, #more, #found + 1, found)
  end
  return found
end

---What a rule's selector and options match together.
---@param rule pgolua.Rule
---@param context pgolua.RuleContext
---@return any[]
function filter.find(rule, context)
  local items = candidates(rule, context)
  for _, name in ipairs(KEYS) do
    local text = rule.options and rule.options[name]
    if text then
      local test, passed = filter.compile(rule, { [name] = text }, context.program), {}
      for _, item in ipairs(items) do
        if test(item) then
          passed[#passed + 1] = item
        end
      end
      if not passed[1] and not rule.is_optional then
        local wanted = define.selector(rule, text, "types").text
        error(('nothing that "%s" matches also meets %s = "%s"'):format(rule.subject, name, wanted), 0)
      end
      items = passed
    end
  end
  context:set_matches(items)
  return items
end

return filter
