-- --compile: has crossgen2 compile the assemblies of the output that have no native code.
local Crossgen = require "pgolua.internal.dotnet.crossgen"
local Scratch = require "pgolua.internal.files.scratch"
local compile_choice = require "pgolua.trim.compile_choice"
local compile_target = require "pgolua.trim.compile_target"
local core = require "pgolua.core"
local figures = require "pgolua.internal.text.figures"
local paths = require "pgolua.internal.files.paths"
local references = require "pgolua.internal.dotnet.references"

---@class pgolua.Compiler
---@field private inputs pgolua.Inputs
---@field private settings pgolua.TrimSettings
---@field private target pgolua.CompileTarget
---@field private crossgen pgolua.Crossgen
local Compiler = {}
Compiler.__index = Compiler

---An assembly on its way through crossgen2.
---@class pgolua.CompileUnit
---@field outcome pgolua.Outcome
---@field module pgolua.Module its IL, as it was written
---@field image? string where crossgen2 writes

---@class pgolua.Compiled
---@field il_size integer of the file before it was compiled
---@field bodies? integer nil for a platform whose code pgolua cannot read

local KEYS = { "crossgen", "version", "target", "by_profile", "bodies", "bytes_added", "files" }
local FILE_KEYS = { "path", "bodies", "bytes_added" }

---Raises if there is nothing to compile with, or against.
---@param inputs pgolua.Inputs
---@param settings pgolua.TrimSettings
---@return pgolua.Compiler
function Compiler.new(inputs, settings)
  local target = compile_target.of(inputs, settings.target)
  local crossgen = Crossgen.open(target.runtime, settings.crossgen)
  return setmetatable({ inputs = inputs, settings = settings, target = target, crossgen = crossgen }, Compiler)
end

