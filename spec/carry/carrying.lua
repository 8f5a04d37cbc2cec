-- Compiles a small program to ReadyToRun, trims it, and tells which of its methods kept their code.
local cli = require "support.cli"
local crossgen = require "support.crossgen"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local pgo = require "pgolua"

local carrying = {}

-- The JIT never replaces precompiled code, and the collector runs often.
local STRESS = { DOTNET_TieredCompilation = "0", DOTNET_GCgen0size = "10000" }

---The application in spec/fixtures/carry/Traps.cs, with its library.
---@param options? {flags?: string[], bubble?: boolean, composite?: boolean, debug?: false}
function carrying.traps(options)
  local library = csharp.compile { name = "switches", library = true, sources = { "spec/fixtures/carry/Switches.cs" } }
  local sources, debug = { "spec/fixtures/carry/Traps.cs" }, (options or {}).debug
  return crossgen.compile(csharp.compile { sources = sources, references = { library }, debug = debug }, options)
end

function carrying.run(assembly, arguments)
  return dotnet.run(assembly, arguments, { env = STRESS })
end

---Rules, given as the entries of a list, as arguments for `trim`.
function carrying.rules(text)
  return {
    "--rules",
    files.temp_file("rules.lua", ('local rules = require "pgolua.rules"\nreturn { %s }'):format(text)),
  }
end

---The names of an image's compiled bodies in the order of their addresses, and each name as a key too.
function carrying.bodies(assembly)
  local module <close> = pgo.open(assembly)
  local names = {}
  for body in module.is_ready_to_run and require("pgolua.native").of(module):bodies() or function() end do
    local name = body.method.name:gsub("%(.*", "")
    names[#names + 1], names[name] = name, true
  end
  return names
end

---Trims in full mode, unless the arguments name another.
---@return {assembly: string, native: table, summary: table, bodies: table}
function carrying.trim(input, arguments)
  local folder = files.temp_folder()
  local summary = cli.json { "trim", input, "-o", folder, "--mode", "full", arguments or {} }
  local assembly = folder .. "/" .. files.basename(input)
  return { assembly = assembly, summary = summary, native = summary.native, bodies = carrying.bodies(assembly) }
end

return carrying
