-- What can be tried against a difference, and how each changes a trim.
local rules = require "pgolua.rules"

local remedies = {}

---@alias pgolua.CauseKind "switch"|"guard"|"native"|"rule"|"option"|"assembly"|"type"

---@class pgolua.Remedy: pgolua.Suspect
---@field kind pgolua.CauseKind|"member"
---@field name string
---@field where? string the place of a rule, or the source of a switch
---@field module? pgolua.Module
---@field keeps? pgolua.Item[] of the first trim's program
---@field selector? string names those in a rule file
---@field undo? fun(settings: pgolua.TrimSettings) changes the settings in any other way
---@field value? boolean what a switch must be
---@field is_optional? boolean no assembly is known to define the switch
---@field is_users? boolean it takes back what the user asked for, so no rule file is to do it
---@field stays? boolean some of the type is in the first trim
---@field has_evidence? boolean a trace or some output points at it
---@field entered? pgolua.Item[] the members that ran in the input with no caller in IL, and that the trim removed
---@field members? string[] those that are enough to keep, once the search has got so far
---@field symptom? string what happens without it

local made = 0

---@param fields table all but the id
---@return pgolua.Remedy
function remedies.new(fields)
  made = made + 1
  fields.id = made
  return fields
end

---A selector's spelling of an assembly.
---@param module pgolua.Module
---@return string
function remedies.scope(module)
  local name = module.name
  return ("[%s]"):format(name:find "^[%w_.-]+$" and name or "'" .. name:gsub("['\\]", "\\%0") .. "'")
end

-- Each trim opens the program anew. Finding thousands of items by selectors would take longer than the trim.
local keep_by_token = rules.define("keep", {
  subject = "a description",
  arguments = { "chosen" },
  roots = function(rule, context)
    local modules = {}
    for module in context.program:modules() do
      modules[module.path] = module
    end
    for _, remedy in ipairs(rule.chosen) do
      for _, item in ipairs(remedy.keeps or {}) do
        local module = modules[item.module.path]
        context:keep(item.kind == "module" and module or module:resolve(item.token))
      end
    end
  end,
})

---Changes some settings, but not the tables that they hold.
---@param settings pgolua.TrimSettings whose `rules` is a flat list
---@param chosen pgolua.Remedy[]
---@return pgolua.TrimSettings settings
function remedies.apply(settings, chosen)
  for _, remedy in ipairs(chosen) do
    if remedy.undo then
      remedy.undo(settings)
    end
  end
  settings.rules = { keep_by_token("what the check tries", chosen), table.unpack(settings.rules) }
  return settings
end

---@param settings pgolua.TrimSettings
---@param name string
---@param value? boolean
local function set_feature(settings, name, value)
  local features = {}
  for other, its_value in pairs(settings.features or {}) do
    features[other] = its_value
  end
  features[name] = value
  settings.features = features
end

