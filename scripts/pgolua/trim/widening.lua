-- Reads a reach as a rule writes it.
local member_kinds = require "pgolua.trim.member_kinds"
local values = require "pgolua.internal.values"

local widening = {}

local REACHES = { members = true, stack = true, entry_points = true, assemblies = true, names = true, plugins = true }

---@param reach any
---@param kinds any
---@param name any
---@return pgolua.Widening?
---@return string? problem
function widening.parse(reach, kinds, name)
  if not REACHES[reach] then
    local known = "members, stack, entry_points, assemblies, names and plugins"
    return nil, ("%s is no reach; the reaches are %s"):format(values.show(reach), known)
  elseif reach ~= "members" then
    return not (kinds or name) and { reach = reach } or nil,
      (kinds or name) and 'only the reach "members" takes kinds of member' or nil
  elseif name ~= nil and type(name) ~= "string" then
    return nil, "a member's name is a string, not " .. values.show(name)
  end
  local members, problem = member_kinds.parse(kinds or "all")
  return members and { reach = reach, members = members, name = name } or nil, problem
end

return widening
