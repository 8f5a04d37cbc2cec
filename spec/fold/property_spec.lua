-- Random methods behave the same before and after folding. $SEEDS (such as "1-200") tries other programs.
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local process = require "support.process"
local tools = require "support.tools"

local CASES, RUNS_PER_CASE = 500, 4
local first_seed, last_seed = (os.getenv "SEEDS" or "1-3"):match "^(%d+)%-?(%d*)$"

local function generate(seed)
  local assembly = files.temp_folder() .. "/app.dll"
  process.check(tools.run { "generate", seed, CASES, assembly })
  dotnet.write_runtimeconfig(assembly)
  return assembly
end

local function trace_of(assembly)
  local runs = {}
  -- The JIT's optimizer crashes on a few of these methods before any folding.
  for line in dotnet.run(assembly, {}, { env = { DOTNET_JITMinOpts = "1" } }):gmatch "[^\n]+" do
    runs[#runs + 1] = line
  end
  assert.equal(CASES * RUNS_PER_CASE, #runs)
  return runs
end

-- Read from the PDB, since the runtime's own stack traces are only roughly right for such code.
local function assert_lines_are_right(assembly)
  local description, checked = process.check(tools.run { "describe", assembly }).stdout, 0
  for name, facts in description:gmatch "\nmethod (Case%d+)(.-)scope @" do
    for call, wanted in facts:gmatch "@(%d+) ldc.i4 (%d+)\n  @%d+ call Trace::Line" do
      local found
      for start, line in facts:gmatch "line @(%d+) /random.il:(%d+)" do
        found = tonumber(start) <= tonumber(call) and line or found
      end
      assert.equal(wanted, found, ("the line of instruction %s in %s"):format(call, name))
      checked = checked + 1
    end
  end
  assert.is_true(checked > CASES / 10)
end

describe("Folding random methods", function()
  for seed = tonumber(first_seed), tonumber(last_seed) or tonumber(first_seed) do
    it(("changes no result, effect, exception or line number (seed %d)"):format(seed), function()
      local input = generate(seed)
      local output = cli.fold(input)
      tools.verify { input, output }
      local before, after = trace_of(input), trace_of(output)
      for index, run in ipairs(before) do
        assert.not_matches("InvalidProgram", run)
        assert.equal(run, after[index])
      end
      assert_lines_are_right(output)
      assert.is_true(tools.summary(output).blocks < 0.75 * tools.summary(input).blocks, "too little was folded")
    end)
  end
end)
