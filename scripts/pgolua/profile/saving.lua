-- Profiles into files, whole or not at all.
local Staging = require "pgolua.internal.files.staging"
local paths = require "pgolua.internal.files.paths"

local saving = {}

local FORMATS = { mibc = "mibc", ibc = "ibc", dll = "assembly", exe = "assembly" }

---@param path string
---@return pgolua.ProfileFormat?
function saving.format_of(path)
  return FORMATS[path:lower():match "%.(%a+)$"]
end

---@param module pgolua.Module
---@param data string? its new IBC data
---@param path string
---@param inputs string[]
---@return string[] losses
function saving.rewrite(module, data, path, inputs)
  local pdb = paths.with_extension(module.path, ".pdb")
  local plan <close> = module.program:plan()
  plan:set_ibc(module, data)
  local staging <close> = Staging.guarding(paths.folder(path), { module.path, pdb, table.unpack(inputs) })
  local output = { module = module, target = staging:path_for(paths.name(path)) }
  if paths.is_file(pdb) then
    output.pdb_source, output.pdb_target = pdb, staging:path_for(paths.with_extension(paths.name(path), ".pdb"))
  end
  local result, losses = plan:write({ output })[1], {}
  staging:commit { folders = {}, manifest = false }
  losses[#losses + 1] = module.is_signed and "the assembly's signature; sign the copy again" or nil
  losses[#losses + 1] = result.native_size > 0 and "the assembly's ReadyToRun code" or nil
  losses[#losses + 1] = result.warning and "the assembly's symbols: " .. result.warning or nil
  return losses
end

---@param profile pgolua.Profile
---@param path string
---@param options? pgolua.SaveOptions
---@return string[] losses
function saving.save(profile, path, options)
  options = options or {}
  local format, module, inputs = options.format or saving.format_of(path), options.module, options.inputs or {}
  local data, losses
  if format == "mibc" then
    local member = not options.bare and paths.name(path) .. ".dll" or nil
    data, losses = profile:to_mibc(path, member, options.program or module and module.program, options.jobs)
  elseif format == "ibc" or (format == "assembly" and module) then
    data, losses = profile:to_ibc(path, module)
  elseif format == "assembly" then
    error(path .. ": give the assembly to embed the profile in", 0)
  else
    error(path .. ": the name does not say which format to write; end it in .mibc, .ibc, .dll or .exe", 0)
  end
  if format == "assembly" and module then
    local more = saving.rewrite(module, data, path, inputs)
    return table.move(more, 1, #more, #losses + 1, losses)
  end
  Staging.save(path, data, module and { module.path, table.unpack(inputs) } or inputs)
  return losses
end

return saving
