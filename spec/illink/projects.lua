-- Publishes copies of the projects in spec/fixtures/apps through msbuild/pgolua.targets.
local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"

local projects = {}

projects.SELF_CONTAINED = { "--use-current-runtime", "--self-contained", "-p:PublishTrimmed=true" }
projects.READY_TO_RUN = { "-p:PublishReadyToRun=true", "-p:PublishReadyToRunUseRuntimePackOptimizationData=false" }

---A copy of a project that imports the targets, in a folder whose name has a space.
---@param name string
---@return string folder
function projects.copy(name)
  local project = files.copy("spec/fixtures/apps/" .. name, files.temp_folder() .. "/my " .. name)
  local import = ('<Project><Import Project="%s" /></Project>'):format(files.absolute "msbuild/pgolua.targets")
  files.write(project .. "/Directory.Build.targets", import)
  return project
end

---Publishes to the project's `bin/out`.
---@param project string
---@param ... string|table more arguments
---@return {code: integer, stdout: string, stderr: string}
function projects.publish(project, ...)
  local flags = { "--disable-build-servers", "-p:NuGetAudit=false", "-p:RunAnalyzers=false" }
  local env = { NUGET_PACKAGES = files.absolute "build/nuget", DOTNET_TieredPGO = "0" }
  local command = { "dotnet", "publish", project, "-o", project .. "/bin/out", "-p:PgoluaPath=" .. cli.binary }
  return process.run({ command, flags, ... }, { env = env })
end

---@param project string
---@param path string in the folder of a self-contained build's intermediate files
---@return string
function projects.intermediate(project, path)
  return files.list(project .. "/obj/Release/net10.0", "%-")[1] .. "/" .. path
end

---When each file in a folder was written, by its name.
---@param folder string
---@param pattern string
---@return table<string, string>
function projects.written_at(folder, pattern)
  local times = {}
  for _, path in ipairs(files.list(folder, pattern)) do
    times[files.basename(path)] = process.output { "stat", "--format=%y", path }
  end
  return times
end

return projects
