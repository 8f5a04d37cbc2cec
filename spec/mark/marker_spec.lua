local pgo = require "pgolua"
local programs = require "trim.programs"

local function start(options)
  local module = pgo.open(programs.build "Garden")
  local folder = module.program:plan():fold_pass { infer = true, inline_constants = true }
  return module, folder:marker(options or {}), folder
end

local function finish(marker)
  repeat
  until not marker:mark()
end

describe("A marker", function()
  it("keeps what its roots use, and measures the result without writing it", function()
    local module <close> = pgo.open(programs.build "Garden")
    local plan = module.program:plan()
    local marker = plan:fold_pass({ inline_constants = true }):marker { records_reasons = true }
    marker:keep(module:methods "Garden.Bed::Dig"(), nil, nil, 7)
    finish(marker)
    assert.is_false(marker:is_kept(module.entry_point))
    local last = marker:step(marker:last_step(module:methods "Garden.Spade::Lift"()))
    local first = marker:step(last.before)
    assert.same({ 7, "calls", "Garden.Bed::Dig()" }, { last.cause, last.reason, first.name, first.before })
    assert.is_true(plan:write({ { module = module } })[1].size < module.size)
  end)

  it("refuses calls that come at the wrong time", function()
    local module, marker, folder = start()
    local function refuses(message, method, ...)
      assert.matches(message, select(2, pcall(method, ...)), 1, true)
    end
    refuses("not done yet", marker.warnings, marker)
    refuses("already has a marker", folder.marker, folder, {})
    refuses("its marker's", folder.fold, folder)
    marker:root(module, "entrypoint", 1)
    finish(marker)
    refuses("the pass is over", marker.root, marker, module, "all", 1)
    refuses("without records_reasons", marker.last_step, marker, module)
    refuses("without records_implications", marker.retained, marker, {}, {}, {})
    marker:close()
    refuses("closed fold_pass", folder.changes, folder)
    module:close()
  end)

  it("refuses arguments of the wrong kind", function()
    local module, marker = start()
    local method, loop = module.entry_point, {}
    loop[1] = loop
    for message, call in pairs {
      ["only a type has members"] = { "keep", method, "all", false, 1 },
      ["module or type expected"] = { "keep", method, "nothing", method, 1 },
      ["does not ship"] = { "root", module.program:find_module "System.Runtime", "all", 1 },
      ["not a forwarder's token"] = { "keep_forwarder", module, method.token, module, 1 },
      ["not a method's parameter"] = { "add_attribute", module, 1, "", "A", {}, {} },
      ["cannot be function"] = { "add_attribute", method, 0, "", "A", { print }, {} },
      ["too large"] = { "remove_attribute", module, "", "A", loop },
    } do
      assert.matches(message, select(2, pcall(marker[call[1]], marker, table.unpack(call, 2))), 1, true)
    end
    module:close()
  end)
end)
