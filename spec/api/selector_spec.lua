local dotnet = require "support.dotnet"
local files = require "support.files"
local il = require "support.il"
local pgo = require "pgolua"
local shop = require "api.shop"

local function names(iterator)
  local list = {}
  for item in iterator do
    list[#list + 1] = tostring(item)
  end
  return list
end

local function assert_names_select_exactly(module, kind)
  local count = 0
  for item in module[kind](module) do
    local found = module[kind](module, tostring(item))
    if found() ~= item or found() then
      error(("%s selects: %s"):format(item, table.concat(names(module[kind](module, tostring(item))), ", ")))
    end
    count = count + 1
  end
  assert.is_true(count > 0)
end

describe("A selector", function()
  local module
  lazy_setup(function()
    module = pgo.open(shop.shapes())
  end)
  lazy_teardown(function()
    module:close()
  end)

  local ADD, NOTED, GENERIC = "Shop.Cart::Add(int)", "Shop.Cart::Add(int,string)", "Shop.Cart::Add<T>(int)"
  local LINES = "Shop.Cart::Add(System.Collections.Generic.Dictionary<string,int[]>/Enumerator)"
  local TAKE = "Shop.Shelf<TKey>/Row<TItem>::Take(TKey)"
  local cases = {
    ["Shop.Cart::Add"] = { ADD, NOTED, GENERIC, LINES },
    ["Shop.Cart::Add(int)"] = { ADD },
    ["Shop.Cart::Add<U>(int)"] = { GENERIC },
    [" Shop.Cart :: Add ( System.Int32 , string ) "] = { NOTED },
    ["Shop.Cart::Add(*, *)"] = { NOTED },
    ["Shop.Cart::Add(int, ...)"] = { ADD, NOTED, GENERIC },
    ["Shop.Cart::Add(..., string)"] = { NOTED },
    ["Shop.Cart::Add(..., int, ..., *, ...)"] = { NOTED },
    ["Shop.Cart::Add(..., string, int)"] = {},
    ["[S*a*s]Shop.Cart::Add(..., ..., string)"] = { NOTED },
    ["[shap*apes]Shop.Cart::Add"] = {},
    ["Shop.Cart::Add(System.Collections.Generic.Dictionary`2<string, int[]>+Enumerator)"] = { LINES },
    ["Shop.Cart::Add(long)"] = {},
    ["Shop.Cart::Find(int?, out Shop.Money[,])"] = { "Shop.Cart::Find(System.Nullable<int>,Shop.Money[,]&)" },
    ["*::Scan(byte*, delegate*<int, void>)"] = { "Shop.Cart::Scan(byte*,delegate*<int,void>)" },
    ["Shop.Money::op_Explicit(Shop.Money):long"] = { "Shop.Money::op_Explicit(Shop.Money):long" },
    ["Shop.Shelf<>/Row<X>::Take"] = { TAKE },
    ["Shop.Shelf`1+Row`1::Take(TKey)"] = { TAKE },
    ["Shop.*::T*e(...)"] = { TAKE },
    ["Shop.Cart/'<>c__'*::'<Later>b__0'()"] = { "Shop.Cart/'<>c__DisplayClass16_0'::'<Later>b__0'()" },
    ["Shop.Cart::Shop.IPriced.Price"] = { "Shop.Cart::Shop.IPriced.Price()" },
    ["Shop.IPriced"] = { "Shop.IPriced::Price()" },
    ["[SHAPES]Shop.Cart::Add(int)"] = { ADD },
    ["[other*]Shop.Cart::Add(int)"] = {},
    ["Cart::Add"] = {},
  }
  for selector, expected in pairs(cases) do
    it(("such as %s matches %d"):format(selector, #expected), function()
      assert.same(expected, names(module:methods(selector)))
    end)
  end

  it("that is malformed is an error that points at the place", function()
    assert.error_matches(function()
      module:methods "Shop.Cart::Add(int;)"
    end, "column 19")
    assert.error_matches(function()
      module:methods "Shop.Cart::Add(int"
    end, "ends too early")
  end)

  it("reaches a reference only by its assembly or an exact type", function()
    assert.same({ "[System.Private.CoreLib]System.String::Trim()" }, names(module.program:methods "string::Trim()"))
    assert.same({}, names(module.program:methods "System.Str*::Trim()"))
  end)
end)

describe("A printed name selects exactly its item", function()
  for _, path in ipairs {
    dotnet.corelib,
    dotnet.sdk .. "/FSharp/FSharp.Core.dll",
    dotnet.sdk .. "/Roslyn/bincore/Microsoft.CodeAnalysis.dll",
  } do
    it(("throughout %s #unsanitized"):format(files.basename(path)), function()
      local module <close> = pgo.open(path)
      for _, kind in ipairs { "methods", "fields", "types" } do
        assert_names_select_exactly(module, kind)
      end
    end)
  end

  it("where only IL can make the clash", function()
    local module <close> = pgo.open(il.assemble { name = "clashes", path = "spec/fixtures/api/clashes.il" })
    for _, kind in ipairs { "methods", "fields", "types" } do
      assert_names_select_exactly(module, kind)
    end
    assert.same({ "'int'::Twin(int)#1", "'int'::Twin(int)#2" }, names(module:methods "*::Twin"))
  end)

  it("with its assembly, when another that ships defines the same type", function()
    local program <close> = pgo.program()
    for _, name in ipairs { "System.Linq", "System.Console" } do
      program:add(("%s/%s.dll"):format(dotnet.framework, name), name, true)
    end
    assert.same({ "[System.Linq]System.SR", "[System.Console]System.SR" }, names(program:types "System.SR"))
    assert.same({ "[System.Console]System.SR" }, names(program:types "[System.Console]System.SR"))
    assert.same({ "System.Console" }, names(program:types "System.Console"))
  end)
end)

describe("A search of a whole program", function()
  it("finds what a search of each module does, and the modules that were added since", function()
    local program <close> = pgo.program()
    local function check(kind, assembly, type, member, in_references)
      local expected = {}
      for module in in_references and program:references() or program:modules() do
        if not assembly or module.name == "System.Linq" then
          local more = module:search(kind, type, member)
          table.move(more, 1, #more, #expected + 1, expected)
        end
      end
      local found = program:search(kind, assembly, type, member, in_references)
      assert.equal(#expected, #found)
      for index, item in ipairs(expected) do
        assert(item == found[index], tostring(item))
      end
      return #found
    end
    ---The name, or some pieces of it.
    local function pattern_of(name)
      local first, second = math.random(0, #name), math.random(0, #name)
      local start, rest = name:sub(1, first), name:sub(math.max(first, second) + 1)
      local patterns =
        { name, { "", "" }, { start, "" }, { "", rest }, { start, rest }, { "", name:sub(first, first + 3), "" } }
      return patterns[math.random(#patterns)]
    end
    math.randomseed(15)
    for index, name in ipairs { "System.Linq", "System.Console", "System.Collections" } do
      local module = program:open(program:add(("%s/%s.dll"):format(dotnet.framework, name), name, index < 3))
      for _, kind in ipairs { "type", "method", "field", "property" } do
        local items = module:search(kind)
        for _ = 1, 25 do
          local item = items[math.random(#items)]
          local type = pattern_of((kind == "type" and item or item.declaring_type).full_name)
          local member = kind ~= "type" and pattern_of(item.name) or nil
          assert.is_true(check(kind, nil, type, member, index == 3) > 0)
          check(kind, { "system.l", "" }, type, member, false)
        end
      end
    end
  end)
end)

describe("A condition on a generic attribute", function()
  it("may leave out Attribute, as on any other", function()
    local source = "class TagAttribute<T> : System.Attribute { } [Tag<int>] class Tagged { }"
    local module <close> = pgo.open(require("support.csharp").compile { library = true, source = source })
    assert.same({ "Tagged" }, names(module:types "*{has Tag<>}"))
  end)
end)
