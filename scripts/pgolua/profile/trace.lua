-- A .nettrace file as a profile.
local core = require "pgolua.core"
local traces = require "pgolua.trace"

local trace_profile = {}

---@param tally pgolua.TraceTally
---@param warn fun(format: string, ...: any)
local function warn_of_gaps(tally, warn)
  if tally.methods + tally.nameless == 0 then
    warn "the trace names no method; record it with the runtime's loader and JIT events, or with its rundown"
  end
  if tally.labelled + tally.nameless > 0 then
    local unresolved = tally.labelled + tally.nameless
    warn("%d methods do not resolve, of which %d are kept by name", unresolved, tally.labelled)
  end
  if tally.generalized > 0 then
    warn(
      "%d generic instantiations are listed under their definitions, as the trace does not give their type arguments",
      tally.generalized
    )
  end
end

---@class pgolua.TracedProcess
---@field path string of its trace
---@field id integer
---@field started integer in ticks of its machine's clock
---@field profile pgolua.Profile
---@field tally pgolua.TraceTally
---@field entries table<integer, pgolua.Entry> by address; empty unless they were asked for

---@param path string
---@param options pgolua.TraceOptions
---@param with_entries? boolean
---@return pgolua.TracedProcess
function trace_profile.read(path, options, with_entries)
  local program <close> = core.program(options.jobs)
  local trace = traces.open(program, path, options)
  local profile, tally = trace:profile()
  warn_of_gaps(tally, traces.warner(path, options))
  return {
    path = path,
    id = trace.process,
    started = trace.started,
    profile = profile,
    tally = tally,
    entries = with_entries and trace:entries(profile) or {},
  }
end

---@param path string
---@param options? pgolua.TraceOptions
---@return pgolua.Profile profile
---@return pgolua.TraceTally tally
function trace_profile.open(path, options)
  local process = trace_profile.read(path, options or {})
  return process.profile, process.tally
end

return trace_profile
