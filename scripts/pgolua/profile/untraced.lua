-- Corrects a recording by a second run, with no tracing. Enabling the runtime's events also enables the managed
-- EventSource of the same name, which builds its manifest by reflection; and a trace ends before the exit handlers run.
-- A perf map has neither fault, but has only names. So both runs write one, and addresses tie the first to its trace.
local Recording = require "pgolua.profile.recording"
local core = require "pgolua.core"
local perf_map = require "pgolua.profile.perf_map"
local traces = require "pgolua.trace"

local untraced = {}

local CORELIB = "System.Private.CoreLib"

---@param maps table<integer, string>
---@return table<string, boolean> names
---@return integer processes
local function names_in(maps)
  local names, processes = {}, 0
  for _, path in pairs(maps) do
    processes = processes + 1
    for _, name in perf_map.methods(path) do
      names[name] = true
    end
  end
  return names, processes
end

---@param processes pgolua.TracedProcess[]
---@param maps table<integer, string> theirs
---@param ran table<string, boolean> the names in the second run
---@return table<string, boolean> tracing_only the keys of the runtime's start-up that the second run lacks
---@return table<string, boolean> unseen the names in the second run that no entry has
local function compare(processes, maps, ran)
  local tracing_only, unseen = {}, {}
  for name in pairs(ran) do
    unseen[name] = true
  end
  for _, process in ipairs(processes) do
    -- Tracing is set up before any other assembly runs. After that, runs differ by chance, and both are wanted.
    local is_starting = true
    for address, name in perf_map.methods(maps[process.id]) do
      local entry = process.entries[address]
      if entry then
        unseen[name], is_starting = nil, is_starting and entry.assembly == CORELIB
        -- Instantiations that are listed under their definition share an entry, which any of them keeps.
        tracing_only[entry.key] = tracing_only[entry.key] ~= false and is_starting and not ran[name]
      end
    end
  end
  return tracing_only, unseen
end

---Adds the methods that are among a process's assemblies, and takes them out of `names`.
---@param profile pgolua.Profile
---@param names table<string, boolean>
---@param process pgolua.TracedProcess
---@param options pgolua.RecordOptions
local function add_by_name(profile, names, process, options)
  local program <close> = core.program(options.jobs)
  -- Its warnings were given when it was first read.
  traces.open(program, process.path, { warn = function() end })
  for name in pairs(names) do
    for _, method in ipairs(perf_map.resolve(program, name)) do
      profile:add(method).mask, names[name] = profile:scenario(options.scenario), nil
    end
  end
end

---Runs the program again. Removes from the profile what only tracing ran, and adds what no trace saw.
---@param profile pgolua.Profile all of `processes`, merged
---@param processes pgolua.TracedProcess[] those of the first run, with their entries
---@param maps table<integer, string> their perf maps
---@param program string[]
---@param options pgolua.RecordOptions
---@return string? problem why the profile was left as it is
---@return string? failure how the program failed, if it did
function untraced.correct(profile, processes, maps, program, options)
  for _, process in ipairs(processes) do
    if not maps[process.id] then
      return "the runtime wrote no perf map"
    end
  end
  local recording <close> = Recording.new()
  local failure = recording:run(program, { mode = "untraced", to_stderr = options.to_stderr })
  if failure then
    return "the second run failed", failure
  end
  core.progress "comparing the runs"
  local ran, started = names_in(recording:perf_maps())
  if started < #processes then
    return "the second run started fewer .NET processes"
  end

  local tracing_only, unseen = compare(processes, maps, ran)
  for entry in profile:entries() do
    if tracing_only[entry.key] then
      profile:remove(entry)
    end
  end
  for _, process in ipairs(processes) do
    if next(unseen) then
      add_by_name(profile, unseen, process, options)
    end
  end
end

return untraced
