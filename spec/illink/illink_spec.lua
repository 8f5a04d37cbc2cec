local cli = require "support.cli"
local crossgen = require "support.crossgen"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local process = require "support.process"
local programs = require "trim.programs"

local expect = programs.expect

---Runs the drop-in with a response file, in which the framework is skipped unless `arguments` say otherwise.
---@return {code: integer, stdout: string, stderr: string} result
---@return string folder
local function link(arguments)
  local lines, folder = {}, files.temp_folder() .. "/out"
  for index, path in ipairs(files.list(dotnet.framework, "%.dll$")) do
    lines[index] = ('-reference "%s"\r\n--action skip "%s"\r\n'):format(path, files.basename(path):sub(1, -5))
  end
  local response = files.temp_file("link.rsp", "\u{FEFF}" .. table.concat(lines))
  return cli.run { "illink", "@" .. response, "-out", folder, arguments }, folder
end

local function linked(arguments)
  local result, folder = link(arguments)
  process.check(result)
  return folder, result.stderr
end

local function names_in(folder)
  local names = {}
  for index, path in ipairs(files.list(folder, "^[^.]")) do
    names[index] = files.basename(path)
  end
  return names
end

---The arguments that root an application and list the library beside it.
local function with_tools(statement, options)
  local application = programs.with_tools(statement, options)
  local folder = files.dirname(application)
  return { "-a", application, "EntryPoint", "-reference", folder .. "/tools.dll" }, folder
end

describe("The rule remove_symbols", function()
  for _, debug in ipairs { "portable", "embedded" } do
    it(("takes the %s PDB of a copied assembly, and an idle rule draws IL6008"):format(debug), function()
      local application = csharp.compile { source = 'System.Console.WriteLine("ran");', debug = debug }
      local rules = programs.rules 'rules.remove_symbols(), rules.noop "System.Console::Beep()"'
      local folder, printed = linked { "-a", application, "EntryPoint", "-b", "--action", "copy", "app", rules }
      assert.same({ "app.dll" }, names_in(folder))
      local module <close> = require("pgolua").open(folder .. "/app.dll")
      assert.is_false(module.embeds_pdb)
      assert.matches("^ILLink ?: warning IL6008: [^\n]*noop System.Console::Beep%(%) changed nothing[^\n]*\n$", printed)
      dotnet.write_runtimeconfig(folder .. "/app.dll")
      assert.equal("ran\n", dotnet.run(folder .. "/app.dll"))
    end)
  end
end)

describe("Rules that edit bodies", function()
  for _, action in ipairs { "link", "copy" } do
    it("apply to an assembly whose action is " .. action, function()
      local arguments, home = with_tools 'Tools.Hose.Coil(); System.Console.WriteLine("c");'
      local rules = programs.rules [[
        rules.body("Tools.Hose::Coil", [=[
          ldstr "a/b"; call System.IO.Path::GetFileName(string); call System.Console::Write(string); ret
        ]=]),
        rules.redirect("System.Console::WriteLine(string)", "System.Console::Write(string)"),
      ]]
      local folder = linked { arguments, "--action", action, "tools", rules }
      files.copy(home .. "/app.runtimeconfig.json", folder .. "/app.runtimeconfig.json")
      assert.equal("bc", dotnet.run(folder .. "/app.dll"))
    end)
  end
end)

