-- What a run does to the files that are in its output folder already, and who may read what it writes.
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local json = require "dkjson"
local lfs = require "lfs"
local process = require "support.process"
local shop = require "api.shop"

-- As the first release wrote it.
local LIST_OF_SIZES = [[
6144 shop.dll
10556 shop.pdb
5 2 old.txt
5 edited.txt
204 shop.runtimeconfig.json
]]

local function find(folder, format)
  local found, listing = {}, process.output { "find", folder, "-printf", "%P\t" .. format .. "\n" }
  for path, value in listing:gmatch "([^\t]*)\t(.-)\n" do
    found[path == "" and "." or path] = value
  end
  return found
end

local function versions(folder)
  local found = find(folder, "%y %i %T@")
  for path, value in pairs(found) do
    found[path] = value:match "^f.*"
  end
  return found
end

local function chmod(mode, path)
  process.output { "chmod", mode, path }
end

local application, home, out
local function trim(flags)
  return { "trim", application, "-o", out, "--feature", "Shop.Telemetry.IsSupported=false", flags or {} }
end
local function illink(flags)
  local actions = { "--trim-mode", "skip", "--action", "skip", "--action", "link", "shop" }
  return { "illink", "-a", application, "-d", dotnet.framework, actions, "-b", "-out", out, flags or {} }
end

local function start()
  application, out = shop.application(), files.temp_folder() .. "/out"
  home = files.dirname(application)
  files.write(application .. ".config", "first")
end

for name, command in pairs { trim = trim, illink = illink } do
  describe("A second run of " .. name, function()
    before_each(function()
      start()
      process.check(cli.run(command()))
    end)

    it("leaves untouched each file whose bytes and mode are the same", function()
      local before = versions(out)
      process.check(cli.run(command()))
      assert.same(before, versions(out))
      assert.is_truthy(before["shop.dll"] and before["shop.pdb"] and before["shop.dll.config"])
    end)

    it("replaces a file of the same size that has other bytes, or another mode", function()
      local assembly, modes = files.read(out .. "/shop.dll"), find(out, "%m")
      files.write(out .. "/shop.dll", assembly:reverse())
      files.write(application .. ".config", "other")
      chmod("777", out .. "/shop.pdb")
      process.check(cli.run(command()))
      assert.same({ assembly, "other" }, { files.read(out .. "/shop.dll"), files.read(out .. "/shop.dll.config") })
      if not cli.is_windows then
        assert.same(modes, find(out, "%m"))
      end
    end)

    it("names the file that it deletes", function()
      os.remove(application .. ".config")
      local result = process.check(cli.run(command()))
      assert.matches("[Dd]eleted.*shop%.dll%.config", result.stdout)
      assert.is_false(files.exists(out .. "/shop.dll.config"))
    end)

    it("lists it in JSON", function()
      os.remove(application .. ".config")
      assert.same({ "shop.dll.config" }, cli.json(command()).deleted)
      assert.same({}, cli.json(command()).deleted)
    end)

    it("keeps a file that was edited to the same length and time, and says so", function()
      local edited = out .. "/shop.dll.config"
      local time = lfs.attributes(edited, "modification")
      os.remove(application .. ".config")
      assert(lfs.touch(files.write(edited, "yours"), time, time))
      local result = process.check(cli.run(command()))
      assert.equal("yours", files.read(edited))
      assert.matches("shop%.dll%.config: .*not deleted", result.stdout .. result.stderr)
    end)
  end)

  it("The files that " .. name .. " writes have the modes of their inputs, whatever the umask #posix", function()
    start()
    local modes = { ["shop.dll"] = "664", ["shop.pdb"] = "600", ["shop.dll.config"] = "400" }
    for file, mode in pairs(modes) do
      chmod(mode, home .. "/" .. file)
    end
    process.output { "sh", "-c", 'umask 022; exec "$@"', "-", cli.binary, command() }
    assert.are_not.equal(files.read(home .. "/shop.pdb"), files.read(out .. "/shop.pdb"))
    for file, mode in pairs(modes) do
      assert.equal(mode, find(out, "%m")[file], file)
    end
  end)
end

