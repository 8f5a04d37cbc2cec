local builds = require "report.builds"
local bundles = require "support.bundle"
local cli = require "support.cli"
local files = require "support.files"
local nuget = require "support.nuget"
local pgo = require "pgolua"
local process = require "support.process"

local bundle, HOST_SIZE = bundles.of, bundles.HOST_SIZE

-- gzip puts ten bytes before the stream, and eight after it.
local function deflated(contents)
  return process.output({ "gzip", "-n" }, { stdin = files.temp_file("plain", contents) }):sub(11, -9)
end

local function refusal(name, contents)
  local result = cli.run { "report", files.temp_file(name, contents) }
  assert.equal(1, result.code, result.stderr)
  assert.matches("/" .. name .. ": ", result.stderr, 1, true)
  return result.stderr
end

describe("A size report of", function()
  local assembly = builds.after()
  local shop = files.read(assembly)
  local packed = deflated(shop)
  local package = files.list(nuget.package "^mono%.cecil$", "%.nupkg$")[1]

  it("a bundle has its assemblies as they are outside it, in each version of the format", function()
    local loose = builds.report(assembly).assemblies[1]
    for _, version in ipairs { 1, 2, 6 } do
      local path = files.temp_file("shop", bundle({ { "shop.dll", shop }, { "empty.txt", "" } }, version))
      local result = builds.check_sums(builds.report(files.dirname(path)))
      assert.equal(files.size(path), result.total_bytes)
      assert.same(loose.children, builds.node(result, "shop.dll").children)
      assert.equal(0, builds.node(result, "empty.txt").bytes)
    end
  end)

  it("a compressed bundle counts members unpacked, and takes off what compression saved", function()
    local path = files.temp_file("shop", bundle { { "shop.dll", shop, packed = packed } })
    local result = builds.check_sums(builds.report(path))
    assert.equal(files.size(path), result.total_bytes)
    assert.same({ #shop, #packed }, { result.assemblies[1].bytes, result.assemblies[1].packed_bytes })
    assert.equal(#packed - #shop, builds.node(result, "[saved by compression]").bytes)
  end)

  it("a package has each file as NuGet unpacked it", function()
    local result, member = builds.check_sums(builds.report(package, { "--by", "type" })), "lib/net40/Mono.Cecil.dll"
    assert.equal(files.size(package), result.total_bytes)
    local unpacked = builds.report(files.dirname(package) .. "/" .. member, { "--by", "type" })
    assert.same(unpacked.assemblies[1].children, builds.node(result, member).children)
  end)

  it("a damaged archive is refused, with the cause", function()
    local whole, zip = bundle { { "shop.dll", shop } }, files.read(package)
    assert.matches("truncated", refusal("app", whole:sub(1, -3)))
    assert.matches("truncated", refusal("app", whole:sub(1, 200)))
    assert.matches("version 7", refusal("app", bundle({}, 7)))
    assert.matches("a lies outside", refusal("app", bundle { { "a", "12", offset = -1 } }))
    assert.matches("overlap", refusal("app", bundle { { "a", shop }, { "b", "", offset = HOST_SIZE, size = #shop } }))
    assert.matches("a is damaged", refusal("app", bundle { { "a", shop .. "x", packed = packed } }))
    assert.matches("truncated", refusal("a.nupkg", zip:sub(1, -200)))
    assert.matches("checksum", refusal("a.nupkg", zip:sub(1, 50000) .. "\0\0\0\0" .. zip:sub(50005)))
  end)

  it("an archive past a limit is refused before anything is unpacked", function()
    local huge, many = { "a", "", packed = packed, size = (1 << 30) + 1 }, {}
    assert.matches("limit of 2 GiB", refusal("app", bundle { huge, huge }))
    for index = 1, 65537 do
      many[index] = { "a", "" }
    end
    assert.matches("limit of 65536", refusal("app", bundle(many)))
  end)

  it("a bundle with any byte of its directory damaged ends cleanly", function()
    local whole, path = bundle { { "shop.dll", shop, packed = packed } }, files.temp_folder() .. "/app"
    for at = HOST_SIZE + #packed + 1, #whole do
      files.write(path, whole:sub(1, at - 1) .. "\xF1" .. whole:sub(at + 1))
      local program <close> = pgo.program(1)
      local is_read, members = pcall(program.add_archive, program, path)
      assert.is_true(is_read and #members == 1 or members:find(path, 1, true) == 1)
    end
  end)
end)
