-- Files and folders for specs, which run from the project's root. Every path returned is absolute.
local at_exit = require "support.at_exit"
local lfs = require "lfs"
local process = require "support.process"

local files = { root = assert(lfs.currentdir()) }

function files.absolute(path)
  return path:sub(1, 1) == "/" and path or files.root .. "/" .. path
end

function files.basename(path)
  return path:match "[^/]*$"
end

function files.dirname(path)
  return files.absolute(path):match "^(.*)/"
end

function files.exists(path)
  return lfs.attributes(path, "mode") ~= nil
end

function files.size(path)
  return assert(lfs.attributes(path, "size"))
end

function files.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return assert(file:read "a")
end

---Makes a folder and its parents.
function files.mkdir(path)
  if path ~= "" and not files.exists(path) then
    files.mkdir(files.dirname(path))
    assert(lfs.mkdir(path) or files.exists(path), "cannot create " .. path)
  end
  return files.absolute(path)
end

---Writes a file, making its folder if need be.
function files.write(path, content)
  files.mkdir(files.dirname(path))
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(content))
  return files.absolute(path)
end

---Copies a file to a new path, or a folder's contents into another folder.
function files.copy(from, to)
  files.mkdir(files.dirname(to))
  process.output { "cp", "-RLT", from, to }
  return files.absolute(to)
end

function files.remove(path)
  process.output { "rm", "-rf", "--", path }
end

---The sorted paths in a folder whose names match a Lua pattern; none if there is no such folder.
function files.list(folder, pattern)
  local paths = {}
  if files.exists(folder) then
    for name in lfs.dir(folder) do
      if name ~= "." and name ~= ".." and name:match(pattern or "") then
        paths[#paths + 1] = files.absolute(folder) .. "/" .. name
      end
    end
  end
  table.sort(paths)
  return paths
end

local scratch
local folders_made = 0

---A new empty folder under build/, removed when the run ends unless $KEEP_TEMP is set.
function files.temp_folder()
  if not scratch then
    scratch = process.output({ "mktemp", "-d", files.mkdir "build/tmp" .. "/XXXXXXXX" }):match "[^\n]+"
    if not os.getenv "KEEP_TEMP" then
      at_exit(function()
        files.remove(scratch)
      end)
    end
  end
  folders_made = folders_made + 1
  return files.mkdir(scratch .. "/" .. folders_made)
end

---Writes a file of that name in a new temporary folder.
function files.temp_file(name, content)
  return files.write(files.temp_folder() .. "/" .. name, content)
end

return files
