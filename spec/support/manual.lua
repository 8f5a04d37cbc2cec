-- Runs a page's examples. A block that opens with a comment naming a file is saved under that name, and each line of
-- an `sh` block that calls `pgolua` must succeed with nothing on stderr.
local assert = require "luassert"
local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"

local manual = {}

---@param folder string holds the files that the page speaks of
---@return integer commands how many were run
function manual.run(page, folder)
  local env, commands = { PATH = files.dirname(cli.binary) .. ":" .. os.getenv "PATH" }, 0
  for language, code in files.read(page):gmatch "```(%a+)\n(.-)```" do
    local name = code:match "^[<!]*%-%- (%S+%.%a+)"
    if name then
      files.write(folder .. "/" .. name, code)
    end
    for line in (language == "sh" and code or ""):gmatch "[^\n]+" do
      if line:find "pgolua " then
        assert.equal("", process.check(process.run({ "sh", "-c", line }, { cwd = folder, env = env })).stderr, line)
        commands = commands + 1
      end
    end
  end
  return commands
end

return manual
