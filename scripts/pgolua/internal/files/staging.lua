-- Fills an output folder wholly or not at all. Files are written to a hidden folder inside it and then renamed into
-- place; a failure undoes every step that was taken, and a signal waits for the last. SIGKILL leaves the hidden folder,
-- which the next run removes.
local core = require "pgolua.core"
local lfs = require "lfs"
local paths = require "pgolua.internal.files.paths"

---@class pgolua.Staging
---@field folder string the output folder
---@field private hidden? string
---@field private staged {path: string, target: string}[]
---@field private moves {from: string, to: string, is_exchange?: boolean}[]
---@field private created pgolua.Temporary[] the folders that it made, parents first
---@field private handle? pgolua.Temporary of the hidden folder
---@field private made table<string, true> folders known to exist
---@field private inputs table<string, {source: string}> by identity
---@field private displaced integer
local Staging = {}
Staging.__index = Staging

---Lists an application's files, so that the next run can remove those that it no longer writes, and only those.
Staging.MANIFEST = ".pgolua-files"
local HIDDEN_PREFIX = ".pgolua-staging-"

---Whether a folder is pgolua's output, and so no part of an application around it.
---@param folder string
function Staging.wrote(folder)
  return paths.is_file(folder .. "/" .. Staging.MANIFEST) or paths.name(folder):find(HIDDEN_PREFIX, 1, true) == 1
end

---@param folder string
---@param inputs {source: string, identity: string}[] files that must not be replaced or removed
---@return pgolua.Staging
function Staging.new(folder, inputs)
  local self = setmetatable(
    { folder = folder, staged = {}, moves = {}, created = {}, made = {}, inputs = {}, displaced = 0 },
    Staging
  )
  for _, file in ipairs(inputs) do
    self.inputs[file.identity] = file
  end
  return self
end

---@private
---@param folder string
function Staging:ensure_folder(folder)
  if not self.made[folder] and not paths.is_folder(folder) then
    self:ensure_folder(paths.folder(folder))
    local made, reason = core.provisional_folder(paths.folder(folder), paths.name(folder))
    if made then
      table.insert(self.created, made)
    elseif not paths.is_folder(folder) then
      error(("%s: cannot create the folder: %s"):format(folder, reason), 0)
    end
  end
  self.made[folder] = true
end

---@private
---@return string
function Staging:hidden_folder()
  if not self.hidden then
    self:ensure_folder(self.folder)
    local made, reason = core.temporary_folder(self.folder, HIDDEN_PREFIX)
    self.handle = made or error(("%s: cannot write in the folder: %s"):format(self.folder, reason), 0)
    self.hidden = paths.join(self.folder, self.handle.name)
  end
  return self.hidden
end

