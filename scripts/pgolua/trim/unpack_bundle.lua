-- A trim reads a folder, so a single-file bundle is unpacked into a temporary one.
local Scratch = require "pgolua.internal.files.scratch"
local core = require "pgolua.core"
local paths = require "pgolua.internal.files.paths"

---@param bundle string
---@param scratch pgolua.Scratch
local function write_members(bundle, scratch)
  local archive <close> = core.program(1)
  for _, member in ipairs(archive:add_archive(bundle)) do
    if not paths.stays_inside(member.path) then
      error(("%s: the path of its member %s leads out of the application"):format(bundle, member.path), 0)
    end
    for slash in member.path:gmatch "()/" do
      local folder = member.path:sub(1, slash - 1)
      if not paths.is_folder(paths.join(scratch.path, folder)) then
        scratch:folder(folder)
      end
    end
    paths.write(paths.join(scratch.path, member.path), assert(archive:read_member(member.number)))
  end
end

---@param bundle string
---@return pgolua.Scratch
return function(bundle)
  local scratch = Scratch.new()
  local is_written, problem = pcall(write_members, bundle, scratch)
  if not is_written then
    scratch:close()
    error(problem, 0)
  end
  return scratch
end
