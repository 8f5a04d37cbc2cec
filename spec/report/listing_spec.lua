-- The listing of `inspect`: printed as it is read, with the usual operands spelled by the engine.
local View = require "pgolua.edit.view"
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local il = require "support.il"
local json = require "dkjson"
local listing = require "pgolua.report.listing"
local pgo = require "pgolua"
local process = require "support.process"
local report = require "pgolua.report"
local shop = require "api.shop"

-- Each operand here needs more than its name, in one way or another.
local ODD = [[
.assembly extern System.Runtime {} .assembly extern Absent {} .assembly odd {}
.class System.Uri extends [System.Runtime]System.Object {
  .field static int32 'ref' .field static int32 F .field static int64 F
}
.class T extends [System.Runtime]System.Object { }
.class Odd`1<T> extends [System.Runtime]System.Object {
  .method static int32 Twin() { ldc.i4.0 ret }
  .method static int64 Twin() { ldc.i8 0 ret }
  .method static void Like<A>(!!A a) { ret }
  .method static int32 Like<B>(!!B b) { ldc.i4.0 ret }
  .method static vararg void Many() { ret }
  .method static void Hides<T>() { ldtoken !T pop ldtoken !!T pop ret }
  .method static void Uses() {
    .locals (int32& pinned, int32 modreq(T), int32[0...,2...5], class [Absent]Gone, method void *(int32))
    ldtoken T pop  ldtoken !T pop  ldtoken System.Uri pop  ldtoken [System.Runtime]System.Uri pop
    ldtoken class [Absent]Gone[] pop  ldtoken Odd`1 pop  ldtoken int32 modopt(T)[] pop
    ldsfld int32 System.Uri::'ref' pop  ldsfld int64 System.Uri::F pop
    call int64 class Odd`1<int32>::Twin() pop
    ldc.i4.0 call void class Odd`1<!T>::Like<int32>(!!0)
    ldc.i4.0 call vararg void Odd`1::Many(..., int32)
    ldnull call instance string System.Uri::ToString() pop
    call void [Absent]Gone::Run()
    ldstr "\"quoted\" \\ é" pop
    ret
  }
}]]

describe("The listing of inspect", function()
  local odd = il.assemble { name = "odd", source = ODD }
  local inputs = { odd, shop.shapes(), dotnet.framework .. "/System.Linq.dll" }
  for path in (os.getenv "ASSEMBLIES" or ""):gmatch "%S+" do
    inputs[#inputs + 1] = path
  end

  for _, path in ipairs(inputs) do
    it("spells each operand and local as the editor does, in " .. files.basename(path), function()
      local module <close> = pgo.open(path)
      local view, count = View.of(View.new_workspace(module.program), module), 0
      local quick = { il = true, shadowed = require("pgolua.edit.spelling").shadowed(view) }
      for method in module:methods() do
        local function text(detail)
          return table.concat(listing.lines { methods = listing.describe({ method }, detail, view) }, "\n")
        end
        assert.equal(text { il = true }, text(quick))
        count = count + 1
      end
      assert.is_true(count > 5)
    end)
  end

  it("is the same when printed as it is read, as text and as JSON", function()
    for _, case in ipairs {
      { { "--il", "--blocks" }, { il = true, blocks = true } },
      { { "--il", "--summary" }, { il = true, summary = true } },
      { { "--summary" }, { summary = true } },
      { { "--method", "*::Uses" }, { methods = { "*::Uses" } } },
    } do
      local whole = report.inspect({ odd, shop.shapes() }, case[2])
      local command = { "inspect", odd, shop.shapes(), case[1] }
      assert.same(json.decode(pgo.json.encode(whole)), cli.json(command))
      assert.equal(table.concat(report.listing_lines(whole), "\n") .. "\n", process.check(cli.run(command)).stdout)
    end
  end)

  it("is an empty list for an assembly with no methods", function()
    local empty = il.assemble { name = "empty", source = ".assembly empty {}" }
    assert.same({ methods = {} }, cli.json { "inspect", empty, "--il" })
    assert.equal("", process.check(cli.run { "inspect", empty, "--il" }).stdout)
  end)
end)