---Where to write a file. It is left out if nothing is written there.
---@param target string relative to the output folder
---@return string
function Staging:path_for(target)
  local path = ("%s/%d-%s"):format(self:hidden_folder(), #self.staged, paths.name(target):sub(-100))
  self.staged[#self.staged + 1] = { path = path, target = target }
  return path
end

---@private
---@param from string
---@param to string
function Staging:move(from, to)
  local moved, reason = os.rename(from, to)
  if not moved then
    error(("%s: cannot be moved to %s: %s"):format(from, to, reason), 0)
  end
  table.insert(self.moves, { from = from, to = to })
end

---Whether a path is where an input lies. A hard link to an input elsewhere can be replaced without harm.
---@private
---@param path string
function Staging:is_input(path)
  local status = lfs.attributes(path)
  local input = status and self.inputs[paths.identity(status)]
  if not input then
    return false
  end
  local function place(file)
    return paths.join(assert(core.real_path(paths.folder(file))), paths.name(file))
  end
  return place(path) == place(input.source) or place(path) == core.real_path(input.source)
end

---Moves a file into the hidden folder, with which it is removed at the end.
---@private
---@param path string
function Staging:displace(path)
  self.displaced = self.displaced + 1
  self:move(path, ("%s/old-%d"):format(self:hidden_folder(), self.displaced))
end

---Removes the files of the last run that this one does not write, unless they were changed since.
---@private
---@param written table<string, true>
function Staging:remove_stale(written)
  local manifest = paths.join(self.folder, Staging.MANIFEST)
  local listed_at = lfs.attributes(manifest, "modification")
  for size, target in (listed_at and paths.read(manifest) or ""):gmatch "(%d+) ([^\n]+)" do
    local path = paths.join(self.folder, target)
    local status = not written[target] and not ("/" .. target):find "/%.%./" and lfs.symlinkattributes(path)
    local is_ours = status
      and status.mode == "file"
      and status.size == tonumber(size)
      and status.modification <= listed_at
    if is_ours and not self:is_input(path) then
      self:displace(path)
    end
  end
end

---Refuses to put a file in the place of a folder, a device, a pipe, or a link to a stream such as /dev/stdout.
---@param path string
---@return boolean is_present
function Staging:check_target(path)
  local status = lfs.symlinkattributes(path)
  local kind = status and status.mode == "link" and lfs.attributes(path, "mode") or status and status.mode
  if not status then
    return false
  elseif status.mode == "directory" then
    error(path .. ": a folder is in the way of this output", 0)
  elseif (kind ~= "file" and kind ~= "link" and kind ~= "directory") or (status.target or ""):find "^/proc/" then
    error(path .. ": is not a regular file, so an output cannot replace it", 0)
  elseif self:is_input(path) then
    error(path .. ": the output would replace this input; choose another place with -o", 0)
  end
  return true
end

---Exchanging a file with its successor leaves no moment without one of them.
---@private
---@param staged string
---@param path string
function Staging:place(staged, path)
  self:ensure_folder(paths.folder(path))
  if self:check_target(path) then
    if core.exchange(staged, path) then
      return table.insert(self.moves, { from = staged, to = path, is_exchange = true })
    end
    self:displace(path)
  end
  self:move(staged, path)
end

---@private
---@param options {folders: string[], manifest: boolean}
function Staging:place_all(options)
  local files, written, lines = {}, {}, {}
  for _, file in ipairs(self.staged) do
    local size = lfs.attributes(file.path, "size")
    if size then
      files[#files + 1], written[file.target] = file, true
      lines[#lines + 1] = not file.target:find "\n" and ("%d %s\n"):format(size, file.target) or nil
    end
  end
  if options.manifest then
    paths.write(self:path_for(Staging.MANIFEST), table.concat(lines))
    files[#files + 1] = self.staged[#self.staged]
    self:remove_stale(written)
  end
  for _, folder in ipairs(options.folders) do
    self:ensure_folder(paths.join(self.folder, folder))
  end
  for _, file in ipairs(files) do
    self:place(file.path, paths.join(self.folder, file.target))
  end
end

---Puts the staged files in place.
---@param options {folders: string[], manifest: boolean} the subfolders to make, and whether to keep a manifest
function Staging:commit(options)
  core.uninterrupted(function()
    local succeeded, problem = pcall(self.place_all, self, options)
    if not succeeded then
      for index = #self.moves, 1, -1 do
        local move = self.moves[index]
        local undo = move.is_exchange and core.exchange or os.rename
        undo(move.to, move.from)
      end
      error(problem, 0)
    end
    for _, folder in ipairs(self.created) do
      folder:keep()
    end
  end)
end

---@param problem any the error that ends the staging's scope. It is told again with the path that the user knows
function Staging:__close(problem)
  if self.handle then
    self.handle:close()
  end
  for index = #self.created, 1, -1 do
    self.created[index]:close()
  end
  for _, file in ipairs(type(problem) == "string" and self.staged or {}) do
    if problem:sub(1, #file.path + 1) == file.path .. ":" then
      error(paths.join(self.folder, file.target) .. problem:sub(#file.path + 1), 0)
    end
  end
end

---The same as `new`, for inputs that are known by their paths alone.
---@param folder string
---@param input_paths string[]
---@return pgolua.Staging
function Staging.guarding(folder, input_paths)
  local inputs = {}
  for _, source in ipairs(input_paths) do
    local status = lfs.attributes(source)
    inputs[#inputs + 1] = status and { source = source, identity = paths.identity(status) } or nil
  end
  return Staging.new(folder, inputs)
end

---Writes one file, whole or not at all.
---@param path string
---@param contents string|fun(staged_path: string) the bytes, or a function that writes them
---@param input_paths string[] files that it must not replace
---@param commit_others? fun() puts in place what must not appear without this file
function Staging.save(path, contents, input_paths, commit_others)
  local staging <close> = Staging.guarding(paths.folder(path), input_paths)
  staging:check_target(path)
  local staged_path = staging:path_for(paths.name(path))
  if type(contents) == "function" then
    contents(staged_path)
  else
    paths.write(staged_path, contents)
  end
  core.uninterrupted(function()
    if commit_others then
      commit_others()
    end
    staging:commit { folders = {}, manifest = false }
  end)
end

return Staging
