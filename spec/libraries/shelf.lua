-- Applications on real packages. A project in spec/fixtures/libraries names the packages of several specs, and is
-- published once; each spec then compiles its own program into a copy of that folder.
local assert = require "luassert"
local cache = require "support.cache"
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local eleven = require "eleven.eleven"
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

local SHARED_CONFIG = [[{"runtimeOptions": {"framework": {"name": "Microsoft.AspNetCore.App", "version": "10.0.0"},
  "configProperties": {"System.Globalization.Invariant": true}}}]]

---Compiles a library into an application's folder, and lists it in the deps.json if there is one.
local function add_library(folder, name, library)
  local deps = folder .. "/app.deps.json"
  process.output { "cp", library, folder }
  if files.exists(deps) then
    local text = files.read(deps):gsub('"app.dll": ?{}', ('%%0, "%s.dll": {}'):format(name))
    files.remove(deps) -- it is a link to the published one
    files.write(deps, text)
  end
end

---A self-contained application. Options: `source`, which gets an unused class `NeverUsed`; `files`, by name; `flags`;
---`configuration`;
---`libraries`, the sources by name of assemblies that it does not refer to; `is_shared`, for one that has no packages
---and runs on ASP.NET Core's shared framework; `is_eleven`, for one that has none and ships ASP.NET Core 11.
function shelf.application(project, options)
  local framework, folder = not options.is_eleven and published(project) or nil, files.temp_folder()
  local function compile(settings)
    settings.framework, settings.web = framework, options.is_eleven
    return (options.is_eleven and eleven or csharp).compile(settings)
  end
  local compiled =
    compile { source = options.source .. UNUSED, flags = options.flags, configuration = options.configuration }
  if options.is_shared then
    files.write(folder .. "/app.runtimeconfig.json", SHARED_CONFIG)
  elseif options.is_eleven then
    folder = files.dirname(eleven.publish(compiled, { web = true }))
  else
    process.output { "cp", "-al", framework .. "/.", folder }
  end
  process.output { "cp", compiled, (compiled:gsub("dll$", "pdb")), folder }
  for name, source in pairs(options.libraries or {}) do
    add_library(folder, name, compile { name = name, source = source, library = true, references = { compiled } })
  end
  for name, content in pairs(options.files or {}) do
    files.write(folder .. "/" .. name, content)
  end
  return folder .. "/app.dll"
end

local function run(application)
  local host = application:gsub("%.dll$", "")
  return process.output(
    files.exists(host) and { host } or { "dotnet", application },
    { cwd = files.dirname(application) }
  )
end

---Trims with no options, and asserts that the program prints what it did. Returns the output, the summary and what
---it printed.
function shelf.trim_and_run(application, flags)
  local folder = files.temp_folder()
  local summary = cli.json { "trim", application, "-o", folder, flags or {} }
  local printed = run(application)
  assert.not_equal("", printed)
  assert.equal(printed, run(folder .. "/app.dll"))
  return folder .. "/app.dll", summary, printed
end

---The names of the questions that a summary leaves open, each with its first site.
function shelf.questions(summary)
  local open = {}
  for index, question in ipairs(summary.questions) do
    open[index] = ("%s: %s"):format(question.name, question.sites[1].member)
  end
  return open
end

---The names of the questions that trimming an application leaves open.
function shelf.asked(application)
  local names = {}
  for index, question in ipairs(cli.json({ "trim", application, "-o", files.temp_folder() }).questions) do
    names[index] = question.name
  end
  return names
end

return shelf
