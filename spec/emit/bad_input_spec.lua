local Image = require "support.pe_image"
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"

local function trim(input, flags)
  local folder = files.temp_folder() .. "/out"
  local result = cli.run({ "rules/trim.lua", input, "-o", folder, "--mode", "fold", flags or {} }, { timeout = 30 })
  result.written = files.list(folder)
  return result
end

local function inspect(input)
  return cli.run({ "scripts/inspect.lua", input, "--summary" }, { timeout = 30 })
end

local function assert_refused(result, culprit)
  local context = result.command .. "\n" .. result.stderr
  assert.equal(1, result.code, context)
  assert.is_truthy(result.stderr:find(culprit, 1, true), "the message does not name the file: " .. context)
  assert.not_matches("stack traceback", result.stderr)
  assert.same({}, result.written or {}, context)
end

local function sample()
  return fixtures.csharp "regions"
end

local function patched(format, locate, value)
  local image = Image.read(sample())
  image:set(format, locate(image), value)
  return image.bytes
end

describe("A clear error, and no output, comes of", function()
  -- stylua: ignore
  local contents = {
    ["an empty file"] = function() return "" end,
    ["a text file"] = function() return ("not an assembly\n"):rep(100) end,
    ["an ELF library"] = function() return files.read(dotnet.framework .. "/libSystem.Native.so") end,
    ["a native PE file"] = function() return patched("I8", function(pe) return pe:directory "cli" end, 0) end,
    ["a PE header beyond the file"] = function() return patched("I4", function() return 0x3C end, 0x7FFFFFF0) end,
    ["metadata in no section"] = function()
      return patched("I4", function(pe) return pe:cli "metadata" end, 1 << 30)
    end,
    ["a wrong metadata signature"] = function()
      return patched("I4", function(pe) return pe:follow(pe:cli "metadata") end, 0)
    end,
    ["more rows than the file has bytes"] = function()
      return patched("I4", function(pe) return select(2, pe:row("MethodDef", 1)) end, 0xFFFFFF)
    end,
    ["a body in no section"] = function()
      return patched("I4", function(pe) return pe:row("MethodDef", 1) end, 1 << 30)
    end,
    ["an entry point past the last method"] = function()
      return patched("I4", function(pe) return pe:cli "entry_point" end, 0x0600FFFF)
    end,
    ["an entry point that is a type"] = function()
      return patched("I4", function(pe) return pe:cli "entry_point" end, 0x02000001)
    end,
    ["an unknown opcode"] = function()
      return patched("I2", function(pe) return pe:follow(pe:row("MethodDef", 1)) end, 0x2406)
    end,
  }
  for what, content in pairs(contents) do
    it(what, function()
      local path = files.temp_file("broken.dll", content())
      assert_refused(trim(path, { "--rewrite-all" }), "broken.dll")
      assert_refused(inspect(path), "broken.dll")
    end)
  end

  ---Adds rows of which each names the next, and the last the first.
  local function add_cycle(tables, name, column, length)
    local rows = {}
    for index = 1, length do
      rows[index] = tables:add(name, { signature = name == "TypeSpec" and "\8" or nil })
    end
    -- A reference that nothing uses is not written.
    tables:add("TypeDef", { extends = name ~= "ExportedType" and rows[1] or nil })
    for index, row in ipairs(rows) do
      local following = rows[index % length + 1]
      local as_array = "\x1D\x12" .. string.char((following & 0xFF) << 2 | 2)
      tables:set(row, { [column] = column == "signature" and as_array or following })
    end
  end
  local links = { TypeRef = "scope", TypeSpec = "signature", ExportedType = "implementation", TypeDef = "extends" }
  for name, column in pairs(links) do
    for _, length in ipairs { 1, 3 } do
      it(("a cycle of %d in the %s table"):format(length, name), function()
        local module <close> = require("pgolua").open(sample())
        local tables = module.program:tables(module)
        add_cycle(tables, name, column, length)
        local path = files.temp_file("cyclic.dll", tables:emit().image)
        local result = trim(path, { "--rewrite-all" })
        assert_refused(result, "cyclic.dll")
        assert.matches(name .. " row %d+ is corrupt: its .* leads back to it", result.stderr)
      end)
    end
  end

  it("a file that is not there", function()
    assert_refused(trim(files.temp_folder() .. "/absent.dll"), "absent.dll")
  end)

  it("a file cut short anywhere before its metadata ends", function()
    local image = Image.read(sample())
    local metadata_end = image:follow(image:cli "metadata") + image:get("I4", image:cli "metadata" + 4)
    for length = 1, metadata_end - 1, metadata_end // 30 do
      assert_refused(trim(files.temp_file("short.dll", image.bytes:sub(1, length))), "short.dll")
    end
  end)

  it("one bad file among good ones", function()
    assert_refused(trim { (fixtures.il "manifest"), files.temp_file("zzz.dll", "MZ") }, "zzz.dll")
  end)

  it("a runtimeconfig that is not JSON", function()
    local application = fixtures.writable(sample())
    files.write(files.dirname(application) .. "/app.runtimeconfig.json", '{ "runtimeOptions": ')
    assert_refused(trim(application), "app.runtimeconfig.json")
  end)

  it("substitutions that are not XML", function()
    assert_refused(trim(sample(), { "--substitutions", files.temp_file("cut.xml", "<linker><assem") }), "cut.xml")
  end)

  local rule_files = {
    ["does not parse"] = "return {{",
    ["raises an error"] = "error 'not today'",
    ["names no method"] = 'return { rules.returns("Settings::get_Of()", false) }',
    ["gives a value of the wrong type"] = 'return { rules.returns("Settings::get_Off()", "no") }',
    ["has a function that raises"] = 'return { rules.returns("Settings::Unknown(int)", function() error "no" end) }',
  }
  for what, line in pairs(rule_files) do
    it("a rule file that " .. what, function()
      local rules = files.temp_file("release.lua", 'local rules = require "pgolua.rules"\n' .. line)
      assert_refused(trim(sample(), { "--rules", rules }), "release.lua:2:")
    end)
  end
end)

-- $FLIPS tries more.
describe("Seeded damage is either survived or refused, never a crash,", function()
  local ROUNDS = tonumber(os.getenv "FLIPS" or 120)

  local function each_damaged(name, check)
    local application = fixtures.writable(sample())
    local path = files.dirname(application) .. "/" .. name
    local original = files.read(path)
    for seed = 1, ROUNDS do
      math.randomseed(seed)
      local bytes = original
      for _ = 1, math.random(4) do
        local at = math.random(#bytes)
        bytes = bytes:sub(1, at - 1) .. string.char(math.random(0, 255)) .. bytes:sub(at + 1)
      end
      files.write(path, bytes)
      for _, result in ipairs(check(application)) do
        result.command = ("seed %d: %s"):format(seed, result.command)
        if result.code ~= 0 then
          assert_refused(result, name)
        end
      end
    end
  end

  it("in an assembly", function()
    each_damaged("app.dll", function(application)
      return { trim(application, { fixtures.SETTINGS, "--rewrite-all" }), inspect(application) }
    end)
  end)

  it("in a PDB", function()
    each_damaged("app.pdb", function(application)
      return { trim(application, fixtures.SETTINGS) }
    end)
  end)
end)
