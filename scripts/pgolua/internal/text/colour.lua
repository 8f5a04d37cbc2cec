-- Colour for text that goes to a terminal. Anywhere else, or with NO_COLOR set, text stays as it is.
local core = require "pgolua.core"

local colour = {}

-- ECMA-48's graphic renditions.
local STYLES =
  { error = "1;31", warning = "1;33", heading = "1", faint = "2", text = "32", number = "33", handle = "36" }

---@alias pgolua.Colour "error"|"warning"|"heading"|"faint"|"text"|"number"|"handle"

---@param stream pgolua.Stream where the text will go
---@param style pgolua.Colour
---@param text string
---@return string
function colour.paint(stream, style, text)
  return core.has_colour(stream) and ("\27[%sm%s\27[0m"):format(STYLES[style], text) or text
end

---Marks the headings in a text report for stdout: lines that start at the margin and end with a colon.
---@param text string
---@return string
function colour.headings(text)
  return core.has_colour "stdout"
      and text:gsub("%f[^\n\0]%S[^\n]*:%f[\n]", function(heading)
        return colour.paint("stdout", "heading", heading)
      end)
    or text
end

---Marks the severity in a line for stderr, such as "pgolua: warning: ..." or "a.cs(1,2): error IL2026: ...".
---@param line string
---@return string
function colour.severity(line)
  local first, last = line:find "%f[%a]%l+ IL%d+:"
  if not first then
    first, last = line:find "warning:"
  end
  if not first then
    return line
  end
  local label = line:sub(first, last)
  local painted = colour.paint("stderr", label:find "^error" and "error" or "warning", label)
  return line:sub(1, first - 1) .. painted .. line:sub(last + 1)
end

return colour
