local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"

describe("msbuild/pgolua.targets #unsanitized", function()
  local project

  setup(function()
    project = files.copy("spec/fixtures/apps/hello", files.temp_folder())
    local import = ('<Project><Import Project="%s" /></Project>'):format(files.absolute "msbuild/pgolua.targets")
    files.write(project .. "/Directory.Build.targets", import)
  end)

  local function publish(...)
    local folder = files.temp_folder()
    local flags = { "--use-current-runtime", "--self-contained", "--disable-build-servers", "-p:NuGetAudit=false" }
    local trimmed = { "-p:PublishTrimmed=true", "-p:PgoluaPath=" .. cli.binary }
    local env = { NUGET_PACKAGES = files.absolute "build/nuget" }
    return process.run({ "dotnet", "publish", project, "-o", folder, flags, trimmed, ... }, { env = env }), folder
  end

  it("makes PublishTrimmed use pgolua, with ReadyToRun and single-file after it", function()
    local result, folder = publish("-p:PublishReadyToRun=true", "-p:PublishSingleFile=true")
    process.check(result)
    assert.is_true(files.exists(files.list(project .. "/obj/Release/net10.0", "%-")[1] .. "/linked/.pgolua-files"))
    assert.equal("Hello, World!\n", process.output { folder .. "/hello" })
    assert.is_true(files.size(folder .. "/hello") < 25e6)
  end)

  it("fails the build with pgolua's own error", function()
    local result = publish "-p:PgoluaArguments=--frobnicate"
    assert.not_equal(0, result.code)
    assert.matches("error IL1015: there is no option '--frobnicate'", result.stdout, 1, true)
  end)
end)
