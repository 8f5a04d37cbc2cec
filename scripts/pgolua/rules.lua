-- The rules that a rule file returns, and the loading of such files.
local null = require("pgolua.core").null
local values = require "pgolua.values"

local rules = { null = null }

---@class pgolua.Rule
---@field kind "returns"|"field"|"noop"|"throws"|"feature"
---@field subject string a selector, or a switch's name
---@field value any
---@field where string FILE:LINE
---@field is_optional? boolean
---@field selector? pgolua.Selector
local Rule = {}

---What a function rule is told of a call site.
---@class pgolua.Call
---@field method pgolua.Method the method called
---@field args pgolua.Value[] without `this`. Reading one that is not constant leaves the call alone
---@field known boolean[] which arguments are constant

local loading = "?"

---FILE:LINE of the nearest caller outside this file. A file that ends with `return rules.x(...)` has left the stack.
---@return string
local function caller_place()
  local here, level = debug.getinfo(1, "S").source, 2
  local caller = debug.getinfo(level, "Sl")
  while caller and caller.source == here do
    level = level + 1
    caller = debug.getinfo(level, "Sl")
  end
  if not caller or caller.what == "C" then
    return loading
  end
  return ("%s:%d"):format(caller.source:match "^@(.*)" or caller.short_src, caller.currentline)
end

---@param kind string
---@param subject any
---@param value any
---@return pgolua.Rule
local function new_rule(kind, subject, value)
  local where = caller_place()
  local rule = setmetatable({ kind = kind, subject = subject, value = value, where = where }, Rule)
  if type(subject) ~= "string" or subject == "" then
    local wanted = kind == "feature" and "a switch's name" or "a selector"
    error(("%s: rules.%s needs %s, not %s"):format(where, kind, wanted, values.show(subject)), 0)
  elseif value == nil and (kind == "returns" or kind == "field") then
    error(("%s: rules.%s needs a value; for null, write rules.null"):format(where, kind), 0)
  elseif kind == "feature" and type(value) ~= "boolean" then
    error(("%s: rules.feature needs true or false, not %s"):format(where, values.show(value)), 0)
  elseif kind ~= "feature" then
    local parsed, selector = pcall(require("pgolua.selector").parse, subject)
    rule.selector = parsed and selector or error(("%s: %s"):format(where, selector), 0)
    if not selector.member then
      error(('%s: "%s" names no member; write "%s::NAME", or "::*" for all'):format(where, subject, subject), 0)
    end
  end
  return rule
end

---The methods return this value. A function is asked instead at each call site, and nil leaves that call alone.
---@param selector string
---@param value pgolua.Value|fun(call: pgolua.Call): pgolua.Value?
function rules.returns(selector, value)
  return new_rule("returns", selector, value)
end

---The static fields hold this value, whatever is stored in them.
---@param selector string
---@param value pgolua.Value
function rules.field(selector, value)
  return new_rule("field", selector, value)
end

---The methods do nothing, and return zero, null or `default` if they return anything.
---@param selector string
function rules.noop(selector)
  return new_rule("noop", selector)
end

---The methods throw NotSupportedException.
---@param selector string
function rules.throws(selector)
  return new_rule("throws", selector)
end

---Sets a feature switch, as --feature does.
---@param name string
---@param value boolean
function rules.feature(name, value)
  return new_rule("feature", name, value)
end

---Lets a rule match nothing.
---@param rule pgolua.Rule
---@return pgolua.Rule
function rules.optional(rule)
  if getmetatable(rule) ~= Rule then
    error("rules.optional needs a rule, not " .. values.show(rule), 2)
  end
  rule.is_optional = true
  return rule
end

---Lists may nest, and may hold nil and false, so that `condition and rule` works.
---@param path string
---@param entry any
---@param list pgolua.Rule[]
local function flatten(path, entry, list)
  if getmetatable(entry) == Rule then
    list[#list + 1] = entry
    return
  elseif type(entry) ~= "table" then
    error(("%s: a rule file must return a list of rules, but this gives %s"):format(path, values.show(entry)), 0)
  end
  local places = {}
  for place, item in pairs(entry) do
    if math.type(place) ~= "integer" then
      error(path .. ": a rule file must return a list of rules, not a table with named keys", 0)
    end
    places[#places + 1] = item and place or nil
  end
  table.sort(places)
  for _, place in ipairs(places) do
    flatten(path, entry[place], list)
  end
end

---Runs rule files, and gives their rules in order.
---@param files string[]
---@return pgolua.Rule[]
function rules.load(files)
  local list = {}
  for _, path in ipairs(files) do
    loading = path
    local chunk, result = loadfile(path, "t")
    local ran = false
    if chunk then
      ran, result = pcall(chunk)
    end
    if not ran then
      local message = tostring(result)
      error(message:find(path:sub(-30), 1, true) and message or ("%s: %s"):format(path, message), 0)
    end
    flatten(path, result, list)
  end
  return list
end

return setmetatable(rules, {
  __index = function(_, name)
    error(("there is no rules.%s; the rules are returns, field, noop, throws and feature"):format(name), 2)
  end,
})
