-- Which methods `profile show` lists, and their source lines.
local bundle = require "support.bundle"
local cli = require "support.cli"
local files = require "support.files"
local pgo = require "pgolua"
local process = require "support.process"
local till = require "native.till"

describe("profile show", function()
  local path = files.temp_folder() .. "/run.mibc"
  do
    local app <close> = pgo.open_app(till.il())
    local profile <close> = pgo.profile.new()
    for order, method in ipairs { { "Total", 5 }, { "Report", 0 }, { "Echo", 9 }, { "Length", 0, 700 } } do
      local entry = profile:add(app:methods("Shop.Till::" .. method[1])())
      entry.weight, entry.order = method[2], order
      if method[3] then
        entry:add_block(0, method[3])
      end
    end
    profile:save(path, { program = app })
  end

  local function listed(...)
    local report, names = cli.json { "profile", "show", path, ... }, {}
    for index, method in ipairs(report.methods) do
      names[index] = method.name:match "::(%a+)"
    end
    return table.concat(names, " "), report.methods_left_out
  end

  it("sorts by weight, count, order or name", function()
    assert.matches("^Echo Total ", (listed("--sort", "weight")))
    assert.matches("^Length ", (listed("--sort", "count")))
    assert.equal("Total Report Echo Length", (listed("--sort", "order")))
    assert.equal("Echo Length Report Total", (listed("--sort", "name")))
  end)

  it("lists the top methods, by default the hottest, and says how many more there are", function()
    assert.same({ "Echo Total Length", 1 }, { listed("--top", "3") })
    assert.same({ "Total", 3 }, { listed("--top", "1", "--sort", "order") })
    assert.matches("\nand 3 more\n$", cli.run({ "profile", "show", path, "--top", "1" }).stdout)
    assert.equal(2, cli.run({ "profile", "show", path, "--top", "0" }).code)
  end)

  it("picks methods by selector, with or without the assemblies", function()
    for _, flags in ipairs { { "--sort", "name" }, { "--sort", "name", "--assembly", till.il() } } do
      assert.equal("Echo Total", (listed("--method", "Shop.Till::Total(int)", "--method", "*::Echo", flags)))
      assert.equal("Echo Length Report Total", (listed("--method", "[Till]Shop.Till", flags)))
      assert.equal("Echo", (listed("--method", "Shop.Till::Echo", flags)))
      local result = cli.run { "profile", "show", path, "--method", "[Stock]*::Total", flags }
      local hint = flags[3] and "" or "; without --assembly, spell it as the profile prints it"
      local message = ('pgolua: no method of the profile matches "[Stock]*::Total"%s\n'):format(hint)
      assert.same({ 1, message }, { result.code, result.stderr })
      assert.equal("Echo", (listed("--method", "Shop.Till::Echo<>", flags)))
    end
  end)

  it("gives each block its source line, from a PDB beside the assembly or beside its bundle", function()
    local folder = files.dirname(till.il())
    local single = files.temp_file("till", bundle.of { { "Till.dll", files.read(till.il()) } })
    files.write(files.dirname(single) .. "/Till.pdb", files.read(folder .. "/Till.pdb"))
    local renamed = files.write(files.dirname(single) .. "/renamed/Other.dll", files.read(till.il()))
    files.write(files.dirname(renamed) .. "/Till.pdb", files.read(folder .. "/Till.pdb"))
    local line = select(2, files.read("spec/fixtures/native/Till.cs"):match("^.-int Length%("):gsub("\n", "")) + 1
    for _, input in ipairs { till.il(), single } do
      local flags = { "--blocks", "--method", "*::Length", "--assembly", input }
      local block = cli.json({ "profile", "show", path, flags }).methods[1].flow[1]
      assert.same({ 700, "/src/Till.cs" }, { block.count, block.file })
      assert.is_true(block.line >= line and block.line <= line + 2)
      local text = process.check(cli.run { "profile", "show", path, flags }).stdout
      assert.matches("700    block IL_0000[^\n]* at /src/Till.cs:" .. block.line, text)
    end
    assert.equal(
      "/src/Till.cs",
      cli.json({ "inspect", renamed, "--blocks", "--method", "*::Length" }).methods[1].blocks[1].file
    )
  end)
end)
