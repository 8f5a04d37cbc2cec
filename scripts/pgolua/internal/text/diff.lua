-- The difference between two lists of lines, by Myers's search for the shortest edit script.
local diff = {}

-- The search remembers the square of this many positions. Past it, the lists are shown as wholly different.
local MOST_EDITS = 1500

---@alias pgolua.DiffStep {sign: " "|"-"|"+", index: integer} an index into the new list for "+", else into the old

---Whether the furthest path on a diagonal comes from the one above it, by an insertion.
---@param previous table<integer, integer>
---@param diagonal integer
---@return boolean
local function inserts(previous, diagonal)
  return (previous[diagonal - 1] or -1) < (previous[diagonal + 1] or -1)
end

---For each count of edits, how far into the old list each diagonal gets.
---@param old string[]
---@param new string[]
---@return table<integer, integer>[]? rounds from 0
local function search(old, new)
  local rounds = { [-1] = { [1] = 0 } }
  for edits = 0, MOST_EDITS do
    local previous, reached = rounds[edits - 1], {}
    rounds[edits] = reached
    for diagonal = -edits, edits, 2 do
      local x = inserts(previous, diagonal) and previous[diagonal + 1] or previous[diagonal - 1] + 1
      while x < #old and old[x + 1] == new[x - diagonal + 1] do
        x = x + 1
      end
      reached[diagonal] = x
      if x == #old and x - diagonal == #new then
        return rounds
      end
    end
  end
end

---The steps that turn one list into the other.
---@param old string[]
---@param new string[]
---@return pgolua.DiffStep[]
function diff.steps(old, new)
  local rounds, backwards, x, y = search(old, new), {}, #old, #new
  for edits = rounds and #rounds or 0, 1, -1 do
    local previous, diagonal = assert(rounds)[edits - 1], x - y
    local is_insertion = inserts(previous, diagonal)
    while x > (is_insertion and previous[diagonal + 1] or previous[diagonal - 1] + 1) do
      backwards[#backwards + 1], x, y = { sign = " ", index = x }, x - 1, y - 1
    end
    backwards[#backwards + 1] = is_insertion and { sign = "+", index = y } or { sign = "-", index = x }
    x, y = is_insertion and x or x - 1, is_insertion and y - 1 or y
  end
  local steps = {}
  for index = 1, x do
    steps[index] = { sign = rounds and " " or "-", index = index }
  end
  for index = 1, rounds and 0 or y do
    steps[#steps + 1] = { sign = "+", index = index }
  end
  for index = #backwards, 1, -1 do
    steps[#steps + 1] = backwards[index]
  end
  return steps
end

---The lines that differ, each after its sign, and some around them. "..." stands for those left out.
---@param old string[]
---@param new string[]
---@param key_of fun(line: string): string what of a line is compared
---@param context integer
---@return string[] lines none if nothing differs
function diff.lines(old, new, key_of, context)
  local keys = { {}, {} }
  for side, list in ipairs { old, new } do
    for index, line in ipairs(list) do
      keys[side][index] = key_of(line)
    end
  end
  local steps, is_shown, lines = diff.steps(keys[1], keys[2]), {}, {}
  for place, step in ipairs(steps) do
    for near = place - context, step.sign ~= " " and place + context or -math.huge do
      is_shown[near] = true
    end
  end
  for place, step in ipairs(next(is_shown) and steps or {}) do
    if is_shown[place] then
      lines[#lines + 1] = ("%s %s"):format(step.sign, (step.sign == "+" and new or old)[step.index])
    elseif place == 1 or is_shown[place - 1] then
      lines[#lines + 1] = "  ..."
    end
  end
  return lines
end

return diff
