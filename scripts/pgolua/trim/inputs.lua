-- From the inputs of a command to the files that ship, and the program that they form.
-- NAME.dll with NAME.runtimeconfig.json is an application, which brings its whole folder. Any other is a library.
local Staging = require "pgolua.internal.files.staging"
local core = require "pgolua.core"
local file_list = require "pgolua.internal.files.file_list"
local layout = require "pgolua.trim.layout"
local lfs = require "lfs"
local paths = require "pgolua.internal.files.paths"
local plugins = require "pgolua.trim.plugins"
local references = require "pgolua.internal.dotnet.references"
local runtimeconfig = require "pgolua.internal.dotnet.runtimeconfig"

---@class pgolua.File
---@field source string
---@field target string relative to the output folder
---@field size integer
---@field identity string device and inode
---@field is_named? boolean it was given as an input, so it must be an assembly
---@field is_code? boolean it is where the runtime would look for an assembly
---@field is_satellite? boolean it is where the runtime would look for translated resources
---@field is_plugin? boolean an assembly elsewhere, which the program may load by its path
---@field is_foreign? boolean it is under runtimes/, for another platform
---@field is_linked? boolean an assembly of several files lists it
---@field module? pgolua.Module
---@field composite? pgolua.File the image that holds the module's native code
---@field satellite_of? pgolua.File the assembly whose resources it translates
---@field config? pgolua.RuntimeConfig for an application's runtimeconfig

---@class pgolua.Inputs
---@field program pgolua.Program
---@field files pgolua.File[]
---@field by_target table<string, pgolua.File>
---@field folders {source: string, target: string}[] those of applications, parents first; their own is "."
---@field configs pgolua.RuntimeConfig[] one for each application
---@field missing_frameworks pgolua.FrameworkRequest[]
---@field platform? pgolua.Rid the only one that the program is to run on
---@field plugin_modules table<pgolua.Module, true>
---@field private skipped table<string, true> folders by identity: the output, and those being walked
---@field private warn fun(message: string)
local Inputs = {}
Inputs.__index = Inputs

function Inputs:__close()
  self.program:close()
end

