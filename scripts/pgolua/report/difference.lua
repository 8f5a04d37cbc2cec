-- --against: gives each node its growth since another build, and adds what only that build had, with no bytes.
local nodes = require "pgolua.report.nodes"

local difference = {}

local NOTHING = nodes.zeroed()

---@param node pgolua.Sizes
---@param old pgolua.Sizes
---@return pgolua.Sizes
local function subtract(node, old)
  return {
    bytes = node.bytes - old.bytes,
    il = node.il - old.il,
    metadata = node.metadata - old.metadata,
    resources = node.resources - old.resources,
    native = node.native - old.native,
    other = node.other - old.other,
  }
end

---@param old pgolua.SizeNode
---@return pgolua.SizeNode
local function emptied(old)
  return nodes.zeroed { name = old.name, kind = old.kind, path = old.path, status = "removed" }
end

---Pairs nodes that have no partner yet and give the same key, in the order of their sizes.
---@param list pgolua.SizeNode[]
---@param old_list pgolua.SizeNode[]
---@param partners table<pgolua.SizeNode, pgolua.SizeNode> both ways
---@param field "name"|"path"
local function pair(list, old_list, partners, field)
  local first, following = {}, {}
  for index = #old_list, 1, -1 do
    local old = old_list[index]
    if old[field] and not partners[old] then
      first[old[field]], following[old] = old, first[old[field]]
    end
  end
  for _, node in ipairs(list) do
    local old = not partners[node] and first[node[field]]
    if old and old.kind == node.kind then
      partners[node], partners[old], first[node[field]] = old, node, following[old]
    end
  end
end

---@param node pgolua.SizeNode
---@param old? pgolua.SizeNode
---@param is_root? boolean
local function compare(node, old, is_root)
  node.growth = subtract(node, old or NOTHING)
  node.status = node.status or not old and "added" or nil
  if not node.children and not (old and old.children) then
    return
  end
  local list, old_list, partners = node.children or {}, old and old.children or {}, {}
  if is_root and #list == 1 and #old_list == 1 then
    partners[list[1]], partners[old_list[1]] = old_list[1], list[1]
  elseif is_root then
    pair(list, old_list, partners, "path")
  end
  pair(list, old_list, partners, "name")
  for _, gone in ipairs(old_list) do
    if not partners[gone] then
      list[#list + 1] = emptied(gone)
      partners[list[#list]] = gone
    end
  end
  node.children = list
  for _, child in ipairs(list) do
    compare(child, partners[child])
  end
end

---Files are matched by path and then by assembly name, and all else by name. Two lone files always match.
---@param root pgolua.SizeNode
---@param old_root pgolua.SizeNode
function difference.add(root, old_root)
  compare(root, old_root, true)
end

return difference
