-- The rules that a rule file returns, and the loading of such files.
local core = require "pgolua.core"
local define = require "pgolua.rules.define"
local paths = require "pgolua.internal.files.paths"
local values = require "pgolua.internal.values"

local rules = { null = core.null }

---What a function rule gives for a call that it is not meant for. Unlike nil, this is not listed in the summary.
rules.skip = values.skip

---What a function rule is told of a call site.
---@class pgolua.Call
---@field method pgolua.Method the method called
---@field caller pgolua.Method as compiled, so for a lambda or an async method it is the generated one
---@field type_arguments pgolua.Signature[] those of the method's type, and then its own
---@field type? pgolua.Signature what the answer must fit: the result, or a task's, with the type arguments put in
---@field args pgolua.Value[] without `this`. Reading one that is not constant leaves the call alone
---@field known boolean[] which arguments are constant

---@class pgolua.KeepRuleOptions: pgolua.Filter
---@field members? pgolua.MemberKind|pgolua.MemberKind[] of a type, keep only these
---@field derived? boolean and the same in the kept types that derive from it
---@field recursive? boolean and in the types of those members, and so on

---@class pgolua.TypeRuleOptions: pgolua.Filter
---@field instantiated? boolean wait until the type may have instances

---Makes a kind of rule, and gives the function that makes its rules. The stock kinds are made in the same way.
---@param name string for messages, the summary and `--why`
---@param kind pgolua.RuleKind
---@return fun(subject: pgolua.Selection, ...: any): pgolua.Rule
function rules.define(name, kind)
  return define.kind(name, kind)
end

---Stands for a selector in any rule: those of a selector's matches that a predicate accepts.
---@param selector string
---@param predicate pgolua.Predicate
---@return pgolua.Selection
function rules.select(selector, predicate)
  if type(predicate) ~= "function" then
    error(("%s: rules.select needs a function, not %s"):format(define.caller_place(), values.show(predicate)), 0)
  end
  local parsed, narrowed = pcall(require("pgolua.internal.selector").narrowed, selector, predicate)
  return parsed and narrowed or error(("%s: %s"):format(define.caller_place(), narrowed), 0)
end

---The methods return this value, or a completed task of it. A function is asked instead at each call site, and nil
---leaves that call alone; a reason for the summary may follow the nil.
---@param selector pgolua.Selection
---@param value pgolua.Value|fun(call: pgolua.Call): pgolua.Value?
---@return pgolua.Rule
function rules.returns(selector, value, ...)
  return require("pgolua.rules.substitution").returns(selector, value, ...)
end

---The static fields hold this value, whatever is stored in them.
---@param selector pgolua.Selection
---@param value pgolua.Value
---@return pgolua.Rule
function rules.field(selector, value, ...)
  return require("pgolua.rules.substitution").field(selector, value, ...)
end

---The methods do nothing, and return zero, null, `default` or a completed task if they return anything.
---@param selector pgolua.Selection
---@return pgolua.Rule
function rules.noop(selector, ...)
  return require("pgolua.rules.substitution").noop(selector, ...)
end

---Calls of the methods go, with all that only built their arguments.
---@param selector pgolua.Selection
---@param options? pgolua.RemovalOptions
---@return pgolua.Rule
function rules.remove_calls(selector, options, ...)
  return require("pgolua.rules.remove_calls").remove_calls(selector, options, ...)
end

---Promises that a call of the methods may go when only a removed call needed its result.
---@param selector pgolua.Selection
---@return pgolua.Rule
function rules.no_effects(selector, ...)
  return require("pgolua.rules.remove_calls").no_effects(selector, ...)
end

---The methods throw NotSupportedException.
---@param selector pgolua.Selection
---@return pgolua.Rule
function rules.throws(selector, ...)
  return require("pgolua.rules.substitution").throws(selector, ...)
end

---The methods get this body. A function is asked for each method's, and nil leaves that method alone.
---@param selector pgolua.Selection
---@param il string|fun(method: pgolua.Method): string?
---@return pgolua.Rule
function rules.body(selector, il, ...)
  return require("pgolua.rules.body")(selector, il, ...)
end

