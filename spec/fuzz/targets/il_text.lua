-- IL text, with the names and signatures in it: assembled, checked and saved.
local edit = require "pgolua.edit"
local fixtures = require "support.fixtures"
local pgo = require "pgolua"

local function seeds()
  local all = {}
  for _, name in ipairs { "operands", "rare_opcodes", "odd_flow" } do
    local module <close> = pgo.open((fixtures.il(name)))
    local editor = edit.open(module)
    for method in module:methods() do
      all[#all + 1] = method.has_body and editor:find(method):il() or nil
    end
  end
  return all
end

local function start()
  local module = pgo.open(fixtures.il "operands", { jobs = 1 })
  local method = module:methods "Program::Literals"()
  return function(input)
    local editor = edit.open(module)
    local tables <close> = editor.view.tables
    local definition = editor:find(method)
    definition:set_body(input)
    definition:il()
    tables:emit()
  end
end

return { seeds = seeds, start = start, reads_in_lua = true }
