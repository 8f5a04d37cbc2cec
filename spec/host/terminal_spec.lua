local Terminal = require "host.terminal"
local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"
local shop = require "api.shop"

local ERASE = "\r\27[K"

describe("Progress", function()
  it("shows on a terminal while a command works, and is erased before anything is printed", function()
    local release = files.temp_folder() .. "/release"
    local rules = ("repeat os.execute 'sleep 0.02' until io.open(%q) print 'loaded' return {}"):format(release)
    local arguments = { shop.application(), "-o", files.temp_folder(), "--rules", files.temp_file("slow.lua", rules) }
    local terminal <close> = Terminal.start { cli.binary, "trim", arguments, "--mode", "fold" }
    terminal:expect(ERASE .. "pgolua: working (")
    files.write(release, "")
    terminal:expect(" s)" .. ERASE .. "loaded\n")
    assert.equal(0, terminal:finish())
    assert.not_matches(" s%)[^\r]", terminal:text())
    assert.not_matches(" s%)$", terminal:text())
  end)

  it("never shows in a file, or on a terminal that cannot erase it #unsanitized", function()
    local slow = { "-e", "require('pgolua.core').progress 'waiting' os.execute 'sleep 0.7' print 'done'" }
    local dumb <close> = Terminal.start({ cli.binary, slow }, { "TERM=dumb" })
    local result = cli.run(slow, { env = { TERM = "xterm" } })
    dumb:finish()
    assert.same({ "done\n", "", "done\n" }, { result.stdout, result.stderr, dumb:text() })
  end)
end)

describe("Colour", function()
  it("marks errors, warnings and headings on a terminal, unless NO_COLOR is set", function()
    local application = shop.application()
    process.output { "mkfifo", files.dirname(application) .. "/pipe" }
    local trim = { "trim", application, "-o", files.temp_folder(), "--mode", "fold", "--rewrite-all" }
    local text = Terminal.run { cli.binary, trim }
    assert.matches("pgolua: \27[1;33mwarning:\27[0m ", text, 1, true)
    assert.matches("\n\27[1mFiles:\27[0m\n", text, 1, true)
    assert.matches("\27[1;31mpgolua:\27[0m absent.dll", Terminal.run { cli.binary, "inspect", "absent.dll" }, 1, true)
    assert.not_matches("\27%[[%d;]+m", Terminal.run({ cli.binary, trim }, { "NO_COLOR=1" }))
    assert.not_matches("\27%[[%d;]+m", Terminal.run { cli.binary, trim, "--format", "json" }:match "{.*")
    local piped = cli.run(trim, { env = { TERM = "xterm" } })
    assert.not_matches("\27", piped.stdout .. piped.stderr)
  end)
end)

describe("Standard output", function()
  it("spells the control characters of a name on a terminal, and keeps them elsewhere", function()
    local renamed, count = files.read(shop.shapes()):gsub("%z%.ctor%z", "\0\27[2Jr\0")
    local inspect = { "inspect", files.temp_file("Shapes.dll", renamed) }
    assert.equal(1, count)
    assert.matches("::'\\x1B[2Jr'(", Terminal.run { cli.binary, inspect }, 1, true)
    assert.matches("::'\27[2Jr'(", cli.run(inspect).stdout, 1, true)
  end)

  it("may be closed early, which is quiet and leaves no temporary folder", function()
    local temporary = files.temp_folder()
    local endless =
      "local scratch = require('pgolua.internal.files.scratch').new() while true do print(scratch.path) end"
    for _, inherited in ipairs { "--default-signal=PIPE", "--ignore-signal=PIPE" } do
      local command = { "bash", "-c", '"$@" | head -1; exit ${PIPESTATUS[0]}', "-", "env", inherited, cli.binary, "-e" }
      local result = process.run({ command, endless }, { env = { TMPDIR = temporary } })
      assert.same({ 128 + 13, "", {} }, { result.code, result.stderr, files.list(temporary) })
      assert.matches(temporary, result.stdout, 1, true)
    end
  end)

  it("is an error when it is full", function()
    for _, arguments in ipairs { { "--version" }, { "inspect", shop.shapes() } } do
      local result = process.run { "sh", "-c", '"$@" >/dev/full', "-", cli.binary, arguments }
      assert.same({ 1, "pgolua: cannot write to standard output\n" }, { result.code, result.stderr })
    end
  end)

  it("gets the version", function()
    assert.matches("^pgolua %d+%.%d+%.%d+ %(Lua 5%.4%.%d+%)\n$", cli.run({ "--version" }).stdout)
  end)
end)
