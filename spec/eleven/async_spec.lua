local carrying = require "carry.carrying"
local cli = require "support.cli"
local eleven = require "eleven.eleven"
local files = require "support.files"
local process = require "support.process"
local tools = require "support.tools"

local UNRULED = [[
found by name
found later
found in its assembly
key loaded, pair, 2.5, 69, 7, disposed, failed in Fail, cancelled, streamed
]]
local EXPECTED = UNRULED .. "reported\nflushed\nnew checkout\nhigh limit\nname owner 9\n"

local function has_text(path, text)
  local bytes = files.read(path)
  return bytes:find(text, 1, true) ~= nil or bytes:find((text:gsub(".", "%0\0")), 1, true) ~= nil
end

describe("A .NET 11 program with runtime-async methods", function()
  local app
  lazy_setup(function()
    app = eleven.publish(eleven.compile { sources = { "spec/fixtures/eleven/Awaits.cs" } })
  end)

  local function trim(rules)
    local folder = files.temp_folder()
    local file = files.temp_file("rules.lua", ('local rules = require "pgolua.rules"\nreturn { %s }'):format(rules))
    return cli.run { "trim", app, "-o", folder, "--rules", file }, folder
  end

  it("behaves after the default trim, which folds them and follows their reflection", function()
    local result, folder = trim ""
    assert.equal("", process.check(result).stderr)
    assert.equal(EXPECTED, eleven.run(folder))
    assert.same({ true, false }, { has_text(app, "DeadWork"), has_text(folder .. "/app.dll", "DeadWork") })
    assert.is_false(has_text(folder .. "/app.dll", "DeadUnasked"))
  end)

  it("behaves after the drop-in, though a file has the root's bare name #unsanitized", function()
    local folder = files.temp_folder()
    local result = cli.run({ "illink", eleven.link_arguments(app), "-out", folder }, { cwd = files.dirname(app) })
    assert.equal("", process.check(result).stderr)
    tools.verify(folder)
    assert.equal(EXPECTED, eleven.run(eleven.host(folder, eleven.SWITCHES)))
    assert.is_false(has_text(folder .. "/app.dll", "DeadWork"))
  end)

  it("behaves after the drop-in has kept the framework's native code #unsanitized", function()
    local folder = files.temp_folder()
    process.check(cli.run { "illink", eleven.link_arguments(app), "--native", "keep", "-out", folder })
    assert.is_truthy(
      carrying.bodies(folder .. "/System.Private.CoreLib.dll")["System.IO.StreamReader::ReadBufferAsync"]
    )
    assert.equal(EXPECTED, eleven.run(eleven.host(folder, eleven.SWITCHES)))
  end)

  it("takes the results that rules give, and folds them through each await", function()
    local result, folder = trim [[
      rules.noop "Settings::Report", rules.noop "Settings::Flush", rules.noop "Settings::Owner",
      rules.returns("Settings::IsNew", false), rules.returns("Settings::Limit", 2),
      rules.returns("Settings::Name", "ruled"),
    ]]
    process.check(result)
    tools.verify(folder .. "/app.dll")
    assert.equal(UNRULED .. "ruled  2\n", eleven.run(folder))
    for _, text in ipairs { "new checkout", "high limit", "IsNew", "Report", "flushed" } do
      assert.is_false(has_text(folder .. "/app.dll", text), text)
    end
  end)

  it("takes bodies that return only the result, and loses awaited calls", function()
    local result, folder = trim [[
      rules.body("Settings::Report", "ret"), rules.body("Settings::Name", 'ldstr "written"\nret'),
      rules.remove_calls "Settings::Flush", rules.returns("Settings::IsNew", function() return false end),
    ]]
    process.check(result)
    assert.equal(UNRULED .. "high limit\nwritten owner 9\n", eleven.run(folder))
    assert.is_false(has_text(folder .. "/app.dll", "new checkout"))
  end)

  it("refuses a rule that gives the task itself", function()
    local completed = "call System.Threading.Tasks.Task::get_CompletedTask()\\nret"
    for rule, problem in pairs {
      ['rules.body("Settings::Report", "ldnull\\nret")'] = "values are left on the stack",
      ['rules.body("Settings::Name", "ret")'] = "the stack holds too few values",
      [('rules.body("Settings::Name", "%s")'):format(completed)] = "returns the task's result and not a task",
      ['rules.returns("Settings::IsNew", rules.null)'] = "does not suit",
    } do
      local result = trim(rule)
      assert.equal(1, result.code, rule)
      assert.matches(problem, result.stderr, 1, true)
    end
  end)
end)
