local cli = require "support.cli"
local files = require "support.files"
local manual = require "support.manual"
local nuget = require "support.nuget"

describe("The manual's page on why a program is big #unsanitized", function()
  it("finds ilspycmd's update checker, and what a stub saves there", function()
    local folder = files.temp_folder()
    files.copy(nuget.download("ilspycmd", "11.0.0.9375") .. "/tools/net10.0/any", folder .. "/ilspycmd")
    local _, printed = manual.run("docs/size.md", folder)
    local function without_figures(text)
      return (text:gsub(" *%-?%d+,[%d,]+", " N"))
    end
    for _, start in ipairs { "Methods, by what", "    Growth", "Packages that" } do
      assert.matches(without_figures(manual.example("docs/size.md", start)), without_figures(printed), 1, true)
    end
    local callers = cli.run { "examples/callers.lua", folder .. "/ilspycmd", "*::CheckForPackageUpdateAsync" }
    assert.equal(manual.example("docs/scripts.md", "$ pgolua examples"):match "\n(.-)%$ pgolua", callers.stdout)
    local function count(build)
      return #files.list(("%s/%s"):format(folder, build), "%.dll$")
    end
    assert.equal(7, count "small" - count "offline")
    local retained = printed:match("([%d,]+)  [%w.]+::CheckForPackageUpdateAsync"):gsub(",", "")
    local saved = printed:match("\n%-([%d,]+) [^\n]*%[total%]"):gsub(",", "")
    assert.near(1450000, tonumber(saved), 50000)
    assert.near(tonumber(saved), tonumber(retained), tonumber(saved) / 20)
  end)
end)
