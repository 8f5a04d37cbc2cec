local cli = require "support.cli"
local files = require "support.files"
local manual = require "support.manual"
local pgo = require "pgolua"
local profiles = require "support.profiles"

local function with(names)
  local profile = pgo.profile.new()
  for _, name in ipairs(names) do
    profile:add(name)
  end
  return profile
end

local function saved(names)
  local path = files.temp_folder() .. "/a.mibc"
  with(names):save(path)
  return path
end

describe("a profile", function()
  it("adds up weights, counts and histograms, with a bit for each scenario", function()
    local data = pgo.profile.open(profiles.mibc())
    local merged = pgo.profile.new():merge(data, { scenario = "a" }):merge(data, { scenario = "b" })
    local sum, main = merged:find "Shop.App::Sum(int)", merged:find "Shop.App::Main()"
    assert.same({ 3, 200, 10000000000, 600 }, { sum.mask, sum.weight, sum.blocks[2].count, main.callees[1].weight })
    local histogram = merged:find "Shop.Box<System.__Canon>::Map<Shop.Price>(System.Func<!0,!!0>)".histograms[1]
    assert.same({ 8, 6 }, { histogram.count, #histogram.samples })
    assert.equal(100, data:find "Shop.App::Sum(int)".weight)
  end)

  it("matches scenarios by name, and lets a run outweigh run-never", function()
    local left, right = with { "A::F()" }, with { "A::F()", "A::G()" }
    left:find "A::F()".mask, left:find "A::F()".flags = left:scenario "a", 9
    right:find "A::G()".mask, right:find "A::F()".mask = right:scenario "b", right:scenario "a"
    left:merge(right)
    assert.same({ 1, 1, 2 }, { left:find "A::F()".mask, left:find "A::F()".flags, left:find "A::G()".mask })
  end)

  it("refuses a 33rd scenario, and stays as it was", function()
    local profile = pgo.profile.new()
    for bit = 0, 31 do
      assert.equal(1 << bit, profile:scenario("s" .. bit))
    end
    assert.error_matches(function()
      profile:merge(with { "A::F()" }, { scenario = "late" })
    end, "at most 32.*'late'")
    assert.same({ 0, 32 }, { #profile, #profile.scenarios })
  end)

  it("knows a method as the same from its name, its handle and a MIBC file", function()
    local module <close> = pgo.open(profiles.shop())
    local sum, profile = module:methods "Shop.App::Sum(int)"(), pgo.profile.open(profiles.mibc())
    assert.equal(profile:find "Shop.App::Sum(int)", profile:add(sum))
    profile:merge(with { "Shop.App::Sum(int)" }, { program = module.program })
    assert.same({ 4, sum.token }, { #profile, profile:find(sum).token })
  end)

  it("gives errors for removed, closed and foreign handles, and for bad values", function()
    local profile = with { "A::F()", "A::G()" }
    local first, second = profile:find "A::F()", profile:find "A::G()"
    assert.error_matches(function()
      first.mask = -1
    end, "a mask must be an integer")
    assert.error_matches(function()
      first.weight = 0 / 0
    end, "finite")
    assert.error_matches(function()
      first.name = "B"
    end, "invalid option 'name'")
    assert.error_matches(function()
      with({}):remove(first)
    end, "another profile")
    assert.error_matches(function()
      profile:merge(profile)
    end, "into itself")
    profile:remove(first)
    assert.error_matches(function()
      return first.mask
    end, "removed entry")
    assert.same(
      { "profile (1 methods)", "entry (removed)", "A::G()" },
      { tostring(profile), tostring(first), tostring(second) }
    )
    profile:close()
    assert.error_matches(function()
      return second.name
    end, "closed profile")
  end)
end)

describe("the profile command", function()
  it("merges scenarios, shows them, and compares by their names", function()
    local one, two, merged = saved { "A::F()" }, saved { "A::F()", "A::G\27()" }, files.temp_folder() .. "/m.mibc"
    cli.json { "profile", "merge", "--scenario", "one=" .. one, "--scenario", "two=" .. two, "-o", merged }
    local shown = cli.json { "profile", "show", merged }
    assert.same(
      { false, { { name = "one", mask = 1 }, { name = "two", mask = 2 } } },
      { shown.partial, shown.scenarios }
    )
    assert.same({ name = "A::F()", mask = 3, flags = 1, weight = 0 }, shown.methods[1])
    local expected = "+ A::G\\x1B()\n~ A::F(): scenarios all -> one,two\n1 added, 0 removed, 1 changed, 0 unchanged\n"
    assert.equal(expected, cli.run({ "profile", "diff", one, merged }).stdout)
  end)

  it("refuses a 33rd scenario, an output that is an input, and bad usage", function()
    local path, scenarios = saved { "A::F()" }, {}
    for index = 1, 33 do
      scenarios[index] = { "--scenario", ("s%d=%s"):format(index, path) }
    end
    for _, case in ipairs {
      { 1, "'s33' would be the 33rd", { "show", scenarios } },
      { 1, "would replace this input", { "convert", path, "-o", path } },
      { 1, "give the assembly", { "convert", path, "-o", path .. ".ibc" } },
      { 2, "must end in", { "convert", path, "-o", "a.txt" } },
      { 2, "NAME=FILE", { "show", "--scenario", path } },
    } do
      local result = cli.run { "profile", case[3] }
      assert.equal(case[1], result.code)
      assert.matches(case[2], result.stderr, 1, true)
    end
  end)

  it("does as its manual says", function()
    local folder = files.temp_folder()
    files.copy(files.dirname(profiles.shop()), folder)
    files.copy(profiles.mibc(), folder .. "/startup.mibc")
    with({ "Shop.Admin::Audit()", "Shop.App::Main()" }):save(folder .. "/admin.mibc")
    assert.is_true(manual.run("docs/profiles.md", folder) >= 6)
    local shown = cli.run({ "profile", "show", folder .. "/shop.mibc" }).stdout
    assert.matches("```text\n" .. shown .. "```", files.read "docs/profiles.md", 1, true)
  end)
end)