---Lists the output in a program, with what it runs on. An application's own folder would bring back what went.
---@private
---@param program pgolua.Program
---@param all pgolua.Outcomes
---@param written table<pgolua.File, string>
---@return pgolua.CompileUnit[]
function Compiler:open_output(program, all, written)
  local loaded, numbers, locations, units = compile_choice.loaded(self.inputs.files, all, self.target), {}, {}, {}
  for index, outcome in ipairs(loaded) do
    local file = outcome.file
    numbers[index] = program:add(written[file] or file.source, file.module.name, true)
  end
  for _, input in ipairs(self.settings.inputs) do
    local is_library = not paths.is_file(paths.with_extension(input, ".runtimeconfig.json"))
    locations[#locations + 1] = is_library and paths.folder(input) or nil
  end
  table.move(self.settings.references, 1, #self.settings.references, #locations + 1, locations)
  references.add(program, locations, self.inputs.configs)
  program:open_shipping()
  for index, outcome in ipairs(loaded) do
    local module, problem = program:open(numbers[index])
    units[index] = { outcome = outcome, module = module or error(problem, 0) }
  end
  return units
end

---Writes the chosen methods as crossgen2 reads them, with their counts moved into the new bodies.
---@param pass pgolua.Pass
---@param program pgolua.Program the output
---@param path string
---@return table<pgolua.Module, true> modules those that have a chosen method
local function write_profile(pass, program, path)
  local carried <close> = assert(pass.native_profile):copy()
  carried:carry(pass.folding.plan)
  local profile <close> = carried:copy(program)
  local modules = {}
  for _, method in pairs(profile:locate(program)) do
    modules[method.module] = true
  end
  paths.write(path, (profile:to_mibc(path, paths.name(path) .. ".dll")))
  return modules
end

---crossgen2 knows an assembly by the name of its file, which a staged file does not have.
---@param program pgolua.Program
---@param folder string
local function link_references(program, folder)
  local seen = {}
  for _, modules in ipairs { program:modules(), (program:references()) } do
    for module in modules do
      local name = module.is_assembly and module.name:lower()
      if name and not seen[name] and not name:find "/" then
        seen[name] = true
        paths.link(module.path, paths.join(folder, module.name .. ".dll"))
      end
    end
  end
end

---One process compiles each file as if alone, so that none holds another's code.
---@private
---@param units pgolua.CompileUnit[]
---@param program pgolua.Program
---@param scratch pgolua.Scratch
---@param profile? string
---@return string[]
function Compiler:lay_out(units, program, scratch, profile)
  local folder, others = scratch:folder "il", scratch:folder "references"
  link_references(program, others)
  -- stylua: ignore
  local arguments = {
    "--single-file-compilation", "--out-near-input", "-O", "--reference:" .. others .. "/*.dll",
    "--targetos:" .. self.target.os, "--targetarch:" .. self.target.architecture,
  }
  if profile then
    local more = { "--mibc:" .. profile, "--partial", "--embed-pgo-data", "--method-layout:hotcold" }
    table.move(more, 1, #more, #arguments + 1, arguments)
  end
  arguments[#arguments + 1] = (self.settings.jobs or 0) > 0 and ("--parallelism:%d"):format(self.settings.jobs) or nil
  for _, unit in ipairs(units) do
    local stem = paths.join(folder, unit.module.name)
    paths.link(unit.module.path, stem .. ".dll")
    arguments[#arguments + 1], unit.image = stem .. ".dll", stem .. ".ni.dll"
  end
  return arguments
end

---crossgen2 takes its files in order, so the first without an image is the one that it failed on.
---@private
---@param units pgolua.CompileUnit[]
---@param arguments string[]
function Compiler:run_crossgen(units, arguments)
  core.progress(("compiling %s"):format(figures.counted(#units, "file")))
  local printed, cause = self.crossgen:run(arguments)
  for index, unit in ipairs(units) do
    if not paths.is_file(unit.image) or (not printed and index == #units) then
      error(("%s: crossgen2 could not compile it: %s"):format(unit.outcome.file.source, cause or "it wrote nothing"), 0)
    end
  end
end

---@param image string
---@return integer? count
local function count_bodies(image)
  local program <close> = core.program(1)
  local is_read, code = pcall(core.readytorun, program:open(program:add(image)))
  return is_read and code.count or nil
end

---Compiles, and brings the outcomes up to date.
---@param pass pgolua.Pass
---@param all pgolua.Outcomes
---@param written table<pgolua.File, string> where the rewritten assemblies are for now
---@param take? fun(file: pgolua.File, image: string) is given the bytes that replace each
function Compiler:compile(pass, all, written, take)
  local scratch <close> = Scratch.new()
  local program <close> = core.program(self.settings.jobs)
  local loaded, units = self:open_output(program, all, written), {}
  local profile = pass.native_profile and paths.join(scratch.path, "chosen.mibc")
  local chosen = profile and write_profile(pass, program, profile)
  for _, unit in ipairs(loaded) do
    if (not chosen or chosen[unit.module]) and compile_choice.lacks_code(unit.outcome, unit.module, pass.native) then
      units[#units + 1] = unit
    end
  end
  if units[1] then
    self:run_crossgen(units, self:lay_out(units, program, scratch, profile))
  end
  for _, unit in ipairs(units) do
    local outcome, bodies = unit.outcome, count_bodies(unit.image)
    if bodies ~= 0 then
      local image = paths.read(unit.image)
      outcome.action, outcome.size = "rewritten", #image
      outcome.compiled = { il_size = unit.module.size, bodies = bodies }
      if take then
        take(outcome.file, image)
      end
    end
  end
end

---The summary's `compiled`.
---@param outcomes pgolua.Outcome[]
---@param pass pgolua.Pass
---@return table
function Compiler:summarize(outcomes, pass)
  local report = { crossgen = self.crossgen.path, version = self.crossgen.version, target = self.target.text }
  report.by_profile, report.bodies, report.bytes_added, report.files = pass.native == "profile", 0, 0, {}
  for _, outcome in ipairs(outcomes) do
    local compiled = outcome.compiled
    if compiled then
      local file = { path = outcome.file.target, bodies = compiled.bodies }
      file.bytes_added = outcome.size - compiled.il_size
      report.bodies = report.bodies and file.bodies and report.bodies + file.bodies
      report.bytes_added = report.bytes_added + file.bytes_added
      table.insert(report.files, core.json.object(file, FILE_KEYS))
    end
  end
  return core.json.object(report, KEYS)
end

function Compiler:close()
  self.crossgen:close()
end

return Compiler
