-- The packages of an application, and how much of each its other code uses.
local deps = require "pgolua.internal.dotnet.deps"
local paths = require "pgolua.internal.files.paths"

local packages = {}

---@class pgolua.Package
---@field number integer
---@field name string
---@field version? string
---@field files pgolua.File[]
---@field has_code? boolean
---@field is_used? boolean the application's own code leads to it, through references alone
---@field methods pgolua.Method[] those that used code outside it names

---Without a deps.json, each assembly beside the inputs counts as a package.
---@param inputs pgolua.Inputs
---@return table<pgolua.File, string> ids such as "Serilog/4.0.0"
local function package_ids(inputs)
  local ids, has_list = {}, false
  for _, config in ipairs(inputs.configs) do
    local listing = inputs.by_target[paths.name(config.path):gsub("runtimeconfig%.json$", "deps.json")]
    has_list = has_list or listing ~= nil
    for _, asset in ipairs(listing and select(2, deps.describe(listing.source)) or {}) do
      if asset.package_id and inputs.by_target[asset.path] then
        ids[inputs.by_target[asset.path]] = asset.package_id
      end
    end
  end
  local origins = not has_list and require("pgolua.trim.origins").new(inputs)
  for _, file in ipairs(origins and inputs.files or {}) do
    local module = (file.satellite_of or file).module
    if origins and module and not (file.satellite_of or file).is_named and origins:of(module) == "program" then
      ids[file] = module.name
    end
  end
  return ids
end

---@param inputs pgolua.Inputs
---@return pgolua.Package[]
---@return table<pgolua.Module, pgolua.Package>
function packages.list(inputs)
  local ids, all, by_id, by_module = package_ids(inputs), {}, {}, {}
  for _, file in ipairs(inputs.files) do
    local id = ids[file]
    if id and not by_id[id] then
      by_id[id] = { number = #all + 1, name = id:match "^[^/]*", version = id:match "/(.*)", files = {}, methods = {} }
      all[#all + 1] = by_id[id]
    end
    if id then
      table.insert(by_id[id].files, file)
    end
    if id and file.module and not file.satellite_of then
      by_id[id].has_code, by_module[file.module] = true, by_id[id]
    end
  end
  return all, by_module
end

---Sets `is_used` and `methods`. What only an unused package refers to is unused too.
---@param by_module table<pgolua.Module, pgolua.Package>
---@param marker pgolua.Marker
function packages.find_uses(by_module, marker)
  local application, by_path = {}, {}
  -- References to an assembly that has a version for each platform lead to a second module of one of those files.
  for module, package in pairs(by_module) do
    by_path[module.path] = package
  end
  local uses, pending, is_listed = { [application] = {} }, { application }, {}
  for _, use in ipairs(marker:foreign_uses()) do
    local user, used = by_module[use.user] or application, by_path[use.module.path]
    if used and used ~= user then
      uses[user] = uses[user] or {}
      table.insert(uses[user], use)
    end
  end
  for _, user in ipairs(pending) do
    for _, use in ipairs(uses[user] or {}) do
      local used, item = by_path[use.module.path], use.item
      pending[#pending + 1] = not used.is_used and used or nil
      used.is_used = true
      if item and item.kind == "method" and not is_listed[item] then
        is_listed[item], used.methods[#used.methods + 1] = true, item
      end
    end
  end
end

return packages
