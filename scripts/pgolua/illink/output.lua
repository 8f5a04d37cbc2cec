-- Writes ILLink's output folder: the assemblies that are kept, with their symbols, .config files and satellites.
local NativeCode = require "pgolua.trim.native_code"
local Staging = require "pgolua.internal.files.staging"
local core = require "pgolua.core"
local extras = require "pgolua.trim.extras"
local paths = require "pgolua.internal.files.paths"

local output = {}

---@class pgolua.Written
---@field module pgolua.Module
---@field name string of its file
---@field is_rewritten boolean
---@field result pgolua.OutputResult

---What lies beside some assemblies. One listing of a folder spares several looks for each assembly in it.
---@class pgolua.Neighbours
---@field names table<string, true>
---@field satellites table<string, string[]> the cultures that have a file, by its name

-- Their number makes it worth not asking whether each is a folder.
local FILE_EXTENSIONS = { dll = true, pdb = true, xml = true, so = true, json = true, exe = true }

---@param folder string
---@param with_satellites boolean
---@return pgolua.Neighbours
local function neighbours_in(folder, with_satellites)
  local names, satellites = {}, {}
  for _, name in ipairs(paths.list(folder)) do
    names[name] = true
    local path = with_satellites and not FILE_EXTENSIONS[name:match "%.(%a+)$"] and paths.join(folder, name)
    local is_culture = path and name:find "^%a[%w_-]*$" and paths.is_folder(path)
    for _, file in
      ipairs(is_culture and paths.list(path --[[@as string]]) or {})
    do
      satellites[file] = satellites[file] or {}
      table.insert(satellites[file], name)
    end
  end
  return { names = names, satellites = satellites }
end

---A copied ReadyToRun image must lose its native code too, if that may hold code of an assembly that changes or goes.
---@param pass pgolua.Pass
---@param kept pgolua.Module[]
---@return table<pgolua.Module, boolean>
local function choose_rewritten(pass, kept)
  local plan, rewritten, copies_native_code = pass.folding.plan, {}, false
  for _, module in ipairs(kept) do
    local changes = plan:changes(module) or module.embeds_pdb and extras.remover(pass.rules, "symbols", module.name)
    rewritten[module] = changes and not module.obstacle or NativeCode.rewrites(pass, module)
    copies_native_code = copies_native_code or (not rewritten[module] and module.is_ready_to_run)
  end
  if copies_native_code then
    local changing = {}
    for module in pass.folding.program:modules() do
      changing[#changing + 1] = rewritten[module] ~= false and module or nil
    end
    for follower in pairs(plan:spread_native_loss(changing)) do
      rewritten[follower] = true
    end
  end
  return rewritten
end

---The inputs that lie in the output folder, which staging must leave alone.
---@param assemblies pgolua.Assemblies
---@param folder string
---@return string[]
local function inputs_in(assemblies, folder)
  local real, is_output, found = core.real_path(folder), {}, {}
  for _, file in ipairs(real and assemblies.files or {}) do
    local home = paths.folder(file.path)
    if is_output[home] == nil then
      is_output[home] = core.real_path(home) == real
    end
    found[#found + 1] = is_output[home] and file.path or nil
  end
  return found
end

---The engine's outputs for one assembly, its own first.
---@param written pgolua.Written
---@param neighbours pgolua.Neighbours
---@param with_symbols boolean?
---@param staging pgolua.Staging
---@param rules pgolua.RuleRun
---@return pgolua.Output[]
local function stage(written, neighbours, with_symbols, staging, rules)
  local module, name, jobs = written.module, written.name, {}
  with_symbols = with_symbols and not extras.remover(rules, "symbols", module.name)
  local folder, pdb = paths.folder(module.path), paths.with_extension(name, ".pdb")
  local has_pdb = with_symbols and neighbours.names[pdb]
  local function copy(file)
    jobs[#jobs + 1] = { source = paths.join(folder, file), target = staging:path_for(file) }
  end
  if written.is_rewritten then
    jobs[1] = { module = module, target = staging:path_for(name), drop_symbols = not with_symbols }
    jobs[1].pdb_source = has_pdb and paths.join(folder, pdb) or nil
    jobs[1].pdb_target = has_pdb and staging:path_for(pdb) or nil
  else
    copy(name)
    if has_pdb then
      copy(pdb)
    end
  end
  if neighbours.names[name .. ".config"] then
    copy(name .. ".config")
  end
  local satellite = paths.with_extension(name, ".resources.dll")
  for _, culture in ipairs(neighbours.satellites[satellite] or {}) do
    if not extras.remover(rules, "satellites", module.name, culture) or extras.is_last_resort(module, culture) then
      staging:copy_folder_mode(culture, paths.join(folder, culture))
      copy(culture .. "/" .. satellite)
    end
  end
  return jobs
end

---@param pass pgolua.Pass
---@param assemblies pgolua.Assemblies
---@param target string the output folder
---@param with_symbols boolean?
---@return pgolua.Written[] written sorted by name
---@return string[] notes why symbols were dropped
---@return pgolua.StaleFiles
function output.write(pass, assemblies, target, with_symbols)
  local marking = assert(pass.marking)
  local kept, with_satellites = marking:kept_modules(), marking:needs_satellites()
  local rewritten, written, neighbours = choose_rewritten(pass, kept), {}, {}
  for index, module in ipairs(kept) do
    written[index] = { module = module, name = paths.name(module.path), is_rewritten = rewritten[module] }
  end
  table.sort(written, function(a, b)
    return a.name < b.name
  end)
  local staging <close> = Staging.guarding(target, inputs_in(assemblies, target))
  local jobs, owners, notes = {}, {}, {}
  for _, entry in ipairs(written) do
    local folder = paths.folder(entry.module.path)
    neighbours[folder] = neighbours[folder] or neighbours_in(folder, with_satellites)
    local more = stage(entry, neighbours[folder], with_symbols, staging, pass.rules)
    owners[#jobs + 1] = entry
    table.move(more, 1, #more, #jobs + 1, jobs)
  end
  for index, result in ipairs(staging:write(marking.folding.plan, jobs)) do
    notes[#notes + 1] = result.warning
    if owners[index] then
      owners[index].result = result
    end
  end
  return written, notes, staging:commit { folders = {}, manifest = true }
end

return output
