-- Compiles assemblies to ReadyToRun with the real crossgen2.
local cache = require "support.cache"
local dotnet = require "support.dotnet"
local files = require "support.files"
local nuget = require "support.nuget"
local process = require "support.process"

local crossgen = {}

---Returns an application's counterpart in a cached copy of its folder where every assembly has native code.
---@param options? {flags?: string[], bubble?: boolean, composite?: boolean}
function crossgen.compile(application, options)
  options = options or {}
  local from = files.dirname(application)
  local assemblies = files.list(from, "%.dll$")
  local flags = { "-O", "-r", dotnet.framework, options.flags or {}, options.composite and "--composite" or {} }
  for _, assembly in ipairs(options.bubble and assemblies or {}) do
    flags[#flags + 1] = { "--inputbubble", "--inputbubbleref", assembly }
  end
  local contents = {}
  for index, assembly in ipairs(assemblies) do
    contents[index] = files.read(assembly)
  end
  local folder = cache.folder("crossgen", { flags, contents }, function(folder)
    files.copy(from, folder)
    local single_file = options.composite and "/composite.r2r.dll"
      or #assemblies == 1 and "/" .. files.basename(application)
    local output = { "-o", folder .. (single_file or "") }
    process.output { nuget.executable("%.crossgen2%.", "crossgen2"), assemblies, output, flags }
  end)
  return folder .. "/" .. files.basename(application)
end

return crossgen
