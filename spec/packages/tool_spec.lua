local Feed = require "packages.feed"
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local process = require "support.process"
local shop = require "api.shop"

describe("The .NET tool #unsanitized", function()
  local feed, tool, program

  local function shell(line, env)
    return process.run({ "bash", "-c", line, tool }, { env = env, timeout = 30 })
  end

  lazy_setup(function()
    feed = Feed.new()
    local install = { "dotnet", "tool", "install", "pgolua" }
    process.check(feed:run(feed.home, { install, "--source", "dist", "--tool-path", "tools" }))
    tool = feed.home .. "/tools/pgolua"
    program = process.output({ "find", feed.home .. "/tools", "-path", "*/programs/*/pgolua" }):match "[^\n]+"
  end)

  it("has the program's version, and its notices", function()
    assert.is_true(files.exists(("%s/pgolua.%s.nupkg"):format(feed.dist, require("pgolua").version)))
    assert.equal(cli.run({ "--version" }).stdout, process.output { tool, "--version" })
    assert.is_true(files.exists(files.dirname(program) .. "/NOTICES.txt"))
  end)

  it("trims", function()
    files.copy(files.dirname(shop.application()), feed.home .. "/app")
    process.check(feed:run(feed.home, { tool, "trim", "app/shop.dll" }))
    assert.equal(dotnet.run(feed.home .. "/app/shop.dll"), dotnet.run(feed.home .. "/trimmed/shop.dll"))
    assert.is_true(files.size(feed.home .. "/trimmed/shop.dll") < files.size(feed.home .. "/app/shop.dll"))
  end)

  it("passes on arguments byte for byte, the three streams and the exit code", function()
    local words = { "", 'a "b\\', "$HOME *", "Zoë", "\xff", "" }
    local code = "io.write(table.concat({ ... }, '|')) io.stderr:write(io.read 'a') os.exit(7)"
    local result = process.run({ tool, "-e", code, words }, { stdin = files.temp_file("input", "in\0put") })
    assert.same({ table.concat(words, "|"), "in\0put", 7 }, { result.stdout, result.stderr, result.code })
    assert.equal(2, process.run({ tool }).code)
  end)

  it("ends by Ctrl-C and by a closed pipe, and leaves no temporary file", function()
    local env = { TMPDIR = files.mkdir(files.dirname(feed.home) .. "/tmp") }
    local interrupted = [[exec "$0" -e "io.popen('kill -INT $$') while true do end"]]
    assert.equal(130, shell(interrupted, env).code)
    local piped = shell([["$0" -e "while true do print(1) end" | head -1; echo "${PIPESTATUS[0]}"]], env)
    assert.same({ "1\n141\n", "" }, { piped.stdout, piped.stderr })
    assert.same({}, files.list(env.TMPDIR))
  end)

  it("runs a program that was unpacked without the right to run, and leaves it so", function()
    process.output { "chmod", "444", program }
    assert.equal("ran\n", process.output { tool, "-e", "print 'ran'" })
    assert.equal("444\n", process.output { "stat", "--format=%a", program })
  end)

  it("says when it has no program for the platform", function()
    assert(os.rename(files.dirname(program), files.dirname(files.dirname(program)) .. "/win-x64"))
    local result = process.run { tool, "--version" }
    local expected = ("pgolua: this package has no program for %s, only for win-x64\n"):format(Feed.PLATFORM)
    assert.same({ 126, expected }, { result.code, result.stderr })
  end)
end)
