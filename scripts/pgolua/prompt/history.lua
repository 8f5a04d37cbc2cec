-- The lines typed at the prompt, kept between runs in a plain file. Each is appended at once, so prompts can share it.
-- Where the file cannot be read or written, the prompt works without.
local Staging = require "pgolua.internal.files.staging"
local line_editor = require "pgolua.line_editor"
local paths = require "pgolua.internal.files.paths"

local history = {}

local KEPT_LINES = 1000

local home = paths.home()
local state = (os.getenv "XDG_STATE_HOME" or ""):match "^/.*" or home and home .. "/.local/state"
local path = state and state .. "/pgolua/history"
local last ---@type string?

function history.load()
  local is_read, text = pcall(paths.read, path)
  local lines = {}
  for line in (is_read and text or ""):gmatch "[^\r\n\0]+" do
    lines[#lines + 1] = line
  end
  local recent = table.move(lines, math.max(1, #lines - KEPT_LINES + 1), #lines, 1, {})
  for _, line in ipairs(recent) do
    line_editor.remember(line)
    last = line
  end
  if path and (not paths.is_file(path) or #lines > 2 * KEPT_LINES) then
    pcall(Staging.save, path, recent[1] and table.concat(recent, "\n") .. "\n" or "", {})
  end
end

---@param line string
function history.add(line)
  if line:find "%S" and line ~= last then
    line_editor.remember(line)
    last = line
    local file <close> = path and io.open(path, "a") or nil
    if file then
      file:write(line, "\n")
    end
  end
end

return history
