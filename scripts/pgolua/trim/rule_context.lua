-- What a rule can do in each phase of one pass. All that it does is credited to the rule.
local define = require "pgolua.rules.define"
local expect = require "pgolua.internal.expect"

---What a phase of a [kind of rule](#type-rulekind) is given. Each method names the phases in which it works.
---@class pgolua.RuleContext
---@field program pgolua.Program
---@field state table for the rule to remember things in, during one pass
---@field package rule pgolua.Rule
---@field package run pgolua.RuleRun
local RuleContext = {}
RuleContext.__index = RuleContext

local MARKING_PHASES = { roots = true, module = true, type = true, call = true }
-- These serve a purpose even where the output stays the same.
local OTHER_WORK = { marking = true, switches = true }

---@param rule pgolua.Rule
---@param run pgolua.RuleRun
---@return pgolua.RuleContext
local function new(rule, run)
  require "pgolua" -- which gives handles their selector methods
  return setmetatable({ program = run.program, state = {}, rule = rule, run = run }, RuleContext)
end

---@param self pgolua.RuleContext
---@param method string
---@param phase string or "marking" for the four in which things are kept
---@return pgolua.RuleRun
local function during(self, method, phase)
  local now = self.run.phase
  if now ~= phase and not (phase == "marking" and MARKING_PHASES[now]) then
    local allowed = phase == "marking" and "phases roots, module, type and call" or "phase " .. phase
    error(("context:%s works only in the %s"):format(method, allowed), 0)
  elseif OTHER_WORK[phase] then
    self.run:record_of(self.rule).does_more = true
  end
  return self.run
end

---@param reach any
---@param members any
---@param name any
---@return pgolua.Widening
local function parse_reach(reach, members, name)
  local widening, problem = require("pgolua.trim.widening").parse(reach, members, name)
  return widening or error(problem, 0)
end

---What the rule's selector matches. Matching nothing is an error, unless the rule is optional.
---@param kind? pgolua.Kind by default the types that it names, or its members of every kind
---@return any[]
function RuleContext:find(kind)
  local selector = define.selector_of(self.rule) or error("this kind of rule has no selector", 0)
  local library = self.run.libraries[self.rule]
  if library then
    return selector:find_near(library, kind)
  end
  local found, problem = selector:find(self.program, kind, self.rule.is_optional)
  local record = self.run:record_of(self.rule)
  record.matches = record.matches or {}
  table.insert(record.matches, problem and error(problem, 0) or found)
  return found
end

---Says what the rule matched, for `--dry-run`, if that is not what `find` gave.
---@param matches (pgolua.Item|string)[]
function RuleContext:set_matches(matches)
  expect.one_of("context:set_matches", matches, "table")
  self.run:record_of(self.rule).matches = { matches }
end

---In `edit`: gives a method a new body, unless an earlier rule did.
---@param method pgolua.Method
---@param il string|fun(method: pgolua.Method): string?
function RuleContext:set_body(method, il)
  expect.one_of("context:set_body", method, "method")
  expect.one_of("context:set_body", il, "string", "function")
  local run = during(self, "set_body", "edit")
  run:editing():set_body(method, il, run:cause_of(self.rule))
end

---In `edit`: sends the calls of a method to another. This happens after all new bodies are in place.
---@param method pgolua.Method
---@param target string a selector; of its matches, the one that fits is used
function RuleContext:redirect(method, target)
  expect.one_of("context:redirect", method, "method")
  local run = during(self, "redirect", "edit")
  run:editing():redirect(method, define.selector(self.rule, target, "members"), run:cause_of(self.rule))
end

---In `switches`: sets a feature switch, as --feature does.
---@param name string
---@param value boolean
function RuleContext:set_switch(name, value)
  expect.one_of("context:set_switch", name, "string")
  expect.one_of("context:set_switch", value, "boolean")
  local setting = { name = name, value = value, where = self.rule.where, is_optional = self.rule.is_optional }
  setting.rule = self.rule
  table.insert(during(self, "set_switch", "switches").set_switches, setting)
end

---In `switches`: sets a feature switch, unless the application or anything else does.
---@param name string
---@param value boolean
---@param cost? string what the program loses, for the summary
function RuleContext:prefer_switch(name, value, cost)
  expect.one_of("context:prefer_switch", name, "string")
  expect.one_of("context:prefer_switch", value, "boolean")
  expect.one_of("context:prefer_switch", cost, "string", "nil")
  local setting = { name = name, value = value, where = self.rule.where, cost = cost, rule = self.rule }
  table.insert(during(self, "prefer_switch", "switches").preferred_switches, setting)
end

---In `switches`: answers one of the default mode's questions.
---@param answer "no-plugins"|"no-framework-names"
function RuleContext:assume(answer)
  expect.one_of("context:assume", answer, "string")
  during(self, "assume", "switches").assumed[answer] = true
end

---@param self pgolua.RuleContext
---@param firsts table<pgolua.Member, pgolua.Rule>
---@param member pgolua.Member
local function note_substitution(self, firsts, member)
  local first, record = firsts[member] or self.rule, self.run:record_of(self.rule)
  firsts[member], record.substitutes = first, record.substitutes or first == self.rule
  record.overruled_by = record.overruled_by or first ~= self.rule and first or nil
end

---In `substitute`: makes a method return a value, do nothing or throw, or makes a static field hold a value.
---@param member pgolua.Method|pgolua.Field
---@param how "value"|"noop"|"throw"
---@param value? pgolua.Value|fun(call: pgolua.Call): pgolua.Value? a function decides each call of a method
function RuleContext:substitute(member, how, value)
  expect.one_of("context:substitute", member, "method", "field")
  local run = during(self, "substitute", "substitute")
  require("pgolua.trim.substitution").apply(run.folding, member, how, value, run:cause_of(self.rule))
  note_substitution(self, run.substituted, member)
end

---In `substitute`: removes calls of a method, as `rules.remove_calls` does.
---@param method pgolua.Method
---@param options? pgolua.RemovalOptions
function RuleContext:remove_calls(method, options)
  expect.one_of("context:remove_calls", method, "method")
  local run, call_rules = during(self, "remove_calls", "substitute"), require "pgolua.trim.call_rules"
  local misuse = call_rules.check_removal(options)
  local problem = not misuse and call_rules.remove(run.folding, method, options or {}, run:cause_of(self.rule))
  if misuse or problem then
    error(misuse and "context:remove_calls " .. misuse or ("%s: %s"):format(method, problem), 0)
  end
  note_substitution(self, run.removed, method)
end

---In `substitute`: promises that a call of a method may go when nothing needs its result.
---@param method pgolua.Method
function RuleContext:no_effects(method)
  expect.one_of("context:no_effects", method, "method")
  local run = during(self, "no_effects", "substitute")
  run:record_of(self.rule).promises = true
  run.folding.pass:declare(method, {})
end

---In `substitute`: removes an embedded resource.
---@param module pgolua.Module
---@param resource pgolua.Resource
function RuleContext:remove_resource(module, resource)
  expect.one_of("context:remove_resource", module, "module")
  expect.one_of("context:remove_resource", resource, "table")
  local run = during(self, "remove_resource", "substitute")
  run.folding:remove_resource(module, resource, run:cause_of(self.rule))
end

---In `roots`: removes every use of an attribute.
---@param type pgolua.Type
function RuleContext:remove_attribute(type)
  expect.one_of("context:remove_attribute", type, "type")
  local run = during(self, "remove_attribute", "roots")
  local record = run:record_of(self.rule)
  record.asks_change = true
  if run.marking then
    run.marking.marker:remove_attribute(type.module, type.namespace, type.name, {})
  end
  -- Marking alone would leave those of an assembly that stays whole.
  for module in self.program:modules() do
    if run.libraries[self.rule] then
      break
    end
    for use in module:attribute_uses(type.namespace, type.name) do
      record.removes_attributes = run.folding:remove_attribute(module, use) or record.removes_attributes
    end
  end
end

---In `substitute`: removes one use of an attribute, which is on a type or a member.
---@param use pgolua.Attribute
function RuleContext:remove_attribute_use(use)
  expect.one_of("context:remove_attribute_use", use, "table")
  expect.one_of("context:remove_attribute_use", use.owner, "item")
  local run = during(self, "remove_attribute_use", "substitute")
  local record = run:record_of(self.rule)
  record.removes_attributes = run.folding:remove_attribute(use.owner.module, use) or record.removes_attributes
end

---In `roots`, `module`, `type` and `call`: keeps a member, a type or an assembly. The last two stay whole, unless
---`members` picks some of a type's.
---@param item pgolua.Item
---@param options? {members?: pgolua.MemberKind|pgolua.MemberKind[], derived?: boolean, recursive?: boolean}
function RuleContext:keep(item, options)
  expect.one_of("context:keep", item, "item")
  expect.options("context:keep", options, "members", "derived", "recursive")
  options = options or {}
  local run = during(self, "keep", "marking")
  local marking, cause = run.marking, run:cause_of(self.rule, "root")
  local members, problem = require("pgolua.trim.member_kinds").parse(options.members or "all")
  local picks = options.members or options.derived or options.recursive
  if item.kind == "module" and members == 0 then
    local _ = marking and marking:keep(item, nil, nil, cause)
  elseif not members or (picks and item.kind ~= "type") then
    error(problem or ("%s has no members to pick from"):format(item), 0)
  elseif marking and picks then
    marking:keep_members(item --[[@as pgolua.Type]], members, options, cause)
  elseif marking and item.kind == "module" then
    marking:keep_whole(item --[[@as pgolua.Module]], cause)
  elseif marking then
    marking:keep(item, item.kind == "type" and "nested" or nil, nil, cause)
  end
end

---In the same phases: has the rule's `call` run for each call of a method, or its `type` run once a type is kept.
---@param item pgolua.Method|pgolua.Type
---@param state? "kept"|"instantiated" what a type is to become
function RuleContext:watch(item, state)
  expect.one_of("context:watch", item, "method", "type")
  local run, rule = during(self, "watch", "marking"), self.rule
  if state ~= nil and state ~= "kept" and state ~= "instantiated" then
    error(('context:watch waits for "kept" or "instantiated", not %s'):format(state), 0)
  elseif run.marking and item.kind == "type" then
    run.marking.watching:on_type(item --[[@as pgolua.Type]], state == "instantiated", function()
      run:call(rule, "type", item)
    end)
  elseif run.marking then
    local function show(site)
      run:call(rule, "call", site)
    end
    require "pgolua.trim.call_watch"(item --[[@as pgolua.Method]], { rule = rule, marking = run.marking, show = show })
  end
end

---In the same phases: promises that the reflection in a member, a type or an assembly needs nothing kept.
---@param item pgolua.Item
---@param only? pgolua.Reach
function RuleContext:harmless(item, only)
  expect.one_of("context:harmless", item, "item")
  local marking = during(self, "harmless", "marking").marking
  if marking then
    marking.proofs:add_harmless(item, only)
  end
end

---In the same phases: keeps all that a reach stands for, in the default mode.
---@param reach pgolua.Reach
---@param members? pgolua.MemberKind|pgolua.MemberKind[] for the reach "members"; all kinds by default
---@param name? string only the members of this name
function RuleContext:reach(reach, members, name)
  local marking = during(self, "reach", "marking").marking
  local widening = parse_reach(reach, members, name)
  if marking and marking.reaches then
    marking.reaches:widen(widening, { where = self.rule.where })
  end
end

---In the same phases: says what calls of a method may touch, as `rules.reach` does.
---@param item pgolua.Method|pgolua.Type
---@param reach pgolua.Reach
---@param members? pgolua.MemberKind|pgolua.MemberKind[]
function RuleContext:declare_reach(item, reach, members)
  expect.one_of("context:declare_reach", item, "method", "type")
  local marking, where = during(self, "declare_reach", "marking").marking, self.rule.where
  local widening, reaches = parse_reach(reach, members), marking and marking.reaches
  if not (marking and reaches) then
    return
  end
  reaches:declare(item, widening, where)
  if item.kind == "method" then
    marking.watching:on_use(item, function(use)
      -- The runtime's own uses have a site already, or are covered by what its callers are told.
      if reaches.origins:of(use.caller.module) ~= "runtime" then
        reaches:offer(
          widening,
          { module = use.caller.module, origin = use.caller, user = use.user, offset = use.offset }
        )
      end
    end)
  end
end

---In the same phases: the assemblies outside the framework. Only the default mode tells them apart, so in the others
---this gives all that ship.
---@return pgolua.Module[]
function RuleContext:own_assemblies()
  local marking, modules = during(self, "own_assemblies", "marking").marking, {}
  if marking and marking.reaches then
    return marking.reaches:own_modules()
  end
  for module in self.program:modules() do
    modules[#modules + 1] = module
  end
  return modules
end

---In the same phases, in the default mode: what the program's files hold, by their paths in its folder. Binaries,
---deps.json and XML documentation are left out. UTF-16 loses its zero bytes, so that patterns match its ASCII.
---@return table<string, string>
function RuleContext:text_files()
  local marking = during(self, "text_files", "marking").marking
  local reaches = marking and marking.reaches
  return reaches and require("pgolua.trim.framework_names").text_files(reaches.inputs) or {}
end

---In the same phases: keeps what a lookup could find by a name that stands in a text, such as a configuration file.
---That is each type of that full name, with its members and its forwarders, and each assembly of that name.
---@param text string
function RuleContext:keep_named(text)
  expect.one_of("context:keep_named", text, "string")
  local run = during(self, "keep_named", "marking")
  if run.marking then
    require("pgolua.trim.framework_names").keep_named(text, run.marking, run:cause_of(self.rule, "root"))
  end
end

---In `roots`: calls a function when marking reaches an assembly, or one that refers to it if it does not ship.
---@param assembly string
---@param action fun(module: pgolua.Module)
function RuleContext:when_reached(assembly, action)
  expect.one_of("context:when_reached", assembly, "string")
  expect.one_of("context:when_reached", action, "function")
  during(self, "when_reached", "roots"):when_reached(assembly, self.rule, action)
end

---In that function: applies more rules for a library, as `rules.library` does.
---@param library pgolua.Module
---@param rules table a list of them
function RuleContext:apply_to(library, rules)
  expect.one_of("context:apply_to", library, "module")
  during(self, "apply_to", "marking"):add_library(library, require("pgolua.rules").list(rules))
end

---In `switches`: says whether ReadyToRun code stays, unless --native does. The first rule to say so stands.
---@param mode "keep"|"none"
function RuleContext:prefer_native(mode)
  if mode ~= "keep" and mode ~= "none" then
    error('context:prefer_native takes "keep" or "none"', 2)
  end
  local run = during(self, "prefer_native", "switches")
  run.preferred_native = run.preferred_native or mode
end

---In `files`: leaves a native file out of a self-contained application, unless a kept P/Invoke or the runtimeconfig
---names it.
---@param name string with or without "lib" and its extension
---@param cost? string what the program loses, for the summary
function RuleContext:leave_out(name, cost)
  expect.one_of("context:leave_out", name, "string")
  expect.one_of("context:leave_out", cost, "string", "nil")
  table.insert(during(self, "leave_out", "files").left_out, { name = name, cost = cost })
end

---In `files`: removes satellite assemblies, XML documentation or PDBs.
---@param what "satellites"|"documentation"|"symbols"
---@param accepts fun(assembly: string, culture?: string): any whether an assembly's go; only satellites have cultures
function RuleContext:remove_files(what, accepts)
  if what ~= "satellites" and what ~= "documentation" and what ~= "symbols" then
    error('context:remove_files takes "satellites", "documentation" or "symbols"', 0)
  end
  expect.one_of("context:remove_files", accepts, "function")
  local run = during(self, "remove_files", "files")
  run:record_of(self.rule).asks_change = true
  table.insert(run.extra_removals, { what = what, accepts = accepts, cause = run:cause_of(self.rule) })
end

return new
