-- What a trim was asked to do, and the passes that do it. Each pass has a fresh plan, so a job can run several.
local Corrections = require "pgolua.trim.corrections"
local Folding = require "pgolua.trim.folding"
local NativeCode = require "pgolua.trim.native_code"
local RuleRun = require "pgolua.trim.rule_run"
local Switches = require "pgolua.trim.switches"
local core = require "pgolua.core"
local warnings = require "pgolua.trim.warnings"

---The files of a trim: an application's folder, or those of ILLink's command line.
---@class pgolua.Source
---@field program pgolua.Program
---@field configs pgolua.RuntimeConfig[]
---@field problems pgolua.Diagnostic[]
---@field tool string the name on a warning that has no place
---@field inputs? pgolua.Inputs
---@field has_library? boolean some output is still to be compiled against
---@field too_new? string says that the program is for a later .NET than pgolua knows
---@field prepare? fun(self) called once, when the rules have edited the program
---@field link_policy fun(self, mode: pgolua.PassMode, set: pgolua.Switches, known?: table): pgolua.LinkPolicy
---@field warning_policy fun(self): pgolua.WarningPolicy
---@field judge_unresolved fun(self, missing: pgolua.Unresolved): boolean whether it is worth a warning
---@field write fun(self, pass: pgolua.Pass, folder: string, warn: fun(message: string)): table the summary
---@field summarize? fun(self, pass: pgolua.Pass): table the summary that `write` would give
---@field measure? fun(self, pass: pgolua.Pass): integer, integer the bytes of all files, and of the assemblies
---@field close fun(self)

---@alias pgolua.PassMode "auto"|"fold"|"partial"|"full"

---What a pass notes as it marks: enough to say why it keeps something, or also what each item retains.
---@alias pgolua.Records "reasons"|"implications"

---One run over the program. Once it has its findings, it is ready to be written or measured.
---@class pgolua.Pass
---@field mode pgolua.PassMode
---@field rules pgolua.RuleRun
---@field switches pgolua.Switches
---@field folding pgolua.Folding
---@field marking? pgolua.Marking nil when the pass only folds
---@field native pgolua.NativeMode
---@field native_barred? string why no image may keep its native code
---@field problems pgolua.Diagnostic[] about the XML
---@field extras pgolua.RemovedExtra[]
---@field idle_rules pgolua.IdleRule[] of the pass that is the result
---@field findings pgolua.Findings
---@field records? pgolua.Records
---@field ignores_whole_reaches? boolean
---@field questions? pgolua.OpenQuestion[] for which `auto` kept everything
---@field narrow? pgolua.Pass what it would have done, were they answered
---@field kept_because? string another reason for which it kept everything
---@field corrections? pgolua.Corrections shared with the passes that repeat this one

---@class pgolua.Job
---@field source pgolua.Source
---@field settings pgolua.TrimSettings
---@field native pgolua.NativeCode
---@field rules pgolua.Rule[] the user's
---@field private editors pgolua.RuleRun
---@field private edits? pgolua.Editing
local Job = {}
Job.__index = Job

---@param source pgolua.Source
---@param rules pgolua.Rule[]
---@param settings pgolua.TrimSettings
---@return pgolua.Job
function Job.new(source, rules, settings)
  local editors = RuleRun.new(rules, source.program)
  editors:call_all "edit"
  if editors.edits then
    editors.edits:finish()
  end
  if source.prepare then
    source:prepare()
  end
  local self = { source = source, rules = rules, settings = settings, editors = editors, edits = editors.edits }
  self.native = NativeCode.new(source.program, settings)
  return setmetatable(self, Job)
end

