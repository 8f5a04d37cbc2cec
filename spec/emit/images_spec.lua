-- What becomes of the rest of a PE file: native code, signatures, resources and identity.
local Image = require "support.pe_image"
local cli = require "support.cli"
local crossgen = require "support.crossgen"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local expectations = require "support.expectations"
local files = require "support.files"
local fixtures = require "support.fixtures"
local nuget = require "support.nuget"
local tools = require "support.tools"

local I386, AMD64, ARM64, PERF_MAP_ENTRY = 0x14C, 0x8664, 0xAA64, 21

describe("A ReadyToRun image", function()
  local targets = {
    ["this machine"] = {},
    ["Windows on x86"] = { "--targetos", "windows", "--targetarch", "x86" },
    ["Windows on x64"] = { "--targetos", "windows", "--targetarch", "x64" },
    ["macOS on Arm64"] = { "--targetos", "osx", "--targetarch", "arm64" },
    ["Linux on Arm64"] = { "--targetos", "linux", "--targetarch", "arm64" },
    ["Linux on Arm"] = { "--targetos", "linux", "--targetarch", "arm" },
  }
  for target, flags in pairs(targets) do
    it(("for %s can come out as portable IL"):format(target), function()
      local input = crossgen.compile(fixtures.csharp "joins", { flags = flags })
      assert.is_true(Image.read(input):has_native_code())
      local output, result = cli.fold(input, { fixtures.SETTINGS, "--native", "none" })
      local image = Image.read(output)
      assert.is_false(image:has_native_code())
      assert.equal(I386, image:machine())
      assert.is_nil(image:debug_entry(PERF_MAP_ENTRY))
      assert.matches("native code", result.stdout)
      tools.verify(output)
      expectations.check_output(files.read "spec/fixtures/fold/joins.cs", output)
    end)
  end

  -- This machine's runtime refuses such an image, trimmed or not. spec/carry runs them under Wine and QEMU.
  for _, target in ipairs { "Windows on x64", "Linux on Arm64" } do
    it(("for %s stays one for that platform, with its code carried"):format(target), function()
      local input = crossgen.compile(fixtures.csharp "joins", { flags = targets[target] })
      local image = Image.read((cli.fold(input, fixtures.SETTINGS)))
      assert.is_true(image:has_native_code())
      assert.equal(Image.read(input):machine(), image:machine())
    end)
  end

  it("gets back the CPU that its source was built for", function()
    local source = fixtures.csharp("joins", { flags = { "-platform:arm64" } })
    local input = crossgen.compile(source, { flags = { "--targetos", "linux", "--targetarch", "arm64" } })
    local output = cli.fold(input, { fixtures.SETTINGS, "--native", "none" })
    assert.equal(ARM64, Image.read(output):machine())
    tools.verify(output)
  end)

  describe("beside one that changes", function()
    -- The application holds nothing to fold, only perhaps an inlined copy of Greet.
    local function fold_library(options)
      local library = csharp.compile {
        name = "library",
        library = true,
        source = [[
          using System.Runtime.CompilerServices;
          public static class Library {
            static string Word() => "old";
            [MethodImpl(MethodImplOptions.AggressiveInlining)]
            public static void Greet() => System.Console.WriteLine(Word());
          }]],
      }
      local input = crossgen.compile(csharp.compile { source = "Library.Greet();", references = { library } }, options)
      assert.equal("old\n", dotnet.run(input))
      local rules = files.temp_file("new.lua", 'return { require("pgolua.rules").returns("Library::Word()", "new") }')
      local output = cli.fold(input, { "--rules", rules })
      assert.equal("new\n", dotnet.run(output))
      return input, output
    end

    it("keeps its native code if it was compiled alone", function()
      local input, output = fold_library {}
      assert.is_true(files.read(input) == files.read(output), "app.dll was changed")
    end)

    it("loses its native code if they share a version bubble", function()
      local _, output = fold_library { bubble = true }
      assert.is_false(Image.read(output):has_native_code())
    end)

    it("loses its native code if they share a composite image", function()
      local _, output = fold_library { composite = true }
      assert.is_false(Image.read(output):has_native_code())
      assert.is_false(files.exists(files.dirname(output) .. "/composite.r2r.dll"))
    end)
  end)
end)

describe("A rewritten image", function()
  it("loses its signatures, says so, and keeps its identity", function()
    local input = nuget.package "%.illink%." .. "/tools/net/Mono.Cecil.dll"
    local function signatures(path)
      local image = Image.read(path)
      local strong_name = image:cli "strong_name"
      local size = image:get("I4", strong_name + 4)
      return {
        authenticode = image:get("I4", image:directory "certificate" + 4) > 0,
        strong_name = size > 0 and image:get("c" .. size, image:follow(strong_name)):find "[^\0]" ~= nil,
      }
    end
    assert.same({ authenticode = true, strong_name = true }, signatures(input))
    local output, result = cli.fold(input, { "--rewrite-all" })
    assert.same({ authenticode = false, strong_name = false }, signatures(output))
    assert.matches("signature", result.stdout)
    tools.verify(output)
    tools.compare(input, output, { "--skip-bodies" })
  end)

  it("keeps its managed and Win32 resources", function()
    local resources = { odd = "123", empty = "", large = ("0123456789"):rep(9000) }
    local flags = { "-resource:odd", "-resource:empty", "-resource:large,large,private" }
    local input = fixtures.csharp("joins", { files = resources, flags = flags })
    local output = cli.fold(input, fixtures.SETTINGS)
    tools.compare(input, output, { "--skip-bodies" })
    local facts = tools.describe(output)
    assert.matches("Private 90000 bytes", facts "resource large")
    assert.matches("%d+ bytes", facts "win32 /16/")
  end)

  for platform, machine in pairs { x64 = AMD64, x86 = I386, anycpu32bitpreferred = I386 } do
    it("stays built for " .. platform, function()
      local input = fixtures.csharp("joins", { flags = { "-platform:" .. platform } })
      local output = cli.fold(input, fixtures.SETTINGS)
      assert.equal(machine, Image.read(output):machine())
      tools.verify(output)
      tools.compare(input, output, { "--skip-bodies" })
    end)
  end

  it("gets an MVID that follows from its content", function()
    local input = fixtures.csharp "inference"
    local function mvid(flags)
      return Image.read((cli.fold(input, { fixtures.SETTINGS, flags }))):mvid()
    end
    assert.not_equal(Image.read(input):mvid(), mvid {})
    assert.equal(mvid {}, mvid {})
    assert.not_equal(mvid {}, mvid { "--no-infer" })
  end)
end)
