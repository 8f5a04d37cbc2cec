-- What becomes of ReadyToRun code: all that is sound stays, or what a profile and its policies choose, or none.
local object = require("pgolua.core").json.object
local paths = require "pgolua.internal.files.paths"

---@alias pgolua.NativeMode "keep"|"none"|"profile"

---@class pgolua.Pass
---@field native_profile? pgolua.Profile the methods that are to have native code

---@class pgolua.NativeCode
---@field profile? pgolua.Profile only what its policies choose
---@field private given? pgolua.NativeMode by the settings, which beat any rule
---@field private entries? pgolua.Entry[] in the order of their code
local NativeCode = {}
NativeCode.__index = NativeCode

local KEYS = { "mode", "bodies_kept", "bytes_kept", "bodies_dropped", "not_carried" }
-- stylua: ignore
local REASONS = {
  "removed", "only_for_reflection", "not_in_profile", "changed", "inlines_changed", "names_removed", "not_understood",
}

---Hot methods come first, and each group in the order in which it ran.
---@param profile pgolua.Profile
---@param hot table<pgolua.Entry, true>
---@return pgolua.Entry[]
local function in_layout_order(profile, hot)
  local entries, places = {}, {}
  for entry in profile:entries() do
    if hot[entry] or entry.executed then
      entries[#entries + 1] = entry
      places[entry] = (hot[entry] and 0 or 1 << 62) + ((entry.order or (1 << 30)) << 31) + #entries
    end
  end
  table.sort(entries, function(a, b)
    return places[a] < places[b]
  end)
  return entries
end

---@private
---@param path string
---@param program pgolua.Program
---@param settings pgolua.TrimSettings
function NativeCode:read_profile(path, program, settings)
  if not paths.is_file(path) then
    error(("%s: no such profile; --native takes keep, none or a profile's file"):format(path), 0)
  end
  local policy, hot = require "pgolua.policy", {}
  local profile = require("pgolua.trim.profiles").open(path, program, settings, settings.warn)
  for _, each in ipairs(settings.policies) do
    local chooser = type(each) == "string" and policy.load(each) or each --[[@as pgolua.Policy]]
    local _, verdicts = chooser:apply(profile, program)
    for entry, verdict in pairs(verdicts) do
      hot[entry] = (verdict == "hot" or verdict ~= "cold" and hot[entry]) or nil
    end
  end
  self.profile, self.entries = profile, in_layout_order(profile, hot)
  for entry in profile:entries() do
    if not (hot[entry] or entry.executed) then
      profile:remove(entry)
    end
  end
  if #profile == profile.totals.unresolved or not self.entries[1] then
    settings.warn(path .. ": it chooses no method of this program, so no native code is kept")
  end
end

---@param program pgolua.Program
---@param settings pgolua.TrimSettings
---@return pgolua.NativeCode
function NativeCode.new(program, settings)
  local given = settings.native
  local self = setmetatable({ given = given }, NativeCode)
  if given and given ~= "keep" and given ~= "none" then
    self.given = "profile"
    self:read_profile(given, program, settings)
  end
  return self
end

---@param rules pgolua.RuleRun
---@param source pgolua.Source
---@return pgolua.NativeMode
function NativeCode:mode(rules, source)
  return self.given or rules.preferred_native or source.inputs and "keep" or "none"
end

---Has a finished pass's plan write native code.
---@param pass pgolua.Pass
function NativeCode:carry(pass)
  if pass.native == "none" then
    return
  elseif pass.folding.is_idle then
    pass.folding.pass:close()
  end
  pass.native_profile = self.profile
  pass.native_barred = pass.folding.plan:carry_native(self.profile, self.entries)
end

---Whether an image that would be copied must be rewritten for the sake of its native code: to lose what a profile
---leaves out, or to lose all of it.
---@param pass pgolua.Pass
---@param module pgolua.Module
---@return boolean
function NativeCode.rewrites(pass, module)
  if module.obstacle or not module.is_ready_to_run then
    return false
  end
  return pass.native_barred ~= nil or pass.native == "profile" and not module.native_obstacle
end

---Whether an image would lose all its native code by being rewritten, though the user wants it.
---@param pass pgolua.Pass
---@param module pgolua.Module
---@return boolean
function NativeCode.is_at_stake(pass, module)
  return pass.native ~= "none" and module.is_ready_to_run and module.native_obstacle ~= nil
end

---@class pgolua.WrittenImage
---@field path string
---@field result pgolua.OutputResult
---@field is_compiled? boolean crossgen2 then gave it new code
---@field composite_size? integer of a composite image that went with its code

---The summary's `native`.
---@param mode pgolua.NativeMode
---@param written pgolua.WrittenImage[]
---@return table
function NativeCode.summarize(mode, written)
  local dropped = object({}, REASONS)
  local report = { mode = mode, bodies_kept = 0, bytes_kept = 0, bodies_dropped = dropped, not_carried = {} }
  for _, reason in ipairs(REASONS) do
    dropped[reason] = 0
  end
  for _, file in ipairs(written) do
    local result = file.result
    report.bodies_kept = report.bodies_kept + result.bodies.kept
    report.bytes_kept = report.bytes_kept + result.carried_size
    for _, reason in ipairs(REASONS) do
      local is_made_good = file.is_compiled and reason ~= "removed" and reason ~= "not_in_profile"
      dropped[reason] = dropped[reason] + (is_made_good and 0 or result.bodies[reason])
    end
    if result.native_obstacle and not file.is_compiled then
      local entry = { path = file.path, reason = result.native_obstacle }
      entry.native_bytes_dropped = result.native_size + (file.composite_size or 0)
      table.insert(report.not_carried, object(entry, { "path", "reason", "native_bytes_dropped" }))
    end
  end
  return object(report, KEYS)
end

return NativeCode