---Calls of the methods go to another, which takes the same arguments, `this` first, and has the same result.
---@param selector pgolua.Selection
---@param target string a selector; of its matches, the one that fits is used
---@return pgolua.Rule
function rules.redirect(selector, target, ...)
  return require("pgolua.rules.redirect")(selector, target, ...)
end

---Sets a feature switch, as --feature does.
---@param name string
---@param value boolean
---@return pgolua.Rule
function rules.feature(name, value, ...)
  return require("pgolua.rules.switch").feature(name, value, ...)
end

---Sets a feature switch, unless the application or anything else does.
---@param name string
---@param value boolean
---@param cost? string what the program loses, for the summary
---@return pgolua.Rule
function rules.prefer(name, value, cost, ...)
  return require("pgolua.rules.switch").prefer(name, value, cost, ...)
end

---The members stay, as if reflection used them. A selector without a member keeps its types whole.
---@param selector pgolua.Selection
---@param options? pgolua.KeepRuleOptions
---@return pgolua.Rule
function rules.keep(selector, options, ...)
  return require "pgolua.rules.keep"(selector, options, ...)
end

---Runs a function for each call of the methods in code that is kept. They need not ship.
---@param selector pgolua.Selection
---@param action fun(site: pgolua.CallSite, context: pgolua.RuleContext)
---@return pgolua.Rule
function rules.on_call(selector, action, ...)
  return require "pgolua.rules.on_call"(selector, action, ...)
end

---Runs a function for each of the types, once it is kept.
---@param selector pgolua.Selection
---@param action fun(type: pgolua.Type, context: pgolua.RuleContext)
---@param options? pgolua.TypeRuleOptions
---@return pgolua.Rule
function rules.on_type(selector, action, options, ...)
  return require "pgolua.rules.on_type"(selector, action, options, ...)
end

---Promises that the reflection in some methods or types needs nothing kept. It then counts as proved.
---@param selector pgolua.Selection
---@param only? pgolua.Reach speak only of the sites that have this reach, in the default mode
---@return pgolua.Rule
function rules.harmless(selector, only, ...)
  return require "pgolua.rules.harmless"(selector, only, ...)
end

---Says what calls of some methods may touch, in the default mode. A type stands for those of its methods that are
---marked [RequiresUnreferencedCode].
---@param selector pgolua.Selection
---@param reach pgolua.Reach
---@param members? pgolua.MemberKind|pgolua.MemberKind[] for the reach "members"; all kinds by default
---@return pgolua.Rule
function rules.reach(selector, reach, members, ...)
  return require "pgolua.rules.reach"(selector, reach, members, ...)
end

---Gives calls of a deserializer a reach, but only where their data may have a member of some type. The data is what
---a call's generic arguments, and its operands of type `Type` or `object`, lead to. The library's own calls do not
---count.
---@param selector pgolua.Selection
---@param reach pgolua.Reach
---@param options {holds: string[], any_data?: boolean} full names; with `any_data`, a call may bring in any class
---@return pgolua.Rule
function rules.data_reach(selector, reach, options, ...)
  return require "pgolua.rules.data_reach"(selector, reach, options, ...)
end

---Answers one of the default mode's questions, as --assume does.
---@param answer "no-plugins"|"no-framework-names"
---@return pgolua.Rule
function rules.assume(answer, ...)
  return require "pgolua.rules.assume"(answer, ...)
end

---Says that some methods or types list assemblies only for the types that meet one of the filters. Once the code that
---lists is kept, those types stay whole in every assembly outside the framework, and the others may go.
---@param selector pgolua.Selection
---@param filters pgolua.Filter[]
---@return pgolua.Rule
function rules.scan(selector, filters, ...)
  return require "pgolua.rules.scan"(selector, filters, ...)
end

---Applies more rules once marking reaches an assembly, if its file version is in a range. Their selectors search that
---assembly unless they name another, and may match nothing.
---@param assembly string
---@param versions {from?: string, below?: string}
---@param make fun(module: pgolua.Module, context: pgolua.RuleContext): table? gives a list of rules; nil declines
---@return pgolua.Rule
function rules.library(assembly, versions, make, ...)
  return require "pgolua.rules.library"(assembly, versions, make, ...)
