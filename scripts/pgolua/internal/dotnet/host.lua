-- The platform that pgolua itself runs on.
local core = require "pgolua.core"

local host = {}

local HEAD_SIZE = 4096

---One pgolua runs on every Linux, so it is the shell that tells which C library the machine has.
---@return boolean
local function has_musl()
  local shell <close> = io.open("/bin/sh", "rb")
  return (shell and shell:read(HEAD_SIZE) or ""):find("/ld-musl-", 1, true) ~= nil
end

---@return pgolua.Rid
function host.platform()
  local system = core.system == "linux" and has_musl() and "linux-musl" or core.system
  return { text = system .. "-" .. core.architecture, system = system, architecture = core.architecture }
end

return host
