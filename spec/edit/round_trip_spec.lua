-- Every body is printed, read back and saved; System.Reflection.Metadata must then find the two files the same.
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local edit = require "pgolua.edit"
local files = require "support.files"
local fixtures = require "support.fixtures"
local pgo = require "pgolua"
local shop = require "api.shop"
local tools = require "support.tools"

local before, after = files.temp_folder(), files.temp_folder()

local function retype(path, name)
  local module <close> = pgo.open(files.copy(path, ("%s/%s.dll"):format(before, name)))
  local editor, count = edit.open(module), 0
  for method in module:methods() do
    if method.has_body then
      local definition = editor:find(method)
      definition:set_body(definition:il())
      count = count + 1
    end
  end
  assert.is_true(count > 0)
  editor:save(("%s/%s.dll"):format(after, name))
end

describe("IL text", function()
  it("reads back as the body that was printed", function()
    for _, name in ipairs { "operands", "rare_opcodes", "odd_flow", "globals_and_data", "varargs" } do
      retype((fixtures.il(name)), name)
    end
    retype(dotnet.framework .. "/System.Threading.Channels.dll", "channels")
    tools.verify(after)
    tools.compare(before, after)
  end)

  it("keeps the bits of every float", function()
    local function numbers(folder)
      local listing = cli.run({ "inspect", folder .. "/operands.dll", "--method", "Program::Literals", "--il" }).stdout
      return listing:match "ldc.r4.*1e%+22"
    end
    assert.matches("ldc.r4 nan%(0x7FC00001%).*ldc.r4 %-0\n.*ldc.r8 nan%(0xFFF0000000000001%)", numbers(before))
    assert.equal(numbers(before), numbers(after))
  end)

  it("may be the whole output of inspect, with a byte-order mark, no-break spaces and CRLF", function()
    local listing = cli.run({ "inspect", shop.shapes(), "--method", "Shop.Cart::Guarded", "--il", "--blocks" }).stdout
    local module <close> = pgo.open(shop.shapes())
    local editor, output = edit.open(module), files.temp_folder() .. "/shapes.dll"
    editor:find("Shop.Cart::Guarded"):set_body("\239\187\191" .. listing:gsub("\n", "  \r\n"):gsub(" ", "\u{A0}"))
    editor:save(output)
    assert.equal(listing, cli.run({ "inspect", output, "--method", "Shop.Cart::Guarded", "--il", "--blocks" }).stdout)
  end)
end)
