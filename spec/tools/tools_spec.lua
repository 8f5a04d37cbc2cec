-- A check that cannot fail proves nothing, so each outside check meets a file that it must refuse.
local Image = require "support.pe_image"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"
local hosted_jit = require "support.hosted_jit"
local self_contained = require "support.self_contained"
local tools = require "support.tools"

local function findings(arguments)
  local result = tools.run(arguments)
  assert.equal(1, result.code, result.stderr)
  return result.stdout
end

describe("The verifier #unsanitized", function()
  it("accepts what Microsoft's compilers wrote", function()
    assert.has_no.errors(function()
      tools.verify { dotnet.framework .. "/System.Linq.dll", dotnet.sdk .. "/FSharp/FSharp.Build.dll", tools.program() }
    end)
  end)

  it("refuses a folder with nothing to verify", function()
    assert.matches("no managed file", findings { "verify", files.temp_folder() })
  end)

  describe("given invalid IL", function()
    local report
    lazy_setup(function()
      local invalid = fixtures.il("invalid", { flags = { "-error" } })
      report = findings { "verify", invalid, "--unreachable", "--long-branches" }
    end)

    for finding, method in files.read("spec/fixtures/il/invalid.il"):gmatch "//! ([^\n]+)\n.- (%w+)%(" do
      it(("says '%s' of %s"):format(finding, method), function()
        assert.matches("Bad::" .. method .. "%([^\n]*" .. finding, report)
      end)
    end
  end)

  local function data_fixture()
    return (fixtures.il "globals_and_data")
  end
  local function pdb_fixture()
    return fixtures.csharp("lines", { configuration = "Debug" })
  end

  -- Each entry: the finding, the file to damage, and the format, offset and value of the patch.
  -- stylua: ignore
  local damage = {
    { "FieldRva row 2: table is not sorted", data_fixture, function(pe) return "I2", pe:row("FieldRVA", 1) + 4, 3 end },
    { "TypeDef row 2: column 3 is out", data_fixture, function(pe) return "I2", pe:row("TypeDef", 2) + 8, 400 end },
    { "TypeRef row 1: column 1 is out", data_fixture, function(pe) return "I2", pe:row("TypeRef", 1) + 2, 60000 end },
    { "starts before the previous", data_fixture, function(pe) return "I2", pe:row("TypeDef", 4) + 12, 1 end },
    { "Field row 1", data_fixture, function(pe) return "I2", pe:row("Field", 1) + 4, 0 end },
    { "field data lies outside", data_fixture, function(pe) return "I4", pe:row("FieldRVA", 1), 0x7000000 end },
    { "ILONLY is clear", data_fixture, function(pe) return "I4", pe:cli "flags", 0 end },
    { "IL_LIBRARY", data_fixture, function(pe) return "I4", pe:cli "flags", 5 end },
    { "no room for a signature", data_fixture, function(pe) return "I4", pe:cli "flags", 9 end },
    { "is not a CPU", data_fixture, function(pe) return "I2", pe.coff, 0xFD1D end },
    { "needs PE32+", data_fixture, function(pe) return "I2", pe.coff, 0x8664 end },
    { "exception directory", data_fixture, function(pe) return "I4", pe:directory "exceptions" + 4, 12 end },
    { "SizeOfImage", data_fixture, function(pe) return "I4", pe.optional + 56, 0x2000 end },
    { "entry point", data_fixture, function(pe) return "I4", pe:cli "entry_point", 0x06000099 end },
    { "id differs", pdb_fixture, function(pe) return "I4", pe:debug_entry(2) + 4, 1 end },
    { "checksum differs", pdb_fixture, function(pe) return "I8", pe:follow(pe:debug_entry(19) + 20) + 8, 1 end },
    { "not aligned to 8", data_fixture, function(pe)
      return "I4", pe:row("FieldRVA", 3), pe:get("I4", pe:row("FieldRVA", 3)) & ~7 | 1
    end },
  }
  for _, entry in ipairs(damage) do
    it(("says '%s' of a file patched to deserve it"):format(entry[1]), function()
      local path = fixtures.writable(entry[2]())
      local image = Image.read(path)
      image:set(entry[3](image))
      assert.matches(entry[1], findings { "verify", image:write(path), "--aligned" }, 1, true)
    end)
  end

  it("notices a PDB that describes other bodies", function()
    local release = fixtures.writable(fixtures.csharp "lines")
    files.copy(files.dirname(pdb_fixture()) .. "/app.pdb", files.dirname(release) .. "/app.pdb")
    local report = findings { "verify", release }
    for _, finding in ipairs { "point lies outside", "scope is empty", "has no slot", "async step", "stale" } do
      assert.matches(finding, report)
    end
  end)
end)

