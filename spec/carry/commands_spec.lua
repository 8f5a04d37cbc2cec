-- The commands that read native code, on an image whose code was carried.
local carrying = require "carry.carrying"
local cli = require "support.cli"
local files = require "support.files"
local native = require "pgolua.native"
local process = require "support.process"
local till = require "native.till"

local function text_of(...)
  return process.check(cli.run { ... }).stdout
end

local function sizes_by_name(image)
  local sizes = {}
  for _, method in ipairs(cli.json({ "perfmap", image }).maps[1].methods) do
    sizes[method.name] = method.size
  end
  return sizes
end

describe("A carried image", function()
  local input, old_map = till.image()
  local carried = carrying.trim(input).assembly

  it("has a perf map of its own, with the signature that it records", function()
    local old, count = sizes_by_name(input), 0
    for name, size in pairs(sizes_by_name(carried)) do
      assert.equal(old[name], size, name)
      count = count + 1
    end
    assert.is_true(count > 3)
    local code <close> = native.open(carried)
    local header = code:perfmap_header()
    assert.equal(header.signature, header.stored_signature)
    assert.matches(
      "belongs to",
      text_of("perfmap", carried, "--verify", files.temp_file("new.r2rmap", text_of("perfmap", carried)))
    )
    assert.equal(1, cli.run({ "perfmap", carried, "--verify", old_map }).code)
  end)

  it("gives each address the method, IL offset and line that it had", function()
    local function describe_all(image)
      local code <close> = native.open(image)
      local body, addresses = till.body(code, "Shop.Till::Spin"), {}
      for offset = 0, body.size - 1 do
        addresses[#addresses + 1] = ("%x"):format(body.address + offset)
      end
      return (text_of("symbolize", image, addresses):gsub("%f[^\n%z]%S+", ""))
    end
    assert.matches("Till.cs:%d+", describe_all(carried))
    assert.equal(describe_all(input), describe_all(carried))
  end)

  it("shows its code in inspect --native", function()
    local function listing(image)
      return cli.json({ "inspect", image, "--native", "--method", "Shop.Till::Spin" }).methods[1].native
    end
    assert.equal(1, #listing(carried))
    local before, after = listing(input), listing(carried)
    before[1].rva, after[1].rva = nil, nil
    assert.same(before, after)
  end)

  it("has its code counted by report", function()
    local code <close> = native.open(carried)
    assert.equal(code:census().code_bytes, cli.json({ "report", carried, "--alone" }).totals.native)
  end)
end)

it("The examples of docs/native.md run as written #unsanitized", function()
  local folder = files.temp_folder()
  files.copy(files.dirname(require("api.shop").application()), folder .. "/app")
  require("support.nuget").restore()
  local commands =
    require("support.manual").run("docs/native.md", folder, { NUGET_PACKAGES = files.absolute "build/nuget" })
  assert.equal(4, commands)
  assert.is_true(carrying.bodies(folder .. "/trimmed/shop.dll")["Shop.Program::Main"])
end)
