-- Assembles IL with the runtime's own ilasm.
local cache = require "support.cache"
local dotnet = require "support.dotnet"
local files = require "support.files"
local nuget = require "support.nuget"
local process = require "support.process"

local il = {}

---@class AssembleOptions
---@field source? string IL text
---@field path? string or the path of an IL file
---@field name? string the output's name, "app" by default; ".dll" is added unless it has an extension
---@field files? table<string, string> more files by name; they stay beside the output
---@field flags? string[] more flags for ilasm

---Returns the path of the assembly, which has a runtimeconfig if it has an entry point. Its folder is cached.
---@param options AssembleOptions
function il.assemble(options)
  local source, name = options.source or files.read(options.path), options.name or "app"
  local output = (name:match "%.dll$" or name:match "%.netmodule$") and name or name .. ".dll"
  local is_application = source:find(".entrypoint", 1, true)
  local flags = { "-nologo", "-quiet", "-det", is_application and "-exe" or "-dll", options.flags or {} }
  local extras = {}
  for extra, content in pairs(options.files or {}) do
    extras[#extras + 1] = { extra, content }
  end
  table.sort(extras, function(a, b)
    return a[1] < b[1]
  end)
  local folder = cache.folder(name, { source, output, flags, extras }, function(folder)
    for _, extra in ipairs(extras) do
      files.write(folder .. "/" .. extra[1], extra[2])
    end
    local input = files.write(folder .. "/source.il", source)
    process.output(
      { nuget.executable("%.ilasm$", "ilasm"), flags, "-output=" .. output, "source.il" },
      { cwd = folder }
    )
    os.remove(input)
    if is_application then
      dotnet.write_runtimeconfig(folder .. "/" .. output)
    end
  end)
  return folder .. "/" .. output
end

return il
