-- rules.library.
local values = require "pgolua.internal.values"

---@param text string such as "13.0"
---@return integer[]?
local function numbers_of(text)
  local numbers = {}
  for part in (text .. "."):gmatch "([^.]*)%." do
    numbers[#numbers + 1] = tonumber(part:match "^%d%d?%d?%d?%d?$" or "")
    if not part:find "^%d+$" then
      return nil
    end
  end
  return numbers
end

---@param left integer[]
---@param right integer[]
---@return boolean
local function is_below(left, right)
  for index = 1, 4 do
    local a, b = left[index] or 0, right[index] or 0
    if a ~= b then
      return a < b
    end
  end
  return false
end

---Many libraries keep one assembly version through several releases, so the file's own version counts first.
---@param module pgolua.Module
---@return integer[]
local function version_of(module)
  local attribute = module:attributes "System.Reflection.AssemblyFileVersionAttribute"()
  return numbers_of(tostring(attribute and (attribute.arguments or {})[1])) or numbers_of(module.version) or {}
end

---A function that ends with `return rules.x(...)` has left the stack, so that rule takes the library rule's line.
---@param library pgolua.Rule
---@param module pgolua.Module
---@param context pgolua.RuleContext
---@return pgolua.Rule[]?
local function rules_of(library, module, context)
  local made = table.pack(select(2, assert(pcall(library.make, module, context))))
  if not made[1] then
    return nil
  end
  local rules = require("pgolua.rules").list { table.unpack(made, 1, made.n) }
  for _, rule in ipairs(rules) do
    rule.where = rule.where == "?" and library.where or rule.where
  end
  return rules
end

return require("pgolua.rules.define").kind("library", {
  subject = "an assembly's name",
  arguments = { "versions", "make" },
  check = function(rule)
    local versions = type(rule.versions) == "table" and rule.versions or { [1] = true }
    for key, text in pairs(versions) do
      if (key ~= "from" and key ~= "below") or type(text) ~= "string" or not numbers_of(text) then
        return 'needs its versions, as in { from = "12.0", below = "14" }'
      end
    end
    return type(rule.make) ~= "function" and "needs a function that gives rules, not " .. values.show(rule.make) or nil
  end,
  roots = function(rule, context)
    context:when_reached(rule.subject, function(module)
      local version, from, below = version_of(module), rule.versions.from, rule.versions.below
      if
        not (from and is_below(version, numbers_of(from) or {}))
        and (not below or is_below(version, numbers_of(below) or {}))
      then
        local rules = rules_of(rule, module, context)
        if rules then
          context:apply_to(module, rules)
        end
      end
    end)
  end,
})
