-- The largest real inputs at hand: the SDK itself.
local cache = require "support.cache"
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local json = require "dkjson"
local native = require "pgolua.native"
local process = require "support.process"
local tools = require "support.tools"

local FILES_PER_RUN = 500

local function expected_summary(folder)
  local cached = cache.folder("summary", { folder, tools.program() }, function(into)
    files.write(into .. "/summary.json", json.encode(tools.summary(folder)))
  end)
  return (json.decode(files.read(cached .. "/summary.json")))
end

local function assert_summary_agrees(folder)
  local paths, expected, totals = tools.managed_files(folder), expected_summary(folder), {}
  assert.is_true(#paths > 100)
  for first = 1, #paths, FILES_PER_RUN do
    local batch = table.move(paths, first, math.min(first + FILES_PER_RUN - 1, #paths), 1, {})
    local summary = cli.json { "scripts/inspect.lua", "--alone", "--summary", batch }
    for name in pairs(expected) do
      totals[name] = (totals[name] or 0) + summary[name]
    end
  end
  assert.same(expected, totals)
end

describe("inspect --summary counts what System.Reflection.Metadata counts", function()
  it("in the shared framework", function()
    assert_summary_agrees(dotnet.framework)
  end)

  it("in every managed file of the SDK", function()
    assert_summary_agrees(dotnet.sdk)
  end)
end)

describe("With --rewrite-all", function()
  local root, framework, compiler

  -- A private installation of .NET in which every assembly went through pgolua.
  lazy_setup(function()
    root = files.temp_folder()
    files.copy(dotnet.root .. "/dotnet", root .. "/dotnet")
    files.copy(dotnet.root .. "/host", root .. "/host")
    local assemblies = files.list(dotnet.framework, "%.dll$")
    framework = files.copy(dotnet.framework, root .. dotnet.framework:sub(#dotnet.root + 1))
    files.copy(files.dirname((cli.fold(assemblies, { "--rewrite-all" }))), framework)
    compiler = cli.fold(dotnet.compiler, { "--rewrite-all" })
  end)

  it("the framework and the compiler keep nearly all their native code", function()
    local large = "/Microsoft.CodeAnalysis.CSharp.dll"
    for input, output in pairs {
      [dotnet.corelib] = framework .. "/System.Private.CoreLib.dll",
      [files.dirname(dotnet.compiler) .. large] = files.dirname(compiler) .. large,
    } do
      local before <close> = native.open(input)
      local after <close> = native.open(output)
      assert.is_true(after.count > 0.98 * before.count and files.size(output) < files.size(input))
    end
  end)

  it("the rewritten compiler, on the rewritten framework, writes the same bytes #unsanitized", function()
    local sources = { files.list("spec/fixtures/fold/shared", "%.cs$"), files.absolute "spec/fixtures/fold/lines.cs" }
    local function compile(host, csc)
      local folder = files.temp_folder()
      local flags = { "-nologo", "-noconfig", "-deterministic", "-debug:portable", "-pathmap:" .. folder .. "=/out" }
      process.output({ host, csc, flags, "-out:app.dll", sources, csharp.framework_references() }, { cwd = folder })
      return files.read(folder .. "/app.dll") .. files.read(folder .. "/app.pdb")
    end
    assert.matches(root, process.output { root .. "/dotnet", "--list-runtimes" }, 1, true)
    assert.is_true(compile("dotnet", dotnet.compiler) == compile(root .. "/dotnet", compiler), "the outputs differ")
  end)

  it("tables, tokens and stack depths are valid in all of them #unsanitized", function()
    assert.has_no.errors(function()
      tools.verify({ framework, files.dirname(compiler) }, { "--aligned" })
    end)
  end)

  it("the framework declares what it did before #unsanitized", function()
    assert.has_no.errors(function()
      tools.compare(dotnet.framework, framework, { "--skip-bodies" })
    end)
  end)

  it("F# assemblies stay valid, and declare what they did before", function()
    local inputs = { dotnet.sdk .. "/FSharp/FSharp.Core.dll", dotnet.sdk .. "/FSharp/FSharp.Build.dll" }
    local folder = files.dirname((cli.fold(inputs, { "--rewrite-all" })))
    assert.has_no.errors(function()
      tools.verify(folder, { "--aligned" })
      tools.compare(inputs[1], folder .. "/FSharp.Core.dll", { "--skip-bodies" })
      tools.jit(folder .. "/FSharp.Core.dll")
    end)
  end)
end)
