local cli = require "support.cli"
local expectations = require "support.expectations"
local files = require "support.files"
local fixtures = require "support.fixtures"
local tools = require "support.tools"

local function flags_for(stem, source)
  local flags = { fixtures.SETTINGS }
  for extension, option in pairs { [".xml"] = "--substitutions", [".lua"] = "--rules" } do
    flags[#flags + 1] = files.exists(stem .. extension) and { option, stem .. extension } or nil
  end
  for word in (source:match "// flags: ([^\n]*)" or ""):gmatch "%S+" do
    flags[#flags + 1] = word
  end
  return flags
end

describe("Folding compiled C#", function()
  for _, path in ipairs(files.list("spec/fixtures/fold", "%.cs$")) do
    local stem, source = path:match "^(.*)%.cs$", files.read(path)
    local name = files.basename(stem)
    for _, configuration in ipairs { "Debug", "Release" } do
      it(("%s.cs, %s: %s"):format(name, configuration, source:match "^// ([^\n]*)"), function()
        local input = fixtures.csharp(name, { configuration = configuration })
        local output = cli.fold(input, flags_for(stem, source))
        tools.verify(output, { "--unreachable", "--aligned" })
        expectations.check_output(source, output)
        expectations.check_literals(source, input, output)
      end)
    end
  end

  it("leaves no padding, and drops the regions and locals that die", function()
    local source = [[
      static class Program {
        static void Main() {
          if (Off) {
            var id = Guid.NewGuid();
            try { Say(id.ToString()); } finally { Say(id.ToString("N")); }
          }
          Console.WriteLine("alone");
        }
      }]]
    local output = cli.fold(fixtures.csharp(nil, { source = source }), fixtures.SETTINGS)
    local main = tools.describe(output) "method Program::Main("
    for _, leftover in ipairs { "nop", "region", "locals", "Guid", " br" } do
      assert.not_matches(leftover, main)
    end
    assert.matches('ldstr "alone"', main)
  end)
end)
