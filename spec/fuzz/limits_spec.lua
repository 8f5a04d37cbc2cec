-- Input past each limit of docs/limits.md, read with little memory and processor time to spare.
local Image = require "support.pe_image"
local bundle = require "fuzz.bundle"
local cli = require "support.cli"
local files = require "support.files"
local fixtures = require "support.fixtures"
local nettrace = require "support.nettrace"
local pgo = require "pgolua"
local process = require "support.process"
local profiles = require "support.profiles"
local samples = require "fuzz.samples"
local till = require "native.till"

-- The program reserves 256 MiB at its start, and then allocates from that.
local CAPPED = 'ulimit -v 327680 -t 3; exec "$@"'
local MEGABYTE, EMBEDDED_PDB = 1 << 20, 17

local function run(arguments, stdin)
  return process.run({ "bash", "-c", CAPPED, "bash", cli.binary, arguments }, { stdin = stdin })
end

local function refuses(message, arguments, stdin)
  local result = run(arguments, stdin)
  assert.equal(1, result.code, result.stderr)
  assert.matches(message, result.stdout .. result.stderr)
end

local function trim(input, ...)
  return { "trim", input, "-o", files.temp_folder(), "--mode", "full", "--jobs", 2, ... }
end

local function sparse(path, size)
  process.output { "truncate", "-s", size, path }
  return path
end

local function large(name, size)
  return sparse(files.temp_file(name, ""), size)
end

local function patched(path, change)
  local image = Image.read(path)
  change(image)
  return image:write(files.temp_folder() .. "/app.dll")
end

local function edited(change)
  local program <close>, module = samples.open(samples.shop())
  local tables = program:tables(module)
  change(tables, module)
  return files.temp_file("shop.dll", tables:emit().image)
end

describe("A long run of one thing is read quickly in #unsanitized", function()
  local LONG = 200000

  it("the output of perf script", function()
    local lines = {
      ("1"):rep(LONG) .. " cycles: 10 main",
      "a 1 1.0: cycles:\n\t10 main" .. (" ("):rep(LONG),
      "a 1 1.0: PERF_RECORD_MMAP 1/1: [0x1(0x1) @ " .. ("a"):rep(LONG),
    }
    local result = run({ "symbolize", (till.image()) }, files.temp_file("perf.txt", table.concat(lines, "\n")))
    assert.matches("^main 1\nmain %( %(", process.check(result).stdout)
  end)

  it("a selector or a resource's name", function()
    local stars, dots = ("*"):rep(200), ("..., "):rep(2000)
    for _, rule in ipairs {
      ('keep "[%sz]Shop.Cart"'):format(stars),
      ('keep "Shop.*::*(%sShop.Absent)"'):format(dots),
      ('remove_resource "[%sz]%sz"'):format(stars, stars),
    } do
      local rules = files.temp_file("rules.lua", ('return { require("pgolua.rules").%s }'):format(rule))
      refuses("no .* matches", trim(require("api.shop").shapes(), "--rules", rules))
    end
  end)

  it("JSON", function()
    local long = "a" .. (" "):rep(LONG) .. "b"
    local path = files.temp_file(
      "a.json",
      ('{"runtimeOptions": {"configProperties": {"A": %q}}, "targets": {"t": {"l": {"resources": {%q: {}}}}}}'):format(
        long,
        long
      )
    )
    local script = 'print(next(require("pgolua.internal.dotnet.runtimeconfig").read(...).switches), '
      .. 'require("pgolua.internal.dotnet.deps").without(..., {}))'
    assert.equal("nil\tnil\n", process.check(run { "-e", script, path }).stdout)
  end)
end)

