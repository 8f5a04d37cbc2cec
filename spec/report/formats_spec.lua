local builds = require "report.builds"
local cli = require "support.cli"
local csharp = require "support.csharp"
local files = require "support.files"
local json = require "dkjson"
local lxp = require "lxp"
local manual = require "support.manual"
local pgo = require "pgolua"
local process = require "support.process"
local shop = require "api.shop"

local function output(arguments, format)
  local text = process.check(cli.run { arguments, "--format", format }).stdout
  assert.truthy(utf8.len(text), "valid UTF-8")
  assert.falsy(text:gsub("\r?\n", ""):find "%c", "no control characters")
  return text
end

---What Graphviz draws: its lines of text, each between line ends, and how many nodes and edges.
local function drawn(dot)
  local result = process.check(process.run({ "dot", "-Tsvg" }, { stdin = files.temp_file("graph.dot", dot) }))
  assert.equal("", result.stderr)
  local pieces, is_text = { "\n" }, false
  local parser = lxp.new {
    StartElement = function(_, name)
      is_text = name == "text"
    end,
    CharacterData = function(_, text)
      pieces[#pieces + 1] = is_text and text:gsub("\u{A0}", " ") or nil
    end,
    EndElement = function()
      pieces[#pieces + 1], is_text = is_text and "\n" or nil, false
    end,
  }
  assert(parser:parse(result.stdout))
  local function count(class)
    return select(2, result.stdout:gsub(('class="%s"'):format(class), ""))
  end
  return table.concat(pieces), count "node", count "edge"
end

local function has(text, part)
  assert.matches(part, text, 1, true)
end

describe("Hostile names stay text in", function()
  local hostile = builds.hostile()
  local report = { "report", hostile, "--alone", "--by", "method", "--top", "all" }

  it("text and JSON", function()
    local text, result = output(report, "text"), json.decode(output(report, "json"))
    has(text, [[a\x1B[2J\x0D\x0A\x09b\xC2\x9B\xE2\x80\xAE (resource)]])
    has(text, [[\xFF\xC0é\xED\xA0\x80 (resource)]])
    for index = 1, 5 do
      assert.equal(404 + index, builds.node(result, "shop", builds.HOSTILE[index]).resources)
    end
    has(output({ "inspect", hostile }, "json"), "\u{FFFD}\u{FFFD}é")
  end)

  it("CSV, where no cell is a formula", function()
    local text, bytes = output(report, "csv"), 0
    has(text, "\r\nshop.dll,,,'=cmd|' /C calc'!A0,resource,")
    has(text, [[,"'+1,""2""; `3`]])
    for line in text:gsub('"[^"]*"', "q"):gmatch "\n([^\r]+)" do
      assert.falsy(line:find ",[=+@-]", line)
      bytes = bytes + assert(line:match("^" .. ("[^,]*,"):rep(5) .. "(%d+)" .. (",%d+"):rep(5) .. "$"), line)
    end
    assert.equal(files.size(hostile), bytes)
  end)

  it("Markdown, where each is one code span in one cell", function()
    local text = output(report, "markdown")
    has(text, [[| `` +1,"2"; `3` \x5C\| [x](y) @all &lt; {{data}} %1 (resource) `` |]])
    for line in text:gsub("\\|", ""):gmatch "[^\n]+" do
      assert.equal(9, select(2, line:gsub("|", "")), line)
    end
  end)

  it("DOT, as Graphviz draws it", function()
    local flow, nodes = drawn(output({ "inspect", hostile, "--alone", "--blocks", "--il" }, "dot"))
    local chains, links = drawn(output({ "trim", hostile, "--why", "Shop.App::*" }, "dot"))
    assert.same({ 7, 8 }, { nodes, links })
    local module <close> = pgo.open(hostile)
    for method in module:methods "Shop.App::*" do
      local name = require("pgolua.report.escape").printable(tostring(method))
      has(flow, "\n" .. name .. "\n")
      has(chains, "\n" .. name .. "\n")
    end
  end)
end)

describe("DOT", function()
  it("shows the blocks that rules kill, and a profile's counts", function()
    local body = "call Shop.Log::IsOn(); brfalse done; call Shop.Log::Write(); done: ret"
    local path = builds.write {
      ["Shop.Log"] = { "static bool IsOn()", "static void Write()", ["public static void Run()"] = body },
    }
    local module <close> = pgo.open(path)
    local profile <close> = pgo.profile.new()
    local method, offsets = module:methods "Shop.Log::Run"(), {}
    local entry = profile:add(method)
    for block in method:blocks() do
      offsets[block.index] = block.offset
      entry:add_block(block.offset, block.index == 2 and 30 or 1000)
    end
    local counts = files.temp_folder() .. "/run.mibc"
    profile:save(counts, { program = module.program })
    local inspect = { "inspect", path, "--method", "Shop.Log::Run", "--blocks" }
    local flags = { "--profile", counts, shop.rules 'rules.returns("Shop.Log::IsOn()", false)' }
    local text, nodes, edges = drawn(output({ inspect, flags }, "dot"))
    assert.same({ 3, 3 }, { nodes, edges })
    has(text, ("\nIL_%04x: 5 bytes, ran 30 times, dead\n"):format(offsets[2]))
    has(text, "1 byte, ran 1,000 times\n")
    has(text, "970\n")
    assert.matches("count 30, dead\n[^\n]*count 1000\n$", output({ inspect, flags }, "text"))
    assert.falsy(output(inspect, "dot"):find "dead")
  end)

  it("joins the chains of --why, and shows what is removed", function()
    local why = { "trim", shop.application(), "--why", "Shop.Flags::*", "--why", "Shop.Diagnostics::DumpCart" }
    local text, nodes, edges = drawn(output(why, "dot"))
    assert.same({ 5, 3 }, { nodes, edges })
    has(text, "\nShop.Diagnostics::DumpCart()\nis removed\n")
  end)
end)

describe("SARIF", function()
  local source = [[
class Program {
  static void Main(string[] args) =>
    System.Console.WriteLine(System.Type.GetType(args[0]));
}]]
  local application = csharp.compile { name = "finder", source = source }

  local function log_of(flags, code)
    local result = cli.run { "trim", application, "-o", files.temp_folder(), "--mode=full", "--format=sarif", flags }
    assert.equal(code, result.code, result.stderr)
    local log = json.decode(result.stdout)
    assert.equal("2.1.0", log.version)
    return log.runs[1]
  end

  it("places each warning", function()
    local run = log_of({}, 0)
    local result = run.results[1]
    assert.same({ 1, "IL2057", "warning" }, { #run.results, result.ruleId, result.level })
    assert.equal("IL2057", run.tool.driver.rules[result.ruleIndex + 1].id)
    assert.equal(3, result.locations[1].physicalLocation.region.startLine)
    assert.matches("Program.cs$", result.locations[1].physicalLocation.artifactLocation.uri)
    assert.same({}, log_of({ "--nowarn", "IL2057" }, 0).results)
  end)

  it("is printed when the warnings fail the run", function()
    assert.equal("error", log_of({ "--warnaserror" }, 1).results[1].level)
  end)

  it("keeps names out of its links and placeholders, and paths valid as URIs", function()
    local warning = { code = 2026, member = "[a](b)\xFF", message = "{0}", file = "C:\\my src\\é#.cs" }
    local findings = { xml = {}, trimming = { warning }, unresolved = {} }
    local result = json.decode(require("formats.sarif").trim({}, { findings = findings })).runs[1].results[1]
    assert.equal([[\[a\](b)\\xFF: {{0}}]], result.message.text)
    assert.equal("file:///C:/my%20src/%C3%A9%23.cs", result.locations[1].physicalLocation.artifactLocation.uri)
  end)
end)

describe("--format", function()
  local assembly = builds.after()

  local function refusal(code, arguments, format)
    local result = cli.run { arguments, "--format", format }
    assert.same({ code, "" }, { result.code, result.stdout })
    return result.stderr
  end

  it("loads a user's file, for any command or for some", function()
    local any =
      files.temp_file("my format.lua", "\xEF\xBB\xBFreturn function(_, context)\r\nreturn context.subject end")
    assert.equal("inspect\n", output({ "inspect", assembly }, any))
    assert.equal("trim --what-if\n", output({ "trim", assembly, "--what-if" }, any))
    local one = files.temp_file("one.lua", "return { report = function(result) return '' .. result.total_bytes end }")
    assert.equal(files.size(assembly) .. "\n", output({ "report", assembly }, one))
    has(refusal(2, { "inspect", assembly }, one), "is for 'report'")
  end)

  it("that does not apply is bad usage, which names those that do", function()
    has(refusal(2, { "report", assembly }, "sarif"), "'report' takes --format text, csv, html, json, markdown or")
    has(refusal(2, { "inspect", assembly }, "dot"), "is for 'inspect --blocks' and 'trim --why'")
    has(refusal(2, { "trim", assembly, "--why", "X" }, "sarif"), "text, dot, json or")
    has(refusal(2, { "trim", assembly }, "yaml"), "there is no format 'yaml'")
  end)

  it("names a user's file that is missing or wrong", function()
    has(refusal(1, { "report", assembly }, "./gone.lua"), "gone.lua")
    for _, code in ipairs { "return 1", "return function() end", "return (", "return function() error 'x' end" } do
      has(refusal(1, { "report", assembly }, files.temp_file("bad.lua", code)), "bad.lua:")
    end
  end)

  it("follows the extension of -o, unless it is given", function()
    local path = files.temp_folder() .. "/sizes.CSV"
    assert.equal("", process.check(cli.run { "report", assembly, "-o", path }).stdout)
    assert.matches("^file,namespace,", files.read(path))
    output({ "report", assembly, "-o", path }, "json")
    assert.equal(files.size(assembly), json.decode(files.read(path)).total_bytes)
  end)
end)

describe("The manual's page on reports", function()
  it("has examples that run #unsanitized", function()
    local folder, application = files.temp_folder(), shop.application()
    files.copy(files.dirname(application), folder .. "/app")
    files.copy(builds.profile(application, { ["Shop.Program::Main"] = 1 }), folder .. "/run.mibc")
    assert.is_true(manual.run("docs/reports.md", folder) > 5)
  end)
end)
