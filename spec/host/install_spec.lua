-- These install the program that is built already. None of it is any different under the sanitizers.
local Terminal = require "host.terminal"
local files = require "support.files"
local manual = require "support.manual"
local process = require "support.process"
local shop = require "api.shop"

local function make(arguments)
  return process.output(
    { "make", "-s", "--old-file=build/pgolua", "--old-file=build/pgolua.so", "RELEASED=build/pgolua", arguments },
    { env = { MAKEFLAGS = "", DPKG_DEB_COMPRESSOR_TYPE = "none" } }
  )
end

describe("make install #unsanitized", function()
  it("puts everything under DESTDIR and PREFIX, and make uninstall takes just that away", function()
    local root = files.temp_folder() .. "/a root"
    local places, other = { "DESTDIR=" .. root, "PREFIX=/opt/my tools" }, files.write(root .. "/opt/my tools/bin/x", "")
    make { "install", places }
    assert.matches("^pgolua ", process.output { root .. "/opt/my tools/bin/pgolua", "--version" })
    for _, path in ipairs {
      "lib/lua/5.4/pgolua.so",
      "share/pgolua/pgolua.targets",
      "share/pgolua/pgolua.trim.targets",
      "share/pgolua/pgolua.tasks.cs",
      "share/pgolua/library/pgolua/stubs/core.lua",
      "share/pgolua/examples/scripts/inspect.lua",
      "share/doc/pgolua/CHANGELOG.md",
      "share/doc/pgolua/docs/api.md",
      "share/man/man1/pgolua.1",
    } do
      assert.is_true(files.exists(root .. "/opt/my tools/" .. path), path)
    end
    make { "uninstall", places }
    assert.equal(other .. "\n", process.output { "find", root, "-type", "f" })
  end)
end)

