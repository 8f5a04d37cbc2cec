-- Runs the command on a fresh copy of the input, or on a fresh trim. Every run has its folder at the same path, so
-- output that names the folder compares equal, and nothing that one run writes there reaches the next or the input.
local Inputs = require "pgolua.trim.inputs"
local Scratch = require "pgolua.internal.files.scratch"
local comparison = require "pgolua.check.comparison"
local core = require "pgolua.core"
local lfs = require "lfs"
local paths = require "pgolua.internal.files.paths"
local trim = require "pgolua.trim"

local MOST_OUTPUT_MIB = 64
local OWNER_ALL = tonumber("700", 8)

---@class pgolua.Runner
---@field inputs pgolua.Inputs
---@field scratch pgolua.Scratch
---@field runs integer
---@field timeout number
---@field private folder string
---@field private settings pgolua.CheckSettings
local Runner = {}
Runner.__index = Runner

local function ignore() end

---@param settings pgolua.CheckSettings with every default
---@return pgolua.Runner
function Runner.new(settings)
  local scratch, given = Scratch.new(), settings.trim
  local self = { scratch = scratch, settings = settings, runs = 0, timeout = settings.timeout }
  self.folder = paths.join(scratch.path, "app")
  local options = { output = scratch.path, references = given.references, jobs = given.jobs, mode = given.mode }
  self.inputs = Inputs.open(assert(given.inputs), options, ignore)
  return setmetatable(self, Runner)
end

function Runner:__close()
  self.inputs.program:close()
  self.scratch:close()
end

---@private
function Runner:clear()
  if lfs.symlinkattributes(self.folder) then
    local bin <close> = Scratch.new(self.scratch.path)
    local is_moved, problem = os.rename(self.folder, paths.join(bin.path, "app"))
    if not is_moved then
      error(problem, 0)
    end
  end
end

function Runner:lay_nothing()
  self:clear()
  self.scratch:folder "app"
end

---Fills the folder with the input.
---@param switches? {name: string, value: boolean}[] to set in its runtimeconfig
function Runner:lay_input(switches)
  self:lay_nothing()
  for _, folder in ipairs(self.inputs.folders) do
    local path = paths.join(self.folder, folder.target)
    lfs.mkdir(path)
    core.set_mode(path, paths.mode(folder.source) | OWNER_ALL)
  end
  local copies = {}
  for _, file in ipairs(self.inputs.files) do
    local target = paths.join(self.folder, file.target)
    local text = switches and file.config and file.config:with_switches(switches)
    if text then
      paths.write(target, text)
    else
      copies[#copies + 1] = { source = file.source, target = target }
    end
  end
  local program <close> = core.program(self.settings.trim.jobs)
  program:plan():write(copies)
end

---A copy of the settings of the trim, which may be changed.
---@return pgolua.TrimSettings
function Runner:trim_settings()
  local copy = {}
  for name, value in pairs(self.settings.trim) do
    copy[name] = value
  end
  copy.output = self.scratch.path -- were it in the application's folder, it would pass for an input
  return copy
end

---Fills the folder with a trim.
---@param result pgolua.TrimResult
---@return table summary
function Runner:lay_result(result)
  self:clear()
  return result:write(self.folder)
end

---The same, for a trim whose warnings are of no interest.
---@param settings pgolua.TrimSettings from `trim_settings`
---@return table summary
function Runner:lay_trim(settings)
  settings.warn, settings.warnaserror, settings.nowarn = nil, nil, { "all" }
  local result <close> = trim.run(settings)
  return self:lay_result(result)
end

---@private
---@param text string
---@return string text with {} for the folder
function Runner:without_folder(text)
  return (text:gsub(self.folder:gsub("%p", "%%%0"), "{}"))
end

---Runs the command on what the folder holds.
---@param options? {variables?: string[], timeout?: number}
---@return pgolua.Behaviour
function Runner:run(options)
  options = options or {}
  local settings, words = self.settings, {}
  for index, word in ipairs(settings.command) do
    words[index] = word:gsub("{}", { ["{}"] = self.folder })
  end
  self.runs = self.runs + 1
  core.progress(("run %d of the command"):format(self.runs))
  local streams <close> = Scratch.new(self.scratch.path)
  local files = { stdout = paths.join(streams.path, "stdout"), stderr = paths.join(streams.path, "stderr") }
  local timeout, started = options.timeout or self.timeout, core.seconds()
  local how, code = core.capture(words, options.variables or {}, {
    stdin = settings.stdin or paths.NULL,
    stdout = files.stdout,
    stderr = files.stderr,
    seconds = timeout,
    bytes = MOST_OUTPUT_MIB << 20,
  })
  local function read(path)
    return comparison.lines(self:without_folder(how and how ~= "bytes" and paths.read(path) or ""), settings.ignore)
  end
  return {
    seconds = core.seconds() - started,
    has_finished = how == "exit" or how == "signal",
    ending = how == "exit" and "exit code " .. code
      or how == "signal" and "signal " .. code
      or how == "time" and ("a timeout after %g s"):format(timeout)
      or how == "bytes" and ("more than %d MiB of output"):format(MOST_OUTPUT_MIB)
      or "a failure to start: " .. code,
    stdout = read(files.stdout),
    stderr = read(files.stderr),
  }
end

return Runner