describe("The output of a private application #posix", function()
  before_each(function()
    start()
    files.write(home .. "/keys/inner/secret", "")
    files.mkdir(home .. "/empty")
    process.output { "chmod", "-R", "go=", home }
  end)

  local function open_to_others(folder)
    return process.output { "find", folder, "-perm", "/077", "-not", "-name", ".pgolua-files" }
  end

  it("is private, folders and rewritten files too", function()
    process.check(cli.run(trim(shop.rules 'rules.body("Shop.Diagnostics::DumpCart()", "ret")')))
    assert.matches("Shop.Telemetry.IsSupported", files.read(out .. "/shop.runtimeconfig.json"))
    assert.equal("", open_to_others(out))
  end)

  it("is private while it is staged", function()
    local seen = files.temp_folder() .. "/seen"
    process.check(cli.run { "spec/host/mishap.lua", "staged", process.command_line { "cp", "-a", out, seen }, trim() })
    assert.equal(1, #files.list(seen, "staging"))
    assert.equal("", open_to_others(seen))
  end)

  it("closes the subfolders that an earlier run left open, but not a folder that the user made for it", function()
    files.mkdir(out .. "/keys")
    chmod("755", { out, out .. "/keys" })
    process.check(cli.run(trim()))
    assert.equal(out .. "\n", open_to_others(out))
  end)
end)

describe("An output folder", function()
  before_each(start)

  local function other_application()
    local other = shop.application()
    for _, extension in ipairs { ".dll", ".runtimeconfig.json" } do
      assert(os.rename(other:gsub("%.dll$", extension), files.dirname(other) .. "/till" .. extension))
    end
    return files.dirname(other) .. "/till.dll"
  end

  it("whose list has only sizes loses nothing, and gets a list that has hashes", function()
    process.check(cli.run(trim()))
    files.write(out .. "/2 old.txt", "first")
    files.write(out .. "/edited.txt", "yours")
    files.write(out .. "/.pgolua-files", LIST_OF_SIZES)
    local report = cli.json(trim())
    assert.same({ {}, { out .. "/2 old.txt", out .. "/edited.txt" } }, { report.deleted, files.list(out, "txt$") })
    assert.matches("2 old.txt: .*not deleted.*edited.txt: .*not deleted", json.encode(report.warnings))
    os.remove(application .. ".config")
    assert.same({ "shop.dll.config" }, cli.json(trim()).deleted)
  end)

  it("keeps a listed file that is also, through a link, one of this run's", function()
    files.write(home .. "/old/data", "same")
    process.check(cli.run(trim()))
    assert(os.rename(home .. "/old", home .. "/new") and lfs.link("old", out .. "/new", true))
    assert.same({}, cli.json(trim()).deleted)
    assert.equal("same", files.read(out .. "/new/data"))
  end)

  it("that holds another application is refused, whichever kind of list it has", function()
    process.check(cli.run(trim()))
    for _, list in ipairs { files.read(out .. "/.pgolua-files"), LIST_OF_SIZES } do
      files.write(out .. "/.pgolua-files", list)
      local before, result = versions(out), cli.run { "trim", other_application(), "-o", out }
      assert.same({ 1, before }, { result.code, versions(out) })
      assert.matches("holds the application shop", result.stderr)
    end
  end)

  it("takes another application once the first has gone from it", function()
    process.check(cli.run(trim()))
    os.remove(out .. "/shop.runtimeconfig.json")
    assert.same({ "shop.dll", "shop.dll.config" }, cli.json({ "trim", other_application(), "-o", out }).deleted)
  end)
end)

describe("A rollback that fails", function()
  -- The first argument is a pattern for the renames that fail; exchanging works only once.
  local SCRIPT = [[
    local core, rename, failing = require "pgolua.core", os.rename, ...
    local exchange = core.exchange
    function os.rename(from, to)
      if from:find(failing) then return nil, "Input/output error" end
      return rename(from, to)
    end
    function core.exchange(...)
      core.exchange = function() return nil, "Input/output error" end
      return exchange(...)
    end
    core.stock "trim"(select(3, ...))]]

  it("keeps the earlier files, past the next run too, and says where", function()
    start()
    files.write(home .. "/stale.txt", "stale")
    process.check(cli.run(trim()))
    files.write(out .. "/shop.dll", "earlier")
    os.remove(home .. "/stale.txt")
    files.write(home .. "/zzz", "")
    files.mkdir(out .. "/zzz")
    local result = cli.run { "-e", SCRIPT, "/old%-", trim() }
    assert.equal(1, result.code)
    assert.matches("a folder is in the way", result.stderr)
    lfs.rmdir(out .. "/zzz")
    process.check(cli.run(trim()))
    for name, contents in pairs { ["stale.txt"] = "stale", ["shop.dll"] = "earlier" } do
      local kept = result.stderr:match(name .. ": cannot be put back as it was: Input/output error; [^/]*([^\n]+)")
      assert.equal(contents, files.read(assert(kept, result.stderr)))
    end
  end)
end)
