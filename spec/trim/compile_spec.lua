local Image = require "support.pe_image"
local cli = require "support.cli"
local core = require "pgolua.core"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local lfs = require "lfs"
local native = require "pgolua.native"
local nuget = require "support.nuget"
local pgo = require "pgolua"
local process = require "support.process"
local self_contained = require "support.self_contained"
local trim = require "pgolua.trim"

local PRICES = [[
public static class Prices {
  public static int Twice(int price) => price * 2;
  public static int Refund(int price) => -price;
}]]
local PROGRAM = [[
using System;
using System.Runtime.CompilerServices;
class Program {
  static bool IsLoud => AppContext.TryGetSwitch("App.IsLoud", out bool isSet) && isSet;
  [MethodImpl(MethodImplOptions.NoInlining)] static void Fail() => throw new InvalidOperationException();
  [MethodImpl(MethodImplOptions.NoInlining)] static void Rare(int n) => Console.WriteLine(Prices.Refund(n));
  static int Sum(int count) {
    if (IsLoud) Console.WriteLine("summing");
    int sum = 0;
    for (int i = 0; i < count; i++) if (i % 3 == 0) sum += i;
    return sum;
  }
  static void Main(string[] args) {
    if (args.Length > 0) Rare(args.Length);
    Console.WriteLine(Prices.Twice(Sum(7)));
    try { Fail(); }
    catch (Exception e) { Console.WriteLine(e.StackTrace.Split('\n')[0].Split(':')[^1]); }
  }
}]]
local PRINTED = "18\nline 5\n"
local QUIET = 'return { require("pgolua.rules").returns("Program::get_IsLoud()", false) }'

local package = nuget.package "%.crossgen2%."
local cache, package_name = files.dirname(files.dirname(package)), files.basename(files.dirname(package))
local host = package_name:match "crossgen2%.(.*)"

local function application()
  local prices = csharp.compile { name = "prices", source = PRICES, library = true }
  return csharp.compile { source = PROGRAM, references = { prices } }
end

local function copy_of(app)
  return files.copy(files.dirname(app), files.temp_folder()) .. "/app.dll"
end

local function environment(packages)
  return { env = { NUGET_PACKAGES = packages or cache, HOME = files.temp_folder() } }
end

---Trims with --compile, which must succeed. Returns the summary and the folder.
local function compile(app, flags, folder, packages)
  folder = folder or files.temp_folder()
  return cli.json({ "trim", app, "-o", folder, "--compile", flags or {} }, environment(packages)), folder
end

---Returns what a run with --compile says as it fails, having written nothing.
local function refusal(app, flags, packages)
  local folder = files.temp_folder() .. "/out"
  local result = cli.run({ "trim", app, "-o", folder, "--compile", flags or {} }, environment(packages))
  assert.equal(1, result.code, result.stderr)
  assert.is_false(files.exists(folder))
  return result.stderr
end

local function compiled_paths(summary)
  local found = {}
  for index, file in ipairs(summary.compiled.files) do
    found[index] = file.path
  end
  table.sort(found)
  return found
end

