-- `symbolize` on a whole process: several images, JIT code, and a trace's own stacks.
local JitMap = require "pgolua.native.jit_map"
local bundle = require "support.bundle"
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local manual = require "support.manual"
local native = require "pgolua.native"
local nettrace = require "support.nettrace"
local pgo = require "pgolua"
local process = require "support.process"
local till = require "native.till"

local image, linq = till.image(), dotnet.framework .. "/System.Linq.dll"
local JIT_FILE, JIT_START = "/memfd:doublemapper (deleted)", 0x7f0000100000
-- No process has such an id, so /tmp holds no perf map for it.
local PID = 90000001

---Where in its file a method's code lies, a little past its start.
local function offset_of(path, name)
  local code = native.open(path)
  local address = till.body(code, name).address + 1
  for offset = 0, files.size(path), 0x200 do
    local start = code:rva_of(offset)
    if start and start <= address and address < start + 0x200 then
      return offset + address - start
    end
  end
end

local TOTAL, ANY = offset_of(image, "Shop.Till::Total"), offset_of(linq, "System.Linq.Enumerable::Range(int,int)")
local IN_IMAGES = "System.Linq.Enumerable::Range(int,int);Shop.Till::Total(int)"

local function mapping(start, offset, path, id)
  local record = "dotnet %d 1.5: PERF_RECORD_MMAP2 %d/%d: [0x%x(0x4000) @ 0x%x 00:01 2 7]: r-xs %s\n"
  return record:format(id or PID, id or PID, id or PID, start, offset, path)
end

---@param frames table[] each a number and a file, with any symbol; the leaf first
local function sample(frames, task)
  local lines = { (".NET TP Worker %s 2.5: 250000 cpu-clock: "):format(task or PID + 7) }
  for index, frame in ipairs(frames) do
    lines[index + 1] = ("\t%16x %s (%s)"):format(frame[1], frame[3] or "[unknown]", frame[2])
  end
  return table.concat(lines, "\n") .. "\n\n"
end

local function symbolize(input, ...)
  return process.check(cli.run({ "symbolize", ... }, { stdin = files.temp_file("perf.txt", input) }))
end

local function perf_map(start, name)
  return files.temp_file("run.map", ("0x%x 100 void [Till] %s()[OptimizedTier1]\r\n0x7f"):format(start, name))
end

---Report runs as JIT code, and Total below it.
local function trace()
  local module <close> = pgo.open(till.il())
  local made = nettrace.new():module(1, till.il())
  for index, name in ipairs { "Shop.Till::Report", "Shop.Till::Total" } do
    made:body {
      id = index,
      address = JIT_START + (index - 1) * 0x1000,
      token = module:methods(name)().token,
      name = name,
    }
  end
  return made
end

