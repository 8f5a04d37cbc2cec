-- The packed map against a plain array, with every field on both sides of every limit of every entry size.
require "pgolua"
local native = require "pgolua.native"

local LARGEST = (1 << 31) - 1
local OFFSETS = { 0, 1023, 1024, 8191, 8192, 65535, 65536, 262143, 262144, LARGEST - 1 }
local IL_OFFSETS = { "none", "prolog", "epilog", "unknown", 0, 123, 124, 4091, 4092, 65531, 65532, LARGEST - 4 }
local NODES = { 0, 1, 63, 64, 8191, 8192 }
local GC_MAPS = { 0, 1, 15, 16, 31, 32, 1023, 1024 }
local CALLS = { "none", "call", "fallback" }
local CALL_SITES = { 0, 5, (1 << 20) - 5, (1 << 20) - 4 }

local function pick(list, limit)
  local value = list[math.random(#list)]
  return limit and value > limit and math.random(0, limit) or value
end

local function bytes_for(entry)
  local function fits(offset, il, gc_map, node)
    return entry.offset < 1 << offset
      and (tonumber(entry.il_offset) or -1) + 4 < 1 << il
      and (entry.gc_map or 0) < 1 << gc_map
      and entry.node < 1 << node
  end
  return (entry.call == "none" and fits(13, 12, 5, 0) or fits(10, 7, 4, 6)) and 4 or fits(18, 16, 10, 13) and 8 or 16
end

-- GC map N has a slot for each bit of N.
local function slots_of(gc_map)
  local slots = {}
  for bit = 0, 10 do
    local slot = { base = "stack", offset = (bit - 5) * (1 << 24), interior = bit % 2 == 0, pinned = bit % 3 == 0 }
    slots[#slots + 1] = gc_map >> bit & 1 == 1 and slot or nil
  end
  return slots
end

---@return table model its `entries` in order of adding, `nodes`, `builder` and `add`
local function new_model(node_count, gc_map_count, call_sites)
  local model = { builder = native.builder "m0", entries = {}, nodes = {} }
  function model.add(offset, il_offset, node, gc_map, call)
    local entry = { offset = offset, il_offset = il_offset, node = node, call = call, method = "m" .. node }
    entry.gc_map, entry.live = gc_map > 0 and gc_map or nil, gc_map > 0 and slots_of(gc_map) or nil
    model.builder:add(entry)
    entry.live, model.entries[#model.entries + 1] = nil, entry
  end
  for node = 1, node_count do
    local parent, il_offset = node == node_count and node - 1 or math.random(0, node - 1), pick(call_sites)
    model.nodes[node] = { parent = parent, il_offset = il_offset, method = "m" .. node }
    assert(model.builder:inline(parent, il_offset, "m" .. node) == node)
  end
  for gc_map = 1, gc_map_count do
    model.add(0, 0, 0, gc_map, "none")
  end
  return model
end

local function same_entry(expected, found)
  for _, key in ipairs { "offset", "il_offset", "node", "call", "gc_map", "method" } do
    if (expected or {})[key] ~= (found or {})[key] then
      assert.same(expected, found)
    end
  end
end

local function check_offset(model, map, sorted, offset)
  local expected
  for _, entry in ipairs(sorted) do
    expected = entry.offset <= offset and entry or expected
  end
  local exact = expected and expected.offset == offset and expected or nil
  expected = offset < map.code_size and expected or nil
  same_entry(expected, (map:find(offset)))
  same_entry(exact, (map:find_exact(offset)))
  assert.same(exact and exact.gc_map and slots_of(exact.gc_map), (map:live_at(offset)))
  local chain = expected and { { method = expected.method, il_offset = expected.il_offset } }
  local node = expected and model.nodes[expected.node]
  while node do
    chain[#chain + 1] = { method = "m" .. node.parent, il_offset = node.il_offset }
    node = model.nodes[node.parent]
  end
  assert.same(chain, (map:chain_at(offset)))
end

local function check(model, code_size)
  local map, order, sorted, offsets = model.builder:finish(code_size), {}, {}, {}
  for index, entry in ipairs(model.entries) do
    order[entry], sorted[index], offsets[entry.offset] = index, entry, true
  end
  table.sort(sorted, function(left, right)
    return left.offset < right.offset or left.offset == right.offset and order[left] < order[right]
  end)
  local count, bytes = 0, 0
  for entry in map:entries() do
    count, bytes = count + 1, bytes + entry.bytes
    same_entry(sorted[count], entry)
    assert(entry.bytes == bytes_for(sorted[count]), "an entry is not in the smallest size that holds it")
  end
  local sizes = map:sizes()
  assert.same({ #sorted, #sorted, bytes, code_size }, { count, sizes.entries, sizes.entry_bytes, map.code_size })
  assert.equal(bytes, sizes.small.bytes + sizes.medium.bytes + sizes.large.bytes)
  for offset in pairs(offsets) do
    for near = offset - 1, offset + 1 do
      check_offset(model, map, sorted, near)
    end
  end
  for _ = 1, math.min(#model.nodes, 5) do
    local node = pick(model.nodes)
    assert.is_true(map:was_inlined("m" .. node.parent, node.il_offset, node.method))
    assert.is_false(map:was_inlined("m" .. node.parent, node.il_offset + 1, node.method))
  end
end

describe("the packed map equals a plain array", function()
  it("for every combination of the limits", function()
    math.randomseed(1)
    local model = new_model(8192, 1024, CALL_SITES)
    for index = 0, #OFFSETS * #IL_OFFSETS * #NODES * #GC_MAPS * #CALLS - 1 do
      local values, rest = {}, index
      for field, list in ipairs { OFFSETS, IL_OFFSETS, NODES, GC_MAPS, CALLS } do
        values[field], rest = list[rest % #list + 1], rest // #list
      end
      model.add(table.unpack(values))
    end
    check(model, LARGEST)
  end)

  it("on both sides of the limits of its header and its tree", function()
    math.randomseed(2)
    for _, count in ipairs { 1023, 1024 } do
      for _, code_size in ipairs { 65535, 65536 } do
        check(new_model(0, 0), code_size)
        local model = new_model(0, 0)
        for index = 1, count do
          model.add(index // 100, index, 0, 0, "none")
        end
        check(model, code_size)
      end
    end
    for _, tree in ipairs { { 4096, 5 }, { 4097, 5 }, { 3, (1 << 20) - 5 }, { 3, (1 << 20) - 4 } } do
      local model = new_model(tree[1], 0, { tree[2] })
      model.add(0, 0, tree[1], 0, "none")
      check(model, 1)
    end
  end)

  local first, last = (os.getenv "SEEDS" or "1-3"):match "^(%d+)%-?(%d*)$"
  for seed = tonumber(first), tonumber(last) or tonumber(first) do
    it("for random mixes of sizes, from seed " .. seed, function()
      math.randomseed(seed)
      for _ = 1, 20 do
        local nodes, gc_maps, code_size = pick { 0, 3, 70 }, pick { 0, 17, 40 }, pick(OFFSETS) + 1
        local model = new_model(nodes, gc_maps, CALL_SITES)
        for _ = 1, math.random(0, 25) do
          local offset = math.max(0, pick(OFFSETS, code_size) - math.random(0, 2))
          model.add(offset, pick(IL_OFFSETS), pick(NODES, nodes), pick(GC_MAPS, gc_maps), pick(CALLS))
        end
        check(model, code_size)
      end
    end)
  end
end)
