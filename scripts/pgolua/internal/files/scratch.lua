-- A temporary folder, which goes with all that it holds when it is closed or collected, or a signal ends the program.
local core = require "pgolua.core"
local lfs = require "lfs"
local paths = require "pgolua.internal.files.paths"

---@class pgolua.Scratch
---@field path string absolute
---@field private handle pgolua.Temporary
local Scratch = {}
Scratch.__index = Scratch

---@param parent? string where to make it; the system's folder for temporary files by default
---@return pgolua.Scratch
function Scratch.new(parent)
  parent = parent or paths.temporary()
  local handle, reason = core.temporary_folder(parent, ".pgolua-scratch-")
  if not handle then
    error(("%s: cannot write in the folder: %s"):format(parent, reason), 0)
  end
  return setmetatable({ path = paths.join(assert(core.real_path(parent)), handle.name), handle = handle }, Scratch)
end

---Makes a folder inside it.
---@param name string
---@return string path
function Scratch:folder(name)
  local path = paths.join(self.path, name)
  local is_made, reason = lfs.mkdir(path)
  return is_made and path or error(("%s: cannot create the folder: %s"):format(path, reason), 0)
end

function Scratch:close()
  self.handle:close()
end
Scratch.__close = Scratch.close

return Scratch