local function compiled_methods(path)
  local module <close> = pgo.open(path)
  local names = {}
  for body in native.of(module):bodies() do
    names[#names + 1] = tostring(body.method):match "::([^(]+)"
  end
  table.sort(names)
  return names
end

local function hashes(folder)
  local all = {}
  for _, path in ipairs(files.list(folder)) do
    all[files.basename(path)] = core.hash_file(path)
  end
  return all
end

local function script(text)
  local path = files.temp_file("crossgen2", "#!/bin/sh\n" .. text)
  process.output { "chmod", "+x", path }
  return path
end

describe("trim --compile", function()
  local app, rules, before, summary, folder
  setup(function()
    app, rules = application(), { "--rules", files.temp_file("quiet.lua", QUIET) }
    before = hashes(files.dirname(app))
    summary, folder = compile(app, rules)
  end)

  it("compiles the application and its libraries, which run with their lines", function()
    assert.same({ "app.dll", "prices.dll" }, compiled_paths(summary))
    assert.same({ "Refund", "Twice" }, compiled_methods(folder .. "/prices.dll"))
    assert.equal(PRINTED, dotnet.run(folder .. "/app.dll"))
    assert.same(before, hashes(files.dirname(app)))
  end)

  it("makes no version bubble, so that the next trim can carry the code", function()
    local again = cli.json { "trim", folder .. "/app.dll", "-o", files.temp_folder(), "--rewrite-all" }
    assert.same({}, again.native.not_carried)
    assert.is_true(again.native.bodies_kept > 0)
  end)

  it("gives the sizes and the hashes of the compiled files", function()
    local listed, total = {}, 0
    for hash, name in files.read(folder .. "/.pgolua-files"):gmatch "\n(%x+)\t([^\n]+)" do
      listed[name], total = hash, total + files.size(folder .. "/" .. name)
    end
    local found = hashes(folder)
    found[".pgolua-files"] = nil
    assert.same(found, listed)
    assert.equal(total, summary.bytes_after)
    local plain = cli.json { "trim", app, "-o", files.temp_folder(), rules }
    assert.is_nil(plain.compiled)
    assert.equal(total - plain.bytes_after, summary.compiled.bytes_added)
    assert.equal(#compiled_methods(folder .. "/app.dll") + 2, summary.compiled.bodies)
  end)

  it("says what it compiled", function()
    local text = process.check(cli.run({ "trim", app, "-o", files.temp_folder(), "--compile" }, environment())).stdout
    assert.matches("\n2 files compiled whole for " .. host .. " by crossgen2 10.", text, 1, true)
    assert.matches("\nNative code that was compiled:\n  app.dll: [%d,]+ bytes, in %d+ bodies\n", text)
  end)

  it("writes over its own output, and over one that is IL only, and back", function()
    local reused = files.temp_folder()
    cli.json { "trim", app, "-o", reused, rules }
    local plain = hashes(reused)
    compile(app, rules, reused)
    assert.same(hashes(folder), hashes(reused))
    local inode = lfs.attributes(reused .. "/app.dll", "ino")
    assert.same({}, compile(app, rules, reused).warnings)
    assert.equal(inode, lfs.attributes(reused .. "/app.dll", "ino"))
    cli.json { "trim", app, "-o", reused, rules }
    assert.same(plain, hashes(reused))
  end)

  it("is a setting of trim.run, whose summary is right before anything is written", function()
    local settings = { inputs = { app }, rules = { rules[2] }, compile = true, crossgen = package }
    local result <close> = trim.run(settings)
    assert.equal(summary.bytes_after, result.summary.bytes_after)
    local written = files.temp_folder()
    result:write(written)
    assert.same(hashes(folder), hashes(written))
    assert.matches("needs %-%-compile", trim.check { inputs = { app }, crossgen = package })
  end)

  it("leaves alone what has code already, and says so", function()
    local result = cli.run({ "trim", folder .. "/app.dll", "-o", files.temp_folder(), "--compile" }, environment())
    assert.matches("\nNothing compiled, since ", process.check(result).stdout)
  end)

  it("compiles anew what --native none drops", function()
    local again, output = compile(folder .. "/app.dll", { "--native", "none", "--rewrite-all" })
    assert.same({ "app.dll", "prices.dll" }, compiled_paths(again))
    assert.equal(0, again.native.bodies_kept)
    assert.equal(PRINTED, dotnet.run(output .. "/app.dll"))
  end)

  it("passes over satellites, facades, mixed-mode files and other platforms' versions", function()
    local mixed = copy_of(app)
    local home = files.dirname(mixed)
    local empty = csharp.compile { name = "facade", source = "public interface IEmpty {}", library = true }
    files.copy(empty, home .. "/facade.dll")
    for _, target in ipairs { "de/app.resources.dll", "runtimes/win/lib/net10.0/prices.dll" } do
      files.write(home .. "/" .. target, files.read(home .. "/prices.dll"))
    end
    files.write(home .. "/runtimes/unix/lib/net10.0/prices.dll", files.read(home .. "/prices.dll"))
    local image = Image.read(csharp.compile { name = "mixed", source = PRICES, library = true })
    image:set("I4", image:cli "flags", 0)
    image:write(home .. "/mixed.dll")
    local paths = compiled_paths((compile(mixed, { "--mode", "fold" })))
    assert.same({ "app.dll", "runtimes/unix/lib/net10.0/prices.dll" }, paths)
  end)

  it("compiles for the platform of --target", function()
    local foreign, output = compile(app, { "--target", "win-arm64" })
    local module <close> = pgo.open(output .. "/app.dll")
    local image = native.of(module).image
    assert.same({ "win-arm64", "windows", "arm64" }, { foreign.compiled.target, image.os, image.machine })
    assert.matches("to compile for win%-x86, give that platform's framework", refusal(app, { "--target", "win-x86" }))
  end)

  it("compiles a self-contained application against its trimmed runtime #unsanitized", function()
    local whole, output = compile(self_contained.copy(app))
    assert.same({ "app.dll", "prices.dll" }, compiled_paths(whole))
    assert.is_true(whole.native.bodies_kept > 0)
    assert.equal(PRINTED, dotnet.run(output .. "/app.dll"))
  end)

  describe("with a profile", function()
    local recorded
    setup(function()
      recorded = files.temp_folder() .. "/start.mibc"
      process.check(
        cli.run { "profile", "record", "--scenario", "start", "--counts", "-o", recorded, "--", "dotnet", app }
      )
    end)

    it("compiles only what ran", function()
      local partial, output = compile(app, { rules, "--native", recorded })
      assert.is_true(partial.compiled.by_profile)
      assert.same({ "Twice" }, compiled_methods(output .. "/prices.dll"))
      assert.not_matches("Rare", table.concat(compiled_methods(output .. "/app.dll"), " "))
      assert.equal("-1\n" .. PRINTED, dotnet.run(output .. "/app.dll", { "rare" }))
    end)

    it("gives crossgen2 the counts of the trimmed bodies", function()
      local given = files.temp_folder() .. "/given.mibc"
      local spy = 'for word; do case "$word" in --mibc:*) cp "${word#*:}" %s;; esac; done; exec %s "$@"'
      spy = script(spy:format(given, nuget.executable("%.crossgen2%.", "crossgen2")))
      local _, output = compile(app, { rules, "--native", recorded, "--crossgen", spy })
      local module <close> = pgo.open(output .. "/app.dll")
      local old, new = pgo.profile.open(recorded), pgo.profile.open(given, { program = module.program })
      assert.is_true(#old:misfits(module.program) > 0)
      assert.same({}, new:misfits(module.program))
      assert.is_true(#new:find("Program::Sum(int)").blocks > 0)
    end)

    it("compiles only what a policy chooses, and leaves the other files IL only", function()
      local only_sum = require("pgolua.policy").define(function(entry)
        return entry.name:find "Program::Sum" and "hot" or "drop"
      end)
      local settings = { inputs = { app }, native = recorded, policies = { only_sum } }
      settings.compile, settings.crossgen = true, package
      local result <close> = trim.run(settings)
      local output = files.temp_folder()
      assert.same({ "app.dll" }, compiled_paths(result:write(output)))
      assert.same({ "Sum" }, compiled_methods(output .. "/app.dll"))
      assert.is_false(Image.read(output .. "/prices.dll"):has_native_code())
    end)
  end)

  describe("finding crossgen2", function()
    it("takes the newest of the runtime's major version, and runs it without changing its mode", function()
      local packages = files.temp_folder()
      local home = packages .. "/" .. package_name
      for _, version in ipairs { "9.0.30", "10.0.2", "10.0.11-rc.1", "11.0.0" } do
        files.write(("%s/%s/tools/crossgen2"):format(home, version), "not this one")
      end
      local program = files.copy(package .. "/tools", files.mkdir(home .. "/10.0.11/tools")) .. "/crossgen2"
      process.output { "chmod", "644", program }
      assert.equal(program, compile(app, {}, nil, packages).compiled.crossgen)
      assert.equal("rw-r--r--", lfs.attributes(program, "permissions"))
    end)

    it("says how to get it, before any rule has run", function()
      local packages = files.temp_folder()
      local rule = files.temp_file("late.lua", 'return { require("pgolua.rules").returns("No::Such()", 1) }')
      local command = "\n  dotnet package download Microsoft.NETCore.App.Crossgen2.%s@%s -o %s\n"
      local said = refusal(app, { "--rules", rule }, packages)
      assert.matches(command:format(host, files.basename(dotnet.framework), packages), said, 1, true)
    end)

    it("asks for the version of a self-contained runtime #unsanitized", function()
      local old = self_contained.copy(app, nil, 8)
      assert.matches("crossgen2 for .NET 8, .*@8%.0%.%d%d ", refusal(old, {}, files.temp_folder()))
      assert.matches("compiles for .NET 10, but the program runs on .NET 8", refusal(old, { "--crossgen", package }))
    end)

    it("refuses a path that is no crossgen2", function()
      local empty = files.temp_folder()
      assert.matches(empty .. ": there is no crossgen2 in", refusal(app, { "--crossgen", empty }), 1, true)
      assert.matches(empty .. "/none: no such file", refusal(app, { "--crossgen", empty .. "/none" }), 1, true)
      assert.matches(
        "does not run as crossgen2: it exited with code 3",
        refusal(app, { "--crossgen", script "exit 3" })
      )
    end)
  end)

  it("names the assembly that crossgen2 fails on, and keeps the earlier output", function()
    local output = files.copy(folder, files.temp_folder())
    local real = nuget.executable("%.crossgen2%.", "crossgen2")
    local failing = script(([[
      [ "$1" = --version ] && exec %s --version
      for word; do
        case "$word" in */app.dll) : > "${word%%.dll}.ni.dll"; echo "Emitting R2R PE file: $word";; esac
      done
      printf 'Error: No room\nSystem.Exception: No room\n   at Program.Run()\n' >&2; exit 1]]):format(real))
    local arguments = { "trim", app, "-o", output, "--mode", "fold", "--compile", "--crossgen", failing }
    local result = cli.run(arguments)
    assert.equal(1, result.code)
    local said = files.dirname(app) .. "/prices.dll: crossgen2 could not compile it: No room\n"
    assert.equal("pgolua: " .. said, result.stderr)
    assert.same(hashes(folder), hashes(output))
  end)
end)