---The same job less some rules. The edits that they have made stay.
---@param rules pgolua.Rule[]
---@return pgolua.Job
function Job:without(rules)
  local other, is_gone = {}, {}
  for _, rule in ipairs(rules) do
    is_gone[rule] = true
  end
  for key, value in pairs(self) do
    other[key] = value
  end
  other.rules = {}
  for _, rule in ipairs(self.rules) do
    other.rules[#other.rules + 1] = not is_gone[rule] and rule or nil
  end
  return setmetatable(other, Job)
end

---The rules, and after them those for the libraries that pgolua knows.
---@private
---@return pgolua.Rule[]
function Job:with_libraries()
  local stock = {}
  for index, path in ipairs(core.stock_files "rules/libraries/") do
    stock[index] = { assert(core.stock(path))() }
  end
  return require("pgolua.rules").list { self.rules, stock }
end

---The first substitution of a member stands: these, then XML files, then embedded XML, then attributes.
---@private
---@param pass pgolua.Pass
function Job:substitute(pass)
  local folding = pass.folding
  folding.has_library = self.source.has_library
  if self.edits then
    self.edits:report(folding)
  end
  pass.rules.folding, pass.rules.marking = folding, pass.marking
  pass.rules:call_all "substitute"
  if folding.rules_calls then
    require("pgolua.trim.call_rules").reach_copies(folding, function(module)
      return pass.marking ~= nil and pass.marking:would_copy(module)
    end)
  end
  if self.settings.target then
    local target = require "pgolua.trim.target"
    target.apply(assert(target.parse(self.settings.target)), folding)
  end
end

---Substitutes and removes dead blocks, and keeps every member.
---@private
---@param pass pgolua.Pass
function Job:fold(pass)
  local embedded = require "pgolua.trim.xml.embedded"
  local xml = require("pgolua.trim.xml.substitutions").new(pass.folding, pass.switches, pass.problems)
  self:substitute(pass)
  pass.rules:call_all "roots"
  xml:apply_files(self.settings.substitutions)
  local is_ruled = next(pass.folding.ruled) or pass.folding.rules_calls or self.edits or next(self.settings.features)
  if pass.mode == "auto" and not (is_ruled or pass.rules.set_switches[1] or pass.rules.preferred_switches[1]) then
    pass.folding.is_idle = true
    return
  end
  pass.folding:fold_all(function(module)
    for _, resource in ipairs(embedded.list(module)) do
      local document = resource.kind == "substitutions" and embedded.parse(module, resource)
      if document then
        xml:apply_embedded(module, document)
      end
    end
    pass.switches:substitute_definitions(module, pass.folding)
  end)
  local better_copied = {}
  for module in self.source.program:modules() do
    better_copied[module] = pass.mode == "auto" or NativeCode.is_at_stake(pass, module) or nil
  end
  pass.folding:discard_unruled(better_copied)
end

---Folds, marks and sweeps.
---@private
---@param pass pgolua.Pass
function Job:link(pass)
  local policy = self.source:link_policy(pass.mode, pass.switches, pass.corrections)
  if pass.mode == "auto" then
    require("pgolua.trim.auto").adapt(policy, pass, self.source)
  end
  if pass.corrections then
    pass.corrections:amend(policy, pass.switches)
  end
  policy.mark.records_reasons, policy.mark.notes_unlikely = pass.records ~= nil, pass.native == "keep"
  policy.mark.records_implications = pass.records == "implications"
  pass.marking = require("pgolua.trim.marking").new(pass.folding, policy.mark, policy.treat)
  pass.marking.keeps_layouts = pass.native ~= "none"
  if policy.start then
    policy.start(pass.marking)
  end
  self:substitute(pass)
  require("pgolua.trim.linking").run(pass, policy, self.settings)
end

---@class pgolua.PassOptions
---@field records? pgolua.Records
---@field flipped? table<string, boolean> these beat every other setting of their switches
---@field ignores_whole_reaches? boolean no reach keeps an assembly whole, so the output is only to be measured
---@field keeps_everything? boolean only the user's rules and switches change anything

---@param mode pgolua.PassMode
---@param options? pgolua.PassOptions
---@param known? pgolua.Corrections
---@return pgolua.Pass
function Job:run(mode, options, known)
  options = options or {}
  local program, flipped, features = self.source.program, options.flipped, {}
  for name, value in pairs(self.settings.features) do
    features[name] = value
  end
  for name, value in pairs(flipped or {}) do
    features[name] = value
  end
  local only_folds = mode == "fold" or options.keeps_everything
  core.progress(flipped and "trying " .. next(flipped) or only_folds and "folding" or "marking")
  local pass = {
    mode = mode,
    rules = RuleRun.new(
      mode == "auto" and not only_folds and self:with_libraries() or self.rules,
      program,
      self.editors
    ),
    problems = {},
  }
  pass.records, pass.ignores_whole_reaches = options.records, options.ignores_whole_reaches
  for _, answer in ipairs(self.settings.assume) do
    pass.rules.assumed[answer] = true
  end
  pass.corrections = known or self.source.inputs and Corrections.new(self.source.inputs)
  pass.rules:call_all "switches"
  pass.native = self.native:mode(pass.rules, self.source)
  pass.switches = Switches.new(features, pass.rules, self.source.configs, mode == "auto")
  pass.folding = Folding.new(program, { infer = self.settings.infer, inline_constants = not only_folds })
  if only_folds then
    self:fold(pass)
  else
    self:link(pass)
  end
  if pass.marking and pass.corrections and pass.corrections:review(pass) then
    pass.folding.plan:close()
    return self:run(mode, options, pass.corrections)
  end
  pass.folding:empty_orphans()
  pass.rules:call_all "files"
  pass.extras = require("pgolua.trim.extras").choose(self.source.inputs, pass.rules)
  self.native:carry(pass)
  pass.switches:check_rules(pass.rules.set_switches, program)
  pass.findings = warnings.of(pass, self.source)
  return pass
end

---Runs the mode of the settings.
---@param records? pgolua.Records
---@return pgolua.Pass
function Job:run_mode(records)
  local mode = assert(self.settings.mode)
  return mode == "auto" and require("pgolua.trim.auto").run(self, records) or self:run(mode, { records = records })
end

return Job
