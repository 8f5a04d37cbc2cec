local core = require "pgolua.core"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local pgo = require "pgolua"
local profiles = require "support.profiles"

local MAP = "Shop.Box<System.__Canon>::Map<Shop.Price>(System.Func<!0,!!0>)"

describe("MIBC", function()
  local shop = profiles.shop()

  it("gives weights, callees, counts and histograms, and skips unknown keys", function()
    local profile <close> = pgo.profile.open(profiles.mibc())
    local all = profiles.contents(profile)
    assert.same({ 4, "mibc", { Os = "Linux" } }, { #profile, profile.format, profile.config })
    assert.same({ 2.5, 0xFFFFFFFF }, { all["Shop.App::Main()"].weight, all["Shop.App::Main()"].mask })
    assert.same({ { name = "Shop.App::Sum(int)", weight = 300 } }, all["Shop.App::Main()"].callees)
    assert.same({ { offset = 0, count = 1 }, { offset = 6, count = 5000000000 } }, all["Shop.App::Sum(int)"].blocks)
    assert.same({ { offset = 6, target = 14, count = 10 } }, all["Shop.App::Sum(int)"].edges)
    local samples = { "Shop.Price", "Shop.Price", "string[]" }
    assert.same({ { kind = "type", offset = 7, count = 4, samples = samples, unknown = 1 } }, all[MAP].histograms)
  end)

  it("resolves instantiations to their definitions, and lists what is gone", function()
    local module <close>, profile = pgo.open(shop), pgo.profile.open(profiles.mibc())
    local resolution = profile:resolve(module.program)
    assert.equal(module:methods "Shop.Box<T>::Map<U>(...)"(), resolution.methods[profile:find(MAP)])
    assert.same({ profile:find "Shop.App::Gone()" }, resolution.unresolved)
    assert.equal(1, profile:copy(module.program).totals.unresolved)
  end)

  it("keeps all of a profile, zipped or bare, in the same bytes whatever its order", function()
    local profile = pgo.profile.open(profiles.mibc())
    local entry = profile:add "Shop.Admin::Audit()"
    entry.mask, entry.flags, entry.order = profile:scenario "admin", 0x80000005, 3
    profile.partial, profile.runs = true, 7
    local before = { profiles.contents(profile), profile.notes }
    local bytes = profile:to_mibc "a.mibc"
    assert.same(before, { profiles.contents(profile), profile.notes })
    for _, again in ipairs {
      core.read_profile("a.mibc", bytes),
      core.read_profile("a.mibc", (profile:to_mibc("a.mibc", "a.mibc.dll"))),
    } do
      assert.same(profiles.contents(profile), profiles.contents(again))
      assert.same(
        { profile.scenarios, true, 7, profile.config },
        { again.scenarios, again.partial, again.runs, again.config }
      )
      assert.is_true(bytes == again:to_mibc "b.mibc")
    end
  end)

  it("refuses every truncation", function()
    local profile = pgo.profile.open(profiles.mibc())
    for _, bytes in ipairs { profile:to_mibc "a.mibc", (profile:to_mibc("a.mibc", "a.mibc.dll")) } do
      for size = 0, #bytes - 1 do
        local read, problem = pcall(core.read_profile, "a.mibc", bytes:sub(1, size))
        assert(not read and problem:find "^a%.mibc: ", size)
      end
    end
  end)

  it("refuses a zip member that is too large or damaged, and reads a renamed file", function()
    local zip = pgo.profile.open(profiles.mibc()):to_mibc("a.mibc", "a.mibc.dll")
    local function with_size(size)
      local central = zip:find("PK\1\2", 1, true)
      local field = profiles.u32(size)
      return zip:sub(1, 22) .. field .. zip:sub(27, central + 23) .. field .. zip:sub(central + 28)
    end
    assert.error_matches(function()
      core.read_profile("a.mibc", with_size((256 << 20) + 1))
    end, "limit of 256 MiB")
    assert.error_matches(function()
      core.read_profile("a.mibc", with_size(100))
    end, "damaged")
    assert.equal(4, #core.read_profile("b.mibc", zip))
  end)

  it("survives damage", function()
    local bytes = files.read(profiles.mibc())
    local refused = 0
    math.randomseed(4)
    for _ = 1, 3000 do
      local at = math.random(0x200, #bytes)
      local read, profile = pcall(
        core.read_profile,
        "a.mibc",
        bytes:sub(1, at - 1) .. string.char(math.random(0, 255)) .. bytes:sub(at + 1)
      )
      refused = refused
        + (read and pcall(profiles.contents, profile) and pcall(profile.to_mibc, profile, "b") and 0 or 1)
    end
    assert.is_true(refused > 100 and refused < 3000)
  end)

  describe("as we write it #unsanitized", function()
    local function write()
      local module <close>, profile = pgo.open(shop), pgo.profile.open(profiles.mibc())
      profile:add "Shop.Admin::Audit()".mask = profile:scenario "admin"
      profile:add(module:methods "Shop.App::Count(...)"()).flags = 5
      profile:add "Elsewhere::Typed()"
      local path = files.temp_folder() .. "/shop.mibc"
      assert.same({}, profile:save(path, { module = module }))
      return path
    end

    it("reads in System.Reflection.Metadata, with each unresolved method in a group of its own", function()
      local walker = csharp.compile { name = "mibcwalk", sources = { "spec/bench/MibcWalk.cs" } }
      local dump = dotnet.run(walker, { "dump", write() })
      assert.matches("group shop;\nShop.App::Gone()\t0\n7 methods, 2 with counts", dump, 1, true)
      assert.matches("Shop.App::Main()\t2.5\tcalls Shop.App::Sum(System.Int32) 300\n", dump, 1, true)
      assert.matches("\t100\t42 0 0 1\t42 6 0 5000000000\t182 6 14 10\n", dump, 1, true)
    end)

    it("makes crossgen2 compile what is listed, and nothing else", function()
      local compiled = profiles.compiled(shop, { "--mibc", write(), "--embed-pgo-data" })
      assert.same(
        { "Admin__Audit", "App__Count", "App__Main", "App__Sum", "Box_1<System___Canon>__Map<shop_Shop_Price>" },
        compiled
      )
    end)
  end)
end)
