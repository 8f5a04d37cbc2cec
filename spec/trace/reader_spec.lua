local core = require "pgolua.core"
local files = require "support.files"
local nettrace = require "support.nettrace"
local pgo = require "pgolua"
local traced = require "support.traced"

local FLIPS = tonumber(os.getenv "FLIPS") or 120
local HEADER_SIZE = 102

local function count_events(trace)
  local total = 0
  for _, type in ipairs(trace:event_counts()) do
    total = total + type.count
  end
  return total
end

describe("A trace", function()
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

  local function refusal(contents)
    local opened, problem = pcall(open, contents)
    assert.is_false(opened)
    assert.equal(scratch .. ": ", problem:sub(1, #scratch + 2))
    return problem:sub(#scratch + 3)
  end

  local function made()
    local trace = nettrace.new():runtime(8):module(1, "/app/a.dll")
    trace:body({ id = 7, address = 0x1000, token = 0x06000001, name = "A::B" }):il_map(7, { { 0, 0 } })
    return trace:samples { 0x1001 }
  end

  it("tells of its process, runtime, modules and events", function()
    local trace = open(made():contents())
    assert.same({ 42, 8, false, 0 }, { trace.process, trace.runtime, trace.cut, trace.lost_events })
    assert.same({ { path = "/app/a.dll", dynamic = false, reused = false } }, trace:modules())
    assert.same(
      { provider = "Microsoft-Windows-DotNETRuntime", id = 152, version = 2, count = 1 },
      trace:event_counts()[2]
    )
    assert.equal("trace " .. scratch, tostring(trace))
  end)

  it("is read in versions 4 to 6, and refused by number in others", function()
    assert.is_false(open(nettrace.new({ version = 5 }):contents()).cut)
    assert.matches("^nettrace version 3 is not supported", refusal(nettrace.new({ version = 3 }):contents()))
    assert.matches("^nettrace version 7 is not supported", refusal("Nettrace" .. string.pack("<I4I4I4", 0, 7, 0)))
    assert.matches("not a trace", refusal "MZ and so on")
  end)

  it("names the place and cause of damage", function()
    assert.equal("offset 0x66: the trace is damaged: no object starts here", refusal(nettrace.new().bytes .. "\9"))
    assert.matches(
      "event 143 of Microsoft%-Windows%-DotNETRuntime is malformed",
      refusal(nettrace.new():event("runtime", 143, "short"):contents())
    )
    local huge = nettrace.new():block("EventBlock", "1234"):contents():gsub("\6\4\0\0\0", "\6\0\0\0\127")
    assert.matches("larger than the limit of 64 MiB", refusal(huge))
  end)

  it("counts the events that the runtime lost", function()
    local trace = made():event("runtime", 1, "", { lost = 3 }):event("runtime", 1, "", { thread = 2, lost = 1 })
    trace:block("SPBlock", string.pack("<I8I4I8I4", 0, 1, 2, 12))
    assert.equal(3 + 1 + 10, open(trace:contents()).lost_events)
  end)

  it("gives, cut at any byte, the events before the cut", function()
    local whole, events = made():contents(), 0
    for size = 0, #whole - 1 do
      if size < HEADER_SIZE then
        assert.matches(size < 8 and "not a trace" or "ends inside its header", refusal(whole:sub(1, size)))
      else
        local trace <close> = open(whole:sub(1, size))
        assert(trace.cut and count_events(trace) >= events, size)
        events = count_events(trace)
      end
    end
    assert.equal(5, events)
  end)

  it("with any one byte damaged is used or refused with its name", function()
    local module = program:open(program:add(traced.application(), "traced"))
    local trace = made():type(50, 0x02000002, { 50 }):details(7, 50, 0x06000001)
    trace
      :rich_map(7, { { 7, -1, 0, 0 }, { 7, 1, 0, 0 } }, { { 0, 1, 4 } })
      :counts(7, 0, true, "\12\x81\x86\2\x80\x64\4\xBE\x7B")
    local whole, used = trace:contents(), 0
    local function use(contents)
      local opened <close> = open(contents)
      local _ = #opened:modules() > 0 and opened:use(1, module)
      opened:profile():close()
      local code <close> = opened:code()
      for number = 1, code.count do
        code:map(number)
      end
    end
    use(whole)
    for at = 1, #whole do
      local ok, problem =
        pcall(use, whole:sub(1, at - 1) .. string.char(whole:byte(at) ~ 0xFF >> at % 8) .. whole:sub(at + 1))
      assert(ok or problem:find(scratch, 1, true) == 1, problem)
      used = used + (ok and 1 or 0)
    end
    assert.is_true(used > 0 and used < #whole)
  end)

  it("refuses wrong, foreign and closed handles", function()
    local trace, other = open(made():contents()), pgo.open(traced.application())
    assert.error_matches(function()
      trace:use(2, other)
    end, "no such module")
    assert.has_error(function()
      trace:use(1, other)
    end)
    local code = trace:code()
    trace:close()
    assert.equal("A::B()", code:body(1).method.name)
    assert.error_matches(function()
      trace:profile()
    end, "closed trace")
  end)

  for _, mode in ipairs { { "--counts", "work" }, { "--samples", "spin", 20 } } do
    it(("from %s, cut or damaged anywhere, is used or refused with its name"):format(mode[1]), function()
      local path = traced.trace(traced.application(), mode[1], { table.unpack(mode, 2) })
      local whole, modules, used = files.read(path), {}, 0
      for number, module in ipairs(open(whole):modules()) do
        modules[number] = not module.dynamic
          and program:open(program:add(module.path, module.path:match "([^/]*)%.dll"))
      end
      local function use(contents)
        local trace <close> = open(contents)
        for number = 1, #trace:modules() do
          local _ = modules[number] and trace:use(number, modules[number])
        end
        trace:profile():close()
        local code <close> = trace:code()
        code:sizes()
      end
      math.randomseed(4)
      for round = 1, FLIPS // 4 do
        local damaged = whole
        -- Most bytes are names, in which nothing can go wrong.
        for _ = 1, round % 5 == 0 and 0 or 8 do
          local at = math.random(HEADER_SIZE, #whole)
          damaged = damaged:sub(1, at - 1) .. string.char(math.random(0, 255)) .. damaged:sub(at + 1)
        end
        local ok, problem = pcall(use, damaged == whole and whole:sub(1, math.random(HEADER_SIZE, #whole)) or damaged)
        assert(ok or damaged ~= whole and problem:find(scratch, 1, true) == 1, problem)
        used = used + (ok and 1 or 0)
      end
      assert.is_true(used > FLIPS // 20)
    end)
  end
end)
