-- Names from a binary may hold any bytes. These make them text that shows as what it is.
local json = require("pgolua.core").json
local lpeg = require "lpeg"

local escape = {}

---@param bytes string
local function spelled(bytes)
  return (bytes:gsub(".", function(byte)
    return ("\\x%02X"):format(byte:byte())
  end))
end

---@param text string
---@param replace fun(byte: string): string
local function replace_invalid(text, replace)
  local pieces, start = {}, 1
  while true do
    local _, bad = utf8.len(text, start)
    if not bad then
      return start == 1 and text or table.concat(pieces) .. text:sub(start)
    end
    pieces[#pieces + 1], start = text:sub(start, bad - 1) .. replace(text:sub(bad, bad)), bad + 1
  end
end

---Valid UTF-8, with U+FFFD for each byte that was not.
---@param text string
---@return string
function escape.valid(text)
  return replace_invalid(text, function()
    return "\u{FFFD}"
  end)
end

---JSON text, which stays valid UTF-8 whatever bytes the value's strings hold.
---@param value any
---@return string
function escape.json(value)
  return escape.valid(json.encode(value))
end

local PLAIN = lpeg.R " ~" ^ 0 * -1
-- Control characters of both sets, line and paragraph separators, what reverses the writing direction, and U+FFFE/F.
local UNPRINTABLE =
  { "[\0-\31\127]", "\xC2[\x80-\x9F]", "\xE2\x80[\xA8-\xAE]", "\xE2\x81[\xA6-\xA9]", "\xEF\xBF[\xBE\xBF]" }

---One line of valid UTF-8, with \xNN for each byte that a terminal or a viewer would act on, or could not show.
---@param text string
---@return string
function escape.printable(text)
  if PLAIN:match(text) then
    return text
  end
  text = replace_invalid(text, spelled)
  for _, pattern in ipairs(UNPRINTABLE) do
    text = text:gsub(pattern, spelled)
  end
  return text
end

return escape
