-- Version 6 of the format. `dotnet-trace collect-linux` needs root and a kernel with user events, so the traces are
-- written by hand: TraceEvent reads them too, and the names in them are those of a real run's perf map.
local blocks = require "support.nettrace_blocks"
local cli = require "support.cli"
local core = require "pgolua.core"
local csharp = require "support.csharp"
local files = require "support.files"
local nuget = require "support.nuget"
local pgo = require "pgolua"
local process = require "support.process"
local traced = require "support.traced"

local function profile_of(trace)
  return traced.profile(trace:save())
end

local function machine(options)
  local trace = blocks.new(options):runtime(11):module(1, "/app/a.dll")
  trace:body { id = 7, address = 0x1000, token = 0x06000001, name = "A::B" }
  trace:mapping("/usr/lib/libc.so"):symbol(0x5000, 64, "memmove"):samples({ 0x5001, 0x1010 }, { times = 300 })
  trace.process = 43
  trace:body { id = 7, address = 0x1000, token = 0x06000002, name = "Other::Program" }
  for _, id in ipairs { 0, 44 } do
    trace.process = id
    for _ = 1, 7 do
      trace:samples { 0x1001 }
    end
  end
  trace.process = 42
  return trace:event("runtime", 1000, "", { lost = 3 })
end

describe("A trace of a Linux machine", function()
  local program, scratch
  before_each(function()
    program, scratch = pgo.program(), files.temp_folder() .. "/x.nettrace"
  end)
  after_each(function()
    program:close()
  end)

  local function open(contents)
    return core.trace(program, files.write(scratch, contents))
  end

  local function listing_of(trace)
    local lines, code = {}, trace:code()
    for number = 1, code.count do
      local body = code:body(number)
      lines[#lines + 1] = ("body %X %d %s"):format(body.address, body.size, (body.method.name:gsub("%(%)$", "")))
    end
    for stack in trace:stacks() do
      lines[#lines + 1] = "samples " .. stack.samples
    end
    return lines
  end

  for form, options in pairs { compressed = {}, plain = { plain = true } } do
    it(("with %s rows is read as TraceEvent reads its busiest .NET process"):format(form), function()
      local trace = open(machine(options):contents())
      assert.same({ 42, 1, 11, false }, { trace.process, trace.other_processes, trace.runtime, trace.cut })
      local libraries = files.list(nuget.download("Microsoft.Diagnostics.Tracing.TraceEvent", "4.0.2") .. "/lib")[1]
      local reader = csharp.compile {
        name = "listing",
        sources = { "spec/fixtures/trace/Listing.cs" },
        references = files.list(libraries, "^Microsoft.*%.dll$"),
      }
      local output, expected = "\n" .. process.output { "dotnet", reader, scratch }, {}
      for line in output:gmatch "\n42 ([^\n]*)" do
        expected[#expected + 1] = line
      end
      assert.equal(3, #expected)
      assert.same(expected, listing_of(trace))
      assert.same({ 3, 3 }, { tonumber(output:match "lost (%d+)"), trace.lost_events })
    end)
  end

  it("says which process it reads, when there are more", function()
    assert.matches("holds 2 .NET processes, and only the busiest is read, 42", select(2, profile_of(machine()))[2])
  end)

  it("forgets types and threads when it is told to, and passes over blocks of a later kind", function()
    local trace = blocks.new():runtime(11):block(99, "later"):block(7, blocks.numbers(0, 5))
    assert.equal(4, open(trace:contents()).lost_events)
    trace:block(4, string.pack("<I8I4I4", 0, 2, 0)):runtime(11)
    assert.error_matches(function()
      open(trace:contents())
    end, "an event's type was never defined")
  end)

  it("is used or refused with its name, when it is cut or damaged at any byte", function()
    local trace = blocks.new():module(1, "/app/a.dll"):mapping("/app/b.dll"):samples { 0x1001, 0x2001 }
    local whole = trace:symbol(0x1000, 9, "int32[] [b] A::B(int32)[PreJIT]"):contents()
    local header_size, refused = #blocks.new().bytes, 0
    local function use(contents)
      local opened <close> = open(contents)
      opened:profile():close()
      listing_of(opened)
      return opened.cut
    end
    for at = 1, #whole do
      local ok, outcome = pcall(use, whole:sub(1, at - 1))
      assert(ok == (at > header_size) and (outcome == true or outcome:find(scratch, 1, true)), at)
      ok, outcome =
        pcall(use, whole:sub(1, at - 1) .. string.char(whole:byte(at) ~ 0xFF >> at % 8) .. whole:sub(at + 1))
      assert(ok or outcome:find(scratch, 1, true) == 1, outcome)
      refused = refused + (ok and 0 or 1)
    end
    assert.is_true(refused > 0 and refused < #whole)
  end)

  describe("that began after its program", function()
    local application, module, symbols
    lazy_setup(function()
      application, symbols = traced.application(), {}
      module = pgo.open(application)
      local folder = files.temp_folder()
      local env = { DOTNET_PerfMapEnabled = "3", DOTNET_PerfMapJitDumpPath = folder }
      process.output({ "dotnet", application, "work" }, { env = env })
      for address, size, name in files.read(files.list(folder, "^perf%-%d+%.map$")[1]):gmatch "(%x+) (%x+) ([^\n]*)" do
        symbols[name:match "%[traced%] Program::(%w+)%(" or ""] = { tonumber(address, 16), tonumber(size, 16), name }
      end
    end)

    local function late()
      local trace = blocks.new():mapping(application):symbol(0x5000, 64, "Heap::grow(char [4]) const")
      for _, name in ipairs { "Apple", "Mango", "Zebra" } do
        trace:symbol(table.unpack(symbols[name]))
      end
      trace:samples({ symbols.Apple[1], symbols.Mango[1] + 1 }, { times = 5 })
      return trace:samples({ 0x5001, symbols.Zebra[1] + 1 }, { times = 2 })
    end

    it("finds its methods by the names of their symbols", function()
      local profile, warnings, tally = profile_of(late())
      assert.same({ {}, 3, 5, 2 }, { warnings, #profile, tally.samples, tally.unknown_samples })
      assert.equal(5, profile:find(module:methods "Program::Apple"()).weight)
      assert.equal(5, profile:find(module:methods "Program::Mango"()).callees[1].weight)
    end)

    it("learns from a symbol which assembly the runtime's events mean", function()
      local zebra = module:methods "Program::Zebra"()
      local nameless = string.pack("<I8I8I8I4I4I4I2", 7, 99, symbols.Zebra[1], symbols.Zebra[2], zebra.token, 8, 0)
      local profile, warnings = profile_of(late():event("runtime", 141, nameless))
      assert.same({ {}, 3, 1 }, { warnings, #profile, profile:find(zebra).order })
    end)

    it("shows native frames in its stacks", function()
      local folded = process.check(cli.run { "symbolize", late():save(), "--folded" }).stdout
      assert.matches("Zebra[^;\n]*;Heap::grow%(char %[4%]%) const 2\n", folded)
      assert.matches("Mango[^;\n]*;[^;\n]*Apple[^;\n]* 5\n", folded)
    end)
  end)
end)
