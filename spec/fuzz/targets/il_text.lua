-- IL text, with the names and signatures in it: assembled, checked and saved.
local edit = require "pgolua.edit"
local fixtures = require "support.fixtures"
local pgo = require "pgolua"

local FIXTURES = { "operands", "rare_opcodes", "odd_flow" }

local function all_methods()
  local methods = {}
  for _, name in ipairs(FIXTURES) do
    for method in pgo.open(fixtures.il(name), { jobs = 1 }):methods() do
      methods[#methods + 1] = method.has_body and method or nil
    end
  end
  return methods
end

-- The first byte chooses the method that gets the body.
local function seeds()
  local all = {}
  for index, method in ipairs(all_methods()) do
    all[index] = string.char(index - 1) .. edit.open(method.module):find(method):il()
  end
  return all
end

local function start()
  local methods = all_methods()
  return function(input)
    local method = methods[(input:byte() or 0) % #methods + 1]
    local editor = edit.open(method.module)
    local tables <close>, definition = editor.view.tables, editor:find(method)
    definition:set_body(input:sub(2))
    definition:il()
    tables:emit()
  end
end

return { seeds = seeds, start = start, reads_in_lua = true }
