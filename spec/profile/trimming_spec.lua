local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"
local pgo = require "pgolua"
local process = require "support.process"
local profiles = require "support.profiles"
local store = require "support.store"

describe("A profile in trimming", function()
  local application = store.application()
  local FULL = { "--mode", "full", "--rules", store.quiet_rules(), "--nowarn", "IL2026,IL2055,IL2057" }

  ---Gives the new module with the carried profile attached, that profile, and the report.
  local function carry(input, name, flags)
    local folder = files.temp_folder()
    local path = folder .. "/" .. (name or "new.mibc")
    local report =
      cli.json { "trim", application, flags or FULL, "-o", folder, "--profile", input, "--profile-out", path }
    local module, profile = pgo.open(folder .. "/store.dll"), pgo.profile.open(path)
    profile:attach(module.program)
    return module, profile, report
  end

  for name, variables in pairs { blocks = {}, edges = { "DOTNET_JitEdgeProfiling=1" } } do
    it("shows N for a loop that ran N times, counted by " .. name, function()
      local module <close>, profile = carry(store.trace(variables))
      assert.equal("1 1000 750 250 1000 1001 1", store.counts(module, "Store.Cart::Total"))
      assert.equal("1 10 5 10 11 1", store.counts(module, "Store.Cart::Check"))
      assert.equal("2 7 9 2", store.counts(module, "Store.Shapes::Pick"))
      for _, entry in ipairs(profile:misfits(module.program)) do
        assert.not_equal("store", entry.assembly)
      end
    end)
  end

  it("loses the removed methods, and has the new tokens and the histograms' new offsets", function()
    local module <close>, profile, report = carry(store.trace())
    assert.is_nil(profile:find "Store.Log::get_IsVerbose()")
    assert.same({ 1, 2, 0 }, { report.profile.removed, report.profile.moved, report.profile.unresolved })
    local original <close> = pgo.open(application)
    local method, entry = module:methods "Store.Cart::Total"(), profile:find "Store.Cart::Total(int)"
    assert.not_equal(original:methods "Store.Cart::Total"().token, method.token)
    local mvid = pgo.profile.new():add(method).mvid
    assert.same({ method.token, mvid, method.body.size }, { entry.token, entry.mvid, entry.il_size })
    local call = method:block_at(entry.histograms[1].offset).first
    assert.same({ entry.histograms[1].offset, "callvirt" }, { call.offset, call.opcode })
  end)

  it("loses the methods of an assembly that marking never opened", function()
    local original <close>, program = pgo.open(application), pgo.program(1)
    local profile = pgo.profile.new()
    profile:add(original:methods "Store.Cart::Total"())
    program:add(application, "store", true)
    local plan = program:plan()
    assert.is_nil(plan:fold_pass({}):marker({}):mark())
    assert.equal(1, profile:carry(plan).removed)
    program:close()
  end)

  it("keeps counts past a detour that came back, and forgets those past one that returned", function()
    local module <close> = carry(store.trace { "STORE_VERBOSE=1" })
    assert.equal("1 1000 750 250 1000 1001 1", store.counts(module, "Store.Cart::Total"))
    assert.equal("1 ? ? ? ? ?", store.counts(module, "Store.Cart::Check"))
  end)

  it("forgets the counts of a replaced body", function()
    local rules = files.temp_folder() .. "/stubs.lua"
    files.write(
      rules,
      [[local rules = require "pgolua.rules"
      return { rules.throws "Store.Cart::Check", rules.body("Store.Full::Cents", "ldc.i4.s 99; ret") }]]
    )
    local module <close>, profile = carry(store.trace(), nil, { "--mode", "fold", "--rules", rules })
    assert.same({ "?", "?" }, { store.counts(module, "Store.Cart::Check"), store.counts(module, "Store.Full::Cents") })
    assert.equal("250", store.counts(module, "Store.Sale::Cents"))
    assert.truthy(profile:find "Store.Cart::Check(int)")
  end)

  it("can come out as IBC data", function()
    local module <close> = carry(store.trace(), "new.ibc")
    assert.equal("1 1000 750 250 1000 1001 1", store.counts(module, "Store.Cart::Total"))
  end)

  it("changes nothing in the output", function()
    local module <close>, folder = carry(store.trace()), files.temp_folder()
    process.check(cli.run { "trim", application, FULL, "-o", folder })
    assert.is_true(files.read(module.path) == files.read(folder .. "/store.dll"))
  end)

  describe("that is embedded as IBC data", function()
    local function embedded()
      local copy = fixtures.writable(application)
      local module <close> = pgo.open(application)
      local profile = pgo.profile.open(store.trace())
      profile:merge(pgo.profile.open(store.trace({}, store.ADMIN)))
      profile:save(copy, { module = module })
      return copy
    end

    local function check(path)
      local module <close>, profile = pgo.open(path), pgo.profile.open(path)
      assert.same({}, profile.notes)
      assert.same({}, profile:misfits(module.program))
      profile:attach(module.program)
      assert.is_nil(profile:find "Store.Plugin::ToString()")
      assert.truthy(profile:find "Store.Shapes::Pick<int>(!!0,!!0,int)")
      assert.equal(0, profile:copy(module.program).totals.unresolved)
      return store.counts(module, "Store.Cart::Total")
    end

    it("follows its assembly", function()
      local folder = files.temp_folder()
      process.check(cli.run { "trim", embedded(), FULL, "-o", folder })
      assert.equal("1 1000 750 250 1000 1001 1", check(folder .. "/store.dll"))
    end)

    it("follows it in the ILLink drop-in", function()
      local folder = files.temp_folder()
      local actions = { "--action", "skip", "--trim-mode", "skip", "--action", "link", "store" }
      process.check(
        cli.run { "illink", "-a", embedded(), "entrypoint", "-d", dotnet.framework, actions, "-out", folder }
      )
      assert.equal("1 0 1 1000 0 1000 750 250 1000 1001 1", check(folder .. "/store.dll"))
    end)

    it("stays minified, with its flags, its instantiations and the types of other assemblies", function()
      local module <close>, copy, folder = pgo.open(application), fixtures.writable(application), files.temp_folder()
      local function row(selector)
        return string.char(module:methods(selector)().token & 0xFF)
      end
      local function record(bytes)
        return string.char(#bytes) .. bytes
      end
      local function blob_token(table)
        return "\x81\x80\x80" .. string.char(0x80 | table << 3 & 0x7F, table >> 4)
      end
      local u32, shapes = profiles.u32, string.char(module:types "Store.Shapes"().token << 2 & 0xFF)
      assert.equal("System.Runtime", module.references[1].name)
      local blobs = record("\6" .. blob_token(0x61) .. record "System\0")
        .. record("\7" .. blob_token(0x62) .. "\1\0\1" .. record "Guid\0")
        .. record("\5" .. blob_token(0x69) .. record("\x12" .. shapes .. "\4" .. row "*::Pick" .. "\x3F\1\x11\4"))
        .. record "\xFF\xFF\xFF\xFF\x0F\0"
      local list = u32(3)
        .. row "*::Nothing"
        .. "\0"
        .. u32(1)
        .. row "*::Check"
        .. "\1"
        .. u32(5)
        .. blob_token(0x69)
        .. "\0"
      local counts = u32(4, 1, 1)
        .. record(row "*::Check" .. string.char(module:methods "*::Check"().body.size) .. "\9\0")
      local data = profiles.ibc({ { 1, counts }, { 9, list }, { 2, blobs } }, { flags = 1 })
      require("pgolua.profile.saving").rewrite(module, data, copy, {})
      process.check(cli.run { "trim", copy, "--mode", "full", "-o", folder })
      local trimmed <close>, profile = pgo.open(folder .. "/store.dll"), pgo.profile.open(folder .. "/store.dll")
      local plain, pick =
        profile:find "Store.Cart::Check(int)", profile:find "Store.Shapes::Pick<System.Guid>(!!0,!!0,int)"
      assert.same({ 2, 4, {}, 5, 1 }, { #profile, profile.runs, profile.notes, plain.flags, pick.flags })
      assert.same({ { offset = 0, count = 9 } }, plain.blocks)
      assert.equal(data:sub(29, 40), trimmed.ibc:sub(29, 40)) -- the version and the flags
    end)

    it("loses its lists of types, with a warning", function()
      local module <close>, copy = pgo.open(application), fixtures.writable(application)
      local data = profiles.ibc { { 5, profiles.u32(1, 0x02000002, 1, 1) } }
      require("pgolua.profile.saving").rewrite(module, data, copy, {})
      local result = process.check(cli.run { "trim", copy, FULL, "-o", files.temp_folder() })
      assert.matches("store.dll: rewriting it loses IBC entries for types, fields and metadata %(1%)", result.stderr)
    end)

    it("stays, with a warning, if it cannot be read", function()
      local copy, folder = embedded(), files.temp_folder()
      files.write(copy, (files.read(copy):gsub("\x1E\xF1\xD0\xB1\3", "\x1E\xF1\xD0\xB1\1")))
      local result = process.check(cli.run { "trim", copy, FULL, "-o", folder })
      assert.matches("store.dll: offset 0x%x+: its IBC data keeps the old tokens, since IBC version 1", result.stderr)
    end)
  end)

  it("keeps what a run reached by reflection, and no more", function()
    local plain, kept, keep =
      files.temp_folder(), files.temp_folder(), { "--keep-profile", store.trace({}, store.ADMIN) }
    process.check(cli.run { "trim", application, FULL, "-o", plain })
    assert.not_equal(0, process.run({ "dotnet", plain .. "/store.dll", store.ADMIN }).code)
    process.check(cli.run { "trim", application, FULL, keep, "-o", kept })
    assert.matches("plugin Tag\n$", dotnet.run(kept .. "/store.dll", store.ADMIN))
    local module <close> = pgo.open(kept .. "/store.dll")
    assert.is_nil(module:methods "Store.Plugin::Idle"())
    assert.truthy(module:methods "Store.Cart::Total"())
    local why = cli.run { "trim", application, keep, "--why", "Store.Plugin::.ctor" }
    assert.matches("it ran in the profile", why.stdout)
  end)

  it("is refused, with nothing written, when it is misused or bad", function()
    local folder = files.temp_folder()
    files.write(folder .. "/bad.mibc", "PK nonsense")
    pgo.profile.new():save(folder .. "/empty.mibc")
    for _, case in ipairs {
      { 2, "go together", "--profile", "empty.mibc" },
      { 2, "go together", "--profile-out", "new.mibc" },
      { 2, "must end in .mibc or .ibc", "--profile", "empty.mibc", "--profile-out", "new.dll" },
      { 1, "bad.mibc: ", "--profile", "bad.mibc", "--profile-out", "new.mibc" },
      { 1, "missing.mibc: ", "--keep-profile", "missing.mibc" },
      { 1, "would replace this input", "--profile", "empty.mibc", "--profile-out", "empty.mibc" },
    } do
      local result = cli.run({ "trim", files.absolute(application), table.unpack(case, 3) }, { cwd = folder })
      assert.equal(case[1], result.code)
      assert.matches(case[2], result.stderr, 1, true)
      assert.equal(2, #files.list(folder, ""))
    end
  end)
end)
