-- The targets without NuGet, as `make install` leaves them: no program lies beside them, and no task is compiled.
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local manual = require "support.manual"
local process = require "support.process"
local projects = require "illink.projects"

describe("An import of pgolua.targets #unsanitized", function()
  local project

  ---@param path string[] the folders on PATH
  local function publish(path, ...)
    local flags = { "--disable-build-servers", "-p:NuGetAudit=false", "-p:RunAnalyzers=false" }
    local env =
      { NUGET_PACKAGES = files.absolute "build/nuget", PATH = table.concat(path, ":"), DOTNET_TieredPGO = "0" }
    local command = { dotnet.root .. "/dotnet", "publish", "-p:PublishDir=bin/out/", flags, ... }
    return process.check(process.run(command, { cwd = project, env = env })).stdout
  end

  lazy_setup(function()
    project = files.copy("spec/fixtures/apps/hello", files.temp_folder() .. "/Zoë's (team)/hello")
    files.copy("msbuild", project .. "/../tools/msbuild")
    local import = manual.example("docs/msbuild.md", "<Import"):gsub("path/to/pgolua", "../tools")
    files.write(project .. "/Directory.Build.targets", "<Project>" .. import .. "</Project>")
  end)

  it("goes on with ILLink for a colleague who has no pgolua, and says so once", function()
    local printed = publish({ files.temp_folder() }, projects.SELF_CONTAINED, "-warnaserror")
    assert.equal(1, select(2, printed:gsub("pgolua is not on PATH. ILLink trims instead.", "")))
    assert.equal("Hello, World!\n", process.output { project .. "/bin/out/hello" })
    assert.is_false(files.exists(project .. "/bin/out/System.Net.Http.dll"))
  end)

  it("takes the first program on PATH, and serves PgoluaTrim with perf maps that fit", function()
    -- In the project, the import comes before the SDK knows the target framework, and before this setting.
    local shared, own = project .. "/Directory.Build.targets", project .. "/hello.csproj"
    files.write(own, (files.read(own):gsub("<PropertyGroup>", files.read(shared):match "<Import.-/>" .. "%0", 1)))
    files.write(shared, "<Project><PropertyGroup><PgoluaTrim>true</PgoluaTrim></PropertyGroup></Project>")
    local folder = files.dirname(files.mkdir(files.temp_folder() .. "/pgolua"))
    local broken = files.dirname(files.temp_file("pgolua", ""))
    local path = { "", folder, files.dirname(cli.binary), broken }
    local symbols = { projects.READY_TO_RUN, "-p:PublishReadyToRunEmitSymbols=true" }
    assert.matches("auto mode", publish(path, projects.SELF_CONTAINED, symbols))
    local application = project .. "/bin/out/hello"
    assert.equal("Hello, World!\n", process.output { application })
    process.check(cli.run { "perfmap", application .. ".dll", "--verify", application .. ".ni.r2rmap" })
  end)
end)
