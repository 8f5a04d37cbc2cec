-- A machine-code map as text for people.
local dump = {}

local MARKERS = { none = "no mapping", prolog = "prolog", epilog = "epilog", unknown = "IL unknown" }
local SIZES = { [4] = "small", [8] = "medium", [16] = "large" }

---@param il_offset pgolua.IlOffset
---@return string
function dump.il(il_offset)
  return MARKERS[il_offset] or ("IL_%04x"):format(il_offset)
end

---@param slots pgolua.Slot[]
local function live_text(slots)
  local words = {}
  for index, slot in ipairs(slots) do
    local place = slot.register and "r" .. slot.register or ("%s%+d"):format(slot.base, slot.offset)
    words[index] = place .. (slot.interior and " interior" or "") .. (slot.pinned and " pinned" or "")
  end
  return "live: " .. (#words > 0 and table.concat(words, ", ") or "nothing")
end

---@param map pgolua.McMap
---@param nodes table[]
---@param entry pgolua.McEntry
---@param is_found boolean whether lookups find this entry, and not a later one at its offset
local function entry_line(map, nodes, entry, is_found)
  local words = { ("  %6X  %-6s  %s"):format(entry.offset, SIZES[entry.bytes], dump.il(entry.il_offset)) }
  local node = nodes[entry.node]
  while node do
    words[#words + 1] = ("of %s, inlined at %s"):format(node.method, dump.il(node.il_offset))
    node = nodes[node.parent]
  end
  words[#words + 1] = (entry.call == "call" or entry.call == "fallback") and entry.call or nil
  words[#words + 1] = entry.gc_map and is_found and live_text(map:live_at(entry.offset) or {}) or nil
  return table.concat(words, "  ")
end

---@param map pgolua.McMap
---@return string
function dump.map(map)
  local lines, unknown, entries = { ("%s: %d bytes of code"):format(map.method, map.code_size) }, {}, {}
  for _, fact in ipairs { "il", "inlining", "calls", "gc" } do
    unknown[#unknown + 1] = not map.records[fact] and fact or nil
  end
  lines[#lines + 1] = #unknown > 0 and "  unknown: " .. table.concat(unknown, ", ") or nil
  for entry in map:entries() do
    entries[#entries + 1] = entry
  end
  local nodes = map:nodes() or {}
  for index, entry in ipairs(entries) do
    local next_entry = entries[index + 1]
    lines[#lines + 1] = entry_line(map, nodes, entry, not next_entry or next_entry.offset > entry.offset)
  end
  for _, span in ipairs(map:spans() or {}) do
    local live = live_text(map:live_at(span.offset) or {})
    lines[#lines + 1] = ("  %6X..%X  interruptible  %s"):format(span.offset, span.offset + span.size, live)
  end
  return table.concat(lines, "\n")
end

return dump
