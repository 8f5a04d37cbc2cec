-- Input that is unusual but runs, and so must be taken whole.
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local holds_literal = require("support.expectations").holds_literal
local il = require "support.il"
local process = require "support.process"
local shop = require "api.shop"

local function trim(application, flags, options)
  local out = files.temp_folder()
  return out, cli.json({ "trim", application, "-o", out, flags or {} }, options)
end

local function writable(application)
  return files.copy(files.dirname(application), files.temp_folder()) .. "/" .. files.basename(application)
end

describe("An application's folder keeps", function()
  local application, home
  before_each(function()
    application = shop.application()
    home = files.dirname(application)
  end)

  it("a subfolder into which another program was trimmed", function()
    process.check(cli.run { "trim", csharp.compile { source = "return 0;" }, "-o", home .. "/tool" })
    files.write(home .. "/tool/notes.txt", "mine")
    process.output { "diff", "-r", home .. "/tool", trim(application) .. "/tool" }
  end)

  it("no earlier output of its own, and says so", function()
    process.check(cli.run { "trim", application, "-o", home .. "/earlier" })
    local out, report = trim(application)
    assert.is_false(files.exists(out .. "/earlier"))
    assert.matches("earlier: left out, since it is an earlier output", report.warnings[1])
  end)

  for _, stray in ipairs { "shop.old.dll", "a.dll", "shop.exe" } do
    for _, mode in ipairs { "full", "fold" } do
      it(("its PDB and documentation beside an old build named %s, in %s mode"):format(stray, mode), function()
        local flags = { "--mode", mode, "--rewrite-all" }
        files.write(home .. "/shop.xml", "<doc/>")
        local expected = files.read(trim(application, flags) .. "/shop.pdb")
        files.copy(csharp.compile { name = "shop", source = "return 0;" }, home .. "/" .. stray)
        local out = trim(application, flags)
        assert.is_true(expected == files.read(out .. "/shop.pdb") and files.exists(out .. "/shop.xml"))
      end)
    end
  end
end)

describe("An assembly of code named like a satellite", function()
  local source = 'public static class Words { public static string Used() => "USED".ToLower(); '
    .. 'public static string Unused() => "unused"; }'
  local library = csharp.compile { name = "words.resources", library = true, source = source }
  local application = csharp.compile { source = "System.Console.Write(Words.Used());", references = { library } }

  it("is found, and trimmed as any other", function()
    local out, report = trim(application, { "--mode", "full" })
    assert.same({ {}, "used" }, { report.warnings, dotnet.run(out .. "/app.dll") })
    assert.is_false(holds_literal(out .. "/words.resources.dll", "unused"))
  end)
end)

