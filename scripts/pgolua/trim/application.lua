-- The source of files for `inputs`: applications with their folders, and libraries.
local Inputs = require "pgolua.trim.inputs"
local Roots = require "pgolua.trim.roots"
local output = require "pgolua.trim.output"
local references = require "pgolua.internal.dotnet.references"
local summary = require "pgolua.trim.summary"
local warnings = require "pgolua.trim.warnings"

---@class pgolua.Application: pgolua.Source
---@field inputs pgolua.Inputs
---@field settings pgolua.TrimSettings
---@field profiles? pgolua.TrimProfiles
---@field compiler? pgolua.Compiler
---@field private bundle? string the input, if that is a single-file bundle
---@field private unpacked? pgolua.Scratch its files
---@field private warn fun(message: string)
local Application = {}
Application.__index = Application

---@param settings pgolua.TrimSettings
---@param warn fun(message: string)
---@return pgolua.Application
function Application.open(settings, warn)
  local bundle = #settings.inputs == 1 and references.is_bundle(settings.inputs[1]) and settings.inputs[1] or nil
  local unpacked = bundle and require "pgolua.trim.unpack_bundle"(bundle)
  local given = unpacked and { unpacked.path } or assert(settings.inputs)
  settings.inputs = require("pgolua.internal.dotnet.application").named_files(given)
  local inputs = Inputs.open(settings.inputs, settings, warn)
  local self = { inputs = inputs, program = inputs.program, configs = inputs.configs, problems = {}, tool = "pgolua" }
  self.settings, self.warn, self.has_library = settings, warn, Roots.new(inputs, false).has_library
  self.bundle, self.unpacked = bundle, unpacked
  local modules = {}
  for module in inputs.program:modules() do
    modules[#modules + 1] = not inputs.plugin_modules[module] and module or nil
  end
  self.too_new = require("pgolua.internal.dotnet.versions").too_new(inputs.program, modules)
  if self.too_new then
    local outcome = settings.mode == "auto" and "so nothing is trimmed" or "so test the output with care"
    warn(("%s: %s, %s; a later pgolua may know it"):format(bundle or settings.inputs[1], self.too_new, outcome))
  end
  return setmetatable(self, Application)
end

function Application:prepare()
  local settings = self.settings
  if settings.target then
    local target = require "pgolua.trim.target"
    target.check(assert(target.parse(settings.target)), self.inputs)
  end
  if settings.compile then
    self.compiler = require("pgolua.trim.compiler").new(self.inputs, settings)
  end
  if settings.profile or settings.keep_profiles[1] then
    self.profiles = require("pgolua.trim.profiles").new(self.inputs, settings, self.warn)
  end
end

---@param mode pgolua.PassMode
---@param switches pgolua.Switches
---@param known? pgolua.Corrections
---@return pgolua.LinkPolicy
function Application:link_policy(mode, switches, known)
  local roots = Roots.new(self.inputs, mode == "partial")
  if mode ~= "auto" and self.inputs:is_self_contained() then
    require("pgolua.trim.publish_switches").suggest(switches, self.inputs, known and known.uses_json_reflection)
  end
  local debugger = switches:get "System.Diagnostics.Debugger.IsSupported"
  return {
    keep_compiler_resources = roots.has_library,
    mark = {
      strip_security = not roots.has_library,
      keep_parameter_names = roots.has_library or not debugger or debugger.value,
      keep_dependency_attributes = roots.has_library,
      keep_operators = true,
    },
    treat = function(module, is_edited)
      return roots:treat(module, is_edited)
    end,
    give_roots = function(marking)
      roots:give(marking)
      if self.profiles then
        self.profiles:give_roots(marking)
      end
    end,
  }
end

---@return pgolua.WarningPolicy
function Application:warning_policy()
  local hidden = assert(warnings.parse_codes(self.settings.nowarn))
  return { hidden = hidden, hides_all = hidden.all, fatal = assert(warnings.parse_codes(self.settings.warnaserror)) }
end

---@param missing pgolua.Unresolved
---@return boolean
function Application:judge_unresolved(missing)
  return not require("pgolua.trim.plugins").is_harmless(self.inputs, missing)
end

---@param pass pgolua.Pass
---@param folder string
---@param warn fun(message: string)
---@return table
function Application:write(pass, folder, warn)
  if self.bundle then
    local advice = "give the .dll of a build without PublishSingleFile, or trim in `dotnet publish`"
    error(("%s: a single-file application can be analysed, but not written; %s"):format(self.bundle, advice), 0)
  end
  local outcomes, deleted = output.write(self, pass, folder, warn)
  local report = summary.new(outcomes, pass, self)
  report.deleted = deleted
  report.profile = self.profiles and self.profiles.report
  return report
end

---@param pass pgolua.Pass
---@return table
function Application:summarize(pass)
  return summary.new(output.measure(self, pass, self.compiler), pass, self)
end

---@param pass pgolua.Pass
---@return integer all
---@return integer assemblies
function Application:measure(pass)
  local all, assemblies = 0, 0
  for _, outcome in ipairs(output.measure(self, pass)) do
    all, assemblies = all + outcome.size, assemblies + (outcome.file.module and outcome.size or 0)
  end
  return all, assemblies
end

function Application:close()
  local _unpacked <close> = self.unpacked -- it goes last, when its files are no longer mapped
  local _ <close> = self.inputs
  if self.compiler then
    self.compiler:close()
  end
end

return Application
