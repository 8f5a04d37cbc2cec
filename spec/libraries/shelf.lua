-- Applications on real packages. A project in spec/fixtures/libraries names the packages of several specs, and is
-- published once; each spec then compiles its own program into a copy of that folder.
local assert = require "luassert"
local cache = require "support.cache"
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local nuget = require "support.nuget"
local process = require "support.process"

local shelf = {}

local UNUSED = '\nclass NeverUsed { public static string Text() => "unused"; }'

local function published(project)
  local text = files.read(("spec/fixtures/libraries/%s.csproj"):format(project))
  return cache.folder("shelf-" .. project, { dotnet.sdk, text }, function(folder)
    local source = files.dirname(files.temp_file("app.csproj", text))
    nuget.restore()
    files.write(source .. "/Program.cs", "return;")
    process.output({
      { "dotnet", "publish", "--use-current-runtime", "--self-contained", "--disable-build-servers" },
      { "--output", folder, "-p:NuGetAudit=false", "-p:RestorePackagesPath=" .. files.absolute "build/nuget" },
      { "-p:SatelliteResourceLanguages=en", "-p:InvariantGlobalization=true", "-p:RunAnalyzers=false" },
    }, { cwd = source, timeout = 600 })
    process.output { "rm", folder .. "/app.dll", folder .. "/app.pdb" }
  end)
end

---A self-contained application. Options: `source`, which gets an unused class `NeverUsed`; `files`, by name; `flags`.
function shelf.application(project, options)
  local framework, folder = published(project), files.temp_folder()
  local flags = options.flags
  local compiled = csharp.compile { source = options.source .. UNUSED, framework = framework, flags = flags }
  process.output { "cp", "-al", framework .. "/.", folder }
  process.output { "cp", compiled, (compiled:gsub("dll$", "pdb")), folder }
  for name, content in pairs(options.files or {}) do
    files.write(folder .. "/" .. name, content)
  end
  return folder .. "/app.dll"
end

local function run(application)
  return process.output({ (application:gsub("%.dll$", "")) }, { cwd = files.dirname(application) })
end

---Trims with no options, and asserts that the program prints what it did. Returns the output and the summary.
function shelf.trim_and_run(application, flags)
  local folder = files.temp_folder()
  local summary = cli.json { "trim", application, "-o", folder, flags or {} }
  local printed = run(application)
  assert.not_equal("", printed)
  assert.equal(printed, run(folder .. "/app.dll"))
  return folder .. "/app.dll", summary
end

---The names of the questions that a summary leaves open, each with its first site.
function shelf.questions(summary)
  local open = {}
  for index, question in ipairs(summary.questions) do
    open[index] = ("%s: %s"):format(question.name, question.sites[1].member)
  end
  return open
end

return shelf
