-- The runtime that --compile compiles for: its version, its system and its processor.
local core = require "pgolua.core"
local host = require "pgolua.internal.dotnet.host"
local paths = require "pgolua.internal.files.paths"
local rids = require "pgolua.internal.dotnet.rids"

local compile_target = {}

---@class pgolua.CompileTarget: pgolua.Rid
---@field runtime string a version of .NET
---@field os string as crossgen2 calls it

local SYSTEMS = { linux = "linux", ["linux-musl"] = "linux", win = "windows", osx = "osx", freebsd = "freebsd" }
local IS_32_BIT = { x86 = true, arm = true, armel = true }
local OLDEST = 8

---@param inputs pgolua.Inputs
---@return pgolua.Module
local function core_library(inputs)
  local module, missing = inputs.program:find_module "System.Private.CoreLib", inputs.missing_frameworks[1]
  if missing or not module then
    local what = missing and ("%s %s"):format(missing.name, missing.version) or "System.Private.CoreLib.dll"
    error(("--compile needs %s to compile against; install .NET, or set DOTNET_ROOT or --reference"):format(what), 0)
  end
  return module
end

---The library knows only its major version. The rest is in the runtimeconfig, or in the name of a framework's folder.
---@param inputs pgolua.Inputs
---@param library pgolua.Module
---@return string
local function runtime_version(inputs, library)
  local major = library.version:match "^%d+"
  if tonumber(major) < OLDEST then
    error(("%s: is of .NET %s, and --compile needs .NET %d or later"):format(library.path, major, OLDEST), 0)
  end
  local version = major .. "%.%d+%.%d[%w.-]*"
  local config = library.ships and inputs.configs[1]
  return config and config.text:match('"version"%s*:%s*"(' .. version .. ')"')
    or paths.folder(library.path):match(".*[/\\](" .. version .. ")")
    or major .. ".0.0"
end

---@param library pgolua.Module
---@return pgolua.Rid? platform of its native code, if it has some that can be read
local function platform_of(library)
  local is_read, code = pcall(core.readytorun, library)
  local image = is_read and code.image
  return image and rids.parse(("%s-%s"):format(image.os:gsub("^windows$", "win"), image.machine)) or nil
end

---What deps.json says comes first, then the runtime that ships, then --target, and last this machine.
---@param inputs pgolua.Inputs
---@param named? string --target
---@return pgolua.CompileTarget
function compile_target.of(inputs, named)
  local library = core_library(inputs)
  local built, system, architecture = platform_of(library), nil, nil
  local sources = { inputs.platform or {}, library.ships and built or {}, rids.parse(named or "") or {} }
  sources[#sources + 1] = host.platform()
  for _, source in ipairs(sources) do
    system, architecture = system or source.system, architecture or source.architecture
  end
  local text = system .. "-" .. architecture
  if not SYSTEMS[system] then
    error("--compile cannot compile for " .. text, 0)
  elseif built and IS_32_BIT[architecture] then
    -- The size of a pointer is a constant in some of the methods that crossgen2 inlines from there.
    local problem = "%s: is for %s; to compile for %s, give that platform's framework with --reference"
    error(problem:format(library.path, built.text, text), 0)
  end
  local runtime = runtime_version(inputs, library)
  return { text = text, system = system, architecture = architecture, os = SYSTEMS[system], runtime = runtime }
end

return compile_target
