local builds = require "report.builds"
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local pgo = require "pgolua"
local report = require "pgolua.report"
local till = require "native.till"
local tools = require "support.tools"

local node = builds.node

local function refusal(code, arguments)
  local result = cli.run { "report", arguments }
  assert.equal(code, result.code, result.stderr)
  return result.stderr, result.stdout
end

---The sizes in crossgen2's perf map: their sum, and that of the lines with some text.
local function mapped_bytes(map, text)
  local sum = 0
  for address, size, name in files.read(map):gmatch "(%x+) (%x+) ([^\n]*)" do
    sum = sum + (not address:find "^FFFFFF" and name:find(text or "", 1, true) and tonumber(size, 16) or 0)
  end
  assert.is_true(sum > 0)
  return sum
end

describe("A size report", function()
  local before, after = builds.before(), builds.after()

  it("counts IL, metadata and resources as System.Reflection.Metadata does, in the whole framework", function()
    local result, found = builds.check_sums(report.measure({ dotnet.framework }, { by = "type" })), {}
    for _, file in ipairs(result.assemblies) do
      assert.equal(files.size(dotnet.framework .. "/" .. file.path), file.bytes)
      found[file.path] = file.kind == "assembly" and ("%d %d %d"):format(file.il, file.metadata, file.resources) or nil
    end
    local expected = {}
    for name, sizes in tools.run({ "sizes", dotnet.framework }).stdout:gmatch "(%S+) ([^\n]+)" do
      expected[name] = sizes
    end
    assert.same(expected, found)
    assert.equal(#files.list(dotnet.framework), #result.assemblies)
    assert.equal(node(result, "libclrjit.so").bytes, node(result, "libclrjit.so").native)
  end)

  it("has the same totals at every depth, and the same bytes for any --jobs", function()
    local inputs = { dotnet.framework .. "/System.Net.Ping.dll", dotnet.framework .. "/System.Web.HttpUtility.dll" }
    local totals = builds.check_sums(builds.report(inputs)).totals
    for _, depth in ipairs { "assembly", "namespace", "type" } do
      assert.same(totals, builds.check_sums(builds.report(inputs, { "--by", depth })).totals)
    end
    local csv = { "report", inputs, "--by", "method", "--format", "csv" }
    assert.equal(cli.run({ csv, "--jobs", 1 }).stdout, cli.run({ csv, "--jobs", 5 }).stdout)
  end)

  it("gives native code to methods as crossgen2's map does", function()
    for _, compile in ipairs { till.image, till.composite, till.arm64 } do
      local image, map = compile()
      local result = builds.check_sums(builds.report(files.dirname(image)))
      local file = node(result, files.basename(image))
      assert.equal(mapped_bytes(map), file.native)
      local type = node(result, file.path, "Shop", "Shop.Till")
      for name, text in pairs { ["Total(int)"] = "Till::Total(", ["Echo<T>(T)"] = "Till::Echo(" } do
        assert.equal(mapped_bytes(map, text), node({ assemblies = type.children }, name).native, name)
      end
    end
  end)

  it("counts code that was set apart as cold, which perf maps leave out", function()
    local image, map = till.split()
    local code = require("pgolua.native").open(image)
    local _program <close> = code.program
    assert.equal(code:census().code_bytes, builds.report(image, "--alone").totals.native)
    assert.is_true(code:census().code_bytes > mapped_bytes(map))
  end)

  it("counts a shared literal or body once, for the first method", function()
    local result = builds.check_sums(builds.report(after))
    local function method(name)
      return node(result, "shop", "Shop", "Shop.Cart", name .. "()")
    end
    assert.same({ 12, 13, 0 }, { method("First").il, method("Second").il, method("Third").il })
    assert.is_true(method("First").metadata > 2 * #builds.LITERAL and method("Second").metadata < 50)
    assert.equal(3004, node(result, "shop", "logo.png").resources)
    assert.equal(files.size(after), result.total_bytes)
  end)

  it("counts each file of a folder once, under its path", function()
    local folder = files.temp_folder()
    files.copy(after, folder .. "/lib/shop.dll")
    files.write(folder .. "/notes.txt", "MZ345")
    local result = builds.check_sums(builds.report { folder, folder .. "/notes.txt" })
    assert.equal(files.size(after) + 5, result.total_bytes)
    assert.same({ "shop", "lib/shop.dll" }, { result.assemblies[1].name, result.assemblies[1].path })
    assert.equal(5, node(result, "notes.txt").other)
  end)

  it("shows what grew, came and went since another build, whatever its file is called", function()
    local renamed = files.copy(before, files.temp_folder() .. "/old.dll")
    local result = builds.check_sums(builds.report(after, { "--against", renamed }))
    assert.equal(files.size(after) - files.size(before), result.totals.growth.bytes)
    assert.equal(3, node(result, "shop", "Shop", "Shop.Cart", "Add()").growth.il)
    assert.equal("added", node(result, "shop", "logo.png").status)
    local gone = node(result, "shop", "Shop.Old", "Shop.Old.Till", "Open()")
    assert.same({ "removed", 0, -12 }, { gone.status, gone.bytes, gone.growth.il })
    local same = cli.run({ "report", after, "--against", after }).stdout
    assert.matches("^[^\n]*\n[^\n]*others%]\n *0 [^\n]*%[total%]\n$", same)
  end)

  it("tells hot, cold and never run", function()
    local profile = builds.profile(after, { ["Shop.Cart::Add"] = 950, ["Shop.Cart::First"] = 50 })
    local result = builds.check_sums(builds.report(after, { "--profile", profile }))
    local function bytes(name)
      return node(result, "shop", "Shop", "Shop.Cart", name .. "()").bytes
    end
    local heat = { hot = bytes "Add", cold = bytes "First", never = bytes "Second" + bytes "Third" }
    assert.same(heat, result.totals.heat)
    local shallow = builds.report(after, { "--profile", profile, "--by", "assembly" }).assemblies[1]
    assert.same({ heat }, { shallow.heat, shallow.children })
    local foreign = builds.profile(before, { ["Shop.Old.Till::Open"] = 1 })
    assert.matches("another program", refusal(0, { after, "--profile", foreign }))
  end)

  it("fails one byte past a budget, and still prints", function()
    local size, growth = files.size(after), files.size(after) - files.size(before)
    refusal(0, { after, "--budget", size, "--budget", (" %.3f KB "):format(size / 1000), "--budget", "1MiB" })
    local message, printed = refusal(1, { after, "--budget", size - 1 })
    assert.matches("over budget: the build takes .* 1 more", message)
    assert.matches("[total]", printed, 1, true)
    local share = 100 * growth // files.size(before)
    refusal(0, { after, "--against", before, "--budget", "+" .. growth, "--budget", ("+%d%%"):format(share + 1) })
    refusal(0, { before, "--against", after, "--budget", "+0" })
    assert.matches("grew by", refusal(1, { after, "--against", before, "--budget", "+" .. growth - 1 }))
    refusal(1, { after, "--against", before, "--budget", ("+%d%%"):format(share - 1) })
    assert.matches("needs --against", refusal(2, { after, "--budget", "+1kB" }), 1, true)
    for _, limit in ipairs { "5%", "1,5MB", "3M", "big", ("9"):rep(30) } do
      assert.matches("--budget takes", refusal(2, { after, "--budget", limit }), 1, true)
    end
  end)

  it("holds each assembly that a budget names to its limit", function()
    local size, both = files.size(after), { after, dotnet.framework .. "/System.Linq.dll" }
    refusal(0, { both, "--budget", "SHOP=" .. size, "--budget", " shop.dll = " .. size, "--budget", "*=5MB" })
    local message, printed = refusal(1, { both, "--budget", "*=" .. size - 1, "--format", "json" })
    assert.matches("System.Linq.dll takes .*; shop.dll takes [%d,]+ bytes, which is 1 more than %*=", message)
    local budgets = require("dkjson").decode(printed).budgets
    assert.same(
      { path = "shop.dll", limit = "*=" .. size - 1, bytes = size, allowed = size - 1, exceeded = true },
      budgets[2]
    )
    local growth = size - files.size(before)
    refusal(0, { both, "--against", before, "--budget", "shop=+" .. growth })
    assert.matches("shop.dll grew by", refusal(1, { both, "--against", before, "--budget", "sh*=+" .. growth - 1 }))
    assert.matches('names no assembly; did you mean "shop"', refusal(1, { both, "--budget", "shpo=1MB" }))
  end)

  it("compares with an earlier report as with its build", function()
    local function saved(...)
      return files.temp_file(
        "old.JSON",
        "\u{FEFF}" .. cli.run({ "report", "--format", "json", ... }).stdout:gsub("\n", "\r\n")
      )
    end
    -- This one is itself a comparison, and so lists items that its build lacks.
    local deep = saved(before, "--by", "method", "--against", after)
    for _, by in ipairs { "method", "namespace", "assembly" } do
      assert.same(
        builds.report(after, { "--against", before, "--by", by }),
        builds.report(after, { "--against", deep, "--by", by })
      )
    end
    local warning, printed = refusal(0, { after, "--against", saved(before, "--by", "assembly"), "--by", "type" })
    assert.matches("made with --by assembly, so the comparison goes no deeper", warning, 1, true)
    assert.equal(cli.run({ "report", after, "--against", before, "--by", "assembly" }).stdout, printed)
    refusal(1, { after, "--against", deep, "-o", deep })
    assert.same(
      builds.report(after, { "--against", before }),
      builds.report(after, { "--against", files.temp_file("baseline", files.read(deep)) })
    )
    for text, problem in pairs {
      ["{}"] = "old.json: not a size report",
      ["{\n,"] = "old.json:2: not valid JSON",
      [files.read(deep):gsub('"il": %d+', '"il": "1"')] = "old.json: assemblies[0] has no whole number for il",
      [files.read(deep):gsub('"total_bytes": ', "%01")] = "do not add up to its total_bytes",
    } do
      assert.matches(problem, refusal(1, { after, "--against", files.temp_file("old.json", text) }), 1, true)
    end
  end)

  it("takes an earlier report from a pipe #posix", function()
    local script = '"$0" report "$1" --format json | "$0" report "$2" --against /dev/stdin'
    local piped = require("support.process").output { "sh", "-c", script, cli.binary, before, after }
    assert.equal(cli.run({ "report", after, "--against", before }).stdout, piped)
  end)

  it("refuses what is missing, damaged or no .NET at all, and never replaces an input", function()
    assert.matches("gone.dll: cannot open", refusal(1, "gone.dll"))
    assert.matches("a.txt: .*not a .NET assembly", refusal(1, files.temp_file("a.txt", "text")))
    assert.matches("no .NET assembly is in there", refusal(1, files.temp_folder()))
    assert.matches("cut.dll: .*truncated", refusal(1, files.temp_file("cut.dll", files.read(after):sub(1, 700))))
    local contents = files.read(before)
    refusal(1, { after, "--against", before, "-o", before })
    assert.equal(contents, files.read(before))
  end)

  it("adds up, or is refused, whichever byte is damaged", function()
    local image = files.read((till.image()))
    local path, measured = files.temp_folder() .. "/Till.dll", 0
    math.randomseed(6)
    for _ = 1, tonumber(os.getenv "FLIPS" or "120") do
      local at = math.random(#image)
      files.write(path, image:sub(1, at - 1) .. string.char(math.random(0, 255)) .. image:sub(at + 1))
      local program <close> = pgo.program(1)
      local is_read, trees = pcall(program.measure, program, { program:add(path, "Till", true) })
      assert.is_true(is_read and trees[1].bytes == #image or not is_read and trees:find(path, 1, true) == 1)
      measured = measured + (is_read and 1 or 0)
    end
    assert.is_true(measured > 0)
  end)

  it("takes only the files of an open program", function()
    local program = pgo.program(1)
    program:add(after)
    for _, numbers in ipairs { { 0 }, { 2 }, { "x" }, { 1, 1 } } do
      assert.error_matches(function()
        program:measure(numbers)
      end, "the program has")
    end
    program:close()
    assert.error_matches(function()
      program:measure { 1 }
    end, "closed program")
  end)
end)
