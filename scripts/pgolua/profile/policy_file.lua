-- Finds and runs the file of a policy: the user's own, or else one of rules/policies, which the program holds.
local paths = require "pgolua.internal.files.paths"
local policy = require "pgolua.policy"
local text_file = require "pgolua.internal.files.text_file"

local STOCK = { "any_of", "budget", "common", "startup" }

---@param name string
---@return function
local function find(name)
  if paths.is_file(name) then
    return text_file.load(name)
  end
  local stock = name:lower():gsub("^%./", ""):gsub("^rules/", ""):gsub("^policies/", ""):gsub("%.lua$", "")
  stock = stock:gsub("-", "_")
  return require("pgolua.core").stock(("rules/policies/%s.lua"):format(stock))
    or error(("%s: no such file or stock policy; the stock ones are %s"):format(name, table.concat(STOCK, ", ")), 0)
end

---@param text string
---@param ... string
---@return pgolua.Policy
return function(text, ...)
  local name, parameters = paths.split_parameters(text)
  table.move({ ... }, 1, select("#", ...), #parameters + 1, parameters)
  local ran, result = pcall(function()
    return find(name)(table.unpack(parameters))
  end)
  if not ran then
    local message = tostring(result):gsub("^[^\n]-policy_file%.lua:%d+: ", "")
    local has_place = message:find "^[^\n]-:%d+: " or message:find(name, 1, true) == 1
    error(has_place and message or ("%s: %s"):format(name, message), 0)
  elseif not policy.is(result) then
    error(("%s: a policy's file must return policy.define(...), not a %s value"):format(name, type(result)), 0)
  end
  return result
end
