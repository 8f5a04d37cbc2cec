local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"
local shop = require "api.shop"

describe("The pgolua program", function()
  it("runs a script with its arguments, despite a BOM and CRLF", function()
    local script = files.temp_file("echo.lua", "\u{FEFF}print(#arg, ...)\r\nprint(arg[0]:match '%w+%.lua')\r\n")
    assert.equal("2\ta\tb c\necho.lua\n", cli.run({ script, "a", "b c" }).stdout)
  end)

  it("runs code given with -e, with its libraries built in", function()
    local code = "package.path, package.cpath = '', '' "
      .. "for _, name in ipairs { ... } do io.write(type(require(name)), ' ') end"
    assert.equal(("table "):rep(4), cli.run({ "-e", code, "lpeg", "lfs", "argparse", "pgolua.rules" }).stdout)
  end)

  it("finds a stock command from any folder, by its path or its bare name", function()
    for _, name in ipairs { "rules/trim.lua", "trim", "trim.lua", "./rules/trim.lua" } do
      assert.matches("Usage: pgolua trim", cli.run({ name, "--help" }, { cwd = files.temp_folder() }).stdout)
    end
  end)

  it("prefers the user's own file to a stock command", function()
    local folder = files.temp_folder()
    files.write(folder .. "/rules/trim.lua", "print 'mine'")
    assert.equal("mine\n", cli.run({ "rules/trim.lua" }, { cwd = folder }).stdout)
  end)

  it("exits with 1 and a plain message when a script fails", function()
    local result = cli.run { "-e", "error('no luck', 0)" }
    assert.same({ 1, "pgolua: no luck\n" }, { result.code, result.stderr })
    assert.matches("traceback", cli.run({ "-e", "error 'x'" }, { env = { PGOLUA_TRACEBACK = "1" } }).stderr)
  end)

  it("exits with 2 on bad usage", function()
    local misuses = {
      {},
      { "-x" },
      { "absent.lua" },
      { "trim" },
      { "trim", "a.dll", "--feature", "A=maybe" },
      { "inspect", "a.dll", "--jobs", "0" },
      { "inspect", "a.dll", "--format", "xml" },
    }
    for _, arguments in ipairs(misuses) do
      local result = cli.run(arguments)
      assert.same({ 2, "" }, { result.code, result.stdout }, result.command)
      assert.matches("Usage", result.stderr)
    end
  end)

  it("is also a C module that stock Lua loads with nothing else on its path #unsanitized #native", function()
    local code = ("for m in require('pgolua').open(%q):methods 'Shop.Cart::Sign' do print(m) end"):format(shop.shapes())
    local options = { cwd = files.temp_folder(), env = { LUA_CPATH = files.dirname(cli.binary) .. "/?.so;;" } }
    assert.equal("Shop.Cart::Sign(int)\n", process.output({ "lua5.4", "-e", code }, options))
  end)
end)

describe("inspect", function()
  it("shows a method's blocks around its instructions", function()
    local text = cli.run({ "inspect", shop.shapes(), "--method", "Shop.Cart::Guarded", "--il", "--blocks" }).stdout
    assert.matches("  try IL_0000..IL_0009 catch System.FormatException IL_0009..IL_000e\n", text, 1, true)
    assert.matches("  block IL_0000: 9 bytes, to IL_000e\n    IL_0000: ldarg.0\n", text, 1, true)
  end)

  it("gives the same as JSON", function()
    local method = cli.json({ "inspect", shop.shapes(), "--method", "*::Sign", "--il", "--blocks" }).methods[1]
    local first = { offset = 0, size = 4, successors = { 4, 6 }, predecessors = {}, file = "/src/Shapes.cs", line = 36 }
    assert.same(first, method.blocks[1])
    assert.same({ offset = 2, opcode = "bge.s", operand = "IL_0006" }, method.instructions[3])
  end)

  it("takes a folder, and passes over the native files in it", function()
    local folder = files.copy(files.dirname(shop.shapes()), files.temp_folder())
    files.write(folder .. "/native.dll", "\127ELF")
    local summary = cli.json { "inspect", folder, "--summary" }
    assert.same({ 1, 1 }, { summary.files, summary.regions })
  end)

  it("fails, with the nearest names, when a selector matches nothing", function()
    local result = cli.run { "inspect", shop.shapes(), "--method", "Shop.Kart::Sign(int)" }
    assert.equal(1, result.code)
    assert.matches('did you mean "Shop.Cart::Sign(int)"', result.stderr, 1, true)
  end)

  it("prints its timings to stderr with --stats", function()
    assert.matches("total +[%d.]+ ms", cli.run({ "inspect", shop.shapes(), "--summary", "--stats" }).stderr)
  end)
end)
