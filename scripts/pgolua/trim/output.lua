-- Writes the output folder of `trim`, or only measures it.
local Staging = require "pgolua.internal.files.staging"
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
      local job, pdb = { file = file, module = file.module, target = place(file.target) }, inputs:pdb_of(file)
      if pdb and all[pdb].action == "copied" then
        all[pdb].action = "rewritten"
        job.pdb, job.pdb_source, job.pdb_target = pdb, pdb.source, place(pdb.target)
      end
      jobs[#jobs + 1] = job
    end
  end
  return jobs
end

---@param plan pgolua.Plan
---@param jobs pgolua.FileOutput[]
---@param all pgolua.Outcomes
---@param warn fun(message: string)
local function run(plan, jobs, all, warn)
  for index, result in ipairs(plan:write(jobs)) do
    local job = jobs[index]
    all[job.file].size, all[job.file].native_size = result.size, result.native_size
    if job.pdb then
      all[job.pdb].size = result.pdb_size
      all[job.pdb].action = result.pdb_size > 0 and "rewritten" or "left out"
    end
    if result.warning then
      warn(result.warning)
    end
  end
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
    folders[#folders + 1] = not touched[folder] and folder or nil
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

---Gives an outcome for each of the inputs' files, in their order.
---@param app pgolua.Application
---@param pass pgolua.Pass
---@param folder string
---@param warn fun(message: string)
---@return pgolua.Outcome[]
function output.write(app, pass, folder, warn)
  local inputs, all = app.inputs, outcomes.decide(app, pass, warn)
  local staging <close> = Staging.new(folder, inputs.files)
  local jobs = module_outputs(inputs, all, function(target)
    return staging:path_for(target)
  end)
  for _, file in ipairs(inputs.files) do
    local outcome = all[file]
    if outcome.text then
      paths.write(staging:path_for(file.target), outcome.text)
      outcome.size = #outcome.text
    elseif outcome.action == "copied" then
      jobs[#jobs + 1] = { file = file, source = file.source, target = staging:path_for(file.target) }
    end
  end
  run(pass.folding.plan, jobs, all, warn)
  local function commit()
    staging:commit { folders = untouched_folders(inputs, all), manifest = #inputs.configs > 0 }
  end
  if app.profiles and app.profiles.carried then
    app.profiles:save(pass.folding.plan, jobs, commit)
  else
    commit()
  end
  return in_order(inputs, all)
end

local function ignore() end

---The outcomes that `write` would give.
---@param app pgolua.Application
---@param pass pgolua.Pass
---@return pgolua.Outcome[]
function output.measure(app, pass)
  local all = outcomes.decide(app, pass, ignore)
  run(pass.folding.plan, module_outputs(app.inputs, all, ignore), all, ignore)
  for file, outcome in pairs(all) do
    outcome.size = outcome.text and #outcome.text or outcome.action == "copied" and file.size or outcome.size
  end
  return in_order(app.inputs, all)
end

return output
