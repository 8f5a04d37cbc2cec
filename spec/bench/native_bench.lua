-- Trimming with the native code carried, beside ILLink followed by crossgen2.
local Published = require "support.published"
local cli = require "support.cli"
local files = require "support.files"
local measure = require "bench.measure"
local nuget = require "support.nuget"
local pe_image = require "support.pe_image"
local process = require "support.process"
local response_file = require "support.response_file"

local ILLINK = nuget.package "^microsoft%.net%.illink%.tasks$" .. "/tools/net/illink.dll"
local CROSSGEN = nuget.executable("%.crossgen2%.", "crossgen2")
local MOST_MEBIBYTES, START_TARGET = 200, { at_most = 1.15 }
local APPS = {
  { name = "web", title = "an ASP.NET minimal API", profile_target = { at_most = 1.3 } },
  { name = "compiler", title = "the C# compiler", arguments = { "-help" } },
}

---The trimmed assemblies whose inputs had native code. pgolua keeps the same ones as ILLink.
local function compiled_names(published, trimmed)
  local names = {}
  for _, input in ipairs(response_file.inputs(published.response_file)) do
    local name = files.basename(input)
    if files.exists(trimmed .. "/" .. name) and pe_image.read(input):has_native_code() then
      names[#names + 1] = name
    end
  end
  return names
end

-- One crossgen2 process for all files is quicker than the SDK's one for each.
local function their_steps(response, names, linked)
  local steps = {
    process.command_line { "dotnet", ILLINK, response, "-out", linked },
    process.command_line { "cd", linked },
    process.command_line { CROSSGEN, names, "-O", "-r", "./*.dll", "--single-file-compilation", "--out-near-input" },
    'for file in *.ni.dll; do mv "$file" "${file%.ni.dll}.dll"; done',
  }
  return { "sh", "-c", table.concat(steps, " && ") }
end

local function print_start(name, command, untrimmed, target)
  local before, after = measure.in_turns(untrimmed, command)
  measure.print_cost("running untrimmed", before)
  measure.print_cost("running " .. name, after)
  measure.print_ratio(after.seconds / before.seconds, "the time to run", target)
end

local function print_profiled(app, published, trim, untrimmed, il_bytes)
  local profile, output = files.temp_folder() .. "/startup.mibc", files.temp_folder()
  process.check(cli.run { "profile", "record", "--twice", "--scenario", "startup", "-o", profile, "--", untrimmed })
  measure.print_cost("pgolua, by a profile", measure.median({ trim, output, "--native", profile }, output))
  local bytes = measure.assembly_bytes(output)
  print(("  assemblies: %d bytes as IL only, %d by the profile"):format(il_bytes, bytes))
  measure.print_ratio(bytes / il_bytes, "the size of IL only", app.profile_target)
  print_start(
    "by the profile",
    { published:complete(output), app.arguments or {} },
    untrimmed,
    app.profile_target and START_TARGET
  )
end

---The cost of `dotnet publish` after a build, with nothing yet trimmed or compiled.
local function publish(name, properties)
  local project = files.copy("spec/fixtures/apps/" .. name, files.temp_folder())
  local options = {
    { project, "--configuration", "Release", "--use-current-runtime", "--self-contained", "--disable-build-servers" },
    { "-p:NuGetAudit=false", "-p:RestorePackagesPath=" .. files.absolute "build/nuget", properties },
    { "-p:PublishTrimmed=true", "-p:PublishReadyToRun=true", "-p:EnableSourceControlManagerQueries=false" },
  }
  process.output { "dotnet", "build", options }
  return measure.once { "dotnet", "publish", options, "--output", files.temp_folder() }
end

for _, app in ipairs(APPS) do
  print("\nTrim " .. app.title .. ", self-contained, with native code")
  local published = Published.of(app.name)
  local il_only, compiled, carried = files.temp_folder(), files.temp_folder(), files.temp_folder()
  local response = "@" .. published.response_file
  local trim = { cli.binary, "illink", response, "-out" }
  process.output { trim, il_only }
  local theirs, ours = measure.around(
    their_steps(response, compiled_names(published, il_only), compiled),
    { trim, carried, "--native", "keep" },
    carried
  )
  measure.print_contest("ILLink and crossgen2", theirs, ours, { times_faster = 100 })
  measure.print_ratio(ours.mebibytes / MOST_MEBIBYTES, ("%d MiB"):format(MOST_MEBIBYTES), { at_most = 1 })
  local their_bytes, our_bytes = measure.assembly_bytes(compiled), measure.assembly_bytes(carried)
  print(("  assemblies: %d bytes from them, %d from pgolua"):format(their_bytes, our_bytes))
  measure.print_ratio(our_bytes / their_bytes, "the size", { at_most = 1 })
  local untrimmed = { published:untrimmed(), app.arguments or {} }
  print_start("theirs", { published:complete(compiled), app.arguments or {} }, untrimmed)
  print_start("ours", { published:complete(carried), app.arguments or {} }, untrimmed, START_TARGET)
  print_profiled(app, published, trim, untrimmed, measure.assembly_bytes(il_only))
  local by_sdk = publish(app.name, {})
  local by_pgolua = publish(app.name, {
    "-p:CustomAfterMicrosoftCommonTargets=" .. files.absolute "msbuild/pgolua.targets",
    { "-p:PgoluaPath=" .. cli.binary, "-p:PgoluaNative=keep" },
  })
  measure.print_cost("the SDK's publish", by_sdk)
  measure.print_cost("publish with pgolua", by_pgolua)
  measure.print_ratio(by_sdk.seconds / by_pgolua.seconds, "faster")
end
