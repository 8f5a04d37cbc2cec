-- Sums up sampled stacks: as folded stacks, as counts for blocks of IL, or as a profile.
local core = require "pgolua.core"

local BRACKET = string.byte "["
local STACK_KEYS = { "frames", "samples" }
local BLOCK_KEYS = { "method", "token", "il_offset", "marker", "samples", "file", "line" }

---One place in the tree of calls. Its children are found by method, or by name for other code.
---@class pgolua.CallNode
---@field frame? pgolua.CompiledMethod|string
---@field own integer samples whose leaf it is
---@field total integer
---@field children pgolua.CallNode[]
---@field child table<pgolua.CompiledMethod|string, pgolua.CallNode>

---@alias pgolua.SampledPlace {samples: integer, location: pgolua.Location}

---Sampled stacks, added up.
---@class pgolua.Samples
---@field count integer
---@field inside integer those whose leaf is in an image or in a trace's code
---@field frames integer of all the samples, without inlined calls
---@field unnamed table<string, integer> of those, by a label such as "[libcoreclr.so]"
---@field paths string[] the files that were read
---@field warn fun(message: string) private to this folder
---@field subject string private to this folder
---@field private codes table<pgolua.CompiledMethod, pgolua.Code>
---@field private root pgolua.CallNode
---@field private leaves table<pgolua.CompiledMethod, table<pgolua.IlOffset, pgolua.SampledPlace>>
local Samples = {}
Samples.__index = Samples

---@param frame? pgolua.CompiledMethod|string
---@return pgolua.CallNode
local function new_node(frame)
  return { frame = frame, own = 0, total = 0, children = {}, child = {} }
end

---@param node pgolua.CallNode
---@param frame pgolua.CompiledMethod|string
---@param count integer
---@return pgolua.CallNode
local function descend(node, frame, count)
  local child = node.child[frame]
  if not child then
    child = new_node(frame)
    node.child[frame], node.children[#node.children + 1] = child, child
  end
  child.total = child.total + count
  return child
end

---@param warn fun(message: string)
---@param subject string names the code, for messages
---@param paths string[]
---@return pgolua.Samples
function Samples.new(warn, subject, paths)
  local self = { warn = warn, subject = subject, paths = paths, count = 0, inside = 0, frames = 0, unnamed = {} }
  self.root, self.leaves, self.codes = new_node(), {}, {}
  return setmetatable(self, Samples)
end

---Adds the samples of one stack.
---@param stack pgolua.Stack
---@param count? integer 1 by default
function Samples:add(stack, count)
  local node, codes, leaf = self.root, self.codes, stack[1]
  count = count or 1
  for index = #stack, 1, -1 do
    local frame = stack[index]
    if type(frame) == "string" then
      node = descend(node, frame, count)
      self.unnamed[frame] = frame:byte() == BRACKET and frame:sub(-1) == "]" and (self.unnamed[frame] or 0) + count
        or nil
    else
      for depth = #frame.chain, 1, -1 do
        local method = frame.chain[depth].method
        node, codes[method] = descend(node, method, count), frame.code
      end
    end
  end
  node.own, self.count, self.frames = node.own + count, self.count + count, self.frames + #stack * count
  if type(leaf) == "table" then
    local location = leaf.chain[1]
    local places = self.leaves[location.method] or {}
    local place = places[location.il_offset] or { samples = 0, location = location }
    place.samples, places[location.il_offset] = place.samples + count, place
    self.leaves[location.method], self.inside = places, self.inside + count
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
---With a PDB, a block has the `file` and `line` of its most sampled place.
---@return {method: string, token?: integer, il_offset?: integer, marker?: string, samples: integer}[]
function Samples:blocks()
  local by_key, keys, rows, most = {}, {}, {}, {}
  for method, places in pairs(self.leaves) do
    for place, found in pairs(places) do
      local block = type(place) == "number" and method.definition and method.definition:block_at(place)
      local marker = not block and (type(place) == "string" and place or "unknown") or nil
      local key =
        table.concat({ method.name, method.assembly or "", block and ("%08x"):format(block.offset) or marker }, "\0")
      if not by_key[key] then
        local row =
          { method = method.name, token = method.token, il_offset = block and block.offset or nil, marker = marker }
        keys[#keys + 1], by_key[key] = key, core.json.object(row, BLOCK_KEYS)
      end
      local row, location = by_key[key], found.location
      row.samples = (row.samples or 0) + found.samples
      if
        location.file and (found.samples > (most[key] or 0) or found.samples == most[key] and location.line < row.line)
      then
        row.file, row.line, most[key] = location.file, location.line, found.samples
      end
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
  local profile, entries = require("pgolua.profile").new(), {}
  self:walk(function(path)
    local node, caller = path[#path], path[#path - 1].frame
    local method = node.frame
    if type(method) == "table" and entries[method] == nil then
      entries[method] = self.codes[method]:add_to_profile(profile, method) or false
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
  return require("pgolua.native.summing").report(self, options or {})
end

return Samples
