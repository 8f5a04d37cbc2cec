-- `.pgolua-files` lists what a run wrote in a folder, so that the next run can remove what it no longer writes.
-- After a heading, each line is a hash, a tab and a path. A list without the heading has a size and a space before each
-- path; a size does not show that a file is unedited, so such a list only says which files were written.
local paths = require "pgolua.internal.files.paths"

local file_list = { NAME = ".pgolua-files" }

local HEADING = "pgolua-files\txxh128\n"

---@class pgolua.FileListEntry
---@field target string relative to the folder
---@field hash? string

---@param folder string
---@return pgolua.FileListEntry[] files none if the folder has no list
function file_list.read(folder)
  local path, files = paths.join(folder, file_list.NAME), {}
  local text = paths.is_file(path) and paths.read(path) or ""
  local has_hashes = text:sub(1, #HEADING) == HEADING
  for line in text:gmatch "[^\n]+" do
    local first, target = line:match(has_hashes and "^(%x+)\t([^\0]+)$" or "^(%d+) ([^\0]+)$")
    if target and paths.stays_inside(target) then
      files[#files + 1] = { target = target, hash = has_hashes and first or nil }
    end
  end
  return files
end

---The runtimeconfig files that a folder's list names and that are still there: one for each application written in it.
---@param folder string
---@return string[] names
function file_list.applications(folder)
  local names = {}
  for _, file in ipairs(file_list.read(folder)) do
    if file.target:find "^[^/]+%.runtimeconfig%.json$" and paths.is_file(paths.join(folder, file.target)) then
      names[#names + 1] = file.target
    end
  end
  return names
end

---A path with a line break in it is left off, so that file is never removed.
---@param files pgolua.FileListEntry[]
---@return string
function file_list.format(files)
  local lines = { HEADING }
  for _, file in ipairs(files) do
    if not file.target:find "\n" then
      lines[#lines + 1] = ("%s\t%s\n"):format(file.hash, file.target)
    end
  end
  return table.concat(lines)
end

return file_list
