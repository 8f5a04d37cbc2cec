local core = require "pgolua.core"
local dotnet = require "support.dotnet"
local files = require "support.files"
local pgo = require "pgolua"
local profiles = require "support.profiles"

local u32, ibc = profiles.u32, profiles.ibc
local SCENARIOS, BLOCKS, BLOBS, TYPES, METHODS = 0, 1, 2, 5, 9

local function read(bytes)
  return core.read_profile("a.ibc", bytes)
end

local function counted(token, count)
  return u32(28, 0, token, 9, 1, 0, count)
end

local PLAIN = ibc({
  { SCENARIOS, u32(2, 1, 30, 0, 4, 0, 0, 3) .. "g\0o\0\0\0" },
  {
    BLOCKS,
    u32(4) .. counted(0x06000001, 0) .. counted(0x06000002, 2) .. counted(0x06000003, 3) .. counted(0x06000004, 1),
  },
  {
    METHODS,
    u32(6, 0x06000001, 1, 0, 0x06000002, 1, 0, 0x06000003, 1, 0, 0x06000004, 1, 4, 0x06000004, 2, 1, 0x04000001, 1, 1),
  },
}, { major = 2 })

-- The second list uses a slot of flags that the first one filled.
local MINIFIED = ibc({
  { BLOCKS, u32(5, 2, 1) .. "\7\2\20\200\1\1\6\9" },
  { TYPES, u32(1) .. "\2\0" .. u32(0x81) },
  { METHODS, u32(2) .. "\2\0" .. "\3\255" .. u32(9) },
}, { flags = 3 })

