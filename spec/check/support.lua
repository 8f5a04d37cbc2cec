-- Checks programs in a folder of their own, where the application is app/app.dll.
local cli = require "support.cli"
local csharp = require "support.csharp"
local files = require "support.files"
local json = require "dkjson"

local support = { RUN = { "dotnet", "{}/app.dll" } }

---@param application string|table a path, or the options of `csharp.compile`
---@return string folder
function support.lay(application)
  local folder = files.temp_folder()
  files.copy(
    files.dirname(type(application) == "table" and csharp.compile(application) or application),
    folder .. "/app"
  )
  return folder
end

---@return {code: integer, stdout: string, stderr: string}
function support.run(folder, options, command)
  local temporary = files.mkdir(folder .. "/tmp")
  return cli.run({ "check", "app/app.dll", options, "--", command }, { cwd = folder, env = { TMPDIR = temporary } })
end

---The JSON report, with the exit `code`, `stderr`, and each cause's kind and name in `named`.
function support.check(folder, options, command)
  local result = support.run(folder, { options, "--format", "json" }, command or support.RUN)
  local report = json.decode(result.stdout) or error("no report: " .. result.stderr)
  report.code, report.stderr, report.named = result.code, result.stderr, {}
  for index, cause in ipairs(report.causes) do
    report.named[index] = cause.kind .. " " .. cause.name
  end
  return report
end

return support
