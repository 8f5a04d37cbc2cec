local csharp = require "support.csharp"
local pgo = require "pgolua"

---@param possibility pgolua.Possibility
local function word_for(possibility)
  local detail = possibility.value or possibility.name or possibility.index or (possibility.item or {}).name
  local word = detail and possibility.kind ~= "null" and ("%s %s"):format(possibility.kind, detail) or possibility.kind
  return word .. (possibility.is_nullable and "?" or "")
end

---@param possibilities pgolua.Possibility[]
local function words_for(possibilities)
  local words = {}
  for index, possibility in ipairs(possibilities) do
    words[index] = word_for(possibility)
  end
  table.sort(words)
  return table.concat(words, " | ")
end

describe("The scanner", function()
  local module

  local function sites_of(name, callee)
    local sites = {}
    for site in module:methods("Scanned::" .. name)():scan() do
      sites[#sites + 1] = (not callee or site.target and site.target.name == callee) and site or nil
    end
    return sites
  end

  -- What each operand of each call of `Use` may be.
  local function uses_in(name)
    local uses = {}
    for _, site in ipairs(sites_of(name, "Use")) do
      for _, operand in ipairs(site.operands) do
        uses[#uses + 1] = words_for(operand)
      end
    end
    return uses
  end

  before_each(function()
    module = pgo.open(csharp.compile { name = "scanned", library = true, sources = { "spec/fixtures/api/Scanned.cs" } })
  end)
  after_each(function()
    module:close()
  end)

  it("knows constants", function()
    assert.same({ "integer 7", "real 0.5", "string text", "null" }, uses_in "Constants")
  end)

  it("knows typeof, of generic parameters and nullable types too", function()
    assert.same({ "type Scanned", "generic_parameter T", "type Int32?" }, uses_in "Types")
  end)

  it("names this, parameters, fields and results", function()
    assert.same({ "this Places", "parameter 1", "field title", "result ToString" }, uses_in "Places")
  end)

  it("joins what two branches give", function()
    assert.same({ "string one | string two" }, uses_in "Branch")
  end)

  it("forgets a parameter that is overwritten", function()
    assert.same({ "string new" }, uses_in "Overwritten")
  end)

  it("carries a value back around a loop", function()
    assert.same({ "string first | string later" }, uses_in "Loop")
  end)

  it("lets a handler see every value of its try", function()
    assert.same({ "string after | string before | string during" }, uses_in "Handler")
  end)

  it("knows an array's elements until other code can reach them", function()
    assert.same({ "type Int64 | type String", "array | array", "unknown" }, uses_in "Arrays")
    local array = sites_of("Arrays", "Use")[2].operands[1][1]
    assert.same({ 2, "type Int32" }, { array.length, words_for(array.elements[1]) })
  end)

  it("follows stores through byrefs, and what a callee leaves in one", function()
    assert.same({ "type Int64", "parameter 1" }, uses_in "Byrefs")
    assert.equal("Fill", sites_of("Byrefs", "Use")[2].operands[1][1].item.name)
    assert.same({ { kind = "local", slot = 0, is_address = true } }, sites_of("Byrefs", "Fill")[1].operands[1])
  end)

  it("stops trusting a local whose address becomes a pointer", function()
    assert.same({ "integer 1 | unknown" }, uses_in "Escaped")
  end)

  it("gives stores and returns in the order of the code", function()
    local seen = {}
    for index, site in ipairs(sites_of "Stores") do
      assert.equal(site.offset, site.instruction.offset)
      seen[index] = { site.kind, site.target and site.target.name or "", words_for(site.operands[1]) }
    end
    local expected =
      { { "store", "count", "integer 3" }, { "store", "title", "string set" }, { "return", "", "integer 4" } }
    assert.same(expected, seen)
  end)

  it("gives a store through an out parameter", function()
    local store = sites_of("Fill")[2]
    assert.same({ "store", "parameter 1", "type String" }, {
      store.kind,
      word_for(store.place),
      words_for(store.operands[1]),
    })
  end)

  it("has no sites for a method without a body", function()
    assert.same({}, sites_of "Missing")
  end)

  it("gives up on a value with more than 256 possibilities", function()
    local cases = {}
    for index = 1, 300 do
      cases[index] = ('case %d: name = "n%d"; break;'):format(index, index)
    end
    local source = 'class Many { static string Pick(int n) { var name = ""; switch (n) { %s } return name; } }'
    local many <close> = pgo.open(csharp.compile { library = true, source = source:format(table.concat(cases)) })
    assert.equal("unknown", words_for(many:methods "Many::Pick"():scan()().operands[1]))
  end)
end)
