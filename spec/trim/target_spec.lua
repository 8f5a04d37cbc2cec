local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local programs = require "trim.programs"

local has_literal = programs.has_literal

describe("--target", function()
  for _, configuration in ipairs { "Debug", "Release" } do
    it("folds every form of platform check in a " .. configuration .. " build, which runs as before", function()
      local application = programs.build("Platform", { configuration = configuration })
      for _, mode in ipairs { "fold", "full" } do
        local output = programs.trim(application, "--mode", mode, "--target", "linux-x64")
        assert.same({ false, false }, { has_literal(output, "windows:"), has_literal(output, "narrow") })
        assert.equal(dotnet.run(application), dotnet.run(output))
      end
    end)
  end

  it("answers for the platform that it names, not the one that it runs on", function()
    local output = programs.trim(programs.build "Platform", "--target", "win-x86")
    local printed = "windows: is\nwindows: name\nwindows: struct\nwindows: argument\nwindows: separator\n"
    assert.equal(printed .. "either\nnarrow\nFREEBSD\n", dotnet.run(output))
  end)

  it("is needed: without it, no platform check folds", function()
    local output = programs.trim(programs.build "Platform")
    for _, form in ipairs { "is", "version", "name", "struct", "argument", "separator" } do
      assert.is_true(has_literal(output, "windows: " .. form), form)
    end
  end)

  it("folds IsOSPlatform in a self-contained application, and refuses another platform than its own", function()
    local application = programs.make_self_contained(programs.build "Platform")
    local output = programs.trim(application, "--target", "linux")
    assert.is_false(has_literal(output, "windows: struct"))
    assert.equal("linux: local\neither\nFREEBSD\n", dotnet.run(output))
    local result = cli.run { "trim", application, "-o", files.temp_folder(), "--target", "osx-arm64" }
    assert.equal(1, result.code)
    assert.matches("published for linux%-x64, not osx%-arm64", result.stderr)
  end)

  it("refuses an identifier that it does not know", function()
    local result = cli.run { "trim", "app.dll", "--target", "plan9-x64" }
    assert.equal(2, result.code)
    assert.matches("not 'plan9%-x64'", result.stderr)
  end)
end)
