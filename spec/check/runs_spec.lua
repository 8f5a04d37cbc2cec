-- How check runs and compares a command. The commands here only look at the folder, so none starts .NET.
local cli = require "support.cli"
local files = require "support.files"
local lfs = require "lfs"
local process = require "support.process"
local support = require "check.support"

local SOURCE = [[
  System.Console.WriteLine("hello");
  class Spare { static int Wanted() => 1; }
  class Other { static int Unwanted() => 2; }]]
local FULL = { "--mode", "full" }
local REPAIR = { FULL, "--repair", "keep.lua" }
local NEEDS_SPARE = { "grep", "-c", "Wanted", "{}/app.dll" }

local function shell(script)
  return { "sh", "-c", script }
end

local function is_running(id)
  local status = process.run { "cat", "/proc/" .. id .. "/stat" }
  return status.code == 0 and not status.stdout:find "%) Z"
end

describe("check", function()
  local folder
  before_each(function()
    folder = support.lay { source = SOURCE }
  end)

  it("runs the input twice and the trim once, with no shell, and leaves nothing behind", function()
    local report = support.check(folder, REPAIR, { "sh", "-c", 'echo "$0" >>seen; echo "$0"', "$HOME;{}/*" })
    assert.same({ "same", 0, 3, "" }, { report.verdict, report.code, report.runs, report.stderr })
    assert.is_true(report.bytes_after < report.bytes_before)
    local first = files.read(folder .. "/seen"):match "^%$HOME;/[^\n]*/app/%*\n"
    assert.equal(first:rep(3), files.read(folder .. "/seen"))
    assert.same({}, files.list(folder .. "/tmp"))
    assert.is_false(files.exists(folder .. "/keep.lua"))
  end)

  it("gives each run a new copy, through which no write reaches the input", function()
    files.write(folder .. "/data.txt", "outside\n")
    assert(lfs.link(folder .. "/data.txt", folder .. "/app/linked.txt", true))
    local before = files.read(folder .. "/app/app.dll")
    local script = "cd {}; ls; cat linked.txt; echo more | tee -a linked.txt app.dll new.txt; rm app.pdb"
    assert.equal("same", support.check(folder, FULL, shell(script)).verdict)
    assert.same({ before, "outside\n" }, { files.read(folder .. "/app/app.dll"), files.read(folder .. "/data.txt") })
    assert.is_false(files.exists(folder .. "/app/new.txt"))
  end)

  it("says that the input alone differs, until those lines are ignored", function()
    local command = shell "echo {}; echo took $$ ms; echo [$$] >&2"
    local report = support.check(folder, REPAIR, command)
    assert.same({ "unstable", 1, 2 }, { report.verdict, report.code, report.runs })
    assert.same({ "stdout", 2 }, { report.differences[1].what, report.differences[1].line })
    assert.matches("--ignore", support.run(folder, {}, command).stdout, 1, true)
    assert.equal("unstable", support.check(folder, { "--ignore", "took * ms" }, command).verdict)
    assert.equal("same", support.check(folder, { "--ignore", "took * ms", "--ignore", "[" }, command).verdict)
  end)

  it("blames nothing for output that begins to vary only after two runs", function()
    local report = support.check(folder, REPAIR, shell "echo {} >>count; test $(wc -l <count) -le 2")
    assert.same({ "unstable", {} }, { report.verdict, report.named })
    assert.is_false(files.exists(folder .. "/keep.lua"))
  end)

  it("gives every run the same --stdin", function()
    files.write(folder .. "/in.txt", "Wanted\n")
    local report = support.check(folder, { FULL, "--stdin", "in.txt" }, { "grep", "-cf", "-", "{}/app.dll" })
    assert.same({ "type Spare" }, report.named)
    assert.matches("absent: --stdin needs", support.run(folder, { "--stdin", "absent" }, NEEDS_SPARE).stderr, 1, true)
  end)

  it("takes a trim that hangs for a difference, and ends what the command started", function()
    local script = "sleep 60 & echo $! >>ids; grep -q Wanted {}/app.dll || wait"
    local report = support.check(folder, { FULL, "--timeout", "0.5" }, shell(script))
    assert.same({ { what = "ending", expected = "exit code 0", actual = "a timeout after 0.5 s" } }, report.differences)
    assert.same({ "type Spare" }, report.named)
    for id in files.read(folder .. "/ids"):gmatch "%d+" do
      assert.is_false(is_running(id))
    end
  end)

  it("ends the command and removes its folders when a signal comes", function()
    local result = support.run(folder, {}, shell "echo $$ {} >id; kill -TERM $PPID; exec sleep 60")
    assert.equal(143, result.code)
    assert.is_false(is_running(files.read(folder .. "/id"):match "%d+"))
    assert.same({}, files.list(folder .. "/tmp"))
  end)

  it("refuses an input on which the command hangs, floods or cannot start", function()
    for message, arguments in pairs {
      ["a timeout after 0.2 s; --timeout"] = { { "--timeout", "0.2" }, shell "sleep 60 # {}" },
      ["more than 64 MiB of output"] = { {}, { "yes", "{}" } },
      ["{}/absent: on the input, the command ended with a failure to start: No such file"] = { {}, { "{}/absent" } },
    } do
      local result = support.run(folder, table.unpack(arguments))
      assert.equal(1, result.code)
      assert.matches(message, result.stderr, 1, true)
    end
  end)

  it("warns if the command fails on the input", function()
    local report = support.check(folder, {}, shell "ls {}/app.dll; echo no {}/config >&2; exit 3")
    assert.equal("same", report.verdict)
    assert.matches("exit code 3, so it may exercise little: no {}/config", report.warnings[1], 1, true)
  end)

  it("refuses a failing command that never ran the program, which any trim would pass", function()
    local result = support.run(folder, {}, { "cat", "{}/mistyped.dll" })
    assert.equal(1, result.code)
    assert.matches("exit code 1 even if {} is empty: cat: {}/mistyped.dll", result.stderr, 1, true)
  end)

  it("refuses bad usage", function()
    for message, arguments in pairs {
      ["name the command to run after --"] = { {}, {} },
      ["must hold {}"] = { {}, { "true" } },
      ["--timeout takes a number of seconds above zero"] = { { "--timeout", "0" }, NEEDS_SPARE },
      ["'soon' is not a number"] = { { "--search-time", "soon" }, NEEDS_SPARE },
      ["must end in .lua"] = { { "--repair", "app/app.dll" }, NEEDS_SPARE },
      ["--feature takes NAME=true"] = { { "--feature", "x" }, NEEDS_SPARE },
    } do
      local result = support.run(folder, table.unpack(arguments))
      assert.equal(2, result.code)
      assert.matches(message, result.stderr, 1, true)
    end
    assert.has_error(function()
      require("pgolua.check").run { trim = { inputs = { "a.dll" } }, command = { "{}" }, ignored = {} }
    end, 'there is no setting "ignored"')
  end)

  describe("--repair", function()
    it("replaces only a repair that nobody edited, and no input", function()
      assert.is_false(support.check(folder, REPAIR, NEEDS_SPARE).repair.replaced)
      files.write(folder .. "/keep.lua", "\u{FEFF}" .. files.read(folder .. "/keep.lua"):gsub("\n", "\r\n"))
      local again = support.run(folder, { REPAIR, "-q" }, NEEDS_SPARE)
      assert.same({ 0, "" }, { again.code, again.stderr })
      assert.matches("Replaced the earlier keep.lua, with 1 rule", again.stdout, 1, true)
      local refusal = support.run(folder, { REPAIR, "--rules", "./keep.lua" }, NEEDS_SPARE)
      assert.matches("keep.lua: the repair would replace this input", refusal.stderr, 1, true)
      for _, text in ipairs { (files.read(folder .. "/keep.lua"):gsub("Spare", "Other")), "return {}", "" } do
        files.write(folder .. "/keep.lua", text)
        refusal = support.run(folder, REPAIR, shell "touch ran # {}")
        assert.matches("keep.lua: exists, and is not a repair", refusal.stderr, 1, true)
        assert.same({ 1, text }, { refusal.code, files.read(folder .. "/keep.lua") })
      end
      assert.is_false(files.exists(folder .. "/ran"))
    end)

    it("writes nothing if nothing mends the difference", function()
      local report = support.check(folder, REPAIR, { "ls", "-A", "{}" })
      assert.same({ "differs", 1, false, {} }, { report.verdict, report.code, report.explained, report.named })
      assert.matches("nothing that was tried mends", report.not_repaired)
      assert.is_false(files.exists(folder .. "/keep.lua"))
    end)

    it("writes nothing if the last run, with the file itself, differs", function()
      local script = "test ! -e {}/../repair.lua && grep -c Wanted {}/app.dll"
      assert.matches(
        "the last run with the rule file differed",
        support.check(folder, REPAIR, shell(script)).not_repaired
      )
      assert.is_false(files.exists(folder .. "/keep.lua"))
    end)

    it("writes what is enough when time runs out", function()
      local script = "grep -c Wanted {}/app.dll && { cmp -s {}/app.dll app/app.dll || sleep 1.1; }"
      local report = support.check(folder, { REPAIR, "--search-time", "1" }, shell(script))
      assert.same({ "repaired", true }, { report.verdict, report.timed_out })
      assert.matches("some of them may not be needed", files.read(folder .. "/keep.lua"))
    end)

    it("quotes any name and any command", function()
      local name = "S\"\\'\n]]*\255\27\r"
      folder = support.lay { source = SOURCE:gsub("Spare", "Spare567890") }
      local image = files.read(folder .. "/app/app.dll")
      files.write(folder .. "/app/app.dll", (image:gsub("Spare567890", name)))
      local report = support.check(folder, REPAIR, shell "grep -c Wanted {}/app.dll\nexit\nerror('from the command')")
      assert.same({ "repaired", 1 }, { report.verdict, report.repair.rules })
      local text = files.read(folder .. "/keep.lua")
      assert.is_nil(text:find "[^\n -~]")
      process.check(cli.run({ "trim", "app/app.dll", FULL, "--rules", "keep.lua" }, { cwd = folder }))
      image = files.read(folder .. "/trimmed/app.dll")
      assert.same({ true, false }, { image:find(name, 1, true) ~= nil, image:find "Unwanted" ~= nil })
    end)
  end)
end)
