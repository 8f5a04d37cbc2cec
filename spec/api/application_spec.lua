-- An application means the same to every command, whether it is given by its .dll, by its folder or as a bundle.
local bundle = require "support.bundle"
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local pgo = require "pgolua"
local process = require "support.process"
local till = require "native.till"

---Till, with native code, and the library that it uses.
local function lay_out()
  local folder = files.temp_folder()
  files.write(folder .. "/Till.dll", files.read((till.image())))
  files.write(folder .. "/Stock.dll", files.read(till.library()))
  files.write(folder .. "/Till.runtimeconfig.json", files.read((till.il():gsub("dll$", "runtimeconfig.json"))))
  return folder
end

local function names_in(path, options)
  local app <close> = pgo.open_app(path, options)
  local names = {}
  for module in app:modules() do
    names[#names + 1] = module.name
  end
  table.sort(names)
  return names
end

describe("An application", function()
  local folder = lay_out()
  local single = files.temp_file("till", bundle.of_folder(folder))
  local profile = files.temp_folder() .. "/run.mibc"
  do
    local app <close> = pgo.open_app(folder)
    local run <close> = pgo.profile.new()
    run:add(app:methods "Shop.Till::Total"())
    run:save(profile, { program = app })
  end
  local both = cli.json { "inspect", till.il(), till.library(), "--alone", "--summary" }

  for form, path in pairs { ["by its .dll"] = folder .. "/Till.dll", ["by its folder"] = folder, bundled = single } do
    describe(form, function()
      it("opens with all its assemblies, its own first, and its framework", function()
        assert.same({ "Stock", "Till" }, names_in(path))
        local app <close>, main = pgo.open_app(path)
        assert.equal("Till", main.name)
        assert.equal(app, main.program)
        assert.equal("System.Private.CoreLib", main:types "Shop.Till"().base.definition.module.name)
      end)

      it("is whole to inspect, to a profile's coverage and to the prompt", function()
        assert.equal(both.methods, cli.json({ "inspect", path, "--summary" }).methods)
        assert.equal(both.il_bytes, cli.json({ "profile", "show", profile, "--assembly", path }).coverage.il_bytes)
        local line = files.temp_file("line", "print(module, #list(app:modules()))")
        assert.equal("Till\t2\n", process.check(cli.run({ "-i", path }, { stdin = line })).stdout)
      end)

      it("is whole to report", function()
        local bytes = 0
        for _, file in ipairs(path == single and { single } or files.list(folder, ".")) do
          bytes = bytes + files.size(file)
        end
        assert.equal(bytes, cli.json({ "report", path }).total_bytes)
      end)

      it("is whole to the questions of trim, and to the causes of a report", function()
        for _, question in ipairs { { "--retained" }, { "--why", "Stock" }, { "--what-if" } } do
          assert.same(cli.json { "trim", folder .. "/Till.dll", question }, cli.json { "trim", path, question })
        end
        assert.matches('"causes"', process.check(cli.run { "report", path, "--format", "html" }).stdout, 1, true)
      end)

      it("gives perfmap its images, and symbolize its own", function()
        local output, expected = files.temp_folder(), files.read((select(2, till.image())))
        process.check(cli.run { "perfmap", path, "-o", output })
        assert.equal(expected, files.read(output .. "/Till.ni.r2rmap"))
        local address = expected:match "\n(%x+) %x+ [^\n]*Till::Total"
        assert.equal("Shop.Till::Total(int)", cli.json({ "symbolize", path, address }).frames[1].method)
      end)
    end)
  end

  it("is not written by trim as a bundle, and leaves no unpacked files behind", function()
    local place = files.temp_folder()
    local function refusal(path)
      local result = cli.run({ "trim", path, "-o", place .. "/out" }, { env = { TMPDIR = place } })
      assert.same({ 1, "" }, { result.code, process.output { "ls", "-A", place } })
      return result.stderr
    end
    assert.matches("till: a single%-file application can be analysed, but not written", refusal(single))
    assert.matches("leads out of", refusal(files.temp_file("bad", bundle.of { { "../Till.dll", "MZ" } })))
    assert.matches("Till.dll: ", refusal(files.temp_file("cut", bundle.of { { "Till.dll", "MZ" } })))
  end)

  it("is one file with --alone", function()
    local path = folder .. "/Till.dll"
    assert.same({ "Till" }, names_in(path, { alone = true }))
    assert.equal(1, cli.json({ "inspect", path, "--alone", "--summary" }).files)
    assert.equal(files.size(path), cli.json({ "report", path, "--alone" }).total_bytes)
    assert.is_true(
      cli.json({ "profile", "show", profile, "--assembly", path, "--alone" }).coverage.methods < both.bodies
    )
  end)

  it("is trimmed by its folder as by its .dll, and so is a folder of libraries", function()
    local source, by_name, by_folder = files.dirname(till.il()), files.temp_folder(), files.temp_folder()
    process.check(cli.run { "trim", till.il(), "-o", by_name })
    process.check(cli.run { "trim", source, "-o", by_folder })
    assert.equal(files.read(by_name .. "/.pgolua-files"), files.read(by_folder .. "/.pgolua-files"))
    local libraries = files.dirname(files.temp_file("Stock.dll", files.read(till.library())))
    files.write(libraries .. "/native.dll", "\127ELF")
    assert.equal(1, #files.list(files.dirname((cli.fold(libraries))), "%.dll$"))
  end)

  it("has its plug-ins, but not an earlier output, another runtime or a native library", function()
    local home, library = lay_out(), files.read(till.library())
    process.check(cli.run { "trim", home, "-o", home .. "/trimmed" })
    files.write(home .. "/native.dll", "\127ELF")
    files.write(home .. "/plugins/one/Extra.dll", library)
    files.write(home .. "/other/System.Private.CoreLib.dll", library)
    assert.same({ "Stock", "Stock", "Till" }, names_in(home))
  end)

  it("resolves to the version of an assembly that this platform loads", function()
    local home, library = lay_out(), files.read(till.library())
    files.write(home .. "/runtimes/win/lib/net8.0/Stock.dll", library)
    files.write(home .. "/runtimes/unix/lib/net8.0/Stock.dll", library)
    local app <close> = pgo.open_app(home)
    assert.equal(home .. "/runtimes/unix/lib/net8.0/Stock.dll", app:find_module("Stock").path)
  end)

  it("is refused for a damaged assembly at its top, and only warned of for one in a subfolder", function()
    local home, damaged = lay_out(), files.read(till.library()):sub(1, 700)
    files.write(home .. "/data/Cut.dll", damaged)
    assert.matches("data/Cut.dll: .*it is left out", process.check(cli.run { "inspect", home, "--summary" }).stderr)
    files.write(home .. "/Cut.dll", damaged)
    assert.equal(1, cli.run({ "inspect", home, "--summary" }).code)
  end)

  it("has its composite image found inside a bundle", function()
    local image, map = till.composite()
    local output, bundled = files.temp_folder(), files.temp_file("till", bundle.of_folder(files.dirname(image)))
    process.check(cli.run { "perfmap", bundled, "-o", output })
    assert.equal(files.read(map), files.read(output .. "/" .. files.basename(map)))
  end)

  it("is not what pgo.open takes, which says so", function()
    for _, path in ipairs { dotnet.framework, single } do
      assert.error_matches(function()
        pgo.open(path)
      end, "with pgo.open_app")
    end
    assert.error_matches(function()
      pgo.open_app(files.temp_folder(), { refrences = {} })
    end, 'no option "refrences"')
    assert.error_matches(function()
      pgo.open_app(files.temp_folder())
    end, "no .NET assembly is in there")
  end)
end)
