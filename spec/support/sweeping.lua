-- Builds and trims the programs in spec/fixtures/sweep, and reads the expectations that its README describes.
local cli = require "support.cli"
local csharp = require "support.csharp"
local files = require "support.files"
local process = require "support.process"

local sweeping = {}

local FOLDER = "spec/fixtures/sweep"

---@class SweepFixture
---@field name string also its namespace
---@field path string
---@field claim string its first line
---@field prints string

---@return SweepFixture[]
function sweeping.fixtures()
  local fixtures = {}
  for index, path in ipairs(files.list(FOLDER, "%.cs$")) do
    local source, lines = files.read(path), {}
    for line in source:gmatch "\n//> ([^\n]*)" do
      lines[#lines + 1] = line .. "\n"
    end
    local name = files.basename(path):match "^(.*)%.cs$"
    fixtures[index] = { name = name, path = path, claim = source:match "^// ([^\n]*)", prints = table.concat(lines) }
  end
  return fixtures
end

---Compiles a file, by its path under the fixtures' folder. The options are those of `csharp.compile`.
function sweeping.compile(path, options)
  local sources = { FOLDER .. "/" .. path, table.unpack(files.list(FOLDER .. "/shared", "%.cs$")) }
  return csharp.compile(setmetatable({ sources = sources }, { __index = options }))
end

---Compiles every fixture into one program, which runs the one that its argument names.
function sweeping.compile_all(configuration)
  local sources, calls = files.list(FOLDER .. "/shared", "%.cs$"), {}
  for index, fixture in ipairs(sweeping.fixtures()) do
    sources[#sources + 1] = fixture.path
    calls[index] = ('if (args[0] == "%s") %s.Program.Main();'):format(fixture.name, fixture.name)
  end
  return csharp.compile { source = table.concat(calls, "\n"), sources = sources, configuration = configuration }
end

---Runs rules/trim.lua in full mode, which must succeed.
---@return string output the input's counterpart in a new folder
---@return {stdout: string, stderr: string} result
function sweeping.trim(input, arguments)
  local folder = files.temp_folder()
  local result = process.check(cli.run { "rules/trim.lua", input, "-o", folder, "--mode", "full", arguments or {} })
  return folder .. "/" .. files.basename(input), result
end

---The "DEAD:" literals and the "Dead" names that lie anywhere in a file, referenced or not.
function sweeping.dead_in(assembly)
  local bytes, found = files.read(assembly), {}
  for start in bytes:gmatch "()D\0E\0A\0D\0:\0" do
    local finish = start
    while bytes:find("^[ -~]\0", finish) do
      finish = finish + 2
    end
    found[#found + 1] = bytes:sub(start, finish - 1):gsub("\0", "")
  end
  for name in bytes:gmatch "Dead%u%w*" do
    found[#found + 1] = name
  end
  return found
end

return sweeping
