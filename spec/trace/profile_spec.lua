local csharp = require "support.csharp"
local files = require "support.files"
local nettrace = require "support.nettrace"
local pgo = require "pgolua"
local traced = require "support.traced"

local open = traced.profile

local function callees_of(entry)
  local weights = {}
  for _, callee in ipairs(entry.callees) do
    weights[callee.name] = callee.weight
  end
  return weights
end

describe("A trace's profile", function()
  local ZEBRA, APPLE, MANGO, OPEN = 1, 2, 3, 4
  local application, module
  setup(function()
    application = traced.application()
    module = pgo.open(application)
  end)

  -- The method with id N lies at N * 0x1000.
  local function load(trace, id, selector, time)
    local token = module:methods(selector)().token
    return trace:body { id = id, address = id * 0x1000, token = token, name = selector:gsub("<T>", "`1"), time = time }
  end

  local function with_methods(trace)
    load(trace, ZEBRA, "Program::Zebra", 30)
    load(trace, APPLE, "Program::Apple", 10)
    return load(trace, MANGO, "Program::Mango", 20)
  end

  local function started(options)
    return nettrace.new(options):module(1, application)
  end

  it("orders methods by time, whatever the order of the file", function()
    local profile, warnings = open(with_methods(nettrace.new()):module(1, application):save())
    assert.same({}, warnings)
    for order, name in ipairs { "Apple", "Mango", "Zebra" } do
      assert.equal(order, profile:find(module:methods("Program::" .. name)()).order)
    end
  end)

  for _, pointer_size in ipairs { 4, 8 } do
    it(("weighs %d-byte stacks that come before their code, and counts recursion once"):format(pointer_size), function()
      local trace = started { pointer_size = pointer_size }
      trace:samples({ 0x1000, 0x2010, 0x2020, 0x2020, 0x3100 }, { times = 3 }):samples { 0x20FF, 0x3001 }
      trace:samples({ 0x3000 }, { times = 5, external = true }):samples { 0x9000, 0x1001 }
      local profile, _, tally = open(with_methods(trace):save())
      local zebra, apple, mango =
        profile:find "Program::Zebra()", profile:find "Program::Apple()", profile:find "Program::Mango()"
      assert.same({ 3, 1, 0 }, { zebra.weight, apple.weight, mango.weight })
      assert.same({ ["Program::Zebra()"] = 3, ["Program::Apple()"] = 3 }, callees_of(apple))
      assert.same({ ["Program::Apple()"] = 4 }, callees_of(mango))
      assert.same({ 4, 5, 1 }, { tally.samples, tally.idle_samples, tally.unknown_samples })
    end)
  end

  it("gives a sample to the method that stopped for it", function()
    local trace = with_methods(started())
    trace:body { id = 9, module = 2, address = 0x9000, token = 0x06000001, name = "System.Threading.Thread::PollGC" }
    assert.equal(1, open(trace:samples({ 0x9001, 0x1001 }):save()):find("Program::Zebra()").weight)
  end)

  it("joins counts that come in pieces, and drops those that lost one", function()
    -- Two 64-bit blocks: 2^40 at IL 0, and one less at IL 5.
    local data = "\12\x80\x84\2\xC1" .. string.pack(">i8", 1 << 40) .. "\2\10\x7F" .. "\4\xBF\x7D"
    local trace = with_methods(started())
    trace:counts(ZEBRA, 0, false, data:sub(1, 7)):counts(APPLE, 0, false, data:sub(1, 7), { thread = 2 })
    trace:counts(ZEBRA, 1, true, data:sub(8)):counts(APPLE, 2, true, data:sub(8), { thread = 2 })
    local profile = open(trace:save())
    assert.same(
      { { offset = 0, count = 1 << 40 }, { offset = 5, count = (1 << 40) - 1 } },
      profile:find("Program::Zebra()").blocks
    )
    assert.same({}, profile:find("Program::Apple()").blocks)
    assert.error_matches(function()
      open(trace:counts(MANGO, 0, true, "\12\x80\x84\xC0\x7F\xFF\xFF\xFF"):save())
    end, "event 297 of .* is malformed")
  end)

  it("lists an instantiation under its definition when its arguments are missing, or hold themselves", function()
    local box, method = module:types "Box<T>"(), module:methods "Box<T>::Open"()
    local bare = load(started(), OPEN, "Box<T>::Open")
    for _, path in ipairs { bare:save(), bare:type(50, box.token, { 50 }):details(OPEN, 50, method.token):save() } do
      local profile, warnings = open(path)
      assert.truthy(profile:find(method))
      assert.matches("^1 generic instantiations are listed under their definitions", warnings[1])
    end
  end)

  it("keeps by name the methods of an assembly that is missing, and finds it through a reference", function()
    local path = with_methods(nettrace.new():module(1, [[C:\app\traced.dll]])):save()
    local profile, warnings = open(path)
    assert.same({
      "cannot find or read traced.dll; name the folder with --reference",
      "3 methods do not resolve, of which 3 are kept by name",
    }, warnings)
    assert.is_true(profile:find("Program::Zebra()").unresolved)
    profile, warnings = open(path, { files.dirname(application) })
    assert.same({}, warnings)
    assert.equal("traced", profile:find("Program::Zebra()").assembly)
  end)

  it("trusts no token of an id that two modules had", function()
    local profile, warnings = open(with_methods(started()):module(1, "/other.dll"):save())
    assert.matches("another assembly took its id", warnings[1])
    assert.is_nil(profile:find("Program::Zebra()").token)
  end)

  it("prefers the build that ran, and matches another by unique names alone", function()
    local copy = files.copy(files.dirname(application), files.temp_folder()) .. "/traced.dll"
    local path = traced.trace(copy, "--counts", "work")
    local other = csharp.compile {
      name = "traced",
      library = true,
      source = "class Program { int Loop(int n) => n; int Apple() => 0; int Apple(int n) => n; }",
    }
    assert.same({}, (select(2, open(path, { files.dirname(other) }))))
    files.copy(other, copy)
    local profile, warnings = open(path)
    assert.matches("not the build that ran, by its PDB id: " .. copy, warnings[1], 1, true)
    local loop = profile:find "Program::Loop(int)"
    assert.same({ 0x06000001, {} }, { loop.token, loop.blocks })
    assert.is_true(profile:find("Program::Apple()").unresolved)
  end)
end)
