-- A finished trim, which can be questioned and written.
local core = require "pgolua.core"
local expect = require "pgolua.internal.expect"
local idle_rules = require "pgolua.trim.idle_rules"
local stats = require "pgolua.stats"
local warnings = require "pgolua.trim.warnings"

---A finished trim. Nothing is written before `write`. It can be `<close>`.
---@class pgolua.TrimResult
---@field summary table what `pgolua trim --format json` prints. Before `write`, reading it measures the output
---@field warnings pgolua.Diagnostic[] those that have one of ILLink's codes
---@field findings pgolua.Findings the same by subject, with what does not resolve
---@field has_errors boolean `warnaserror` makes an error of one, so `write` will refuse
---@field program pgolua.Program the input
---@field package job pgolua.Job
---@field package pass pgolua.Pass
---@field package is_closed? boolean
---@field package notes string[] the summary's `warnings`
---@field package explained? pgolua.Pass
---@field package sizes? pgolua.RetainedSizes
local Result = {}

---@param self pgolua.TrimResult
---@param summary table
---@param folder? string
local function adopt_summary(self, summary, folder)
  summary.output, summary.warnings = folder, self.notes
  self.summary = summary
  return summary
end

---@param self pgolua.TrimResult
---@param what string
---@return pgolua.Source
local function measurable(self, what)
  local source = self.job.source
  return source.measure and source or error(what .. " needs `inputs`; it cannot measure ILLink's files", 3)
end

---@param key any
function Result:__index(key)
  if rawget(self, "is_closed") and key ~= "close" and (key == "summary" or Result[key]) then
    error("the result is closed", 2)
  elseif key == "summary" then
    return adopt_summary(
      self,
      measurable(self, "a summary before `write`"):summarize(self.pass),
      self.job.settings.output
    )
  end
  return Result[key]
end

