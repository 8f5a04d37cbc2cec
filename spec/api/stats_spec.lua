local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local json = require "dkjson"
local process = require "support.process"
local shop = require "api.shop"

-- Counting can't be stopped, so each case has a process of its own.
local function stats_after(code, ...)
  local script = 'local pgo = require "pgolua"\n' .. code .. "\nprint(pgo.json.encode(result or pgo.stats()))"
  return json.decode(process.check(cli.run { "-e", script, ... }).stdout)
end

local CENSUS = [[
  pgo.start_stats()
  local module <close> = pgo.open(arg[1], { jobs = tonumber(arg[2]) })
  local bodies = module.program:census({ module })[1].bodies
  local result = pgo.stats()
  result.bodies = bodies
]]

local function calls_of(stats, name)
  for _, call in ipairs(stats.calls) do
    if call.name == name then
      return call.calls
    end
  end
end

describe("The counters of metadata calls", function()
  local large = dotnet.framework .. "/System.Private.CoreLib.dll"

  for _, jobs in ipairs { 1, 8 } do
    it(("count each body that %d threads read, once"):format(jobs), function()
      local stats = stats_after(CENSUS, large, jobs)
      assert.is_true(stats.bodies > 30000)
      assert.equal(stats.bodies, calls_of(stats, "il_body_read"))
      assert.equal(1, calls_of(stats, "module_open"))
    end)
  end

  it("come slowest first, and add up to their total", function()
    local stats, calls, shares = stats_after(CENSUS, large, 2), 0, 0
    for index, call in ipairs(stats.calls) do
      assert.is_true(call.seconds > 0 and call.seconds <= (stats.calls[index - 1] or call).seconds)
      calls, shares = calls + call.calls, shares + call.share
    end
    assert.equal(stats.total.calls, calls)
    assert.near(1, shares, 1e-9)
  end)

  it("outlast the programs that they counted", function()
    local stats = stats_after("pgo.start_stats() for _ = 1, 3 do pgo.open(arg[1]):close() end", shop.shapes())
    assert.equal(3, calls_of(stats, "module_open"))
  end)

  it("are off until started", function()
    local stats = stats_after("pgo.open(arg[1]):close()", shop.shapes())
    assert.same({ false, {} }, { stats.is_counting, stats.calls })
    assert.is_true(stats.peak_memory > 1e6)
  end)

  it("are printed by --stats for every group that a trim uses, with the phases", function()
    local result = cli.run { "trim", shop.application(), "-o", files.temp_folder(), "--mode", "full", "--stats" }
    for group in ("open find enumerate properties resolve set mark save"):gmatch "%a+" do
      assert.matches("\n[%a_]+ +" .. group .. " +%d+ +[%d.]+ ms +[%d.]+%%\n", result.stderr)
    end
    assert.matches("\nall calls .-\nfull +[%d.]+ ms\nwrite .-\ntotal .-\npeak memory +[%d.]+ MB\n$", result.stderr)
  end)

  it("leave no trace in the engine when the build removes them #unsanitized", function()
    local function mentions_counting(flags)
      local compiler = { "cc", "-std=c11", "-D_GNU_SOURCE", "-Iengine", "-S", "-o", "-", "engine/metadata/resolve.c" }
      return process.output({ compiler, flags }):find "counted_call_start" ~= nil
    end
    assert.is_true(mentions_counting {})
    assert.is_false(mentions_counting { "-DPGOLUA_NO_COUNTERS" })
  end)
end)
