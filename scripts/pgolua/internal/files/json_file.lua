-- Reads the JSON files that lie beside an application, accepting what the .NET host accepts.
local json = require("pgolua.core").json
local text_file = require "pgolua.internal.files.text_file"

local json_file = {}

---The host stops reading at the end of the outermost object.
---@param text string
---@param path string for messages
---@return any document
function json_file.decode(text, path)
  local document, problem, position = json.decode(text)
  if document == nil then
    local before = text:sub(1, position - 1)
    local line = select(2, before:gsub("\n", "")) + 1
    document = json.decode(before)
    if type(document) ~= "table" then
      error(("%s:%d: not valid JSON: %s"):format(path, line, problem), 0)
    end
  end
  return document
end

---@param path string
---@return any document
function json_file.read(path)
  return json_file.decode(text_file.read(path), path)
end

return json_file
