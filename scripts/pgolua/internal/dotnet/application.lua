-- What a path on a command line stands for. Every command asks here, so that all agree:
--   NAME.dll beside NAME.runtimeconfig.json is an application, and stands for its folder;
--   a folder stands for its assemblies, and if it holds an application, for those of its subfolders too;
--   a single-file bundle stands for the assemblies in it;
--   any other file stands for itself.
local core = require "pgolua.core"
local lfs = require "lfs"
local paths = require "pgolua.internal.files.paths"
local references = require "pgolua.internal.dotnet.references"
local runtimeconfig = require "pgolua.internal.dotnet.runtimeconfig"

local CONFIG = "^([^/]+)%.runtimeconfig%.json$"

---@class pgolua.AppOptions
---@field alone? boolean an application's `.dll` stands for itself, and not for its folder
---@field references? string[] more folders, assemblies or bundles to resolve against
---@field jobs? integer threads to use; one for each core by default
---@field warn? fun(message: string) by default, warnings go to stderr

---@class pgolua.AppFile
---@field number integer in the program
---@field path string
---@field is_named? boolean it was given as an input, so it must be an assembly
---@field is_optional? boolean it lies in a subfolder, where a damaged file may be mere data

---@class pgolua.App
---@field program pgolua.Program
---@field inputs string[]
---@field modules pgolua.Module[] all that ship
---@field mains pgolua.Module[] of each input that has one: the file itself, or the one with the entry point
---@field paths string[] of the files on disk
---@field bundle_offsets table<string, integer> by path, where each file that is not compressed starts in its bundle
---@field private options pgolua.AppOptions
---@field private files pgolua.AppFile[]
---@field private by_identity table<string, pgolua.AppFile|true>
---@field private locations string[]
---@field private configs (string|pgolua.AppFile)[] paths, and members of bundles
---@field private has_references? boolean
local App = {}
App.__index = App

---@param path string
---@return boolean
local function is_application(path)
  return paths.is_file(paths.with_extension(path, ".runtimeconfig.json")) and paths.is_file(path)
end

