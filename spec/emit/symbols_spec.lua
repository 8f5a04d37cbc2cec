local Image = require "support.pe_image"
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local expectations = require "support.expectations"
local files = require "support.files"
local fixtures = require "support.fixtures"
local tools = require "support.tools"

local CODEVIEW, EMBEDDED_PDB = 2, 17

local function pdb_of(assembly)
  return (assembly:gsub("%.dll$", ".pdb"))
end

local function count(text, pattern)
  return select(2, text:gsub(pattern, ""))
end

describe("The portable PDB of a folded assembly", function()
  it("stays embedded, and gives stack traces their lines", function()
    local output = cli.fold(fixtures.csharp("lines", { debug = "embedded" }), fixtures.SETTINGS)
    tools.verify(output)
    assert.is_false(files.exists(pdb_of(output)))
    assert.is_number(Image.read(output):debug_entry(EMBEDDED_PDB))
    expectations.check_output(files.read "spec/fixtures/fold/lines.cs", output)
  end)

  it("keeps Source Link and embedded sources", function()
    local link = '{"documents":{"/src/*":"https://example.invalid/*"}}'
    local input = fixtures.csharp("lines", { files = { link = link }, flags = { "-sourcelink:link", "-embed" } })
    local before, after = tools.describe(input), tools.describe((cli.fold(input, fixtures.SETTINGS)))
    assert.matches("source link " .. link, after "symbols", 1, true)
    assert.matches("debug information", after "document /src/lines.cs")
    assert.equal(before "document /src/lines.cs", after "document /src/lines.cs")
  end)

  it("steps through the awaits that are left, and only those", function()
    local input = fixtures.csharp("lines", { configuration = "Debug" })
    local function move_next(assembly)
      local facts = tools.describe(assembly)
      local machine = facts("method Lines::Later("):match "newobj (.-)::"
      return facts("method " .. machine .. "::MoveNext(")
    end
    local before, after = move_next(input), move_next((cli.fold(input, fixtures.SETTINGS)))
    assert.equal(3, count(before, "\n  await "))
    assert.equal(2, count(after, "\n  await "))
    -- Each await yields just after the state is stored, and resumes where the awaiter is loaded again.
    for yield, resume in after:gmatch "await @(%d+) @(%d+)" do
      assert.matches("stfld [^\n]*state[^\n]*\n  @" .. yield .. " ", after)
      assert.matches("@" .. resume .. " ldarg 0\n  @%d+ ldfld [^\n]*<>u__", after)
    end
  end)

  it("names the variables that are left by their new slots", function()
    local source = [[
      static class Program {
        static void Main() {
          if (Off) { Guid dead = Guid.NewGuid(); Say(dead); }
          TimeSpan alive = TimeSpan.FromDays(Unknown(1));
          Say(alive);
        }
      }]]
    local input = fixtures.csharp(nil, { source = source, configuration = "Debug" })
    local main = tools.describe((cli.fold(input, fixtures.SETTINGS))) "method Program::Main("
    assert.not_matches("variable dead", main)
    assert.equal(main:match "FromDays[^\n]*\n  @%d+ stloc (%d+)", (assert(main:match "variable alive (%d+)")))
  end)

  it("is unchanged in meaning when nothing folds", function()
    local input = fixtures.csharp("lines", { configuration = "Debug" })
    local output = cli.fold(input, { "--rewrite-all", "--no-infer" })
    tools.verify(output)
    local before, after = tools.describe(input), tools.describe(output)
    for _, subject in ipairs { "symbols", "method Lines::Compare(", "method Settings::Read(" } do
      assert.equal(before(subject), after(subject))
    end
  end)

  it("is not applied to an assembly that it was not made for", function()
    local input = fixtures.writable(fixtures.csharp "joins")
    files.copy(pdb_of(fixtures.csharp "lines"), pdb_of(input))
    local output = cli.fold(input, fixtures.SETTINGS)
    expectations.check_output(files.read "spec/fixtures/fold/joins.cs", output)
    assert.is_true(not files.exists(pdb_of(output)) or files.read(pdb_of(output)) == files.read(pdb_of(input)))
  end)
end)

describe("A Windows PDB", function()
  it("is dropped with a warning when its assembly changes", function()
    local input = fixtures.writable(fixtures.csharp "joins")
    local image = Image.read(input)
    image:set("I4", image:debug_entry(CODEVIEW) + 8, 0) -- the version is what marks an entry as portable
    image:write(input)
    files.write(pdb_of(input), "Microsoft C/C++ MSF 7.00\r\n\26DS" .. ("\0"):rep(4096))
    local output, result = cli.fold(input, fixtures.SETTINGS)
    assert.is_false(files.exists(pdb_of(output)))
    assert.matches("PDB", result.stderr:upper())
    assert.equal(dotnet.run(input), dotnet.run(output))
  end)
end)
