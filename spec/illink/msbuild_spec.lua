-- Publishing is slow, so each group publishes one project, and each of its specs starts from what the last one left.
local chromium = require "support.chromium"
local files = require "support.files"
local manual = require "support.manual"
local process = require "support.process"
local projects = require "illink.projects"

local SELF_CONTAINED, READY_TO_RUN = projects.SELF_CONTAINED, projects.READY_TO_RUN
local publish, intermediate = projects.publish, projects.intermediate

---When each ReadyToRun image was written, by its name.
local function compiled_at(project)
  local times = projects.written_at(intermediate(project, "R2R"), "%.dll$")
  assert.is_string(times["System.Console.dll"])
  return times
end

describe("With ReadyToRun and single-file, msbuild/pgolua.targets #unsanitized", function()
  local FLAGS = { SELF_CONTAINED, READY_TO_RUN, "-p:PublishSingleFile=true" }
  local project

  lazy_setup(function()
    project = projects.copy "hello"
    process.check(publish(project, FLAGS))
  end)

  it("makes PublishTrimmed use pgolua", function()
    assert.is_true(files.exists(intermediate(project, "linked/.pgolua-files")))
    assert.equal("Hello, World!\n", process.output { project .. "/bin/out/hello" })
    assert.is_true(files.size(project .. "/bin/out/hello") < 25e6)
  end)

  it("trims again when nothing has changed, but compiles nothing again", function()
    local before = compiled_at(project)
    assert.matches("Trimming with", process.check(publish(project, FLAGS, "--no-build")).stdout)
    assert.same(before, compiled_at(project))
  end)

  it("fails the build with pgolua's own error", function()
    local result = publish(project, FLAGS, "--no-build", "-p:PgoluaArguments=--frobnicate")
    assert.not_equal(0, result.code)
    assert.matches("error IL1015: there is no option '--frobnicate'", result.stdout, 1, true)
  end)
end)

describe("In a web project, msbuild/pgolua.targets #unsanitized", function()
  local project, output

  local function assert_follows_rules()
    assert.equal("by the rules\n", process.output { output .. "/site" })
    assert.is_false(files.exists(output .. "/System.Runtime.Numerics.dll"))
    assert.not_matches("Numerics.dll", files.read(output .. "/site.deps.json"), 1, true)
  end

  lazy_setup(function()
    project = projects.copy "site"
    output = project .. "/bin/out"
    files.write(project .. "/rules/wire.lua", manual.example("docs/reflection-rules.md", "-- wire.lua"))
    process.check(publish(project, SELF_CONTAINED))
  end)

  it("applies the files of PgoluaRules", assert_follows_rules)

  it("keeps what the manual's rule on a serializer's calls asks for", function()
    assert.equal("Number=7, Buyer=Ada\n", process.output { output .. "/site", "order" })
  end)

  it("leaves the SDK able to compress static files", function()
    assert.is_true(files.size(output .. "/wwwroot/site.css.br") > 0)
  end)

  it("leaves nothing of its own to a publish with UsePgolua=false", function()
    process.check(publish(project, SELF_CONTAINED, "--no-build", "-p:UsePgolua=false"))
    assert.equal("as built\n1180591620717411303424\n", process.output { output .. "/site" })
  end)

  it("publishes nothing of ILLink's after that", function()
    process.check(publish(project, SELF_CONTAINED, READY_TO_RUN, "--no-build"))
    assert_follows_rules()
  end)

  it("follows an edited rule, and compiles only the assembly that it changes", function()
    local before, rules = compiled_at(project), project .. "/rules/greeting.lua"
    files.write(rules, (files.read(rules):gsub("by the rules", "by new rules")))
    process.check(publish(project, SELF_CONTAINED, READY_TO_RUN, "--no-build"))
    assert.equal("by new rules\n", process.output { output .. "/site" })
    assert.equal(before["System.Console.dll"], compiled_at(project)["System.Console.dll"])
  end)

  it("compiles the others too if they may hold code of that one", function()
    local before, inlining = compiled_at(project), "-p:PublishReadyToRunCrossgen2ExtraArgs=--opt-cross-module:site"
    process.check(publish(project, SELF_CONTAINED, READY_TO_RUN, "--no-build", inlining))
    assert.not_equal(before["System.Console.dll"], compiled_at(project)["System.Console.dll"])
  end)
end)

describe("A Blazor WebAssembly app that pgolua trims #unsanitized", function()
  it("runs in Chromium", function()
    local project = projects.copy "blazor"
    local result = process.check(publish(project, "-p:CompressionEnabled=false"))
    assert.matches("Trimming with", result.stdout)
    assert.equal(
      "Emma, 1815\nPersuasion, 1817\nBorrowed PERSUASION",
      chromium.visit_site(project .. "/bin/out/wwwroot")
    )
  end)
end)
