local chromium = require "support.chromium"
local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"

describe("The flame graph, in Chromium, #unsanitized", function()
  local HOSTILE = "</script><img src=x onerror=\"document.title='owned'\">{{style}}"
  local seen

  lazy_setup(function()
    local function sample(...)
      return ("dotnet 7 2.5: 250000 cpu-clock: \n\t9 %s (/lib/x.so)\n\n"):format(
        table.concat({ ... }, " (/lib/x.so)\n\t9 ")
      )
    end
    local total, page = "Shop.Till::Total(int)", files.temp_folder() .. "/flame.html"
    local input = sample(total, "System.Linq.Enumerable::Range(int,int)", "main"):rep(6)
      .. sample(total, "main"):rep(3)
      .. sample(HOSTILE, "main")
    process.check(cli.run({ "symbolize", "-o", page }, { stdin = files.temp_file("perf.txt", input) }))
    seen = chromium.visit("spec/native/flame_visit.js", { page = page })
  end)

  it("is walked with the arrow keys, the widest callee first", function()
    assert.same({
      "10 samples, 100.0% of all; 0 in this frame itself main",
      "6 samples, 60.0% of all; 0 in this frame itself System.Linq.Enumerable::Range(int,int)",
      "3 samples, 30.0% of all; 3 in this frame itself Shop.Till::Total(int)",
      "1 sample, 10.0% of all; 1 in this frame itself " .. HOSTILE,
    }, seen.walked)
    assert.equal("perf samples – flame graph", seen.title)
  end)

  it("zooms, and keeps its view through reload, Back and Forward", function()
    assert.same({ changed = true, reloaded = true, back = true, forward = true }, seen.zoom)
  end)

  it("adds up the samples that a search matches", function()
    assert.equal("Matches are in 9 samples, 90.0% of all", seen.matches)
  end)

  it("can start from the leaves, and can hide the framework", function()
    assert.equal("9 samples, 90.0% of all Shop.Till::Total(int)", seen.inverted)
    assert.matches("^9 samples.* Shop.Till::Total%(int%)$", seen.own)
  end)

  it("fits a phone, and does not trap the keyboard", function()
    assert.same({ 390, true }, { seen.width, seen.left_graph })
  end)
end)
