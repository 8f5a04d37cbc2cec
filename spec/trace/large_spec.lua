local large = require "trace.large"
local pgo = require "pgolua"

describe("A large trace", function()
  local path, methods

  local function open(file, jobs)
    return pgo.profile.open(file, { jobs = jobs, warn = function() end })
  end

  lazy_setup(function()
    path, methods = large.save()
  end)

  it("gives each method the name that it has in its module, also after a trip through MIBC", function()
    local profile = open(path, 3)
    local again = require("pgolua.core").read_profile("a.mibc", profile:to_mibc "a.mibc", 3)
    local wrong = {}
    for _, each in ipairs { profile, again } do
      assert.equal(#methods, #each)
      for entry in each:entries() do
        if entry.order > 1 and entry.name ~= tostring(methods[entry.order]) then
          wrong[#wrong + 1] = entry.name
        end
      end
    end
    assert.same({}, wrong)
  end)

  it("adds up the samples of every batch, and knows the types of an instantiation", function()
    local profile = open(path, 3)
    assert.equal(large.SAMPLES, profile:find("System.Collections.Generic.List<System.Guid>::Clear()").weight)
    local callees = profile:find(methods[large.DEPTH]).callees
    assert.same(
      { 1, tostring(methods[large.DEPTH - 1]), large.SAMPLES },
      { #callees, callees[1].name, callees[1].weight }
    )
  end)

  it("gives the same bytes on one thread as on several", function()
    assert.is_true(open(path, 1):to_mibc("a.mibc", nil, nil, 1) == open(path, 3):to_mibc("a.mibc", nil, nil, 3))
  end)

  for _, events in ipairs { { 15, 72 }, { 72, 15 } } do
    it(("names the first of two damaged events, when that is event %d"):format(events[1]), function()
      local damaged = large.save(function(trace, id)
        if events[id] then
          trace:event("runtime", events[id], "\1")
        end
      end)
      assert.error_matches(function()
        open(damaged, 3)
      end, ("event %d of .* is malformed"):format(events[1]))
    end)
  end
end)
