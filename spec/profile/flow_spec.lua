local cli = require "support.cli"
local pgo = require "pgolua"
local store = require "support.store"

local EDGES = "DOTNET_JitEdgeProfiling=1"
local TOTAL = "1 0 1 1000 0 1000 750 250 1000 1001 1"

describe("Counts on the flow graph", function()
  local application = store.application()

  local function attached(trace)
    local module = pgo.open(application)
    local profile <close> = pgo.profile.open(trace)
    profile:attach(module.program)
    return module
  end

  -- Every count and weight of the program, by a name for its place.
  local function all_counts(trace)
    local module <close>, counts = attached(trace), {}
    for method in module:methods() do
      for block in method:blocks() do
        counts[("%s %s"):format(method, block)] = block.count
        for successor, weight in pairs(block.weights) do
          counts[("%s %s %s"):format(method, block, successor)] = weight
        end
      end
    end
    return counts
  end

  it("show N for a loop that ran N times, and the weights of its edges", function()
    local module <close> = attached(store.trace())
    assert.equal(TOTAL, store.counts(module, "Store.Cart::Total"))
    local fork = module:methods "Store.Cart::Total"():block_at(0x2C)
    assert.same({ 750, 250 }, { fork.weights[fork.successors[1]], fork.weights[fork.successors[2]] })
  end)

  it("add up a generic method's instantiations, and are unknown in a method that was not counted", function()
    local module <close> = attached(store.trace())
    assert.equal("2 7 9 2", store.counts(module, "Store.Shapes::Pick"))
    assert.equal("?", store.counts(module, "Store.Unused::Nothing"))
    assert.same({}, module:methods "Store.Admin::Audit"():block_at(0).weights)
  end)

  for name, variables in pairs {
    ["every way out"] = { EDGES },
    ["the runtime's default choice"] = { EDGES, "DOTNET_JitMinimalJitProfiling=1" },
  } do
    it("that are solved from edges equal those counted by block, with " .. name, function()
      local exact, compared = all_counts(store.trace()), 0
      for place, count in pairs(all_counts(store.trace(variables))) do
        assert.equal(exact[place] or count, count, place)
        compared = compared + (exact[place] and 1 or 0)
      end
      assert.is_true(compared > 100, compared)
      local module <close> = attached(store.trace(variables))
      assert.equal(TOTAL, store.counts(module, "Store.Cart::Total"))
      -- Eleven of a hundred calls threw somewhere in the try block, and were caught.
      assert.equal("100 49 100 100 ? ? 11 100 1 100 100", store.counts(module, "Store.Shapes::Guard"))
    end)
  end

  it("stay unknown where the runtime does not count: a throw, and a method with one counter", function()
    local module <close> = attached(store.trace { EDGES, "DOTNET_JitMinimalJitProfiling=1" })
    assert.matches("^100 %? 100 ", store.counts(module, "Store.Shapes::Sort"))
    local profile = pgo.profile.new()
    profile:add(module:methods "Store.Full::Cents"()):add_edge(0, 0, 0)
    profile:attach(module.program)
    assert.equal("?", store.counts(module, "Store.Full::Cents"))
  end)

  it("stay unknown where too little was counted, and in a method that never came out", function()
    local module <close>, profile = pgo.open(application), pgo.profile.new()
    local entry = profile:add(module:methods "Store.Cart::Total"())
    entry:add_edge(0x41, 0x1F, 1000)
    profile:attach(module.program)
    assert.equal("? ? ? 1000 ? ? ? ? ? ? ?", store.counts(module, "Store.Cart::Total"))
    entry:clear_counts()
    for _, edge in ipairs { { 7, 0xD, 0 }, { 0x26, 0x2C, 0 }, { 0x32, 0x36, 3 }, { 0x36, 0x41, 4 }, { 0x45, 0, 0 } } do
      entry:add_edge(table.unpack(edge))
    end
    profile:attach(module.program)
    assert.equal("? ? ? 4 ? 4 3 1 4 4 ?", store.counts(module, "Store.Cart::Total"))
  end)

  it("are not taken from another body", function()
    local module <close> = pgo.open(application)
    for _, spoil in ipairs {
      function(entry)
        entry.il_size = 3
      end,
      function(entry)
        entry:add_block(1, 5)
      end,
      function(entry)
        entry:add_edge(0, 0x45, 5)
      end,
    } do
      local profile = pgo.profile.new()
      local entry = profile:add(module:methods "Store.Cart::Total"())
      entry:add_block(0, 5)
      assert.same({}, profile:misfits(module.program))
      spoil(entry)
      assert.same({ entry }, profile:misfits(module.program))
      profile:attach(module.program)
      assert.is_nil(module:methods "Store.Cart::Total"():block_at(0).count)
    end
  end)

  it("are never negative, whatever was counted", function()
    local module <close>, known = pgo.open(application), 0
    math.randomseed(4)
    for _ = 1, 40 do
      local profile <close> = pgo.profile.new()
      for method in module:methods "Store.Shapes::*" do
        for block in method:blocks() do
          local target, count = block.successors[math.random(2)], math.maxinteger >> math.random(0, 1) * 60
          if target then
            profile:add(method):add_edge(block.offset, target.offset, count)
          end
        end
      end
      profile:attach(module.program)
      for block in module:methods "Store.Shapes::Sort"():blocks() do
        assert.is_true((block.count or 0) >= 0)
        known = known + (block.count and 1 or 0)
      end
    end
    assert.is_true(known > 0)
  end)

  it("give errors for closed handles", function()
    local module, profile = pgo.open(application), pgo.profile.new()
    local block, program = module:methods "Store.Cart::Total"():block_at(0), module.program
    module:close()
    assert.error_matches(function()
      return block.count
    end, "closed program")
    assert.error_matches(function()
      profile:attach(program)
    end, "closed program")
  end)
end)

