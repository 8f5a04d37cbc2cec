-- Fills an output folder wholly or not at all. Files are written to a hidden folder inside it and then renamed into
-- place; a failure undoes every step that was taken, and a signal waits for the last. SIGKILL leaves the hidden folder,
-- which the next run removes.
local Journal = require "pgolua.internal.files.journal"
local core = require "pgolua.core"
local file_list = require "pgolua.internal.files.file_list"
local lfs = require "lfs"
local paths = require "pgolua.internal.files.paths"

---@class pgolua.StagedFile: pgolua.FileListEntry
---@field path string in the hidden folder
---@field is_unchanged? boolean the output folder has it already, with the same bytes and mode

---What became of the files that the last run listed and this one did not write.
---@class pgolua.StaleFiles
---@field deleted string[] relative to the output folder
---@field warnings string[] one for each that stays, since it may have been edited

---@class pgolua.Staging
---@field folder string the output folder
---@field private hidden? string
---@field private staged pgolua.StagedFile[]
---@field private by_path table<string, pgolua.StagedFile>
---@field private folder_modes table<string, integer> by path
---@field private journal pgolua.Journal
---@field private created pgolua.Temporary[] the folders that it made, parents first
---@field private handle? pgolua.Temporary of the hidden folder
---@field private made table<string, true> folders known to exist
---@field private inputs table<string, {source: string}> by identity
---@field private displaced integer
local Staging = {}
Staging.__index = Staging

local HIDDEN_PREFIX, RESCUED_PREFIX = ".pgolua-staging-", "pgolua-rescued-"
local OWNER_ALL = tonumber("700", 8)

---Whether a folder's name is that of a run's hidden folder.
---@param name string
function Staging.is_hidden(name)
  return name:find(HIDDEN_PREFIX, 1, true) == 1
end

---@param folder string
---@param inputs {source: string, identity: string}[] files that must not be replaced or removed
---@return pgolua.Staging
function Staging.new(folder, inputs)
  local self = setmetatable({ folder = folder, staged = {}, by_path = {}, displaced = 0 }, Staging)
  self.folder_modes, self.created, self.made, self.inputs, self.journal = {}, {}, {}, {}, Journal.new()
  for _, file in ipairs(inputs) do
    self.inputs[file.identity] = file
  end
  return self
end

---Gives a folder of the output, if it comes to be made, the mode of the one that it stands for; of several, what they
---all allow. Its owner can always fill it. Call this before a file is staged in it.
---@param target string relative to the output folder, which is "."
---@param source string
function Staging:copy_folder_mode(target, source)
  local path = target == "." and self.folder or paths.join(self.folder, target)
  self.folder_modes[path] = (self.folder_modes[path] or ~0) & paths.mode(source) | OWNER_ALL
end

---@private
---@param folder string
function Staging:ensure_folder(folder)
  if not self.made[folder] and not paths.is_folder(folder) then
    local path, mode = paths.trimmed(folder), self.folder_modes[folder]
    if paths.folder(path) == path then
      error(folder .. ": there is no such drive or folder", 0)
    end
    self:ensure_folder(paths.folder(path))
    local made, reason = core.provisional_folder(paths.folder(path), paths.name(path))
    if made then
      table.insert(self.created, made)
    elseif not paths.is_folder(folder) then
      error(("%s: cannot create the folder: %s"):format(folder, reason), 0)
    end
    if made and mode then
      core.set_mode(folder, mode) -- while it is empty. This fails only where folders have no modes
    end
  end
  self.made[folder] = true
end