---@private
---@param source string
---@param target string
---@param status? table
---@return pgolua.File
function Inputs:add_file(source, target, status)
  -- Opening a missing file says what is wrong with it.
  status = status or lfs.attributes(source) or { size = 0, dev = "", ino = source }
  local file, identity = self.by_target[target], paths.identity(status)
  if not file then
    file = { source = source, target = target, size = status.size, identity = identity }
    self.files[#self.files + 1], self.by_target[target] = file, file
  elseif file.identity ~= identity then
    error(("%s and %s would both be written as %s"):format(file.source, source, target), 0)
  end
  return file
end

---@param folder string
---@param config pgolua.RuntimeConfig
local function is_output_of(folder, config)
  for _, name in ipairs(file_list.applications(folder)) do
    if name == paths.name(config.path) then
      return true
    end
  end
  return false
end

---@private
---@param folder string
---@param within string where it goes in the output
---@param config pgolua.RuntimeConfig of the application that it belongs to
function Inputs:add_folder(folder, within, config)
  self.folders[#self.folders + 1] = { source = folder, target = within }
  for _, name in ipairs(paths.list(folder)) do
    local source, target = paths.join(folder, name), paths.join(within, name)
    local status = lfs.attributes(source)
    if not status or (status.mode ~= "file" and status.mode ~= "directory") then
      self.warn(source .. ": left out, since it is neither a file nor a folder")
    elseif status.mode == "file" and target ~= file_list.NAME then
      self:add_file(source, target, status)
    elseif status.mode == "directory" and not self.skipped[paths.identity(status)] and not Staging.is_hidden(name) then
      if is_output_of(source, config) then
        self.warn(source .. ": left out, since it is an earlier output of this application")
      else
        self.skipped[paths.identity(status)] = true
        self:add_folder(source, target, config)
        self.skipped[paths.identity(status)] = nil
      end
    end
  end
end

---@private
---@param config pgolua.RuntimeConfig
function Inputs:add_application(config)
  local folder = paths.folder(config.path)
  local identity = paths.identity(lfs.attributes(folder))
  if not self.skipped[identity] or #self.configs == 0 then
    self.skipped[identity] = true
    self:add_folder(folder, ".", config)
  end
  self.configs[#self.configs + 1] = config
  self:add_file(config.path, paths.name(config.path)).config = config
end

---Lists the assemblies in the program. One that ships in several versions, as for each platform, is reached only
---as an outside file would be, so that no caller takes constants from the wrong version.
---@private
---@return table<pgolua.File, integer> numbers
function Inputs:list_assemblies()
  local names, counts, has_versions, numbers = {}, {}, {}, {}
  for _, file in ipairs(self.files) do
    if file.is_code and not file.is_satellite then
      names[file] = references.name_of(paths.name(file.target)) or paths.stem(file.target)
      local key = names[file]:lower()
      counts[key], has_versions[key] = (counts[key] or 0) + 1, has_versions[key] or file.target:find "/"
    end
  end
  for _, file in ipairs(self.files) do
    local name = names[file]
    if name and has_versions[name:lower()] and counts[name:lower()] > 1 and not self.program:has(name) then
      self.program:add(file.source, name, false)
    end
    numbers[file] = file.is_code and self.program:add(file.source, name, true) or nil
  end
  return numbers
end

---@private
function Inputs:open_assemblies()
  local numbers = self:list_assemblies()
  self.program:open_shipping()
  for _, file in ipairs(self.files) do
    if numbers[file] then
      local module, problem, is_native = self.program:open(numbers[file])
      if not module and (file.is_named or not is_native) then
        error(problem, 0)
      end
      file.module = module
    end
  end
end

---The other applications in an application's folder are to run too, on their frameworks and with their settings.
---@private
function Inputs:add_unnamed_applications()
  for _, file in ipairs(self.configs[1] and self.files or {}) do
    local config = self.by_target[paths.with_extension(file.target, ".runtimeconfig.json")]
    if config and not config.config and file.module and file.module.entry_point and not file.target:find "/" then
      config.config = runtimeconfig.read(config.source)
      table.insert(self.configs, config.config)
    end
  end
end

---Another platform's assembly goes, but code that is for that platform may still name its types.
---@private
function Inputs:refer_to_foreign()
  for _, file in ipairs(self.files) do
    local name = file.is_foreign and file.target:find "/lib/" and references.name_of(paths.name(file.target))
    if name and not self.program:has(name) then
      self.program:add(file.source, name, false)
    end
  end
end

---Brings in the other files of an assembly that has several. Its manifest holds their hashes, so none may change.
---@private
---@param manifest pgolua.File
---@return boolean has_modules
function Inputs:add_linked_files(manifest)
  local has_modules = false
  for _, name in ipairs(manifest.module.linked_files) do
    local source = paths.join(paths.folder(manifest.source), name)
    if not name:find("/", 1, true) and paths.is_file(source) then
      local file = self:add_file(source, paths.join(paths.folder(manifest.target), name))
      local module = file.module or self.program:open(self.program:add(source, name, true))
      file.is_linked, file.module = true, module
      if module then
        module:freeze "another file holds its hash"
        has_modules = true
      end
    end
    has_modules = has_modules or name:lower():find "%.netmodule$" ~= nil
  end
  return has_modules
end

---The modules of one assembly use each other's internal members, so marking cannot tell what any of them can spare.
---@private
---@param only_folds boolean
function Inputs:keep_assemblies_together(only_folds)
  for _, file in ipairs(self.files) do
    local module = file.module
    if module and (self:add_linked_files(file) or not module.is_assembly) and not only_folds then
      module:freeze "it is only one module of its assembly"
    end
  end
end

---Finds the composite image of each module, and the owner of each satellite.
---@private
function Inputs:relate_assemblies()
  local owners = {}
  for _, file in ipairs(self.files) do
    local name = file.module and file.module.composite
    file.composite = file.composite or name and self.by_target[paths.join(paths.folder(file.target), name)]
    if file.composite then
      file.composite.module = nil -- its metadata only lists the components
    end
    if file.module and file.is_code and not file.is_satellite and not file.target:find "^runtimes/" then
      owners[paths.stem(file.target)] = owners[paths.stem(file.target)] or file
    end
  end
  for _, file in ipairs(self.files) do
    local is_portable = file.module and file.is_satellite and not file.target:find "^runtimes/"
    local owner = is_portable and owners[file.target:match "([^/]+)%.resources%.dll$"]
    file.satellite_of = owner and owner.module and owner or nil
  end
end

---Whether an application brings its own framework.
---@return boolean
function Inputs:is_self_contained()
  return self.configs[1] ~= nil and self.by_target["System.Private.CoreLib.dll"] ~= nil
end

---Where a module's PDB would be: under the name that the module records, or else its own.
---@param file pgolua.File
---@return string[] names
local function pdb_names(file)
  return { paths.stem(file.source) .. ".pdb", (file.module.pdb_path or ""):match "[^/\\]+%.pdb$" }
end

---The PDB file that ships beside a module.
---@param file pgolua.File
---@param taken? table<pgolua.File, true> those that belong to other modules
---@return pgolua.File?
function Inputs:pdb_of(file, taken)
  local names = pdb_names(file)
  for index = #names, 1, -1 do
    local pdb = self.by_target[paths.join(paths.folder(file.target), names[index])]
    if pdb and not (taken and taken[pdb]) then
      return pdb
    end
  end
end

---@private
---@param library pgolua.File
function Inputs:add_pdb(library)
  local names = pdb_names(library)
  for index = #names, 1, -1 do
    local source = paths.join(paths.folder(library.source), names[index])
    if paths.is_file(source) then
      return self:add_file(source, names[index])
    end
  end
end

---@param inputs string[]
---@param options {output?: string, references?: string[], jobs?: integer, target?: string, mode?: string}
---@param warn fun(message: string)
---@return pgolua.Inputs
function Inputs.open(inputs, options, warn)
  local self =
    { files = {}, by_target = {}, folders = {}, configs = {}, plugin_modules = {}, skipped = {}, warn = warn }
  self = setmetatable(self, Inputs)
  if options.output and paths.is_folder(options.output) then
    self.skipped[paths.identity(lfs.attributes(options.output))] = true
  end
  local libraries, locations = {}, {}
  for _, path in ipairs(require("pgolua.internal.dotnet.application").named_files(inputs)) do
    local config = runtimeconfig.beside(path)
    if config then
      self:add_application(config)
    end
    local file = self:add_file(path, paths.name(path))
    file.is_named, file.is_code = true, true
    if not config then
      libraries[#libraries + 1], locations[#locations + 1] = file, paths.folder(path)
    end
  end
  table.move(options.references or {}, 1, #(options.references or {}), #locations + 1, locations)
  layout.classify(self, options.target)
  plugins.screen(self.files, options.jobs, warn)
  self.program = core.program(options.jobs)
  self:open_assemblies()
  self:add_unnamed_applications()
  self.missing_frameworks = references.add(self.program, locations, self.configs, plugins.recognizer(self.files))
  plugins.add(self)
  self:refer_to_foreign()
  self:keep_assemblies_together(options.mode == "fold")
  self:relate_assemblies()
  for _, library in ipairs(libraries) do
    self:add_pdb(library)
  end
  for _, missing in ipairs(self.missing_frameworks) do
    warn(
      ("%s %s is not installed, so its types are unknown; set DOTNET_ROOT or --reference"):format(
        missing.name,
        missing.version
      )
    )
  end
  return self
end

return Inputs
