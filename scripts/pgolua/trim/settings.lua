-- The settings of `trim.run`: their defaults, and what can be wrong with them.
local values = require "pgolua.internal.values"

local settings = {}

---Each means what the option of `pgolua trim` with that name does. Only `inputs` is needed.
---@class pgolua.TrimSettings
---@field inputs? string[] applications, each by its .dll or its folder; libraries; or one bundle, only to question it
---@field mode? "auto"|"fold"|"partial"|"full" auto by default
---@field assume? ("no-plugins"|"no-framework-names")[]
---@field rules? table rules, lists of rules and paths of rule files, in any mix
---@field features? table<string, boolean>
---@field target? string a runtime identifier
---@field references? string[] folders of assemblies to resolve against
---@field substitutions? string[] files of ILLink's XML, as are the next two
---@field descriptors? string[]
---@field link_attributes? string[]
---@field native? string "keep", "none" or the path of a profile
---@field policies? (string|pgolua.Policy)[] for that profile, each as --policy names it or as `policy.define` gives it
---@field compile? boolean
---@field crossgen? string crossgen2, or the folder that holds it
---@field keep_profiles? string[]
---@field profile? string
---@field profile_out? string
---@field nowarn? string[] codes such as "IL2026", or "all"
---@field warnaserror? string[] the same
---@field infer? boolean false is --no-infer
---@field rewrite_all? boolean
---@field verbose? boolean the summary lists every changed method
---@field explain? boolean `why` will be asked, so its answers are recorded now and not in a second pass
---@field retained? boolean the same for `retained`
---@field output? string where `write` writes by default. If that lies in an input's folder, it is no input
---@field jobs? integer
---@field warn? fun(message: string) is told each of the summary's `warnings` about reading and writing files
---@field source? table in place of `inputs`: the files of ILLink's command line, as `illink.settings` gives them

-- stylua: ignore
local TYPES = {
  inputs = "list", mode = "string", rules = "table", features = "table", target = "string", references = "list",
  substitutions = "list", descriptors = "list", link_attributes = "list", keep_profiles = "list", profile = "string",
  profile_out = "string", nowarn = "list", warnaserror = "list", infer = "boolean", rewrite_all = "boolean",
  assume = "list", native = "string", policies = "table", compile = "boolean", crossgen = "string",
  verbose = "boolean", explain = "boolean", output = "string", jobs = "number", warn = "function", source = "table",
  retained = "boolean",
}
local MODES = { auto = true, fold = true, partial = true, full = true }

---@param value any
---@param key_type string
---@param value_type string
---@return boolean
local function holds_only(value, key_type, value_type)
  for key, entry in pairs(type(value) == "table" and value or { [true] = true }) do
    if type(key) ~= key_type or type(entry) ~= value_type then
      return false
    end
  end
  return true
end

---@param name any
---@param value any
---@return string? problem
local function check_type(name, value)
  local wanted = TYPES[name]
  if not wanted then
    local nearest, names = require "pgolua.internal.text.nearest", {}
    for known in pairs(TYPES) do
      names[#names + 1] = known
    end
    table.sort(names)
    return ("there is no setting %s%s"):format(values.show(name), nearest.hint(nearest.choose(tostring(name), names)))
  elseif wanted == "list" then
    return not holds_only(value, "number", "string") and ("the setting %s is a list of strings"):format(name) or nil
  elseif name == "features" and not holds_only(value, "string", "boolean") then
    return "the setting features gives true or false for each switch's name"
  elseif type(value) ~= wanted then
    return ("the setting %s is a %s, not %s"):format(name, wanted, values.show(value))
  end
end

---@param given pgolua.TrimSettings
---@return string? problem
local function check_profiles(given)
  local format = given.profile_out and require("pgolua.profile.saving").format_of(given.profile_out)
  for _, each in pairs(given.policies or {}) do
    if type(each) ~= "string" and not require("pgolua.policy").is(each) then
      return "the setting policies is a list of policies and their names, and " .. values.show(each) .. " is neither"
    elseif (given.native or "keep") == "keep" or given.native == "none" then
      return "--policy chooses from a profile, so it needs --native PROFILE"
    end
  end
  if (given.profile == nil) ~= (given.profile_out == nil) then
    return "--profile and --profile-out go together; to keep what a profile ran, use --keep-profile"
  elseif given.profile_out and format ~= "mibc" and format ~= "ibc" then
    return ("the name of --profile-out must end in .mibc or .ibc, and '%s' does not"):format(given.profile_out)
  elseif format == "ibc" and #given.inputs > 1 then
    return "IBC data is for one assembly; name one input, or write MIBC"
  end
end

---@param given any
---@return string? problem
function settings.check(given)
  if type(given) ~= "table" then
    return "the settings are a table, not " .. values.show(given)
  end
  for name, value in pairs(given) do
    local problem = check_type(name, value)
    if problem then
      return problem
    end
  end
  if not given.source and not (given.inputs or {})[1] then
    return "the setting inputs must name at least one assembly"
  elseif given.mode and not MODES[given.mode] then
    return ('the mode is "auto", "fold", "partial" or "full", not "%s"'):format(given.mode)
  elseif given.jobs and (math.tointeger(given.jobs) or -1) < 0 then
    return "the setting jobs is a count of threads, not " .. given.jobs
  elseif given.source and not given.source.link_policy then
    return "the setting source must come from illink.settings; to name assemblies, use inputs"
  elseif given.compile and given.source then
    return "the setting compile needs inputs; it cannot compile ILLink's files"
  elseif given.crossgen and not given.compile then
    return "--crossgen names the compiler for --compile, so it needs --compile"
  end
  for _, answer in ipairs(given.assume or {}) do
    if answer ~= "no-plugins" and answer ~= "no-framework-names" then
      return ("--assume takes no-plugins or no-framework-names, not '%s'"):format(answer)
    end
  end
  local parse_codes = require("pgolua.trim.warnings").parse_codes
  return given.target and select(2, require("pgolua.trim.target").parse(given.target))
    or select(2, parse_codes(given.nowarn or {}))
    or select(2, parse_codes(given.warnaserror or {}))
    or check_profiles(given)
end

---A copy that has every default.
---@param given pgolua.TrimSettings
---@return pgolua.TrimSettings
function settings.complete(given)
  local all = { mode = "auto", infer = true, rules = {}, features = {}, policies = {} }
  for name, wanted in pairs(TYPES) do
    if given[name] ~= nil then
      all[name] = given[name]
    elseif wanted == "list" then
      all[name] = {}
    end
  end
  return all
end

return settings
