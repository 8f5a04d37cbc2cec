-- trim --dry-run, and what it shares with `inspect --rules`.
local cli = require "support.cli"
local diff = require "pgolua.internal.text.diff"
local files = require "support.files"
local process = require "support.process"
local shop = require "api.shop"

local RULES = {
  'rules.returns("Shop.Log::get_IsVerbose()", false)',
  'rules.feature("Shop.Telemetry.IsSupported", false)',
  [[rules.body("Shop.Build::Name", 'ldstr "' .. ("long"):rep(500) .. '"; ret')]],
  'rules.redirect("System.Console::WriteLine(string)", "System.Console::Write(string)")',
  'rules.keep("Shop.Diagnostics")',
  "rules.remove_symbols()",
}

local function rules_without(place)
  local list = { table.unpack(RULES) }
  list[place or #list + 1] = "false"
  return shop.rules(table.concat(list, ",\n"))
end

describe("--dry-run", function()
  local application
  lazy_setup(function()
    application = shop.application()
  end)

  for _, mode in ipairs { "auto", "fold", "full" } do
    it(("writes nothing, and gives the bytes that real %s trims differ by"):format(mode), function()
      local output = files.temp_folder() .. "/out"
      local report = cli.json { "trim", application, "--mode", mode, "-o", output, "--dry-run", rules_without() }
      assert.is_false(files.exists(output))
      local function real_size(place)
        return select(2, shop.trim({ "--mode", mode, rules_without(place) }, application)).bytes_after
      end
      assert.same({ true, real_size(), #RULES }, { report.dry_run, report.bytes_after, #report.rules })
      for place, rule in ipairs(report.rules) do
        assert.equal(real_size(place) - report.bytes_after, rule.bytes_saved, rule.name)
      end
      assert.is_true(report.rules[3].bytes_saved < 0 and report.rules[6].bytes_saved > 0)
    end)
  end

  it("lists each rule's matches and changes", function()
    local report = cli.json { "trim", application, "--dry-run", rules_without() }
    assert.same({ "Shop.Log::get_IsVerbose()" }, report.rules[1].matches)
    assert.same({ "Shop.Build::Name()" }, report.rules[3].matches)
    assert.same({ "Shop.Telemetry::get_IsSupported()" }, report.rules[2].matches)
    assert.same({ "shop.pdb" }, report.rules[6].matches)
    for place = 1, 4 do
      assert.is_true(report.rules[place].methods_changed > 0, report.rules[place].name)
    end
    assert.is_nil(report.diffs)
  end)

  it("shows the IL before and after, as the written program has it", function()
    local flags = { "--mode", "full", rules_without() }
    local by_name = {}
    for _, entry in ipairs(cli.json({ "trim", application, "--dry-run", "--diff", flags }).diffs) do
      by_name[entry.method] = entry
    end
    for side, path in pairs { before = application, after = (shop.trim(flags, application)) } do
      local listed = process.check(cli.run { "inspect", path, "--il", "--method", "Shop.Program::Main" }).stdout
      assert.equal(
        listed:gsub("\n *", "\n"):match "\n(.*)\n",
        table.concat(by_name["Shop.Program::Main(string[])"][side], "\n")
      )
    end
    local printed = process.check(cli.run { "trim", application, "--dry-run", "--diff", flags }).stdout
    assert.matches('\n%- IL_%x+: ldstr "verbose"', printed)
    assert.matches("\n%+ IL_%x+: call System.Console::Write%(string%)", printed)
    assert.matches(
      'Shop.Build::Name%(%), which is then removed:\n  changed by body .-\n%- IL_0000: ldstr "shop"',
      printed
    )
    assert.matches(
      "body Shop.Build::Name [^\n]*: costs [%d,]+ bytes; 1 method changed\n    Shop.Build::Name%(%)",
      printed
    )
  end)

  it("shows no line that only moved", function()
    local report = cli.json {
      "trim",
      application,
      "--dry-run",
      "--diff",
      "--mode",
      "fold",
      "--feature",
      "Shop.Telemetry.IsSupported=false",
    }
    local main = report.diffs[#report.diffs]
    assert.matches('%- IL_%x+: ldstr "telemetry"', table.concat(main.diff, "\n"))
    assert.not_matches("%+ IL", table.concat(main.diff, "\n"))
  end)

  it("is needed for --diff", function()
    assert.equal(2, cli.run({ "trim", application, "--diff" }).code)
  end)

  it("has its edits shown by inspect --rules", function()
    local printed = process.check(cli.run { "inspect", application, "--blocks", rules_without() }).stdout
    assert.matches("Shop.Build::Name%(%)\n  changed by body Shop.Build::Name %([^\n]*release.lua:5%)", printed)
    assert.matches("Shop.Diagnostics::DumpCart%(%)\n  changed by redirect System.Console::WriteLine", printed)
  end)
end)

describe("A diff", function()
  local function longest_common(old, new)
    local above = {}
    for _, line in ipairs(old) do
      local row = { [0] = 0 }
      for index, other in ipairs(new) do
        row[index] = line == other and (above[index - 1] or 0) + 1 or math.max(row[index - 1], above[index] or 0)
      end
      above = row
    end
    return above[#new] or 0
  end

  local function common_lines(old, new)
    local sides, common = { ["-"] = {}, ["+"] = {} }, 0
    for _, step in ipairs(diff.steps(old, new)) do
      for sign, side in pairs(sides) do
        side[#side + 1] = (step.sign == " " or step.sign == sign) and (step.sign == "+" and new or old)[step.index]
          or nil
      end
      common = common + (step.sign == " " and 1 or 0)
    end
    assert.same({ ["-"] = old, ["+"] = new }, sides)
    return common
  end

  local function random_lines(count, lowest, highest)
    local lines = {}
    for index = 1, count do
      lines[index] = tostring(math.random(lowest, highest))
    end
    return lines
  end

  it("holds both sides, and as many common lines as there are", function()
    math.randomseed(1)
    for _ = 1, 500 do
      local old, new = random_lines(math.random(0, 12), 1, 3), random_lines(math.random(0, 12), 1, 3)
      assert.equal(longest_common(old, new), common_lines(old, new))
    end
  end)

  it("holds both sides when they are too far apart to search", function()
    assert.equal(0, common_lines(random_lines(900, 1, 9), random_lines(900, 10, 19)))
  end)
end)
