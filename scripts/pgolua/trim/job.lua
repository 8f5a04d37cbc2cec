-- What `trim` was asked to do, and the passes that do it. Each pass has a fresh plan, so a job can run several.
local Folding = require "pgolua.trim.folding"
local Roots = require "pgolua.trim.roots"
local Substitutions = require "pgolua.trim.xml.substitutions"
local Switches = require "pgolua.trim.switches"
local core = require "pgolua.core"
local embedded = require "pgolua.trim.xml.embedded"
local rule_marking = require "pgolua.rules.marking"
local rule_substitutions = require "pgolua.rules.substitutions"

---@class pgolua.Job
---@field inputs pgolua.Inputs
---@field rules pgolua.Rule[]
---@field options table<string, any>
---@field profiles? pgolua.TrimProfiles
---@field private edits pgolua.Cause[] the rules that changed the inputs before any pass
local Job = {}
Job.__index = Job

---@param inputs pgolua.Inputs
---@param rules pgolua.Rule[]
---@param options table<string, any> those of the command
---@return pgolua.Job
function Job.new(inputs, rules, options)
  if options.target then
    require("pgolua.trim.target").check(options.target, inputs)
  end
  local edits = {}
  for _, rule in ipairs(rules) do
    if rule.kind == "body" or rule.kind == "redirect" then
      edits = require("pgolua.rules.edits").apply(rules, inputs)
      break
    end
  end
  return setmetatable({ inputs = inputs, rules = rules, options = options, edits = edits }, Job)
end

---@private
---@param flipped? {name: string, value: boolean} beats every other setting
---@return pgolua.Switches
function Job:switches(flipped)
  local features = { table.unpack(self.options.feature) }
  features[#features + 1] = flipped
  return Switches.new(features, self.rules, self.inputs.configs)
end

---The first substitution of a member stands: these, then XML files, then embedded XML, then attributes.
---@private
---@param folding pgolua.Folding
function Job:give_rules(folding)
  folding.has_library = Roots.new(self.inputs, false).has_library
  for _, cause in ipairs(self.edits) do
    folding:number_of(cause)
  end
  for _, file in ipairs(self.edits[1] and self.inputs.files or {}) do
    if file.edited then
      folding.may_edit(file.module)
    end
  end
  rule_substitutions.apply(self.rules, folding)
  rule_marking.remove_resources(self.rules, folding)
  if self.options.target then
    require("pgolua.trim.target").apply(self.options.target, folding)
  end
end

---Substitutes and removes dead blocks, and keeps every member.
---@private
---@param switches pgolua.Switches
---@return pgolua.Pass
function Job:fold(switches)
  local folding, problems = Folding.new(self.inputs.program, { infer = not self.options.no_infer }), {}
  local xml = Substitutions.new(folding, switches, problems)
  self:give_rules(folding)
  rule_marking.apply_unmarked(self.rules, folding)
  xml:apply_files(self.options.substitutions)
  folding:fold_all(function(module)
    for _, resource in ipairs(embedded.list(module)) do
      local document = resource.kind == "substitutions" and embedded.parse(module, resource)
      if document then
        xml:apply_embedded(module, document)
      end
    end
    switches:substitute_definitions(module, folding)
  end)
  return { folding = folding, switches = switches, problems = problems }
end

---Folds, marks and sweeps.
---@private
---@param switches pgolua.Switches
---@param is_partial boolean
---@return pgolua.Pass
function Job:link(switches, is_partial)
  local options, roots = self.options, Roots.new(self.inputs, is_partial)
  if self.inputs:is_self_contained() then
    require("pgolua.trim.publish_switches").suggest(switches, self.inputs.program)
  end
  local debugger = switches:get "System.Diagnostics.Debugger.IsSupported"
  return require("pgolua.trim.linking").run(self.inputs.program, {
    switches = switches,
    infer = not options.no_infer,
    files = {
      descriptors = options.descriptor,
      substitutions = options.substitutions,
      link_attributes = options.link_attributes,
    },
    keep_compiler_resources = roots.has_library,
    mark = {
      strip_security = not roots.has_library,
      keep_parameter_names = roots.has_library or not debugger or debugger.value,
      keep_dependency_attributes = roots.has_library,
      keep_operators = true,
      records_reasons = options.why[1] ~= nil,
    },
    treat = function(module, is_edited)
      return roots:treat(module, is_edited)
    end,
    give_rules = function(marking)
      self:give_rules(marking.folding)
    end,
    give_roots = function(marking)
      rule_marking.apply(self.rules, marking)
      roots:give(marking)
      if self.profiles then
        self.profiles:give_roots(marking)
      end
    end,
  })
end

---@param mode "fold"|"partial"|"full"
---@param flipped? {name: string, value: boolean} a switch that beats every other setting
---@return pgolua.Pass
function Job:run(mode, flipped)
  local switches = self:switches(flipped)
  core.progress(flipped and "trying " .. flipped.name or mode == "fold" and "folding" or "marking")
  local pass = mode == "fold" and self:fold(switches) or self:link(switches, mode == "partial")
  switches:check_rules(self.rules, self.inputs.program)
  pass.mode = mode
  return pass
end

return Job
