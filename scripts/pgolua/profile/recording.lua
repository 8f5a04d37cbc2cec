-- Runs a program with the runtime's tracing on. Every .NET process that it starts writes a trace to a private folder,
-- which closing the recording removes. For "twice" it also writes a perf map there, and for "untraced" only that.
local Scratch = require "pgolua.internal.files.scratch"
local core = require "pgolua.core"
local paths = require "pgolua.internal.files.paths"

local RUNTIME = "Microsoft-Windows-DotNETRuntime"
local VERBOSE = 5

-- The runtime's keywords (dotnet/runtime, ClrEtwAll.man).
local LOADER, JIT, IL_MAPS, TYPES, TYPE_NAMES = 0x8, 0x10, 0x20000, 0x80000, 0x1000000
local ENTRY_POINTS, METHOD_DETAILS, COUNTS = 0x2000000000, 0x4000000000, 0x10000000000
local METHODS = LOADER | JIT | TYPES | TYPE_NAMES | ENTRY_POINTS | METHOD_DETAILS
local PRIVATE_RICH_MAPS = 0x40000

-- A method that was inlined raises no event. Tiering alone would not prevent that, since dynamic methods and those
-- marked AggressiveOptimization are optimized from the start.
local UNOPTIMIZED = { "ReadyToRun=0", "JITMinOpts=1" }
-- JITMinOpts would also turn off the counters, which belong to the first tier. .NET 8 ignores JitNoInline.
local FIRST_TIER = { "ReadyToRun=0", "JitNoInline=1", "TieredCompilation=1", "TC_QuickJit=1", "TC_QuickJitForLoops=1" }

---@alias pgolua.RecordingMode "methods"|"twice"|"counts"|"samples"

---@class pgolua.RunSetup
---@field keywords? integer of the runtime's provider; without them there is no trace
---@field provider? string another one
---@field perf_map? boolean
---@field settings string[]

---@type table<pgolua.RecordingMode|"untraced", pgolua.RunSetup>
local MODES = {
  methods = { keywords = METHODS, settings = UNOPTIMIZED },
  twice = { keywords = METHODS, perf_map = true, settings = UNOPTIMIZED },
  untraced = { perf_map = true, settings = UNOPTIMIZED },
  samples = { keywords = METHODS, provider = "Microsoft-DotNETCore-SampleProfiler", settings = {} },
  counts = {
    keywords = METHODS | COUNTS,
    settings = {
      -- Every method is instrumented from its first call, and stays so.
      "TieredPGO=1",
      "TieredPGO_InstrumentOnlyHotCode=0",
      "TC_CallCounting=0",
      "TC_OnStackReplacement=0",
      -- Every block has an exact counter.
      "JitEdgeProfiling=0",
      "JitMinimalJitProfiling=0",
      "JitCollect64BitCounts=1",
      "JitScalableProfiling=0",
      "JitInterlockedProfiling=1",
      table.unpack(FIRST_TIER),
    },
  },
}

---@class pgolua.Recording
---@field private scratch pgolua.Scratch
local Recording = {}
Recording.__index = Recording

---@param chosen pgolua.RunSetup
---@param folder string
---@param with_maps? boolean
---@return string[]
local function trace_settings(chosen, folder, with_maps)
  local providers = {}
  local function enable(provider, keywords)
    providers[#providers + 1] = provider and ("%s:0x%X:%d"):format(provider, keywords, VERBOSE) or nil
  end
  enable(RUNTIME, chosen.keywords | (with_maps and IL_MAPS or 0))
  enable(with_maps and RUNTIME .. "Private", PRIVATE_RICH_MAPS)
  enable(chosen.provider, 0)
  return {
    "EnableEventPipe=1",
    "EventPipeOutputPath=" .. folder .. "/{pid}.nettrace",
    "EventPipeOutputStreaming=1",
    "EventPipeRundown=1",
    "EventPipeConfig=" .. table.concat(providers, ","),
    "RichDebugInfo=" .. (with_maps and 1 or 0),
  }
end

---The variables that make the runtime write what a mode needs, each as NAME=VALUE.
---@param mode pgolua.RecordingMode|"untraced"
---@param folder string
---@param with_maps? boolean also what is needed to symbolize addresses
---@return string[]
function Recording.variables(mode, folder, with_maps)
  local chosen, variables = MODES[mode] or error(("there is no recording mode '%s'"):format(mode), 0), {}
  local tracing = chosen.keywords and trace_settings(chosen, folder, with_maps) or { "EnableEventPipe=0" }
  -- 3 asks for the map without a jitdump.
  local perf_map = { "PerfMapEnabled=3", "PerfMapShowOptimizationTiers=0", "PerfMapJitDumpPath=" .. folder }
  for _, settings in ipairs { tracing, chosen.settings, chosen.perf_map and perf_map or {} } do
    for _, setting in ipairs(settings) do
      variables[#variables + 1] = "DOTNET_" .. setting
    end
  end
  return variables
end

---@param parent? string the folder in which to make the private one
---@return pgolua.Recording
function Recording.new(parent)
  return setmetatable({ scratch = Scratch.new(parent) }, Recording)
end

---Runs a command to its end. It is an error if it cannot be started.
---@param command string[]
---@param options {mode: pgolua.RecordingMode|"untraced", with_maps?: boolean, to_stderr?: boolean}
---@return string? failure how it failed, if it did
function Recording:run(command, options)
  local variables = Recording.variables(options.mode, self.scratch.path, options.with_maps)
  core.progress(nil)
  local how, code = core.spawn(command, variables, options.to_stderr)
  if not how then
    error(("%s: cannot run it: %s"):format(command[1], code), 0)
  end
  return how == "signal" and "was ended by signal " .. code or code ~= 0 and "exited with " .. code or nil
end

---The paths of the traces, each named after its process's id.
---@return string[]
function Recording:traces()
  local found = {}
  for _, name in ipairs(paths.list(self.scratch.path)) do
    found[#found + 1] = name:find "%.nettrace$" and paths.join(self.scratch.path, name) or nil
  end
  return found
end

---The paths of the perf maps, by their processes' ids.
---@return table<integer, string>
function Recording:perf_maps()
  local found = {}
  for _, name in ipairs(paths.list(self.scratch.path)) do
    local id = tonumber(name:match "^perf%-(%d+)%.map$")
    if id then
      found[id] = paths.join(self.scratch.path, name)
    end
  end
  return found
end

function Recording:__close()
  self.scratch:close()
end

return Recording
