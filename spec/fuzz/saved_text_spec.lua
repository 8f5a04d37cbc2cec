-- Each kind of text input, as editors and Windows save it, gives what the clean file gives.
local cli = require "support.cli"
local files = require "support.files"
local fixtures = require "support.fixtures"
local native = require "pgolua.native"
local process = require "support.process"
local profiles = require "support.profiles"
local samples = require "fuzz.samples"
local till = require "native.till"

local function utf16(text, format)
  return (
    ("\u{FEFF}" .. text):gsub(utf8.charpattern, function(character)
      return format:pack(utf8.codepoint(character))
    end)
  )
end

local function untidy(text)
  return (text:gsub("\n", " \t\r\n\r\n"))
end

local SAVINGS = {
  ["UTF-8 with a mark, CRLF, spaces and blank lines"] = function(text)
    return "\u{FEFF}" .. untidy(text)
  end,
  ["UTF-16, little-endian"] = function(text)
    return utf16(untidy(text), "<I2")
  end,
  ["UTF-16, big-endian, with no last line end"] = function(text)
    return utf16(text:gsub("\n$", ""), ">I2")
  end,
}

---@param use fun(bytes: string): string gives what came of a file
local function reads_alike(text, sign, use)
  local clean = use(text)
  assert.is_truthy(clean:find(sign, 1, true), clean)
  for name, save in pairs(SAVINGS) do
    assert.equal(clean, use(save(text)), name)
  end
end

local function output_of(arguments, options)
  return process.check(cli.run(arguments, options)).stdout
end

local function name_after(flags, application)
  local folder = files.temp_folder()
  output_of { "trim", application or samples.shop(), "-o", folder, "--mode", "fold", flags }
  return output_of { "inspect", folder .. "/shop.dll", "--method", "Shop.Build::Name", "--il" }, folder
end

describe("However it was saved, the same comes of", function()
  it("a script", function()
    reads_alike('#!/usr/bin/env pgolua\nprint "café"\n', "café", function(bytes)
      return output_of { files.temp_file("a.lua", bytes) }
    end)
  end)

  it("a rule file", function()
    local text = 'local rules = require "pgolua.rules"\nreturn rules.returns("Shop.Build::Name", "café")\n'
    reads_alike(text, "café", function(bytes)
      return (name_after { "--rules", files.temp_file("a.lua", bytes) })
    end)
  end)

  it("a policy file", function()
    local text = 'return require("pgolua.policy").define(function()\n  return "drop"\nend)\n'
    reads_alike(text, "methods", function(bytes)
      local folder = files.dirname(files.temp_file("a.lua", bytes))
      return output_of({ "profile", "show", profiles.mibc(), "--policy", "a.lua" }, { cwd = folder })
    end)
  end)

  it("XML, whatever encoding it still declares", function()
    local text = [[
<?xml version="1.0" encoding="utf-8"?>
<linker><assembly fullname="Shop"><type fullname="Shop.Build">
<method signature="System.String Name()" body="stub" value="café" />
</type></assembly></linker>
]]
    reads_alike(text, "café", function(bytes)
      return (name_after { "--substitutions", files.temp_file("a.xml", bytes) })
    end)
  end)

  it("a runtimeconfig", function()
    local application = fixtures.writable(samples.shop())
    local path = application:gsub("dll$", "runtimeconfig.json")
    reads_alike(files.read(path):gsub("Invariant", "café"), "café", function(bytes)
      files.write(path, bytes)
      local _, folder = name_after({ "--feature", "Shop.Telemetry.IsSupported=false" }, application)
      return files.read(folder .. "/shop.runtimeconfig.json")
    end)
  end)

  it("a deps.json", function()
    local text = '{"targets": {"net": {\n"a/1": {"runtime": {"café.dll": {},\n"gone.dll": {}}}}}}\n'
    reads_alike(text, "café", function(bytes)
      return require("pgolua.internal.dotnet.deps").without(
        files.temp_file("a.deps.json", bytes),
        { ["gone.dll"] = true }
      )
    end)
  end)

  it("a response file", function()
    reads_alike('-a "my café.dll"\n-out linked\n', "my café.dll|-out", function(bytes)
      return table.concat(require("pgolua.illink.response_file").expand { "@" .. files.temp_file("a.rsp", bytes) }, "|")
    end)
  end)

  it("a perf map", function()
    reads_alike(files.read(select(2, till.image())), "Total", function(bytes)
      return output_of { "perfmap", files.temp_file("a.r2rmap", bytes) }
    end)
  end)

  describe("symbolize's input:", function()
    local image = till.image()
    local code = native.open(image)
    local address = till.body(code, "Shop.Till::Total").address

    local function symbolize(bytes)
      return output_of({ "symbolize", image }, { stdin = files.temp_file("stdin", bytes) })
    end

    it("addresses", function()
      reads_alike(("%x\n"):format(address), "Total", symbolize)
      reads_alike(("0X%X\n10\n"):format(address), "Total", symbolize)
    end)

    it("the output of perf script", function()
      local sample = ("dotnet 28 12.2: 250 cpu-clock: %x [unknown] (/café/Till.dll)\n"):format(
        address - code:rva_of(0x400) + 0x400
      )
      reads_alike(sample:rep(2), "Total(int) 2", symbolize)
    end)
  end)
end)

it("A no-break space in Lua that was copied from a page is named", function()
  local result = cli.run { files.temp_file("a.lua", "\nlocal\u{A0}a = 1") }
  assert.equal(1, result.code)
  assert.matches("a.lua:2: .*no%-break space", result.stderr)
end)

it("Text in neither UTF-8 nor marked UTF-16 is refused by its name", function()
  local text = utf16("return {}\n", "<I2")
  local causes = { [text:sub(3)] = "not text in UTF%-8", [text:sub(1, -2)] = ".*UTF%-16, but is cut short" }
  for bytes, cause in pairs(causes) do
    local result = cli.run { files.temp_file("a.lua", bytes) }
    assert.equal(1, result.code)
    assert.matches("a.lua: " .. cause, result.stderr)
  end
end)
