local cli = require "support.cli"
local nettrace = require "support.nettrace"
local pgo = require "pgolua"
local traced = require "support.traced"
local traces = require "pgolua.trace"

local function open(path)
  local warnings = {}
  local code = traces.code(pgo.program(), path, {
    warn = function(message)
      warnings[#warnings + 1] = message
    end,
  })
  return code, warnings
end

local function bodies_of(code, name)
  local found = {}
  for number = 1, code.count do
    local body = code:body(number)
    found[#found + 1] = body.method.name == name and body or nil
  end
  return found
end

local function chain_at(code, address)
  local number, offset = code:lookup(address)
  local chain = {}
  for index, site in ipairs(assert(code:map(number):chain_at(offset))) do
    chain[index] = site.method.name .. "@" .. site.il_offset
  end
  return chain
end

for _, major in ipairs { 8, 10 } do
  describe("The JIT's code on .NET " .. major, function()
    local code, warnings, printed, path
    setup(function()
      local result
      path, result = traced.trace(traced.application(major), "--samples", { "spin", 100 })
      printed, code, warnings = result.stdout, open(path)
    end)

    local function offset_of_call(caller, callee)
      for instruction in code.program:methods(caller)():instructions() do
        if tostring(instruction):find(callee, 1, true) then
          return instruction.offset
        end
      end
    end

    local function address_in_chain()
      return bodies_of(code, "Chain::Outer()")[1].address + tonumber(printed:match "chain %d+ (%d+)") - 1
    end

    it("maps the frames that the program prints to the IL offsets that it prints", function()
      local names = { "Frames::Generic<int>(!!0)", "Frames::Generic<System.__Canon>(!!0)" }
      local callers = { "Frames::Outer(int)", "Frames::Outer(int)", "Frames::Outer(int)", "Program::Main(string[])" }
      local count = 0
      for token, native, il in printed:gmatch "frame (%d+) (%d+) (%d+)" do
        local body = bodies_of(code, callers[count % 5] or names[count // 5 + 1])[1]
        assert.equal(tonumber(token), body.method.definition.token)
        assert.same({ body.number, native - 1, tonumber(il), 0 }, { code:lookup(body.address + native - 1) })
        count = count + 1
      end
      assert.equal(10, count)
      assert.same({}, warnings)
    end)

    it("gives an inline chain three deep, with the call sites that this runtime records", function()
      local function site(caller, callee)
        return ("Chain::%s()@%s"):format(
          caller,
          major == 8 and offset_of_call("Chain::" .. caller, callee) or "unknown"
        )
      end
      local statement = offset_of_call("Chain::Third", "ldstr")
      assert.same(
        { "Chain::Third()@" .. statement, site("Second", "Third"), site("First", "Second"), site("Outer", "First") },
        chain_at(code, address_in_chain())
      )
    end)

    it("is symbolized from the command line", function()
      local frame = cli.json({ "symbolize", path, ("%x"):format(address_in_chain()) }).frames[1]
      assert.same({ "Chain::Third()", "/src/Traced.cs", 3 }, { frame.method, frame.file, #frame.inlined_into })
      assert.equal(major == 8 and frame.line - 3 or nil, frame.inlined_into[3].line)
    end)

    it("has a body for each tier of a method", function()
      local tiers = {}
      for _, body in ipairs(bodies_of(code, "Program::Hot()")) do
        tiers[body.tier] = true
      end
      assert.truthy(tiers.tier0 and tiers["tier1-osr"])
    end)

    it("knows where precompiled code lies, and nothing inside it", function()
      local body = bodies_of(code, "System.Threading.Thread::Sleep(int)")[1]
      assert.equal("readytorun", body.tier)
      assert.same({ body.number, 4, "unknown", 0 }, { code:lookup(body.address + 4) })
    end)
  end)
end

describe("A traced body's map", function()
  local ROOT, INLINED, START = 1, 2, 0x7F0000001000

  local function trace(major, options)
    local made = nettrace.new(options):runtime(major)
    made:body { id = ROOT, address = options and 0x1000 or START, token = 0x06000001, name = "A::Root" }
    return made:body { id = INLINED, address = 0x9000, token = 0x06000002, name = "A::Inlined" }
  end

  local function with_inlining(made)
    made:il_map(ROOT, { { 0, -2 }, { 4, 0 }, { 40, 20 }, { 60, -3 } })
    local mappings = { { 0, 0, 4 }, { 3, 1, 10 }, { 9, 0, 30 }, { 20, 0, 40 }, { 7, 1, 60 } }
    return (open(made:rich_map(ROOT, { { ROOT, -1, 1, 0 }, { INLINED, 5, 0, 0 } }, mappings):save()))
  end

  it("takes inlined runs from the rich map, and all else from the IL map", function()
    local code = with_inlining(trace(8))
    assert.same({ "A::Root()@prolog" }, chain_at(code, START + 3))
    assert.same({ "A::Root()@0" }, chain_at(code, START + 9))
    assert.same({ "A::Inlined()@3", "A::Root()@5" }, chain_at(code, START + 29))
    assert.same({ "A::Root()@0" }, chain_at(code, START + 30))
    assert.same({ "A::Root()@20" }, chain_at(code, START + 40))
    assert.same({ "A::Root()@epilog" }, chain_at(code, START + 60))
    assert.is_nil(code:lookup(START + 0x100))
  end)

  it("trusts no call site after .NET 8, or from a runtime that it does not know", function()
    for _, major in ipairs { 0, 9, 10 } do
      assert.same({ "A::Inlined()@3", "A::Root()@unknown" }, chain_at(with_inlining(trace(major)), START + 10))
    end
  end)

  it("reads a 32-bit process's tree", function()
    assert.same({ "A::Inlined()@3", "A::Root()@5" }, chain_at(with_inlining(trace(8, { pointer_size = 4 })), 0x100A))
  end)

  it("answers unknown for inlining without a rich map, and for IL when the runtime cut the map short", function()
    local full = {}
    for index = 1, 7000 do
      full[index] = { 0, index }
    end
    local code = open(trace(8):il_map(ROOT, { { 0, 6 } }):il_map(INLINED, full):save())
    local number, offset, il_offset = code:lookup(START)
    assert.equal(6, il_offset)
    assert.same({ nil, "unknown" }, { code:map(number):chain_at(offset) })
    assert.equal("unknown", select(3, code:lookup(0x9000)))
  end)

  it("finds from the IL the parents that .NET 8 leaves unlinked, and is unknown when it cannot", function()
    local module <close> = pgo.open(traced.application())
    local function chain_with(last_site)
      local made = nettrace.new():runtime(8):module(1, module.path)
      for id, name in ipairs { "Chain::Outer", "Chain::First", "Chain::Second", "Chain::Third" } do
        made:body { id = id, address = id * 0x1000, token = module:methods(name)().token, name = name }
      end
      local nodes = { { 1, -1, 0, 0 }, { 2, 0, 0, 0 }, { 3, 12, 0, 0 }, { 4, last_site, 0, 0 }, { 3, 12, 0, 0 } }
      return open(made:il_map(1, { { 0, 0 } }):rich_map(1, nodes, { { 7, 3, 4 }, { 9, 4, 8 } }):save())
    end
    local code = chain_with(25)
    assert.same(
      { "Chain::Third()@7", "Chain::Second()@25", "Chain::First()@12", "Chain::Outer()@0" },
      chain_at(code, 0x1004)
    )
    assert.same({ "Chain::Second()@9", "Chain::First()@12", "Chain::Outer()@0" }, chain_at(code, 0x1008))
    code = chain_with(24)
    assert.same({ 1, 4, 0, 0 }, { code:lookup(0x1004) })
    assert.same({ nil, "unknown" }, { code:map(1):chain_at(4) })
  end)

  it("refuses a tree with a loop in it", function()
    local code = open(trace(8):rich_map(ROOT, { { ROOT, -1, 1, 0 }, { INLINED, 5, 1, 0 } }, {}):save())
    assert.error_matches(function()
      code:lookup(START)
    end, "made.nettrace: the code at 0x7F0000001000: its inline tree is malformed")
  end)

  it("belongs to the later body when an address and an id are used again", function()
    local made = nettrace.new()
    made:body({ id = 1, address = START, token = 0, flags = 1, name = "dynamicClass::Old" }):il_map(1, { { 0, 1 } })
    made
      :body({ id = 1, address = START + 16, token = 0, flags = 1, name = "dynamicClass::New" })
      :il_map(1, { { 0, 2 } })
    local code, warnings = open(made:save())
    assert.same({ 1, 0, 2, 0 }, { code:lookup(START + 16) })
    assert.equal("dynamicClass::New()", code:body(1).method.name)
    assert.matches("1 body was freed and written over", warnings[1])
  end)
end)
