-- Finds the few members of a list that a test needs, by group testing: it leaves out as many of the least likely as
-- give an even chance of passing, and halves a group whose absence fails the test.

local EVEN_CHANCE, MOST_ODDS = 0.5, 0.95
-- Odds that keep proving too high or too low are scaled, so that bad guesses cost few tests.
local AFTER_PASS, AFTER_FIND = 0.6, 1.6

---@class pgolua.Suspect
---@field id integer settles ties
---@field odds number the chance that it is needed; a failed test may raise it

---@param list pgolua.Suspect[]
local function sort_by_odds(list)
  table.sort(list, function(a, b)
    if a.odds ~= b.odds then
      return a.odds < b.odds
    end
    return a.id > b.id
  end)
end

---@generic T
---@param ... T[]
---@return T[]
local function joined(...)
  local all = {}
  for _, list in ipairs { ... } do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

---@generic T
---@param list T[]
---@param count integer
---@return T[] first
---@return T[] rest
local function split(list, count)
  return table.move(list, 1, count, 1, {}), table.move(list, count + 1, #list, 1, {})
end

---@param sorted pgolua.Suspect[]
---@param scale number
---@return integer count at least one
local function even_group(sorted, scale)
  local chance = 1
  for index, suspect in ipairs(sorted) do
    chance = chance * (1 - math.min(suspect.odds * scale, MOST_ODDS))
    if chance < EVEN_CHANCE then
      return math.max(index - 1, 1)
    end
  end
  return #sorted
end

---@param sorted pgolua.Suspect[] at least two
---@return integer count of those that hold half of the odds, which is neither none nor all
local function lower_half(sorted)
  local left = 0
  for _, suspect in ipairs(sorted) do
    left = left + suspect.odds / 2
  end
  for index = 1, #sorted - 1 do
    left = left - sorted[index].odds
    if left < -1e-12 then
      return math.max(index - 1, 1)
    end
  end
  return #sorted - 1
end

local reduce = { joined = joined }

---The test must pass with all of the suspects, and it passes with what is returned.
---@generic T: pgolua.Suspect
---@param suspects T[]
---@param test fun(chosen: T[]): boolean? nil ends the search
---@param on_needed? fun(suspect: T) is called when the last test that failed lacked only that suspect
---@return T[] needed
---@return boolean is_done false if the search was ended, so that some may not be needed
function reduce.run(suspects, test, on_needed)
  local needed, open, scale = {}, joined(suspects), 1
  while open[1] do
    sort_by_odds(open)
    local group
    group, open = split(open, even_group(open, scale))
    local passed = test(joined(needed, open))
    local holds_one = passed == false
    while holds_one and passed ~= nil and group[2] do
      sort_by_odds(group)
      local lower, upper = split(group, lower_half(group))
      passed = test(joined(needed, open, upper))
      if passed then
        group = upper
      elseif passed == false then
        group, open = lower, joined(open, upper)
      end
    end
    if passed == nil then
      return joined(needed, open, group), false
    elseif holds_one then
      needed[#needed + 1], scale = group[1], math.max(1, scale * AFTER_FIND)
      if on_needed then
        on_needed(group[1])
      end
    else
      scale = scale * AFTER_PASS
    end
  end
  return needed, true
end

return reduce
