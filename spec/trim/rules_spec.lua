local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local holds_literal = require("support.expectations").holds_literal
local shop = require "api.shop"

local function run_with(rules)
  local output, summary = shop.trim(shop.rules(rules))
  return dotnet.run(output), summary, output
end

describe("Lua rules", function()
  it("give each type its value", function()
    local printed = run_with [[
      rules.returns("Shop.Build::Channel()", "Preview"),
      rules.returns("Shop.Build::Bias()", -128),
      rules.returns("Shop.Build::Serial()", "18446744073709551615"),
      rules.returns("Shop.Build::Grade()", "é"),
      rules.returns("Shop.Build::Ratio()", 2),
      rules.returns("Shop.Build::Name()", rules.null),
    ]]
    assert.matches("^Preview %-128 18446744073709551615 é 2 null\n", printed)
  end)

  it("are credited in the summary with what they removed", function()
    local _, summary, output = run_with 'rules.returns("Shop.Log::get_IsVerbose()", false)'
    assert.is_false(holds_literal(output, "verbose"))
    local cause = summary.causes[1]
    assert.same({ "rule", "returns Shop.Log::get_IsVerbose()", 2 }, { cause.kind, cause.name, cause.methods_changed })
    assert.matches("release.lua:3$", cause.where)
    assert.is_true(cause.blocks_removed > 0)
    assert.equal(files.size(output), summary.files[1].bytes_after)
  end)

  it("may be nested, conditional and optional; and the first for a member stands", function()
    local printed = run_with [[
      false and rules.field("Shop.Limits::MaxRetries", 1), nil,
      { rules.field("Shop.Limits::*", 2), rules.field("Shop.Limits::MaxRetries", 3) },
      rules.optional(rules.noop "Shop.Absent::*"), rules.optional(rules.feature("Absent", true)),
    ]]
    assert.matches("retries 2\n", printed)
  end)

  it("can speak for a method of the framework, whose callers then fold", function()
    local printed = run_with 'rules.returns("System.Environment::GetEnvironmentVariable(string)", "set")'
    assert.not_matches("verbose", printed)
  end)
end)

