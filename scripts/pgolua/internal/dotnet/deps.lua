-- NAME.deps.json, which lists an application's files. The host refuses to start if one of them is missing.
local json = require("pgolua.core").json
local json_file = require "pgolua.internal.files.json_file"
local paths = require "pgolua.internal.files.paths"

local deps = {}

---@param path string
---@return table
function deps.read(path)
  local document = json_file.read(path)
  return type(document) == "table" and document or error(path .. ": must be a JSON object", 0)
end

---@param value any
---@return table fields none, for what is no table
local function fields_of(value)
  return type(value) == "table" and value or {}
end

-- Where the host looks for an asset of each kind, relative to the application's folder.
---@type table<string, fun(asset: string): string>
local PLACES = {
  runtime = paths.name,
  native = paths.name,
  runtimeTargets = tostring,
  resources = function(asset)
    return asset:match "%f[^/\0][^/]+/[^/]+$" or asset
  end,
}

---@param library table
---@param gone table<string, true>
---@return boolean changed
local function remove_assets(library, gone)
  local changed = false
  for kind, place_of in pairs(PLACES) do
    local assets, lost_one = fields_of(library[kind]), false
    for asset in pairs(assets) do
      if gone[place_of(tostring(asset))] then
        assets[asset], lost_one, changed = nil, true, true
      end
    end
    if lost_one and next(assets) == nil then
      library[kind] = nil
    end
  end
  return changed
end

---The file's text without some files, or nil when it lists none of them.
---@param path string
---@param gone table<string, true> paths relative to the application's folder
---@return string?
function deps.without(path, gone)
  local document, changed = deps.read(path), false
  for _, target in pairs(fields_of(document.targets)) do
    for _, library in pairs(fields_of(target)) do
      changed = remove_assets(fields_of(library), gone) or changed
    end
  end
  return changed and json.encode(document) .. "\n" or nil
end

return deps
