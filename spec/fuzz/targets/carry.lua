-- The fixups, code and tables of ReadyToRun images, as a trim reads them to carry their code.
local carrying = require "carry.carrying"
local core = require "pgolua.core"
local files = require "support.files"
local samples = require "fuzz.samples"
local till = require "native.till"
local uses = require "fuzz.uses"

local function seeds()
  return samples.contents {
    carrying.traps(),
    carrying.traps { flags = { "--targetarch", "arm64" } },
    carrying.traps { flags = { "--targetos", "windows", "--verify-type-and-field-layout" } },
    till.image { flags = { "--instruction-set", "x86-64-v3" } },
    (till.image()),
  }
end

local function start(folder)
  local pdb = samples.pdb_of(carrying.traps())
  return function(input)
    local _program <close>, module = samples.open(files.write(folder .. "/app.dll", input))
    for _, root in ipairs { false, "entrypoint" } do
      if uses.rewrite(module, root or nil, folder, pdb).bodies.kept > 0 then
        local _written <close>, carried = samples.open(folder .. "/out.dll")
        local is_read, code = pcall(core.readytorun, carried)
        assert(is_read, "fault: what was written is refused: " .. tostring(code))
        code:close()
      end
    end
  end
end

return { seeds = seeds, start = start, has_offsets = true }
