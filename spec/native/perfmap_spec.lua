local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"
local till = require "native.till"

local function perfmap(...)
  return process.check(cli.run { "perfmap", ... }).stdout
end

local function refusal(code, ...)
  local result = cli.run { "perfmap", ... }
  assert.same({ code, "" }, { result.code, result.stdout })
  return result.stderr
end

describe("perfmap", function()
  local image, theirs = till.image()

  for _, kind in ipairs { "image", "composite", "split" } do
    it("writes crossgen2's own file for x64: " .. kind, function()
      local path, expected = till[kind]()
      assert.equal(files.read(expected), perfmap(path))
      assert.matches("belongs to", perfmap(path, "--verify", expected))
    end)
  end

  it("writes it for arm64, but for the constants that crossgen2 counts behind the code", function()
    local path, expected = till.arm64()
    local ours, real = cli.json({ "perfmap", path }).maps[1], cli.json({ "perfmap", expected }).maps[1]
    for index, method in ipairs(real.methods) do
      local room = real.methods[index + 1] and real.methods[index + 1].rva - method.rva or math.huge
      assert.is_true(ours.methods[index].size <= method.size and method.size <= room)
      method.size = ours.methods[index].size
    end
    real.image = path
    assert.same(real, ours)
    assert.same({ 3, 2, 1 }, { ours.os, ours.architecture, ours.abi })
  end)

  it("saves one map for a composite and its assemblies, and one each for other images", function()
    local composite, expected = till.composite()
    local folder = files.temp_folder()
    perfmap(files.list(files.dirname(composite), "%.dll$"), "-o", folder .. "/all.r2rmap")
    assert.equal(files.read(expected), files.read(folder .. "/all.r2rmap"))
    perfmap(image, files.dirname(image) .. "/Stock.dll", "-o", folder)
    assert.equal(files.read(theirs), files.read(folder .. "/Till.ni.r2rmap"))
    assert.is_true(files.exists(folder .. "/Stock.ni.r2rmap"))
  end)

  it("never writes over its input", function()
    local copy = files.temp_file("Till.dll", files.read(image))
    assert.matches("would replace this input", refusal(1, copy, "-o", copy))
    assert.equal(files.read(image), files.read(copy))
  end)

  it("reads a map as an editor may have saved it, with header lines that it does not know", function()
    local text = files.read(theirs)
    local saved = text
      :gsub("\nFFFFFFFB 00 1\n", "%0FFFFFFFA 00 more\n")
      :gsub("(%x+) (%x+) ([^\n]*)\n", function(rva, size, name)
        return (" %s\t%s  %s \r\n\r\n"):format(rva:lower(), size:lower(), name)
      end)
    assert.equal(text, perfmap(files.temp_file("saved.r2rmap", "\u{FEFF}" .. saved)))
  end)

  it("names the line and cause of a bad map", function()
    local text = files.read(theirs)
    for message, bad in pairs {
      ["bad.r2rmap:2: perf map version 2 is not supported"] = text:gsub("FFFFFFFE 00 1", "FFFFFFFE 00 2"),
      ["bad.r2rmap:1: the signature is not 32 hex digits"] = text:gsub("00 %x", "00 ", 1),
      ["bad.r2rmap:6: expected an RVA"] = text:gsub("\n0", "\nzz", 1),
      ["header gives no abi"] = text:gsub("FFFFFFFB[^\n]*", ""),
    } do
      assert.matches(message, refusal(1, files.temp_file("bad.r2rmap", bad)))
    end
  end)

  it("refuses to verify the map of another image, or of the same IL compiled otherwise", function()
    assert.matches("its signature is %x+, and that of", refusal(1, image, "--verify", (select(2, till.arm64()))))
    local moved = files.read(theirs):gsub("\n(000%x%x%x%x)0 ", "\n%11 ", 1)
    assert.matches("no method of .* starts at", refusal(1, image, "--verify", files.temp_file("a.r2rmap", moved)))
    assert.matches("takes one image", refusal(2, image, (till.arm64()), "--verify", theirs))
  end)
end)
