-- Decides what becomes of each file that ships, and writes the output folder.
local Staging = require "pgolua.staging"
local paths = require "pgolua.paths"

local output = {}

---@class pgolua.Outcome
---@field file pgolua.File
---@field action "copied"|"rewritten"|"left out"
---@field size integer as written
---@field native_size integer the ReadyToRun code and data that went
---@field follows? pgolua.Module the changed module whose code this one's native code may have inlined

---@param inputs pgolua.Inputs
---@param plan pgolua.Plan
---@param rewrite_all boolean?
---@param warn fun(message: string)
---@return table<pgolua.File, pgolua.Outcome>
local function decide(inputs, plan, rewrite_all, warn)
  local outcomes, rewritten = {}, {}
  for _, file in ipairs(inputs.files) do
    local module = file.module
    outcomes[file] = { file = file, action = "copied", size = 0, native_size = 0 }
    if module and module.obstacle then
      warn(("%s: copied unchanged, since %s"):format(file.source, module.obstacle))
    elseif module and (rewrite_all or plan:changes(module)) then
      outcomes[file].action, rewritten[#rewritten + 1] = "rewritten", module
    end
  end
  local followers = plan:spread_native_loss(rewritten)
  for _, file in ipairs(inputs.files) do
    local leader = file.module and followers[file.module]
    if leader and file.module.obstacle then
      error(
        ("%s: its native code may hold code of %s, which changed, but %s"):format(
          file.source,
          leader,
          file.module.obstacle
        ),
        0
      )
    elseif leader then
      outcomes[file].action, outcomes[file].follows = "rewritten", leader
    end
  end
  return outcomes
end

---A composite image is of no use once every component has lost its native code.
---@param inputs pgolua.Inputs
---@param outcomes table<pgolua.File, pgolua.Outcome>
local function leave_out_composites(inputs, outcomes)
  local needed = {}
  for _, file in ipairs(inputs.files) do
    if file.composite then
      needed[file.composite] = needed[file.composite] or outcomes[file].action == "copied"
    end
  end
  for composite, is_needed in pairs(needed) do
    if not is_needed then
      outcomes[composite].action, outcomes[composite].native_size = "left out", composite.size
    end
  end
end

---The engine's list of outputs. A rewritten module writes its own PDB, and an edited runtimeconfig is written here.
---@param inputs pgolua.Inputs
---@param outcomes table<pgolua.File, pgolua.Outcome>
---@param switches pgolua.Switch[]
---@param staging pgolua.Staging
---@return (pgolua.Output|{file: pgolua.File, pdb?: pgolua.File})[]
local function stage(inputs, outcomes, switches, staging)
  local jobs = {}
  for _, file in ipairs(inputs.files) do
    if file.module and outcomes[file].action == "rewritten" then
      local job, pdb =
        { file = file, module = file.module, target = staging:path_for(file.target) }, inputs:pdb_of(file)
      if pdb and outcomes[pdb].action == "copied" then
        outcomes[pdb].action = "rewritten"
        job.pdb, job.pdb_source, job.pdb_target = pdb, pdb.source, staging:path_for(pdb.target)
      end
      jobs[#jobs + 1] = job
    end
  end
  for _, file in ipairs(inputs.files) do
    local text = file.config and file.config:with_switches(switches)
    if text then
      paths.write(staging:path_for(file.target), text)
      outcomes[file].action, outcomes[file].size = "rewritten", #text
    elseif outcomes[file].action == "copied" then
      jobs[#jobs + 1] = { file = file, source = file.source, target = staging:path_for(file.target) }
    end
  end
  return jobs
end

---Gives an outcome for each of the inputs' files, in their order.
---@param inputs pgolua.Inputs
---@param plan pgolua.Plan
---@param switches pgolua.Switch[] to be set in each application's runtimeconfig
---@param options {output: string, rewrite_all?: boolean}
---@param warn fun(message: string)
---@return pgolua.Outcome[]
function output.write(inputs, plan, switches, options, warn)
  local outcomes = decide(inputs, plan, options.rewrite_all, warn)
  leave_out_composites(inputs, outcomes)
  local staging <close> = Staging.new(options.output, inputs.files)
  local jobs = stage(inputs, outcomes, switches, staging)
  for index, result in ipairs(plan:write(jobs)) do
    local job = jobs[index]
    outcomes[job.file].size, outcomes[job.file].native_size = result.size, result.native_size
    if job.pdb then
      outcomes[job.pdb].size = result.pdb_size
      outcomes[job.pdb].action = result.pdb_size > 0 and "rewritten" or "left out"
    end
    if result.warning then
      warn(result.warning)
    end
  end
  staging:commit { folders = inputs.folders, manifest = #inputs.configs > 0 }
  local ordered = {}
  for index, file in ipairs(inputs.files) do
    ordered[index] = outcomes[file]
  end
  return ordered
end

return output
