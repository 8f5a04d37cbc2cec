-- How much of the code a rule, a switch or a constant changed, in words.
local counted = require("pgolua.internal.text.figures").counted

---@param cause {methods_changed: integer, blocks_removed: integer, calls_folded: integer}
---@return string
return function(cause)
  local parts, methods = {}, counted(cause.methods_changed, "method")
  parts[#parts + 1] = cause.blocks_removed > 0 and counted(cause.blocks_removed, "block") or nil
  parts[#parts + 1] = cause.calls_folded > 0 and counted(cause.calls_folded, "call") or nil
  return parts[1] and ("%s in %s"):format(table.concat(parts, ", "), methods) or methods .. " changed"
end
