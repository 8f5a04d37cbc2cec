-- The fixtures and their notation are described in spec/fixtures/reflection/README.md.
local csharp = require "support.csharp"
local files = require "support.files"
local process = require "support.process"
local self_contained = require "support.self_contained"
local sweeping = require "support.sweeping"

local PATHS = files.list("spec/fixtures/reflection", "%.cs$")

local function name_of(path)
  return files.basename(path):match "^(.*)%.cs$"
end

-- One program, which runs the fixture that its argument names.
local function compile(configuration)
  local calls = {}
  for index, path in ipairs(PATHS) do
    calls[index] = ('if (args[0] == "%s") %s.Program.Main();'):format(name_of(path), name_of(path))
  end
  return csharp.compile { source = table.concat(calls, "\n"), sources = PATHS, configuration = configuration }
end

local function assert_prints(path, application)
  local lines = {}
  for line in files.read(path):gmatch "\n//> ([^\n]*)" do
    lines[#lines + 1] = line .. "\n"
  end
  local result = process.run { "dotnet", application, name_of(path) }
  assert.equal(table.concat(lines), result.stdout .. result.stderr)
end

-- Warnings are compared as sets of "FILE:LINE CODE".
local function expected_warnings()
  local warnings = {}
  for _, path in ipairs(PATHS) do
    local number = 0
    for line in io.lines(path) do
      number = number + 1
      for code in (line:match "// (IL%d.*)" or ""):gmatch "IL%d+" do
        warnings[("%s:%d %s"):format(files.basename(path), number, code)] = true
      end
    end
  end
  return warnings
end

local function given_warnings(stderr)
  local warnings = {}
  for line in stderr:gmatch "[^\n]+" do
    local file, number, code = line:match "([^/]+)%((%d+),%d+%): .-warning (IL%d+)"
    warnings[file and ("%s:%d %s"):format(file, number, code) or line] = true
  end
  return warnings
end

for _, configuration in ipairs { "Release", "Debug" } do
  describe(("Reflection in a %s build"):format(configuration), function()
    local input, output, result

    lazy_setup(function()
      input = compile(configuration)
      output, result = sweeping.trim(input)
    end)

    for _, path in ipairs(PATHS) do
      it(("%s: %s"):format(files.basename(path), files.read(path):match "^// ([^\n]*)"), function()
        assert_prints(path, input)
        assert_prints(path, output)
      end)
    end

    it("keeps nothing that reflection does not reach", function()
      assert.is_true(#sweeping.dead_in(input) > 0)
      assert.same({}, sweeping.dead_in(output))
    end)

    it("warns on the marked lines, and on no others", function()
      assert.same(expected_warnings(), given_warnings(result.stderr))
    end)
  end)
end

describe("Reflection with the runtime trimmed beside it", function()
  local input, output, result

  lazy_setup(function()
    input = self_contained.copy(compile "Release")
    output, result = sweeping.trim(input, { "--jobs", "1" })
  end)

  it("leaves programs that print what they did", function()
    for _, path in ipairs(PATHS) do
      assert_prints(path, output)
    end
  end)

  it("draws no warning from the runtime's own code", function()
    assert.same(expected_warnings(), given_warnings(result.stderr))
  end)

  it("gives the same files and warnings for any number of jobs", function()
    local again, other = sweeping.trim(input, { "--jobs", "5" })
    assert.equal(result.stderr, other.stderr)
    assert.equal("", process.run({ "diff", "-rq", files.dirname(output), files.dirname(again) }).stdout)
  end)
end)
