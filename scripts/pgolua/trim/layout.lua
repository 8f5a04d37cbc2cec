-- What each file of an application's folder is to the host, going by its place and by deps.json.
local deps = require "pgolua.internal.dotnet.deps"
local paths = require "pgolua.internal.files.paths"
local references = require "pgolua.internal.dotnet.references"
local rids = require "pgolua.internal.dotnet.rids"

local layout = {}

local CORE_LIBRARY = "System.Private.CoreLib.dll"

---The one platform that all the applications were published for, and the assets that they list, by path.
---@param inputs pgolua.Inputs
---@return pgolua.Rid?
---@return table<string, pgolua.Asset>
local function read_deps(inputs)
  local published, agree, placed = nil, true, {}
  for _, file in ipairs(inputs.files) do
    local name = file.target:match "^([^/]+)%.runtimeconfig%.json$"
    if name and (inputs.by_target[name .. ".dll"] or inputs.by_target[name .. ".exe"]) then
      local listing, rid, assets = inputs.by_target[name .. ".deps.json"], nil, {}
      if listing then
        rid, assets = deps.describe(listing.source)
      end
      agree, published = agree and rid ~= nil and rid == (published or rid), rid
      for _, asset in ipairs(assets) do
        placed[asset.path] = asset
      end
    end
  end
  return agree and published and rids.parse(published) or nil, placed
end

---Whether a file is in a subfolder that has a framework of its own, and so runs on nothing of ours.
---@param inputs pgolua.Inputs
---@param target string
---@return boolean
local function has_own_framework(inputs, target)
  local folder = ""
  for part in target:gmatch "[^/]*/" do
    folder = folder .. part
    if inputs.by_target[folder .. CORE_LIBRARY] then
      return true
    end
  end
  return false
end

---The folders whose runtimes/ the host picks from: the application's, and that of a plug-in with a deps.json.
---@param inputs pgolua.Inputs
---@return table<string, true> prefixes of paths
local function asset_homes(inputs)
  local homes = { [""] = true }
  for _, file in ipairs(inputs.files) do
    local folder = file.target:match "^(.*/)[^/]+%.deps%.json$"
    if folder and not has_own_framework(inputs, file.target) then
      homes[folder] = true
    end
  end
  return homes
end

---@param target string
---@param homes table<string, true>
---@param platform pgolua.Rid
---@return boolean
local function is_foreign(target, homes, platform)
  for start, rid in target:gmatch "()runtimes/([^/]+)/" do
    if homes[target:sub(1, start - 1)] and rids.is_foreign(rid, platform) then
      return true
    end
  end
  return false
end

---A satellite is in a culture's folder. Anywhere else, NAME.resources.dll is an assembly like any other.
---@param target string
---@param asset? pgolua.Asset
---@return boolean
local function is_satellite(target, asset)
  if asset and asset.kind ~= "runtimeTargets" then
    return asset.kind == "resources"
  end
  return target:find "^[^/]+/[^/]+%.resources%.dll$" ~= nil
    or target:find "^runtimes/.*%.resources%.dll$" ~= nil and not target:find "^runtimes/[^/]+/lib/[^/]+/[^/]+$"
end

---Sets `platform`, and for each file `is_foreign`, `is_code`, `is_satellite` and `is_plugin`.
---@param inputs pgolua.Inputs
---@param target? string the platform that the user named
function layout.classify(inputs, target)
  local published, placed = read_deps(inputs)
  local platform = published or target and rids.parse(target) or nil
  local homes = platform and asset_homes(inputs) or {}
  inputs.platform = platform
  for _, file in ipairs(inputs.files) do
    local path = file.target
    file.is_foreign = platform and is_foreign(path, homes, platform)
    if references.name_of(paths.name(path)) and not file.is_named and not file.is_foreign then
      file.is_satellite = is_satellite(path, placed[path])
      file.is_code = not path:find("/", 1, true) or placed[path] ~= nil or file.is_satellite
      if not file.is_code and not has_own_framework(inputs, path) then
        file.is_code = path:find "^runtimes/" ~= nil
        file.is_plugin = not file.is_code
      end
    end
  end
end

return layout
