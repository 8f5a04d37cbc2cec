local cli = require "support.cli"
local files = require "support.files"
local pgo = require "pgolua"
local policy = require "pgolua.policy"
local testing = require "pgolua.testing"

local MAIN, TOTAL, AUDIT = "Shop.App::Main()", "Shop.Cart::Total()", "Shop.Admin::Audit()"

local function shop()
  return testing.profile {
    [MAIN] = { "startup", "admin", weight = 2.5 },
    [TOTAL] = { "startup", weight = 150 },
    [AUDIT] = { "admin", weight = 40 },
  }
end

local function saying(verdict)
  return policy.define(function()
    return verdict
  end)
end

describe("A policy", function()
  it("lifts hot methods past crossgen2's threshold in their order, and only once", function()
    local once = testing.apply(saying "hot", shop())
    for _, profile in ipairs { once, testing.apply(saying "hot", once) } do
      assert.same(
        { 129.5, 167, 277 },
        { profile:find(MAIN).weight, profile:find(AUDIT).weight, profile:find(TOTAL).weight }
      )
    end
  end)

  it("takes the weight from a cold method, removes a dropped one, and rewrites what a table names", function()
    assert.equal(0, testing.apply(saying "cold", shop()):find(TOTAL).weight)
    assert.equal(0, #testing.apply(saying "drop", shop()))
    assert.rewrites(saying { mask = 4, flags = 5 }, shop(), TOTAL, { mask = 4, flags = 5, weight = 150 })
    assert.rewrites(saying(false), shop(), TOTAL, { mask = 2, flags = 1, weight = 150 })
  end)
end)

describe("An assertion about a policy", function()
  local function failure(assertion, ...)
    local passed, problem = pcall(assertion, ...)
    assert.is_false(passed)
    return tostring(problem)
  end

  it("says what was expected, what the entry had, and what the policy did", function()
    assert.matches(
      'Expected the policy drops "Shop.App::Main%(%)".\nIt had mask 0x3 %(admin, startup%), flags 0x1, weight 2.5.\n'
        .. 'The policy at %S+policy_spec.lua:%d+ said "cold".',
      failure(assert.drops, saying "cold", shop(), MAIN)
    )
    assert.matches('said "drop"', failure(assert.keeps, saying "drop", shop(), MAIN))
    assert.matches("left it as it was", failure(assert.marks_hot, saying(nil), shop(), MAIN))
    assert.matches('said "hot"', failure(assert.marks_cold, saying "hot", shop(), MAIN))
    assert.matches(
      "weight 3.*made that .* weight 4",
      failure(assert.rewrites, saying { weight = 4 }, shop(), MAIN, { weight = 3 })
    )
  end)

  it("does not take a mistyped method for a dropped one", function()
    assert.matches(
      'did you mean "Shop.App::Main()"',
      failure(assert.drops, saying "drop", shop(), "Shop.App::Main"),
      1,
      true
    )
  end)
end)

describe("profile --policy", function()
  local folder = files.temp_folder()
  shop():save(folder .. "/shop.mibc")

  local function run(...)
    return cli.run({ "profile", "show", "shop.mibc", ... }, { cwd = folder })
  end

  local function names(...)
    local list = {}
    for index, method in ipairs(cli.json({ "profile", "show", "shop.mibc", ... }, { cwd = folder }).methods) do
      list[index] = method.name
    end
    table.sort(list)
    return list
  end

  it("finds a stock policy by its name or path, with parameters, from any folder", function()
    for _, name in ipairs { "startup", "rules/startup.lua", "rules/policies/startup.lua", "Any-Of: startup ," } do
      assert.same({ MAIN, TOTAL }, names("--policy", name))
    end
    assert.same({ AUDIT, MAIN }, names("--policy", "startup:admin"))
    assert.same({ MAIN }, names("--policy", "startup", "--policy", "startup:admin"))
    assert.matches("policy common: 1 hot, 2 dropped\n", run("--policy", "common").stdout)
  end)

  it("names every stock policy when it finds none, and lists none as a command", function()
    local complaint, commands = run("--policy", "nothing").stderr, cli.run({ "--help" }).stdout
    for _, path in ipairs(files.list("rules/policies", "%.lua$")) do
      assert.matches(path:match "([%w_]+)%.lua$", complaint)
    end
    assert.not_matches("policies", commands)
  end)

  it("reads a file with a byte-order mark and CRLF, and writes what is left", function()
    files.write(
      folder .. "/own.lua",
      '\xEF\xBB\xBFreturn require("pgolua.policy").define(function(entry, scenario)\r\n'
        .. 'return entry.mask == scenario.admin and "drop"\r\nend)\r\n'
    )
    cli.json({ "profile", "convert", "shop.mibc", "--policy", "own.lua", "-o", "own.mibc" }, { cwd = folder })
    local written = pgo.profile.open(folder .. "/own.mibc")
    assert.same({ 2 }, { #written, written:find(AUDIT) })
  end)

  it("gives the file and line of a mistake, and writes nothing", function()
    local function defining(body)
      return 'local policy = require "pgolua.policy"\nreturn policy.define(function(entry, scenario)\n'
        .. body
        .. "\nend)"
    end
    for _, case in ipairs {
      {
        defining "return scenario.stratup",
        'bad.lua:3: the profile has no scenario "stratup"; did you mean "startup"?',
      },
      { defining "return scenario.x", 'bad.lua:3: the profile has no scenario "x"; it has "admin", "startup"' },
      { defining 'return "warm"', 'bad.lua:2: the policy must return "hot", "cold", "drop", nil, or a table' },
      { defining "return { wieght = 1 }", "bad.lua:2: a table may hold only mask, flags and weight (for Shop." },
      { defining "return { weight = -1 }", "bad.lua:2: a weight must be a finite number" },
      { defining "entry.mask = -1", "bad.lua:3: a mask must be an integer" },
      { defining "return entry.maks & 1", "bad.lua:3: attempt to perform bitwise operation on a nil value" },
      { defining "return (", "bad.lua:4: unexpected symbol" },
      { "return function() end", "bad.lua: a policy's file must return policy.define(...), not a function" },
      { 'return require("pgolua.policy").define "hot"', "policy.define takes a function" },
    } do
      files.write(folder .. "/bad.lua", case[1])
      local result = cli.run(
        { "profile", "merge", "shop.mibc", "--policy", "bad.lua", "-o", "bad.mibc" },
        { cwd = folder }
      )
      assert.equal(1, result.code)
      assert.matches("^pgolua: bad.lua:", result.stderr)
      assert.matches(case[2], result.stderr, 1, true)
      assert.is_falsy(files.exists(folder .. "/bad.mibc"))
    end
  end)
end)
