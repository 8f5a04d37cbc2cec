-- A temporary folder, which goes with all that it holds when it is closed or collected.
local lfs = require "lfs"
local paths = require "pgolua.paths"

---@class pgolua.Scratch
---@field path? string nil once it is closed
local Scratch = {}
Scratch.__index = Scratch

---@param path string
local function make_folder(path)
  local is_made, reason = lfs.mkdir(path)
  return is_made and path or error(("%s: cannot create the folder: %s"):format(path, reason), 0)
end

---@return pgolua.Scratch
function Scratch.new()
  local parent = os.getenv "TMPDIR" or ""
  local path = paths.join(parent == "" and "/tmp" or parent, ("pgolua-%x"):format(math.random(0)))
  return setmetatable({ path = make_folder(path) }, Scratch)
end

---Makes a folder inside it.
---@param name string
---@return string path
function Scratch:folder(name)
  return make_folder(paths.join(self.path, name))
end

---@param path string
local function remove(path)
  for _, name in ipairs(lfs.symlinkattributes(path, "mode") == "directory" and paths.list(path) or {}) do
    remove(paths.join(path, name))
  end
  os.remove(path)
end

function Scratch:close()
  if self.path then
    remove(self.path)
    self.path = nil
  end
end
Scratch.__close, Scratch.__gc = Scratch.close, Scratch.close

return Scratch
