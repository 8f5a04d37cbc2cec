-- Helpers for Busted specs of rules and policies. They need no .NET. Loading this file under Busted adds its
-- assertions to `assert`.
local policy = require "pgolua.policy"
local profiles = require "pgolua.testing.profile"

local testing = { profile = profiles.new, apply = profiles.apply }

---@class pgolua.TestModule
---@field declarations pgolua.Declarations
---@field options pgolua.ModuleOptions

---A small application, or without a Main a library.
---@param declarations pgolua.Declarations
---@param options? pgolua.ModuleOptions
---@return pgolua.TestModule
function testing.module(declarations, options)
  return { declarations = declarations, options = options or {} }
end

---Trims a module as the command would. A rule that the command would refuse raises the same error.
---@param module pgolua.TestModule
---@param rules? string|table the path of a rule file, a rule, or a list of rules
---@param options? pgolua.TrimOptions
---@return pgolua.Trimmed
function testing.trim(module, rules, options)
  local loader = require "pgolua.rules"
  local list = type(rules) == "string" and loader.load { rules } or loader.list(rules or {})
  return require("pgolua.testing.module_trim").new(module, list, options or {})
end

---Adds `assert.NAME` and its negation. The check gives whether it holds, what was expected, and what was found.
---@param name string
---@param check fun(...): boolean, string, string
function testing.assertion(name, check)
  -- Outside Busted there is no `assert` to extend, and the rest of this module works without it.
  local luassert = package.loaded.luassert
  if luassert then
    luassert:register("assertion", name, function(state, arguments)
      local holds, expectation, found = check(table.unpack(arguments, 1, arguments.n))
      state.failure_message = ("Expected %s%s.\n%s"):format(
        state.mod and "" or "it to be untrue that ",
        expectation,
        found
      )
      return holds
    end)
  end
end

testing.assertion("keeps", function(trimmed, selector, ...)
  if policy.is(trimmed) then
    return profiles.keeps(trimmed, selector, ...)
  end
  local _, removed = trimmed:fate(selector)
  return not removed[1],
    ('"%s" stays'):format(selector),
    removed[1] and "Removed: " .. table.concat(removed, ", ") or "All of it stayed."
end)

testing.assertion("removes", function(trimmed, selector)
  local kept = trimmed:fate(selector)
  return not kept[1],
    ('"%s" goes'):format(selector),
    kept[1] and "Still there: " .. table.concat(kept, ", ") or "All of it went."
end)

testing.assertion("calls", function(trimmed, caller, callee)
  return trimmed:calls(caller, callee), ('"%s" calls "%s"'):format(caller, callee), trimmed:il(caller)
end)

testing.assertion("body", function(trimmed, method, il)
  local function instructions(text)
    return (text:gsub("IL_%x+: ", ""):gsub("%s*[;\n]%s*", "; "):gsub("^[; ]+", ""):gsub("[; ]+$", ""))
  end
  local listing = trimmed:il(method)
  return instructions(listing:match "\n.*" or "") == instructions(il),
    ('the body of "%s" is: %s'):format(method, instructions(il)),
    listing
end)

testing.assertion("drops", profiles.drops)
testing.assertion("marks_hot", profiles.marks_hot)
testing.assertion("marks_cold", profiles.marks_cold)
testing.assertion("rewrites", profiles.rewrites)

return testing
