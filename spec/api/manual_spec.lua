-- Runs the examples in the manual, in a folder that holds the shop. A code block whose first line is a comment with a
-- file's name becomes that file, and each `pgolua` line of a shell block is run.
local files = require "support.files"
local manual = require "support.manual"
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
      local folder = files.temp_folder()
      files.copy(files.dirname(shop.application()), folder .. "/app")
      assert.is_true(manual.run(page, folder) > 0)
    end)
  end
end)
