require "pgolua"
local native = require "pgolua.native"

local RBX = { register = 3, interior = false, pinned = false }
local LOCAL = { base = "frame", offset = -16, interior = true, pinned = true }

-- Main inlines F at 4 and G at 9; F inlines H at 2; H inlines G at 1.
local function sample()
  local builder = native.builder "Main"
  local f = builder:inline(0, 4, "F")
  builder:inline(0, 9, "G")
  local h = builder:inline(f, 2, "H")
  local g = builder:inline(h, 1, "G")
  builder:add { offset = 40, il_offset = 9, call = "fallback", live = {} }
  builder:add { offset = 2, il_offset = "prolog" }
  builder:add { offset = 10, il_offset = 0 }
  builder:add { offset = 10, il_offset = 7, node = g, call = "call", live = { RBX, LOCAL } }
  builder:add { offset = 50, il_offset = "epilog" }
  builder:span(20, { RBX })
  builder:span(30, nil)
  return builder:finish(60)
end

local function reason(value, why)
  assert.is_nil(value)
  return why
end

describe("a machine-code map", function()
  local map = sample()

  it("finds the last entry at or before an offset, and none outside the code", function()
    assert.same({ offset = 10, il_offset = 7, method = "G", node = 4, call = "call", gc_map = 2 }, map:find(39))
    assert.equal("epilog", map:find(59).il_offset)
    assert.equal(7, map:find_exact(10).il_offset)
    for _, offset in ipairs { -1, 1, 60, 1 << 32 | 10 } do
      assert.equal("no entry", reason(map:find(offset)))
    end
    assert.equal("no entry", reason(map:find_exact(11)))
  end)

  it("gives the whole inline chain", function()
    local function site(method, il_offset)
      return { method = method, il_offset = il_offset }
    end
    assert.same({ site("G", 7), site("H", 1), site("F", 2), site("Main", 4) }, map:chain_at(12))
    assert.same({ site("Main", 9) }, map:chain_at(40))
    assert.equal("G", map:method_at(12))
  end)

  it("knows inlined edges at every depth, even those that no entry lies in", function()
    for _, edge in ipairs { { "Main", 4, "F" }, { "Main", 9, "G" }, { "F", 2, "H" }, { "H", 1, "G" } } do
      assert.is_true(map:was_inlined(table.unpack(edge)))
    end
    for _, edge in ipairs { { "Main", 2, "H" }, { "F", 1, "G" }, { "H", 9, "G" }, { "G", 1, "H" }, { "X", 4, "F" } } do
      assert.is_false(map:was_inlined(table.unpack(edge)))
    end
  end)

  it("lists the calls that were not inlined, without fallbacks", function()
    assert.same({ map:find(10) }, map:call_sites())
  end)

  it("has live references only at GC points and in interruptible code", function()
    assert.same({ RBX, LOCAL }, map:live_at(10))
    assert.same({}, map:live_at(40))
    assert.same({ RBX }, map:live_at(29))
    for _, offset in ipairs { 2, 11, 19, 30, 41 } do
      assert.equal("not a GC point", reason(map:live_at(offset)))
    end
  end)

  it("dumps itself", function()
    assert.equal(
      table.concat({
        "Main: 60 bytes of code",
        "       2  small   prolog",
        "       A  small   IL_0000",
        "       A  small   IL_0007  of G, inlined at IL_0001  of H, inlined at IL_0002  of F, inlined at IL_0004  "
          .. "call  live: r3, frame-16 interior pinned",
        "      28  small   IL_0009  fallback  live: nothing",
        "      32  small   epilog",
        "      14..1E  interruptible  live: r3",
      }, "\n"),
      map:dump()
    )
    assert.equal("MC map (60 bytes of code)", tostring(map))
  end)

  it("answers unknown for what its source does not record", function()
    local builder = native.builder("Main", { "il" })
    builder:add { offset = 0, il_offset = 3 }
    assert.error_matches(function()
      builder:add { offset = 1, live = {} }
    end, "does not record 'gc'")
    local bare = builder:finish(4)
    assert.same({ offset = 0, il_offset = 3, method = "Main", node = "unknown", call = "unknown" }, bare:find(0))
    for _, query in ipairs { "method_at", "chain_at", "live_at", "call_sites", "nodes", "spans" } do
      assert.equal("unknown", reason(bare[query](bare, 0)), query)
    end
    assert.equal("unknown", reason(bare:was_inlined("Main", 3, "F")))
  end)

  it("does not guess at an edge whose call site is unknown", function()
    local builder = native.builder "Main"
    builder:inline(0, nil, "F")
    builder:inline(0, 8, "F")
    local vague = builder:finish(1)
    assert.is_true(vague:was_inlined("Main", 8, "F"))
    assert.equal("unknown", reason(vague:was_inlined("Main", 4, "F")))
    assert.is_false(vague:was_inlined("Main", 4, "G"))
  end)

  it("refuses what it cannot hold, and goes on", function()
    local builder = native.builder "Main"
    for message, entry in pairs {
      ["code offset must be a whole number from 0 to 2147483647"] = { offset = 1 << 31 },
      ["code offset .* not 1.5"] = { offset = 1.5 },
      ["IL offset must be a whole number from 0 to 2147483643"] = { offset = 0, il_offset = 2147483644 },
      ["IL offset .* not %-1"] = { offset = 0, il_offset = -1 },
      ["'start' is no IL offset"] = { offset = 0, il_offset = "start" },
      ["node must be a whole number from 0 to 0"] = { offset = 0, node = 1 },
      ["jump is no kind of call"] = { offset = 0, call = "jump" },
      ["slot's offset must be"] = { offset = 0, live = { { base = "stack", offset = 1 << 27 } } },
      ["heap is no base"] = { offset = 0, live = { { base = "heap", offset = 0 } } },
    } do
      assert.error_matches(function()
        builder:add(entry)
      end, message)
    end
    builder:add { offset = 9 }
    assert.error_matches(function()
      builder:finish(8)
    end, "past the end of the code")
    assert.equal(1, builder:finish(9):sizes().entries)
    assert.error_matches(function()
      builder:add { offset = 0 }
    end, "closed")
  end)
end)
