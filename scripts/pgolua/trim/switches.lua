-- Feature switches: their values, where each came from, and the properties that [FeatureSwitchDefinition] ties to them.

---A value that a rule gives a switch.
---@class pgolua.SwitchSetting
---@field name string
---@field value boolean
---@field where string
---@field rule pgolua.Rule
---@field cost? string
---@field is_optional? boolean the switch need not exist

---@class pgolua.Switch
---@field name string
---@field value boolean
---@field source string "--feature", a rule's FILE:LINE, or a runtimeconfig's path
---@field cause pgolua.Cause
---@field is_suggested? boolean nothing else set it, so pgolua did
---@field is_changeable? boolean only the runtimeconfig sets it, so the program or its environment may set it again
---@field cost? string what the program loses by it
---@field folded? boolean something was substituted or removed because of it

---@class pgolua.Switches
---@field mentioned table<string, true> the names that XML conditions have asked about
---@field is_cautious boolean only what the user set is folded
---@field private configs pgolua.RuntimeConfig[]
---@field private by_name table<string, pgolua.Switch>
local Switches = {}
Switches.__index = Switches

local CODE_ANALYSIS = "System.Diagnostics.CodeAnalysis"
local DYNAMIC_CODE = "System.Runtime.CompilerServices.RuntimeFeature.IsDynamicCodeSupported"
local GUARDS = { kind = "switch", name = "[FeatureGuard] of unreferenced code" }

---Options beat rules, and rules beat runtimeconfigs. Of several applications, all must agree on a switch.
---@param features table<string, boolean> from the options
---@param rules pgolua.RuleRun after its phase `switches`
---@param configs pgolua.RuntimeConfig[]
---@param is_cautious boolean
---@return pgolua.Switches
function Switches.new(features, rules, configs, is_cautious)
  local self = setmetatable({ by_name = {}, mentioned = {}, configs = configs, is_cautious = is_cautious }, Switches)
  for name, value in pairs(features) do
    self:set_default(name, value, "--feature")
  end
  for _, setting in ipairs(rules.set_switches) do
    self:set_default(setting.name, setting.value, setting.where)
  end
  for name, value in pairs(configs[1] and configs[1].switches or {}) do
    local agreed = true
    for _, config in ipairs(configs) do
      agreed = agreed and config.switches[name] == value
    end
    if agreed and not self.by_name[name] then
      self:set_default(name, value, configs[1].path)
      self.by_name[name].is_changeable = is_cautious
    end
  end
  for _, setting in ipairs(rules.preferred_switches) do
    if self:suggest(setting.name, setting.value, setting.where) then
      self.by_name[setting.name].cost = setting.cost
    end
  end
  return self
end

---Sets a switch, unless it is set already.
---@param name string
---@param value boolean
---@param source string
function Switches:set_default(name, value, source)
  local cause = { kind = "switch", name = ("%s=%s"):format(name, value), where = source }
  self.by_name[name] = self.by_name[name] or { name = name, value = value, source = source, cause = cause }
end

---Sets a switch only if nothing has, not even one application among several.
---@param name string
---@param value boolean
---@param source string
---@return boolean was_set
function Switches:suggest(name, value, source)
  local is_free = not self.by_name[name]
  for _, config in ipairs(self.configs) do
    is_free = is_free and config.switches[name] == nil
  end
  if is_free then
    self:set_default(name, value, source)
    self.by_name[name].is_suggested = true
  end
  return is_free
end

---@param name string
---@return pgolua.Switch?
function Switches:get(name)
  return self.by_name[name]
end

---Whether the program may run with either value of a switch.
---@param name string
---@return boolean
function Switches:may_vary(name)
  local switch = self.by_name[name]
  return self.is_cautious and (not switch or switch.is_changeable == true)
end

