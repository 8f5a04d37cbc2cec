local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local frameworks = require "pgolua.internal.dotnet.frameworks"
local holds_literal = require("support.expectations").holds_literal
local process = require "support.process"
local shop = require "api.shop"

local function tree(folder)
  return process.output(
    { "sh", "-c", "find . | sort; find . -type f | sort | xargs -r -d '\n' sha256sum" },
    { cwd = folder }
  )
end

local function quiet()
  return shop.rules 'rules.returns("Shop.Log::get_IsVerbose()", false)'
end

describe("An application's folder", function()
  local application, home
  before_each(function()
    application = shop.application()
    home = files.dirname(application)
  end)

  local function trim_into(folder)
    return cli.run { "trim", application, "-o", folder, quiet() }
  end

  it("is copied whole, with native files, subfolders and permissions, and is not changed", function()
    local extras = { "shop.deps.json", "native.dll", "runtimes/linux-x64/native/libx.so", "plugins/broken.dll" }
    for _, name in ipairs(extras) do
      files.write(home .. "/" .. name, name == "plugins/broken.dll" and "MZ" or name)
    end
    files.mkdir(home .. "/logs")
    process.output { "chmod", "+x", home .. "/native.dll" }
    local before, out = tree(home), files.dirname((shop.trim(quiet(), application)))
    for _, name in ipairs(extras) do
      assert.equal(files.read(home .. "/" .. name), files.read(out .. "/" .. name))
    end
    process.output { "test", cli.is_windows and "-f" or "-x", out .. "/native.dll", "-a", "-d", out .. "/logs" }
    assert.equal(before, tree(home))
  end)

  it("is refused if an assembly in it is damaged", function()
    files.write(home .. "/cut.dll", files.read(application):sub(1, 700))
    assert.matches("cut.dll: .*truncated", shop.refusal({}, application))
  end)

  it("goes to trimmed/ by default, which is then no part of it", function()
    process.check(cli.run({ "trim", "shop.dll" }, { cwd = home }))
    local first = tree(home .. "/trimmed")
    process.check(cli.run({ "trim", "shop.dll" }, { cwd = home }))
    assert.equal(first, tree(home .. "/trimmed"))
    assert.is_false(files.exists(files.dirname((shop.trim({}, application))) .. "/trimmed"))
  end)

  it("may hold a second application, whose runtimeconfig counts though it is not named", function()
    files.copy(files.dirname(csharp.compile { name = "tool", source = "System.Console.Write(1);" }), home)
    local out = files.temp_folder()
    process.check(cli.run { "trim", application, "-o", out, "--feature", "Shop.Fast=false" })
    assert.matches('"Shop.Fast": false', files.read(out .. "/tool.runtimeconfig.json"), 1, true)

    local config = home .. "/tool.runtimeconfig.json"
    files.write(config, (files.read(config):gsub("Microsoft.NETCore.App", "Absent.App")))
    assert.matches("Absent.App [%d.]+ is not installed", process.check(trim_into(out)).stderr)
  end)

  it("is never its own output", function()
    local before = tree(home)
    local result = trim_into(home .. "/.")
    assert.matches("would replace this input", result.stderr)
    assert.same({ 1, before }, { result.code, tree(home) })
  end)

  it("loses in a second run only the files that the first wrote and nobody changed", function()
    local out = files.temp_folder()
    for _, name in ipairs { "old.txt", "edited.txt" } do
      files.write(home .. "/" .. name, "first")
    end
    process.check(trim_into(out))
    os.remove(home .. "/old.txt")
    os.remove(home .. "/edited.txt")
    files.write(out .. "/edited.txt", "now the user's")
    files.write(out .. "/notes.txt", "mine")
    process.check(trim_into(out))
    assert.same({ out .. "/edited.txt", out .. "/notes.txt" }, files.list(out, "%.txt$"))
  end)

  it("leaves an earlier output as it was when a run fails half-way", function()
    local out = files.temp_folder()
    process.check(cli.run { "trim", application, "-o", out })
    files.write(home .. "/data/new.txt", "")
    files.write(home .. "/zzz", "a file")
    files.mkdir(out .. "/zzz")
    local before = tree(out)
    assert.matches("zzz: a folder is in the way", trim_into(out).stderr)
    assert.equal(before, tree(out))
  end)

  it("is trimmed with a warning when its framework is not installed", function()
    local config = home .. "/shop.runtimeconfig.json"
    files.write(config, (files.read(config):gsub("10%.0%.0", "99.0.0")))
    assert.matches("Microsoft.NETCore.App 99.0.0 is not installed", select(2, shop.trim({}, application)).warnings[1])
  end)

  it("finds its framework through DOTNET_ROOT", function()
    local arguments = { "trim", application, "-o", files.temp_folder() }
    assert.matches("not installed", cli.run(arguments, { env = { PATH = "/nowhere", DOTNET_ROOT = "" } }).stderr)
    assert.equal("", cli.run(arguments, { env = { PATH = "/nowhere", DOTNET_ROOT = dotnet.root } }).stderr)
  end)

  it("gives no constants from an assembly that has a version for each platform", function()
    local source = "public static class Port { public static bool IsSupported => false; }"
    local library = csharp.compile { name = "port", library = true, source = source }
    local client =
      csharp.compile { source = 'if (Port.IsSupported) System.Console.Write("open");', references = { library } }
    local folder = files.copy(files.dirname(client), files.temp_folder())
    assert.is_false(holds_literal(cli.fold(folder .. "/app.dll"), "open"))
    files.copy(library, folder .. "/runtimes/unix/lib/net10.0/port.dll")
    assert.is_true(holds_literal(cli.fold(folder .. "/app.dll"), "open"))
  end)
end)

describe("Several inputs", function()
  it("are written side by side", function()
    local out = files.dirname((cli.fold { shop.application(), shop.shapes() }))
    assert.same({ out .. "/shapes.dll", out .. "/shop.dll" }, files.list(out, "%.dll$"))
  end)

  it("are refused when two would get one name", function()
    assert.matches("would both be written as shop.dll", shop.refusal { shop.application() })
  end)
end)

describe("The framework's version", function()
  local INSTALLED = { "8.0.1", "8.0.11", "8.2.0", "8.2.3", "9.0.0-rc.1", "10.0.2", "notes" }
  local cases = {
    { "8.0.0", nil, "8.0.11" },
    { "8.1.0", nil, "8.2.3" },
    { "8.1.0", "LatestPatch", nil },
    { "8.0.0", "LatestMinor", "8.2.3" },
    { "7.0.0", nil, nil },
    { "7.0.0", "Major", "8.0.11" },
    { "8.3.0", "Major", "10.0.2" },
    { "9.0.0-preview.1", nil, "9.0.0-rc.1" },
    { "8.0.0", "LatestMajor", "10.0.2" },
    { "8.0.1", "Disable", "8.0.1" },
  }
  for _, case in ipairs(cases) do
    it(("rolls from %s under %s to %s"):format(case[1], case[2] or "the default policy", case[3] or "none"), function()
      assert.equal(case[3], (frameworks.choose({ name = "", version = case[1], roll_forward = case[2] }, INSTALLED)))
    end)
  end
end)
