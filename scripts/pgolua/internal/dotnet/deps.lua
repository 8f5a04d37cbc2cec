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

---@class pgolua.Asset
---@field library table
---@field package_id? string its name and version, as in "Serilog/4.0.0", if the library is a NuGet package
---@field kind string the member of `library` that lists it
---@field key string
---@field path string relative to the folder of the deps.json

---@param document table
---@return pgolua.Asset[] assets in no order
local function assets_of(document)
  local assets = {}
  for _, target in pairs(fields_of(document.targets)) do
    for id, library in pairs(fields_of(target)) do
      local package = fields_of(fields_of(document.libraries)[id]).type == "package" and tostring(id) or nil
      for kind, place_of in pairs(PLACES) do
        for key, details in pairs(fields_of(fields_of(library)[kind])) do
          local path = fields_of(details).localPath
          path = type(path) == "string" and path ~= "" and path or place_of(tostring(key))
          path = path:gsub("\\", "/"):gsub("^%./", "")
          assets[#assets + 1] = { library = library, package_id = package, kind = kind, key = key, path = path }
        end
      end
    end
  end
  return assets
end

---What a file says of its application. One that cannot be read says nothing, so that nothing is removed on its word.
---@param path string
---@return string? rid the platform that the application was published for
---@return pgolua.Asset[] assets
function deps.describe(path)
  local is_read, document = pcall(deps.read, path)
  document = is_read and document or {}
  return tostring(fields_of(document.runtimeTarget).name):match "/(.+)", assets_of(document)
end

---The file's text without some files, or nil when it lists none of them.
---@param path string
---@param gone table<string, true> paths relative to the file's folder
---@return string?
function deps.without(path, gone)
  local document, changed = deps.read(path), false
  for _, asset in ipairs(assets_of(document)) do
    if gone[asset.path] then
      local listed = asset.library[asset.kind]
      listed[asset.key], changed = nil, true
      asset.library[asset.kind] = next(listed) ~= nil and listed or nil
    end
  end
  return changed and json.encode(document) .. "\n" or nil
end

return deps
