-- The files that the api target works on, and valid calls of the functions that chance alone never satisfies.
local bundle = require "fuzz.bundle"
local core = require "pgolua.core"
local files = require "support.files"
local samples = require "fuzz.samples"
local till = require "native.till"

local examples = {}

local FIRST_ASSEMBLY_REF, FORWARDER = 0x23000001, 0x200000
local OPCODES = core.opcodes()

local function with_forwarder(path)
  local program <close>, module = samples.open(path)
  local tables = program:tables(module)
  tables:add(
    "ExportedType",
    { flags = FORWARDER, namespace = "System", name = "Guid", implementation = FIRST_ASSEMBLY_REF }
  )
  return tables:emit().image
end

---@return string[] paths
function examples.save_files(folder)
  local image = till.image()
  return {
    samples.copy(image, folder),
    samples.copy(samples.pdb_of(image), folder),
    samples.copy(till.library(), folder),
    samples.copy(till.composite(), folder),
    samples.copy(samples.shop(), folder),
    samples.copy(require("support.profiles").mibc(), folder, "data.mibc"),
    files.write(folder .. "/shapes.dll", with_forwarder(require("api.shop").shapes())),
    files.write(folder .. "/bundle", bundle("inner.dll", files.read(image))),
    files.write(folder .. "/run.nettrace", samples.trace "Till.dll"),
  }
end

local function open(pool, path)
  local program, module = samples.open(path)
  pool:add { program, module }
  return program, module
end

local function open_method(pool, name)
  local program, module = open(pool, "shapes.dll")
  local tables = program:tables(module)
  pool:add(tables)
  return tables, module:search("method", nil, name)[1]
end

local function instruction(name, operand)
  return { code = OPCODES[name].code, operand = operand }
end

---By class and name. Each gives the arguments, in the folder of the files, and adds what it opens to a pool.
examples.calls = {
  [".composite"] = function(pool)
    local program = open(pool, "Till.dll")
    program:add("Stock.dll", "Stock", false)
    return { program, "composite.r2r.dll" }
  end,
  ["fold_pass.answer"] = function(pool)
    local program, module = open(pool, "shop.dll")
    local folder = program:plan():fold_pass { infer = true }
    pool:add(folder)
    folder:substitute(module:search("method", nil, "IsOn")[1], "ask", nil, 1)
    repeat
    until folder:fold().questions[1]
    return { folder, 1, true }
  end,
  ["fold_pass.report_edit"] = function(pool)
    local tables, method = open_method(pool, "Sign")
    tables:set_body(method.token, { instructions = { instruction "ldnull", instruction "throw" }, regions = {} })
    tables:apply()
    local pass = method.module.program:plan():fold_pass {}
    pool:add(pass)
    return { pass, method, 1 }
  end,
  ["marker.keep_forwarder"] = function(pool)
    local program, module = open(pool, "shapes.dll")
    local marker = program:plan():fold_pass({}):marker {}
    pool:add(marker)
    return { marker, module, module.forwarders[1].token, module, 1 }
  end,
  ["mcbuilder.inline"] = function(pool)
    local builder = core.mcmap_builder "outer"
    pool:add(builder)
    return { builder, 0, 6, "inner" }
  end,
  ["plan.remove_resource"] = function(pool)
    local program, module = open(pool, "shapes.dll")
    local plan = program:plan()
    pool:add(plan)
    return { plan, module, module.resources[1].token }
  end,
  ["tables.replace_use"] = function(pool)
    local tables, method = open_method(pool, "Guarded")
    for each in method:instructions() do
      if each.opcode == "call" then
        local use = { offset = each.offset, code = OPCODES.call.code, operand = method.token }
        return { tables, method.token, pool:vary(use) }
      end
    end
  end,
  ["tables.set_body"] = function(pool)
    local tables, method = open_method(pool, "Sign")
    local instructions = {
      instruction("ldarg", 0),
      instruction("switch", { 2, 4 }),
      instruction("leave", 4),
      instruction "endfinally",
      instruction("ldc.i4", 1),
      instruction "ret",
    }
    local region = { kind = "finally", try_start = 2, try_end = 3, handler_start = 3, handler_end = 4 }
    for _, part in ipairs { region, table.unpack(instructions) } do
      pool:vary(part)
    end
    return { tables, method.token, { instructions = instructions, regions = { region } } }
  end,
}

return examples
