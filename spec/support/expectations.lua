-- Checks a folded assembly against the expectations written in its source: see spec/fixtures/fold/README.md.
local assert = require "luassert"
local dotnet = require "support.dotnet"
local files = require "support.files"

local expectations = {}

---Whether an ASCII literal lies anywhere in the file, referenced or not.
function expectations.holds_literal(assembly, text)
  return files.read(assembly):find(text:gsub(".", "%0\0"), 1, true) ~= nil
end

---Every "gone:" literal was in the input, none is in the output, and every "kept:" literal still is.
function expectations.check_literals(source, input, output)
  assert.is_true(expectations.holds_literal(input, "gone:"), "the fixture has nothing to remove")
  local wrong = {}
  for literal, fate in source:gmatch '"((%l+): [^"]*)"' do
    local is_there = expectations.holds_literal(output, literal)
    if fate == "gone" and is_there or fate == "kept" and not is_there then
      wrong[#wrong + 1] = literal
    end
  end
  assert.same({}, wrong, "these literals met the wrong fate")
end

---The program prints the source's "//>" lines.
function expectations.check_output(source, assembly)
  local lines = {}
  for line in source:gmatch "\n//> ([^\n]*)" do
    lines[#lines + 1] = line .. "\n"
  end
  assert.equal(table.concat(lines), dotnet.run(assembly))
end

return expectations