describe("The Debian package #unsanitized", function()
  local package, root, env

  lazy_setup(function()
    local folder = files.temp_folder()
    make { "deb", "DEB_FOLDER=" .. folder }
    package, root = files.list(folder, "%.deb$")[1], files.temp_folder()
    process.output { "dpkg-deb", "-x", package, root }
    local module = process.output({ "find", root, "-name", "pgolua.so" }):match "[^\n]+"
    assert.matches(
      files.dirname(module):sub(#root + 1),
      process.output { "lua5.4", "-e", "print(package.cpath)" },
      1,
      true
    )
    env = {
      PATH = root .. "/usr/bin:" .. os.getenv "PATH",
      LUA_PATH = ";;",
      LUA_CPATH = files.dirname(module) .. "/?.so;;",
    }
  end)

  it("depends on what the C module loads, and has the notices of what is built in", function()
    local depends = process.output { "dpkg-deb", "--field", package, "Depends" }
    for _, name in ipairs { "libc6", "libmd", "libexpat", "libjson-c", "lua-lpeg", "lua-filesystem" } do
      assert.matches(name, depends, 1, true)
    end
    for _, name in ipairs { "libedit-dev", "libmd-dev", "liblua5.4-dev", "lua-argparse", "node-d3-hierarchy" } do
      assert.matches("Copyright", files.read(root .. "/usr/share/doc/pgolua/notices/" .. name))
    end
  end)

  it("has the program's version", function()
    assert.equal(require("pgolua").version .. "\n", process.output { "dpkg-deb", "--field", package, "Version" })
  end)

  it("trims from any folder", function()
    local folder = files.dirname(shop.application())
    process.output({ "pgolua", "rules/trim.lua", "shop.dll" }, { cwd = folder, env = env })
    assert.is_true(files.exists(folder .. "/trimmed/shop.dll"))
  end)

  it("has examples whose specs plain Busted runs", function()
    local folder = files.copy(root .. "/usr/share/pgolua/examples", files.temp_folder())
    assert.matches("%d%d successes / 0 failures / 0 errors", process.output({ "busted" }, { cwd = folder, env = env }))
  end)

  it("lets a spec start with any module of the library", function()
    for _, name in ipairs { "pgolua.testing", "pgolua.policy", "pgolua.rules", "pgolua.edit" } do
      local code = ("print(type((require %q)))"):format(name)
      assert.equal("table\n", process.output({ "lua5.4", "-e", code }, { cwd = root, env = env }))
    end
  end)

  it("has a man page with every option of every command", function()
    local result = process.run(
      { "man", "--warnings", "-l", root .. "/usr/share/man/man1/pgolua.1.gz" },
      { env = { MANWIDTH = 200 } }
    )
    assert.same({ 0, "" }, { result.code, result.stderr })
    for name in process.output({ "pgolua", "--help" }, { env = env }):gmatch "\n  (%a+) " do
      assert.matches("\n   pgolua " .. name .. "\n", result.stdout)
      for option in process.output({ "pgolua", name, "--help" }, { env = env }):gmatch " (%-%-[%l-]+)" do
        assert.matches(option, result.stdout, 1, true)
      end
    end
  end)

  it("lists no rule set as a command, and says how to use one", function()
    assert.not_matches("strip_logging", process.output({ "pgolua", "--help" }, { env = env }))
    local result = process.run({ "pgolua", "strip_logging", "app.dll" }, { env = env })
    assert.equal(2, result.code)
    assert.matches("^pgolua: this is a rule set, for `pgolua trim %-%-rules`: strip_logging\n", result.stderr)
  end)

  local COMPLETED = {
    ["pgolua symb"] = "pgolua symbolize",
    ["pgolua trim --no-i"] = "pgolua trim --no-infer",
    ["pgolua rules/trim.lua --mode pa"] = "pgolua rules/trim.lua --mode partial",
    ["pgolua profile conv"] = "pgolua profile convert",
    ["pgolua profile convert --str"] = "pgolua profile convert --strip",
    ["pgolua report --format mar"] = "pgolua report --format markdown",
    ["pgolua illink --ignore-des"] = "pgolua illink --ignore-descriptors",
    ["pgolua trim --rules my"] = "pgolua trim --rules my rules.lua",
    ["pgolua my"] = "pgolua my rules.lua",
  }

  ---Types each line with a Tab, at a shell in which `pgolua` only tells what it was given.
  local function check_completion(shell, setup)
    local folder = files.dirname(files.temp_file("my rules.lua", ""))
    local bin = files.dirname(files.temp_file("pgolua", '#!/bin/sh\necho "<pgolua $*>"\n'))
    process.output { "chmod", "+x", bin .. "/pgolua" }
    local terminal <close> = Terminal.start(
      { "env", "-C", folder, shell },
      { "PATH=" .. bin .. ":/usr/bin:/bin", "PS1=ready% " }
    )
    terminal:type(setup .. "; pgolua\r")
    terminal:expect "<pgolua >"
    for typed, completed in pairs(COMPLETED) do
      terminal:expect "ready"
      terminal:type(typed .. "\t\r")
      terminal:expect "<pgolua"
      assert.equal(completed, "pgolua" .. terminal:expect(">"):sub(1, -2))
    end
    terminal:type "exit\r"
  end

  it("completes in bash", function()
    check_completion({ "bash", "--norc" }, (". '%s/usr/share/bash-completion/completions/pgolua'"):format(root))
  end)

  it("completes in zsh", function()
    local setup = "fpath=('%s/usr/share/zsh/vendor-completions' $fpath); autoload compinit; compinit -uD"
    check_completion({ "zsh", "-f" }, setup:format(root))
  end)

  it("completes in fish", function()
    local script = "source $argv[1]; for line in $argv[2..]; complete -C $line; end"
    local lines = { "pgolua symb", "pgolua trim --no-i", "pgolua profile conv", "pgolua trim --mode pa", "pgolua my" }
    local offered = process.output(
      { "fish", "--no-config", "-c", script, root .. "/usr/share/fish/vendor_completions.d/pgolua.fish", lines },
      { cwd = files.dirname(files.temp_file("my rules.lua", "")), env = { HOME = files.temp_folder() } }
    )
    assert.equal("symbolize\n--no-infer\nconvert\npartial\nmy rules.lua\n", (offered:gsub("\t[^\n]*", "")))
  end)
end)

describe("The rockspec #unsanitized", function()
  it("installs the program and the C module where LuaRocks asks", function()
    local rockspec, tree = {}, files.temp_folder()
    make { "rockspec", "BUILD=" .. tree, "GIT_URL=git+file:///somewhere" }
    assert(loadfile(files.list(tree, "^pgolua%-[%d.]+%-1%.rockspec$")[1], "t", rockspec))()
    assert.same(
      { require("pgolua").version .. "-1", "git+file:///somewhere" },
      { rockspec.version, rockspec.source.url }
    )
    local settings = {}
    for name, value in pairs(rockspec.build.install_variables) do
      settings[#settings + 1] = name .. "=" .. value:gsub("%$%((%u+)%)", tree .. "/%1")
    end
    make { "install", settings }
    assert.is_true(files.exists(tree .. "/BINDIR/pgolua") and files.exists(tree .. "/LIBDIR/pgolua.so"))
  end)
end)

describe("The page on installing #unsanitized", function()
  it("has examples that run", function()
    local folder = files.temp_folder()
    files.copy(files.dirname(shop.application()), folder .. "/app")
    assert.is_true(manual.run("docs/install.md", folder) > 0)
    assert.matches(manual.example("docs/install.md", "return {"), files.read "packaging/examples/.busted", 1, true)
    local typed, shown = {}, {}
    for line in files.read("docs/install.md"):match("```text\n%$ pgolua %-i app/shop.dll\n(.-)```"):gmatch "[^\n]+" do
      local code = line:match "^>>? (.*)"
      table.insert(code and typed or shown, code or line)
    end
    local stdin = files.temp_file("typed", table.concat(typed, "\n"))
    local result = require("support.cli").run({ "-i", "app/shop.dll" }, { cwd = folder, stdin = stdin })
    assert.equal(table.concat(shown, "\n") .. "\n", result.stdout .. result.stderr)
  end)
end)
