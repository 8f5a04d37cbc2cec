-- Builds the application in spec/fixtures/edit.
local csharp = require "support.csharp"
local fixtures = require "support.fixtures"

local till = {}

---What it prints before any edit.
till.OUTPUT = "open for business\nreal real line 38\nshelf 4 x 10\nTill.Proxy\nRow3\n"

local built

---A copy that a spec may change, beside its library.
function till.application()
  if not built then
    local store = csharp.compile { name = "store", library = true, sources = { "spec/fixtures/edit/Store.cs" } }
    built = csharp.compile {
      name = "till",
      sources = { "spec/fixtures/edit/Till.cs" },
      references = { store },
      configuration = "Debug",
      files = { ["old.txt"] = "old", ["gone.txt"] = "gone" },
      flags = { "-resource:old.txt", "-resource:gone.txt" },
    }
  end
  return fixtures.writable(built)
end

return till
