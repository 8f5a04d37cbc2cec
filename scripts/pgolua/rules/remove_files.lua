-- rules.remove_satellites, remove_documentation and remove_symbols.
local define = require "pgolua.rules.define"
local glob = require "pgolua.internal.text.glob"
local values = require "pgolua.internal.values"

-- .NET falls back from these to a script, which their names do not show.
local CHINESE = { cn = "zh-hans", sg = "zh-hans", tw = "zh-hant", hk = "zh-hant", mo = "zh-hant" }

---@param culture string in lower case, as is the other
---@param parent string
---@return boolean
local function falls_back_to(culture, parent)
  return (culture .. "-"):sub(1, #parent + 1) == parent .. "-" or CHINESE[culture:match "^zh%-(%a+)$"] == parent
end

---Whether a user of one of the languages may get a culture's resources.
---@param culture string
---@param languages string[]
---@return boolean
local function serves(culture, languages)
  for _, language in ipairs(languages) do
    if falls_back_to(culture:lower(), language:lower()) or falls_back_to(language:lower(), culture:lower()) then
      return true
    end
  end
  return false
end

---@param rule pgolua.Rule
---@return string? problem
local function check_languages(rule)
  local usage = 'takes the languages that stay, as in { keep = { "de", "pt-BR" } }'
  if rule.options ~= nil and type(rule.options) ~= "table" then
    return ("%s, not %s"):format(usage, values.show(rule.options))
  end
  for name, languages in pairs(rule.options or {}) do
    if name ~= "keep" or type(languages) ~= "table" then
      return usage
    end
    for place, language in pairs(languages) do
      if math.type(place) ~= "integer" or type(language) ~= "string" or not language:find "^%a[%w-]*$" then
        return ("%s, and %s is none"):format(usage, values.show(language))
      end
    end
  end
end

---@param what pgolua.Extra
---@return fun(assemblies?: string|table, ...: any): pgolua.Rule
local function removal(what)
  local has_languages = what == "satellites"
  local make = define.kind("remove_" .. what, {
    subject = "an assembly's name",
    arguments = has_languages and { "options" } or nil,
    check = has_languages and check_languages or nil,
    files = function(rule, context)
      local assemblies, kept = glob.parse(rule.subject:lower()), rule.options and rule.options.keep or {}
      context:remove_files(what, function(assembly, culture)
        return glob.matches(assemblies, assembly:lower()) and not (culture and serves(culture, kept))
      end)
    end,
  })
  return function(assemblies, ...)
    if has_languages and type(assemblies) == "table" then
      return make("*", assemblies, ...)
    end
    return make(assemblies == nil and "*" or assemblies, ...)
  end
end

return { satellites = removal "satellites", documentation = removal "documentation", symbols = removal "symbols" }
