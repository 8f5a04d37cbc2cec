local dotnet = require "support.dotnet"
local files = require "support.files"
local manual = require "support.manual"
local process = require "support.process"
local shop = require "api.shop"

local function folder_after(page)
  local folder = files.temp_folder()
  files.copy(files.dirname(shop.application()), folder .. "/app")
  assert.is_true(manual.run(page, folder) > 0)
  return folder
end

describe("The manual's", function()
  it("edits give programs that run #unsanitized", function()
    local folder = folder_after "docs/editing.md"
    dotnet.write_runtimeconfig(folder .. "/audited/shop.dll")
    assert.matches("audit: IsOn\naudit: IsOn\naudit: Quota\nretries 5\n", dotnet.run(folder .. "/audited/shop.dll"))
    dotnet.write_runtimeconfig(folder .. "/hello/hello.dll")
    assert.equal("3\n2\n1\n", dotnet.run(folder .. "/hello/hello.dll"))
  end)

  it("errors are those that the editor gives", function()
    local module <close> = require("pgolua").open(shop.application())
    local editor = require("pgolua.edit").open(module)
    local note = editor:add_type("static class Shop.Audit"):add_method "static void Note(string text)"
    local _, problem =
      pcall(note.set_body, note, "nop\nldarg text\ncall System.Console::WriteLine(string, object)\nret")
    assert.equal(manual.example("docs/editing.md", "Shop.Audit::Note"), problem .. "\n")
    note:set_body "ret"
    editor:find("Shop.Log::get_IsVerbose"):remove()
    _, problem = pcall(editor.save, editor, files.temp_folder() .. "/shop.dll")
    assert.equal(manual.example("docs/editing.md", "shop: "), problem .. "\n")
  end)

  it("five-minute path works from a checkout, in another folder #unsanitized", function()
    local page, home = "docs/rules.md", files.temp_folder()
    local folder = home .. "/mine"
    files.copy(files.dirname(shop.application()), folder .. "/app")
    process.output { "ln", "-s", files.root, home .. "/pgolua" }
    local script = {}
    for language, code in files.read(page):match("\n## A rule and its spec.-\n## "):gmatch "```(%a+)\n(.-)```" do
      if language == "sh" then
        script[#script + 1] = code
      else
        files.write(folder .. "/" .. code:match "^%-%- (%S+)", code)
      end
    end
    local clean = { "env", "-i", "HOME=" .. home, "PATH=" .. os.getenv "PATH" }
    local printed = process.output({ clean, "sh", "-ec", table.concat(script) }, { cwd = folder })
    assert.matches("1 success / 0 failures / 0 errors", printed, 1, true)
    assert.matches("    Shop.Log::get_IsVerbose()", printed, 1, true)
  end)
end)
