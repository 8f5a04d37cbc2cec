-- Profiles for specs of policies, and the checks behind their assertions.
local core = require "pgolua.core"
local nearest = require "pgolua.internal.text.nearest"
local policies = require "pgolua.policy"

local profiles = {}

---The names of the scenarios in which a method ran, and its other fields. `size` is its bytes of IL.
---@class pgolua.TestEntry
---@field [integer] string
---@field weight? number
---@field flags? integer
---@field order? integer
---@field size? integer

local FIELDS = { weight = "weight", flags = "flags", order = "order", size = "il_size" }

---@param map table<string, any>
---@return string[]
local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = type(key) == "string" and key or nil
  end
  table.sort(keys)
  return keys
end

---A profile of methods by their names. The scenarios that `options` lists get the first bits, whether or not a method
---ran in them; the others follow in the order of the alphabet.
---@param methods table<string, pgolua.TestEntry>
---@param options? {scenarios?: string[]}
---@return pgolua.Profile
function profiles.new(methods, options)
  local profile, used = core.new_profile(), {}
  for name, fields in pairs(methods) do
    if type(name) ~= "string" or type(fields) ~= "table" then
      error('testing.profile takes a table such as { ["Shop.App::Main()"] = { "startup", weight = 5 } }', 2)
    end
    for _, scenario in ipairs(fields) do
      used[scenario] = true
    end
  end
  for _, names in ipairs { options and options.scenarios or {}, sorted_keys(used) } do
    for _, name in ipairs(names) do
      profile:scenario(name)
    end
  end
  for _, name in ipairs(sorted_keys(methods)) do
    local entry, fields = profile:add(name), methods[name]
    entry.mask = 0
    for _, scenario in ipairs(fields) do
      entry.mask = entry.mask | profile:scenario(scenario)
    end
    for _, key in ipairs(sorted_keys(fields)) do
      entry[FIELDS[key] or error(("%s: '%s' is not weight, flags, order or size"):format(name, key), 2)] = fields[key]
    end
  end
  return profile
end

---@param policy pgolua.Policy
local function check_policy(policy)
  if not policies.is(policy) then
    error("the first argument must be a policy, from policy.define or policy.load, not a " .. type(policy), 0)
  end
end

---A copy of the profile, as the policy leaves it.
---@param policy pgolua.Policy
---@param profile pgolua.Profile
---@return pgolua.Profile
function profiles.apply(policy, profile)
  check_policy(policy)
  local copy = profile:copy()
  policy:apply(copy)
  return copy
end

---A name that the profile lacks is an error, so that a mistyped one cannot pass for dropped.
---@param profile pgolua.Profile
---@param name string
---@return pgolua.Entry
local function entry_named(profile, name)
  local entry, names = profile:find(name), {}
  if entry then
    return entry
  end
  for other in profile:entries() do
    names[#names + 1] = other.name
  end
  error(('the profile has no method "%s"%s'):format(name, nearest.hint(nearest.choose(name, names))), 0)
end

---@param entry pgolua.Entry
---@return string
local function describe(entry)
  local names = {}
  for _, scenario in ipairs(entry.profile.scenarios) do
    names[#names + 1] = entry.mask & scenario.mask ~= 0 and scenario.name or nil
  end
  local scenarios = names[1] and table.concat(names, ", ") or "no scenario"
  return ("mask 0x%X (%s), flags 0x%X, weight %s"):format(entry.mask, scenarios, entry.flags, entry.weight)
end

---@param policy pgolua.Policy
---@param profile pgolua.Profile
---@param name string
---@return pgolua.Verdict verdict
---@return string found the same in words
---@return pgolua.Entry after
local function outcome(policy, profile, name)
  check_policy(policy)
  local copy = profile:copy()
  local entry = entry_named(copy, name)
  local before = describe(entry)
  local verdict = select(2, policy:apply(copy))[entry]
  local said = type(verdict) == "string" and ('said "%s"'):format(verdict)
    or describe(entry) == before and "left it as it was"
    or "made that " .. describe(entry)
  return verdict, ("It had %s.\nThe policy at %s %s."):format(before, policy.where, said), entry
end

---@param expectation string with a place for the method's name
---@param holds fun(verdict: pgolua.Verdict): boolean
---@return fun(policy: pgolua.Policy, profile: pgolua.Profile, name: string): boolean, string, string
local function check_of(expectation, holds)
  return function(policy, profile, name)
    local verdict, found = outcome(policy, profile, name)
    return holds(verdict), expectation:format(name), found
  end
end

profiles.drops = check_of('the policy drops "%s"', function(verdict)
  return verdict == "drop"
end)

profiles.keeps = check_of('the policy keeps "%s"', function(verdict)
  return verdict ~= "drop"
end)

profiles.marks_hot = check_of('the policy marks "%s" hot', function(verdict)
  return verdict == "hot"
end)

profiles.marks_cold = check_of('the policy marks "%s" cold', function(verdict)
  return verdict == "cold"
end)

---@param policy pgolua.Policy
---@param profile pgolua.Profile
---@param name string
---@param fields {mask?: integer, flags?: integer, weight?: number}
---@return boolean, string, string
function profiles.rewrites(policy, profile, name, fields)
  local verdict, found, entry = outcome(policy, profile, name)
  local holds, wanted = verdict ~= "drop", {}
  for index, key in ipairs(sorted_keys(fields)) do
    holds = holds and entry[key] == fields[key]
    wanted[index] = (key == "weight" and "%s %s" or "%s 0x%X"):format(key, fields[key])
  end
  if not wanted[1] then
    error("assert.rewrites needs the mask, flags or weight to expect", 0)
  end
  return holds, ('the policy gives "%s" %s'):format(name, table.concat(wanted, ", ")), found
end

return profiles
