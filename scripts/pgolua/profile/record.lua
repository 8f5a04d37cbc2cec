-- Runs a program, and saves one profile of all the .NET processes that it started.
local Recording = require "pgolua.profile.recording"
local Staging = require "pgolua.internal.files.staging"
local core = require "pgolua.core"
local lfs = require "lfs"
local paths = require "pgolua.internal.files.paths"
local print_warning = require("pgolua.internal.text.messages").warn
local saving = require "pgolua.profile.saving"
local stats = require "pgolua.stats"
local trace_profile = require "pgolua.profile.trace"
local untraced = require "pgolua.profile.untraced"

local record = {}

local REPORT_KEYS = { "output", "scenario", "mode", "processes", "methods", "counted", "samples", "traces", "warnings" }

---The scenario's name, as the start of a file's.
---@param scenario string
local function stem_of(scenario)
  return (scenario:gsub("[/\\:]", "-"))
end

---Moves the traces out of the recording, to NAME-PID.nettrace.
---@param traces string[]
---@param folder string
---@param scenario string
local function keep(traces, folder, scenario)
  for index, path in ipairs(traces) do
    traces[index] = paths.join(folder, stem_of(scenario) .. "-" .. paths.name(path))
    local moved, problem = os.rename(path, traces[index])
    if not moved then
      error(problem, 0)
    end
  end
end

---One process that died too early to write a header does not spoil the others.
---@param traces string[]
---@param options pgolua.TraceOptions
---@param with_entries boolean
---@return pgolua.TracedProcess[] runs in the order of their start
local function read_runs(traces, options, with_entries)
  local runs = {}
  for _, path in ipairs(traces) do
    local read, run = pcall(trace_profile.read, path, options, with_entries)
    if read then
      runs[#runs + 1] = run
    else
      options.warn(tostring(run))
    end
  end
  table.sort(runs, function(left, right)
    return left.started < right.started
  end)
  return runs
end

---A later process's methods are ordered after those of an earlier one.
---@param merged pgolua.Profile
---@param runs pgolua.TracedProcess[]
---@param scenario string
---@return integer samples
local function merge_runs(merged, runs, scenario)
  local earlier, samples = 0, 0
  for _, run in ipairs(runs) do
    for entry in run.profile:entries() do
      entry.order = entry.order and entry.order + earlier
    end
    merged:merge(run.profile, { scenario = scenario })
    earlier, samples = earlier + run.tally.methods, samples + run.tally.samples
  end
  return samples
end

---@param output string
local function check_output(output)
  if saving.format_of(output) ~= "mibc" then
    error(output .. ": a recording is saved as MIBC, so its name must end in .mibc", 0)
  elseif paths.is_folder(output) then
    error(output .. ": a folder is in the way of this output", 0)
  end
  local trial <close> = Staging.new(paths.folder(output), {})
  trial:path_for(paths.name(output))
end

---@param program string[]
---@param options pgolua.RecordOptions
---@return pgolua.Recorded
---@return string? failure
function record.run(program, options)
  local scenario, kept_in, name = options.scenario, options.keep_traces, program[1]
  local output, mode = options.output or stem_of(scenario) .. ".mibc", options.mode or "methods"
  -- A bad name or output is refused now, and not after a long run.
  local merged <close> = core.new_profile()
  merged:scenario(scenario)
  check_output(output)
  if kept_in then
    lfs.mkdir(kept_in)
  end
  local recording <close> = Recording.new(kept_in)

  local failure = recording:run(program, { mode = mode, with_maps = kept_in ~= nil, to_stderr = options.to_stderr })
  stats.phase "run"
  core.progress "reading the traces"
  local traces = recording:traces()
  if kept_in then
    keep(traces, kept_in, scenario)
  end
  local warn = options.warn or print_warning
  -- The assemblies of a single-file application are at none of the paths that its trace gives.
  local bundles = { require("pgolua.internal.dotnet.references").is_bundle(program[1]) and program[1] or nil }
  local runs = read_runs(traces, { warn = warn, jobs = options.jobs, references = bundles }, mode == "twice")
  if #runs == 0 then
    error(
      ("%s %s no trace; did it start a .NET program?"):format(name, failure and failure .. ", and left" or "left"),
      0
    )
  end
  local samples = merge_runs(merged, runs, scenario)
  if mode == "twice" then
    local problem = failure and "the first run failed"
    if not problem then
      problem, failure = untraced.correct(merged, runs, recording:perf_maps(), program, options)
    end
    if problem then
      warn(("%s still has the methods that tracing ran, since %s"):format(output, problem))
    end
  end
  stats.phase "read"
  for _, loss in ipairs(merged:save(output)) do
    warn(("%s loses %s"):format(output, loss))
  end
  stats.phase "save"

  local report = { output = output, scenario = scenario, mode = mode, processes = #runs, samples = samples }
  report.methods, report.counted = #merged, merged.totals.instrumented
  report.traces = kept_in and traces or {}
  return core.json.object(report, REPORT_KEYS), failure
end

return record
