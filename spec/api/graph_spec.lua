-- Questions across assemblies: callers, overrides and their like, and the example scripts that ask them.
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local nuget = require "support.nuget"
local pgo = require "pgolua"
local process = require "support.process"

local parts = csharp.compile { name = "Parts", library = true, sources = { "spec/fixtures/graph/Parts.cs" } }
local store = csharp.compile { name = "Store", sources = { "spec/fixtures/graph/Store.cs" }, references = { parts } }

local function names(iterator)
  local found = {}
  for item in iterator do
    found[#found + 1] = tostring(item)
  end
  table.sort(found)
  return found
end

describe("Across an application's assemblies,", function()
  local app = pgo.open_app(store)
  local function method(selector)
    return assert(app:methods(selector)())
  end

  it("a method's callers are those that call it, make a delegate of it or put it in an expression tree", function()
    local later, sum = "Store.Program::Later(Parts.Part)", "Store.Program::Sum(Parts.Part)"
    assert.same({ later, sum }, names(method("Parts.Part::Price"):callers()))
    assert.same({ "Store.Program::Main()", "Store.Program::Tree()" }, names(method("Parts.Part::Echo"):callers()))
    assert.same({}, names(method("Parts.Part::Unused"):callers()))
  end)

  it("a caller or a callee comes once, with the offset of each call", function()
    local price, long = method "Store.Bolt::Price", method "Store.LongBolt::Price"
    assert.same({ { long, { 1, 7 } }, { price, { 1, 7 } } }, { { price:callers()() }, { long:callees()() } })
    assert.equal(1, #names(price:callers()))
  end)

  it("overrides are found however far down, but not a method that only hides another", function()
    local below = { "Parts.Part::Price()", "Store.Bolt::Price()", "Store.LongBolt::Price()" }
    assert.same(below, names(method("Parts.IPriced::Price"):overrides()))
    assert.same({}, names(method("Parts.Part::Label"):overrides()))
    assert.same({ "Store.Bolt::Copy()" }, names(method("Parts.Part::Copy"):overrides()))
    assert.equal(method "Store.Bolt::Price", method("Store.LongBolt::Price"):base_methods()())
  end)

  it("a chain of types may pass through the framework", function()
    local disposable = app:find_module("System.Private.CoreLib"):types "System.IDisposable"()
    assert.same({ "Store.Tape" }, names(disposable:implementers()))
    assert.same({ "Parts.ITaxed" }, names(app:types "Parts.IPriced"():derived_types()))
  end)

  it("a field's address counts as a read and as a write", function()
    local count = app:fields "Parts.Part::Count"()
    assert.same({ "Store.Program::Main()", "Store.Program::Sum(Parts.Part)" }, names(count:readers()))
    assert.same({ "Store.Program::Main()" }, names(count:writers()))
  end)

  it("answers take in an assembly that is added later", function()
    local library <close> = pgo.open(parts)
    local price = library:methods "Parts.Part::Price"()
    assert.same({ 0, 0 }, { #names(price:callers()), #names(price:overrides()) })
    library.program:add(store, "Store", true)
    assert.same({ 2, 2 }, { #names(price:callers()), #names(price:overrides()) })
  end)

  it("a method gives its IL as inspect prints it", function()
    local printed = process.check(cli.run { "inspect", store, "--il", "--method", "Store.Program::Main" }).stdout
    assert.equal(printed, method("Store.Program::Main"):il() .. "\n")
    assert.is_nil(method("Parts.Part::Price"):il())
  end)

  it("a P/Invoke gives what its DllImport says", function()
    assert.same({
      library = "libc",
      entry_point = "getpid",
      calling_convention = "cdecl",
      char_set = "unicode",
      sets_last_error = true,
      exact_spelling = true,
    }, method("*::ProcessId").pinvoke)
    local plain = method("*::cos").pinvoke
    assert.same({ "cos", "winapi", false }, { plain.entry_point, plain.calling_convention, plain.sets_last_error })
    assert.is_nil(method("*::Both").pinvoke)
  end)

  it("visibility is in C#'s words, and is_visible looks at the types around an item too", function()
    for field in app:fields "Parts.Access::*" do
      local words = field.name:find "^<" and "private" or field.name:gsub("(%l)(%u)", "%1 %2"):lower()
      assert.equal(words, field.visibility)
      assert.equal(words:find "^p[ur][bo]" ~= nil, field.is_visible)
    end
    assert.equal("public", app:properties "*::Mixed"().visibility)
    assert.same({ "internal", "protected" }, { app:types "*/Hidden"().visibility, app:types "*/Shown"().visibility })
    assert.is_false(app:fields "*/Hidden::Inside"().is_visible)
    assert.is_true(app:fields "*/Shown::Inside"().is_visible)
    assert.is_false(app:fields "Parts.Closed::Protected"().is_visible)
  end)
end)

describe("Beside Mono.Cecil and the runtime,", function()
  local inputs = { store, files.dirname(store) .. "/Parts.dll" }
  for name in (os.getenv "ASSEMBLIES" or "System.Linq System.Collections.Immutable"):gmatch "%S+" do
    inputs[#inputs + 1] = ("%s/%s.dll"):format(dotnet.framework, name)
  end
  local function key(item)
    return ("%s:%x"):format(item.module.name, item.token)
  end

  local function our_facts(app)
    local facts = {}
    local function add(kind, target, iterator)
      for source, offsets in iterator do
        for _, offset in ipairs(offsets or { false }) do
          facts[("%s %s %s%s"):format(kind, key(source), key(target), offset and " " .. offset or "")] = true
        end
      end
    end
    for _, modules in ipairs { app:modules(), app:references() } do
      for module in modules do
        for type in module:types() do
          add("derives", type, type:derived_types())
          add("has", type, type:implementers())
        end
        for method in module:methods() do
          add("calls", method, method:callers())
          add("overrides", method, method:overrides())
        end
        for field in module:fields() do
          add("reads", field, field:readers())
          add("writes", field, field:writers())
        end
      end
    end
    return facts
  end

  it("every use, override and subtype is the same #unsanitized", function()
    local cecil = nuget.package "^mono%.cecil$" .. "/lib/netstandard2.0/Mono.Cecil.dll"
    local peer = csharp.compile { name = "facts", sources = { "spec/api/GraphFacts.cs" }, references = { cecil } }
    local app <close> = pgo.open_app(inputs)
    local ours, count, differences = our_facts(app), 0, {}
    local function named(fact)
      return (
        fact:gsub("(%S+):(%x+)", function(name, token)
          return tostring(app:find_module(name):resolve(tonumber(token, 16)))
        end)
      )
    end
    for fact in process.output({ "dotnet", peer, inputs }):gmatch "[^\n]+" do
      local is_about_ours = app:find_module(fact:match " (%S+):").ships
      differences[#differences + 1] = is_about_ours and not ours[fact] and "missing: " .. named(fact) or nil
      ours[fact], count = nil, count + 1
    end
    for fact in pairs(ours) do
      differences[#differences + 1] = "extra: " .. named(fact)
    end
    table.sort(differences)
    assert.is_true(count > 10000)
    -- Reflection does not see an override with a covariant result.
    assert.equal("extra: overrides Store.Bolt::Copy() Parts.Part::Copy()", table.concat(differences, "\n"))
  end)
end)

describe("The example script", function()
  local function run(name, ...)
    return process.check(cli.run { "examples/" .. name, store, ... }).stdout
  end

  it("callers.lua also lists the calls through a base method", function()
    assert.equal(
      [[
Store.Bolt::Price()
  Store.LongBolt::Price() at IL_0001 in Store
  Store.Program::Later(Parts.Part) through Parts.Part::Price()
  Store.Program::Sum(Parts.Part) through Parts.Part::Price()
  Store.Program::Main() through Parts.IPriced::Price()
]],
      run("callers.lua", "Store.Bolt::Price")
    )
  end)

  it("allocations.lua lists the objects and boxes of the heaviest methods", function()
    local profile = require("report.builds").profile(store, { ["*::Sum"] = 9, ["*::Make"] = 2, ["*::Main"] = 0 })
    local expected = "^Store.Program::Sum%b(), weight 9\n  %S+ newobj Store.Crate::.ctor%(%)\n  %S+ box System.Int32\n"
      .. "Store.Bolt::Make%(%), weight 2\n  %S+ newobj Store.Bolt::.ctor%(%)\n$"
    assert.matches(expected, run("allocations.lua", profile))
  end)

  it("unused_api.lua lists what is public and never named", function()
    local printed = run("unused_api.lua", "Parts")
    assert.matches("Parts.Part::Unused()\n", printed, 1, true)
    for _, name in ipairs { "Echo", "Price", "Both", "set_Mixed", "ToString" } do
      assert.is_nil(printed:find("::" .. name, 1, true), name)
    end
  end)

  it("pinvokes.lua lists the imports by library", function()
    local expected =
      "libc!getpid  Parts.Native::ProcessId(), callers: 1\nlibm!cos  Parts.Native::cos(double), callers: 1\n"
    assert.equal(expected, run "pinvokes.lua")
  end)
end)

describe("At the prompt,", function()
  local function ask(lines)
    return process.check(cli.run({ "-i", store }, { stdin = files.temp_file("lines", lines) })).stdout
  end

  it("an iterator prints its items and is not used up, and no other function is called", function()
    local printed = ask 'found = app:types "Store.*Bolt"\nfound\nfound().name\nfound\nos.exit\n'
    assert.matches('^Store.Bolt\nStore.LongBolt\n%(2 items%)\n"Bolt"\nStore.LongBolt\n%(1 item%)\nfunction', printed)
  end)

  it("help describes a handle, a function, a module and a name", function()
    local printed = ask "help(module.entry_point)"
    for _, part in ipairs { "\n  Method:callers() — The methods", "\n  is_static: boolean\n", "\n  name: string\n" } do
      assert.matches(part, printed, 1, true)
    end
    assert.matches("^Method:il%(%)\n  Its locals", ask "help(module.entry_point.il)")
    assert.matches("\npgo.open_app(path, options?) — Opens all", ask "help(pgo)", 1, true)
    assert.matches("^Field:writers%(%)\n", ask 'help "writers"')
    assert.matches("^help%(x%) describes", ask "help()")
    assert.equal(
      "the API reference has nothing on 'zzz'\nthe API reference has nothing on this number\n",
      ask 'help "zzz"\nhelp(3)'
    )
  end)
end)
