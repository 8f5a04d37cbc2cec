-- Reads the JSON files that lie beside an application.
local json = require("pgolua.core").json
local paths = require "pgolua.paths"

local json_file = {}

---@param path string
---@return any document
---@return string text without its byte-order mark
function json_file.read(path)
  local text = paths.read(path):gsub("^\u{FEFF}", "")
  local document, problem, position = json.decode(text)
  if document == nil then
    local line = select(2, text:sub(1, position - 1):gsub("\n", "")) + 1
    error(("%s:%d: not valid JSON in UTF-8: %s"):format(path, line, problem), 0)
  end
  return document, text
end

return json_file
