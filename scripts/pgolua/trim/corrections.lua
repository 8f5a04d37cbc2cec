-- What only a finished pass shows, and the next must know from its start. Most programs need no second pass.
local HeldNames = require "pgolua.trim.held_names"
local NativeCode = require "pgolua.trim.native_code"
local paths = require "pgolua.internal.files.paths"
local publish_switches = require "pgolua.trim.publish_switches"

---@class pgolua.Corrections
---@field uses_json_reflection? boolean
---@field copied table<pgolua.Module, string> those without types that are copied though not marked, each with why
---@field private inputs pgolua.Inputs
---@field private named table<pgolua.Module, true> assemblies that nothing refers to, but whose file a literal names
---@field private whole table<pgolua.Module, true> images whose native code is all that trimming would take
---@field private has_news? boolean the pass has shown something that it did not know
local Corrections = {}
Corrections.__index = Corrections

local NAMED = { kind = "root", name = "a string literal names its file" }

---@param inputs pgolua.Inputs
---@return pgolua.Corrections
function Corrections.new(inputs)
  return setmetatable({ inputs = inputs, named = {}, whole = {}, copied = {} }, Corrections)
end

---A start for another pass, which need not then learn the same again.
---@return pgolua.Corrections
function Corrections:copy()
  local copy = Corrections.new(self.inputs)
  copy.uses_json_reflection = self.uses_json_reflection
  for module in pairs(self.named) do
    copy.named[module] = true
  end
  return copy
end

---Has a policy copy the named assemblies, as roots: the program may load one, or read its bytes.
---@param policy pgolua.LinkPolicy
---@param switches pgolua.Switches
function Corrections:amend(policy, switches)
  local treat, give_roots = policy.treat, policy.give_roots
  self.has_news, self.copied = false, {}
  function policy.treat(module, is_edited)
    if self.named[module] then
      return { action = is_edited and "link" or "copy", disabled = {}, root = "all", cause = NAMED }
    end
    local treatment = treat(module, is_edited)
    treatment.action = self.whole[module] and not is_edited and "copy" or treatment.action
    return treatment
  end
  function policy.give_roots(marking)
    give_roots(marking)
    for _, file in ipairs(self.inputs.files) do
      if self.named[file.module] then
        marking:settle(file.module)
      end
    end
    publish_switches.watch_json(switches, marking, function()
      self.uses_json_reflection, self.has_news = true, true
    end)
  end
end

---@param pass pgolua.Pass
---@param module pgolua.Module
---@return boolean
local function loses_only_native_code(pass, module)
  local marker = assert(pass.marking).marker
  if not marker:is_kept(module) or marker:action(module) ~= "link" or not NativeCode.is_at_stake(pass, module) then
    return false
  end
  for _, method in ipairs(module:search "method") do
    if not marker:is_kept(method) then
      return false
    end
  end
  return not pass.folding.ruled[module]
end

---Learns from a finished pass.
---@param pass pgolua.Pass
---@return boolean must_repeat
function Corrections:review(pass)
  local marker = assert(pass.marking).marker
  local held = HeldNames.new(self.inputs, marker)
  for _, file in ipairs(self.inputs.files) do
    local module = not file.satellite_of and file.module
    local is_named = module and not marker:is_kept(module) and held:has(paths.name(file.target))
    -- A facade has no code that could need anything, so copying it is enough.
    if module and is_named and not self.named[module] and module:search("type")[2] then
      self.named[module], self.has_news = true, true
    elseif module and is_named then
      self.copied[module] = NAMED.name
    elseif module and not self.whole[module] and loses_only_native_code(pass, module) then
      self.whole[module], self.has_news = true, true
    end
  end
  return self.has_news == true
end

return Corrections