describe("symbolize, on a whole process,", function()
  local in_images = sample { { TOTAL, image }, { ANY + 1, linq } }
  local jit_mapping = mapping(JIT_START, 0xb1000, JIT_FILE)
  -- The return address is just past the end of the body.
  local in_jit_code = sample { { TOTAL, image }, { 0xb1100, JIT_FILE } }

  it("names the frames of every image that perf gives a path for", function()
    assert.equal(IN_IMAGES .. " 2\n", symbolize(in_images:rep(2)).stdout)
    assert.equal("[System.Linq.dll];Shop.Till::Total(int) 1\n", symbolize(in_images, image, "--alone").stdout)
  end)

  it("places a sample without a chain by the mapping of its own image", function()
    local flat = "dotnet %d 2.5: 250000 cpu-clock: %x [unknown] (%s)\n"
    local input = mapping(0x7f1000000000, ANY - 8, linq) .. flat:format(PID, 0x7f1000000008, linq)
    assert.equal("System.Linq.Enumerable::Range(int,int) 1\n", symbolize(input).stdout)
  end)

  it("finds another machine's images in the application and in --reference, and says which it lacks", function()
    local moved = sample { { TOTAL, "/srv/absent/Till.dll" }, { ANY + 1, "/opt/absent/System.Linq.dll" } }
    assert.equal(IN_IMAGES .. " 1\n", symbolize(moved, files.dirname(image), "--reference", dotnet.framework).stdout)
    assert.matches("cannot find System.Linq.dll; name the folder with %-%-reference", symbolize(moved, image).stderr)
  end)

  it("takes the framework's image where the application ships another of that name", function()
    local folder = files.copy(files.dirname(image), files.temp_folder())
    files.write(folder .. "/System.Linq.dll", files.read(image))
    assert.equal(IN_IMAGES .. " 1\n", symbolize(in_images, folder).stdout)
  end)

  it("prefers --reference to this machine's file at the same path, which may be another build", function()
    local here = files.temp_file("System.Linq.dll", files.read(image))
    local input = sample { { TOTAL, image }, { ANY + 1, here } }
    assert.equal(IN_IMAGES .. " 1\n", symbolize(input, "--reference", dotnet.framework).stdout)
  end)

  it("tells apart the files of one name in an application, in its framework and in another program", function()
    local app = files.copy(files.dirname(image), files.temp_folder())
    files.write(app .. "/Till.runtimeconfig.json", "{}")
    files.write(app .. "/System.Linq.dll", files.read(image))
    files.copy(linq, app .. "/plugins/a/System.Linq.dll")
    local function named(path, ...)
      return symbolize(sample { { TOTAL, "/srv/System.Linq.dll" }, { ANY + 1, path } }, app, ...).stdout
    end
    assert.equal(IN_IMAGES .. " 1\n", named "/srv/plugins/a/System.Linq.dll")
    assert.equal(IN_IMAGES .. " 1\n", named(files.temp_file("System.Linq.dll", files.read(linq))))
    local elsewhere = "/absent/shared/Microsoft.NETCore.App/10.0.0/System.Linq.dll"
    assert.equal(IN_IMAGES .. " 1\n", named(elsewhere, "--reference", dotnet.framework))
    assert.equal("[System.Linq.dll];Shop.Till::Total(int) 1\n", named(elsewhere))
  end)

  it("takes the frame below the kernel's as it is, and not as a return address", function()
    local fault = { 0xffffffff81000cb2, "[kernel.kallsyms]", "asm_exc_page_fault" }
    local as_caller = sample { { ANY, linq }, { TOTAL - 1, image } }
    local folded = symbolize(as_caller .. sample { fault, fault, { TOTAL - 1, image }, { ANY + 1, linq } }).stdout
    assert.matches(IN_IMAGES .. ";asm_exc_page_fault;asm_exc_page_fault 1\n", folded, 1, true)
    assert.is_nil(folded:find("Total(int);System.Linq", 1, true))
  end)

  it("keeps a stack whole across source lines, instruction bytes and blank lines", function()
    for _, input in ipairs {
      (in_images:gsub("%)\n", ")\n  Till.dll[1f2e]\n")),
      (in_images:gsub("\n\n", "\n ilen: 3 insn: 48 8b 07\n")),
      (in_images:gsub("\n", "\n\n")),
    } do
      assert.equal(IN_IMAGES .. " 2\n", symbolize(input:rep(2)).stdout)
    end
  end)

  it("finds the images inside a single-file bundle", function()
    local path =
      files.temp_file("till", bundle.of { { "Till.dll", files.read(image) }, { "System.Linq.dll", files.read(linq) } })
    local second = bundle.HOST_SIZE + files.size(image)
    local input = sample { { bundle.HOST_SIZE + TOTAL, path }, { second + ANY + 1, path }, { 9, path, "main" } }
    assert.equal("main;" .. IN_IMAGES .. " 1\n", symbolize(input).stdout)
    assert.equal(
      "main;" .. IN_IMAGES .. " 1\n",
      symbolize(input:gsub(path:gsub("%p", "%%%0"), "/srv/till"), path).stdout
    )
  end)

  it("names JIT code by a perf map or a trace, from its offset in the runtime's file or from its address", function()
    local anonymous = sample { { TOTAL, image }, { JIT_START + 0x100, ("/tmp/perf-%d.map"):format(PID) } }
    for _, input in ipairs { jit_mapping .. in_jit_code, anonymous } do
      for _, flags in ipairs {
        { "--perf-map", perf_map(JIT_START, "Shop.Till::Report") },
        { "--trace", trace():save() },
        { trace():save() },
      } do
        local result = symbolize(input, flags)
        assert.same({ "Shop.Till::Report();Shop.Till::Total(int) 1\n", "" }, { result.stdout, result.stderr })
      end
    end
  end)

  it("follows the runtime's file when a part of it is mapped anew", function()
    local input = jit_mapping .. in_jit_code .. mapping(JIT_START + 0x1000, 0xb1000, JIT_FILE) .. in_jit_code
    local folded = symbolize(input, "--trace", trace():save()).stdout
    assert.equal("Shop.Till::Report();Shop.Till::Total(int) 1\nShop.Till::Total(int);Shop.Till::Total(int) 1\n", folded)
  end)

  it("keeps the JIT code of two processes apart, and guesses at none", function()
    local both = jit_mapping .. mapping(JIT_START + 0x1000, 0xb1000, JIT_FILE, PID + 1)
    local frames, flags = { { 0xb1000, JIT_FILE } }, { "--trace", trace():save() }
    local told = both .. sample(frames, ("%d/%d"):format(PID, PID + 7)) .. sample(frames, PID + 1):rep(2)
    assert.equal("Shop.Till::Report() 1\nShop.Till::Total(int) 2\n", symbolize(told, flags).stdout)
    local untold = symbolize(both .. sample(frames), flags)
    assert.equal("[JIT code] 1\n", untold.stdout)
    assert.matches("perf script %-F %+pid", untold.stderr)
  end)

  it("counts the frames that have no name, and says what would give them one", function()
    local input = jit_mapping .. in_jit_code .. sample { { 0x5fa3cc, "/usr/libcoreclr.so" } }
    local result = symbolize(input, "--format", "json")
    local report = require("dkjson").decode(result.stdout)
    assert.same({ 3, { ["[JIT code]"] = 1, ["[libcoreclr.so]"] = 1 } }, { report.frames, report.frames_unnamed })
    assert.matches("1 unnamed frame in JIT code; give %-%-trace or %-%-perf%-map", result.stderr)
    assert.matches("%-%-show%-mmap%-events", symbolize(in_jit_code).stderr)
  end)

  it("saves one profile of all the images", function()
    local path = files.temp_folder() .. "/hot.mibc"
    symbolize(in_images, "-o", path)
    local caller = pgo.profile.open(path):find "System.Linq.Enumerable::Range(int,int)"
    assert.equal("Shop.Till::Total(int)", caller.callees[1].name)
  end)

  it("refuses a file that is no perf map, and addresses with no code to look in", function()
    local result = cli.run { "symbolize", image, "--perf-map", files.temp_file("x.map", "\nhello\n") }
    assert.matches("x.map:2: not a perf map", result.stderr)
    assert.equal(2, cli.run({ "symbolize" }, { stdin = files.temp_file("list", "10") }).code)
    assert.equal(2, cli.run({ "symbolize", image, "--stacks" }).code)
  end)

  it("says what to do with perf's own files, a picture's name, or a path that is wrong", function()
    local text, folder = files.temp_file("perf.txt", in_images), files.temp_folder()
    for message, arguments in pairs {
      ["goes on stdin"] = { text },
      ["pipe `perf script"] = { files.temp_file("perf.data", "PERFILE2h\0\0\0") },
      ["must end in .html"] = { "-o", folder .. "/flame.svg" },
      ["pgolua: absent: no such assembly or folder"] = { "--reference", "absent" },
      ["pgolua: " .. folder .. ": "] = { "--perf-map", folder },
    } do
      local result = cli.run({ "symbolize", arguments }, { stdin = text })
      assert.not_equal(0, result.code)
      assert.matches(message, result.stderr, 1, true)
    end
  end)

  it("does not replace the file that is its stdin #posix", function()
    local text = files.temp_file("perf.txt", in_images)
    assert.same({ 1, in_images }, { cli.run({ "symbolize", "-o", text }, { stdin = text }).code, files.read(text) })
  end)

  it("runs the examples of docs/sampling.md", function()
    local folder = files.temp_folder()
    files.copy(files.dirname(image), folder .. "/app")
    files.write(folder .. "/perf.txt", in_images)
    files.copy(trace():samples({ JIT_START }):save(), folder .. "/traces/load-1234.nettrace")
    assert.equal(6, (manual.run("docs/sampling.md", folder)))
  end)
end)

