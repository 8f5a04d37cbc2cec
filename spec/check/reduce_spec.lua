local reduce = require "pgolua.check.reduce"

local function suspects(count, odds)
  local list = {}
  for id = 1, count do
    list[id] = { id = id, odds = odds(id) }
  end
  return list
end

local function ids_of(list)
  local ids = {}
  for _, suspect in ipairs(list) do
    ids[suspect.id] = true
  end
  return ids
end

---Searches for some ids, and gives what was found and the count of tests.
local function search(list, wanted, most_tests)
  local tests = 0
  local found, is_done = reduce.run(list, function(chosen)
    tests = tests + 1
    local has, passes = ids_of(chosen), true
    for id in pairs(wanted) do
      passes = passes and has[id] == true
    end
    if tests <= (most_tests or math.huge) then
      return passes
    end
  end)
  return ids_of(found), tests, is_done
end

describe("The search of check", function()
  it("finds just what is needed, whatever the odds say", function()
    for seed = 1, 200 do
      math.randomseed(seed)
      local count, wanted = math.random(1, 60), {}
      for _ = 1, math.random(0, 6) do
        wanted[math.random(count)] = true
      end
      local list = suspects(count, function()
        return 10 ^ (-4 * math.random())
      end)
      assert.same(wanted, (search(list, wanted)), "seed " .. seed)
    end
  end)

  it("takes few tests when the odds are right, and not many when they are wrong", function()
    local wanted = { [5] = true, [700] = true, [1999] = true }
    local function tests_with(odds)
      return (select(2, search(suspects(2000, odds), wanted)))
    end
    assert.is_true(tests_with(function(id)
      return wanted[id] and 0.8 or 0.0001
    end) <= 5)
    for _, odds in ipairs { 0.00001, 0.8 } do
      assert.is_true(tests_with(function()
        return odds
      end) <= 90)
    end
  end)

  it("still holds all that is needed when it is ended", function()
    for most_tests = 0, 8 do
      local list = suspects(100, function()
        return 0.02
      end)
      local found, _, is_done = search(list, { [3] = true, [60] = true }, most_tests)
      assert.same({ true, true, false }, { found[3], found[60], is_done })
    end
  end)
end)