---@param job pgolua.Job
---@param pass pgolua.Pass
---@param notes string[]
---@return pgolua.TrimResult
local function new(job, pass, notes)
  local findings, all = pass.findings, {}
  pass.idle_rules = idle_rules.find(job, pass)
  findings.idle_rules = idle_rules.warnings(pass.idle_rules)
  table.move(findings.xml, 1, #findings.xml, 1, all)
  table.move(findings.trimming, 1, #findings.trimming, #all + 1, all)
  for _, note in ipairs(warnings.notes(findings)) do
    notes[#notes + 1] = note
  end
  local self = { job = job, pass = pass, notes = notes, program = job.source.program }
  self.warnings, self.findings, self.has_errors = all, findings, findings.has_errors
  return setmetatable(self, Result)
end

---Prints the warnings and what does not resolve to stderr, as the command does.
function Result:print_warnings()
  local source = self.job.source
  for _, note in ipairs(source.inputs and warnings.notes(self.findings) or {}) do
    require("pgolua.internal.text.messages").warn(note)
  end
  for _, warning in ipairs(source.inputs and self.findings.trimming or self.warnings) do
    warnings.print(warning, source.tool)
  end
end

---Writes the output folder, wholly or not at all.
---@param folder? string by default the setting `output`
---@return table summary
function Result:write(folder)
  local settings = self.job.settings
  folder = folder or settings.output
  if type(folder) ~= "string" or folder == "" then
    error("result:write needs a folder, or the setting `output`", 2)
  elseif self.has_errors then
    error("nothing was written, since --warnaserror makes errors of these warnings", 0)
  end
  core.progress "writing"
  local summary = self.job.source:write(self.pass, folder, settings.warn)
  stats.phase "write"
  return adopt_summary(self, summary, folder)
end

---What keeps each item, as `pgolua trim --why --format json` prints it.
---@param ... string selectors, or names of assemblies
---@return table
function Result:why(...)
  if self.pass.mode == "fold" then
    error("why has nothing to tell in fold mode, which keeps every member", 2)
  end
  -- Marking is deterministic, so a second pass keeps just what the first did.
  self.explained = self.explained or self.pass.records and self.pass or self.job:run_mode "reasons"
  return require("pgolua.trim.why").report(self.explained, { ... })
end

---@param self pgolua.TrimResult
---@param what string
---@return pgolua.RetainedSizes?
---@return string? reason why nothing was marked
local function retained_sizes(self, what)
  local app = measurable(self, what) --[[@as pgolua.Application]]
  if not (self.pass.narrow or self.pass).marking then
    return nil, self.pass.kept_because or "fold mode keeps every member"
  elseif not self.sizes then
    local pass = self.pass.records == "implications" and self.pass or self.job:run_mode "implications"
    self.explained, self.sizes = pass, require("pgolua.trim.retained").measure(app, pass.narrow or pass)
    stats.phase "retained"
  end
  return self.sizes
end

---@param self pgolua.TrimResult
---@return string[]
local function assumed_answers(self)
  local names = {}
  for index, question in ipairs(self.pass.questions or {}) do
    names[index] = question.name
  end
  return names
end

---What would go with each method, type, assembly and package, as `pgolua trim --retained --format json` prints it.
---@return table
function Result:retained()
  local sizes, reason = retained_sizes(self, "retained")
  sizes = sizes or error("there are no retained sizes: the trim keeps everything, since " .. reason, 0)
  return require("pgolua.trim.retained").report(self.job, sizes, assumed_answers(self))
end

---The chain, the referrers and the retained size of every item that stays, as the HTML report shows them.
---@return pgolua.Causes? causes nil if the trim keeps everything without marking
---@return string? reason why it does
function Result:causes()
  local sizes, reason = retained_sizes(self, "causes")
  if not sizes then
    return nil, reason
  end
  local steps = require "pgolua.trim.cause_table"(sizes, assert(self.job.source.inputs))
  return { mode = self.pass.mode, assumed = assumed_answers(self), bytes = sizes.bytes, steps = steps }
end

---What flipping each feature switch would save, as `pgolua trim --what-if --format json` prints it.
---@return table
function Result:what_if()
  measurable(self, "what_if")
  return require("pgolua.trim.what_if").report(self.job, self.pass)
end

---The summary, with what each rule matched and saved, as `pgolua trim --dry-run --format json` prints it. It trims
---once more for each rule.
---@param options? {diff?: boolean} with `diff`, also the IL of the methods that rules changed
---@return table
function Result:preview(options)
  expect.options("result:preview", options, "diff")
  measurable(self, "preview")
  local report = setmetatable({}, getmetatable(self.summary))
  for key, value in pairs(self.summary) do
    report[key] = value
  end
  report.dry_run, report.rules = true, require("pgolua.trim.preview").rules(self.job, self.pass)
  report.diffs = options and options.diff and require "pgolua.trim.il_diffs"(self.job, self.pass) or nil
  return report
end

---The rules, switches and XML that changed each method, each as its name and its place.
---@return table<pgolua.Method, string[]>
function Result:changed_by()
  local folding, causes = self.pass.folding, {}
  for _, change in ipairs(folding:changes()) do
    local cause = folding.causes[change.cause]
    if cause.kind ~= "inference" then
      causes[change.method] = causes[change.method] or {}
      table.insert(causes[change.method], require("pgolua.trim.rule_effects").label(cause))
    end
  end
  return causes
end

---Whether a type, a member or an assembly of `program` is in the output.
---@param item pgolua.Item
---@return boolean
function Result:keeps(item)
  expect.one_of("result:keeps", item, "item")
  local marking = self.pass.marking
  return item.module.ships and (not marking or marking.marker:is_kept(item))
end

---The blocks that folding removed from each method that it changed, by their offsets; `true` for a method whose
---whole body was replaced.
---@return table<pgolua.Method, table<integer, boolean>|true>
function Result:dead_blocks()
  local folding, gone = self.pass.folding, {}
  for _, change in ipairs(folding:changes()) do
    local method, offsets = change.method, {}
    local dead = folding.plan:dead_offsets(method)
    for _, offset in ipairs(dead or {}) do
      offsets[offset] = true
    end
    local blocks = {}
    for block in method:blocks() do
      blocks[block.offset] = offsets[block.offset] == true
    end
    gone[method] = dead and blocks or true
  end
  return gone
end

---Frees the program. A summary that was read stays usable.
function Result:close()
  self.is_closed = true
  self.job.source:close()
end

Result.__close = Result.close

return new
