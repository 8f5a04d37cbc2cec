local files = require "support.files"
local pgo = require "pgolua"
local shop = require "api.shop"

local function collect(iterator, field)
  local list = {}
  for item in iterator do
    list[#list + 1] = field and item[field] or tostring(item)
  end
  return list
end

describe("The API", function()
  local module, cart
  before_each(function()
    module = pgo.open(shop.shapes())
    cart = module:types "Shop.Cart"()
  end)
  after_each(function()
    module:close()
  end)

  it("describes a module and its resources", function()
    assert.same({ "shapes", "0.0.0.0", true }, { tostring(module), module.version, module.ships })
    assert.equal("System.Runtime", module.references[1].name)
    assert.equal("terms.txt", module.resources[1].name)
    assert.equal("as is", module:read_resource(module.resources[1].token))
  end)

  it("gives a module's string literals as UTF-16", function()
    local core_library = module.program:find_module "System.Private.CoreLib"
    local text = ("Arg_NullReferenceException"):gsub(".", "%0\0")
    assert.truthy(core_library:read_literals():find(text, 1, true))
    assert.is_nil(module:read_literals():find(text, 1, true))
  end)

  it("finds the types below a class or an interface, however far and through other assemblies", function()
    local other <close> = pgo.open(require("support.csharp").compile {
      library = true,
      source = [[class Jam : System.IO.IOException; class Spill : Jam; class Rack<T> : System.IO.MemoryStream;
        class Shelf : Rack<int>; class Plain;]],
    })
    local core = other.program:find_module "System.Private.CoreLib"
    local function below(name)
      local names = {}
      for index, type in ipairs(other:descendants { (core:types(name)() or other:types(name)()) }) do
        names[index] = type.name:match "%a+"
      end
      return names
    end
    assert.same({ "Jam", "Spill" }, below "System.Exception")
    assert.same({ "Rack", "Shelf" }, below "System.IDisposable")
    assert.same({ "Spill" }, below "Jam")
  end)

  it("freezes a module, but only before there is a plan", function()
    local other <close> = require("pgolua").open(module.path)
    other:freeze "it is signed elsewhere"
    assert.same({ "it is signed elsewhere", true, {} }, { other.obstacle, other.is_assembly, other.linked_files })
    other.program:plan()
    assert.error_matches(function()
      other:freeze "too late"
    end, "once its program has a plan")
  end)

  it("describes a type, and resolves its base through the framework's forwarders", function()
    assert.same({ "Shop", "Cart", true, false }, { cart.namespace, cart.name, cart.is_sealed, cart.is_value_type })
    assert.equal("System.Collections.Generic.List<string>", cart.base.name)
    assert.equal("[System.Private.CoreLib]System.Collections.Generic.List<T>", tostring(cart.base.definition))
    assert.equal(module:types "Shop.IPriced"(), cart.interfaces[1].definition)
    assert.same({ "Shop.Shelf`1/Row`1" }, collect(module:types "Shop.Shelf<>"():nested_types(), "full_name"))
  end)

  it("describes fields, properties and events", function()
    assert.same({ "€", "é" }, { cart:fields "Currency"().value, cart:fields "Grade"().value })
    assert.equal(200, module:fields "Shop.Channel::Preview"().value)
    local property = cart:properties "IsOpen"()
    assert.equal(property, property.getter.association)
    assert.equal("Shop.Cart::add_Emptied(System.Action)", tostring(cart:events()().adder))
  end)

  it("takes signatures apart", function()
    local find = cart:methods "Find"()
    local id, prices = table.unpack(find.parameters)
    assert.same({ "id", "instance", "struct" }, { id.name, id.type.kind, id.type.storage })
    assert.same({ true, "byref", 2 }, { prices.is_out, prices.type.kind, prices.type.element.rank })
    assert.is_true(id.type.arguments[1] == cart:fields "Count"().type)
    assert.is_false(id.type == find.type)
  end)

  it("decodes attributes, and finds their uses", function()
    local note = cart:attributes "Shop.NoteAttribute"()
    assert.same({ "main", 200, { 1, -2 }, "Shop.Money" }, note.arguments)
    assert.same({ Weight = 0.5 }, note.named)
    assert.equal(cart, module:attribute_uses("Shop", "NoteAttribute")().owner)
  end)

  it("gives the flow graph", function()
    local sign = cart:methods "Sign"()
    assert.same({ "IL_0000", "IL_0004", "IL_0006" }, collect(sign:blocks()))
    local entry, last = sign:block_at(3), sign:block_at(sign.body.size - 1)
    assert.equal(last, entry.successors[2])
    assert.equal(entry, last.predecessors[1])
    assert.same({ "ldarg.0", "ldc.i4.0", "bge.s" }, collect(entry:instructions(), "opcode"))
    assert.is_nil(sign:block_at(sign.body.size))
    assert.is_nil(sign:block_at(-1))
    assert.same({}, collect(module:methods "Shop.IPriced::Price"():blocks()))
  end)

  it("gives operands as values and handles", function()
    local sign = cart:methods "Sign"()
    local next_instruction = sign:block_at(6):instructions()
    local text, call = next_instruction(), next_instruction()
    assert.equal('a "line"\n', text.operand)
    assert.equal([[IL_0006: ldstr "a \"line\"\n"]], tostring(text))
    assert.equal("[System.Console]System.Console::WriteLine(string)", tostring(call.operand))
    assert.equal(call.operand, module:resolve(call.token))
    local minus_one = sign:block_at(4).first
    assert.same({ "ldc.i4", -1, 1 }, { minus_one.operation, minus_one.operand, minus_one.size })
  end)

  it("gives locals and exception regions", function()
    local body = cart:methods "Guarded"().body
    assert.equal("int", body.locals[1].name)
    assert.same({ "catch", "System.FormatException" }, { body.regions[1].kind, body.regions[1].catch_type.name })
  end)

  it("has one handle for each row, so handles can be keys", function()
    local seen = { [cart:methods "Sign"()] = true }
    assert.is_true(seen[module:methods "*::Sign"()])
  end)

  it("keeps a program alive for as long as any of its handles", function()
    local instruction = pgo.open(shop.shapes()):methods "*::Sign"():instructions()()
    collectgarbage()
    collectgarbage()
    assert.equal("shapes", instruction.block.method.module.name)
  end)

  it("raises on any use of a handle whose program is closed", function()
    local method = cart:methods "Sign"()
    local plan = module.program:plan()
    local uses = {
      [module] = "name",
      [method] = "name",
      [method.type] = "name",
      [method.body] = "size",
      [method:block_at(0)] = "offset",
      [method:instructions()()] = "opcode",
      [module.program] = "jobs",
    }
    local folder = plan:fold_pass {}
    do
      local _closing <close> = module
    end
    for handle, field in pairs(uses) do
      assert.error_matches(function()
        return handle[field]
      end, "closed program")
    end
    assert.error_matches(function()
      folder:fold()
    end, "closed fold_pass")
    assert.equal("method (closed)", tostring(method))
  end)

  it("survives being closed by a finalizer in the middle of a call", function()
    local program = module.program
    setmetatable({}, {
      __gc = function()
        program:close()
      end,
    })
    assert.error_matches(function()
      while true do
        module:search "method"
      end
    end, "closed program")
  end)

  it("refuses handles of the wrong kind, or of another program", function()
    local other <close> = pgo.open(shop.shapes())
    local plan = module.program:plan()
    local folder = plan:fold_pass {}
    -- stylua: ignore
    local misuses = {
      ["pgolua.module expected"] = function() module.search(cart, "type") end,
      ["another program"] = function() plan:changes(other) end,
      ["pgolua.method expected"] = function() folder:substitute(cart, "throw", nil, 1) end,
      ["pgolua.type expected"] = function() module:descendants { module } end,
      ["no such question"] = function() folder:answer(1, true) end,
      ["not done yet"] = function() folder:changes() end,
      ["already has a fold pass"] = function() plan:fold_pass {} end,
      ["no more files"] = function() module.program:add "late.dll" end,
      ["no such file"] = function() module.program:open(0) end,
      ["not a resource"] = function() plan:remove_resource(module, cart.token) end,
      ["a source and a target"] = function() plan:write { { source = module.path } } end,
    }
    for message, misuse in pairs(misuses) do
      assert.error_matches(misuse, message, nil, true)
    end
  end)

  it("names the file that it cannot open", function()
    assert.error_matches(function()
      pgo.open(files.temp_file("empty.dll", ""))
    end, "empty.dll: the file is empty$")
  end)
end)

describe("JSON", function()
  local json = pgo.json

  local function compact(value)
    return (json.encode(value):gsub("%s", ""))
  end

  it("keeps key order, empty containers, nulls and numbers", function()
    local text = '{"z":[],"a":{},"n":null,"big":18446744073709551615,"exact":9007199254740993,"r":0.1,"one":1.0}'
    assert.equal(text, compact(json.decode(text)))
  end)

  it("puts new keys after the known ones, sorted", function()
    assert.equal('{"z":1,"a":2,"b":3}', compact(json.object({ b = 3, a = 2, z = 1 }, { "z", "absent" })))
  end)

  it("says where text stops being JSON", function()
    assert.same({ nil, "unexpected character", 4 }, { json.decode "{} x" })
  end)

  it("refuses what JSON cannot hold", function()
    local cycle = {}
    cycle[1] = cycle
    for _, value in ipairs { cycle, { print }, { 0 / 0 }, { 1, a = 2 } } do
      assert.error_matches(function()
        json.encode(value)
      end, "JSON")
    end
  end)
end)
