-- The rules that remove satellites, XML documentation and PDBs. It needs no .NET.
local json = require("pgolua").json
local rules = require "pgolua.rules"
local testing = require "pgolua.testing"

local PROGRAM = { ["Shop.Program"] = { ["static void Main()"] = "ret" } }
local DOCUMENTATION = "<doc><assembly><name>app</name></assembly><members/></doc>"
local CULTURES = { "de", "de-AT", "fr", "pt", "pt-BR", "pt-PT", "zh-Hans", "zh-Hant" }

local function paths_like(trimmed, pattern)
  local found = {}
  for path in pairs(trimmed.files) do
    found[#found + 1] = path:match(pattern)
  end
  table.sort(found)
  return found
end

local function summary_of(trimmed)
  return table.concat(require("pgolua.trim").summary_lines(trimmed.summary), "\n")
end

local function translated(edit)
  local resources = {}
  for _, culture in ipairs(CULTURES) do
    resources[("lib/net8.0/%s/app.resources.dll"):format(culture)] = { locale = culture }
  end
  local deps =
    { targets = { net = { ["app/1.0"] = { runtime = { ["app.dll"] = json.object() }, resources = resources } } } }
  return testing.module(
    PROGRAM,
    { satellites = CULTURES, files = { ["app.deps.json"] = json.encode(deps) }, edit = edit }
  )
end

local SATELLITE = "^(.*)/app%.resources%.dll$"

for _, mode in ipairs { "auto", "fold", "partial", "full" } do
  describe(("In %s mode"):format(mode), function()
    local options = { mode = mode }

    it("remove_satellites keeps what the named languages can use, and deps.json lists just that", function()
      local trimmed = testing.trim(translated(), rules.remove_satellites { keep = { "DE", "pt-BR", "zh-CN" } }, options)
      assert.same({ "de", "de-AT", "pt", "pt-BR", "zh-Hans" }, paths_like(trimmed, SATELLITE))
      assert.is_nil(trimmed.files.fr)
      local listed = {}
      for _, details in pairs(json.decode(trimmed.texts["app.deps.json"]).targets.net["app/1.0"].resources) do
        listed[#listed + 1] = details.locale
      end
      table.sort(listed)
      assert.same(paths_like(trimmed, SATELLITE), listed)
      assert.matches(
        "Files that rules removed:\n  3 satellites, [%d,]+ bytes %(.*remove_files_spec.lua",
        summary_of(trimmed)
      )
    end)

    it("remove_documentation tells documentation from other XML", function()
      local files = { ["app.xml"] = DOCUMENTATION, ["de/app.xml"] = DOCUMENTATION, ["menu.xml"] = "<doc><dish/></doc>" }
      local trimmed = testing.trim(testing.module(PROGRAM, { files = files }), rules.remove_documentation(), options)
      assert.same({ "menu.xml" }, paths_like(trimmed, ".*%.xml$"))
      assert.same(
        { "app.xml", "documentation" },
        { trimmed.summary.extras_removed[1].path, trimmed.summary.extras_removed[1].kind }
      )
    end)

    it("remove_symbols takes a PDB file, and no other file of that extension", function()
      local app = testing.module(PROGRAM, { symbols = "file", files = { ["insulin.pdb"] = "HEADER HORMONE" } })
      assert.is_true(testing.trim(app, {}, options).files["app.pdb"])
      assert.same({ "insulin.pdb" }, paths_like(testing.trim(app, rules.remove_symbols(), options), ".*%.pdb$"))
    end)

    it("remove_symbols takes an embedded PDB", function()
      local app = testing.module(PROGRAM, { symbols = "embedded" })
      assert.is_true(testing.trim(app, {}, options).after.embeds_pdb)
      local trimmed = testing.trim(app, rules.remove_symbols(), options)
      assert.is_false(trimmed.after.embeds_pdb)
      assert.matches("1 embedded PDB, from app.dll", summary_of(trimmed))
    end)
  end)
end

describe("The rules that remove files", function()
  it("leave an assembly copied, unless it embeds its PDB", function()
    for place, action in pairs { file = "app.pdb left out", embedded = "app.dll rewritten" } do
      local summary =
        testing.trim(testing.module(PROGRAM, { symbols = place }), rules.remove_symbols(), { mode = "fold" }).summary
      assert.equal(1, #summary.files)
      assert.equal(action, summary.files[1].path .. " " .. summary.files[1].action)
    end
  end)

  it("apply only to the assemblies that they name, and say when there are none", function()
    local app =
      testing.module(PROGRAM, { symbols = "file", satellites = { "de" }, files = { ["app.xml"] = DOCUMENTATION } })
    local function trimmed_with(name)
      return testing.trim(
        app,
        { rules.remove_symbols(name), rules.remove_satellites(name), rules.remove_documentation(name) }
      )
    end
    assert.equal(3, #trimmed_with("A*").summary.extras_removed)
    local summary = trimmed_with("Other.*").summary
    assert.same({ 0, 3 }, { #summary.extras_removed, #summary.idle_rules })
  end)

  it("keep the satellite that holds an assembly's neutral resources", function()
    local app = translated(function(editor)
      local attribute =
        editor:add_type "public class System.Resources.NeutralResourcesLanguageAttribute : System.Attribute"
      attribute:add_method("public void .ctor(string, int)", "ret")
      editor.assembly:add_attribute("System.Resources.NeutralResourcesLanguageAttribute", { "fr", 1 })
    end)
    assert.same({ "fr" }, paths_like(testing.trim(app, rules.remove_satellites(), { mode = "fold" }), SATELLITE))
  end)

  it("warn of documentation that the program names", function()
    local reader =
      { ["Shop.Program"] = { ["static void Main()"] = 'ldstr "app.xml"; call System.Console::WriteLine(string); ret' } }
    local trimmed =
      testing.trim(testing.module(reader, { files = { ["app.xml"] = DOCUMENTATION } }), rules.remove_documentation())
    assert.matches("it removes app.xml, which a string in the program names", trimmed.summary.warnings[1])
  end)

  it("refuse languages that are not a list to keep", function()
    for _, options in ipairs { { "de" }, { keep = "de" }, { keep = { "de,fr" } } } do
      assert.error_matches(function()
        rules.remove_satellites(options)
      end, "takes the languages that stay")
    end
  end)
end)
