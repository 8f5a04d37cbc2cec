-- Generated programs of a given shape and size: see spec/tools/generate/ScaledProgram.cs.
local cache = require "support.cache"
local dotnet = require "support.dotnet"
local process = require "support.process"
local tools = require "support.tools"

local scaled = { SHAPES = { "types", "method", "type", "chain" } }

---Returns the path of the application. Its folder is cached.
function scaled.program(shape, size)
  local folder = cache.folder("scaled-" .. shape, { tools.program(), size }, function(folder)
    process.check(tools.run { "scale", shape, size, folder .. "/app.dll" })
    dotnet.write_runtimeconfig(folder .. "/app.dll")
  end)
  return folder .. "/app.dll"
end

return scaled
