-- Names from a binary may hold any bytes. These make them text that shows as what it is.
local core = require "pgolua.core"

local escape = {}

---Valid UTF-8, with U+FFFD for each byte that was not.
---@param text string
---@return string
function escape.valid(text)
  local pieces, start = {}, 1
  while true do
    local _, bad = utf8.len(text, start)
    if not bad then
      return start == 1 and text or table.concat(pieces) .. text:sub(start)
    end
    pieces[#pieces + 1], start = text:sub(start, bad - 1) .. "\u{FFFD}", bad + 1
  end
end

---@param character string
local function as_json_escape(character)
  return ("\\u%04x"):format(utf8.codepoint(character))
end

---JSON text, which stays valid UTF-8 whatever bytes the value's strings hold, and has no raw control character.
---@param value any
---@return string
function escape.json(value)
  local text = escape.valid(core.json.encode(value))
  return text:find("\xC2", 1, true) and text:gsub("\xC2[\x80-\x9F]", as_json_escape) or text
end

---One line of valid UTF-8, with \xNN for each byte that a terminal or a viewer would act on, or could not show.
---@param text string
---@return string
function escape.printable(text)
  return core.printable(text)
end

return escape
