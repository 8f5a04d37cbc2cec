-- The text of --output-nativelist: the assemblies whose native code is settled, so that a compiler should pass them by.
local native_list = {}

---@param written pgolua.Written
---@param mode pgolua.NativeMode
---@return "carried"|"copied"|"unchosen"|nil
local function state_of(written, mode)
  local result = written.result
  if not written.module.is_ready_to_run then
    return nil
  elseif not written.is_rewritten then
    return "copied"
  elseif result.bodies.kept > 0 then
    return "carried"
  end
  return mode == "profile" and not result.native_obstacle and "unchosen" or nil
end

---A line of `STATE FILE` for each, since MSBuild reads lines and not JSON.
---@param all pgolua.Written[]
---@param mode pgolua.NativeMode
---@return string
function native_list.text(all, mode)
  local lines = {}
  for _, written in ipairs(all) do
    local state = state_of(written, mode)
    lines[#lines + 1] = state and ("%s %s\n"):format(state, written.name)
  end
  return table.concat(lines)
end

return native_list
