-- Reads the JSON files that lie beside an application.
local json = require("pgolua.core").json
local text_file = require "pgolua.internal.files.text_file"

local json_file = {}

---@param path string
---@return any document
---@return string text in UTF-8
function json_file.read(path)
  local text = text_file.read(path)
  local document, problem, position = json.decode(text)
  if document == nil then
    local line = select(2, text:sub(1, position - 1):gsub("\n", "")) + 1
    error(("%s:%d: not valid JSON: %s"):format(path, line, problem), 0)
  end
  return document, text
end

return json_file