describe("Past its limit, refusal is quick and small for #unsanitized", function()
  it("a binary file", function()
    local path = large("huge.dll", 2048 * MEGABYTE + 1)
    for _, command in ipairs { { "inspect" }, { "profile", "show" }, { "symbolize" }, { "report" } } do
      refuses("huge.dll: .*limit of 2 GiB", { command, path })
    end
  end)

  it("an assembly's sections, rows and bodies", function()
    local path = fixtures.csharp "regions"
    for message, change in pairs {
      ["97 sections, past the limit of 96"] = function(image)
        image:set("I2", image.coff + 2, 97)
      end,
      ["more than 16,777,215 rows"] = function(image)
        image:set("I4", select(2, image:row("MethodDef", 1)), 1 << 24)
      end,
      ["limit of 64 MiB"] = function(image)
        image:set("I2I2I4", image:follow(image:row("MethodDef", 1)), 0x3003, 8, 64 * MEGABYTE + 1)
      end,
    } do
      refuses("app.dll: .*" .. message, { "inspect", patched(path, change), "--summary", "--jobs", 2 })
    end
  end)

  it("the files of a program", function()
    local script = [[
      local program = require("pgolua").program(1)
      for number = 1, 65535 do program:add(number .. ".dll", "a" .. number, false) end
      program:plan():fold_pass {}:marker {}:mark()]]
    refuses("65535 files, past the limit of 65,534", { "-e", script })
  end)

  it("nested types", function()
    local path = edited(function(tables)
      local outer = 0x02000002
      for _ = 1, 257 do
        local inner = tables:add("TypeDef", { flags = 2, name = "Inner" })
        tables:add("NestedClass", { nested = inner, enclosing = outer })
        outer = inner
      end
    end)
    refuses("shop.dll: .*more than 256 deep", { "inspect", path })
  end)

  it("the entries of a debug directory", function()
    local ENTRY_SIZE = 28
    local path = patched(samples.shop(), function(image)
      local directory = image:directory "debug"
      image:set("c" .. 17 * ENTRY_SIZE, image:follow(directory), "")
      image:set("I4", directory + 4, 17 * ENTRY_SIZE)
    end)
    refuses("app.dll: the debug directory has more entries than the limit of 16", trim(path, "--rewrite-all"))
  end)

  it("a signature's depth", function()
    local deepest = "\6" .. ("\x0F"):rep(255) .. "\8"
    local path = edited(function(tables, module)
      tables:set(module:fields "Shop.Limits::MaxRetries"().token, { signature = deepest })
    end)
    process.check(run(trim(path, "--rewrite-all")))
    files.write(path, (files.read(path):gsub("\x0F\x0F\8", "\x0F\x0F\x0F")))
    refuses("shop.dll: .*SIGNATURE is malformed, or nests deeper than the limit of 256", trim(path, "--rewrite-all"))
  end)

  it("a signature's expansion, which is then printed short", function()
    local path = edited(function(tables, module)
      local named = "\8"
      for _ = 1, 30 do
        local pair = tables:add("TypeSpec", { signature = "\x15\x12\8\2" .. named .. named })
        named = string.char(0x12, (pair & 0xFF) << 2 | 2)
      end
      tables:set(module:fields "Shop.Limits::MaxRetries"().token, { signature = "\6" .. named })
    end)
    assert.matches("stsfld Shop.Limits::MaxRetries", process.check(run { "inspect", path, "--il" }).stdout)
    local script = 'require("pgolua.edit").open(require("pgolua").open(...)):find "Shop.Limits::MaxRetries:int"'
    refuses("shop: a signature expands past the limit of 64 KiB", { "-e", script, path })
  end)

  it("the #US heap", function()
    local script = [[
      local module = require("pgolua").open(...)
      local tables = module.program:tables(module)
      for _ = 1, 17 do tables:add_string(("a\0"):rep(1 << 19)) end]]
    refuses("strings pass the limit of 16 MiB", { "-e", script, samples.shop() })
  end)

  it("nested regions, whose method is kept as it is", function()
    local opcodes, depth = require("pgolua.core").opcodes(), 4200
    local path = edited(function(tables, module)
      local instructions, regions = {}, {}
      local function add(name, operand)
        instructions[#instructions + 1] = { code = opcodes[name].code, operand = operand }
      end
      add("ldc.i4", 1)
      add("brtrue", 2)
      add("leave", depth + 3)
      for level = 1, depth do
        add "endfinally"
        regions[level] =
          { kind = "finally", try_start = 2, try_end = level + 2, handler_start = level + 2, handler_end = level + 3 }
      end
      add "ret"
      assert.is_nil(
        tables:set_body(
          module:methods "Shop.Diagnostics::DumpCart"().token,
          { instructions = instructions, regions = regions }
        )
      )
    end)
    local result = process.check(run { "trim", path, "-o", files.temp_folder(), "--mode", "fold", "--jobs", 2 })
    assert.matches("DumpCart.*nest more than 1,024 deep", result.stdout .. result.stderr)
  end)

  it("the regions of an edited body", function()
    local script = [[
      local il = "A: leave C; B: endfinally; C: ret" .. ("\ntry A..B finally B..C"):rep(16385)
      require("pgolua.edit").open(require("pgolua").open(...)):find("Shop.Program::Main"):set_body(il)]]
    refuses("Main.*'regions' must be a list of at most 16384", { "-e", script, samples.shop() })
  end)

  it("an embedded PDB, which is dropped", function()
    local path = patched(fixtures.csharp("lines", { debug = "embedded" }), function(image)
      image:set("I4", image:follow(image:debug_entry(EMBEDDED_PDB) + 20) + 4, 1024 * MEGABYTE + 1)
    end)
    assert.matches("app.dll: .*limit of 1 GiB", process.check(run(trim(path, "--rewrite-all"))).stderr)
  end)

  it("a bundle's members, and what they unpack to", function()
    refuses("app: .*limit of 65536", { "report", files.temp_file("app", bundle("a", "", { copies = 65537 })) })
    local bomb = bundle("a", ("\0"):rep(3 * MEGABYTE), { unpacked_size = 2048 * MEGABYTE + 1 })
    refuses("app: .*limit of 2 GiB", { "report", files.temp_file("app", bomb) })
  end)

  it("a zipped profile", function()
    local zip = pgo.profile.open(profiles.mibc()):to_mibc("a.mibc", "a.mibc.dll")
    local directory, size = zip:find("PK\1\2", 1, true), profiles.u32(256 * MEGABYTE + 1)
    zip = zip:sub(1, 22) .. size .. zip:sub(27, directory + 23) .. size .. zip:sub(directory + 28)
    refuses("a.mibc: .*limit of 256 MiB", { "profile", "show", files.temp_file("a.mibc", zip) })
  end)

  it("a trace's block", function()
    local start = nettrace.new():block("EventBlock", "1234").bytes:gsub("\6\4\0\0\0", "\6\1\0\0\4")
    local path = sparse(files.temp_file("a.nettrace", start), 4096 * MEGABYTE)
    refuses("a.nettrace: .*limit of 64 MiB", { "profile", "show", path })
  end)

  it("a trace's types of event", function()
    local trace = nettrace.new()
    trace.type_count = (1 << 20) - 1
    refuses(
      "made.nettrace: .*types of event pass the limit of 1,048,576",
      { "profile", "show", trace:runtime(10):save() }
    )
  end)

  it("a trace's stacks", function()
    local size = 64 * MEGABYTE
    local start = nettrace.new():block("StackBlock", profiles.u32(1, size // 4 - 2)).bytes
    start = start:sub(1, -2):gsub("\6\8\0\0\0", "\6" .. profiles.u32(size))
    local path = sparse(files.temp_file("a.nettrace", start), #start - 8 + size)
    local file <close> = assert(io.open(path, "ab"))
    assert(file:write "\6\1":flush())
    refuses("a.nettrace: .*stacks pass the limit of 1 GiB", { "profile", "show", path })
  end)

  it("a profile's names", function()
    local profile <close> = pgo.profile.new()
    local longest = ("a"):rep(65536)
    profile:add(longest)
    profile:add "b"
    local mibc = profile:to_mibc "a.mibc"
    process.check(run { "profile", "show", files.temp_file("a.mibc", mibc) })
    local longer = mibc:gsub("a\0b\0", "aab\0")
    refuses("a.mibc: .*limit of 64 KiB", { "profile", "show", files.temp_file("a.mibc", longer) })
    refuses("limit of 64 KiB", { "-e", 'require("pgolua").profile.new():add(("a"):rep(65537))' })
  end)

  it("the nesting of a profile's types", function()
    local program <close>, module = samples.open(profiles.mibc())
    local tables = program:tables(module)
    for _, token in ipairs(tables:tokens "MemberRef") do
      tables:set(token, { signature = "\0\0" .. ("\x0F"):rep(200) .. "\8" })
    end
    refuses("a.mibc: .*200 nested types", { "profile", "show", files.temp_file("a.mibc", tables:emit().image) })
  end)

  it("scenarios", function()
    local arguments, path = { "profile", "merge", "-o", files.temp_folder() .. "/a.mibc" }, profiles.mibc()
    for number = 1, 33 do
      arguments[#arguments + 1] = { "--scenario", ("s%d=%s"):format(number, path) }
    end
    refuses("at most 32 scenarios.*'s33'", arguments)
  end)

  it("a machine-code map's offsets and size", function()
    local function refuses_map(message, statements)
      refuses(message, { "-e", 'local map = require("pgolua.native").builder "m" ' .. statements })
    end
    refuses_map("from 0 to 2147483647, not 2147483648", "map:add { offset = 1 << 31 }")
    refuses_map("from 0 to 2147483643, not 2147483644", "map:add { offset = 0, il_offset = (1 << 31) - 4 }")
    refuses_map("to 134217727, not 134217728", 'map:span(0, { { base = "stack", offset = 1 << 27 } })')
    -- Each distinct GC map has a bit for every slot.
    refuses_map(
      "limit of 256 MiB",
      [[
      local all = {}
      for number = 1, 1 << 16 do all[number] = { register = number } end
      map:span(0, all)
      for first = 1, 256 do
        for second = 1, first do map:span(0, { all[first], all[second] }) end
      end
      map:finish(1)]]
    )
  end)

  it("the slots of an image's method", function()
    local image, body =
      Image.read((till.image())), till.body(require("pgolua.native").open((till.image())), "Shop.Till::Length")
    local unwind = image:follow(image.bytes:find(profiles.u32(body.address, body.address + body.size), 1, true) + 7)
    local gc_info = unwind + 4 + (image:get("B", unwind + 2) + 1) // 2 * 4 + 4
    -- From the lowest bit: a slim header, the code's size, no safe points, and 4^8 registers in groups of two bits.
    assert.is_true(body.size < 256)
    image:set("I8", gc_info, body.size << 2 | 1 << 14 | tonumber("144444444", 8) << 15)
    local path = image:write(files.temp_folder() .. "/Till.dll")
    refuses("Till.dll: .*limit of 65,535", { "symbolize", path, ("%x"):format(body.address) })
  end)

  it("a profile's config", function()
    local profile <close> = pgo.profile.new()
    for key = 1, 4097 do
      profile:configure("key" .. key, "value")
    end
    refuses(
      "a.mibc: .*limit of 4096 keys",
      { "profile", "show", files.temp_file("a.mibc", (profile:to_mibc "a.mibc")) }
    )
  end)

  it("each kind of text file", function()
    local path, shop = large("big.lua", 64 * MEGABYTE + 1), fixtures.writable(samples.shop())
    local message = "big.lua: the file is larger than the limit of 64 MiB"
    refuses(message, { path })
    refuses(message, { "illink", "@" .. path })
    refuses(message, { "profile", "show", profiles.mibc(), "--policy", path })
    for _, option in ipairs { "--rules", "--substitutions", "--descriptor", "--link-attributes" } do
      refuses(message, trim(shop, option, path))
    end
    refuses("limit of 512 MiB", { "perfmap", large("big.r2rmap", 512 * MEGABYTE + 1) })
    sparse(shop:gsub("dll$", "runtimeconfig.json"), 64 * MEGABYTE + 1)
    refuses("runtimeconfig.json: .*limit of 64 MiB", trim(shop))
  end)

  it("text that never ends", function()
    refuses("/dev/zero: .*limit of 64 MiB", { "illink", "@/dev/zero" })
    refuses("stdin:1: the line .*limit of 64 MiB", { "symbolize", (till.image()) }, "/dev/zero")
  end)

  it("UTF-16 on stdin", function()
    local path = sparse(files.temp_file("a.txt", "\xFF\xFE1\0\n\0"), 65 * MEGABYTE)
    refuses("stdin: .*limit of 64 MiB", { "symbolize", (till.image()) }, path)
  end)

  it("XML's external entities, which are not read", function()
    local other = files.temp_file("other.xml", "<unclosed")
    local text = ('<!DOCTYPE linker [<!ENTITY e SYSTEM "%s">]><linker>&e;</linker>'):format(other)
    process.check(run(trim(samples.shop(), "--descriptor", files.temp_file("a.xml", text))))
  end)

  it("XML's nesting and entities", function()
    local deep = "<linker>" .. ("<type>"):rep(MEGABYTE)
    refuses("a.xml:1: .*limit of 256", trim(samples.shop(), "--descriptor", files.temp_file("a.xml", deep)))
    local entities = { '<!ENTITY e0 "ha">' }
    for level = 1, 12 do
      entities[level + 1] = ('<!ENTITY e%d "%s">'):format(level, ("&e%d;"):format(level - 1):rep(10))
    end
    for _, option in ipairs { "--descriptor", "--link-attributes" } do
      local bomb = ("<!DOCTYPE linker [%s]><linker>&e12;</linker>"):format(table.concat(entities))
      refuses("a.xml:1: .*amplification", trim(samples.shop(), option, files.temp_file("a.xml", bomb)))
    end
  end)

  it("JSON's nesting", function()
    local shop = fixtures.writable(samples.shop())
    files.write(shop:gsub("dll$", "runtimeconfig.json"), ("["):rep(MEGABYTE))
    refuses("runtimeconfig.json:1: .*nesting too deep", trim(shop))
  end)

  it("the types in selectors and IL text", function()
    local function with_rule(rule, depth)
      local nested = ("System.Nullable<"):rep(depth) .. "int" .. (">"):rep(depth)
      local text = 'local rules = require "pgolua.rules" return ' .. rule:format(nested)
      return trim(samples.shop(), "--rules", files.temp_file("a.lua", text))
    end
    for _, rule in ipairs {
      'rules.optional(rules.keep "Shop.Build::Has(%s)")',
      'rules.body("Shop.Diagnostics::DumpCart", "ldtoken %s; pop; ret")',
    } do
      process.check(run(with_rule(rule, 32)))
      refuses("a.lua:.*limit of 32", with_rule(rule, 100000))
    end
  end)
end)
