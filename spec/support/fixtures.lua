-- Builds the programs in spec/fixtures/fold and spec/fixtures/il, with the parts that they share.
local csharp = require "support.csharp"
local files = require "support.files"
local il = require "support.il"

local fixtures = {}

---The flags that fix the values in shared/Settings.cs.
fixtures.SETTINGS = { "--substitutions", "spec/fixtures/fold/shared/Settings.xml" }

---Compiles fold/NAME.cs, or with no name `options.source`. The options are those of `csharp.compile`.
function fixtures.csharp(name, options)
  local sources = files.list("spec/fixtures/fold/shared", "%.cs$")
  sources[#sources + 1] = name and "spec/fixtures/fold/" .. name .. ".cs"
  return csharp.compile(setmetatable({ sources = sources }, { __index = options }))
end

---Assembles il/NAME.il, or with no name `options.source`. Returns the assembly's path and its source.
function fixtures.il(name, options)
  local source = name and files.read("spec/fixtures/il/" .. name .. ".il") or options.source
  local shared = { source = source, files = { ["prelude.il"] = files.read "spec/fixtures/il/prelude.il" } }
  return il.assemble(setmetatable(shared, { __index = options })), source
end

---Copies an assembly's whole folder, for a spec that changes it. Returns the assembly's new path.
function fixtures.writable(assembly)
  return files.copy(files.dirname(assembly), files.temp_folder()) .. "/" .. files.basename(assembly)
end

return fixtures