describe("profile show with the assembly", function()
  local application = store.application()

  it("gives the bytes that never ran, by scenario, and the solved flow", function()
    local scenarios =
      { "--scenario", "startup=" .. store.trace(), "--scenario", "admin=" .. store.trace({}, store.ADMIN) }
    local report = cli.json { "profile", "show", scenarios, "--assembly", application, "--counts" }
    local module <close> = pgo.open(application)
    local function amount(selectors)
      local total = { methods = 0, il_bytes = 0 }
      for _, selector in ipairs(selectors) do
        for method in module:methods(selector) do
          total.methods, total.il_bytes = total.methods + 1, total.il_bytes + method.body.size
        end
      end
      return total
    end
    local never = amount { "Store.Unused::*", "Store.Log::Write", "Store.Plugin::Idle" }
    assert.same(never, report.coverage.never_run)
    local startup =
      amount { "Store.Unused::*", "Store.Log::Write", "Store.Plugin::*", "Store.Admin::*", "Store.Box<T>::*" }
    startup.name, startup.mask = "startup", 1
    assert.same(startup, report.coverage.scenarios[1])
    assert.is_true(report.coverage.unrun_block_bytes > 0)
    local flows = {}
    for _, method in ipairs(report.methods) do
      flows[method.name] = method.flow
    end
    assert.same(
      { { target = 0x45, count = 1 }, { target = 0x1F, count = 1000 } },
      flows["Store.Cart::Total(int)"][10].edges
    )
  end)

  it("lists stale entries", function()
    local profile, path = pgo.profile.new(), require("support.files").temp_folder() .. "/old.mibc"
    profile:add "Store.Cart::Gone()"
    profile:add("Store.Cart::Total(int)"):add_block(1, 5)
    profile:save(path)
    local shown = cli.run({ "profile", "show", path, "--assembly", application }).stdout
    assert.matches("stale: Store.Cart::Gone() is not found\n", shown, 1, true)
    assert.matches("stale: Store.Cart::Total(int) was counted in another body\n", shown, 1, true)
  end)
end)