describe("The comparison #unsanitized", function()
  local ORIGINAL = [[
    [System.Obsolete("old")] class Program {
      const int Limit = 1;
      static System.ReadOnlySpan<byte> Data => [7, 8, 9];
      static void Main() { System.Console.WriteLine("text"); }
    }]]

  local function build(from, to, resource)
    local source = ORIGINAL:gsub(from or "^", to or "")
    return csharp.compile { source = source, files = { notes = resource or "a" }, flags = { "-resource:notes" } }
  end

  -- stylua: ignore
  local changes = {
    { "an attribute", "type Program: 'attribute", "old", "new" },
    { "a constant", "Limit : Int32: 'constant", "= 1", "= 2" },
    { "a flag", "Main%(%) Void: 'flags", "static void", "public static void" },
    { "an operand", "ldstr \"text\"' became", "text", "txet" },
    { "a line", "Main%(%) Void: 'line", "static void", "\nstatic void" },
    { "field data", "PrivateImplementationDetails.*removed", "8, 9", "9, 8" },
    { "a resource", "resource notes", "^", "", "b" },
  }
  for _, change in ipairs(changes) do
    it("notices a change of " .. change[1], function()
      assert.matches(change[2], findings { "compare", build(), build(table.unpack(change, 3)) })
    end)
  end

  it("sees no difference between long and short encodings", function()
    assert.has_no.errors(function()
      tools.compare(fixtures.il "odd_flow", (fixtures.il("odd_flow", { flags = { "-optimize" } })))
    end)
  end)
end)

describe("The JIT check #unsanitized", function()
  it("names the methods that the runtime refuses, and no others", function()
    local report = findings { "jit", (fixtures.il("invalid", { flags = { "-error" } })) }
    assert.matches("Bad::Underflow[^\n]*InvalidProgramException", report)
    assert.not_matches("LongBranch", report)
  end)

  it("compiles virtual methods too", function()
    local source = [[#include "prelude.il"
      .assembly app {}
      .class Bad extends [System.Runtime]System.Object { .method public virtual void Slot() { pop ret } }]]
    assert.matches(
      "Bad::Slot[^\n]*InvalidProgramException",
      findings { "jit", (fixtures.il(nil, { source = source })) }
    )
  end)
end)

describe("The JIT check on a program's own runtime #unsanitized", function()
  local function library(source)
    return csharp.compile { name = "parts", library = true, source = source }
  end

  it("names the methods that lost what they call, virtual and generic ones too, and excuses old failures", function()
    local user = csharp.compile {
      name = "user",
      library = true,
      references = { library "public class Part { public static void Lost() {} public static void Never() {} }" },
      source = [[public class User<T> { public virtual void OfType() => Part.Lost(); }
        public class User {
          public virtual void Virtual() => Part.Lost();
          public static void Generic<T>() where T : struct => Part.Lost();
          public static void Broken() => Part.Never();
        }]],
    }
    local runtime = files.dirname(self_contained.copy(hosted_jit.probe()))
    local function folder_with(parts)
      local folder = files.temp_folder()
      for _, path in ipairs { user, parts, hosted_jit.probe() } do
        files.copy(path, folder .. "/" .. files.basename(path))
      end
      for _, name in ipairs { "Private.CoreLib", "Runtime", "Runtime.InteropServices" } do
        files.copy(("%s/System.%s.dll"):format(runtime, name), ("%s/System.%s.dll"):format(folder, name))
      end
      return folder
    end
    local before = folder_with(library "public class Part { public static void Lost() {} }")
    local result = hosted_jit.compare(before, folder_with(library "public class Part {}"), {}, { "user.dll" })
    assert.equal(1, result.code, result.stderr)
    for _, name in ipairs { "OfType", "Virtual", "Generic" } do
      assert.matches("::" .. name .. "[^\n]*MissingMethodException", result.stdout)
    end
    assert.matches("1 refused as before, 3 newly refused", result.stdout)
  end)
end)
