local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local json = require "dkjson"
local manual = require "support.manual"
local nuget = require "support.nuget"
local pgo = require "pgolua"
local process = require "support.process"
local self_contained = require "support.self_contained"
local traced = require "support.traced"

local function recorded(result)
  assert.same({}, files.list(result.folder, "pgolua"))
  return pgo.profile.open(result.folder .. "/run.mibc")
end

local function record(major, flags, arguments)
  local result = process.check(traced.record(traced.application(major), flags, arguments))
  assert.equal("", result.stderr)
  return recorded(result), result
end

for _, major in ipairs { 8, 10 } do
  describe(("Recording on .NET %d%s"):format(major, major == 8 and " #unsanitized" or ""), function()
    local profile
    setup(function()
      profile = record(major, "--counts", "work")
    end)

    it("counts each block of a loop exactly", function()
      local counts = {}
      for index, block in ipairs(profile:find("Program::Loop(int)").blocks) do
        counts[index] = block.count
      end
      assert.same({ 1, 1234, 124, 1234, 1235, 1 }, counts)
    end)

    it("lists the methods that ran, in their order, under the scenario", function()
      local first = profile:find("Program::Work()").order
      for step, name in ipairs { "Zebra()", "Apple()", "Mango()", "Loop(int)" } do
        assert.equal(first + step, profile:find("Program::" .. name).order)
      end
      assert.is_nil(profile:find "Program::NeverCalled()")
      assert.same({ { name = "run", mask = 1 } }, profile.scenarios)
      assert.equal(1, profile:find("Program::Work()").mask)
    end)

    it("names the types and methods seen at calls", function()
      local function seen(name)
        return profile:find("Program::" .. name).histograms[1].samples
      end
      assert.same({ "Square", "Triangle" }, seen "Measure(IShape)")
      assert.same({ "int[,]", "Pair<Colour>[]" }, seen "Hash(object)")
      assert.same({ "Square::Sides()" }, seen "Invoke(System.Func<int>)")
    end)

    it("gives a hot method the weight, and none to a thread that sleeps", function()
      local sampled, heaviest = record(major, "--samples", { "spin", 300 }), nil
      for entry in sampled:entries() do
        heaviest = heaviest and heaviest.weight >= entry.weight and heaviest or entry
      end
      assert.equal("Program::Hot()", heaviest.name)
      local calls = 0
      for _, callee in ipairs(sampled:find("Program::Spin(int)").callees) do
        calls = callee.entry == heaviest and callee.weight or calls
      end
      assert.is_true(calls >= heaviest.weight)
      assert.is_true(sampled:find("System.Threading.Thread::Sleep(int)").weight < heaviest.weight / 4)
    end)
  end)
end

describe("Recording misses no method that optimized code would inline #unsanitized", function()
  local application = csharp.compile {
    sources = { "spec/fixtures/trace/Inlined.cs" },
    framework = self_contained.framework(8),
  }

  for _, case in ipairs { { 10 }, { 10, "--counts" }, { 8 } } do
    it(("on .NET %d, with %s"):format(case[1], case[2] or "no option"), function()
      local input = case[1] == 8 and self_contained.copy(application, nil, 8) or application
      local result, output = process.check(traced.record(input, case[2] or {}, "Widget")), files.temp_folder()
      local path = result.folder .. "/run.mibc"
      process.check(cli.run { "trim", input, "-o", output, "--mode", "full", "--keep-profile", path })
      assert.equal("7 8\n", dotnet.run(output .. "/app.dll", { "Widget" }))
      assert.truthy(pgo.profile.open(path):find "Program::Small()")
    end)
  end
end)

describe("Recording", function()
  it("gives crossgen2 the instantiations that ran #unsanitized", function()
    local _, result = record(10, {}, "work")
    local image = result.folder .. "/traced.dll"
    local references = { "-r", dotnet.framework .. "/*.dll" }
    local crossgen2 = { nuget.executable("%.crossgen2%.", "crossgen2"), traced.application(), references, "-o", image }
    process.output { crossgen2, "--mibc", result.folder .. "/run.mibc", "--partial", "--map" }
    local map = files.read(result.folder .. "/traced.map")
    for _, name in ipairs {
      "Box_1<Int32>__Open",
      "Box_1<System___Canon>__Open",
      "Box_1<traced_Pair_1<traced_Colour>>__Mix<Int64>",
      "Program__Zebra",
    } do
      assert.truthy(map:find(name .. "  (MethodWithGCInfo)", 1, true), name)
    end
    assert.not_matches("NeverCalled +%(MethodWithGCInfo", map)
  end)

  it("merges every process that the command starts, the earlier first #unsanitized", function()
    local profile, result = record(10, { "--counts", "--format", "json" }, "parent")
    assert.equal(2, json.decode(result.stdout).processes)
    assert.equal(2, profile:find("Program::Zebra()").blocks[1].count)
    assert.is_true(profile:find("Program::Apple()").order > profile:find("Program::StartChild()").order)
  end)

  it("saves what a failing command ran, and fails too #unsanitized", function()
    local result = traced.record(traced.application(), {}, "fail")
    assert.same(
      { 1, "pgolua: dotnet exited with 7; run.mibc holds what ran until then\n" },
      { result.code, result.stderr }
    )
    assert.truthy(recorded(result):find "Program::Zebra()")
  end)

  it("saves the methods of a killed process, precompiled ones too, with a warning", function()
    local result = traced.record(traced.application(), "--samples", "killed")
    assert.equal(1, result.code)
    assert.matches("the trace is cut off.*dotnet was ended by signal 9", result.stderr)
    local profile = recorded(result)
    assert.truthy(profile:find "Program::Zebra()" and profile:find "System.Threading.Thread::Sleep(int)")
  end)

  it("runs the manual's examples #unsanitized", function()
    local folder = files.temp_folder()
    files.copy(files.dirname(require("api.shop").application()), folder .. "/app")
    assert.equal(6, manual.run("docs/traces.md", folder))
  end)

  local function run(arguments)
    local folder = files.temp_folder()
    local result = cli.run({ "profile", "record", arguments }, { cwd = folder, env = { TMPDIR = folder } })
    assert.same({}, files.list(folder))
    return result
  end

  it("passes arguments on as they are, and says when no .NET program ran", function()
    local result = run { "--scenario", "a", "--", "printf", "%s|", "a b", "$HOME", "--format", "*" }
    assert.same({ 1, "a b|$HOME|--format|*|" }, { result.code, result.stdout })
    assert.equal("pgolua: printf left no trace; did it start a .NET program?\n", result.stderr)
    assert.equal(
      "pgolua: ./absent: cannot run it: No such file or directory\n",
      run({ "--scenario", "a", "--", "./absent" }).stderr
    )
  end)

  it("hands a request to stop to the program, and still cleans up", function()
    local result = run { "--scenario", "a", "--", "sh", "-c", "kill $PPID; exec sleep 20" }
    assert.matches("sh was ended by signal 15", result.stderr)
  end)

  it("refuses bad usage before it runs anything", function()
    local named = { "--scenario", "a" }
    for _, flags in ipairs {
      {},
      { named, "--counts", "--samples" },
      { named, "--twice", "--counts" },
      { named, "-o", "a.txt" },
    } do
      assert.equal(2, run({ flags, "--", "touch", "ran" }).code)
    end
    local blocked = files.temp_file("file", "") .. "/a.mibc"
    assert.matches("cannot create the folder", run({ "--scenario", "a", "-o", blocked, "--", "touch", "ran" }).stderr)
  end)
end)
