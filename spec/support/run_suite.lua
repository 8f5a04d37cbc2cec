-- Runs every spec file in a process of its own, on all cores: first as built, then under ASan and UBSan.
-- With --on, the specs run the program of another platform instead.
-- usage: lua5.4 spec/support/run_suite.lua [--plain|--on PLATFORM] [FILE|FOLDER...]
local csharp = require "support.csharp"
local files = require "support.files"
local nuget = require "support.nuget"
local process = require "support.process"
local tools = require "support.tools"

local REPORTS = files.absolute "build/test"
local BUSTED = process.output({ "sh", "-c", "command -v busted" }):match "[^\n]+"
local PASSES = {
  { name = "plain", host = "lua5.4", binary = "build/pgolua", flags = {} },
  {
    name = "sanitized",
    host = "build/sanitize/pgolua",
    binary = "build/sanitize/pgolua",
    flags = { "--exclude-tags=unsanitized" },
  },
}
if arg[1] == "--plain" then
  PASSES[2] = nil
  table.remove(arg, 1)
elseif arg[1] == "--on" then
  local platform = table.remove(arg, 2)
  local excluded = platform:find "^win" and "--exclude-tags=posix,native" or "--exclude-tags=native"
  PASSES = { { name = platform, host = "lua5.4", binary = "spec/platforms/" .. platform, flags = { excluded } } }
  REPORTS = files.absolute("build/test-" .. platform)
  table.remove(arg, 1)
end
-- xargs adds the spec file and its report's path after the Busted command.
local RUN_ONE = [[
  report=${*: -1}; start=$SECONDS
  timeout 600 "${@:1:$#-1}" >"$report" 2>&1
  printf '\nexit %d after %d s\n' $? $((SECONDS - start)) >>"$report"
]]

local function find_specs()
  local specs = {}
  for path in process.output({ "find", #arg > 0 and arg or "spec", "-name", "*_spec.lua" }):gmatch "[^\n]+" do
    specs[#specs + 1] = path
  end
  table.sort(specs)
  return specs
end

local function report_path(pass, spec)
  return ("%s/%s/%s.tap"):format(REPORTS, pass.name, spec:gsub("/", "."))
end

local function run_pass(pass, specs)
  local jobs = {}
  for index, spec in ipairs(specs) do
    jobs[index] = spec .. "\0" .. report_path(pass, spec) .. "\0"
  end
  files.mkdir(REPORTS .. "/" .. pass.name)
  local xargs = { "xargs", "-0", "-n2", "-P" .. process.output({ "nproc" }):match "%d+" }
  local busted = { pass.host, BUSTED, "--ignore-lua", "--output=TAP", pass.flags }
  process.output({ xargs, "bash", "-c", RUN_ONE, "bash", busted }, {
    stdin = files.temp_file("jobs", table.concat(jobs)),
    env = { PGOLUA_BIN = pass.binary, SPEC_COMPILER_PIPE = csharp.server_pipe(), UBSAN_OPTIONS = "halt_on_error=1" },
    timeout = 3600,
  })
end

local function tally(pass, spec)
  local report = "\n" .. files.read(report_path(pass, spec))
  local passed = select(2, report:gsub("\nok %d+", "")) - select(2, report:gsub("\nok %d+ %- # SKIP", ""))
  local failed = select(2, report:gsub("\nnot ok %d+", ""))
  local code, seconds = report:match "\nexit (%d+) after (%d+) s\n$"
  if code ~= "0" then
    failed = math.max(failed, 1) -- a crash or a leak fails no one spec
  end
  print(("%-4s %-9s %-52s %4d passed %3s s"):format(failed > 0 and "FAIL" or "ok", pass.name, spec, passed, seconds))
  if failed > 0 then
    print((report:gsub("\nok %d+[^\n]*", "")))
  end
  return passed, failed
end

io.stdout:setvbuf "line"
files.remove(REPORTS)
-- Done once here, so that parallel specs do not race to do it.
nuget.restore()
tools.program()

local specs, passed, failed = find_specs(), 0, 0
for _, pass in ipairs(PASSES) do
  print(("Running %d spec files, %s"):format(#specs, pass.name))
  run_pass(pass, specs)
  for _, spec in ipairs(specs) do
    local more_passed, more_failed = tally(pass, spec)
    passed, failed = passed + more_passed, failed + more_failed
  end
end

local totals = ("%d passed, %d failed\n"):format(passed, failed)
files.write(REPORTS .. "/totals", totals)
io.write(totals)
os.exit(failed == 0 and passed > 0, true)
