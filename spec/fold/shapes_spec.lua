-- Shapes that real compilers seldom or never write.
local Image = require "support.pe_image"
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local expectations = require "support.expectations"
local files = require "support.files"
local fixtures = require "support.fixtures"
local tools = require "support.tools"

local function patched(name, patch)
  local path = fixtures.writable((fixtures.il(name)))
  local image = Image.read(path)
  patch(image)
  return image:write(path)
end

local function lines(count, template)
  local all = {}
  for index = 1, count do
    all[index] = template:gsub("@", index)
  end
  return table.concat(all, "\n")
end

-- Folds an application made of the methods given, and checks that it prints what it did before.
local function fold_generated(methods, flags)
  local input = fixtures.il(nil, { source = '#include "prelude.il"\n.assembly app {}\n' .. methods })
  local output = cli.fold(input)
  tools.verify(output, flags)
  assert.equal(dotnet.run(input), dotnet.run(output))
  assert.is_false(expectations.holds_literal(output, "gone:"))
  return output
end

local DEAD = 'OFF brfalse skip@ ldstr "gone: @" SAY skip@:'

describe("Folding unusual IL", function()
  for _, name in ipairs { "rare_opcodes", "odd_flow", "globals_and_data", "varargs" } do
    it(("keeps %s.il valid, and its behaviour the same"):format(name), function()
      local input, source = fixtures.il(name)
      local output = cli.fold(input)
      tools.verify(output, { "--aligned" })
      tools.compare(input, output, { "--skip-bodies" })
      expectations.check_output(source, output)
      expectations.check_literals(source, input, output)
    end)
  end

  it("keeps tail calls, vararg call sites and the zeroing of localloc", function()
    local rare = tools.describe((cli.fold((fixtures.il "rare_opcodes"))))
    assert.matches("tail%.\n  @%d+ call Program::Twice", rare "method Program::Tail(")
    assert.matches("zeroed True", rare "method Program::ZeroedStack(")
    local varargs = tools.describe((cli.fold((fixtures.il "varargs"))))
    assert.matches("First(Int32, ..., String, Double)", varargs "method Program::Caller(", 1, true)
  end)

  it("gives every branch its shortest form, at each distance around the one-byte limit", function()
    local methods, calls = {}, {}
    for size = 112, 132 do
      local padding = "ldarg.0 " .. ("neg "):rep(size - 6) .. "SAY_INT"
      methods[#methods + 1] = ([[
        .method static void Hop%d(int32) {
          ldarg.0 brfalse behind %s %s
          behind: ldarg.0 ldc.i4.1 sub starg.s 0 %s %s ldarg.0 ldc.i4.0 bgt behind
          ret
        }]]):format(size, DEAD:gsub("@", "1"), padding, DEAD:gsub("@", "2"), padding)
      calls[#calls + 1] = ("ldc.i4.0 call void Hop%d(int32) ldc.i4.2 call void Hop%d(int32)"):format(size, size)
    end
    local main = ".method static void Main() { .entrypoint " .. table.concat(calls, "\n") .. " ret }"
    fold_generated(table.concat(methods, "\n") .. main, { "--long-branches", "--unreachable" })
  end)

  it("writes fat exception sections for many clauses, or for long ones", function()
    local clause = DEAD .. " nop .try { ldc.i4 @ SAY_INT leave next@ } finally { ldc.i4 -@ SAY_INT endfinally } next@:"
    local long = ".try { " .. lines(60, "ldc.i4 @ SAY_INT") .. " leave done } finally { ldc.i4.0 SAY_INT endfinally }"
    fold_generated(([[
      .method static void Many() { %s ret }
      .method static void Long() { %s nop %s done: ret }
      .method static void Main() { .entrypoint call void Many() call void Long() ret }
    ]]):format(lines(21, clause), DEAD:gsub("@", "1"), long))
  end)

  it("renumbers locals across the 255 boundary when some die", function()
    fold_generated(
      ([[
      .method static void Main() {
        .entrypoint
        .locals init (%s %s int32 last)
        OFF brfalse live ldstr "gone: locals" SAY %s
        live: %s %s ret
      }]]):format(
        lines(20, "int64 dead@,"),
        lines(270, "int32 live@,"),
        lines(20, "ldloca dead@ pop"),
        lines(270, "ldc.i4 @ call int32 Settings::Unknown(int32) stloc live@"),
        lines(270, "ldloc live@ SAY_INT")
      )
    )
  end)

  it("folds a body of twenty thousand blocks", function()
    local output = fold_generated(".method static void Main() { .entrypoint " .. lines(10000, DEAD) .. " ret }")
    assert.is_true(files.size(output) < 16 * 1024)
  end)

  it("changes only one of two methods that share a body", function()
    local source = [[
      Console.WriteLine(Twins.First() + " " + Twins.Second());
      static class Twins {
        public static int First() => Unknown(1);
        public static int Second() => Unknown(1);
      }]]
    local rules = 'return { require("pgolua.rules").returns("Twins::First()", 2) }'
    local output = cli.fold(fixtures.csharp(nil, { source = source }), { "--rules", files.temp_file("r.lua", rules) })
    assert.equal("2 1\n", dotnet.run(output))
  end)
end)

describe("Rewriting unusual metadata", function()
  for name, file in pairs { manifest = "app.dll", netmodule = "part.netmodule" } do
    it(("folds %s.il and keeps the rest of it"):format(name), function()
      local input, source = fixtures.il(name, { name = file })
      local output = cli.fold(input)
      tools.verify(output)
      tools.compare(input, output, { "--skip-bodies" })
      expectations.check_literals(source, input, output)
    end)
  end

  it("follows FieldPtr and MethodPtr tables in an uncompressed stream", function()
    local input = patched("members", function(image)
      image:add_table("FieldPtr", string.pack("<I2I2", 2, 1))
      image:add_table("MethodPtr", string.pack("<I2I2I2I2I2", 1, 2, 4, 3, 5))
    end)
    assert.equal("SecondMethod\nSecondField\n", dotnet.run(input))
    local output = cli.fold(input)
    tools.verify(output)
    assert.equal("SecondMethod\nSecondField\n", dotnet.run(output))
    assert.is_false(expectations.holds_literal(output, "gone:"))
  end)
end)

describe("A file that cannot be rewritten is copied with a warning", function()
  local function assert_copied(input, reason)
    local output, result = cli.fold(input, { "--rewrite-all" })
    assert.is_true(files.read(input) == files.read(output), "the file was changed")
    assert.matches("app.dll", result.stderr, 1, true)
    assert.matches(reason, result.stderr:lower())
  end

  it("when it is mixed-mode", function()
    local input = patched("members", function(image)
      image:set("I4", image:cli "flags", 0)
    end)
    assert_copied(input, "mixed")
  end)

  it("when it has vtable fixups", function()
    local input = patched("vtable_fixups", function(image)
      image:set("I4", image:cli "flags", 1) -- ILONLY, so that the fixups are the only obstacle
    end)
    assert_copied(input, "fixup")
  end)

  it("when it is an edit-and-continue delta", function()
    local input = patched("members", function(image)
      image:add_table("EncLog", string.pack("<I4I4", 0x06000003, 0))
      image:add_table("EncMap", string.pack("<I4", 0x06000003))
    end)
    assert_copied(input, "edit.and.continue")
  end)
end)
