-- Whole programs, published self-contained and trimmed by the response file that the SDK wrote for ILLink.
local Published = require "support.published"
local cli = require "support.cli"
local csharp = require "support.csharp"
local files = require "support.files"
local hosted_jit = require "support.hosted_jit"
local process = require "support.process"
local sweeping = require "support.sweeping"
local tools = require "support.tools"

local function prints(executable)
  return process.output { executable }
end

-- The bytes that it writes for good sources, and what it says of bad ones in two languages.
local function compiles(executable)
  local folder, sources = files.temp_folder(), files.list("spec/fixtures/sweep/shared", "%.cs$")
  for _, fixture in ipairs(sweeping.fixtures()) do
    sources[#sources + 1] = fixture.path
  end
  local csc = { executable, "-nologo", "-noconfig", "-utf8output", csharp.framework_references() }
  local flags = { "-unsafe", "-target:library", "-deterministic", "-debug:embedded", "-doc:all.xml", "-warn:0" }
  process.output({ csc, flags, "-pathmap:" .. folder .. "=/out", "-out:all.dll", sources }, { cwd = folder })
  files.write(folder .. "/bad.cs", "class Bad { int Count => missing; static void Main() { string text = 1; } }")
  return process.output({ "sha256sum", "all.dll", "all.xml" }, { cwd = folder })
    .. process.run({ csc, "bad.cs" }, { cwd = folder }).stdout
    .. process.run({ csc, "bad.cs", "-preferreduilang:de" }, { cwd = folder }).stdout
end

-- `warns` and `illink_bytes` are what ILLink 10.0.12 gives; `make bench` compares sizes exactly.
local APPS = {
  { name = "hello", behaviour = prints, sign = "Hello, World!", illink_bytes = 2.94e6 },
  { name = "features", behaviour = prints, sign = "xml: xpath", illink_bytes = 7.03e6 },
  { name = "web", behaviour = prints, sign = "POST /todos %-> 201", illink_bytes = 8.82e6 },
  {
    name = "compiler",
    behaviour = compiles,
    sign = "CS0103: The name.*CS0103: Der Name",
    illink_bytes = 16.27e6,
    warns = { "Microsoft.CodeAnalysis.dll: warning IL2104" },
  },
}
local SIZE_MARGIN = 1.05

for _, app in ipairs(APPS) do
  describe(("The %s app, trimmed in ILLink's place,"):format(app.name), function()
    local published, folder, result

    lazy_setup(function()
      published, folder = Published.of(app.name), files.temp_folder()
      result = process.check(cli.run { "illink", "@" .. published.response_file, "-out", folder })
    end)

    it("draws the warnings that ILLink gives, and no others", function()
      local warnings = {}
      for line in (result.stdout .. result.stderr):gmatch "[^\n]*warning[^\n]*" do
        warnings[#warnings + 1] = line:match "[^/]*: warning IL%d+" or line
      end
      assert.same(app.warns or {}, warnings)
    end)

    it("is about as small as ILLink makes it", function()
      local bytes = 0
      for _, path in ipairs(files.list(folder, "%.dll$")) do
        bytes = bytes + files.size(path)
      end
      assert.is_true(bytes > 0 and bytes < app.illink_bytes * SIZE_MARGIN, bytes .. " bytes")
    end)

    it("behaves as it did untrimmed #unsanitized", function()
      local before = app.behaviour(published:untrimmed())
      assert.matches(app.sign, before)
      assert.equal(before, app.behaviour(published:complete(files.copy(folder, files.temp_folder()))))
    end)

    it("is valid #unsanitized", function()
      assert.has_no.errors(function()
        tools.verify(folder, { "--aligned" })
      end)
    end)

    it("has no method that the JIT refuses and accepted before #unsanitized", function()
      local check = hosted_jit.check(published.response_file)
      assert.equal(0, check.code, check.stdout .. check.stderr)
    end)
  end)
end
