-- What is particular to Windows. It runs only in `make platforms`.
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local process = require "support.process"
local shop = require "api.shop"

if not cli.is_windows then
  return
end

describe("On Windows", function()
  local home

  before_each(function()
    home = files.temp_folder()
    files.copy(files.dirname(shop.application()), home .. "/Прил é")
  end)

  local function run(arguments)
    return cli.run(arguments, { cwd = home })
  end

  it("a path may have a drive, backslashes and any letters, in either case", function()
    local input = "Z:" .. home:gsub("/", "\\") .. "\\прил É\\SHOP.dll"
    process.check(run { "rules\\trim.lua", input, "-o", "出力\\a\\", "--rules", "rules\\smallest.lua" })
    assert.matches("^MZ", files.read(home .. "/出力/a/shop.dll"))
    assert.is_true(files.exists(home .. "/出力/a/shop.runtimeconfig.json"))
  end)

  it("a rule file on a drive takes parameters", function()
    files.write(home .. "/mine.lua", 'io.stderr:write(table.concat({ ... }, "+")); return {}')
    local rules = "Z:" .. home:gsub("/", "\\") .. "\\mine.lua:a,b"
    assert.equal("a+b", process.check(run { "trim", "Прил é\\shop.dll", "--rules", rules }).stderr)
  end)

  it("an input is known by any spelling, and is not replaced", function()
    local before = files.read(home .. "/Прил é/shop.dll")
    local result = run { "trim", "Прил é\\shop.dll", "-o", ".\\ПРИЛ É\\" }
    assert.same({ 1, before }, { result.code, files.read(home .. "/Прил é/shop.dll") })
    assert.matches("would replace this input", result.stderr)
  end)

  it("nor is it replaced by a single output whose name differs only in case", function()
    local before = files.read(dotnet.framework .. "/System.Console.dll")
    files.write(home .. "/image.dll", before)
    assert.matches("would replace this input", run({ "perfmap", "image.dll", "-o", "IMAGE.DLL" }).stderr)
    assert.is_true(before == files.read(home .. "/image.dll"))
  end)

  it("a drive that is not there is named", function()
    local result = run { "trim", "Прил é\\shop.dll", "-o", "Q:\\a\\b" }
    assert.same({ 1, "pgolua: Q:\\: there is no such drive or folder\n" }, { result.code, result.stderr })
  end)

  it("a folder that cannot be listed is not taken for an empty one", function()
    local result = run { "trim", "\\\\?\\Z:" .. home:gsub("/", "\\") .. "\\Прил é\\shop.dll" }
    assert.same({ 1, false }, { result.code, files.exists(home .. "/trimmed") })
    assert.matches("cannot list the folder", result.stderr)
  end)

  it("SARIF names a file under the current folder by a relative URI", function()
    files.write(
      home .. "/my xml/roots.xml",
      '<linker><assembly fullname="shop"><type fullname="None" /></assembly></linker>'
    )
    for _, folder in ipairs { "my xml", "z:" .. home:gsub("/", "\\") .. "\\my xml" } do
      local result =
        run { "trim", "Прил é\\shop.dll", "--descriptor", folder .. "\\roots.xml", "--format", "sarif" }
      assert.matches('"uri": "my%20xml/roots.xml"', result.stdout, 1, true)
    end
  end)

  it("a list of earlier files cannot lead out of its folder", function()
    process.check(run { "trim", "Прил é\\shop.dll" })
    local list = files.read(home .. "/trimmed/.pgolua-files")
    files.write(home .. "/outside.pdb", files.read(home .. "/trimmed/shop.pdb"))
    files.write(home .. "/trimmed/.pgolua-files", list .. list:match "(%x+\t)shop.pdb" .. "..\\outside.pdb\n")
    process.check(run { "trim", "Прил é\\shop.dll" })
    assert.is_true(files.exists(home .. "/outside.pdb"))
  end)

  it("check runs a command, and stops one that takes too long", function()
    local own = files.absolute((os.getenv "PGOLUA_DIST" or "build/dist") .. "/win-x64/pgolua.exe")
    local show = { own, "-e", 'print(#io.open(..., "rb"):read "a" > 0, "a \\"b\\"")', "{}/shop.dll" }
    assert.matches("^same", process.check(run { "check", "Прил é\\shop.dll", "--", show }).stdout)
    local result =
      run { "check", "Прил é\\shop.dll", "--timeout", "2", "--", own, "-e", "while true do end", "{}" }
    assert.equal(1, result.code)
    assert.matches("2 s", result.stderr .. result.stdout)
  end)
end)