---All that are set, by name.
---@return pgolua.Switch[]
function Switches:list()
  local list = {}
  for _, switch in pairs(self.by_name) do
    list[#list + 1] = switch
  end
  table.sort(list, function(a, b)
    return a.name < b.name
  end)
  return list
end

---The uses of a feature attribute that count: those on a static bool property without a setter.
---@param module pgolua.Module
---@param attribute string
---@return {name: string, getter: pgolua.Method}[] uses each with its argument: a switch's name, or a type's
local function feature_getters(module, attribute)
  local found = {}
  for use in module:attribute_uses(CODE_ANALYSIS, attribute) do
    local property, name = use.owner, use.arguments and use.arguments[1]
    ---@cast property pgolua.Property
    local getter = property and property.kind == "property" and not property.setter and property.getter
    if type(name) == "string" and getter and getter.is_static and getter.type.name == "bool" then
      found[#found + 1] = { name = name, getter = getter }
    end
  end
  return found
end

---The switches that a module defines.
---@param module pgolua.Module
---@return {name: string, getter: pgolua.Method}[]
function Switches.definitions(module)
  return feature_getters(module, "FeatureSwitchDefinitionAttribute")
end

---Turns the getters of a module's switches into stubs, for those that are set.
---@param module pgolua.Module
---@param folding pgolua.Folding
function Switches:substitute_definitions(module, folding)
  for _, definition in ipairs(next(self.by_name) and Switches.definitions(module) or {}) do
    local switch = self.by_name[definition.name]
    if
      switch
      and not switch.is_changeable
      and folding:substitute(definition.getter, "value", switch.value, switch.cause)
    then
      switch.folded = true
    end
  end
end

---Makes false the guards of what a trimmed program lacks. One that is also a switch goes by the switch alone.
---@param module pgolua.Module
---@param folding pgolua.Folding
function Switches:substitute_guards(module, folding)
  local dynamic_code = self.by_name[DYNAMIC_CODE]
  for _, guard in ipairs(feature_getters(module, "FeatureGuardAttribute")) do
    local guarded, property = guard.name:match "^[^,]*", assert(guard.getter.association)
    local is_switch = property:attributes(CODE_ANALYSIS .. ".FeatureSwitchDefinitionAttribute")() ~= nil
    if not is_switch and guarded == CODE_ANALYSIS .. ".RequiresUnreferencedCodeAttribute" then
      folding:substitute(guard.getter, "value", false, GUARDS)
    elseif not is_switch and guarded == CODE_ANALYSIS .. ".RequiresDynamicCodeAttribute" then
      local is_lacking = dynamic_code and not dynamic_code.value
      if is_lacking and folding:substitute(guard.getter, "value", false, dynamic_code.cause) then
        dynamic_code.folded = true
      end
    end
  end
end

---Adds every name that a module uses, in a definition or in a condition of its embedded XML.
---@param module pgolua.Module
---@param names table<string, true> a set
function Switches.add_names(module, names)
  for _, definition in ipairs(Switches.definitions(module)) do
    names[definition.name] = true
  end
  for _, resource in ipairs(module.resources) do
    local text = resource.name:lower():find "^illink%..*%.xml$" and module:read_resource(resource.token) or ""
    for name in text:gmatch "%sfeature%s*=%s*[\"']([^\"']*)" do
      names[name] = true
    end
  end
end

---Raises for a feature rule whose switch nothing defines, in the program or in what it refers to.
---@param settings pgolua.SwitchSetting[]
---@param program pgolua.Program
function Switches:check_rules(settings, program)
  local names, unread = self.mentioned, { program.references, program.modules }
  for _, setting in ipairs(settings) do
    local in_doubt = not setting.is_optional and not self.by_name[setting.name].folded
    while in_doubt and not names[setting.name] and #unread > 0 do
      for module in table.remove(unread)(program) do
        Switches.add_names(module, names)
      end
    end
    if in_doubt and not names[setting.name] then
      local nearest, known = require "pgolua.internal.text.nearest", {}
      for name in pairs(names) do
        known[#known + 1] = name
      end
      table.sort(known)
      local hint = nearest.hint(nearest.choose(setting.name, known))
      error(('%s: no feature switch is named "%s"%s'):format(setting.where, setting.name, hint), 0)
    end
  end
end

return Switches