describe("A function rule", function()
  it("sees constant arguments as Lua values", function()
    local printed = run_with [[
      rules.returns("Shop.Flags::Quota", function(call)
        local paid, tier, seats, region = table.unpack(call.args)
        assert(paid == true and tier == "é" and seats == 4000000000 and region == rules.null and #call.args == 4)
        return call.method.name == "Quota" and -1
      end)]]
    assert.matches("unlimited", printed)
  end)

  it("leaves a call alone, and reports it, when it reads an argument that is not constant", function()
    for _, body in ipairs { 'return call.args[1] ~= "other"', 'return call.args[1]:sub(1, 3) == "new"' } do
      local printed, summary = run_with(('rules.returns("Shop.Flags::IsOn", function(call) %s end)'):format(body))
      assert.matches("new checkout", printed)
      assert.not_matches("by machine", printed)
      assert.equal(1, #summary.calls_left)
      assert.equal("Shop.Program::Main(string[])", summary.calls_left[1].method)
    end
  end)

  it("leaves a virtual call alone, and reports it", function()
    local application = csharp.compile {
      source = [[Gate gate = args.Length > 5 ? new Gate() : new OpenGate();
        System.Console.WriteLine(gate.Lets("all"));
        class Gate { public virtual bool Lets(string who) => who.Length > 9; }
        class OpenGate : Gate { public override bool Lets(string who) => who.Length > 0; }]],
    }
    local output = files.temp_folder()
    local rules = files.temp_file(
      "gate.lua",
      'return { require("pgolua.rules").returns("Gate::Lets", function() return false end) }'
    )
    local result = cli.run { "trim", application, "--mode", "fold", "--rules", rules, "-o", output }
    assert.matches("Calls that rules left:\n  Program::[^\n]*: the call may reach an override", result.stdout)
    assert.equal("True\n", dotnet.run(output .. "/app.dll"))
  end)

  it("may answer for an argument that is not constant, if it does not read it", function()
    local printed = run_with 'rules.returns("Shop.Flags::IsOn", function(call) return not call.known[1] end)'
    assert.matches("by machine", printed)
    assert.not_matches("new checkout", printed)
  end)
end)

describe("A bad rule is refused with its file and line:", function()
  -- stylua: ignore
  local cases = {
    ['rules.returns("Shop.Log::IsVerbose()", false)'] = 'did you mean "Shop.Log::get_IsVerbose()"?',
    ['rules.field("Shop.Limit::MaxRetries", 3)'] = 'did you mean "Shop.Limits::MaxRetries"?',
    ['rules.feature("Shop.Telemetry.IsSuported", false)'] = 'did you mean "Shop.Telemetry.IsSupported"',
    ['rules.returns("Shop.Build::Channel()", "Previw")'] = 'did you mean "Preview"?',
    ['rules.returns("Shop.Build::Bias()", 128)'] = "from -128 to 127",
    ['rules.returns("Shop.Build::Bias()", 1.5)'] = "whole number",
    ['rules.returns("Shop.Build::Serial()", -1)'] = "from 0 to 18446744073709551615",
    ['rules.returns("Shop.Build::Grade()", "ab")'] = "one UTF-16 character",
    ['rules.returns("Shop.Build::Ratio()", 1e39)'] = "too large",
    ['rules.returns("Shop.Build::Name()", "\\xFF")'] = "UTF-8",
    ['rules.returns("Shop.Build::Name()", nil)'] = "rules.null",
    ['rules.returns("Shop.Build::Uptime()", 0)'] = "no constant has that type",
    ['rules.returns("Shop.Log::get_IsVerbose()", 0)'] = "true or false",
    ['rules.returns("Shop.Flags::IsOn", function() return 1 end)'] = "true or false",
    ['rules.returns("Shop.Flags::IsOn", function() error "no luck" end)'] = "no luck",
    ['rules.returns("Shop.Diagnostics::DumpCart", print)'] = "no constant has its type, void",
    ['rules.field("Shop.Limits::Most", 3)'] = "Shop.Limits::Most: ",
    ['rules.feature("Shop.Telemetry.IsSupported", "false")'] = "true or false",
    ['rules.noop "Shop.Log"'] = "names no member",
    ['rules.noop "Shop.Log::("'] = "is not a selector",
    ['rules.retruns("Shop.Log::get_IsVerbose()", false)'] = "there is no rules.retruns",
  }
  for rule, expected in pairs(cases) do
    it(rule, function()
      local message = shop.refusal(shop.rules(rule))
      assert.matches("release.lua:3: ", message, 1, true)
      assert.matches(expected, message, 1, true)
    end)
  end

  it("a file with no line to blame, by its name alone", function()
    assert.matches(
      "none.lua: a rule file must return a list",
      shop.refusal { "--rules", files.temp_file("none.lua", "") }
    )
    local alone = files.temp_file("alone.lua", 'return require("pgolua.rules").noop "Absent::M"')
    assert.matches("alone.lua: no method matches", shop.refusal { "--rules", alone })
    assert.matches("absent.lua", shop.refusal { "--rules", "absent.lua" })
  end)
end)

describe("A feature switch", function()
  local NAME = "Shop.Telemetry.IsSupported"

  it("folds from the runtimeconfig, which is reported and left as it was", function()
    local application = shop.application()
    dotnet.write_runtimeconfig(application, { [NAME] = false })
    local output, result = cli.fold(application)
    assert.is_false(holds_literal(output, "telemetry"))
    assert.matches(
      "Switches folded in[^\n]*\n  Shop.Telemetry.IsSupported=false %(.*shop.runtimeconfig.json%)",
      result.stdout
    )
    local config = "/shop.runtimeconfig.json"
    assert.equal(files.read(files.dirname(application) .. config), files.read(files.dirname(output) .. config))
  end)

  it("stays unfolded when nothing sets it", function()
    assert.is_true(holds_literal(shop.trim(), "telemetry"))
  end)

  it("comes from --feature before a rule, and from a rule before the runtimeconfig", function()
    local application, rule = shop.application(), shop.rules(("rules.feature(%q, true)"):format(NAME))
    dotnet.write_runtimeconfig(application, { [NAME] = false })
    assert.matches("telemetry", dotnet.run((shop.trim(rule, application))))
    assert.not_matches("telemetry", dotnet.run((shop.trim({ rule, "--feature", NAME .. "=False" }, application))))
  end)

  it("is written into the output's runtimeconfig, which keeps the rest", function()
    local application = shop.application()
    local config = application:gsub("dll$", "runtimeconfig.json")
    files.write(
      config,
      '\u{FEFF}//\r\n{"runtimeOptions":{"framework":{"name":"Microsoft.NETCore.App","version":"10.0.0"}},"a":[]}'
    )
    local output = shop.trim({ "--feature", NAME .. "=false" }, application)
    local written = files.read((output:gsub("dll$", "runtimeconfig.json"))):gsub("%s", "")
    assert.matches('"version":"10.0.0"},"configProperties":{"' .. NAME .. '":false}},"a":[]}', written, 1, true)
  end)

  it("of the framework may be set by a rule, though nothing that ships defines it", function()
    local _, summary =
      shop.trim(shop.rules 'rules.feature("System.Diagnostics.Tracing.EventSource.IsSupported", false)')
    assert.same({ false, false }, { summary.switches[1].value, summary.switches[1].folded })
  end)
end)
