require "pgolua"
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local manual = require "support.manual"
local native = require "pgolua.native"
local process = require "support.process"
local till = require "native.till"

local image = till.image()
local code = native.open(image)

local function symbolize(input, ...)
  return cli.run({ "symbolize", image, ... }, { stdin = files.temp_file("input", input) })
end

---The first address that a method's IL offset has.
local function address_of(name, il_offset)
  local body = till.body(code, "Shop.Till::" .. name)
  for offset = 0, body.size - 1 do
    if select(3, code:lookup(body.address + offset)) == il_offset then
      return body.address + offset
    end
  end
  error "no such offset"
end

describe("symbolize", function()
  for kind, path in pairs { single = image, composite = files.dirname((till.composite())) .. "/Till.dll" } do
    it("gives the IL offsets and lines that the runtime gives for its own frames: " .. kind, function()
      local compiled, starts, addresses, expected = native.open(path), {}, {}, {}
      for body in compiled:bodies() do
        starts[body.method.token] = body.method.assembly == "Till" and body.address or starts[body.method.token]
      end
      for token, offset, il_offset, line in dotnet.run(path):gmatch "(%d+) (%d+) (%d+) (%d+)" do
        addresses[#addresses + 1] = ("%x"):format(starts[tonumber(token)] + offset)
        expected[#expected + 1] = { tonumber(token), tonumber(il_offset), tonumber(line) }
      end
      local found = {}
      for index, frame in ipairs(cli.json({ "symbolize", path, addresses, "--return-addresses" }).frames) do
        found[index] = { frame.token, frame.il_offset, frame.line }
      end
      assert.equal(14, #expected)
      assert.same(expected, found)
    end)
  end

  it("answers for each address, in a method or not", function()
    local start, inside = address_of("Total", "prolog"), address_of("Total", 11)
    local words = { ("0x%X"):format(inside), "10", ("%x"):format(start) }
    local frames = cli.json({ "symbolize", image, words }).frames
    assert.same({ inside, 11, "Shop.Till::Total(int)" }, { frames[1].rva, frames[1].il_offset, frames[1].method })
    assert.same({ "/src/Till.cs", "unknown" }, { frames[1].file, frames[1].inlined_into })
    assert.same({ rva = 16 }, frames[2])
    assert.same({ 0, "prolog" }, { frames[3].il_offset, frames[3].marker })

    local text = process.check(cli.run { "symbolize", image, words }).stdout
    assert.matches("^0x%x+ Shop.Till::Total%(int%) IL_000b at /src/Till.cs:%d+ %(inlining unknown%)\n0x10 %?%?\n", text)
    assert.equal(text, symbolize(("\u{FEFF}\r\n  %s\t%s \r\n\r\n%s"):format(table.unpack(words))).stdout)
    assert.equal(text:match "^.-\n", symbolize(("%x"):format(0x7f0000000000 + inside), "--base", "7f0000000000").stdout)
    assert.same({ frames = {} }, cli.json { "symbolize", image })
  end)

  it("refuses what is no address, by its place", function()
    local result = symbolize "10\n\nmain\n"
    assert.same({ 1, 'pgolua: stdin:3: "main" is not an address in hex\n' }, { result.code, result.stderr })
    assert.equal(2, cli.run({ "symbolize", image, "10000000000000000" }).code)
  end)

  it("prints a name that is not text as text", function()
    local copy = files.temp_file("Till.dll", (files.read(image):gsub("%f[^%z]Total%z", "T\27t\xFFl\0")))
    local arguments = { "symbolize", copy, ("%x"):format(address_of("Total", 11)) }
    assert.matches("Shop.Till::'T\\x1Bt\\xFFl'(int)", cli.run(arguments).stdout, 1, true)
    assert.equal("Shop.Till::'T\27t\u{FFFD}l'(int)", cli.json(arguments).frames[1].method)
  end)

  it("warns of another build's PDB, and leaves out its lines", function()
    local copy = files.temp_file("Till.dll", files.read(image))
    local wrong = files.read(files.dirname(till.library()) .. "/Stock.pdb")
    files.write(files.dirname(copy) .. "/Till.pdb", wrong)
    local address = ("%x"):format(address_of("Total", 11))
    local result = process.check(cli.run { "symbolize", copy, address })
    assert.matches("warning: .*Till.pdb", result.stderr)
    assert.not_matches("Till.cs", result.stdout)
    assert.matches("Till.cs", cli.run({ "symbolize", copy, address, "--pdb", files.dirname(image) }).stdout)
  end)
end)

describe("symbolize, on the output of perf script", function()
  local leaf, shift = address_of("Total", 11), code:rva_of(0x400) - 0x400
  -- Past the end of Guarded, as after a last call: only one byte back is it inside.
  local guarded = till.body(code, "Shop.Till::Guarded")
  local caller = guarded.address + guarded.size
  local chain = table.concat({
    "dotnet 28777 12784.873106:     250000 cpu-clock: ",
    ("\t%16x [unknown] (/srv/my app/Till.dll)"):format(leaf - shift),
    ("\t%16x [unknown] (/srv/my app/Till.dll)"):format(caller - shift),
    "\t          5fa3cc [unknown] (/usr/share/dotnet/libcoreclr.so)",
    "\t           2724a run(int);go+0x7a (/usr/lib/libc.so.6)",
    "",
    "",
  }, "\n")
  local kernel = chain:gsub("\n", "\n\tffffffff81000b9b schedule+0x1b ([kernel.kallsyms])\n", 1)
  local chains = "# captured on: today\n" .. chain .. chain .. kernel
  local flat = ("    dead 28827 12786.204098:     250000 cpu-clock:      %x [unknown] (/srv/Till.dll)\n"):format(
    0x7fd5bff40000 + leaf - shift
  )

  it("folds call chains, whose addresses are file offsets and return addresses", function()
    local stack = "run(int)_go;[libcoreclr.so];Shop.Till::Guarded(int);Shop.Till::Total(int)"
    local folded = ("%s 2\n%s;schedule 1\n"):format(stack, stack)
    assert.equal(folded, symbolize(chains).stdout)
    assert.equal(folded, symbolize((chains:gsub("\t", "    "):gsub("\n", "\r\n"))).stdout)
  end)

  it("counts the leaves by block", function()
    local line = cli.json({ "symbolize", image, ("%x"):format(leaf) }).frames[1].line
    assert.equal(
      ("       2  Shop.Till::Total(int) IL_000b at /src/Till.cs:%d\n"):format(line),
      symbolize(chains, "--blocks").stdout
    )
    local listed = ("%x %x %x"):format(leaf, leaf + 1, address_of("Total", "prolog"))
    assert.matches("^ +2  %S+ IL_000b at %S+\n +1  %S+ prolog at %S+\n$", symbolize(listed, "--blocks").stdout)
  end)

  it("places a process's addresses by their mapping, and says when there is none", function()
    local mapping = "dead 28827 12786.18: PERF_RECORD_MMAP2 28827/28827: "
      .. "[0x7fd5bff40000(0x3000) @ 0 fe:00 12 15]: r-xp /srv/Till.dll\n"
    assert.equal("Shop.Till::Total(int) 2\n", symbolize(mapping .. flat .. flat).stdout)
    assert.equal("Shop.Till::Total(int) 1\n", symbolize(flat, "--base", ("%x"):format(0x7fd5bff40000 - shift)).stdout)
    assert.matches("%-%-show%-mmap%-events", symbolize(mapping:gsub("@ 0", "@ 1e30") .. flat).stderr)
    local result = symbolize(flat)
    assert.equal(1, result.code)
    assert.matches("%-%-show%-mmap%-events", result.stderr)
  end)

  it("saves weights and calls as MIBC", function()
    local path = files.temp_folder() .. "/hot.mibc"
    local echo = ("\t%x [unknown] (/Till.dll)\n"):format(till.body(code, "Shop.Till::Echo").address - shift)
    assert.matches("3 methods, from 3 of 4 samples", symbolize(chains .. echo, "-o", path).stdout)
    local found = {}
    for entry in require("pgolua.profile").open(path):entries() do
      found[entry.name] = { entry.weight, entry.callees[1] and entry.callees[1].weight }
    end
    assert.same({
      ["Shop.Till::Total(int)"] = { 2 },
      ["Shop.Till::Guarded(int)"] = { 0, 3 },
      ["Shop.Till::Echo<System.__Canon>(!!0)"] = { 1 },
    }, found)
  end)
end)

describe("inspect --native", function()
  it("gives every byte to a block, a prolog, an epilog or no mapping", function()
    local report, total = cli.json { "inspect", image, "--alone", "--native" }, 0
    for _, method in ipairs(report.methods) do
      for _, body in ipairs(method.native) do
        local sum = body.prolog + body.epilog + body.unmapped
        for _, block in ipairs(body.blocks) do
          sum = sum + block.bytes
        end
        assert.equal(code:body(code:lookup(body.rva)).size, sum)
      end
      total = total + method.native_bytes
    end
    assert.equal(code:census().code_bytes, total)
    assert.equal(total, cli.json({ "inspect", image, "--alone", "--native", "--summary" }).native_bytes)
  end)

  it("lists what was inlined, for a composite too", function()
    local text = process.check(cli.run { "inspect", (till.composite()), "--native", "--method", "*::Total" }).stdout
    assert.matches("^Shop.Till::Total%(int%)\n  native 0x%x+: %d+ bytes\n    block IL_0000 +%d+\n", text)
    assert.matches("\n  inlined Stock.Prices::Tax%(int%)\n", text)
  end)
end)

it("runs the examples of docs/mcmaps.md", function()
  local folder = files.copy(files.dirname(image), files.temp_folder())
  assert.is_true(manual.run("docs/mcmaps.md", folder) >= 7)
  -- Addresses depend on the compilers, and paths on where they ran.
  local function portable(text)
    return (text:gsub("0x%x+ ", ""):gsub(" at /[^\n]*/", " at "))
  end
  local printed = symbolize(("%x %x"):format(address_of("Total", 11), address_of("Report", "prolog"))).stdout
  assert.equal(portable(manual.example("docs/mcmaps.md", "0x")), portable(printed))
end)