end

---Embedded resources go.
---@param name string in which * is any run of characters; "[Assembly]" may come first
---@return pgolua.Rule
function rules.remove_resource(name, ...)
  return require("pgolua.rules.remove_resource")(name, ...)
end

---Every use of the attributes goes.
---@param selector pgolua.Selection of their types
---@return pgolua.Rule
function rules.remove_attribute(selector, ...)
  return require("pgolua.rules.remove_attribute")(selector, ...)
end

---Satellite assemblies go, but for those of the languages to keep. The options may come first.
---@param assemblies? string|{keep: string[]} whose satellites; * is any run of characters, and the default
---@param options? {keep: string[]}
---@return pgolua.Rule
function rules.remove_satellites(assemblies, options, ...)
  return require("pgolua.rules.remove_files").satellites(assemblies, options, ...)
end

---Files of XML documentation go.
---@param assemblies? string whose documentation; * is any run of characters, and the default
---@return pgolua.Rule
function rules.remove_documentation(assemblies, ...)
  return require("pgolua.rules.remove_files").documentation(assemblies, ...)
end

---PDBs go, embedded ones too.
---@param assemblies? string whose symbols; * is any run of characters, and the default
---@return pgolua.Rule
function rules.remove_symbols(assemblies, ...)
  return require("pgolua.rules.remove_files").symbols(assemblies, ...)
end

---A native file of a self-contained application goes, unless a kept P/Invoke or the runtimeconfig names it.
---@param name string with or without "lib" and its extension
---@param cost? string what the program loses, for the summary
---@return pgolua.Rule
function rules.leave_out(name, cost, ...)
  return require("pgolua.rules.leave_out")(name, cost, ...)
end

---Whether ReadyToRun code stays, unless `--native` says so itself.
---@param mode "keep"|"none"
---@return pgolua.Rule
function rules.native(mode, ...)
  return require("pgolua.rules.native")(mode, ...)
end

---Whether `load` is running a rule file, which may then also serve as a command.
---@return boolean
function rules.are_loading()
  return define.loading ~= nil
end

---Lets a rule match nothing.
---@param rule pgolua.Rule
---@return pgolua.Rule
function rules.optional(rule, ...)
  if select("#", ...) > 0 then
    error("rules.optional takes one rule; write it for each", 2)
  end
  if not define.is_rule(rule) then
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
  if define.is_rule(entry) then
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
    if item then
      places[#places + 1] = place
    end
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
  flatten(define.caller_place(), entry, list)
  return list
end

---Runs rule files, and gives their rules in order. In "FILE.lua:a,b" the file gets "a" and "b" as its `...`.
---@param files string[]
---@return pgolua.Rule[]
function rules.load(files)
  local list = {}
  for _, given in ipairs(files) do
    local path, parameters = paths.split_parameters(given)
    define.loading = path
    local ran, result = pcall(function()
      -- As for commands, a stock rule set answers to its path where no such file exists.
      local stock = path:gsub("\\", "/")
      local is_stock = not paths.is_file(path) and stock:find "^rules/" and stock ~= "rules/trim.lua"
      return {
        (is_stock and core.stock(stock) or require("pgolua.internal.files.text_file").load(path))(
          table.unpack(parameters)
        ),
      }
    end)
    define.loading = nil
    if not ran then
      local message = tostring(result)
      error(message:find(path:sub(-30), 1, true) and message or ("%s: %s"):format(path, message), 0)
    end
    if type(result[2]) == "string" and not result[3] then
      result[2] = nil -- `return require "shared"` also gives the path of that module
    end
    flatten(path, next(result) and result or nil, list)
  end
  return list
end

return setmetatable(rules, {
  __index = function(_, name)
    local known = "returns, field, noop, remove_calls, no_effects, throws, body, redirect, feature, prefer, keep, "
      .. "on_call, on_type, harmless, reach, data_reach, assume, scan, library, remove_resource, remove_attribute, "
      .. "remove_satellites, remove_documentation, remove_symbols, leave_out and native"
    error(("there is no rules.%s; the rules are %s"):format(name, known), 2)
  end,
})
