-- Publishing is slow, so there is one project, and each spec starts from what the last one left.
local Feed = require "packages.feed"
local dotnet = require "support.dotnet"
local files = require "support.files"
local manual = require "support.manual"
local process = require "support.process"

local PAGE = "docs/msbuild.md"
local SELF_CONTAINED = { "-p:RuntimeIdentifier=" .. Feed.PLATFORM, "-p:SelfContained=true" }
local DROP_IN, TRIM, ANSWER = "-p:PublishTrimmed=true", "-p:PgoluaTrim=true", "-p:PgoluaAssume=no-plugins"
local AS_BUILT = "debug, nobody, verbose, reflected, from a file\n"
local BY_RULES = "release, Acme, quiet, reflected, from a file\n"

local LIBRARY = [[
<package><metadata>
  <id>Acme</id><version>1.0.0</version><authors>Acme</authors><description>Brings rules.</description>
</metadata></package>]]

local function rule(method, value)
  return ('return require("pgolua.rules").returns("Settings::%s()", %q)'):format(method, value)
end

describe("The package Pgolua.MSBuild #unsanitized", function()
  local feed, project, output, program

  local function publish(...)
    local flags = { "--disable-build-servers", "-p:NuGetAudit=false", "-p:RunAnalyzers=false" }
    return feed:run(project, { "dotnet", "publish", "-p:PublishDir=bin/out/", flags, ... })
  end

  ---Publishes what is built, in an MSBuild that `dotnet` did not prepare, as Visual Studio's is not.
  local function republish(...)
    local msbuild = { "env", "-u", "DOTNET_HOST_PATH", "dotnet", dotnet.sdk .. "/MSBuild.dll", "-nodeReuse:false" }
    local settings = "-p:Configuration=Release;NoBuild=true;PublishDir=bin/out/;DOTNET_HOST_PATH="
    return feed:run(project, { msbuild, "-v:m", "-t:Publish", settings, SELF_CONTAINED, ... })
  end

  local function printed()
    return process.output { output .. "/app" }
  end

  local function contents()
    return process.output({ "sh", "-c", "find . -type f -exec cksum {} + | sort" }, { cwd = output })
  end

  local function count(text, part)
    return select(2, text:gsub(part:gsub("%p", "%%%0"), ""))
  end

  lazy_setup(function()
    feed = Feed.new()
    local library = feed.home .. "/acme"
    files.write(library .. "/buildTransitive/Acme.props", manual.example(PAGE, "<Project>"))
    files.write(library .. "/buildTransitive/library.lua", rule("Vendor", "Acme"))
    process.check(
      feed:run(library, { "dotnet", "pack", files.write(library .. "/Acme.nuspec", LIBRARY), "-o", feed.dist })
    )

    project = files.copy("spec/fixtures/apps/packaged", feed.home .. "/my app")
    output = project .. "/bin/out"
    files.write(project .. "/release.lua", rule("Edition", "release"))
    local source = '<configuration><packageSources><add key="dist" value="dist" /></packageSources></configuration>'
    files.write(feed.home .. "/nuget.config", source)
    local template = '<ItemGroup>%s<PackageReference Include="Acme" Version="1.0.0" /></ItemGroup>%s</Project>'
    local additions = template:format(manual.example(PAGE, "<PackageReference"), manual.example(PAGE, "<ItemGroup>"))
    files.write(project .. "/app.csproj", (files.read(project .. "/app.csproj"):gsub("</Project>", additions)))
    program = ("%s/nuget/pgolua.msbuild/%s/programs/%s/pgolua"):format(
      feed.home,
      require("pgolua").version,
      Feed.PLATFORM
    )
  end)

  it(
    "gives a framework-dependent single file the default trim, with the project's, a package's and stock rules",
    function()
      local result = process.check(
        publish(TRIM, ANSWER, "--use-current-runtime", "--no-self-contained", "-p:PublishSingleFile=true")
      )
      assert.not_matches("warning", result.stdout)
      assert.equal(BY_RULES, printed())
      assert.is_false(files.exists(output .. "/app.dll"))
      assert.is_nil(files.read(output .. "/app"):find "NeverCalled")
      files.remove(output)
    end
  )

  it("makes PublishTrimmed use pgolua, from a read-only cache in which it may not run", function()
    process.output { "chmod", "-R", "a-wx,a+X", feed.home .. "/nuget/pgolua.msbuild" }
    assert.matches("Trimming with", process.check(publish(SELF_CONTAINED, DROP_IN)).stdout)
    assert.equal(BY_RULES:gsub("reflected", "lost"), printed())
    assert.equal("444\n", process.output { "stat", "--format=%a", program })
  end)

  it("does so without DOTNET_HOST_PATH", function()
    files.write(project .. "/release.lua", rule("Edition", "edited"))
    -- On Linux, ILLink's own tasks need the variable. The SDK goes by the property.
    process.check(publish(SELF_CONTAINED, DROP_IN, "--no-build", "-p:DOTNET_HOST_PATH="))
    assert.matches("^edited, Acme", printed())
    files.write(project .. "/release.lua", rule("Edition", "release"))
  end)

  it("shows an open question as a message, and prefers PgoluaTrim to PublishTrimmed", function()
    local result = process.check(publish(SELF_CONTAINED, DROP_IN, TRIM))
    local shown = result.stdout:gsub("\n  ", "\n"):gsub("[%d,]+ bytes", "N bytes")
    assert.matches(manual.example(PAGE, "Everything"):gsub("[%d,]+ bytes", "N bytes"), shown, 1, true)
    assert.not_matches("warning", result.stdout)
    assert.equal(BY_RULES, printed())
    assert.is_true(files.exists(output .. "/System.Net.Http.dll"))
  end)

  it("trims the framework once that is answered, and keeps its native code", function()
    process.check(republish(TRIM, ANSWER))
    assert.equal(BY_RULES, printed())
    assert.is_false(files.exists(output .. "/System.Net.Http.dll"))
    assert.is_nil(files.read(output .. "/app.deps.json"):find "System.Net.Http.dll")
    assert.same({}, files.list(output, "^%.pgolua"))
    local corelib <close> = require("pgolua").open(output .. "/System.Private.CoreLib.dll")
    assert.is_true(corelib.is_ready_to_run)
  end)

  it("leaves the publish folder as it was when the trim fails", function()
    local before = contents()
    files.write(project .. "/release.lua", rule("Edit", "release"))
    local result = republish(TRIM)
    assert.not_equal(0, result.code)
    assert.matches('error PGOLUA3: pgolua: release.lua: no method matches "Settings::Edit()"', result.stdout, 1, true)
    assert.equal(before, contents())
  end)

  it("publishes untrimmed on a platform with no program, says so once, and leaves no trimmed file", function()
    local result = process.check(republish(TRIM, "-p:_PgoluaPlatform=osx-arm64"))
    assert.equal(
      1,
      count(result.stdout, "PGOLUA1: Pgolua.MSBuild has no program for osx-arm64. This publish is not trimmed.")
    )
    assert.equal(AS_BUILT, printed())
    local built = ("%s/bin/Release/net10.0/%s"):format(project, Feed.PLATFORM)
    process.output { "diff", "--recursive", "--brief", built, output }
  end)
end)
