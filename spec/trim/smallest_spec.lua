local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"
local process = require "support.process"
local programs = require "trim.programs"

local KEYS = "System.Resources.UseSystemResourceKeys"

describe("rules/smallest.lua", function()
  it("leaves out the native libraries that nothing kept can load, and lists each cost", function()
    local source = "System.Console.WriteLine(System.Security.Cryptography.SHA256.HashData(new byte[1])[0]);"
    local application = programs.make_self_contained(fixtures.writable(csharp.compile { source = source }))
    local folder = files.temp_folder()
    local printed = process.check(cli.run({ "smallest", application, "-o", folder }, { cwd = folder })).stdout
    assert.equal("110\n", dotnet.run(folder .. "/app.dll"))
    assert.is_true(files.exists(folder .. "/libSystem.Security.Cryptography.Native.OpenSsl.so"))
    for _, name in ipairs { "libSystem.Net.Security.Native.so", "libmscordbi.so", "libclrgc.so" } do
      assert.is_false(files.exists(folder .. "/" .. name), name)
      assert.matches(name .. ", [%d,]+ bytes: %a", printed)
    end
    assert.matches(KEYS .. "=true: the framework's exceptions", printed)
    assert.is_true(programs.switches(folder .. "/app.dll")[KEYS])
  end)

  it("yields to the application's own switches and garbage collector", function()
    local own = { [KEYS] = false, ["System.GC.Name"] = "libclrgc.so" }
    local application = programs.make_self_contained(programs.build "Garden", own)
    local output = programs.trim(application, "--rules", "rules/smallest.lua")
    assert.is_false(programs.switches(output)[KEYS])
    assert.is_true(files.exists(files.dirname(output) .. "/libclrgc.so"))
    assert.equal("dug\nripple\nsurveyed\n", dotnet.run(output))
  end)
end)
