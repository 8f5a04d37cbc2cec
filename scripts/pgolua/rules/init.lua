-- The rules that a rule file returns, and the loading of such files.
local core = require "pgolua.core"
local paths = require "pgolua.internal.files.paths"
local values = require "pgolua.internal.values"

local rules = { null = core.null }

---@class pgolua.Rule
---@field kind string the name of the function that made it
---@field subject string a selector, or the name of a switch, a resource or a library
---@field value any
---@field where string FILE:LINE
---@field cost? string what the program loses by it
---@field is_optional? boolean
---@field selector? pgolua.Selector
---@field target? pgolua.Selector where a redirection leads
local Rule = {}

---What a function rule is told of a call site.
---@class pgolua.Call
---@field method pgolua.Method the method called
---@field args pgolua.Value[] without `this`. Reading one that is not constant leaves the call alone
---@field known boolean[] which arguments are constant

-- What the subject is, for the rules that take no selector.
local SUBJECTS = {
  feature = "a switch's name",
  prefer = "a switch's name",
  remove_resource = "a resource's name",
  leave_out = "a library's name",
}

local loading ---@type string?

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
    return loading or "?"
  end
  return ("%s:%d"):format(caller.source:match "^@(.*)" or caller.short_src, caller.currentline)
end

---@param kind string
---@param subject any
---@param value any
---@param cost any
---@return pgolua.Rule
local function new_rule(kind, subject, value, cost)
  local where = caller_place()
  local rule = setmetatable({ kind = kind, subject = subject, value = value, where = where, cost = cost }, Rule)
  if type(subject) ~= "string" or subject == "" then
    local wanted = SUBJECTS[kind] or "a selector"
    error(("%s: rules.%s needs %s, not %s"):format(where, kind, wanted, values.show(subject)), 0)
  elseif value == nil and (kind == "returns" or kind == "field") then
    error(("%s: rules.%s needs a value; for null, write rules.null"):format(where, kind), 0)
  elseif (kind == "feature" or kind == "prefer") and type(value) ~= "boolean" then
    error(("%s: rules.%s needs true or false, not %s"):format(where, kind, values.show(value)), 0)
  elseif kind == "body" and type(value) ~= "string" and type(value) ~= "function" then
    error(("%s: rules.body needs IL text, or a function that gives it, not %s"):format(where, values.show(value)), 0)
  elseif cost ~= nil and type(cost) ~= "string" then
    error(("%s: rules.%s needs its cost in words, not %s"):format(where, kind, values.show(cost)), 0)
  elseif not SUBJECTS[kind] then
    local parsed, selector = pcall(require("pgolua.internal.selector").parse, subject)
    rule.selector = parsed and selector or error(("%s: %s"):format(where, selector), 0)
    if selector.member and kind == "remove_attribute" then
      error(('%s: "%s" names a member, not an attribute\'s type'):format(where, subject), 0)
    elseif not selector.member and kind ~= "keep" and kind ~= "remove_attribute" then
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

---The methods get this body. A function is asked for each method's, and nil leaves that method alone.
---@param selector string
---@param il string|fun(method: pgolua.Method): string?
function rules.body(selector, il)
  return new_rule("body", selector, il)
end

---Calls of the methods go to another, which takes the same arguments, `this` first, and has the same result.
---@param selector string
---@param target string a selector; of its matches, the one that fits is used
function rules.redirect(selector, target)
  local rule = new_rule("redirect", selector)
  rule.target = new_rule("redirect", target).selector
  return rule
end

---Sets a feature switch, as --feature does.
---@param name string
---@param value boolean
function rules.feature(name, value)
  return new_rule("feature", name, value)
end

---Sets a feature switch, unless the application or anything else does.
---@param name string
---@param value boolean
---@param cost? string what the program loses, for the summary
function rules.prefer(name, value, cost)
  return new_rule("prefer", name, value, cost)
end

---The members stay, as if reflection used them. A selector without a member keeps its types whole.
---@param selector string
function rules.keep(selector)
  return new_rule("keep", selector)
end

---Embedded resources go.
---@param name string in which * is any run of characters; "[Assembly]" may come first
function rules.remove_resource(name)
  return new_rule("remove_resource", name)
end

---Every use of the attributes goes.
---@param selector string of their types
function rules.remove_attribute(selector)
  return new_rule("remove_attribute", selector)
end

---A native file of a self-contained application goes, unless a kept P/Invoke or the runtimeconfig names it.
---@param name string with or without "lib" and its extension
---@param cost? string what the program loses, for the summary
function rules.leave_out(name, cost)
  return new_rule("leave_out", name, nil, cost)
end

---Whether `load` is running a rule file, which may then also serve as a command.
---@return boolean
function rules.are_loading()
  return loading ~= nil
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

---The rules in what a rule file would return, in order.
---@param entry any
---@return pgolua.Rule[]
function rules.list(entry)
  local list = {}
  flatten(caller_place(), entry, list)
  return list
end

---Runs rule files, and gives their rules in order.
---@param files string[]
---@return pgolua.Rule[]
function rules.load(files)
  local list = {}
  for _, path in ipairs(files) do
    loading = path
    local ran, result = pcall(function()
      -- As for commands, a stock rule set answers to its path where no such file exists.
      local is_stock = not paths.is_file(path) and path:find "^rules/" and path ~= "rules/trim.lua"
      return (is_stock and core.stock(path) or require("pgolua.internal.files.text_file").load(path))()
    end)
    loading = nil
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
    local known = "returns, field, noop, throws, body, redirect, feature, prefer, keep, remove_resource, "
      .. "remove_attribute and leave_out"
    error(("there is no rules.%s; the rules are %s"):format(name, known), 2)
  end,
})
