-- Trims a module that a spec declared, as the command would, and holds the result for assertions.
local Scratch = require "pgolua.internal.files.scratch"
local paths = require "pgolua.internal.files.paths"
local pgo = require "pgolua"
local selector = require "pgolua.internal.selector"
local trim = require "pgolua.trim"

---@class pgolua.TrimOptions
---@field mode? "auto"|"fold"|"partial"|"full" full by default
---@field features? table<string, boolean> as --feature sets them
---@field target? string as --target takes it

---@class pgolua.Trimmed
---@field before pgolua.Module
---@field after pgolua.Module
---@field files table<string, true> those of the output folder, by their paths in it
---@field texts table<string, string> the contents of its JSON files
---@field switches table<string, boolean> as the output's runtimeconfig has them
---@field summary table what `trim --format json` prints
local Trimmed = {}
Trimmed.__index = Trimmed

---@param path string
---@param framework string
local function open(path, framework)
  local module = pgo.open(path, { references = { framework }, jobs = 1 })
  module.program:references() -- opens them, while their files exist
  return module
end

---@param self pgolua.Trimmed
---@param folder string
---@param within string
local function list_files(self, folder, within)
  for _, name in ipairs(paths.list(folder)) do
    local path, target = paths.join(folder, name), paths.join(within, name)
    self.files[target], self.texts[target] = true, name:find "%.json$" and paths.read(path)
    if paths.is_folder(path) then
      list_files(self, path, target)
    end
  end
end

---@param subject pgolua.TestModule
---@param rules pgolua.Rule[]
---@param options pgolua.TrimOptions
---@return pgolua.Trimmed
function Trimmed.new(subject, rules, options)
  local scratch <close> = Scratch.new()
  local folder, framework = scratch:folder "out", scratch:folder "framework"
  local path =
    require("pgolua.testing.module").write(subject.declarations, subject.options, scratch:folder "in", framework)
  local result <close> = trim.run {
    inputs = { path },
    references = { framework },
    rules = rules,
    mode = options.mode or "full",
    features = options.features,
    target = options.target,
    verbose = true,
    jobs = 1,
  }
  local self = { files = {}, texts = {}, before = open(path, framework), summary = result:write(folder) }
  self.after = open(paths.join(folder, paths.name(path)), framework)
  self.switches = (require("pgolua.internal.dotnet.runtimeconfig").beside(self.after.path) or {}).switches or {}
  list_files(self, folder, ".")
  return setmetatable(self, Trimmed)
end

function Trimmed:__tostring()
  return ("%s, trimmed in %s mode"):format(self.after.name, self.summary.mode)
end

---What a selector matched before trimming. Matching nothing is an error, so that a misspelling cannot pass as removed.
---@param text string
---@return pgolua.Item[]
function Trimmed:original(text)
  local items, problem = selector.parse(text):find(self.before.program)
  return problem and error(problem, 0) or items
end

---Of what a selector matched before trimming, the names of what stayed, and of what went.
---@param text string
---@return string[] kept
---@return string[] removed
function Trimmed:fate(text)
  local stayed, kept, removed = {}, {}, {}
  for _, item in ipairs((selector.parse(text):by_name():find(self.after.program, nil, true))) do
    stayed[tostring(item)] = true
  end
  for _, item in ipairs(self:original(text)) do
    table.insert(stayed[tostring(item)] and kept or removed, tostring(item))
  end
  return kept, removed
end

---The one method of the output that a selector names.
---@param text string
---@return pgolua.Method
function Trimmed:method(text)
  local found = selector.parse(text):in_module(self.after, "method")
  if #found ~= 1 then
    error(('"%s" %s'):format(text, found[1] and "matches several methods" or self:original(text) and "was removed"), 0)
  end
  return found[1]
end

---A method of the output, as `inspect --il` prints it.
---@param text string
---@return string
function Trimmed:il(text)
  local listing = require "pgolua.report.listing"
  return table.concat(listing.lines { methods = listing.describe({ self:method(text) }, { il = true }) }, "\n")
end

---Whether a method of the output calls, or makes a delegate of, one that a selector names.
---@param caller string
---@param callee string
---@return boolean
function Trimmed:calls(caller, callee)
  local wanted = {}
  for _, item in ipairs(self:original(callee)) do
    wanted[tostring(item)] = true
  end
  for instruction in self:method(caller):instructions() do
    if instruction.token and instruction.opcode ~= "ldstr" and wanted[tostring(instruction.operand)] then
      return true
    end
  end
  return false
end

return Trimmed
