-- What the stock commands do, called by a script that leaves the options out.
local cli = require "support.cli"
local files = require "support.files"
local json = require "dkjson"
local native = require "pgolua.native"
local pgo = require "pgolua"
local report = require "pgolua.report"
local till = require "native.till"

local function saved_profile(name, ...)
  local profile <close>, path = pgo.profile.new(), files.temp_folder() .. "/" .. name
  local module <close> = pgo.open(till.il())
  for _, selector in ipairs { ... } do
    profile:add(module:methods(selector)())
  end
  profile:save(path)
  return path
end

describe("A script", function()
  it("lists methods as `inspect` does", function()
    local listing = report.inspect { till.il() }
    assert.same(cli.json { "inspect", till.il() }, (json.decode(pgo.json.encode(listing))))
    assert.equal(listing.methods[1].name, report.listing_lines(listing)[1])
    assert.error_matches(function()
      report.inspect({ till.il() }, { dead = true })
    end, "need `blocks`")
  end)

  it("checks a size report against budgets", function()
    local sizes = report.measure { till.il() }
    local excesses = report.check_budgets(sizes, { report.parse_budget "1GB", (report.parse_budget "1kB") })
    assert.equal(1, #excesses)
    assert.matches(report.figure(sizes.total_bytes, "byte"), excesses[1], 1, true)
    assert.error_matches(function()
      report.check_budgets(sizes, { (report.parse_budget "+1%") })
    end, "needs a report made with `against`")
  end)

  it("merges, describes and compares profiles", function()
    local first = saved_profile("first.mibc", "Shop.Till::Length")
    local second = saved_profile("second.mibc", "Shop.Till::Length", "*::Main")
    local sources <close> = pgo.profile.open_all { first, second }
    assert.equal(2, #pgo.profile.describe(sources:merged()).methods)
    local lines = pgo.profile.diff_lines(pgo.profile.diff(sources:profile(1), sources:profile(2)))
    assert.equal("1 added, 0 removed, 0 changed, 1 unchanged", lines[#lines])
  end)

  it("cannot record in an unknown mode, or into a file that is not MIBC", function()
    local folder = files.temp_folder()
    assert.error_matches(function()
      pgo.profile.record({ "true" }, { scenario = "run", mode = "all", output = folder .. "/run.mibc" })
    end, "no recording mode 'all'")
    assert.error_matches(function()
      pgo.profile.record({ "true" }, { scenario = "run", output = folder .. "/run.ibc" })
    end, "must end in %.mibc")
    assert.same({}, files.list(folder))
  end)

  it("symbolizes addresses and adds them up", function()
    local code <close> = native.open((till.image()))
    local body, symbolizer = till.body(code, "Shop.Till::Length"), native.symbolizer(code)
    assert.equal(body.method, symbolizer:find(body.address).chain[1].method)
    local summed = symbolizer:sample({ body.address, body.address, 0 }):report()
    assert.same({ body.method.name .. " 2", "[unknown] 1" }, native.sample_lines(summed))
  end)

  it("makes crossgen2's perf map, and verifies it", function()
    local image, theirs = till.image()
    local sources = native.perf_map_sources({ image, image }, { alone = true })
    local maps = native.perf_maps(sources)
    assert.equal(1, #maps)
    assert.equal(files.read(theirs), native.perf_map_text(maps[1]))
    assert.equal(maps[1].signature, native.verify_perf_map(theirs, sources[1].code).signature)
  end)
end)
