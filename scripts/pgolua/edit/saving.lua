-- Checks edited modules and writes them, whole or not at all.
local Staging = require "pgolua.internal.files.staging"
local flags = require "pgolua.edit.flags"
local paths = require "pgolua.internal.files.paths"
local removal = require "pgolua.edit.removal"
local spelling = require "pgolua.edit.spelling"

local saving = {}

local ABSTRACT_OR_IMPORTED = flags.METHOD.ABSTRACT | flags.METHOD.PINVOKE
local NOT_IL = flags.IMPL.CODE_TYPE | flags.IMPL.INTERNAL_CALL

---@param view pgolua.View
local function check_bodies(view)
  local methods = {}
  for token in pairs(view.editor and view.editor.methods_to_check or {}) do
    methods[#methods + 1] = not view.tables:is_removed(token) and token or nil
  end
  table.sort(methods)
  for _, token in ipairs(methods) do
    local row = view.tables:row(token)
    local needs_body = row.flags & ABSTRACT_OR_IMPORTED == 0 and row.impl_flags & NOT_IL == 0
    if needs_body ~= (view.tables:body(token) ~= nil) then
      local problem = needs_body and "has no body" or "is abstract or external, so it cannot have a body"
      error(("%s: %s %s"):format(view.name, spelling.definition(view, token), problem), 0)
    end
  end
end

---The PDB file beside a module: under the name that the module records, or else its own.
---@param module pgolua.Module?
---@return string?
local function pdb_beside(module)
  if not module then
    return nil
  end
  local recorded = paths.join(paths.folder(module.path), (module.pdb_path or ""):match "[^/\\]+%.pdb$" or "")
  local own = paths.with_extension(module.path, ".pdb")
  return paths.is_file(recorded) and recorded or paths.is_file(own) and own or nil
end

---@param view pgolua.View
---@param pdb? string
---@return pgolua.Emitted
function saving.emit(view, pdb)
  check_bodies(view)
  removal.check(view)
  return view.tables:emit(pdb)
end

---@param program pgolua.Program
---@return string[]
local function inputs_of(program)
  local inputs = {}
  for _, modules in ipairs { program:modules(), program:references() } do
    for module in modules do
      inputs[#inputs + 1] = module.path
      inputs[#inputs + 1] = pdb_beside(module)
    end
  end
  return inputs
end

---@param folder string
---@param files {view: pgolua.View, name: string}[]
---@return string[] warnings
function saving.write(folder, files)
  local staging <close> = Staging.guarding(folder, files[1] and inputs_of(files[1].view.workspace.program) or {})
  local warnings = {}
  for _, file in ipairs(files) do
    local module = file.view.module
    local pdb = pdb_beside(module)
    local emitted = saving.emit(file.view, pdb)
    staging:put(file.name, emitted.image, module and module.path)
    if module and pdb and emitted.pdb then
      local name = file.name == paths.name(module.path) and paths.name(pdb) or paths.with_extension(file.name, ".pdb")
      staging:put(name, emitted.pdb, pdb)
    end
    warnings[#warnings + 1] = emitted.warning
  end
  staging:commit { folders = {}, manifest = false }
  return warnings
end

return saving
