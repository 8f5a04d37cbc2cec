-- The pages whose examples speak of the shop, and the links of all.
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local manual = require "support.manual"
local programs = require "trim.programs"
local shop = require "api.shop"

describe("The examples run as written", function()
  for _, page in ipairs {
    "README.md",
    "docs/rules.md",
    "docs/commands.md",
    "docs/scripts.md",
    "docs/illink.md",
    "docs/reflection.md",
  } do
    it("in " .. page, function()
      local folder = files.temp_folder()
      files.copy(files.dirname(shop.application()), folder .. "/app")
      if page == "docs/rules.md" then
        files.copy(files.dirname(require "libraries.logging_service" "Release"), folder .. "/service")
      end
      assert.is_true(manual.run(page, folder) > 0)
    end)
  end

  it("in docs/reflection-rules.md, and leave a program that works", function()
    local folder, page = files.temp_folder(), "docs/reflection-rules.md"
    local application = csharp.compile { name = "orders", source = manual.example(page, "using System;") }
    files.copy(files.dirname(application), folder .. "/app")
    assert.equal(3, (manual.run(page, folder)))
    for _, output in ipairs { "small", "trimmed" } do
      assert.equal(manual.example(page, "{Number="), dotnet.run(("%s/%s/orders.dll"):format(folder, output)))
      programs.expect(("%s/%s/orders.dll"):format(folder, output), { "Buyer::get_Name" }, { "Order::Cancel" })
    end
    programs.expect(folder .. "/jobs/orders.dll", { "Order::Cancel" })
  end)

  it("in docs/libraries.md, and keep only the assembly that is scanned", function()
    local wire = csharp.compile {
      name = "Wire",
      library = true,
      source = [[[assembly: System.Reflection.AssemblyFileVersion("3.1")] namespace Wire {
        public class Settings { public bool AllowTypeNames { get; set; } }
        static class TypeBinder { public static System.Type Bind(string name) => System.Type.GetType(name); }
        static class Scanner { public static int Count(System.Reflection.Assembly a) => a.GetTypes().Length; }
        public static class Reader {
          public static object Read(string text, Settings s) => s.AllowTypeNames ? TypeBinder.Bind(text) : text; }
        public class Registry { public int Scan(System.Reflection.Assembly a) => Scanner.Count(a); }
        public class Spare { } }]],
    }
    local application = csharp.compile {
      name = "shop",
      references = { wire },
      source = [[System.Console.Write(Wire.Reader.Read("" + args.Length, new()));
        System.Console.Write(new Wire.Registry().Scan(typeof(Program).Assembly)); class Found { }]],
    }
    local folder = files.temp_folder()
    files.copy(files.dirname(application), folder .. "/app")
    files.write(folder .. "/app/Wire.dll", files.read(wire))
    assert.equal(1, (manual.run("docs/libraries.md", folder)))
    assert.equal(dotnet.run(folder .. "/app/shop.dll"), dotnet.run(folder .. "/trimmed/shop.dll"))
    programs.expect(folder .. "/trimmed/shop.dll", { "Found" })
    programs.expect(folder .. "/trimmed/Wire.dll", {}, { "Wire.Spare" })
  end)

  it("in docs/trimming.md, and print what it shows", function()
    local folder = files.temp_folder()
    files.copy(files.dirname(shop.application()), folder .. "/app")
    local _, printed = manual.run("docs/trimming.md", folder)
    assert.matches(manual.example("docs/trimming.md", "Shop.Telemetry::"), printed, 1, true)
  end)
end)

describe("The manual", function()
  it("shows in the README what trimming the shop prints", function()
    local application, readme = shop.application(), files.read "README.md"
    local folder = files.dirname(files.temp_file("release.lua", readme:match "```lua\n(.-)```"))
    local printed = cli.run({ "trim", application, "--rules", "release.lua" }, { cwd = folder }).stdout
    -- The sizes of symbols depend on where the fixture was compiled.
    local function without_sizes(text)
      return (text:gsub("[%d,]+ %-> [%d,]+ bytes", "N bytes"))
    end
    assert.equal(without_sizes(readme:match "```text\n(.-)```"), without_sizes(printed))
  end)

  it("links only to files and headings that exist", function()
    local function has_heading(page, anchor)
      for heading in files.read(page):gmatch "\n#+ ([^\n]+)" do
        if heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-") == anchor then
          return true
        end
      end
      return files.read(page):find(('<a id="%s">'):format(anchor), 1, true) ~= nil
    end
    local broken = {}
    for _, page in ipairs { "README.md", table.unpack(files.list("docs", "%.md$")) } do
      local prose = files.read(page):gsub("```.-```", ""):gsub("`[^`\n]*`", "")
      for path, anchor in prose:gmatch "%]%(([^():#]*)#?([^():]*)%)" do
        local target = path == "" and page or files.dirname(files.absolute(page)) .. "/" .. path
        local exists = files.exists(target) and (anchor == "" or has_heading(target, anchor))
        broken[#broken + 1] = not exists and ("%s: %s#%s"):format(page, path, anchor) or nil
      end
    end
    assert.same({}, broken)
  end)
end)
