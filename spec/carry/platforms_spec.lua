-- The whole framework's code, carried and run. PLATFORMS=all tries every version on every platform.
local cli = require "support.cli"
local files = require "support.files"
local platforms = require "carry.platforms"
local tools = require "support.tools"

local EXPECTED = [[
node 19 19 18 0   0
5 7.5 95 -4 0.5 11 0.75
heavy
7
key6,key5,key4,key3,key2,key1,key0
55
MjAyMC0wMi0yOVQwMDowMDowMC4wMDAwMDAwIDAuMjE0Mjg2
caught it from line 77
node 19 19 18 320 node 19 node 19 20
]]

describe("A self-contained program with carried code", function()
  for _, rid in ipairs { "linux-x64", "win-x64", "linux-arm64" } do
    local has_all = rid == "linux-x64" or os.getenv "PLATFORMS" == "all"
    for major = has_all and 8 or 10, has_all and 11 or 10 do
      local tag = major == 10 and rid ~= "win-x64" and "" or " #unsanitized"
      it(("throws, collects and uses generics on %s, .NET %d%s"):format(rid, major, tag), function()
        local app = platforms.application("spec/fixtures/carry/Workout.cs", rid, major)
        local before = platforms.run(files.dirname(app), rid)
        assert.equal(EXPECTED, before.stdout)
        for _, mode in ipairs(has_all and { "auto", "full" } or { "auto" }) do
          local folder = files.temp_folder()
          local summary = cli.json { "trim", app, "-o", folder, "--mode", mode }
          assert.same({}, summary.questions or {})
          assert.same({ {}, 0 }, { summary.native.not_carried, summary.native.bodies_dropped.not_understood })
          assert.is_true(summary.bytes_after < summary.bytes_before / 2)
          local after = platforms.run(folder, rid)
          assert.equal(EXPECTED, after.stdout)
          -- With IL only it is several thousand.
          assert.is_true(platforms.jitted(after) < platforms.jitted(before) + 150, after.stderr .. before.stderr)
          if rid == "linux-x64" and major == 10 then
            local again = files.temp_folder()
            cli.json { "trim", folder .. "/app.dll", "-o", again, "--mode", mode }
            assert.equal(EXPECTED, platforms.run(again, rid).stdout)
          end
          if major == 8 and mode == "full" then
            tools.verify(folder)
          end
        end
      end)
    end
  end
end)
