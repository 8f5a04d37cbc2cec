-- Paths, folder listings and whole small files. A failure raises a message that names the path.
local core = require "pgolua.core"
local lfs = require "lfs"

local paths = {}

local IS_WINDOWS = core.system == "win"
-- For a pattern's set. Either is a separator on Windows; pgolua itself always adds "/".
local SEPARATORS = IS_WINDOWS and "/\\" or "/"
local SEPARATOR, IN_NAME = "[" .. SEPARATORS .. "]", "[^" .. SEPARATORS .. "]"

---A file that is always empty.
paths.NULL = IS_WINDOWS and "NUL" or "/dev/null"
---What a program's name ends with.
paths.PROGRAM_EXTENSION = IS_WINDOWS and ".exe" or ""

---@param path string
---@return string drive such as "C:", or ""
---@return string rest
local function split_drive(path)
  local drive = IS_WINDOWS and path:match "^%a:" or ""
  return drive, path:sub(#drive + 1)
end

---@param path string
---@return string
function paths.name(path)
  local _, rest = split_drive(path)
  return rest:match("^.*" .. SEPARATOR .. "(.*)") or rest
end

---@param path string
---@return string
function paths.folder(path)
  local drive, rest = split_drive(path)
  local folder = rest:match("^(.*)" .. SEPARATOR)
  return drive .. (folder == "" and rest:sub(1, 1) or folder or ".")
end

---Whether a path ends with a separator, and so can only be a folder's.
---@param path string
---@return boolean
function paths.ends_as_folder(path)
  return path:sub(-1):find(SEPARATOR) ~= nil
end

---The same path with no separator at its end, unless it is a root.
---@param path string
---@return string
function paths.trimmed(path)
  local drive, rest = split_drive(path)
  return drive .. (rest:match("^(.-" .. IN_NAME .. ")" .. SEPARATOR .. "*$") or rest)
end

---@param path string
---@return boolean
function paths.is_absolute(path)
  return select(2, split_drive(path)):find("^" .. SEPARATOR) ~= nil
end

---Whether a relative path, written with "/", can name nothing outside its folder.
---@param path string
---@return boolean
function paths.stays_inside(path)
  return not ("/" .. path):find "/%.?%.?/" and not (IS_WINDOWS and path:find "[\\:]")
end

---@param folder string
---@param name string
---@return string
function paths.join(folder, name)
  return folder == "." and name or paths.ends_as_folder(folder) and folder .. name or folder .. "/" .. name
end

---The folders of a variable such as PATH.
---@param variable string
---@return fun(): string?
function paths.listed_in(variable)
  return (os.getenv(variable) or ""):gmatch(IS_WINDOWS and '[^;"]+' or "[^:]+")
end

---@return string? folder the user's own
function paths.home()
  return (os.getenv(IS_WINDOWS and "USERPROFILE" or "HOME") or ""):match ".+"
end

---@return string folder for temporary files
function paths.temporary()
  return (os.getenv(IS_WINDOWS and "TEMP" or "TMPDIR") or ""):match ".+" or IS_WINDOWS and "." or "/tmp"
end

---The path with another extension, which includes its dot.
---@param path string
---@param extension string
---@return string
function paths.with_extension(path, extension)
  return (path:match("^(.*)%.[^." .. SEPARATORS .. "]*$") or path) .. extension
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
  local function fail(reason)
    error(("%s: cannot list the folder: %s"):format(folder, reason), 0)
  end
  local opened, next_name, listing = pcall(lfs.dir, folder)
  if not opened then
    fail(tostring(next_name):match "^.*: (.*)")
  end
  -- On Windows only the first step tells that the folder cannot be read.
  local names, name, reason = {}, next_name(listing)
  if reason then
    fail(reason)
  end
  while name do
    names[#names + 1] = name ~= "." and name ~= ".." and name or nil
    name = next_name(listing)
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
  if written then
    written, reason = file:flush() -- not every C library's fclose tells of a failure
  end
  local closed, last_reason = file:close()
  if not (written and closed) then
    error(("%s: cannot write: %s"):format(path, reason or last_reason), 0)
  end
end

---Gives a file another name, to be read by. Windows lets few users make symbolic links, so there it may be a copy.
---@param existing string
---@param path string
function paths.link(existing, path)
  local is_made, reason = lfs.link(core.real_path(existing) or existing, path, not IS_WINDOWS)
  if not is_made and IS_WINDOWS then
    paths.write(path, paths.read(existing))
  elseif not is_made then
    error(("%s: cannot create the link: %s"):format(path, reason), 0)
  end
end

---A file's path with its name as its folder lists it, where the file system takes other spellings too.
---@param path string
---@return string
function paths.as_listed(path)
  local real = lfs.symlinkattributes(path, "mode") == "file" and core.real_path(path)
  return real and path:sub(1, #path - #paths.name(path)) .. paths.name(real) or path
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
