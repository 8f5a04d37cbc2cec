-- Trims a module that a spec declared, as the command would, and holds the result for assertions.
local Inputs = require "pgolua.trim.inputs"
local Job = require "pgolua.trim.job"
local Scratch = require "pgolua.internal.files.scratch"
local output = require "pgolua.trim.output"
local paths = require "pgolua.internal.files.paths"
local pgo = require "pgolua"
local rule_marking = require "pgolua.rules.marking"
local selector = require "pgolua.internal.selector"
local warnings = require "pgolua.trim.warnings"

---@class pgolua.TrimOptions
---@field mode? "fold"|"partial"|"full" full by default
---@field features? table<string, boolean> as --feature sets them
---@field target? string as --target takes it

---@class pgolua.Trimmed
---@field before pgolua.Module
---@field after pgolua.Module
---@field files table<string, true> those of the output folder, by name
---@field switches table<string, boolean> as the output's runtimeconfig has them
---@field summary table what `trim --format json` prints
local Trimmed = {}
Trimmed.__index = Trimmed

local LIST_OPTIONS = { "feature", "substitutions", "descriptor", "link_attributes", "why", "nowarn", "warnaserror" }

---@param path string
---@param framework string
local function open(path, framework)
  local module = pgo.open(path, { references = { framework }, jobs = 1 })
  module.program:references() -- opens them, while their files exist
  return module
end

---@param options pgolua.TrimOptions
---@param folder string
---@param framework string
local function command_options(options, folder, framework)
  local all = { output = folder, reference = { framework }, mode = options.mode or "full", format = "json", jobs = 1 }
  for _, name in ipairs(LIST_OPTIONS) do
    all[name] = {}
  end
  for name, value in pairs(options.features or {}) do
    table.insert(all.feature, { name = name, value = value })
  end
  if not ({ fold = true, partial = true, full = true })[all.mode] then
    error(('the mode is "fold", "partial" or "full", not "%s"'):format(all.mode), 0)
  end
  all.target = options.target and assert(require("pgolua.trim.target").parse(options.target))
  return all
end

---@param subject pgolua.TestModule
---@param rules pgolua.Rule[]
---@param options pgolua.TrimOptions
---@return pgolua.Trimmed
function Trimmed.new(subject, rules, options)
  local scratch <close> = Scratch.new()
  local folder, framework = scratch:folder "out", scratch:folder "framework"
  local path =
    require("pgolua.testing.module").write(subject.declarations, subject.options, scratch:folder "in", framework)
  local command = { options = command_options(options, folder, framework), warnings = {} }
  local function warn(message)
    table.insert(command.warnings, message)
  end
  local inputs <close> = Inputs.open({ path }, command.options, warn)
  local job = Job.new(inputs, rules, command.options)
  local pass = job:run(command.options.mode)
  local findings = warnings.of(pass, command.options)
  local self = { files = {}, before = open(path, framework) }
  self.summary =
    require("pgolua.trim.summary").new(output.write(job, pass, warn), pass, findings, nil, command --[[@as any]])
  self.after = open(paths.join(folder, paths.name(path)), framework)
  self.switches = (require("pgolua.internal.dotnet.runtimeconfig").beside(self.after.path) or {}).switches or {}
  for _, name in ipairs(paths.list(folder)) do
    self.files[name] = true
  end
  return setmetatable(self, Trimmed)
end

function Trimmed:__tostring()
  return ("%s, trimmed in %s mode"):format(self.after.name, self.summary.mode)
end

---What a selector matched before trimming. Matching nothing is an error, so that a misspelling cannot pass as removed.
---@param text string
---@return pgolua.Item[]
function Trimmed:original(text)
  local items, problem = rule_marking.find(selector.parse(text), self.before.program)
  return problem and error(problem, 0) or items
end

---Of what a selector matched before trimming, the names of what stayed, and of what went.
---@param text string
---@return string[] kept
---@return string[] removed
function Trimmed:fate(text)
  local stayed, kept, removed = {}, {}, {}
  for _, item in ipairs((rule_marking.find(selector.parse(text), self.after.program))) do
    stayed[tostring(item)] = true
  end
  for _, item in ipairs(self:original(text)) do
    table.insert(stayed[tostring(item)] and kept or removed, tostring(item))
  end
  return kept, removed
end

---The one method of the output that a selector names.
---@param text string
---@return pgolua.Method
function Trimmed:method(text)
  local found = selector.parse(text):in_module(self.after, "method")
  if #found ~= 1 then
    error(('"%s" %s'):format(text, found[1] and "matches several methods" or self:original(text) and "was removed"), 0)
  end
  return found[1]
end

---A method of the output, as `inspect --il` prints it.
---@param text string
---@return string
function Trimmed:il(text)
  local listing = require "pgolua.report.listing"
  return table.concat(listing.lines { methods = listing.describe({ self:method(text) }, { il = true }) }, "\n")
end

---Whether a method of the output calls, or makes a delegate of, one that a selector names.
---@param caller string
---@param callee string
---@return boolean
function Trimmed:calls(caller, callee)
  local wanted = {}
  for _, item in ipairs(self:original(callee)) do
    wanted[tostring(item)] = true
  end
  for instruction in self:method(caller):instructions() do
    if instruction.token and instruction.opcode ~= "ldstr" and wanted[tostring(instruction.operand)] then
      return true
    end
  end
  return false
end

return Trimmed