describe("A runtimeconfig is read as the host reads it", function()
  local source = 'System.Console.Write(System.AppContext.TryGetSwitch("A", out var on) ? on : "unset");'
    .. 'System.Console.Write(System.AppContext.TryGetSwitch("B", out on) && on ? " B" : "");'
  local built = csharp.compile { source = source }
  local FRAMEWORK = '"framework": { "name": "Microsoft.NETCore.App", "version": "10.0.0" }'
  local ENVIRONMENT = { DOTNET_SYSTEM_GLOBALIZATION_INVARIANT = "1" }

  local function configured(text)
    local application = writable(built)
    files.write(application:gsub("dll$", "runtimeconfig.json"), text)
    return application
  end

  local function options(members)
    return ('{ "runtimeOptions": { %s, %s } }'):format(FRAMEWORK, members)
  end

  local ON, OFF = '"configProperties": { "A": true }', '"configProperties" /* ": */ : { "A": false }'
  local cases = {
    ["null switches"] = options '"configProperties": null',
    ["null frameworks"] = options('"frameworks": null, ' .. ON),
    ["two blocks of switches"] = options(ON .. ', // "a\n' .. OFF),
    ["a null block before another"] = options('"configProperties": null, ' .. ON),
    ["one switch twice"] = options '"configProperties": { "A": true, "1 \\":": "\\\\", "A": false }',
    ["two blocks of options"] = options(ON):gsub("}$", ', "runtimeOptions": { ' .. OFF .. " } }"),
    ["text after its end"] = options(ON) .. " }",
  }
  for what, text in pairs(cases) do
    it("with " .. what, function()
      local application = configured(text)
      local before = dotnet.run(application, {}, { env = ENVIRONMENT })
      local out, report = trim(application, { "--mode", "fold", "--feature", "B=true" })
      assert.same({ before .. " B", {} }, { dotnet.run(out .. "/app.dll", {}, { env = ENVIRONMENT }), report.warnings })
      local value = require("pgolua.internal.dotnet.runtimeconfig").beside(application).switches.A
      assert.equal(before:lower(), value == nil and "unset" or tostring(value))
    end)
  end

  local variables = {
    { "DOTNET_ROLL_FORWARD", "Major", '"rollForward": "Disable"', runs = true },
    { "DOTNET_ROLL_FORWARD", "LatestPatch", '"rollForward": "Major"', runs = false },
    { "DOTNET_ROLL_FORWARD_ON_NO_CANDIDATE_FX", "2", '"tfm": "netcoreapp1.0"', runs = true },
    { "DOTNET_ROLL_FORWARD_ON_NO_CANDIDATE_FX", "2", '"rollForward": "Minor"', runs = false },
  }
  for _, case in ipairs(variables) do
    it(("with %s=%s and %s"):format(table.unpack(case)), function()
      local application = configured((options(case[3]):gsub("10%.0%.0", "1.0.0")))
      local env = { env = { [case[1]] = case[2], DOTNET_SYSTEM_GLOBALIZATION_INVARIANT = "1" } }
      local is_missing = process.run({ "dotnet", application }, env).stderr:find "must install or update" ~= nil
      local warnings = table.concat(select(2, trim(application, { "--mode", "fold" }, env)).warnings)
      assert.same({ case.runs, case.runs }, { not is_missing, not warnings:find "is not installed" })
    end)
  end
end)

describe("A launcher", function()
  local template = files.read(dotnet.sdk .. "/AppHostTemplate/apphost")
  local PLACEHOLDER = "c3ab8ff13720e8ad9047dd39466b3c8974e592c2fa383d4a3960714caef0c4f2"

  it("is refused with the file to give in its place", function()
    local application = shop.application()
    local launcher = files.dirname(application) .. "/start"
    files.write(launcher, (template:gsub(PLACEHOLDER, ("c64"):pack "shop.dll")))
    for _, words in ipairs { { "trim", "-o", files.temp_folder() }, { "inspect" }, { "report" }, { "perfmap" } } do
      local result = cli.run { words, launcher }
      assert.equal(1, result.code)
      assert.matches(("launcher of one; give %s instead"):format(application), result.stderr, 1, true)
    end
  end)

  it("that holds its application's files says so", function()
    local bundle = template:gsub("\0(\0\0\0\0\0\0\0\x8B\x12\x02\xB9)", "\1%1")
    local words = { "trim", shop.application(), files.temp_file("shop", bundle) }
    assert.matches("a single%-file application", cli.run(words).stderr)
  end)
end)

describe("A body whose branch leaves it, as in some reference assemblies,", function()
  local library = il.assemble {
    source = [[
      .assembly extern System.Runtime {} .assembly stubs {}
      .class public Stubs extends [System.Runtime]System.Object {
        .method public static void Cut() { .emitbyte 0x2B .emitbyte 0x40 }
        .method public static void Whole() { ret }
      }]],
  }

  it("is listed as invalid beside the others", function()
    for _, flags in ipairs { {}, { "--il" }, { "--blocks", "--dead" } } do
      local cut, whole = table.unpack(cli.json({ "inspect", library, flags }).methods)
      assert.matches("a branch leaves the body", cut.invalid_il)
      assert.same({ 1 }, { whole.il_bytes, whole.invalid_il })
    end
    assert.matches("Cut%(%)\n  invalid IL: ", cli.run({ "inspect", library }).stdout)
  end)

  it("is counted apart", function()
    local summary = cli.json { "inspect", library, "--summary" }
    assert.same({ 2, 1, 1 }, { summary.bodies, summary.invalid_bodies, summary.instructions })
  end)
end)

it("A size report counts a data file of any size", function()
  local home = files.dirname(shop.application())
  local before, size = cli.json({ "report", home }).total_bytes, (5 << 30) + 1
  process.output { "truncate", "-s", size, home .. "/model.bin" }
  local report = cli.json { "report", home }
  assert.same({ before + size, size }, { report.total_bytes, report.assemblies[1].other })
end)
