local Terminal = require "host.terminal"
local cli = require "support.cli"
local files = require "support.files"
local shop = require "api.shop"

local CTRL_C, CTRL_D, UP, LEFT = "\3", "\4", "\27[A", "\27[D"

local function start(arguments, env)
  local terminal = Terminal.start({ cli.binary, "-i", arguments or {} }, { "NO_COLOR=1", env or {} })
  terminal:expect "\n> "
  return terminal
end

---Types a line, and returns what is printed before the next prompt.
local function ask(terminal, keys)
  terminal:type(keys .. "\r")
  return terminal:expect("\n> "):match "\n(.*)\n> $" or ""
end

describe("The prompt, on a terminal,", function()
  it("completes globals, fields and methods, and lists the choices", function()
    local terminal <close> = start { shop.shapes() }
    assert.equal('"shapes"', ask(terminal, "modu\t.nam\t"))
    assert.equal("{ Shop.Cart::Sign(int) }", ask(terminal, 'lis\t(module:meth\t "*::Sign")'))
    assert.equal('"System.Runtime"', ask(terminal, "module.references[1].n\t"))
    assert.equal('"AB"', ask(terminal, 'text = "ab"') .. ask(terminal, "text:upp\t()"))
    terminal:type "module.is_\t"
    terminal:expect "\nis_assembly      is_ready_to_run  is_signed\n"
    assert.equal("false", ask(terminal, "s\t"))
    terminal:type(CTRL_D)
    assert.equal(0, terminal:finish())
  end)

  it("edits a line in any script, and reads on until a chunk is whole", function()
    local terminal <close> = start()
    assert.equal('"жé字"', ask(terminal, '"ж字"' .. LEFT .. LEFT .. "é"))
    terminal:type "for i = 1, 2 do\r"
    terminal:expect "\n>> "
    assert.equal("10\n20", ask(terminal, "print(i * 10) end"))
    ask(terminal, "local kept = 7")
    assert.equal("7", ask(terminal, "kept"))
  end)

  it("recalls the lines of an earlier run", function()
    local state = "XDG_STATE_HOME=" .. files.temp_folder() .. "/new"
    for _, keys in ipairs { "6 * 7", UP } do
      local terminal <close> = start({}, { state })
      assert.equal("42", ask(terminal, keys))
    end
  end)

  it("lets Ctrl-C end a running line or a half-typed one, and nothing else", function()
    local terminal <close> = start()
    ask(terminal, "kept = 7")
    terminal:type "print('loop' .. 'ing') while true do end\r"
    terminal:expect "looping"
    terminal:type(CTRL_C)
    terminal:expect "error: interrupted\n> "
    terminal:type "if kept then\r"
    terminal:expect ">> "
    terminal:type("kept = 8" .. CTRL_C)
    terminal:expect "^C\n> "
    assert.equal("7", ask(terminal, "kept"))
  end)
end)

describe("The prompt, on a pipe,", function()
  it("names every kind of handle without its address", function()
    for name in pairs(require("pgolua.core").classes) do
      assert.is_function(debug.getregistry()["pgolua." .. name].__tostring, name)
    end
  end)

  local function run(lines, arguments)
    return cli.run({ "-i", arguments or {} }, { stdin = files.temp_file("lines", lines) })
  end

  it("prints tables in order, and stops at cycles and at a depth", function()
    local result = run '\u{FEFF}t = { 1, "a\\27", z = { { { 1 } } }, ["a b"] = false }; t.t = t\r\nt\r\nnil, 2.5'
    assert.equal('{ 1, "a\\x1b", ["a b"] = false, t = {...}, z = { { {...} } } }\nnil\n2.5\n', result.stdout)
  end)

  it("prints a handle with its fields, even once it is closed", function()
    local text = run('m = module:methods "*::Sign"()\nm\nm.body\nmodule:close()\nm', { shop.shapes() }).stdout
    assert.matches(
      "^method Shop.Cart::Sign%(int%) {\n  body = body %(%d+ bytes%),\n  declaring_type = Shop.Cart,",
      text
    )
    assert.matches("\n  token = 0x060000%x%x,\n", text)
    assert.matches("closed[^\n]*\n$", text)
    assert.not_matches("0x%x%x%x%x%x%x%x%x%x", text)
  end)

  it("runs the scripts that it is given, goes on after an error, and then fails", function()
    local result = run("error('no luck', 0)\n)\nanswer", { files.temp_file("start.lua", "answer = 42") })
    assert.same({ 1, "42\n" }, { result.code, result.stdout })
    assert.matches("^error: no luck\nerror: [^\n]*\npgolua: 2 lines failed\n$", result.stderr)
  end)

  it("does not start on a file that does not open", function()
    local result = run("print 'started'", { "absent.dll" })
    assert.same({ 1, "" }, { result.code, result.stdout })
    assert.matches("absent.dll: cannot open", result.stderr)
  end)
end)
