-- Paths, folder listings and whole small files. A failure raises a message that names the path.
local core = require "pgolua.core"
local lfs = require "lfs"

local paths = {}

---@param path string
---@return string
function paths.name(path)
  return path:match "^.*/(.*)" or path
end

---@param path string
---@return string
function paths.folder(path)
  local folder = path:match "^(.*)/"
  return folder == "" and "/" or folder or "."
end

---@param folder string
---@param name string
---@return string
function paths.join(folder, name)
  return folder == "." and name or folder:sub(-1) == "/" and folder .. name or folder .. "/" .. name
end

---The path with another extension, which includes its dot.
---@param path string
---@param extension string
---@return string
function paths.with_extension(path, extension)
  return (path:match "^(.*)%.[^./]*$" or path) .. extension
end

---The file's name without its extension.
---@param path string
---@return string
function paths.stem(path)
  return paths.with_extension(paths.name(path), "")
end

---@param path string
function paths.is_folder(path)
  return lfs.attributes(path, "mode") == "directory"
end

---@param path string
function paths.is_file(path)
  return lfs.attributes(path, "mode") == "file"
end

---The names in a folder, sorted.
---@param folder string
---@return string[]
function paths.list(folder)
  local opened, next_name, listing = pcall(lfs.dir, folder)
  if not opened then
    error(("%s: cannot list the folder: %s"):format(folder, tostring(next_name):match "^.*: (.*)"), 0)
  end
  local names = {}
  for name in next_name, listing do
    names[#names + 1] = name ~= "." and name ~= ".." and name or nil
  end
  table.sort(names)
  return names
end

---@param path string
---@return string
function paths.read(path)
  local file <close>, problem = io.open(path, "rb")
  local text, reason = (file or error(problem, 0)):read "a"
  return text or error(("%s: %s"):format(path, reason), 0)
end

---@param path string
---@param text string
function paths.write(path, text)
  local file, problem = io.open(path, "wb")
  if not file then
    error(problem, 0)
  end
  local written, reason = file:write(text)
  local closed, last_reason = file:close()
  if not (written and closed) then
    error(("%s: cannot write: %s"):format(path, reason or last_reason), 0)
  end
end

---Makes a symbolic link.
---@param existing string
---@param path string
function paths.link(existing, path)
  local is_made, reason = lfs.link(core.real_path(existing) or existing, path, true)
  if not is_made then
    error(("%s: cannot create the link: %s"):format(path, reason), 0)
  end
end

---The same for every name of one file or folder.
---@param status table from `lfs.attributes`
---@return string
function paths.identity(status)
  return status.dev .. ":" .. status.ino
end

---The permission bits of a file or a folder.
---@param path string
---@return integer
function paths.mode(path)
  local letters, problem = lfs.attributes(path, "permissions")
  return tonumber((letters or error(problem, 0)):gsub("%a", "1"):gsub("-", "0"), 2)
end

---Reads "NAME:a,b", unless a file has that whole name. The colon of a drive is part of the name.
---@param text string
---@return string name
---@return string[] parameters
function paths.split_parameters(text)
  local drive = text:match "^%a:[/\\]" or ""
  local name, rest = text:match("^([^:]*):(.*)$", #drive + 1)
  if not name or paths.is_file(text) then
    return text, {}
  end
  local parameters = {}
  for parameter in rest:gmatch "[^,]+" do
    parameters[#parameters + 1] = parameter:match "^%s*(.-%S)%s*$"
  end
  return drive .. name, parameters
end

return paths
