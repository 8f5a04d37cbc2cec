-- Which assemblies are the .NET runtime's own, whose suppressions can be believed, and which belong to a framework.
local linking = require "pgolua.trim.linking"
local paths = require "pgolua.internal.files.paths"

---@class pgolua.Origins
---@field private packed? table<string, "runtime"|"framework"> by file name, where a deps.json lists runtime packs
---@field private framework_ships boolean
---@field private known table<pgolua.Module, pgolua.Origin>
local Origins = {}
Origins.__index = Origins

-- Their suppressions are not believed, though some come with the runtime since .NET 11.
local EXTENSIONS = "^Microsoft%.Extensions%."

---"framework" is a shared framework beside the runtime, such as ASP.NET Core.
---@alias pgolua.Origin "runtime"|"framework"|"program"

---@param value any
---@return table
local function fields_of(value)
  return type(value) == "table" and value or {}
end

---@param inputs pgolua.Inputs
---@return table<string, "runtime"|"framework">?
local function packed_files(inputs)
  local packed = {}
  for _, config in ipairs(inputs:is_self_contained() and inputs.configs or {}) do
    local file = inputs.by_target[paths.name(config.path):gsub("runtimeconfig%.json$", "deps.json")]
    local targets = file and require("pgolua.internal.dotnet.deps").read(file.source).targets
    for _, target in pairs(fields_of(targets)) do
      for name, library in pairs(fields_of(target)) do
        local pack = tostring(name):match "^runtimepack%.(.*)"
        for asset in pairs(pack and fields_of(fields_of(library).runtime) or {}) do
          local file_name = paths.name(tostring(asset))
          local is_runtime = pack:find "^Microsoft%.NETCore%.App" and not file_name:find(EXTENSIONS)
          packed[file_name] = is_runtime and "runtime" or "framework"
        end
      end
    end
  end
  return next(packed) and packed or nil
end

---@param inputs pgolua.Inputs
---@return pgolua.Origins
function Origins.new(inputs)
  return setmetatable(
    { packed = packed_files(inputs), framework_ships = inputs:is_self_contained(), known = {} },
    Origins
  )
end

---Whether the runtime's team built it, with trim annotations. That is true of some packages too.
---@param module pgolua.Module
---@return boolean
local function looks_like_runtime(module)
  local product = module:attributes "System.Reflection.AssemblyProductAttribute"()
  return product ~= nil
    and (product.arguments or {})[1] == "Microsoft® .NET"
    and not module.name:find(EXTENSIONS)
    and linking.is_trimmable(module)
end

---@param module pgolua.Module
---@return pgolua.Origin
function Origins:of(module)
  if not self.known[module] then
    local origin
    if not module.ships then
      origin = looks_like_runtime(module) and "runtime" or "framework"
    elseif self.packed then
      origin = self.packed[paths.name(module.path)]
    elseif self.framework_ships and looks_like_runtime(module) then
      origin = "runtime"
    end
    self.known[module] = origin or "program"
  end
  return self.known[module]
end

return Origins
