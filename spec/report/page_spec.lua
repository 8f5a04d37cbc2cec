local builds = require "report.builds"
local chromium = require "support.chromium"
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local grouped = require("pgolua.internal.text.figures").grouped
local json = require "dkjson"
local nodes = require "pgolua.report.nodes"
local process = require "support.process"

---Opens a page with visit.js added to it, and returns what that saw.
local function visit(page)
  local path = files.temp_file("report.html", page .. "<script>" .. files.read "spec/report/visit.js" .. "</script>")
  local dom = process.output { chromium.command(), "--window-size=1200,900", "--dump-dom", "file://" .. path }
  return json.decode((assert(dom:match ">seen:([^<]*)", dom:sub(1, 200)):gsub("%%(%x%x)", function(code)
    return string.char(tonumber(code, 16))
  end)))
end

describe("The HTML report, in Chromium, #unsanitized", function()
  local page, report, seen, methods

  lazy_setup(function()
    local hostile = builds.hostile()
    local inputs = { hostile, dotnet.framework .. "/System.Linq.dll" }
    local flags = { "--against", builds.before(), "--profile", builds.profile(hostile, { ["Shop.App::Main"] = 1 }) }
    page = process.check(cli.run { "report", inputs, flags, "--format", "html" }).stdout
    report, methods, seen = builds.report(inputs, flags), {}, visit(page)
    assert.is_nil(seen.error)
    for _, row in ipairs(nodes.rows(report)) do
      methods[#methods + 1] = row.node.kind == "method" and row or nil
    end
    table.sort(methods, function(a, b)
      return a.node.native > b.node.native
    end)
  end)

  it("shows the report's totals, in each colouring", function()
    local total = ("%s bytes, +%s since shop.dll"):format(
      grouped(report.total_bytes),
      grouped(report.totals.growth.bytes)
    )
    assert.equal(total, seen.total)
    assert.same({ "by profile", "by growth", "by contents" }, seen.colourings)
    assert.equal(3, seen.pictures)
  end)

  it("describes what is under the pointer, zooms in on it, and back out", function()
    assert.matches("^System.Linq.dll\n.*\nIL: " .. grouped(report.assemblies[1].il) .. "\n", seen.tip)
    assert.same({ trail = { "System.Linq.dll" }, redrawn = true }, seen.zoomed)
    assert.is_true(seen.returned)
  end)

  it("lists and sorts every method, and holds only the rows on screen", function()
    local largest = methods[1].type.name .. "::" .. methods[1].node.name .. "System.Linq.dll"
    assert.matches("^" .. grouped(#methods) .. " rows", seen.methods.count)
    assert.is_true(#methods > 1000 and seen.methods.rows < 30)
    assert.equal(largest, seen.methods.first)
    assert.same({ moved = true, last = largest }, seen.reversed)
  end)

  it("finds by words in any case and order, and goes to a row", function()
    assert.same({ "Shop.App::Main()shop.dll" }, seen.found)
    assert.same({ "shop.dll", "Shop", "App" }, seen.chosen)
  end)

  it("shows hostile names as text", function()
    local expected = { table.unpack(builds.HOSTILE, 1, 4) }
    expected[5], expected[6] = [[a\x1B[2J\x0D\x0A\x09b\xC2\x9B\xE2\x80\xAE]], [[\xFF\xC0é\xED\xA0\x80]]
    assert.same(expected, seen.resources)
    assert.is_true(seen.intact)
  end)

  it("may load nothing, and carries its library's licence", function()
    assert.matches("default-src 'none'", page, 1, true)
    assert.matches("Mike Bostock.*Redistributions of source code", page)
  end)
end)