---The main assembly of each application in a folder.
---@param folder string
---@return string[]
local function applications_in(folder)
  local found = {}
  for _, name in ipairs(paths.list(folder)) do
    local stem = name:match(CONFIG)
    for _, extension in ipairs(stem and { ".dll", ".exe" } or {}) do
      if paths.is_file(paths.join(folder, stem .. extension)) then
        found[#found + 1] = paths.join(folder, stem .. extension)
        break
      end
    end
  end
  return found
end

---The folder that an application's .dll stands for, or else the path itself.
---@param path string
---@return string
function App.home_of(path)
  return references.name_of(paths.name(path)) and is_application(path) and paths.folder(path) or path
end

---For a command that reads files by name: each folder gives way to its applications, or else to its libraries.
---@param inputs string[]
---@return string[]
function App.named_files(inputs)
  local files = {}
  for _, input in ipairs(inputs) do
    local found = paths.is_folder(input) and applications_in(input) or { paths.as_listed(input) }
    if not found[1] then
      local libraries <close> = App.open({ input }, {})
      for index, module in ipairs(libraries.modules) do
        found[index] = module.path
      end
    end
    table.move(found, 1, #found, #files + 1, files)
  end
  return files
end

---A subfolder is another program if it has its own runtime, or if it is an earlier output of `trim`.
---@param folder string
---@return boolean
local function is_other_program(folder)
  return paths.name(folder):find "^%." ~= nil
    or paths.is_file(paths.join(folder, "System.Private.CoreLib.dll"))
    or require("pgolua.internal.files.file_list").applications(folder)[1] ~= nil
end

---@param folder string
---@param found string[]
---@return string[] found with the assemblies in the folder's subfolders
local function search_subfolders(folder, found)
  for _, name in ipairs(paths.list(folder)) do
    local path = paths.join(folder, name)
    if lfs.symlinkattributes(path, "mode") == "directory" and not is_other_program(path) then
      local more = references.in_folder(path)
      search_subfolders(path, table.move(more, 1, #more, #found + 1, found))
    end
  end
  return found
end

---Whether the host on this machine would load a file in place of its namesake at the top of the folder.
---@param target string relative to that folder
---@return boolean
local function is_for_this_platform(target)
  local rid = target:match "^runtimes/([^/]+)/lib/"
  local host, rids = require "pgolua.internal.dotnet.host", require "pgolua.internal.dotnet.rids"
  return rid ~= nil and not rids.is_foreign(rid, host.platform())
end

---@private
---@param path string
---@return pgolua.AppFile file
---@return boolean is_new
function App:add_file(path)
  local status = lfs.attributes(path)
  local identity = status and paths.identity(status) or path
  local file = self.by_identity[identity] --[[@as pgolua.AppFile?]]
  if file then
    return file, false
  end
  file =
    { number = self.program:add(path, references.name_of(paths.name(path)) or paths.stem(path), true), path = path }
  self.files[#self.files + 1], self.paths[#self.paths + 1], self.by_identity[identity] = file, path, file
  return file, true
end

---Of several files of one name, references reach the first that is added.
---@private
---@param folder string
---@return pgolua.AppFile? main
function App:add_folder(folder)
  local mains, main = applications_in(folder), nil
  for _, path in ipairs(mains) do
    main = #mains == 1 and self:add_file(path) or nil
    self.configs[#self.configs + 1] = paths.with_extension(path, ".runtimeconfig.json")
  end
  local nested = mains[1] and search_subfolders(folder, {}) or {}
  for _, path in ipairs(nested) do
    if is_for_this_platform(path:sub(#paths.join(folder, "") + 1)) and paths.is_file(path) then
      self:add_file(path)
    end
  end
  for _, path in ipairs(references.in_folder(folder)) do
    if paths.is_file(path) then
      self:add_file(path)
    end
  end
  for _, path in ipairs(nested) do
    if paths.is_file(path) then
      local file, is_new = self:add_file(path)
      file.is_optional = file.is_optional or is_new
    end
  end
  return main
end

---@private
---@param path string
---@return pgolua.AppFile? main
function App:add_bundle(path)
  local by_name, stem = {}, nil
  for _, member in ipairs(self.program:add_archive(path)) do
    local file = { number = member.number, path = paths.join(path, member.path) }
    self.bundle_offsets[file.path] = member.offset
    if references.name_of(paths.name(member.path)) then
      file.is_optional = member.path:find("/", 1, true) ~= nil
      self.files[#self.files + 1], by_name[member.path] = file, file
    elseif member.path:find(CONFIG) then
      self.configs[#self.configs + 1], stem = file, member.path:match(CONFIG)
    end
  end
  self.paths[#self.paths + 1] = path
  return by_name[(stem or paths.name(path):gsub("%.exe$", "")) .. ".dll"]
end

---@private
---@param input string
---@return pgolua.AppFile? main
function App:add_input(input)
  if paths.is_folder(input) then
    return self:add_folder(input)
  elseif references.is_bundle(input) then
    local identity = paths.identity(lfs.attributes(input))
    local main = not self.by_identity[identity] and self:add_bundle(input) or nil
    self.by_identity[identity] = true
    return main
  end
  local file = self:add_file(input)
  file.is_named, self.locations[#self.locations + 1] = true, paths.folder(input)
  if is_application(input) and self.options.alone then
    self.configs[#self.configs + 1] = paths.with_extension(input, ".runtimeconfig.json")
  elseif is_application(input) then
    self:add_folder(paths.folder(input))
  end
  return file
end

---A native file is passed over, unless it was named.
---@private
function App:open_files()
  local composites, opened = {}, {}
  self.program:open_shipping()
  for _, file in ipairs(self.files) do
    local module, problem, is_native = self.program:open(file.number)
    if module then
      opened[#opened + 1] = { module = module, is_named = file.is_named }
      composites[module.composite or module] = true
    elseif file.is_named or not (is_native or file.is_optional) then
      error(problem, 0)
    elseif not is_native then
      (self.options.warn or require("pgolua.internal.text.messages").warn)(problem .. "; it is left out")
    end
  end
  for _, each in ipairs(opened) do
    -- The metadata of a composite image only lists its assemblies.
    if each.is_named or not composites[paths.name(each.module.path)] then
      self.modules[#self.modules + 1] = each.module
    end
  end
end

---@private
---@param inputs string[]
function App:read(inputs)
  local mains = {}
  for _, input in ipairs(inputs) do
    mains[#mains + 1] = self:add_input(paths.as_listed(input))
  end
  self:open_files()
  for _, file in ipairs(mains) do
    self.mains[#self.mains + 1] = self.program:open(file.number)
  end
  if inputs[1] and not self.modules[1] then
    error(table.concat(inputs, ", ") .. ": no .NET assembly is in there", 0)
  end
end

---Opens, on all cores, every assembly that some paths stand for.
---@param inputs string[]
---@param options pgolua.AppOptions
---@return pgolua.App
function App.open(inputs, options)
  local self = { program = core.program(options.jobs), options = options, modules = {}, mains = {}, paths = {} }
  self.bundle_offsets = {}
  self.inputs, self.files, self.by_identity, self.locations, self.configs = inputs, {}, {}, {}, {}
  local is_read, problem = pcall(App.read, setmetatable(self, App), inputs)
  if not is_read then
    self.program:close()
    error(problem, 0)
  end
  return self
end

---Lists what the assemblies resolve against: the folders of loose files, `references`, and then the frameworks.
---It is a step of its own, since listing a framework takes longer than some commands do.
---@return pgolua.App self
function App:add_references()
  if not self.has_references then
    local configs, more = {}, self.options.references or {}
    for index, config in ipairs(self.configs) do
      configs[index] = type(config) == "string" and runtimeconfig.read(config)
        or runtimeconfig.read(config.path, self.program:read_member(config.number))
    end
    references.add(self.program, table.move(more, 1, #more, #self.locations + 1, self.locations), configs)
    self.has_references = true
  end
  return self
end

function App:__close()
  self.program:close()
end

return App
