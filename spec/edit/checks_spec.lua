local edit = require "pgolua.edit"

local TRY = "try a..b finally b..c\n"

describe("A body is refused, with its line,", function()
  local editor = edit.create "sample"
  local type = editor:add_type "public class Sample"
  local method = type:add_method("public static void Run(int count)", "ret")
  type:add_field "static int Total"

  for _, case in ipairs {
    { "", 1, "no instructions" },
    { "nop\npop\nret", 2, "too few values (depth 0)" },
    { "ldc.i4.0\n\nret", 3, "values are left on the stack (depth 1)" },
    { "nop\r\nnop", 2, "runs past the end" },
    { "ldarg count\nbrtrue join\nldc.i4.0\njoin: ret", 3, "differs from that on another path" },
    { "br nowhere", 1, 'no label "nowhere"' },
    { "a: nop\na: ret", 2, "defined twice" },
    { "br in\nvolatile.\nin: ldsfld Sample::Total\npop; ret", 1, "between a prefix" },
    { "ldloc.0; pop; ret", 1, "no such local" },
    { "ldarg 1; pop; ret", 1, "no such argument" },
    { "ldarg this; pop; ret", 1, 'no parameter "this"' },
    { "local x: int\nlocal x: long\nret", 2, 'a local "x" already' },
    { "nop\nlocal x: Sampel\nret", 2, 'no type "Sampel"; did you mean "Sample"?' },
    { "ldtoken !!0; pop; ret", 1, "no generic parameter !!0" },
    { "// a comment\nldsrt 1", 2, "no such instruction" },
    { "ldc.i4 4294967296; pop; ret", 1, "not a whole number" },
    { "ldc.i8 0x10000000000000001; pop; ret", 1, "not a whole number" },
    { "ldc.r8 1,5; pop; ret", 1, "takes a number" },
    { 'ldstr "caf\xE9"; pop; ret', 1, "UTF-8" },
    { "call Sample::Total; ret", 1, 'no such member as "Total"' },
    { "call Sample::Run(long); ret", 1, 'did you mean "Sample::Run(int)"?' },
    { "call System.Console::WriteLine; ret", 1, "write one in full" },
    { "ldnull; ldc.i4.0; callvirt Sample::Run(int); ret", 1, "is static" },
    { "call [Absent]Far.Away::Go(); ret", 1, "write the member in full" },
    { "local [Absent]Far.Away; ret", 1, '"class" or "valuetype"' },
    { "ldtoken " .. ("System.Nullable<"):rep(5000), 1, "" },
    { "endfinally", 1, "in no finally" },
    { "rethrow", 1, "in no catch" },
    { TRY .. "a: nop\nb: endfinally\nc: ret", 2, "only leave can end a try" },
    { TRY .. "a: ret\nb: endfinally\nc: ret", 2, "cannot return from inside a region" },
    { TRY .. "a: leave c\nb: leave c\nc: ret", 3, "only endfinally" },
    { TRY .. "br b\na: leave c\nb: endfinally\nc: ret", 2, "only an exception can enter" },
    { TRY .. "br in\na: nop\nin: leave c\nb: endfinally\nc: ret", 2, "only at its start" },
    { TRY .. "ldnull\na: leave c\nb: endfinally\nc: ret", 2, "must be empty where a try starts" },
    { "try b..a finally b..c\na: leave c\nb: endfinally\nc: ret", 1, "empty or backward" },
    { TRY .. "try in..c fault c..d\na: nop\nin: leave d\nb: endfinally\nc: endfinally\nd: ret", 2, "partly overlaps" },
  } do
    it(("for %q"):format(case[1]:sub(1, 60)), function()
      local _, message = pcall(method.set_body, method, case[1])
      assert.matches(("Sample::Run(int), IL line %d ("):format(case[2]), message, 1, true)
      assert.matches(case[3], message, 1, true)
      assert.equal("ret", method:il())
    end)
  end
end)

describe("The tables of a module", function()
  local pgo = require "pgolua"
  local shop = require "api.shop"

  it("refuse values that no cell can hold, and any use once closed", function()
    local module = pgo.open(shop.shapes())
    local tables = module.program:tables(module)
    assert.error_matches(function()
      tables:add("TypeRef", { scope = 0x02000001 })
    end, "'scope' is not the token")
    assert.error_matches(function()
      tables:add("Field", { signature = "\6\255" }, 0x02000001)
    end, "'signature' is malformed")
    assert.error_matches(function()
      tables:row(0x02FFFFFF)
    end, "not the token")
    module:close()
    assert.equal("tables (closed)", tostring(tables))
    assert.error_matches(function()
      tables:emit()
    end, "closed")
  end)

  it("survive random edits", function()
    local module <close> = pgo.open(shop.shapes())
    local names = { "TypeRef", "TypeDef", "Field", "MethodDef", "Param", "MemberRef", "TypeSpec", "MethodSpec" }
    table.move({ "NestedClass", "FieldRVA", "ManifestResource", "Module", "Property", "PropertyMap" }, 1, 6, 9, names)
    local codes, emitted = {}, 0
    for _, opcode in pairs(require("pgolua.core").opcodes()) do
      codes[#codes + 1] = opcode.code
    end
    table.sort(codes)
    math.randomseed(6)
    for _ = 1, tonumber(os.getenv "FLIPS") or 200 do
      local tables <close> = module.program:tables(module)
      local function token(name)
        local all = tables:tokens(name or names[math.random(#names)])
        return all[math.random(#all + 1)] or 0x02000001
      end
      local function value()
        return ({ token(), math.random(0, 4), token "MethodDef", { math.random(0, 3) } })[math.random(4)]
      end
      for _ = 1, 6 do
        local row, body = tables:row(token()), { instructions = {}, regions = {} }
        for _, key in ipairs { "scope", "extends", "parent", "method", "enclosing", "rva", "offset", "field" } do
          row[key] = math.random(3) == 1 and value() or row[key]
        end
        for index = 1, math.random(0, 3) do
          body.instructions[index] = { code = codes[math.random(#codes)], operand = value() }
        end
        body.regions[1] = math.random(3) == 1 and { kind = "filter", try_end = 1, handler_start = 2, handler_end = 3 }
          or nil
        pcall(tables.add, tables, names[math.random(#names)], row, token())
        pcall(tables.set, tables, token(), row)
        pcall(tables.set_body, tables, token "MethodDef", body)
        pcall(
          tables.replace_use,
          tables,
          token "MethodDef",
          { offset = math.random(0, 9), code = 0x28, operand = value() }
        )
        pcall(tables.uses, tables, { token() })
      end
      tables:remove(token())
      emitted = emitted + (pcall(tables.emit, tables, (shop.shapes():gsub("dll$", "pdb"))) and 1 or 0)
    end
    assert.is_true(emitted > 0)
  end)
end)
