-- One build: the files that some inputs hold, opened as a program, and their sizes as one tree.
local core = require "pgolua.core"
local lfs = require "lfs"
local nodes = require "pgolua.report.nodes"
local paths = require "pgolua.internal.files.paths"
local references = require "pgolua.internal.dotnet.references"

---@class pgolua.BuildFile
---@field number integer in the program
---@field path string within its folder or archive
---@field source string as the inputs lead to it
---@field packed_bytes? integer
---@field module? pgolua.Module

---@class pgolua.Build
---@field program pgolua.Program
---@field files pgolua.BuildFile[]
---@field paths string[] of the files on disk
---@field warn fun(message: string)
---@field private seen table<string, boolean>
---@field private archive_bytes integer
---@field private has_references? boolean
local Build = {}
Build.__index = Build

---@private
---@param source string
---@param path string
function Build:add_file(source, path)
  local folder = core.real_path(paths.folder(source)) or paths.folder(source)
  local identity = paths.join(folder, paths.name(source))
  if self.seen[identity] then
    return
  end
  self.seen[identity], self.paths[#self.paths + 1] = true, source
  if source:lower():find "%.s?nupkg$" or core.is_bundle(source) then
    for _, member in
      ipairs(self.program:add_archive(source) --[[@as table[] ]])
    do
      member.source, self.files[#self.files + 1] = paths.join(source, member.path), member
    end
    self.archive_bytes = self.archive_bytes + lfs.attributes(source, "size")
  else
    local number = self.program:add(source, references.name_of(paths.name(source)), true)
    self.files[#self.files + 1] = { number = number, path = path, source = source }
  end
end

---@private
---@param folder string
---@param within string
function Build:add_folder(folder, within)
  for _, name in ipairs(paths.list(folder)) do
    local source, path = paths.join(folder, name), paths.join(within, name)
    if lfs.symlinkattributes(source, "mode") == "directory" then
      self:add_folder(source, path)
    elseif paths.is_file(source) then
      self:add_file(source, path)
    else
      self.warn(source .. ": not counted, since it is no file and links to folders are not followed")
    end
  end
end

---Files that have the same path in two inputs go by their whole paths.
---@param files pgolua.BuildFile[]
local function tell_apart(files)
  local uses = {}
  for _, file in ipairs(files) do
    uses[file.path] = (uses[file.path] or 0) + 1
  end
  for _, file in ipairs(files) do
    file.path = uses[file.path] > 1 and file.source or file.path
  end
end

---@private
---@param inputs string[]
---@param alone? boolean
function Build:read(inputs, alone)
  for _, input in ipairs(inputs) do
    input = alone and input or require("pgolua.internal.dotnet.application").home_of(input)
    if paths.is_folder(input) then
      self:add_folder(input, ".")
    else
      self:add_file(input, paths.name(input))
    end
  end
  tell_apart(self.files)
  self.program:open_shipping()
  local last_problem
  for _, file in ipairs(self.files) do
    local module, problem, is_native = self.program:open(file.number)
    if not module and not is_native and references.name_of(paths.name(file.path)) then
      error(problem, 0)
    end
    file.module, last_problem = module, problem
  end
  if not self.program:modules()() and self.archive_bytes == 0 then
    local is_one_file = #inputs == 1 and paths.is_file(inputs[1])
    error(is_one_file and last_problem or table.concat(inputs, ", ") .. ": no .NET assembly is in there", 0)
  end
end

---@param inputs string[]
---@param jobs integer?
---@param warn fun(message: string)
---@param alone? boolean an application's .dll does not bring its folder
---@return pgolua.Build
function Build.open(inputs, jobs, warn, alone)
  local self = { program = core.program(jobs), files = {}, paths = {}, warn = warn, seen = {}, archive_bytes = 0 }
  local is_read, problem = pcall(Build.read, setmetatable(self, Build), inputs, alone)
  if not is_read then
    self.program:close()
    error(problem, 0)
  end
  return self
end

---Lists what the assemblies refer to, which names the generic code that they instantiate.
function Build:add_references()
  if not self.has_references then
    local assemblies = {}
    for _, file in ipairs(self.files) do
      assemblies[#assemblies + 1] = file.module and not file.packed_bytes and file.source or nil
    end
    references.add_for_files(self.program, assemblies)
    self.has_references = true
  end
end

---Members count at their unpacked size, and two parts make up the difference to the archives' own.
---@private
---@param list pgolua.SizeNode[]
function Build:add_archive_parts(list)
  local container, saved = self.archive_bytes, 0
  for _, node in ipairs(list) do
    container, saved = container - (node.packed_bytes or 0), saved + (node.packed_bytes or node.bytes) - node.bytes
  end
  for _, part in ipairs { { "[archive host and directory]", container }, { "[saved by compression]", saved } } do
    local name, bytes = table.unpack(part)
    list[#list + 1] = bytes ~= 0 and nodes.zeroed { name = name, kind = "part", bytes = bytes, other = bytes } or nil
  end
end

---@param a pgolua.SizeNode
---@param b pgolua.SizeNode
local function is_larger(a, b)
  return a.bytes > b.bytes or (a.bytes == b.bytes and (a.path or a.name) < (b.path or b.name))
end

---@param depth pgolua.SizeDepth
---@return pgolua.SizeNode root whose children are the files
function Build:measure(depth)
  local numbers = {}
  for index, file in ipairs(self.files) do
    numbers[index] = file.number
    if depth ~= "assembly" and file.module and file.module.is_ready_to_run then
      self:add_references()
    end
  end
  local list, problems = self.program:measure(numbers, depth)
  for _, problem in ipairs(problems) do
    self.warn(problem .. "; its native code counts as other")
  end
  for index, file in ipairs(self.files) do
    local node = list[index]
    node.path, node.packed_bytes = file.path, file.packed_bytes
    node.name, node.kind = file.module and file.module.name or file.path, file.module and "assembly" or "file"
  end
  self:add_archive_parts(list)
  table.sort(list, is_larger)
  local root = nodes.zeroed { name = "[total]", kind = "part", children = list }
  for _, node in ipairs(list) do
    nodes.add(root, node)
  end
  return root
end

function Build:__close()
  self.program:close()
end

return Build
