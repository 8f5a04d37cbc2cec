-- Finds installed shared frameworks, choosing versions as the .NET host does.
local core = require "pgolua.core"
local paths = require "pgolua.internal.files.paths"
local runtimeconfig = require "pgolua.internal.dotnet.runtimeconfig"

local frameworks = {}

---@class pgolua.Version
---@field [integer] integer major, minor and patch
---@field text string
---@field prerelease string empty for a release

-- How many leading numbers must stay as requested, and whether the newest version wins over the nearest.
local POLICIES = {
  disable = { fixed = 3 },
  latestpatch = { fixed = 2 },
  minor = { fixed = 1 },
  latestminor = { fixed = 1, newest = true },
  major = { fixed = 0 },
  latestmajor = { fixed = 0, newest = true },
}

---@param text string
---@return pgolua.Version?
local function parse(text)
  local major, minor, patch, prerelease = text:match "^(%d+)%.(%d+)%.?(%d*)([^+]*)"
  return major and { tonumber(major), tonumber(minor), tonumber(patch) or 0, text = text, prerelease = prerelease }
end

---@param a pgolua.Version
---@param b pgolua.Version
local function is_older(a, b)
  for place = 1, 3 do
    if a[place] ~= b[place] then
      return a[place] < b[place]
    end
  end
  return a.prerelease ~= "" and (b.prerelease == "" or a.prerelease < b.prerelease)
end

---@param a pgolua.Version
---@param b pgolua.Version
---@param places integer
local function agree(a, b, places)
  return table.concat(a, ".", 1, places) == table.concat(b, ".", 1, places)
end

---Which of the installed versions serves a request.
---@param request pgolua.FrameworkRequest
---@param installed string[]
---@return string?
function frameworks.choose(request, installed)
  local wanted, policy = parse(request.version), POLICIES[(request.roll_forward or "minor"):lower()]
  if not wanted or not policy then
    return nil
  end
  local releases, all = {}, {}
  for _, text in ipairs(installed) do
    local version = parse(text)
    if version and not is_older(version, wanted) and agree(version, wanted, policy.fixed) then
      all[#all + 1] = version
      releases[#releases + 1] = version.prerelease == "" and version or nil
    end
  end
  local prefers_release = wanted.prerelease == "" and os.getenv "DOTNET_ROLL_FORWARD_TO_PRERELEASE" ~= "1"
  local fitting = prefers_release and #releases > 0 and releases or all
  table.sort(fitting, is_older)
  for index = #fitting, 1, -1 do
    if policy.newest or agree(fitting[index], fitting[1], 2) then
      return fitting[index].text
    end
  end
end

---Where .NET may be installed: $DOTNET_ROOT, then the home of the `dotnet` on PATH.
---@return string[]
local function roots()
  local found = { (os.getenv "DOTNET_ROOT" or ""):match ".+" }
  for folder in paths.listed_in "PATH" do
    local dotnet = paths.join(folder, "dotnet" .. paths.PROGRAM_EXTENSION)
    if paths.is_file(dotnet) then
      found[#found + 1] = paths.folder(assert(core.real_path(dotnet)))
      break
    end
  end
  return found
end

---@param request pgolua.FrameworkRequest
---@return string? folder
function frameworks.find(request)
  for _, root in ipairs(roots()) do
    local home = paths.join(root, "shared/" .. request.name)
    local version = paths.is_folder(home) and frameworks.choose(request, paths.list(home))
    if version then
      return home .. "/" .. version
    end
  end
end

---The folders of some frameworks, and of those that they run on in turn.
---@param requests pgolua.FrameworkRequest[]
---@return string[] folders
---@return pgolua.FrameworkRequest[] missing
function frameworks.find_all(requests)
  local queue, seen, folders, missing = { table.unpack(requests) }, {}, {}, {}
  for _, request in ipairs(queue) do
    if not seen[request.name] then
      seen[request.name] = true
      local folder = frameworks.find(request)
      table.insert(folder and folders or missing, folder or request)
      local config = folder and runtimeconfig.beside(folder .. "/" .. request.name .. ".dll")
      if config then
        table.move(config.frameworks, 1, #config.frameworks, #queue + 1, queue)
      end
    end
  end
  return folders, missing
end

return frameworks
