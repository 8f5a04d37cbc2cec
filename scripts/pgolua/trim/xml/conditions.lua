-- The feature, featurevalue and featuredefault attributes, which any element of ILLink's XML may have.
local values = require "pgolua.internal.values"
local xml = require "pgolua.trim.xml.document"

local conditions = {}

---Whether an element applies. A malformed condition is an error.
---@param element pgolua.Element
---@param switches pgolua.Switches
---@return boolean applies
---@return pgolua.Switch? switch the one that made it apply; nil without a condition, and for a default
function conditions.test(element, switches)
  local attributes = element.attributes
  local name, default = attributes.feature, attributes.featuredefault
  if not name or name == "" then
    return true
  end
  local wanted = values.parse_boolean(attributes.featurevalue or "")
  if wanted == nil then
    local code = (attributes.featurevalue or "") == "" and 1001 or 1002
    xml.refuse(element, ('the feature "%s" needs featurevalue="true" or "false"'):format(name), code)
  elseif default and default ~= "" and not values.parse_boolean(default) then
    xml.refuse(element, ('featuredefault can only be "true", not "%s"'):format(default), 1014)
  end
  switches.mentioned[name] = true
  local switch = switches:get(name)
  if not switch then
    return default ~= nil and default ~= ""
  end
  return switch.value == wanted, switch
end

return conditions
