-- Publishing is slow, so there is one project, and each spec starts from what the last one left.
local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"
local projects = require "illink.projects"

local PROGRAM = [[
var words = "pear apple fig".Split(' ').OrderBy(word => word, StringComparer.Ordinal).ToList();
try { int.Parse(words[0]); }
catch (FormatException) { GC.Collect(); Console.WriteLine(string.Join(",", words)); }
Console.WriteLine(System.Runtime.JitInfo.GetCompiledMethodCount());
]]

local READY_TO_RUN, KEEP, SINGLE_FILE = projects.READY_TO_RUN, "-p:PgoluaNative=keep", "-p:PublishSingleFile=true"
local PROFILE = "-p:PgoluaNative=start up.mibc"
-- The JIT compiles some 40 methods with the framework's code, and over 1,000 without it.
local FEW_METHODS = 150
-- The profile chooses nothing of this assembly.
local COLD = "System.IO.Compression.dll"

describe("PgoluaNative #unsanitized", function()
  local project, output

  local function try(...)
    return projects.publish(project, projects.SELF_CONTAINED, "--no-build", ...)
  end

  local function publish(...)
    assert.not_matches("warning", process.check(try(...)).stdout)
  end

  local function methods_jitted()
    local printed = process.output { output .. "/hello" }
    return tonumber(printed:match "^apple,fig,pear\n(%d+)\n$" or error(printed))
  end

  local function intermediate(path)
    return projects.intermediate(project, path)
  end

  local function is_published_as_linked(name)
    return files.read(output .. "/" .. name) == files.read(intermediate("linked/" .. name))
  end

  local function has_native_code(name)
    local module <close> = require("pgolua").open(output .. "/" .. name)
    return module.is_ready_to_run
  end

  lazy_setup(function()
    project = projects.copy "hello"
    output = project .. "/bin/out"
    files.write(project .. "/Program.cs", PROGRAM)
    -- The build makes the host for a single file only if it is asked for one.
    process.check(projects.publish(project, projects.SELF_CONTAINED, READY_TO_RUN, KEEP, SINGLE_FILE))
  end)

  it("gives a single file whose carried code runs, and whose composite image has only the app", function()
    assert.is_true(methods_jitted() < FEW_METHODS)
    assert.same({ intermediate "R2R/hello.dll", intermediate "R2R/hello.r2r.dll" }, files.list(intermediate "R2R"))
  end)

  it("does so with compression too", function()
    local size = files.size(output .. "/hello")
    publish(READY_TO_RUN, KEEP, SINGLE_FILE, "-p:EnableCompressionInSingleFile=true")
    assert.is_true(files.size(output .. "/hello") < size)
    assert.is_true(methods_jitted() < FEW_METHODS)
  end)

  it("publishes the framework as carried and the app as compiled, each with its perf map", function()
    local symbols = "-p:PublishReadyToRunEmitSymbols=true"
    process.check(projects.publish(project, projects.SELF_CONTAINED, READY_TO_RUN, KEEP, symbols))
    assert.is_true(methods_jitted() < FEW_METHODS)
    assert.is_true(is_published_as_linked "System.Private.CoreLib.dll")
    assert.is_true(has_native_code "hello.dll")
    assert.same({}, files.list(output, "%.r2r%.dll$"))
    for _, name in ipairs { output .. "/hello", output .. "/System.Linq" } do
      process.check(cli.run { "perfmap", name .. ".dll", "--verify", name .. ".ni.r2rmap" })
    end
  end)

  it("writes no assembly again when nothing has changed", function()
    local before = projects.written_at(output, "%.dll$")
    publish(READY_TO_RUN, KEEP)
    assert.is_string(before["hello.dll"])
    assert.same(before, projects.written_at(output, "%.dll$"))
    assert.same({}, files.list(output, "%.r2rmap$"))
  end)

  it("leaves everything to crossgen2 once it is unset", function()
    publish(READY_TO_RUN)
    assert.is_false(is_published_as_linked(COLD))
    assert.is_true(has_native_code(COLD))
    assert.is_true(methods_jitted() < FEW_METHODS)
  end)

  it("leaves IL only where a profile chooses nothing, though crossgen2 compiled that last time", function()
    local built = files.list(project .. "/bin/Release/net10.0", "%-")[1] .. "/hello"
    process.check(
      cli.run { "profile", "record", "--scenario", "start", "-o", project .. "/start up.mibc", "--", built }
    )
    publish(READY_TO_RUN, PROFILE)
    assert.is_false(has_native_code(COLD))
    assert.is_true(has_native_code "hello.dll")
    assert.is_true(methods_jitted() < FEW_METHODS)
  end)

  it("needs no PublishReadyToRun", function()
    publish(KEEP)
    assert.is_false(has_native_code "hello.dll")
    assert.is_true(methods_jitted() < FEW_METHODS)
  end)

  it("carries nothing when it is none", function()
    publish "-p:PgoluaNative=none"
    assert.is_false(has_native_code "System.Private.CoreLib.dll")
    assert.is_true(methods_jitted() > FEW_METHODS)
  end)

  it("has crossgen2 compile nothing together when the app is all that is left, and is excluded", function()
    local items = '<ItemGroup><PublishReadyToRunCompositeExclusions Include="hello.dll" /></ItemGroup>'
    files.write(project .. "/Directory.Build.props", "<Project>" .. items .. "</Project>")
    publish(READY_TO_RUN, KEEP, "-p:PublishReadyToRunComposite=true")
    assert.same({}, files.list(output, "%.r2r%.dll$"))
    assert.is_true(has_native_code "hello.dll")
  end)

  it("refuses a version bubble, and a profile that is missing", function()
    local bubble = try(READY_TO_RUN, KEEP, "-p:PublishReadyToRunCrossgen2ExtraArgs=--inputbubble")
    assert.not_equal(0, bubble.code)
    assert.matches("error : PgoluaNative .* version bubble", bubble.stdout)
    local missing = try "-p:PgoluaNative=true"
    assert.not_equal(0, missing.code)
    assert.matches("error : PgoluaNative takes keep, none or the path of a profile", missing.stdout)
  end)
end)
