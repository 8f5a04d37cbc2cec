-- Where marking starts in the inputs of `trim`, and which of their assemblies it may cut.
local linking = require "pgolua.trim.linking"
local paths = require "pgolua.internal.files.paths"

---@class pgolua.Roots
---@field has_library boolean
---@field private inputs pgolua.Inputs
---@field private is_partial boolean
---@field private modes table<pgolua.Module, pgolua.RootMode> of applications and libraries
local Roots = {}
Roots.__index = Roots

local CAUSES = {
  entrypoint = { kind = "root", name = "the entry point" },
  library = { kind = "root", name = "a library's public surface" },
}
local UNMARKED = { kind = "root", name = "its assembly is not marked as trimmable" }
local UNTRACEABLE = { kind = "root", name = "it has a version for each platform, or is loaded by its path" }
local TRIMMED_BEFORE = { kind = "root", name = "it was trimmed before, and no longer says what the runtime uses" }
local UNCHANGEABLE = { kind = "root", name = "its assembly cannot be rewritten" }

---Every application in an application's folder is a root, named or not, since the output is to run as the input did.
---@param inputs pgolua.Inputs
---@param is_partial boolean only assemblies that are marked as trimmable may be cut
---@return pgolua.Roots
function Roots.new(inputs, is_partial)
  local self = { inputs = inputs, is_partial = is_partial, modes = {}, has_library = false }
  for _, file in ipairs(inputs.files) do
    local module = file.module
    local has_config = module and inputs.by_target[paths.with_extension(file.target, ".runtimeconfig.json")]
    if module and (has_config or file.is_named) then
      self.modes[module] = has_config and module.entry_point and "entrypoint" or "library"
      self.has_library = self.has_library or self.modes[module] == "library"
    end
  end
  return setmetatable(self, Roots)
end

---@private
---@param module pgolua.Module
---@return pgolua.Cause? reason why all of it stays
function Roots:reason_to_keep_whole(module)
  if module.obstacle then
    return UNCHANGEABLE
  elseif linking.is_trimmed_core(module) then
    return TRIMMED_BEFORE
  elseif not self.modes[module] and module.program:find_module(paths.stem(module.path)) ~= module then
    return UNTRACEABLE
  end
  return self.is_partial and not linking.is_trimmable(module) and UNMARKED or nil
end

---An assembly that stays whole is copied, unless a rule of the user's changes it.
---@param module pgolua.Module
---@param is_edited boolean
---@return pgolua.Treatment
function Roots:treat(module, is_edited)
  local reason, mode = self:reason_to_keep_whole(module), self.modes[module]
  if reason and is_edited then
    return { action = "link", disabled = linking.DISABLED_FOR_LIBRARY, root = "all", cause = reason }
  elseif reason then
    return { action = "copy", disabled = mode == "library" and { guards = true } or {}, root = "all", cause = reason }
  end
  local disabled = mode == "library" and linking.DISABLED_FOR_LIBRARY or {}
  return { action = "link", disabled = disabled, root = mode, cause = CAUSES[mode] }
end

---Settling a module roots it, where that is due. Satellites follow their owners instead.
---@param marking pgolua.Marking
function Roots:give(marking)
  for _, file in ipairs(self.inputs.files) do
    local module = not file.satellite_of and file.module
    if module and (self.modes[module] or self:reason_to_keep_whole(module)) then
      marking:settle(module)
    end
  end
  for _, config in ipairs(self.inputs.configs) do
    linking.keep_type_map_assembly(marking, config.type_map_assembly)
  end
end

return Roots
