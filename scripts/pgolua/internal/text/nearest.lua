-- The names that come nearest to a mistyped one, by the pairs of letters that they share.
local nearest = {}

local MOST, LEAST_LIKENESS, SPREAD = 3, 0.3, 0.1

---@param text string
---@return table<string, true> pairs
---@return integer count
local function letter_pairs(text)
  text = "\0" .. text:lower() .. "\0"
  local set, count = {}, 0
  for index = 1, #text - 1 do
    local pair = text:sub(index, index + 1)
    count = count + (set[pair] and 0 or 1)
    set[pair] = true
  end
  return set, count
end

---At most three candidates, the nearest first.
---@generic T
---@param wanted string
---@param candidates T[]
---@param name_of? fun(candidate: T): string
---@return T[]
function nearest.choose(wanted, candidates, name_of)
  local wanted_pairs, wanted_count = letter_pairs(wanted)
  local ranked = {}
  for index, candidate in ipairs(candidates) do
    local set, count = letter_pairs((name_of or tostring)(candidate))
    local shared = 0
    for pair in pairs(wanted_pairs) do
      shared = shared + (set[pair] and 1 or 0)
    end
    local likeness = 2 * shared / (count + wanted_count)
    ranked[#ranked + 1] = likeness >= LEAST_LIKENESS and { index = index, likeness = likeness } or nil
  end
  table.sort(ranked, function(a, b)
    return a.likeness > b.likeness or (a.likeness == b.likeness and a.index < b.index)
  end)
  local chosen = {}
  for place = 1, math.min(MOST, #ranked) do
    chosen[place] = ranked[place].likeness >= ranked[1].likeness - SPREAD and candidates[ranked[place].index] or nil
  end
  return chosen
end

---The end of a message; empty when there are no names.
---@param names string[]
---@return string
function nearest.hint(names)
  return #names == 0 and "" or ('; did you mean "%s"?'):format(table.concat(names, '" or "'))
end

return nearest
