local View = require "pgolua.edit.view"
local assemble = require "pgolua.edit.assembler"
local pgo = require "pgolua"
local till = require "edit.till"

describe("Edits that are applied to a module in memory", function()
  local module, method

  before_each(function()
    module = pgo.open(till.application())
    method = module:search("method", "Till.Program", "Extra")[1]
  end)

  after_each(function()
    module:close()
  end)

  local function edited(il)
    local view = View.of(View.new_workspace(module.program), module)
    assemble(view, method.token, il)
    return view.tables
  end

  local function listing()
    local lines = {}
    for instruction in method:instructions() do
      lines[#lines + 1] = tostring(instruction)
    end
    return table.concat(lines, "\n")
  end

  local function refused(tables, complaint)
    assert.error_matches(function()
      tables:apply()
    end, complaint, 1, true)
  end

  it("show through old handles and in every later plan, and can be edited again", function()
    local old = method.body
    edited('ldstr "first"; call System.IO.File::Delete(string); ret'):apply()
    assert.matches('ldstr "first".*call System.IO.File::Delete', listing())
    edited('ldstr "second"; call System.IO.Directory::Delete(string); ret'):apply()
    assert.matches('ldstr "second".*call System.IO.Directory::Delete', listing())
    assert.equal(2, old.size)
    for _ = 1, 2 do
      local plan <close> = module.program:plan()
      assert.is_true(plan:changes(module))
      assert.is_nil(plan:dead_offsets(method))
    end
  end)

  it("close the module's other tables, whose added rows would clash", function()
    local other = edited "call System.GC::Collect(); ret"
    edited("call System.Console::Beep(); ret"):apply()
    refused(other, "attempt to use a closed tables")
  end)

  it("are refused once the program has a plan", function()
    local tables = edited "ret"
    module.program:plan()
    refused(tables, "the program already has a plan")
  end)

  it("are refused if they do more than replace bodies and add references", function()
    for _, edit in ipairs {
      { "set", method.token, { name = "Other" } },
      { "remove", method.token },
      { "add", "ModuleRef", { name = "native" } },
      { "set_entry_point", method.token },
    } do
      local tables = edited "ret"
      tables[edit[1]](tables, table.unpack(edit, 2))
      refused(tables, "only bodies can be replaced, and only references added")
    end
    assert.equal(2, method.body.size)
  end)
end)
