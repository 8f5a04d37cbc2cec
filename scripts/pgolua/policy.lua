-- Policies: functions that say what becomes of each entry of a profile. docs/policies.md describes them.
local nearest = require "pgolua.internal.text.nearest"

---What a policy says of an entry. Nil and false leave it as it is.
---@alias pgolua.Verdict "hot"|"cold"|"drop"|{mask?: integer, flags?: integer, weight?: number}|false|nil

---Each scenario's bit, by its name. A name that the profile lacks is an error.
---@alias pgolua.ScenarioBits table<string, integer>

---@alias pgolua.Decider fun(entry: pgolua.Entry, scenario: pgolua.ScenarioBits): pgolua.Verdict

---The IL bytes of an entry's method; nil when it is in none of the assemblies that ship, or when no one says.
---@alias pgolua.Sizer fun(entry: pgolua.Entry): integer?

---@alias pgolua.Survey fun(profile: pgolua.Profile, bits: pgolua.ScenarioBits, size_of: pgolua.Sizer): pgolua.Decider

---@class pgolua.PolicyTally
---@field name? string of the policy, if you set it for `pgo.profile.describe`
---@field hot integer
---@field cold integer
---@field dropped integer
---@field rewritten integer
---@field unchanged integer

---@class pgolua.Policy
---@field where string the file and line of its function
---@field private survey pgolua.Survey
local Policy = {}
Policy.__index = Policy

function Policy:__tostring()
  return "the policy at " .. self.where
end

local policy = {}

---crossgen2's `--method-layout hotwarmcold` takes a method for hot from this weight on.
policy.HOT_WEIGHT = 129

local TALLIES = { hot = "hot", cold = "cold", drop = "dropped" }
local REWRITABLE = { "mask", "flags", "weight" }
local VERDICTS = '"hot", "cold", "drop", nil, or a table of mask, flags and weight'

---@param callback function
---@return string
local function place_of(callback)
  local info = debug.getinfo(callback, "S")
  return ("%s:%d"):format(info.short_src, info.linedefined)
end

---@param value any
---@return string
local function show(value)
  return type(value) == "string" and ('"%s"'):format(value) or type(value) == "table" and "a table" or tostring(value)
end

---A policy that judges each entry by itself.
---@param decide pgolua.Decider
---@return pgolua.Policy
function policy.define(decide)
  if type(decide) ~= "function" then
    error("policy.define takes a function of an entry and the scenario bits, not " .. show(decide), 2)
  end
  local function survey()
    return decide
  end
  return setmetatable({ where = place_of(decide), survey = survey }, Policy)
end

---A policy that first looks at the whole profile, and then gives the function that judges each entry.
---@param survey pgolua.Survey
---@return pgolua.Policy
function policy.survey(survey)
  if type(survey) ~= "function" then
    error("policy.survey takes a function of a profile, the scenario bits and sizes, not " .. show(survey), 2)
  end
  return setmetatable({ where = place_of(survey), survey = survey }, Policy)
end

---@param value any
---@return boolean
function policy.is(value)
  return getmetatable(value) == Policy
end

---Runs a policy's file, or finds a stock one by its name. Parameters follow a colon, as in "any_of:startup,admin", or
---come as more arguments.
---@param name string
---@param ... string
---@return pgolua.Policy
function policy.load(name, ...)
  return require "pgolua.profile.policy_file"(name, ...)
end

