-- Sums up sampled stacks: as folded stacks, as counts for blocks of IL, or as a profile.
local core = require "pgolua.core"

local STACK_KEYS, BLOCK_KEYS = { "frames", "samples" }, { "method", "token", "il_offset", "marker", "samples" }

---One place in the tree of calls. Its children are found by method, or by name for other code.
---@class pgolua.CallNode
---@field frame? pgolua.CompiledMethod|string
---@field own integer samples whose leaf it is
---@field total integer
---@field children pgolua.CallNode[]
---@field child table<pgolua.CompiledMethod|string, pgolua.CallNode>

---Sampled stacks, added up.
---@class pgolua.Samples
---@field count integer
---@field inside integer those whose leaf is in the code
---@field private symbolizer pgolua.Symbolizer
---@field private root pgolua.CallNode
---@field private leaves table<pgolua.CompiledMethod, table<pgolua.IlOffset, integer>>
local Samples = {}
Samples.__index = Samples

---@param frame? pgolua.CompiledMethod|string
---@return pgolua.CallNode
local function new_node(frame)
  return { frame = frame, own = 0, total = 0, children = {}, child = {} }
end

---@param node pgolua.CallNode
---@param frame pgolua.CompiledMethod|string
---@return pgolua.CallNode
local function descend(node, frame)
  local child = node.child[frame]
  if not child then
    child = new_node(frame)
    node.child[frame], node.children[#node.children + 1] = child, child
  end
  child.total = child.total + 1
  return child
end

---@param symbolizer pgolua.Symbolizer
---@return pgolua.Samples
function Samples.new(symbolizer)
  return setmetatable({ symbolizer = symbolizer, count = 0, inside = 0, root = new_node(), leaves = {} }, Samples)
end

---Adds one sample.
---@param stack pgolua.Stack
function Samples:add(stack)
  local node, symbol = self.root, nil
  for index = #stack, 1, -1 do
    local frame = stack[index]
    symbol = type(frame) == "number" and self.symbolizer:find(frame) or nil
    for depth = symbol and #symbol.chain or 1, 1, -1 do
      node = descend(node, symbol and symbol.chain[depth].method or type(frame) == "string" and frame or "[unknown]")
    end
  end
  node.own, self.count = node.own + 1, self.count + 1
  if symbol then
    local leaf = symbol.chain[1]
    local counts = self.leaves[leaf.method] or {}
    counts[leaf.il_offset] = (counts[leaf.il_offset] or 0) + 1
    self.leaves[leaf.method], self.inside = counts, self.inside + 1
  end
end

---Visits every node, in the order in which they were first seen, with the nodes from the outermost down to it.
---@private
---@param visit fun(path: pgolua.CallNode[])
function Samples:walk(visit)
  local path, positions = { [0] = self.root }, { [0] = 0 }
  while positions[0] < #self.root.children or #path > 0 do
    local depth = #path
    positions[depth] = positions[depth] + 1
    local child = path[depth].children[positions[depth]]
    if child then
      path[depth + 1], positions[depth + 1] = child, 0
      visit(path)
    else
      path[depth] = nil
    end
  end
end

---Each distinct stack, outermost frame first, in order of its names.
---@return {frames: string[], samples: integer}[]
function Samples:stacks()
  local by_key, keys, stacks = {}, {}, {}
  self:walk(function(path)
    if path[#path].own > 0 then
      local frames = {}
      for depth, node in ipairs(path) do
        frames[depth] = tostring(node.frame)
      end
      local key = table.concat(frames, "\0")
      keys[#keys + 1] = not by_key[key] and key or nil
      by_key[key] = by_key[key] or core.json.object({ frames = frames, samples = 0 }, STACK_KEYS)
      by_key[key].samples = by_key[key].samples + path[#path].own
    end
  end)
  table.sort(keys)
  for index, key in ipairs(keys) do
    stacks[index] = by_key[key]
  end
  return stacks
end

---The leaves by block, most first. A prolog, an epilog and unmapped code have a `marker` in the place of an offset.
---@return {method: string, token?: integer, il_offset?: integer, marker?: string, samples: integer}[]
function Samples:blocks()
  local by_key, keys, rows = {}, {}, {}
  for method, counts in pairs(self.leaves) do
    for place, count in pairs(counts) do
      local block = type(place) == "number" and method.definition and method.definition:block_at(place)
      local marker = not block and (type(place) == "string" and place or "unknown") or nil
      local key =
        table.concat({ method.name, method.assembly or "", block and ("%08x"):format(block.offset) or marker }, "\0")
      if not by_key[key] then
        local row =
          { method = method.name, token = method.token, il_offset = block and block.offset or nil, marker = marker }
        keys[#keys + 1], by_key[key] = key, core.json.object(row, BLOCK_KEYS)
      end
      by_key[key].samples = (by_key[key].samples or 0) + count
    end
  end
  table.sort(keys, function(left, right)
    local more = by_key[left].samples - by_key[right].samples
    return more > 0 or more == 0 and left < right
  end)
  for index, key in ipairs(keys) do
    rows[index] = by_key[key]
  end
  return rows
end

---Every method that was on a stack, weighed by the samples in which it was the leaf, with its calls.
---@return pgolua.Profile
function Samples:profile()
  local profile, code, entries = require("pgolua.profile").new(), self.symbolizer.code, {}
  self:walk(function(path)
    local node, caller = path[#path], path[#path - 1].frame
    local method = node.frame
    if type(method) == "table" and entries[method] == nil then
      entries[method] = code:add_to_profile(profile, method) or false
    end
    local entry = entries[method]
    if entry then
      entry.weight = entry.weight + node.own
    end
    -- Recursion counts once for each sample.
    for depth = 2, #path - 1 do
      caller = not (path[depth].frame == method and path[depth - 1].frame == caller) and caller or nil
    end
    if entry and entries[caller] then
      entries[caller]:add_callee(entry, node.total)
    end
  end)
  return profile
end

---Sums the samples up. With no option, it gives the folded stacks.
---@param options? {folded?: boolean, blocks?: boolean, output?: string} `output` names a MIBC file to save them in
---@return table report what `pgolua symbolize` prints for them as JSON
function Samples:report(options)
  return require("pgolua.native.summing").report(self, self.symbolizer, options or {})
end

return Samples