---A subfolder that was there already loses the rights that its source does not give.
---@private
function Staging:narrow_folders()
  for path, mode in pairs(self.folder_modes) do
    if path ~= self.folder and lfs.symlinkattributes(path, "mode") == "directory" then
      self.journal:narrow(path, mode)
    end
  end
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
  self.by_path[path] = { path = path, target = target }
  self.staged[#self.staged + 1] = self.by_path[path]
  return path
end

---Stages a file. If the output folder has the same one already, that stays untouched.
---@param target string relative to the output folder
---@param contents string
---@param source? string the file that it was made from, whose mode it gets
function Staging:put(target, contents, source)
  self:fill(self.by_path[self:path_for(target)], contents, source)
end

---The same for a file that is staged already.
---@param target string
---@param contents string
---@param source? string
function Staging:replace(target, contents, source)
  for _, file in ipairs(self.staged) do
    if file.target == target then
      os.remove(file.path) -- it may be read-only, or mapped
      return self:fill(file, contents, source)
    end
  end
  error(target .. " is not staged")
end

---@private
---@param file pgolua.StagedFile
---@param contents string
---@param source? string
function Staging:fill(file, contents, source)
  local path, present = file.path, paths.join(self.folder, file.target)
  paths.write(path, contents)
  if source then
    core.set_mode(path, paths.mode(source)) -- until then, the hidden folder's own mode keeps it private
  end
  local new, old = lfs.attributes(path), lfs.symlinkattributes(present)
  local looks_same = old and old.mode == "file" and old.size == new.size and old.permissions == new.permissions
  file.hash = core.hash_file(path) or error(path .. ": cannot be read back", 0)
  file.is_unchanged = looks_same and core.hash_file(present) == file.hash
end

---Has the engine write files at paths from `path_for`. One that the output folder has already is not written again, and
---its output's `target` or `pdb_target` then names the file that is there.
---@param plan pgolua.Plan
---@param outputs pgolua.Output[]
---@return pgolua.OutputResult[]
function Staging:write(plan, outputs)
  local function destination(path)
    return path and paths.join(self.folder, self.by_path[path].target)
  end
  local function record(path, hash, is_unchanged)
    if path then
      self.by_path[path].hash, self.by_path[path].is_unchanged = hash, is_unchanged
    end
    return is_unchanged and destination(path) or path
  end
  for _, output in ipairs(outputs) do
    output.replaces, output.pdb_replaces = destination(output.target), destination(output.pdb_target)
  end
  local results = plan:write(outputs)
  for index, output in ipairs(outputs) do
    local result = results[index]
    output.target = record(output.target, result.hash, result.is_unchanged)
    output.pdb_target = record(output.pdb_target, result.pdb_hash, result.pdb_is_unchanged)
  end
  return results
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
    return paths.join(assert(core.real_path(paths.folder(file))), paths.name(paths.as_listed(file)))
  end
  return place(path) == place(input.source) or place(path) == place(core.real_path(input.source) or input.source)
end

---Moves a file into the hidden folder, with which it is removed at the end.
---@private
---@param path string
function Staging:displace(path)
  self.displaced = self.displaced + 1
  self.journal:set_aside(path, ("%s/old-%d"):format(self:hidden_folder(), self.displaced))
end

---Whether a path is another name of a file that stays in place, through a link or on a disk that ignores case.
---@private
---@param path string
---@param hash string
function Staging:is_unchanged_output(path, hash)
  for _, file in ipairs(self.staged) do
    local status = file.is_unchanged and file.hash == hash and lfs.attributes(paths.join(self.folder, file.target))
    if status and paths.identity(status) == paths.identity(lfs.attributes(path)) then
      return true
    end
  end
  return false
end

---Removes the files of the last run that this one does not write, if their bytes are still the ones written.
---@private
---@param written table<string, true>
---@return pgolua.StaleFiles
function Staging:remove_stale(written)
  local stale = { deleted = {}, warnings = {} }
  for _, file in ipairs(file_list.read(self.folder)) do
    local path = paths.join(self.folder, file.target)
    if not written[file.target] and lfs.symlinkattributes(path, "mode") == "file" and not self:is_input(path) then
      if not file.hash or core.hash_file(path) ~= file.hash then
        local doubt = file.hash and "it was changed" or "the list of the last run cannot show whether it was changed"
        table.insert(stale.warnings, path .. ": no longer part of the output, but not deleted, since " .. doubt)
      elseif not self:is_unchanged_output(path, file.hash) then
        self:displace(path)
        table.insert(stale.deleted, file.target)
      end
    end
  end
  return stale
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

---@private
---@param staged string
---@param path string
function Staging:place(staged, path)
  self:ensure_folder(paths.folder(path))
  if self:check_target(path) then
    if self.journal:exchange(staged, path) then
      return
    end
    self:displace(path)
  end
  self.journal:add(staged, path)
end

---@private
---@param options {folders: string[], manifest: boolean}
---@return pgolua.StaleFiles
function Staging:place_all(options)
  local files, written, stale = {}, {}, { deleted = {}, warnings = {} }
  for _, file in ipairs(self.staged) do
    if file.hash or paths.is_file(file.path) then
      files[#files + 1], written[file.target] = file, true
    end
  end
  if options.manifest then
    self:put(file_list.NAME, file_list.format(files))
    files[#files + 1] = self.staged[#self.staged]
    stale = self:remove_stale(written)
  end
  self:narrow_folders()
  for _, folder in ipairs(options.folders) do
    self:ensure_folder(paths.join(self.folder, folder))
  end
  for _, file in ipairs(files) do
    local path = paths.join(self.folder, file.target)
    if not (file.is_unchanged and self:check_target(path)) then
      self:place(file.path, path)
    end
  end
  return stale
end

---Takes the hidden folder out of the next run's reach, since it holds files that belong in the output folder.
---@private
---@return string path
function Staging:rescue()
  self.handle:keep()
  local rescued = paths.join(self.folder, RESCUED_PREFIX .. self.handle.name:sub(#HIDDEN_PREFIX + 1))
  return os.rename(self.hidden, rescued) and rescued or assert(self.hidden)
end

---Takes back every step that it can.
---@private
---@return string problems a line for each one that it could not
function Staging:undo()
  local problems, kept_in = {}, nil
  for index, failure in ipairs(self.journal:undo()) do
    local step = failure.step
    problems[index] = ("\n%s: cannot be put back as it was: %s"):format(step.path, failure.reason)
    if step.earlier then
      kept_in = kept_in or self:rescue()
      problems[index] = ("%s; the earlier file is now %s/%s"):format(problems[index], kept_in, paths.name(step.earlier))
    end
  end
  if kept_in and kept_in == self.hidden then
    problems[#problems + 1] = ("\n%s: move these files before the next run, which removes the folder"):format(kept_in)
  end
  return table.concat(problems)
end

---Puts the staged files in place.
---@param options {folders: string[], manifest: boolean} the subfolders to make, and whether to list the files,
---which must then all come from `put` or `write`
---@return pgolua.StaleFiles
function Staging:commit(options)
  return core.uninterrupted(function()
    local succeeded, result = pcall(self.place_all, self, options)
    if not succeeded then
      error(tostring(result) .. self:undo(), 0)
    end
    for _, folder in ipairs(self.created) do
      folder:keep()
    end
    return result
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

---Writes one file, whole or not at all. It keeps the mode of a file that it replaces.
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
  if paths.is_file(path) then
    core.set_mode(staged_path, paths.mode(path))
  end
  core.uninterrupted(function()
    if commit_others then
      commit_others()
    end
    staging:commit { folders = {}, manifest = false }
  end)
end

return Staging