---@param list? any[]
---@param unwanted any
---@return any[]
local function without(list, unwanted)
  local rest = {}
  for _, entry in ipairs(list or {}) do
    rest[#rest + 1] = entry ~= unwanted and entry or nil
  end
  return rest
end

---Each gives a switch the value that the trim did not.
---@param summary table
---@param configs pgolua.RuntimeConfig[]
---@return pgolua.Remedy[] changed for those that the trim changed in the runtimeconfig
---@return pgolua.Remedy[] folded for those that it built into the code, unless the user asked for that
function remedies.switches(summary, configs)
  local changed, folded = {}, {}
  for _, switch in ipairs(configs[1] and summary.switches or {}) do
    local remedy = remedies.new { kind = "switch", name = switch.name, value = not switch.value, odds = 0.01 }
    remedy.where, remedy.is_optional = switch.source, not switch.folded
    remedy.is_users = not switch.set_by_pgolua and switch.source ~= configs[1].path
    function remedy.undo(settings)
      set_feature(settings, switch.name, remedy.value)
    end
    changed[#changed + 1] = configs[1].switches[switch.name] ~= switch.value and remedy or nil
    folded[#folded + 1] = switch.folded and not remedy.is_users and remedy or nil
  end
  return changed, folded
end

---None, unless the trim carried native code.
---@param summary table
---@param given pgolua.TrimSettings
---@return pgolua.Remedy[]
function remedies.native(summary, given)
  local remedy = remedies.new { kind = "native", name = "ReadyToRun code", odds = 0.1, is_users = given.native ~= nil }
  remedy.where = given.native and "--native " .. given.native
  function remedy.undo(settings)
    settings.native, settings.policies = "none", nil
  end
  return { summary.native.bodies_kept > 0 and remedy or nil }
end

---One for each property that `full` and `partial` make false because it guards unreferenced code.
---@param result pgolua.TrimResult
---@return pgolua.Remedy[]
function remedies.guards(result)
  local list, mode, namespace = {}, result.summary.mode, "System.Diagnostics.CodeAnalysis"
  for module in result.program:modules() do
    local applies = (mode == "full" or mode == "partial") and not module.obstacle and result:keeps(module)
    for use in module:attribute_uses(namespace, "FeatureGuardAttribute") do
      local property = use.owner --[[@as pgolua.Property?]]
      local getter = applies and property and property.kind == "property" and property.getter
      local is_guard = getter and tostring((use.arguments or {})[1]):find "%.RequiresUnreferencedCodeAttribute"
      local is_switch = property and property:attributes(namespace .. ".FeatureSwitchDefinitionAttribute")()
      if getter and is_guard and not is_switch and getter.is_static and getter.type.name == "bool" then
        local remedy = remedies.new { kind = "guard", name = tostring(getter), module = module, odds = 0.05 }
        remedy.selector = remedies.scope(module) .. remedy.name
        function remedy.undo(settings)
          settings.rules = { rules.returns(remedy.selector, true), table.unpack(settings.rules) }
        end
        list[#list + 1] = remedy
      end
    end
  end
  return list
end

local XML_OPTIONS = { { "substitutions", "--substitutions" }, { "link_attributes", "--link-attributes" } }

---One for each rule and option that could change what the program does. It leaves that out.
---@param given pgolua.TrimSettings whose `rules` is a flat list
---@return pgolua.Remedy[]
function remedies.options(given)
  local list = {}
  local function add(kind, name, undo, where)
    list[#list + 1] = remedies.new { kind = kind, name = name, undo = undo, where = where, is_users = true }
  end
  for _, rule in ipairs(given.rules) do
    if rule.kind ~= "keep" then
      add("rule", ("%s %s"):format(rule.kind, rule.subject), function(settings)
        settings.rules = without(settings.rules, rule)
      end, rule.where)
    end
  end
  local names = {}
  for name in pairs(given.features or {}) do
    names[#names + 1] = name
  end
  table.sort(names)
  for _, name in ipairs(names) do
    add("option", ("--feature %s=%s"):format(name, given.features[name]), function(settings)
      set_feature(settings, name, nil)
    end)
  end
  for _, option in ipairs(XML_OPTIONS) do
    for _, path in ipairs(given[option[1]] or {}) do
      add("option", option[2] .. " " .. path, function(settings)
        settings[option[1]] = without(settings[option[1]], path)
      end)
    end
  end
  for _, option in ipairs {
    { given.target, "--target " .. tostring(given.target), "target" },
    { given.rewrite_all, "--rewrite-all", "rewrite_all" },
    { given.compile, "--compile", "compile", "crossgen" },
  } do
    if option[1] then
      add("option", option[2], function(settings)
        for index = 3, #option do
          settings[option[index]] = nil
        end
      end)
    end
  end
  if given.infer ~= false then
    add("option", "the folding of the program's own constants, which --no-infer turns off", function(settings)
      settings.infer = false
    end)
  end
  for _, remedy in ipairs(list) do
    remedy.odds = 1 / #list
  end
  return list
end

return remedies
