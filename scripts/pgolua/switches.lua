-- Feature switches: their values, where each came from, and the properties that [FeatureSwitchDefinition] ties to them.
local values = require "pgolua.values"

---@class pgolua.Switch
---@field name string
---@field value boolean
---@field source string "--feature", a rule's FILE:LINE, or a runtimeconfig's path
---@field cause pgolua.Cause
---@field folded? boolean something was substituted or removed because of it

---@class pgolua.Switches
---@field mentioned table<string, true> the names that XML conditions have asked about
---@field private by_name table<string, pgolua.Switch>
local Switches = {}
Switches.__index = Switches

---Reads the argument of --feature, for argparse.
---@param text string
---@return {name: string, value: boolean}?, string?
function Switches.parse_option(text)
  local name, word = text:match "^(.+)=(.*)$"
  local value = word and values.parse_boolean(word)
  if value == nil then
    return nil, ("--feature takes NAME=true or NAME=false, not '%s'"):format(text)
  end
  return { name = name, value = value }
end

---Options beat rules, and rules beat runtimeconfigs. Of several applications, all must agree on a switch.
---@param options {name: string, value: boolean}[] a later one wins
---@param rules pgolua.Rule[]
---@param configs pgolua.RuntimeConfig[]
---@return pgolua.Switches
function Switches.new(options, rules, configs)
  local self = setmetatable({ by_name = {}, mentioned = {} }, Switches)
  for index = #options, 1, -1 do
    self:set_default(options[index].name, options[index].value, "--feature")
  end
  for _, rule in ipairs(rules) do
    if rule.kind == "feature" then
      self:set_default(rule.subject, rule.value, rule.where)
    end
  end
  for name, value in pairs(configs[1] and configs[1].switches or {}) do
    local agreed = true
    for _, config in ipairs(configs) do
      agreed = agreed and config.switches[name] == value
    end
    if agreed then
      self:set_default(name, value, configs[1].path)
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

---@param name string
---@return pgolua.Switch?
function Switches:get(name)
  return self.by_name[name]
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

---The switches that a module defines. The attribute counts only on a static bool property without a setter.
---@param module pgolua.Module
---@return {name: string, getter: pgolua.Method}[]
function Switches.definitions(module)
  local found = {}
  for use in module:attribute_uses("System.Diagnostics.CodeAnalysis", "FeatureSwitchDefinitionAttribute") do
    local property, name = use.owner, use.arguments and use.arguments[1]
    ---@cast property pgolua.Property
    local getter = property and property.kind == "property" and not property.setter and property.getter
    if type(name) == "string" and getter and getter.is_static and getter.type.name == "bool" then
      found[#found + 1] = { name = name, getter = getter }
    end
  end
  return found
end

---Turns the getters of a module's switches into stubs, for those that are set.
---@param module pgolua.Module
---@param folding pgolua.Folding
function Switches:substitute_definitions(module, folding)
  for _, definition in ipairs(next(self.by_name) and Switches.definitions(module) or {}) do
    local switch = self.by_name[definition.name]
    if switch and folding:substitute(definition.getter, "value", switch.value, switch.cause) then
      switch.folded = true
    end
  end
end

---Every name that a definition or a condition in embedded XML uses.
---@param modules fun(): pgolua.Module?
---@param names table<string, true> a set to add to
local function collect_names(modules, names)
  for module in modules do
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
end

---Raises for a feature rule whose switch nothing defines, in the program or in what it refers to.
---@param rules pgolua.Rule[]
---@param program pgolua.Program
function Switches:check_rules(rules, program)
  local names, unread = self.mentioned, { program.references, program.modules }
  for _, rule in ipairs(rules) do
    local in_doubt = rule.kind == "feature" and not rule.is_optional and not self.by_name[rule.subject].folded
    while in_doubt and not names[rule.subject] and #unread > 0 do
      collect_names(table.remove(unread)(program), names)
    end
    if in_doubt and not names[rule.subject] then
      local nearest, known = require "pgolua.nearest", {}
      for name in pairs(names) do
        known[#known + 1] = name
      end
      table.sort(known)
      local hint = nearest.hint(nearest.choose(rule.subject, known))
      error(('%s: no feature switch is named "%s"%s'):format(rule.where, rule.subject, hint), 0)
    end
  end
end

return Switches
