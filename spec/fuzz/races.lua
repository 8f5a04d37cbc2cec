-- Runs the threaded commands in a build with ThreadSanitizer, which makes a race fail them.
-- usage: LUA_CPATH='build/?.so;;' PGOLUA_BIN=build/races/pgolua lua5.4 spec/fuzz/races.lua
local Published = require "support.published"
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local process = require "support.process"

local JOBS = { "--jobs", 4 }
local libraries = files.list(dotnet.framework, "^System%.Co[ln].*%.dll$")
local mibc = files.temp_folder() .. "/large.mibc"

for _, command in ipairs {
  { "illink", "@" .. Published.of("hello").response_file, "-out", files.temp_folder() },
  { "trim", libraries, "-o", files.temp_folder(), "--mode", "fold", "--rewrite-all", "--stats" },
  { "inspect", libraries, "--summary" },
  { "report", libraries },
  { "profile", "convert", (require("trace.large").save()), "-o", mibc },
  { "profile", "show", mibc, "--summary" },
} do
  -- The sanitizer needs fixed ranges of addresses, into which newer kernels may put a library.
  local result = process.run(
    { "setarch", "-R", cli.binary, command, JOBS },
    { env = { TSAN_OPTIONS = "halt_on_error=1" } }
  )
  process.check(result)
  print("no race in " .. command[1])
end