describe("A response file", function()
  it("is split as a Windows command line is", function()
    local split = require("pgolua.illink.response_file").split
    assert.same({ "a b", "cd e", "", "f" }, split ' "a b"\tc"d e" ""\r\nf\n')
    assert.same({ [[C:\a\\b]], 'a"b', [[c\]], [[d\"e]], 'f"g' }, split [[C:\a\\b a\"b "c\\" d\\\"e "f""g"]])
    assert.same({ "@inner", "open end" }, split '@inner "open end')
  end)

  it("that is missing, or is not text, is named", function()
    for _, path in ipairs { files.temp_folder() .. "/none.rsp", files.temp_file("wide.rsp", "-\0a\0") } do
      local result = cli.run { "illink", "@" .. path }
      assert.equal(1, result.code)
      assert.matches("error IL1015: " .. path, result.stderr, 1, true)
    end
  end)
end)

describe("The drop-in", function()
  it("links scattered files into one folder, with symbols only for -b, and with a .config file", function()
    local arguments, home = with_tools "Tools.Hose.Coil();"
    files.write(home .. "/tools.dll.config", "<configuration />")
    local folder = linked(arguments)
    assert.same({ "app.dll", "tools.dll", "tools.dll.config" }, names_in(folder))
    expect(folder .. "/tools.dll", { "Tools.Hose::Coil" }, { "Tools.Hose::Spray" })
    assert.same(
      { "app.dll", "app.pdb", "tools.dll", "tools.dll.config", "tools.pdb" },
      names_in((linked { arguments, "-b" }))
    )
  end)

  it("roots a copied assembly, used or not, and drops an unused one of any other action", function()
    local arguments, home = with_tools "return;"
    assert.equal(
      files.read(home .. "/tools.dll"),
      files.read(linked { arguments, "--action", "copy", "Tools" } .. "/tools.dll")
    )
    for _, action in ipairs { "link", "copyused", "skip" } do
      assert.same({ "app.dll" }, names_in((linked { arguments, "--action", action, "tools" })), action)
    end
  end)

  it("gives --trim-mode to assemblies that are marked trimmable, and --action to the rest", function()
    local arguments, home = with_tools("Tools.Hose.Coil();", { source = programs.TRIMMABLE })
    local folder = linked { arguments, "--trim-mode", "link", "--action", "copy" }
    assert.equal(files.read(home .. "/app.dll"), files.read(folder .. "/app.dll"))
    expect(folder .. "/tools.dll", {}, { "Tools.Rust" })
    assert.same({ "app.dll" }, names_in((linked { arguments, "--trim-mode", "skip" })))
  end)

  it("roots a library by name in each mode, finding it with -d", function()
    local folder = { "-d", files.dirname(programs.build("Tools", { library = true })) }
    expect(linked { folder, "-a", "tools" } .. "/tools.dll", { "Tools.Rust", "Tools.Hose::Leak" })
    expect(linked { folder, "-a", "tools", "visible" } .. "/tools.dll", { "Tools.Hose::Patch" }, { "Tools.Nozzle" })
    expect(linked { folder, "-a", "tools", "library" } .. "/tools.dll", { "Tools.Nozzle" }, { "Tools.Rust" })
  end)

  it("turns an optimization off for one assembly", function()
    local arguments = with_tools "Tools.Hose.Spray();"
    local function has_nozzle(assembly)
      local folder = linked { arguments, "--disable-opt", "SubstituteFeatureGuards", assembly }
      return programs.present(folder .. "/tools.dll", { "Tools.Nozzle" })[1] ~= nil
    end
    assert.same({ true, false }, { has_nozzle "tools", has_nozzle "app" })
  end)

  it("can ignore embedded XML, and can leave it in", function()
    local resources = { ["ILLink.Descriptors.xml"] = '<linker><type fullname="Tools.Rust" /></linker>' }
    local arguments = with_tools("Tools.Hose.Coil();", { resources = resources })
    local tools = linked { arguments, "--ignore-descriptors", "--strip-descriptors", "false" } .. "/tools.dll"
    expect(tools, {}, { "Tools.Rust" })
    assert.same({ "ILLink.Descriptors.xml" }, programs.resources(tools))
  end)

  it("copies satellites with their owner, unless the framework ships and no ResourceManager is made", function()
    local arguments, home = with_tools "Tools.Hose.Coil();"
    files.write(home .. "/pt-BR/tools.resources.dll", "translated")
    assert.equal("translated", files.read(linked(arguments) .. "/pt-BR/tools.resources.dll"))
    local bare = { "--action", "link", "System.Private.CoreLib", "--action", "link", "System.Runtime" }
    for name, value in pairs {
      ["Resources.UseSystemResourceKeys"] = true,
      ["Diagnostics.Tracing.EventSource.IsSupported"] = false,
    } do
      bare[#bare + 1] = { "--feature", "System." .. name, value }
    end
    assert.is_false(files.exists(linked { arguments, bare } .. "/pt-BR"))
  end)

  it("keeps what a serializer's attributes lead to, when asked to discover it", function()
    local source = [[
      new System.Runtime.Serialization.DataContractSerializer(typeof(Order));
      [System.Runtime.Serialization.DataContract] class Order { [System.Runtime.Serialization.DataMember] Buyer buyer; }
      class Buyer { public string Name { get; set; } int secret; }]]
    local root = { "-a", csharp.compile { source = source }, "entrypoint", "--notrimwarn" }
    expect(linked(root) .. "/app.dll", { "Order" }, { "Buyer" })
    local folder = linked { root, "--enable-serialization-discovery" }
    expect(folder .. "/app.dll", { "Order::buyer", "Buyer::set_Name" }, { "Buyer::secret" })
  end)

  it("never opens a listed file that nothing reaches, but names a damaged one that something does", function()
    local arguments, home = with_tools "Tools.Hose.Coil();"
    assert.equal("", select(2, linked { arguments, "-reference", files.temp_file("junk.dll", "junk") }))
    files.write(home .. "/tools.dll", files.read(home .. "/tools.dll"):sub(1, 700))
    local result, folder = link(arguments)
    assert.equal(1, result.code)
    assert.matches("error IL1010: [^\n]*tools%.dll", result.stderr)
    assert.is_false(files.exists(folder))
  end)

  it("passes over a missing reference, unless --skip-unresolved is false", function()
    local root = { "-a", programs.with_tools "Tools.Hose.Coil();", "entrypoint" }
    assert.same({ "app.dll" }, names_in((linked(root))))
    assert.matches(
      "error IL1009: [^\n]*from tools, which is missing",
      link({ root, "--skip-unresolved", "false" }).stderr
    )
  end)

  it("removes its own earlier output of an assembly that now goes", function()
    local arguments = with_tools "return;"
    local folder = linked { arguments, "--action", "copy", "tools" }
    linked { arguments, "-out", folder }
    assert.same({ "app.dll" }, names_in(folder))
  end)

  it("names an option that it cannot honour", function()
    local root = { "-a", programs.build "Garden", "entrypoint" }
    assert.matches(
      "warning IL6001: pgolua does not honour %-%-enable%-opt sealer",
      select(2, linked { root, "--enable-opt", "sealer" })
    )
    for words, message in pairs {
      [{ "--custom-step", "Step,step.dll" }] = "IL1015: --custom-step Step,step.dll",
      [{ "--frobnicate" }] = "IL1015: there is no option '--frobnicate'",
      [{ "--action", "addbypassngen" }] = "IL1031: --action takes link, copy, copyused, skip, not 'addbypassngen'",
      [{ "--feature", "A", "maybe" }] = "IL1030: --feature takes true or false",
      [{ "--warn" }] = "IL1018: --warn needs a value",
    } do
      local result = link { root, words }
      assert.equal(2, result.code)
      assert.matches("ILLink: error " .. message, result.stderr, 1, true)
    end
  end)

  it("refuses a root that is missing, or that has no entry point", function()
    assert.matches("error IL1032", link({ "-a", "nowhere" }).stderr)
    assert.matches("error IL1034", link({ "-a", programs.build("Tools", { library = true }), "entrypoint" }).stderr)
  end)
end)

describe("The drop-in's warnings", function()
  local function run(...)
    return link { "-a", programs.build "Serializer", "entrypoint", ... }
  end

  it("have MSBuild's format, with the place in the source", function()
    local start =
      "^/src/Serializer%.cs%(5,1%): Trim analysis warning IL2026: Program%.<Main>%$%(String%[%]%): [^\n]+\n$"
    assert.matches(start, run().stderr)
  end)

  it("are hidden by --nowarn, --notrimwarn and an early --warn", function()
    for _, flags in ipairs { { "--nowarn", "1701;IL2026" }, { "--notrimwarn" }, { "--warn", "0" } } do
      assert.equal("", run(flags).stderr)
    end
  end)

  it("become one for each assembly with --singlewarn, unless that is off for the assembly", function()
    assert.matches("^[^\n]*serializer%.dll: warning IL2104: [^\n]+\n$", run("--singlewarn").stderr)
    assert.matches("IL2026", run("--singlewarn", "--singlewarn-", "serializer").stderr)
  end)

  it("stop the output when they count as errors", function()
    local result, folder = run "--warnaserror"
    assert.same({ 1, false }, { result.code, files.exists(folder) })
    assert.matches("Trim analysis error IL2026", result.stderr)
    assert.equal(0, run("--warnaserror", "--warnaserror-", "IL2026").code)
    assert.equal(1, run("--warnaserror-", "--warnaserror", ";NU1605;IL2026").code)
  end)
end)

describe("With --native keep", function()
  ---Trims a compiled library beside a compiled application that is copied.
  ---@return string list
  ---@return string warnings
  local function link_compiled(options, ...)
    local application = crossgen.compile(programs.with_tools "Tools.Hose.Coil();", options)
    local list = files.temp_folder() .. "/native.txt"
    local _, warnings = linked {
      { "-a", application, "EntryPoint", "-reference", files.dirname(application) .. "/tools.dll" },
      { "--action", "copy", "app", "--action", "link", "tools", "--native", "keep", "--output-nativelist", list },
      { ... },
    }
    return files.read(list), warnings
  end

  it("--output-nativelist names the assemblies that have code", function()
    assert.same({ "copied app.dll\ncarried tools.dll\n", "" }, { link_compiled() })
  end)

  it("one warning names an image that loses its code, which is then not listed", function()
    local list, warnings = link_compiled { bubble = true }
    assert.equal("carried tools.dll\n", list)
    assert.matches("^ILLink ?: warning IL6006: [^\n]*app%.dll[^\n]*version bubble\n$", warnings)
    assert.same({ list, "" }, { link_compiled({ bubble = true }, "--nowarn", "IL6006") })
  end)
end)
