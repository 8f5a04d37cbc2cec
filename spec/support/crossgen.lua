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
  local references = { "-r", dotnet.framework .. "/*.dll" }
  local flags = { "-O", references, options.flags or {} }
  flags[#flags + 1] = options.bubble and { "--inputbubble", "--inputbubbleref", from .. "/*.dll" } or nil
  local contents = {}
  for index, assembly in ipairs(assemblies) do
    contents[index] = files.read(assembly)
  end
  local folder = cache.folder(
    "crossgen",
    { flags, contents, options.composite and "composite" or "single" },
    function(folder)
      files.copy(from, folder)
      local crossgen2 = { nuget.executable("%.crossgen2%.", "crossgen2"), flags }
      if options.composite then
        process.output { crossgen2, assemblies, "--composite", "-o", folder .. "/composite.r2r.dll" }
        return
      end
      for _, assembly in ipairs(assemblies) do
        process.output { crossgen2, assembly, "-r", from .. "/*.dll", "-o", folder .. "/" .. files.basename(assembly) }
      end
    end
  )
  return folder .. "/" .. files.basename(application)
end

return crossgen
