local cli = require "support.cli"
local files = require "support.files"
local programs = require "trim.programs"

local expect = programs.expect

local function trim(text, ...)
  local descriptor = programs.xml("--descriptor", ('<assembly fullname="garden">%s</assembly>'):format(text))
  return programs.trim(programs.build "Garden", "--mode", "full", descriptor, ...)
end

describe("A descriptor", function()
  it("keeps all members of a type that has no children, but not its nested types", function()
    local kept = { "Garden.Shed::Tools", "Garden.Shed::Store(int)", "Garden.Shed::set_Colour" }
    expect(trim '<type fullname="Garden.Shed" />', kept, { "Garden.Shed/Shelf", "Garden.Plants.Rose" })
  end)

  it("keeps only the members that it lists, by name or by signature", function()
    local output = trim [[<type fullname="Garden.Shed">
      <field signature="System.Int32 Pots" /><event name="Opened" />
      <method signature="System.Void Store(T[],System.String)" />
      <property signature="System.String Colour" accessors="get" /></type>]]
    expect(
      output,
      { "Garden.Shed::Pots", "Garden.Shed::remove_Opened", "Garden.Shed::Store<T>(...)", "Garden.Shed::get_Colour" },
      { "Garden.Shed::Tools", "Garden.Shed::Store(int)", "Garden.Shed::set_Colour" }
    )
  end)

  it("keeps the fields or the methods that `preserve` asks for", function()
    local output =
      trim '<type fullname="Garden.Shed" preserve="fields" /><type fullname="Garden.Bed" preserve="Methods" />'
    expect(output, { "Garden.Shed::Tools", "Garden.Bed::Rake" }, { "Garden.Shed::Store", "Garden.Bed::Width" })
  end)

  it("matches a pattern anywhere in a type's name", function()
    expect(trim '<type fullname="Plants.R*s" />', { "Garden.Plants.Rose::Prune" }, { "Garden.Plants.Fern" })
  end)

  it("warns of a pattern that only a regular expression could match", function()
    local _, _, stderr = trim '<type fullname="Garden.(Shed|Bed)*" /><type fullname="Orchard.*" />'
    assert.matches('the pattern "Garden.(Shed|Bed)*" matches no type', stderr, 1, true)
    assert.not_matches("Orchard", stderr)
  end)

  it("keeps a namespace, or a whole assembly, with its nested types", function()
    expect(trim '<namespace fullname="Garden" />', { "Garden.Shed/Shelf::Dust" }, { "Garden.Plants.Rose" })
    expect(trim "", { "Garden.Shed/Shelf::Dust", "Garden.Plants.Fern::Mist" })
  end)

  it("keeps the members of a type that is not required only if something else uses the type", function()
    local output = trim [[<type fullname="Garden.Bed" required="false"><method name="Rake" /></type>
      <type fullname="Garden.Shed" required="false" />]]
    expect(output, { "Garden.Bed::Rake" }, { "Garden.Shed" })
  end)

  it("applies an element only while its feature condition holds", function()
    local text = [[<type fullname="Garden.Plants.Rose" feature="Roses" featurevalue="true" featuredefault="true" />
      <type fullname="Garden.Plants.Fern" feature="Roses" featurevalue="false" />]]
    expect(trim(text), { "Garden.Plants.Rose" }, { "Garden.Plants.Fern" })
    expect(trim(text, "--feature", "Roses=false"), { "Garden.Plants.Fern" }, { "Garden.Plants.Rose" })
  end)

  it("warns of each name that does not resolve, with its line, ILLink's code and the nearest name", function()
    local _, _, stderr = trim [[<type fullname="Garden.Shad" />
      <type fullname="Garden.Shed"><method name="Stor" /><field name="x" /><event name="x" />
      <property name="x" /></type>
      <namespace fullname="Orchard" /></assembly><assembly fullname="orchard">]]
    assert.matches('given%.xml:2: garden has no type "Garden.Shad"; did you mean "Garden.Shed"', stderr)
    local codes = {}
    for line, code in stderr:gmatch "given%.xml:(%d):[^\n]*%(IL(%d+)%)" do
      codes[#codes + 1] = line .. ":" .. code
    end
    assert.same({ "2:2008", "3:2009", "3:2012", "3:2016", "4:2017", "5:2044", "5:2007" }, codes)
  end)

  it("is refused, with its line, when it is malformed", function()
    local folder = files.temp_folder() .. "/out"
    local result = cli.run { "trim", programs.build "Garden", "-o", folder, programs.xml("--descriptor", "<assembly>") }
    assert.equal(1, result.code)
    assert.matches("given%.xml:3: not well%-formed XML", result.stderr)
    assert.is_false(files.exists(folder))
  end)
end)

describe("An embedded descriptor", function()
  local DESCRIPTOR = '<linker><type fullname="Tools.Rust" /></linker>'

  local function trim_tools(statement, resources)
    local application = programs.with_tools(statement, { resources = resources })
    return files.dirname((programs.trim(application, "--mode", "full"))) .. "/tools.dll"
  end

  it("takes effect once its assembly is used, and is then dropped with the F# compiler's resources", function()
    local resources = { ["illink.descriptors.XML"] = DESCRIPTOR, ["FSharpSignatureData.tools"] = "", notes = "" }
    local tools = trim_tools("Tools.Hose.Coil();", resources)
    expect(tools, { "Tools.Rust" }, { "Tools.Nozzle" })
    assert.same({ "notes" }, programs.resources(tools))
  end)

  it("does not keep an assembly that nothing uses", function()
    assert.is_false(files.exists(trim_tools("return;", { ["ILLink.Descriptors.xml"] = DESCRIPTOR })))
  end)

  it("may bear the assembly's name, unless it is the program's own data", function()
    expect(trim_tools("Tools.Hose.Coil();", { ["tools.xml"] = DESCRIPTOR }), { "Tools.Rust" })
    local tools = trim_tools("Tools.Hose.Coil();", { ["tools.xml"] = "<!-- <linker> --><catalogue />" })
    assert.same({ "tools.xml" }, programs.resources(tools))
  end)
end)
