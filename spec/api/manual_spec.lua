-- Runs the examples in the manual, in a folder that holds the shop. A code block whose first line is a comment with a
-- file's name becomes that file, and each `pgolua` line of a shell block is run.
local cli = require "support.cli"
local files = require "support.files"
local process = require "support.process"
local shop = require "api.shop"

describe("The examples run as written", function()
  for _, page in ipairs {
    "README.md",
    "docs/rules.md",
    "docs/commands.md",
    "docs/trimming.md",
    "docs/illink.md",
    "docs/reflection.md",
  } do
    it("in " .. page, function()
      local folder, commands = files.temp_folder(), 0
      files.copy(files.dirname(shop.application()), folder .. "/app")
      local env = { PATH = files.dirname(cli.binary) .. ":" .. os.getenv "PATH" }
      for language, code in files.read(page):gmatch "```(%a+)\n(.-)```" do
        local name = code:match "^[<!]*%-%- (%S+%.%a+)"
        if name then
          files.write(folder .. "/" .. name, code)
        end
        for line in (language == "sh" and code or ""):gmatch "pgolua [^\n]+" do
          assert.equal("", process.check(process.run({ "sh", "-c", line }, { cwd = folder, env = env })).stderr, line)
          commands = commands + 1
        end
      end
      assert.is_true(commands > 0)
    end)
  end
end)
