local builds = require "report.builds"
local chromium = require "support.chromium"
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local grouped = require("pgolua.internal.text.figures").grouped
local nodes = require "pgolua.report.nodes"
local process = require "support.process"
local programs = require "trim.programs"

local function page_of(...)
  local path = files.temp_folder() .. "/report.html"
  assert.equal("", process.check(cli.run { "report", "-o", path, ... }).stderr)
  return path
end

describe("The HTML report, in Chromium, #unsanitized", function()
  local pages, report, seen, methods, garden

  lazy_setup(function()
    local hostile, linq = builds.hostile(), dotnet.framework .. "/System.Linq.dll"
    local flags = { "--against", builds.before(), "--profile", builds.profile(hostile, { ["Shop.App::Main"] = 1 }) }
    garden = programs.build "Garden"
    pages = {
      both = page_of(hostile, linq, flags),
      linq = page_of(linq),
      diff = page_of(builds.after(), "--against", builds.before()),
      garden = page_of(garden, "--mode", "full"),
    }
    report, methods, seen = builds.report({ hostile, linq }, flags), {}, chromium.visit("spec/report/visit.js", pages)
    for _, row in ipairs(nodes.rows(builds.report(linq))) do
      methods[#methods + 1] = row.node.kind == "method" and row or nil
    end
    table.sort(methods, function(a, b)
      return a.node.native > b.node.native
    end)
  end)

  it("shows the report's totals, in each colouring", function()
    local total = "%s bytes, +%s since shop.dll"
    assert.equal(total:format(grouped(report.total_bytes), grouped(report.totals.growth.bytes)), seen.map.total)
    assert.same({ "by profile", "by growth", "by contents" }, seen.map.colourings)
    assert.equal(3, seen.map.pictures)
  end)

  it("describes what is under the pointer, zooms in on it, and back out", function()
    assert.matches("^System.Linq.dll\n.*\nIL: %+" .. grouped(report.assemblies[1].il) .. "\n", seen.map.tip)
    assert.same({ trail = { "System.Linq.dll" }, redrawn = true }, seen.map.zoomed)
    assert.is_true(seen.map.returned)
  end)

  it("keeps its view through a reload, Back and Forward", function()
    local views, back = seen.history.views, seen.history.back
    assert.same({ { "enumerable", "methods", "name" }, "ascending" }, { views[5].controls, views[5].sorted })
    assert.same({ "System.Linq", "Enumerable" }, views[5].trail)
    assert.same(views[5], seen.history.reloaded)
    assert.same({ views[4], views[3], views[2], views[1] }, { back[1], table.unpack(back, #back - 2) })
    assert.same(views[2], seen.history.forward)
  end)

  it("lists and sorts every method, and holds only the rows on screen", function()
    assert.matches("^" .. grouped(#methods) .. " rows", seen.keys.count)
    assert.is_true(#methods > 1000 and seen.keys.drawn < 30)
    assert.equal(methods[1].type.name .. "::" .. methods[1].node.name, seen.keys.picked.name)
  end)

  it("takes the keyboard to every row and out again, and keeps its focus through a scroll", function()
    local keys = seen.keys
    assert.same({ row = 41, visible = true, outlined = true, id = "" }, keys.tabbed)
    assert.same({ 41, false }, { keys.scrolled.row, keys.scrolled.visible })
    assert.same({ 40, true }, { keys.returned.row, keys.returned.visible })
    assert.same({ #methods, true }, { keys.last.row, keys.last.visible })
    assert.same({ true, "columnheader" }, { keys.left, keys.header })
  end)

  it("highlights a picked method in the map and in the table", function()
    local picked = seen.keys.picked
    assert.same({ true, true, 1 }, { picked.highlighted, picked.visible, seen.keys.selected })
    assert.equal(seen.keys.count, seen.keys.stayed.count)
    assert.is_false(seen.search.highlighted)
  end)

  it("finds Type.Method in the whole report, and says how many matches a zoom leaves out", function()
    local search = seen.search
    assert.same({}, search.everywhere.trail)
    assert.matches("Enumerable::ToArray<TSource>(", search.everywhere.first, 1, true)
    local function number(text)
      return tonumber(text:match "^%d+")
    end
    assert.equal(number(search.all.count), number(search.zoomed.count) + number(search.elsewhere))
    assert.is_true(number(search.elsewhere) > 10)
    assert.same(search.all, search.widened)
  end)

  it("gives the same sizes in a box's label and its tooltip during a search", function()
    local name, sizes = seen.search.tip:match "^(%S+) in [^\n]*\n([^\n]+ of [^\n]+) matches the search\n"
    assert.equal(name .. "  " .. sizes, seen.search.labels[1])
  end)

  it("marks what a diff added and removed, gives growth in its columns, and draws what is gone", function()
    local rows = {}
    for _, row in ipairs(seen.diff.rows) do
      rows[row[1]] = { row[3], row[4] }
    end
    assert.same({ "Now", "IL" }, rows.Name)
    assert.equal("+3", rows["Shop.Cart::Add()"][2])
    assert.equal("+13", rows["addedShop.Cart::Second()"][2])
    assert.same({ "\u{2013}", "-12" }, rows["removedShop.Old.Till::Open()"])
    assert.matches("^0 bytes, %-%d+ since shop.dll %(removed%)$", seen.diff.total)
    assert.matches("^Till  removed, was %d+ B$", seen.diff.labels[1])
  end)

  it("at 390 pixels shows the whole trail, and names that differ and stay on screen", function()
    local phone = seen.phone
    assert.same({ { "System.Linq", "Enumerable" }, true, {} }, { phone.trail, phone.fits, phone.out })
    assert.is_true(phone.count > 15)
    assert.same({ phone.count, false }, { phone.distinct, phone.isCutOff })
  end)

  it("gives a picked method's retained size, its chain and its referrers", function()
    local causes, retained = seen.causes, nil
    for _, item in ipairs(cli.json({ "trim", garden, "--mode", "full", "--retained" }).items) do
      retained = item.name == "Garden.Spade::Lift()" and item.retained_bytes or retained
    end
    assert.equal(grouped(retained) .. " bytes", causes.retained)
    assert.same({ "Program::Main() (the entry point)", "calls Bed::Dig()", "calls Spade::Lift()" }, causes.chain)
    assert.same({ "Bed::Dig()" }, causes.referrers)
    assert.same({ name = "Garden.Bed::Dig()", search = "" }, causes.followed)
    assert.equal("Nothing keeps this in a trim in full mode.", causes.unused)
  end)

  it("shows hostile names as text, and finds them again by its address", function()
    local expected = { table.unpack(builds.HOSTILE, 1, 4) }
    expected[5], expected[6] = [[a\x1B[2J\x0D\x0A\x09b\xC2\x9B\xE2\x80\xAE]], [[\xFF\xC0é\xED\xA0\x80]]
    assert.same({ resources = expected, picked = expected[1], intact = true }, seen.hostile)
  end)

  it("may load nothing, and carries its library's licence", function()
    assert.matches("default-src 'none'", files.read(pages.linq), 1, true)
    assert.matches("Mike Bostock.*Redistributions of source code", files.read(pages.linq))
  end)

  it("trims for an application unless told not to, and refuses to be told how to trim anything else", function()
    assert.matches('"causes"', files.read(page_of(garden)), 1, true)
    assert.is_nil(files.read(page_of(garden, "--no-causes")):find('"causes"', 1, true))
    assert.equal(2, cli.run({ "report", garden, "--mode", "full" }).code)
    local library = cli.run { "report", builds.after(), "--mode", "full", "--format", "html" }
    assert.same({ 1, "" }, { library.code, library.stdout })
    assert.matches("not one application", library.stderr)
  end)
end)
