-- Another platform's program writes the bytes that this machine's does. It runs only in `make platforms`.
local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"
local profiles = require "support.profiles"
local till = require "native.till"

local OWN = files.absolute "build/pgolua"
if cli.binary == OWN or cli.binary:find "sanitize/pgolua$" then
  return
end

local function assert_same_output(arguments)
  local printed, folders = {}, { files.temp_folder(), files.temp_folder() }
  for index, program in ipairs { OWN, cli.binary } do
    printed[index] = process.output({ program, arguments }, { cwd = folders[index] })
  end
  assert.equal(printed[1], printed[2])
  assert.is_true(#printed[1] > 0 or #files.list(folders[1]) > 0)
  process.output { "diff", "--recursive", folders }
end

describe("The output is the same as on this machine", function()
  it("for a self-contained service, with rules and native code", function()
    local service = require "libraries.logging_service" "Release"
    local answers = { "--assume", "no-plugins", "--assume", "no-framework-names" }
    assert_same_output { "trim", service, "--rules", "rules/strip_logging.lua", answers, "--format", "json" }
  end)

  it("for a profile, a perf map, a report and a listing", function()
    assert_same_output { "profile", "merge", profiles.mibc(), profiles.mibc(), "-o", "both.mibc" }
    assert_same_output { "perfmap", till.image(), "-o", "till.map" }
    assert_same_output { "report", till.image(), "-o", "sizes.html" }
    assert_same_output { "inspect", till.image(), "--il", "--blocks" }
  end)
end)
