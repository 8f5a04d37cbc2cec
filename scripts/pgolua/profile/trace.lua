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

---@param path string
---@param options? pgolua.TraceOptions
---@return pgolua.Profile profile
---@return pgolua.TraceTally tally
---@return integer started when the process began, in ticks of its machine's clock
function trace_profile.open(path, options)
  options = options or {}
  local program <close> = core.program(options.jobs)
  local trace = traces.open(program, path, options)
  local profile, tally = trace:profile()
  warn_of_gaps(tally, traces.warner(path, options))
  return profile, tally, trace.started
end

return trace_profile
