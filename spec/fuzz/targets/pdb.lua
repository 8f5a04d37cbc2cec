-- Portable PDBs: looked up, and carried through a fold and a trim.
local attempt = require("fuzz.target").attempt
local core = require "pgolua.core"
local files = require "support.files"
local fixtures = require "support.fixtures"
local samples = require "fuzz.samples"
local uses = require "fuzz.uses"

local function assembly()
  return fixtures.csharp("lines", { configuration = "Debug" })
end

local function start(folder)
  local _, module = samples.open(assembly())
  return function(input)
    local path, places = files.write(folder .. "/app.pdb", input), {}
    local lines <close> = assert(core.source_lines(module, path))
    for method in module:methods() do
      attempt(lines.find, lines, method, 7)
      places[#places + 1] = { method = method, offset = 1 }
    end
    attempt(module.locate, module, places, path)
    attempt(uses.rewrite, module, nil, folder, path)
    uses.rewrite(module, "entrypoint", folder, path)
  end
end

local function seeds()
  return { files.read(samples.pdb_of(assembly())) }
end

return { seeds = seeds, start = start, has_offsets = true }