describe("IBC data", function()
  local shop = profiles.shop()

  it("keeps stored flags, and derives run-once and run-never only where the mask is 0", function()
    local profile, seen = read(PLAIN), {}
    for entry in profile:entries() do
      seen[#seen + 1] = { entry.token, entry.flags, entry.mask }
    end
    assert.same({ { 0x06000001, 9, 1 }, { 0x06000002, 5, 1 }, { 0x06000003, 1, 1 }, { 0x06000004, 1, 4 } }, seen)
    assert.same({ { name = "go", mask = 4 } }, profile.scenarios)
    assert.matches("0x06000004 is listed twice.*0x04000001 is no method", table.concat(profile.notes))
  end)

  it("reads when minified", function()
    local profile = read(MINIFIED)
    local all = profiles.contents(profile)
    assert.same({ true, 5, {} }, { profile.partial, profile.runs, profile.notes })
    assert.same({ 0x81, 1, 9 }, { all["0x06000002"].flags, all["0x06000002"].mask, all["0x06000003"].flags })
    assert.same({ { offset = 0, count = 200 }, { offset = 6, count = 9 } }, all["0x06000002"].blocks)
  end)

  it("is the same after writing and reading, which says that entries for types are lost", function()
    for bytes, lost in pairs { [PLAIN] = {}, [MINIFIED] = { "IBC entries for types, fields and metadata (1)" } } do
      local profile = read(bytes)
      local written, losses = profile:to_ibc "b.ibc"
      local again = read(written)
      assert.same(
        { profiles.contents(profile), profile.scenarios, profile.partial, lost },
        { profiles.contents(again), again.scenarios, again.partial, losses }
      )
    end
  end)

  it("refuses version 1, and every truncation", function()
    assert.error_matches(function()
      read(ibc({}, { major = 1 }))
    end, "IBC version 1 is not supported")
    for _, bytes in ipairs { PLAIN, MINIFIED } do
      for size = 0, #bytes - 1 do
        assert.error_matches(function()
          read(bytes:sub(1, size))
        end, "^a%.ibc: offset 0x%x+: .*truncated")
      end
    end
  end)

  describe("with instantiations", function()
    local function with_blobs(blobs, count)
      local list = u32(count)
      for row = 1, count do
        list = list .. u32(0x69000000 + row, 1, 1)
      end
      return ibc { { METHODS, list }, { BLOBS, profiles.blobs(blobs) } }
    end

    local function generic_data(module)
      local box, put = module:types "Shop.Box<T>"(), module:methods "Shop.Box<T>::Put(...)"()
      local own = "\x15\x12" .. string.char(box.token << 2 & 0xFF) .. "\1\x3E"
      local collections
      for row, reference in ipairs(module.references) do
        collections = reference.name == "System.Collections" and row or collections
      end
      return with_blobs({
        { 5, 0x69000001, own .. "\0" .. string.char(put.token & 0xFF) },
        { 5, 0x69000002, "\x3F" .. string.char(collections) .. "\x15\x12\4\1\8\0\1" },
        { 5, 0x69000003, own .. "\1" .. string.char(put.token & 0xFF) },
        { 5, 0x69000004, own .. "\8\3" },
        { 5, 0x69000005, "\x1D\8\0\1" },
        { 6, 0x61000001, "System.Collections.Generic\0" },
        { 7, 0x62000001, "List`1\0", 0x23000000, 0x62000000, 0x61000001 },
        -- Its token is one of the module that defines List<T>, in a build long gone.
        { 8, 0x63000001, "\x20\1\1\x15\x12\x7D\1\x13\0" },
        { 9, 0x64000001, "AddRange\0", 0x62000001, 0x63000001 },
      }, 5)
    end

    it("resolves own and external ones, and counts stubs, slots and discarded blobs", function()
      local module <close>, path = pgo.open(shop), files.temp_folder() .. "/shop.dll"
      local plan <close> = module.program:plan()
      plan:set_ibc(module, generic_data(module))
      plan:write { { module = module, target = path } }
      local profile = pgo.profile.open(path, { program = module.program })
      assert.same({ methods = 2, instrumented = 0, unresolved = 0, stubs = 1, slots = 1, dropped = 1 }, profile.totals)
      assert.truthy(profile:find "Shop.Box<System.__Canon>::Put(!0)")
      local external =
        profile:find "System.Collections.Generic.List<int>::AddRange(System.Collections.Generic.IEnumerable<!0>)"
      assert.equal("System.Private.CoreLib", external.assembly)
      local again = read((profile:to_ibc("a.ibc", module))):copy(module.program)
      assert.same(
        { profiles.contents(profile), 1, 1 },
        { profiles.contents(again), again.totals.stubs, again.totals.slots }
      )
    end)

    it("refuses a blob that is missing or of another kind", function()
      assert.error_matches(function()
        read(with_blobs({}, 1))
      end, "blob 0x69000001 is missing")
      assert.error_matches(function()
        read(with_blobs({ { 4, 0x69000001, "\8" } }, 1))
      end, "of the wrong kind")
    end)

    it("survives damage", function()
      local module <close> = pgo.open(shop)
      local refused = 0
      for _, bytes in ipairs { generic_data(module), PLAIN, MINIFIED } do
        for at = 1, #bytes do
          for _, byte in ipairs { "\0", "\1", "\x3F", "\xFF" } do
            local whole, profile = pcall(read, bytes:sub(1, at - 1) .. byte .. bytes:sub(at + 1))
            refused = refused
              + (whole and pcall(profiles.contents, profile) and pcall(profile.to_ibc, profile, "b") and 0 or 1)
          end
        end
      end
      assert.is_true(refused > 100)
    end)
  end)

  describe("in an assembly", function()
    local function embed()
      local module <close>, path = pgo.open(shop), files.temp_folder() .. "/shop.dll"
      local profile = pgo.profile.open(profiles.mibc())
      profile:add "Shop.Admin::Audit()".mask = profile:scenario "admin"
      return path, profile:save(path, { module = module })
    end

    it("is empty where there is no resource, and after stripping", function()
      local path, losses = embed()
      assert.matches("no way to name %(1%).*weights %(2%).*callees %(1%)", table.concat(losses))
      local profile = pgo.profile.open(path)
      assert.same({ 4, {}, 1 }, { #profile, profile.notes, profile:find "Shop.Admin::Audit()".mask })
      local module <close>, stripped = pgo.open(path), files.temp_folder() .. "/shop.dll"
      assert.same({}, pgo.profile.strip(module, stripped))
      assert.same({ 0, 0 }, { #pgo.profile.open(stripped), #pgo.profile.open(shop) })
      assert.is_true(files.exists((stripped:gsub("dll$", "pdb"))))
    end)

    it("runs, and steers crossgen2 #unsanitized", function()
      local path = embed()
      dotnet.write_runtimeconfig(path)
      assert.equal("45\n", dotnet.run(path))
      local compiled = profiles.compiled(path, "--support-ibc")
      assert.same({ "Admin__Audit", "App__Main", "App__Sum", "Box_1<System___Canon>__Map<shop_Shop_Price>" }, compiled)
    end)
  end)
end)