describe("A name in the runtime's perf map", function()
  for _, case in ipairs {
    {
      "instance int32 [Shop] Shop.Cart+Line::Price(class [Shop]Shop.Tax,native int)[QuickJitted]",
      "Shop.Cart/Line::Price(Shop.Tax,nint)",
    },
    {
      "void [A] N.Map`2[System.Int32,N.List`1[System.__Canon][]]::Add(!0,uint8[]&)",
      "N.Map<int,N.List<System.__Canon>[]>::Add(!0,byte[]&)",
    },
    {
      "valuetype [B]N.Span`1<char> [B] System.String::Cut(valuetype N.Span`1<int64>)[OptimizedTier1]",
      "System.String::Cut(N.Span<long>)",
    },
    { "void [A] dynamicClass::IL_STUB(N.Tax /* MT: 0x7fb8a3a0aba8 */)", "dynamicClass::IL_STUB(N.Tax)" },
    { "stub CreateHelper<DynamicHelper>", "stub CreateHelper<DynamicHelper>" },
    { "Compiler::fgMorph", "Compiler::fgMorph" },
  } do
    local theirs, ours = table.unpack(case)
    it("is written as " .. ours, function()
      assert.equal(ours, JitMap.plain_name(theirs))
    end)
  end
end)

describe("A trace's own stacks", function()
  local made = trace():samples({ JIT_START + 0x1000, JIT_START + 0x100 }, { times = 3 }):samples { JIT_START }
  made:samples({ JIT_START }, { times = 5, external = true }):samples { JIT_START + 0x1000, JIT_START + 0x100 }
  local path, folded = made:save(), "Shop.Till::Report() 1\nShop.Till::Report();Shop.Till::Total(int) 4\n"

  it("are folded without those of waiting threads, if stdin is empty or is not to be read", function()
    assert.equal(folded, symbolize("", path, "--folded").stdout)
    assert.equal(folded, symbolize("no addresses", path, "--stacks").stdout)
    assert.equal("Shop.Till::Report() 1\n", symbolize(("%x"):format(JIT_START), path, "--folded").stdout)
  end)

  it("are missed in a trace that has none", function()
    local result = cli.run { "symbolize", trace():save(), "--stacks" }
    assert.equal(1, result.code)
    assert.matches("has no samples .*%-%-samples", result.stderr)
  end)
end)
