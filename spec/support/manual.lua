-- Runs a page's examples. A block that opens with a comment naming a file is saved under that name, and each line of
-- an `sh` block that calls `pgolua` must succeed with nothing on stderr.
local assert = require "luassert"
local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"

local manual = {}

---@param folder string holds the files that the page speaks of
---@param env? table<string, string>
---@return integer commands how many were run
---@return string printed by all of them
function manual.run(page, folder, env)
  local commands, printed = 0, ""
  env = env or {}
  env.PATH = files.dirname(cli.binary) .. ":" .. os.getenv "PATH"
  for language, code in files.read(page):gmatch "```(%a+)\n(.-)```" do
    local name = code:match "^[<!]*%-%- (%S+%.%a+)"
    if name then
      files.write(folder .. "/" .. name, code)
    end
    for line in (language == "sh" and code or ""):gmatch "[^\n]+" do
      if line:find "pgolua " then
        local result = process.check(process.run({ "sh", "-c", line }, { cwd = folder, env = env }))
        assert.equal("", result.stderr, line)
        commands, printed = commands + 1, printed .. result.stdout
      end
    end
  end
  return commands, printed
end

---The page's example that starts with these characters, to its end.
function manual.example(page, start)
  for code in files.read(page):gmatch "```%a*\n(.-)```" do
    if code:sub(1, #start) == start then
      return code
    end
  end
  error(("%s has no example that starts with %q"):format(page, start))
end

return manual
