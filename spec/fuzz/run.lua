-- Runs libFuzzer on each target in turn. Corpora and findings stay in build/fuzz/TARGET, and a later run goes on.
-- usage: pgolua spec/fuzz/run.lua SECONDS [TARGET...]
local files = require "support.files"
local process = require "support.process"
local target = require "fuzz.target"

local seconds, failed = assert(math.tointeger(tonumber(arg[1])), "SECONDS must be a whole number"), false
local FUZZER = os.getenv "FUZZER" or "build/fuzz/fuzzer"
-- Leaks are looked for once, at the end: Lua's collector would make every input a suspect.
local FLAGS = { "-detect_leaks=0", "-timeout=120", "-rss_limit_mb=2048", "-entropic_scale_per_exec_time=1" }

local function fuzz(name)
  local home = files.mkdir("build/fuzz/" .. name)
  for index, seed in ipairs(target.find(name).seeds()) do
    files.write(("%s/corpus/seed-%d"):format(home, index), seed)
  end
  local result = process.run({ FUZZER, FLAGS, ("-artifact_prefix=%s/"):format(home), home .. "/corpus" }, {
    env = {
      FUZZ_TARGET = name,
      FUZZ_SECONDS = seconds,
      FUZZ_FOLDER = files.temp_folder(),
      ASAN_OPTIONS = "quarantine_size_mb=32:malloc_context_size=8",
      UBSAN_OPTIONS = "print_stacktrace=1",
    },
    timeout = 0,
  })
  local log = files.write(home .. "/log", result.stderr)
  local totals = result.code == 0 and result.stderr:match "%d+ inputs in %d+ s"
  print(("%-4s %-14s %s"):format(totals and "ok" or "FAIL", name, totals or log))
  return totals
end

io.stdout:setvbuf "line"
for _, name in ipairs(arg[2] and { table.unpack(arg, 2) } or target.names()) do
  failed = not fuzz(name) or failed
end
os.exit(not failed, true)