---@param profile pgolua.Profile
---@return pgolua.ScenarioBits
local function scenario_bits(profile)
  local bits, names = {}, {}
  for _, scenario in ipairs(profile.scenarios) do
    names[#names + 1] = not bits[scenario.name] and scenario.name or nil
    bits[scenario.name] = (bits[scenario.name] or 0) | scenario.mask
  end
  local function refuse(_, name)
    local known = names[1] and ('; it has "%s"'):format(table.concat(names, '", "'))
      or "; it has none, so give each file as --scenario NAME=FILE"
    local hint = nearest.hint(nearest.choose(tostring(name), names))
    error(("the profile has no scenario %s%s"):format(show(name), hint ~= "" and hint or known), 2)
  end
  return setmetatable(bits, { __index = refuse })
end

---@param profile pgolua.Profile
---@param program? pgolua.Program
---@return pgolua.Sizer
local function sizer(profile, program)
  local methods ---@type table<pgolua.Entry, pgolua.Method>?
  return function(entry)
    if not program then
      return entry.il_size
    end
    methods = methods or profile:locate(program)
    local method = methods[entry]
    local body = method and method.module.ships and method.body
    return body and body.size or nil
  end
end

---@param entry pgolua.Entry
---@param changes table
local function rewrite(entry, changes)
  for key in pairs(changes) do
    if key ~= "mask" and key ~= "flags" and key ~= "weight" then
      error("a table may hold only mask, flags and weight", 0)
    end
  end
  for _, key in ipairs(REWRITABLE) do
    if changes[key] ~= nil then
      entry[key] = changes[key]
    end
  end
end

---All rise alike, so that the hotter stays the hotter.
---@param hot pgolua.Entry[]
local function raise_weights(hot)
  local lowest = policy.HOT_WEIGHT
  for _, entry in ipairs(hot) do
    lowest = math.min(lowest, math.floor(entry.weight))
  end
  for _, entry in ipairs(hot) do
    entry.weight = entry.weight + 0.0 + (policy.HOT_WEIGHT - lowest)
  end
end

---Calls the user's code. An error that names no place gets the policy's.
---@private
---@param entry? pgolua.Entry that it is about
---@param callback function
---@return any
function Policy:call(entry, callback, ...)
  local ran, result = pcall(callback, ...)
  if ran then
    return result
  end
  local message = tostring(result)
  local place, cause = message:match "^([^\n]-:%d+): (.*)$"
  if not place or callback == rewrite then
    message = ("%s: %s"):format(self.where, cause or message)
  end
  error(entry and not message:find "has no scenario" and ("%s (for %s)"):format(message, entry) or message, 0)
end

---What the policy says of each entry. Nothing changes, unless its function writes to the entries itself.
---@param profile pgolua.Profile
---@param program? pgolua.Program gives the methods' sizes
---@return table<pgolua.Entry, pgolua.Verdict>
function Policy:judge(profile, program)
  local bits, verdicts = scenario_bits(profile), {}
  local decide = self:call(nil, self.survey, profile, bits, sizer(profile, program))
  if type(decide) ~= "function" then
    error(("%s: a survey must return a function of an entry, not %s"):format(self.where, show(decide)), 0)
  end
  for entry in profile:entries() do
    local verdict = self:call(entry, decide, entry, bits)
    if verdict and not TALLIES[verdict] and type(verdict) ~= "table" then
      error(
        ("%s: the policy must return %s, but gives %s for %s"):format(self.where, VERDICTS, show(verdict), entry),
        0
      )
    end
    verdicts[entry] = verdict
  end
  return verdicts
end

---Changes a profile as the policy says. "hot" gives a weight of at least `HOT_WEIGHT`, and "cold" one of 0.
---@param profile pgolua.Profile
---@param program? pgolua.Program gives the methods' sizes
---@return pgolua.PolicyTally
---@return table<pgolua.Entry, pgolua.Verdict> verdicts
function Policy:apply(profile, program)
  local verdicts, hot = self:judge(profile, program), {}
  local tally = { hot = 0, cold = 0, dropped = 0, rewritten = 0, unchanged = 0 }
  for entry in profile:entries() do
    local verdict = verdicts[entry]
    local kind = TALLIES[verdict] or verdict and "rewritten" or "unchanged"
    tally[kind] = tally[kind] + 1
    if verdict == "hot" then
      hot[#hot + 1] = entry
    elseif verdict == "cold" then
      entry.weight = 0
    elseif verdict == "drop" then
      profile:remove(entry)
    elseif verdict then
      self:call(entry, rewrite, entry, verdict)
    end
  end
  raise_weights(hot)
  return tally, verdicts
end

return policy
