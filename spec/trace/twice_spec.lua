local cli = require "support.cli"
local core = require "pgolua.core"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local pgo = require "pgolua"
local process = require "support.process"
local self_contained = require "support.self_contained"
local traced = require "support.traced"

local MANIFEST = "System.Diagnostics.Tracing.ManifestBuilder::"

local function application(major)
  local built = csharp.compile { sources = { "spec/fixtures/trace/Twice.cs" }, framework = self_contained.framework(8) }
  return major == 8 and self_contained.copy(built, nil, 8) or built
end

local function record(program, argument)
  local result = traced.record(program, "--twice", argument)
  assert.same({}, files.list(result.folder, "pgolua"))
  return pgo.profile.open(result.folder .. "/run.mibc"), result
end

local function has(profile, start)
  for entry in profile:entries() do
    if entry.name:sub(1, #start) == start then
      return true
    end
  end
  return false
end

---The JIT's own list of what it compiles in an untraced run, as TYPE:METHOD with no arguments of either kind.
local function compiled_untraced(program)
  local folder, names = files.temp_folder(), {}
  local env = { DOTNET_ReadyToRun = "0", DOTNET_JITMinOpts = "1", DOTNET_JitDisasmSummary = "1" }
  env.DOTNET_JitStdOutFile = folder .. "/jit.txt"
  process.output({ "dotnet", program, "plain" }, { cwd = folder, env = env })
  for name in files.read(env.DOTNET_JitStdOutFile):gmatch "JIT compiled ([^(\n]+)%(" do
    names[#names + 1] = name:gsub("%b[]", "")
  end
  return names
end

for _, major in ipairs { 8, 10 } do
  describe(("Recording twice on .NET %d%s"):format(major, major == 8 and " #unsanitized" or ""), function()
    local program, profile
    setup(function()
      program = application(major)
      local result
      profile, result = record(program, "plain")
      assert.same({ 0, "", "xx" }, { result.code, result.stderr, files.read(result.folder .. "/ran") })
    end)

    it("leaves out what only tracing ran, and keeps what the program ran after it", function()
      assert.is_false(has(profile, MANIFEST))
      assert.truthy(profile:find "System.Type::GetMethods()")
      assert.truthy(profile:find "System.RuntimeType::GetMethods(System.Reflection.BindingFlags)")
      assert.is_true(has(profile, "System.Diagnostics.Tracing.RuntimeEventSource::.ctor"))
    end)

    it("keeps order and exact instantiations", function()
      local mix = profile:find "Box<int>::Mix<long>(!0,!!0)"
      assert.is_true(mix.order > profile:find("Program::Main(string[])").order)
    end)

    it("adds the exit handlers, which run after a trace has ended", function()
      assert.equal(1, profile:find("Program/Farewell::Handle(object,System.EventArgs)").mask)
      assert.truthy(profile:find "System.AppContext::OnProcessExit()")
    end)

    it("has what the program ran in either run", function()
      assert.truthy(profile:find "Program::OnlyFirst()" and profile:find "System.Version::get_Minor()")
      assert.is_true(has(profile, "Program::OnlySecond(System.ValueTuple"))
      assert.is_nil(profile:find "Program::OnlySecond(int)")
    end)

    it("lists what the JIT compiles in an untraced run, and little else #unsanitized", function()
      local modules <close> = core.program()
      local framework = major == 8 and files.dirname(program) or dotnet.framework
      for _, path in ipairs { program, table.unpack(files.list(framework, "^System.*%.dll$")) } do
        modules:add(path, files.basename(path):sub(1, -5), true)
      end
      modules:open_shipping()
      local listed, missing, compiled = {}, {}, compiled_untraced(program)
      for _, method in pairs(profile:locate(modules)) do
        listed[method.declaring_type.full_name:gsub("/", "+") .. ":" .. method.name] = true
      end
      for _, name in ipairs(compiled) do
        missing[#missing + 1] = not listed[name] and name or nil
      end
      -- A few paths depend on addresses and on the clock, and so differ from one run to the next.
      assert.is_true(#missing <= 10, table.concat(missing, ", "))
      assert.is_true(#compiled > 400 and #profile < #compiled * 1.15, #profile .. " for " .. #compiled)
    end)
  end)
end

describe("Recording twice #unsanitized", function()
  it("keeps what any process ran", function()
    local profile, result = record(application(), "parent")
    assert.same({ 0, "" }, { result.code, result.stderr })
    assert.truthy(profile:find "Program::InChild()" and profile:find "System.Type::GetProperties()")
    assert.is_false(has(profile, MANIFEST))
  end)

  for _, case in ipairs {
    { "fail-first", "the first run failed", code = 1, runs = "x" },
    { "fail-second", "the second run failed", code = 1, runs = "xx" },
    { "parent-once", "the second run started fewer .NET processes", code = 0, runs = "xx" },
  } do
    it("removes nothing, and warns, when " .. case[2], function()
      local profile, result = record(application(), case[1])
      assert.same({ case.code, case.runs }, { result.code, files.read(result.folder .. "/ran") })
      assert.matches("run.mibc still has the methods that tracing ran, since " .. case[2], result.stderr, 1, true)
      assert.is_true(has(profile, MANIFEST))
    end)
  end

  it("removes nothing, and warns, when the command turns perf maps off", function()
    local folder = files.temp_folder()
    local command = { "env", "DOTNET_PerfMapEnabled=0", "dotnet", application(), "plain" }
    local flags = { "--scenario", "run", "--twice" }
    local result = cli.run({ "profile", "record", flags, "--", command }, { cwd = folder })
    assert.matches("since the runtime wrote no perf map", result.stderr)
    assert.is_true(has(pgo.profile.open(folder .. "/run.mibc"), MANIFEST))
  end)
end)
