-- A name in an assembly must not give orders to the terminal, even through a pipe.
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local escape = require "pgolua.report.escape"
local files = require "support.files"
local json = require "dkjson"

describe("Control characters in a name are spelled in", function()
  local built = csharp.compile {
    source = [[
      Host.Lookup____(args[0]);
      static class Host { public static object Lookup____(string name) => System.Type.GetType(name); }]],
  }
  local application = files.copy(files.dirname(built), files.temp_folder()) .. "/app.dll"
  files.write(application, (files.read(application):gsub("Lookup____", "Lookup\27[2J")))
  local rules = files.temp_file("r.lua", 'return { require("pgolua.rules").keep "Host::Lookup" }')
  local trim = { "trim", application, "-o", files.temp_folder(), "--mode", "full" }
  local illink = {
    "illink",
    "-a",
    application,
    "-d",
    dotnet.framework,
    "--trim-mode",
    "skip",
    "--action",
    "skip",
    "--action",
    "link",
    "app",
  }

  local commands = {
    ["a suggestion"] = { "inspect", application, "--method", "Host::Lookup" },
    ["a rule's suggestion"] = { trim, "--rules", rules },
    ["--why"] = { trim, "--why", "Host::Lookup*" },
    ["a warning of trim"] = trim,
    ["a warning of illink"] = { illink, "-out", files.temp_folder() },
    ["a script's error"] = { "-e", 'error(tostring(require("pgolua").open(...):methods "Host::*"()))', application },
  }
  for what, command in pairs(commands) do
    it(what, function()
      local result = cli.run(command)
      assert.not_matches("\27", result.stdout .. result.stderr)
      assert.matches("Lookup\\x1B[2J", what == "--why" and result.stdout or result.stderr, 1, true)
    end)
  end

  it("a warning about a file #posix", function()
    local folder = files.copy(files.dirname(built), files.temp_folder())
    assert(require("lfs").link("nowhere", folder .. "/a\27[2J\n", true))
    assert.matches("a\\x1B[2J\\x0A: not counted", cli.run({ "report", folder }).stderr, 1, true)
  end)

  it("an error at the prompt", function()
    assert.matches("a\\x1B", cli.run({ "-i" }, { stdin = files.temp_file("typed", 'error "a\\27"') }).stderr, 1, true)
  end)
end)

describe("Printable text", function()
  it("keeps valid UTF-8, and spells each byte of the rest", function()
    local cases = {
      ["é日\u{1F600}\u{10FFFF}"] = "é日\u{1F600}\u{10FFFF}",
      ["\0\t\n\127\u{9B}\u{202E}"] = [[\x00\x09\x0A\x7F\xC2\x9B\xE2\x80\xAE]],
      ["\xC0\x9B \xED\xA0\x80 \xF4\x90\x80\x80"] = [[\xC0\x9B \xED\xA0\x80 \xF4\x90\x80\x80]],
      ["\xE6a\xE6\x97"] = [[\xE6a\xE6\x97]],
    }
    for text, shown in pairs(cases) do
      assert.equal(shown, escape.printable(text))
    end
  end)

  it("in JSON has escapes that read back as the same name", function()
    local text = escape.json { "\27\u{9B}£" }
    assert.same({ "\27\u{9B}£" }, (json.decode(text)))
    assert.matches([[\u001b\u009b£]], text, 1, true)
  end)
end)
