-- Every file that a trim left out, as a few lines of names.

local WIDTH = 110

---Files that differ only in their folder, as satellites and platforms' assets do, share one entry: {de,fr}/a.dll.
---@param files table[] of the summary
---@return string[]
local function entries_of(files)
  local order, groups = {}, {}
  for _, file in ipairs(files) do
    if file.action == "left out" then
      local before, folder, after = file.path:match "^(.-runtimes/)([^/]+)(/.*)$"
      if not before then
        before, folder, after = file.path:match "^(.-)([^/]+)(/[^/]+%.resources%.dll)$"
      end
      local key = before and before .. "/" .. after or file.path
      if not groups[key] then
        groups[key] = { path = file.path, before = before, after = after }
        order[#order + 1] = groups[key]
      end
      table.insert(groups[key], folder or "")
    end
  end
  for index, group in ipairs(order) do
    order[index] = group[2] and ("%s{%s}%s"):format(group.before, table.concat(group, ","), group.after) or group.path
  end
  return order
end

---@param files table[] of the summary
---@return string[]
return function(files)
  local lines = {}
  for _, entry in ipairs(entries_of(files)) do
    if lines[1] and #lines[#lines] + #entry < WIDTH then
      lines[#lines] = lines[#lines] .. "  " .. entry
    else
      lines[#lines + 1] = entry
    end
  end
  return lines
end
