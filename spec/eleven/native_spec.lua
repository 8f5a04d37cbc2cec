local carrying = require "carry.carrying"
local cli = require "support.cli"
local eleven = require "eleven.eleven"
local files = require "support.files"
local native = require "pgolua.native"
local platforms = require "carry.platforms"
local process = require "support.process"
local samples = require "fuzz.samples"
local tools = require "support.tools"

local FLIPS = tonumber(os.getenv "FLIPS") or 120
local AWAITS, INLINED = "spec/fixtures/eleven/Awaits.cs", "spec/fixtures/eleven/Inlined.cs"

-- Each body of a method, by what its name ends in.
local function bodies_of(code, name)
  local bodies = {}
  for body in code:bodies() do
    if body.method.name:find(name .. "(", 1, true) == 1 then
      bodies[body.method.name:match "%[(%a+)%]$" or "plain"] = body
    end
  end
  return bodies
end

local function trim(app, arguments)
  local folder = files.temp_folder()
  local summary = cli.json { "trim", app, "-o", folder, "--assume", "no-framework-names", arguments or {} }
  assert.same({ {}, 0 }, { summary.native.not_carried, summary.native.bodies_dropped.not_understood })
  return folder, summary
end

describe("A ReadyToRun image of .NET 11", function()
  local app, code
  lazy_setup(function()
    app = platforms.application(AWAITS, "linux-x64", 11)
    code = native.open(app)
  end)

  it("has the perf map that crossgen2 writes", function()
    local map = files.temp_folder() .. "/app.r2rmap"
    process.check(cli.run { "perfmap", app, "-o", map })
    assert.matches("System.Object Program::Fail(System.Object, System.Byte&)", files.read(map), 1, true)
    assert.equal(files.read(files.dirname(app) .. "/app.ni.r2rmap"), files.read(map))
  end)

  it("names the instances of other assemblies' methods as crossgen2 does", function()
    local il = eleven.compile {
      source = "var pairs = new Pair[3]; System.Array.Resize(ref pairs, 5); struct Pair { public string Name; }",
    }
    local folder, flags = files.temp_folder(), { "--opt-cross-module:*", "--perfmap", "--perfmap-format-version:1" }
    local image, framework = folder .. "/app.dll", eleven.framework()
    process.output { platforms.compiler(11), il, "-o", image, "-O", "-r", framework .. "/*.dll", flags }
    process.check(cli.run { "perfmap", image, "--reference", framework, "-o", folder .. "/ours" })
    assert.matches("System.Array::Resize(Pair[]&", files.read(folder .. "/ours"), 1, true)
    assert.equal(files.read(folder .. "/app.ni.r2rmap"), files.read(folder .. "/ours"))
  end)

  it("gives lines in an async variant, and none in the code that the compiler adds", function()
    local bodies, lines = bodies_of(code, "Program::Fail"), {}
    for kind, body in pairs(bodies) do
      local addresses = {}
      for offset = 1, body.size - 1 do
        addresses[offset] = ("%X"):format(body.address + offset)
      end
      local output = process.check(cli.run { "symbolize", app, addresses }).stdout
      lines[kind] = { output:find "Awaits.cs:94" ~= nil, output:find "IL_" ~= nil }
    end
    assert.same({ async = { true, true }, plain = { false, false }, resume = { false, false } }, lines)
    local listing = process.check(cli.run { "inspect", "--native", "--alone", app, "--method", "Program::Fail" })
    assert.equal(3, select(2, listing.stdout:gsub("native 0x", "")))
  end)

  it("with bytes damaged is read and carried, or refused with its name", function()
    local whole, path, carried = files.read(app), files.temp_folder() .. "/damaged.dll", 0
    local function use()
      local program <close>, module = samples.open(path)
      local plan = program:plan()
      plan:carry_native()
      local result = plan:write({ { module = module } })[1]
      carried = carried + (result.bodies and result.bodies.kept > 0 and 1 or 0)
      local image <close> = native.of(module)
      for body in image:bodies() do
        image:map(body.number)
        image:perfmap_name(body.number)
      end
    end
    math.randomseed(26)
    for _ = 1, FLIPS do
      local damaged = whole
      -- The tables of native code are in the last third.
      for _ = 1, 3 do
        local at = math.random(#whole * 2 // 3, #whole)
        damaged = damaged:sub(1, at - 1) .. string.char(math.random(0, 255)) .. damaged:sub(at + 1)
      end
      files.write(path, damaged)
      local ok, problem = pcall(use)
      assert(ok or problem:find(path, 1, true), problem)
    end
    assert.is_true(carried > FLIPS // 2)
  end)

  it("in the framework has GC info that decodes, and bounds that start instructions", function()
    local library <close>, variants = native.open(eleven.framework() .. "/System.Net.Http.dll"), 0
    for body in library:bodies() do
      local map, starts = library:map(body.number), {}
      if body.method.name:find "%[async%]$" then
        variants = variants + 1
        for instruction in body.method.definition:instructions() do
          starts[instruction.offset] = true
        end
        for entry in map:entries() do
          assert(not math.type(entry.il_offset) or starts[entry.il_offset], body.method.name)
        end
      end
    end
    assert.is_true(variants > 100)
  end)
end)

describe("Carried code of .NET 11", function()
  local has_all = os.getenv "PLATFORMS" == "all"
  for _, rid in ipairs(has_all and { "linux-x64", "win-x64", "linux-arm64" } or { "linux-x64" }) do
    it(("suspends and resumes on %s, also when it is carried twice"):format(rid), function()
      local app = platforms.application(AWAITS, rid, 11)
      local before = platforms.run(files.dirname(app), rid)
      assert.matches("failed in Fail, cancelled, streamed", before.stdout, 1, true)
      local function check(folder)
        local image <close> = native.open(folder .. "/app.dll")
        local bodies = bodies_of(image, "Program::Shapes")
        assert.is_truthy(bodies.plain and bodies.async and bodies.resume)
        local after = platforms.run(folder, rid)
        assert.equal(before.stdout, after.stdout)
        assert.is_true(platforms.jitted(after) < platforms.jitted(before) + 150, after.stderr .. before.stderr)
        return folder .. "/app.dll"
      end
      tools.verify(check(trim(app, { "--mode", "full" })))
      local carried = check(trim(app))
      os.remove(app)
      files.write(app, files.read(carried))
      local folder, summary = trim(app)
      check(folder)
      for _, file in ipairs(summary.files) do
        assert(file.path ~= "app.dll" or file.action == "rewritten")
      end
    end)
  end

  it("leaves to the JIT each async variant that a changed method is inlined into", function()
    local app = platforms.application(INLINED, "linux-x64", 11)
    local held = ("xxx 7 at its line\n"):rep(2) .. "xxxyy\n"
    assert.equal("1 12 23 2\n" .. held, eleven.run((trim(app))))
    local rules = carrying.rules [[
      rules.returns("Program::InVariant", 100), rules.returns("Program::InAsync", 200),
      rules.returns("Program::InPlain", 300),
    ]]
    local folder = trim(app, rules)
    assert.equal("100 210 320 200\n" .. held, eleven.run(folder))
    local image <close> = native.open(folder .. "/app.dll")
    assert.is_truthy(bodies_of(image, "Program::Hold<Wide>").resume)
  end)

  it("leaves to the JIT what calls a helper of the core library that a rule replaced", function()
    local app = platforms.application(INLINED, "linux-x64", 11)
    local rule = 'rules.throws "System.Runtime.CompilerServices.AsyncHelpers::CreateRuntimeAsyncTask"'
    local image <close> = native.open(trim(app, carrying.rules(rule)) .. "/app.dll")
    local bodies = bodies_of(image, "Program::Direct")
    assert.same({ true, false }, { bodies.async ~= nil, bodies.plain ~= nil })
  end)
end)
