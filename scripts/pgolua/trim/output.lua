-- Writes the output folder of `trim`, or only measures it.
local Staging = require "pgolua.internal.files.staging"
local file_list = require "pgolua.internal.files.file_list"
local outcomes = require "pgolua.trim.outcomes"
local paths = require "pgolua.internal.files.paths"

local output = {}

---@class pgolua.FileOutput: pgolua.Output
---@field file pgolua.File
---@field pdb? pgolua.File

---The engine's outputs for the rewritten modules, each of which writes its own PDB.
---@param inputs pgolua.Inputs
---@param all pgolua.Outcomes
---@param place fun(target: string): string? where a file is to be written
---@return pgolua.FileOutput[]
local function module_outputs(inputs, all, place)
  local jobs = {}
  for _, file in ipairs(inputs.files) do
    if file.module and all[file].action == "rewritten" then
      local job, pdb = { file = file, module = file.module, target = place(file.target) }, all[file].pdb
      job.drop_symbols = all[file].drops_symbols
      if pdb then
        all[pdb].action = "rewritten"
        job.pdb, job.pdb_source, job.pdb_target = pdb, pdb.source, place(pdb.target)
      end
      jobs[#jobs + 1] = job
    end
  end
  return jobs
end

---@param jobs pgolua.FileOutput[]
---@param results pgolua.OutputResult[]
---@param all pgolua.Outcomes
---@param warn fun(message: string)
local function record(jobs, results, all, warn)
  for index, result in ipairs(results) do
    local job = jobs[index]
    all[job.file].size, all[job.file].native_size = result.size, result.native_size
    all[job.file].written = job.module and result
    if job.pdb then
      all[job.pdb].size = result.pdb_size
      all[job.pdb].action = result.pdb_size > 0 and "rewritten" or "left out"
    end
    if result.warning then
      warn(result.warning)
    end
  end
end

---@param jobs pgolua.FileOutput[] once they are written
---@return table<pgolua.File, string> paths of the rewritten assemblies
local function written_paths(jobs)
  local written = {}
  for _, job in ipairs(jobs) do
    written[job.file] = job.module and job.target
  end
  return written
end

---The subfolders to make even though no file may land in them: all but those that lost a file.
---@param inputs pgolua.Inputs
---@param all pgolua.Outcomes
---@return string[]
local function untouched_folders(inputs, all)
  local touched, folders = {}, {}
  for _, file in ipairs(inputs.files) do
    local folder = all[file].action == "left out" and paths.folder(file.target) or "."
    while folder ~= "." do
      touched[folder], folder = true, paths.folder(folder)
    end
  end
  for _, folder in ipairs(inputs.folders) do
    if folder.target ~= "." and not touched[folder.target] then
      folders[#folders + 1] = folder.target
    end
  end
  return folders
end

---@param inputs pgolua.Inputs
---@param all pgolua.Outcomes
---@return pgolua.Outcome[]
local function in_order(inputs, all)
  local ordered = {}
  for index, file in ipairs(inputs.files) do
    ordered[index] = all[file]
  end
  return ordered
end

---Another application would lose its files, or find a framework that was trimmed for this one in the place of its own.
---@param inputs pgolua.Inputs
---@param folder string
local function refuse_other_applications(inputs, folder)
  for _, name in ipairs(inputs.configs[1] and file_list.applications(folder) or {}) do
    if not inputs.by_target[name] then
      local problem = "%s: holds the application %s; trim the two together, choose another folder with -o, or empty it"
      error(problem:format(folder, name:match "^(.*)%.runtimeconfig"), 0)
    end
  end
end

---Gives an outcome for each of the inputs' files, in their order.
---@param app pgolua.Application
---@param pass pgolua.Pass
---@param folder string
---@param warn fun(message: string)
---@return pgolua.Outcome[]
---@return string[] deleted the files of an earlier run that went
function output.write(app, pass, folder, warn)
  refuse_other_applications(app.inputs, folder)
  local inputs, all = app.inputs, outcomes.decide(app, pass, warn)
  local staging <close> = Staging.new(folder, inputs.files)
  for _, each in ipairs(inputs.folders) do
    staging:copy_folder_mode(each.target, each.source)
  end
  local jobs = module_outputs(inputs, all, function(target)
    return staging:path_for(target)
  end)
  for _, file in ipairs(inputs.files) do
    local outcome = all[file]
    if outcome.text then
      staging:put(file.target, outcome.text, file.source)
      outcome.size = #outcome.text
    elseif outcome.action == "copied" then
      jobs[#jobs + 1] = { file = file, source = file.source, target = staging:path_for(file.target) }
    end
  end
  record(jobs, staging:write(pass.folding.plan, jobs), all, warn)
  if app.compiler then
    app.compiler:compile(pass, all, written_paths(jobs), function(file, image)
      staging:replace(file.target, image, file.source)
    end)
  end
  local stale
  local function commit()
    stale = staging:commit { folders = untouched_folders(inputs, all), manifest = #inputs.configs > 0 }
  end
  if app.profiles and app.profiles.carried then
    app.profiles:save(pass.folding.plan, jobs, commit)
  else
    commit()
  end
  for _, warning in ipairs(stale.warnings) do
    warn(warning)
  end
  return in_order(inputs, all), stale.deleted
end

local function ignore() end

---The outcomes that `write` would give.
---@param app pgolua.Application
---@param pass pgolua.Pass
---@param compiler? pgolua.Compiler without it, the sizes are those before any compiling
---@return pgolua.Outcome[]
function output.measure(app, pass, compiler)
  local all, count = outcomes.decide(app, pass, ignore), 0
  local scratch <close> = compiler and require("pgolua.internal.files.scratch").new()
  local jobs = module_outputs(app.inputs, all, function()
    count = count + 1
    return scratch and paths.join(scratch.path, tostring(count))
  end)
  record(jobs, pass.folding.plan:write(jobs), all, ignore)
  for file, outcome in pairs(all) do
    outcome.size = outcome.text and #outcome.text or outcome.action == "copied" and file.size or outcome.size
  end
  if compiler then
    compiler:compile(pass, all, written_paths(jobs))
  end
  return in_order(app.inputs, all)
end

return output
