-- Opens a .nettrace file together with the assemblies that its process loaded.
local core = require "pgolua.core"
local paths = require "pgolua.internal.files.paths"
local references = require "pgolua.internal.dotnet.references"

local traces = {}

---@class pgolua.TraceOptions
---@field references? string[] folders or files in which to look for the assemblies, before their traced paths
---@field warn? fun(message: string) by default, warnings go to stderr
---@field jobs? integer

local MAGIC, MOST_NAMES_SHOWN = "Nettrace", 5

---Whether a file starts as a trace does.
---@param path string
---@return boolean
function traces.is_trace(path)
  local file <close> = paths.is_file(path) and io.open(path, "rb") or nil
  return file ~= nil and file:read(#MAGIC) == MAGIC
end

---Warns about a trace, in the way that the options ask for.
---@param path string
---@param options pgolua.TraceOptions
---@return fun(format: string, ...: any)
function traces.warner(path, options)
  local warn = options.warn or require("pgolua.internal.text.messages").warn
  return function(format, ...)
    warn(path .. ": " .. format:format(...))
  end
end

---@param names string[]
local function some_of(names)
  local more = #names - MOST_NAMES_SHOWN
  return table.concat(names, ", ", 1, math.min(#names, MOST_NAMES_SHOWN))
    .. (more > 0 and (" and %d more"):format(more) or "")
end

---The trace may come from Windows. An assembly that was loaded from memory has a bare name.
---@param traced_path string
local function file_name_of(traced_path)
  local name = traced_path:match "^.*[/\\](.*)" or traced_path
  return references.name_of(name) and name or name .. ".dll"
end

---@param traced_path string
---@param locations string[]
---@return string[]
local function candidates_for(traced_path, locations)
  local name, found = file_name_of(traced_path), {}
  for _, location in ipairs(locations) do
    local path = paths.name(location) == name and paths.is_file(location) and location or paths.join(location, name)
    found[#found + 1] = paths.is_file(path) and path or nil
  end
  found[#found + 1] = paths.is_absolute(traced_path) and paths.is_file(traced_path) and traced_path or nil
  return found
end

---Of several files, the build that ran, or else the first.
---@param trace pgolua.Trace
---@param number integer
---@param candidates string[]
---@return string?
local function choose(trace, number, candidates)
  for _, path in ipairs(#candidates > 1 and candidates or {}) do
    local module = trace.program:open(trace.program:add(path))
    if module and trace:use(number, module) then
      return path
    end
  end
  return candidates[1]
end

---Lists a file for each module that has one, and then the assemblies beside them, through which references resolve.
---@param trace pgolua.Trace
---@param locations string[]
---@return table<integer, integer> files the program's number for each module's
local function add_files(trace, locations)
  local files, folders, listed = {}, { table.unpack(locations) }, {}
  for number, traced in ipairs(trace:modules()) do
    local path = not traced.dynamic and choose(trace, number, candidates_for(traced.path, locations))
    if path then
      listed[path] = listed[path] or trace.program:add(path, paths.stem(path), true)
      files[number], folders[#folders + 1] = listed[path], paths.folder(path)
    end
  end
  references.add(trace.program, folders, {})
  trace.program:open_shipping()
  return files
end

---@param trace pgolua.Trace
---@param locations string[]
---@param warn fun(format: string, ...: any)
local function open_modules(trace, locations, warn)
  local program, files = trace.program, add_files(trace, locations)
  local missing, different, unloaded = {}, {}, {}
  for number, traced in ipairs(trace:modules()) do
    local name = file_name_of(traced.path)
    if traced.reused then
      unloaded[#unloaded + 1] = name
    elseif not traced.dynamic then
      local module = files[number] and program:open(files[number]) or program:find_module(paths.stem(name))
      if not module then
        missing[#missing + 1] = name
      elseif not trace:use(number, module) then
        different[#different + 1] = module.path
      end
    end
  end
  if #missing > 0 then
    warn("cannot find or read %s; name the folder with --reference", some_of(missing))
  end
  if #different > 0 then
    warn(
      "not the build that ran, by its PDB id: %s; methods are matched by name, and counts and lines are left out",
      some_of(different)
    )
  end
  if #unloaded > 0 then
    warn("%s was unloaded and another assembly took its id; the methods of both are kept by name", some_of(unloaded))
  end
end

---Reads a trace in a program, and opens its assemblies there.
---@param program pgolua.Program
---@param path string
---@param options pgolua.TraceOptions
---@return pgolua.Trace
function traces.open(program, path, options)
  local trace, warn = core.trace(program, path), traces.warner(path, options)
  if trace.cut then
    warn(
      "the trace is cut off, as when a process crashes or is killed; "
        .. "counts and the addresses of precompiled code, which are written at exit, may be missing"
    )
  end
  if trace.lost_events > 0 then
    warn(
      "the runtime lost %d events; raise DOTNET_EventPipeCircularMB, or dotnet-trace's --buffersize",
      trace.lost_events
    )
  end
  if trace.other_processes > 0 then
    warn(
      "the trace holds %d .NET processes, and only the busiest is read, %d; dotnet-trace's --process-id records one",
      trace.other_processes + 1,
      trace.process
    )
  end
  open_modules(trace, options.references or {}, warn)
  return trace
end

---The code of a trace that is open already.
---@param trace pgolua.Trace
---@param options pgolua.TraceOptions
---@return pgolua.Code
function traces.code_of(trace, options)
  local code, replaced = trace:code()
  if replaced > 0 then
    local warn = traces.warner(trace.path, options)
    local count = replaced == 1 and "1 body was" or replaced .. " bodies were"
    warn("%s freed and written over; an address there gives the later code", count)
  end
  return code
end

---The code that a traced process ran, at its absolute addresses.
---@param program pgolua.Program
---@param path string
---@param options pgolua.TraceOptions
---@return pgolua.Code
function traces.code(program, path, options)
  local trace <close> = traces.open(program, path, options)
  return traces.code_of(trace, options)
end

return traces
