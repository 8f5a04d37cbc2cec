-- Tells by its contents whether a file that has an assembly's name is really its documentation or its symbols.
local core = require "pgolua.core"

local companions = {}

local HEAD_SIZE = 4096

---@param path string
---@return string
local function head_of(path)
  local file <close> = io.open(path, "rb")
  return file and file:read(HEAD_SIZE) or ""
end

---Compilers start the file with <doc><assembly><name>.
---@param path string
---@return boolean
function companions.is_documentation(path)
  local tags = {}
  for _, event in ipairs((core.read_xml(head_of(path), {}))) do
    tags[#tags + 1] = event and event.tag or nil
  end
  return table.concat(tags, " ", 1, math.min(#tags, 3)) == "doc assembly name"
end

---A portable PDB, or a Windows one.
---@param path string
---@return boolean
function companions.is_symbols(path)
  local head = head_of(path)
  return head:find "^BSJB" ~= nil or head:find "^Microsoft C/C%+%+ " ~= nil
end

return companions
