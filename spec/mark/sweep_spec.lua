local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"
local hosted_jit = require "support.hosted_jit"
local pgo = require "pgolua"
local process = require "support.process"
local scaled = require "support.scaled"
local self_contained = require "support.self_contained"
local sweeping = require "support.sweeping"
local tools = require "support.tools"

local FIXTURES = sweeping.fixtures()

local function assert_swept(input, output)
  assert.is_true(#sweeping.dead_in(input) > 0, "the fixture has nothing to remove")
  assert.same({}, sweeping.dead_in(output), "these should have gone")
end

local function assert_each_runs(application)
  local expected, printed = {}, {}
  for _, fixture in ipairs(FIXTURES) do
    local result = process.run { "dotnet", application, fixture.name }
    expected[fixture.name], printed[fixture.name] = fixture.prints, result.stdout .. result.stderr
  end
  assert.same(expected, printed)
end

describe("Sweeping a framework-dependent program", function()
  local outputs = {}

  for _, fixture in ipairs(FIXTURES) do
    it(("%s.cs: %s"):format(fixture.name, fixture.claim), function()
      local input = sweeping.compile(fixture.name .. ".cs")
      local output, result = sweeping.trim(input)
      outputs[#outputs + 1] = output
      assert.equal(fixture.prints, dotnet.run(input))
      assert.equal(fixture.prints, dotnet.run(output))
      assert_swept(input, output)
      assert.equal("", result.stderr)
    end)
  end

  it("keeps the interfaces of an unconstructed class only where a body meets both", function()
    local output <close> = pgo.open((sweeping.trim(sweeping.compile "null_as_interface.cs")))
    local shapes = {}
    for type in output:types "null_as_interface.*" do
      shapes[#shapes + 1] = type.interfaces[1] and type.name or nil
    end
    assert.same({ "ByParameter", "ByResult", "ByField", "ByLocal", "ByArray", "ShapeBase" }, shapes)
  end)

  it("keeps a class that is only tested for, where the test cannot be rewritten", function()
    local input = fixtures.il(nil, {
      source = [[
        #include "prelude.il"
        .assembly app {}
        .class Stays extends [System.Runtime]System.Object {}
        .class Goes extends [System.Runtime]System.Object {}
        .method static void Invalid(object) { ldarg.0 isinst Stays pop pop ret }
        .method static void Valid(object) { ldarg.0 isinst Goes pop ret }
        .method static void Main() { .entrypoint ldnull call void Valid(object) ldftn void Invalid(object) pop ret }]],
    })
    local output <close> = pgo.open((sweeping.trim(input)))
    assert.same({ 1, 0 }, { #output:search("type", "Stays"), #output:search("type", "Goes") })
  end)

  it("leaves each of those valid, and acceptable to the JIT #unsanitized", function()
    assert.is_true(#outputs > 0, "this checks the outputs of the specs before it")
    tools.verify(outputs, { "--aligned" })
    tools.jit(outputs)
  end)

  it("does the same to all of them in one Debug build", function()
    local input = sweeping.compile_all "Debug"
    local output = sweeping.trim(input)
    assert_each_runs(output)
    assert_swept(input, output)
    tools.verify(output, { "--aligned" })
    tools.jit(output)
  end)
end)

describe("Sweeping all of them with the runtime beside them", function()
  local input, output

  lazy_setup(function()
    input = self_contained.copy(sweeping.compile_all "Release")
    output = sweeping.trim(input, { "--jobs", "1" })
  end)

  it("leaves programs that print what they did", function()
    assert_each_runs(output)
  end)

  it("removes what is dead in the program, and most of the runtime", function()
    assert_swept(input, output)
    local folder = files.dirname(output)
    assert.is_false(files.exists(folder .. "/System.Data.Common.dll"))
    assert.is_false(files.exists(folder .. "/mscorlib.dll"))
    assert.is_true(files.size(folder .. "/System.Private.CoreLib.dll") < files.size(dotnet.corelib) / 2)
  end)

  it("writes the same bytes for any number of jobs", function()
    for _, jobs in ipairs { "2", "7" } do
      local again = sweeping.trim(input, { "--jobs", jobs })
      assert.equal("", process.run({ "diff", "-rq", files.dirname(output), files.dirname(again) }).stdout)
    end
  end)

  it("leaves valid files #unsanitized", function()
    assert.has_no.errors(function()
      tools.verify(files.dirname(output), { "--aligned" })
    end)
  end)

  it("leaves no method that the trimmed runtime cannot compile #unsanitized", function()
    local lines = { ('-a "%s" entrypoint'):format(input) }
    for _, assembly in ipairs(files.list(files.dirname(input), "%.dll$")) do
      lines[#lines + 1] = ('-reference "%s"'):format(assembly)
    end
    local result = hosted_jit.check(files.temp_file("link.rsp", table.concat(lines, "\n")))
    assert.equal(0, result.code, result.stdout .. result.stderr)
  end)
end)

describe("Sweeping the benchmark's generated programs", function()
  for _, shape in ipairs(scaled.SHAPES) do
    it(("leaves the shape '%s' smaller, and printing the same sum"):format(shape), function()
      local input = scaled.program(shape, 2000)
      local output = sweeping.trim(input)
      assert.equal(dotnet.run(input), dotnet.run(output))
      assert.is_true(files.size(output) < files.size(input) * 0.8)
    end)
  end
end)

-- $FLIPS tries more.
describe("Marking a damaged program", function()
  it("succeeds or refuses it, and never crashes", function()
    local application = fixtures.writable(sweeping.compile_all "Release")
    local original, folder = files.read(application), files.temp_folder()
    -- Damage to the metadata is what reaches the marker.
    local metadata = assert(original:find("BSJB", 1, true))
    local survived = 0
    for seed = 1, tonumber(os.getenv "FLIPS" or 120) do
      math.randomseed(seed)
      local bytes = original
      for _ = 1, math.random(4) do
        local at = math.random(seed % 4 == 0 and 1 or metadata, #bytes)
        bytes = bytes:sub(1, at - 1) .. string.char(math.random(0, 255)) .. bytes:sub(at + 1)
      end
      files.write(application, bytes)
      local result = cli.run({ "trim", application, "--mode", "full", "-o", folder }, { timeout = 30 })
      local context = ("seed %d: exit %d: %s"):format(seed, result.code, result.stderr)
      assert.is_true(result.code == 0 or result.code == 1 and result.stderr:find "app%.dll" ~= nil, context)
      assert.is_nil(result.stderr:find "stack traceback", context)
      survived = survived + (result.code == 0 and 1 or 0)
    end
    assert.is_true(survived > 0, "no damaged file got as far as being marked")
  end)
end)
