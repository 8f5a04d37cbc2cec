-- Whatever goes wrong while a command writes, nothing is lost and nothing is left half done.
local cli = require "support.cli"
local dotnet = require "support.dotnet"
local files = require "support.files"
local lfs = require "lfs"
local nettrace = require "support.nettrace"
local process = require "support.process"
local profiles = require "support.profiles"
local till = require "native.till"

local SIGNALS = { HUP = 1, INT = 2, KILL = 9, TERM = 15 }
-- The low byte of STATUS_CONTROL_C_EXIT. Windows has no other request to end.
local BY_CTRL_C = cli.is_windows and 0x3A or 128 + SIGNALS.INT
local TO_END = cli.is_windows and "INT" or "TERM"
local REQUESTS = cli.is_windows and { INT = BY_CTRL_C }
  or { INT = BY_CTRL_C, TERM = 128 + SIGNALS.TERM, HUP = 128 + SIGNALS.HUP }
-- Windows serves Ctrl-C on another thread, which needs a moment to start.
local OUTSIDE_SHELL = [[
  exec "$@" < <(until [ -e "$MISHAP" ]; do kill -0 $$ || exit; sleep 0.01; done; sh -c "$0" - $$; sleep 1)]]
local MISHAP = files.absolute "spec/host/mishap.lua"
-- Every path that a command gets has a space and another script in it.
local HOME, IN, OUT = "мой проект", "入力 in", "出力 out"
local APP, MIBC = IN .. "/Till.dll", IN .. "/профиль 1.mibc"
local EDIT =
  'local edit, pgo = require "pgolua.edit", require "pgolua"; edit.open(pgo.open((...))):save(select(2, ...))'

local IMAGE, PROFILE = till.image(), profiles.mibc()
-- The program that is recorded only leaves a trace where the runtime would.
local TRACE =
  nettrace.new():runtime(10):module(1, IMAGE):body { id = 7, address = 1, token = 0x06000001, name = "A::B" }
local LEAVE_TRACE = 'ulimit -S -f unlimited; cp "$0" "${DOTNET_EventPipeOutputPath%/*}/1.nettrace"'

-- `words` end with the output. Where that is a file, `file` names it; `input` is one that the output could replace.
local WRITERS = {
  { name = "trim", words = { "trim", APP, "--mode", "fold", "--rewrite-all", "-o" }, maps = true },
  {
    name = "illink",
    words = { "illink", "-a", APP, "-d", IN, "-d", dotnet.framework, "--action", "skip", "--action", "link", "Till" },
    flag = "-out",
    maps = true,
  },
  { name = "profile convert", words = { "profile", "convert", MIBC, "-o" }, file = "é.mibc", input = MIBC },
  {
    name = "profile convert --strip",
    words = { "profile", "convert", APP, "--strip", "-o" },
    file = "é.dll",
    maps = true,
  },
  {
    name = "profile record #posix",
    words = { "profile", "record", "--scenario", "run", "-o" },
    tail = { "--", "sh", "-c", LEAVE_TRACE, TRACE:save() },
    file = "é.mibc",
    input = false,
  },
  { name = "perfmap", words = { "perfmap", APP, "-o" }, file = "é.r2rmap", maps = true },
  { name = "symbolize", words = { "symbolize", APP, "0", "-o" }, file = "é.mibc", maps = true },
  { name = "report", words = { "report", APP, "-o" }, file = "é.json", maps = true },
  { name = "an editing script", words = { "правка 1.lua", APP }, file = "é.dll", maps = true },
}

---A folder to run in, which is also the one for temporary files.
local function new_home()
  local home = files.mkdir(files.temp_folder() .. "/" .. HOME)
  files.copy(files.dirname(IMAGE), home .. "/" .. IN)
  files.copy(PROFILE, home .. "/" .. MIBC)
  files.write(home .. "/правка 1.lua", EDIT)
  return home
end

---Every file's contents and every folder, hidden ones too, by path.
local function snapshot(folder, found, prefix)
  found, prefix = found or {}, prefix or ""
  for _, path in ipairs(files.list(folder)) do
    local name, is_folder = prefix .. files.basename(path), lfs.attributes(path, "mode") == "directory"
    found[name] = is_folder and "a folder" or files.read(path)
    local _ = is_folder and snapshot(path, found, name .. "/")
  end
  return found
end

---The paths that differ between two snapshots, sorted.
local function differences(before, after)
  local paths = {}
  for path in pairs(before) do
    paths[#paths + 1] = after[path] == nil and path or nil
  end
  for path, contents in pairs(after) do
    paths[#paths + 1] = before[path] ~= contents and path or nil
  end
  table.sort(paths)
  return paths
end

---@param options? {under?: string[], mishap?: string[], output?: string}
local function run(writer, home, options)
  options = options or {}
  local output = options.output or OUT .. (writer.file and "/" .. writer.file or "")
  local words = { options.mishap and { MISHAP, options.mishap } or {}, writer.words, writer.flag or {}, output }
  local env = { TMPDIR = home, ASAN_OPTIONS = "exitcode=99", UBSAN_OPTIONS = "exitcode=99" }
  local under = options.under or {}
  if options.mishap and cli.is_windows then
    env.MISHAP, under =
      files.temp_folder() .. "/now",
      { "bash", "-c", OUTSIDE_SHELL, (options.mishap[2]:gsub("%$PPID", "$pid"):gsub("^", "pid=$1; ")) }
  end
  local command = { "env", "--default-signal", under, cli.binary, words, writer.tail or {} }
  return process.run(command, { cwd = home, env = env })
end

---Runs a command that must fail with this code and change nothing. Returns its messages.
local function harmless(code, writer, home, options)
  local before = snapshot(home)
  local result = run(writer, home, options)
  assert.same({ code, {} }, { result.code, differences(before, snapshot(home)) }, result.stderr)
  return result.stderr .. result.stdout
end

local function killed(moment, signal)
  return { mishap = { moment, ("kill -%s $PPID"):format(signal) } }
end

---Runs the command, and then marks its files, so that the next run's can be told from them.
local function write_earlier(writer, home)
  process.check(run(writer, home))
  for _, path in ipairs(files.list(home .. "/" .. OUT, "^[^.]")) do
    files.write(path, "earlier")
  end
end

-- The limit is on files, so the messages go through a pipe.
local FULL_DISK = { "bash", "-c", 'prlimit --fsize=16: "$@" 2>&1 | cat; exit ${PIPESTATUS[0]}', "-" }
-- Root may write anywhere until it gives that up.
local WITHOUT_PRIVILEGE = process.output { "id", "-u" } == "0\n"
    and { "setpriv", "--bounding-set=-dac_override", "--inh-caps=-all" }
  or {}

for _, writer in ipairs(WRITERS) do
  describe(writer.name .. (writer.name == "trim" and "" or " #unsanitized"), function()
    local home
    lazy_setup(function()
      home = new_home()
      write_earlier(writer, home)
    end)

    it("keeps its earlier output on a full disk, and names the file", function()
      local message = harmless(1, writer, home, { under = FULL_DISK })
      -- Wine has no error for that limit.
      assert.matches(OUT .. "/[^/:]+: cannot write: " .. (cli.is_windows and "" or "File too large"), message)
      assert.not_matches("staging", message)
    end)

    it("refuses a read-only folder #posix", function()
      process.output { "chmod", "a-w", home .. "/" .. OUT }
      finally(function()
        process.output { "chmod", "u+w", home .. "/" .. OUT }
      end)
      local message = harmless(1, writer, home, { under = WITHOUT_PRIVILEGE })
      assert.matches(OUT .. ": cannot write in the folder: Permission denied", message)
    end)

    it("leaves nothing after Ctrl-C, not even the folders that it made", function()
      local options = killed("staged", "INT")
      options.output = "new/er/" .. (writer.file or "")
      harmless(BY_CTRL_C, writer, home, options)
    end)

    it("keeps its earlier output when it is killed, and tidies up on the next run", function()
      local before = snapshot(home)
      assert.equal(128 + SIGNALS.KILL, run(writer, home, killed("staged", "KILL")).code)
      local left = differences(before, snapshot(home))
      assert.is_true(#left > 1)
      for _, path in ipairs(left) do
        assert.matches("%.pgolua%-%a+%-%x+", path)
      end
      write_earlier(writer, home)
      assert.same({}, differences(before, snapshot(home)))
    end)

    if writer.input ~= false then
      it("refuses to replace its input, by any path", function()
        local input = writer.input or writer.file and APP or IN
        local link = files.temp_folder() .. "/link"
        assert(lfs.link(home, link, true))
        for _, output in ipairs { input, ("%s/%s/../%s"):format(link, OUT, input) } do
          assert.matches("would replace this input", harmless(1, writer, home, { output = output }))
        end
      end)
    end

    if writer.maps then
      it("names an input that shrinks while it is mapped #posix", function()
        local before, whole = snapshot(home .. "/" .. OUT), files.read(home .. "/" .. APP)
        local result = run(writer, home, { mishap = { "opened", "truncate -s 0 '" .. IN .. "'/*.dll" } })
        files.write(home .. "/" .. APP, whole)
        assert.same({ 1, {} }, { result.code, differences(before, snapshot(home .. "/" .. OUT)) }, result.stderr)
        assert.matches(IN .. "/%a+%.dll: the file changed while it was being read\n$", result.stderr)
      end)
    end
  end)
end

describe("A run of trim", function()
  local trim = WRITERS[1]

  it("ends by the signal that comes while its threads write, and leaves nothing", function()
    local home = new_home()
    for index = 1, 500 do
      files.write(("%s/%s/data/%d"):format(home, IN, index), "data")
    end
    local watch = "until set -- '%s'/.pgolua-staging-*/*; [ -e \"$1\" ]; do kill -0 $PPID || exit; done; kill -%s $PPID"
    for signal, code in pairs(REQUESTS) do
      local threaded = { words = { trim.words, OUT, "--jobs" } }
      local options = { output = "4", mishap = { "writing", watch:format(OUT, signal) } }
      assert.equal("", harmless(code, threaded, home, options))
    end
  end)

  it("finishes putting its files in place before a signal ends it", function()
    local home = new_home()
    process.check(run(trim, home))
    local whole = snapshot(home)
    write_earlier(trim, home)
    assert.equal(REQUESTS[TO_END], run(trim, home, killed("placing", TO_END)).code)
    assert.same({}, differences(whole, snapshot(home)))
  end)

  it("has each file whole, old or new, when it is killed while it puts them in place", function()
    local home = new_home()
    process.check(run(trim, home))
    local whole = snapshot(home .. "/" .. OUT)
    write_earlier(trim, home)
    assert.equal(128 + SIGNALS.KILL, run(trim, home, killed("placing", "KILL")).code)
    local mixed = snapshot(home .. "/" .. OUT)
    for path, contents in pairs(whole) do
      assert.is_true(mixed[path] == contents or mixed[path] == "earlier", path)
    end
    process.check(run(trim, home))
    assert.same({}, differences(whole, snapshot(home .. "/" .. OUT)))
  end)

  it("saves a carried profile together with its output, or neither", function()
    local home = new_home()
    local carrying = { words = { "trim", APP, "--mode", "fold", "--profile", MIBC, "--profile-out", "new.mibc", "-o" } }
    assert.matches("would replace this input", harmless(1, carrying, home, { output = IN }))
    assert.equal(REQUESTS[TO_END], run(carrying, home, killed("placing", TO_END)).code)
    assert.is_true(files.exists(home .. "/new.mibc") and files.exists(("%s/%s/Till.dll"):format(home, OUT)))
  end)

  it("goes on under nohup #posix", function()
    local options = killed("staged", "HUP")
    options.under = { "nohup" }
    assert.equal(0, run(trim, new_home(), options).code)
  end)

  it("leaves alone the hidden folder of a run that is still alive, and one that only looks like it", function()
    local home = new_home()
    local own = files.write(("%s/%s/.pgolua-staging-mine/notes"):format(home, OUT), "mine")
    local second = process.command_line { cli.binary, trim.words, OUT }
    local result = process.check(run(trim, home, { mishap = { "staged", second .. " >/dev/null && touch done" } }))
    assert.same({ true, true }, { files.exists(home .. "/done"), files.exists(own) }, result.stderr)
    assert.matches("^MZ", files.read(("%s/%s/Till.dll"):format(home, OUT)))
  end)

  it("may write into a folder that contains its input", function()
    local home = new_home()
    local before = snapshot(home .. "/" .. IN)
    for _ = 1, 2 do
      process.check(run(trim, home, { output = "." }))
    end
    assert.same({}, differences(before, snapshot(home .. "/" .. IN)))
    assert.matches("^MZ", files.read(home .. "/Till.dll"))
  end)

  it("notices an input that loses less than a page #posix", function()
    local home = new_home()
    local result = run(trim, home, { mishap = { "opened", ("truncate -s -1 '%s'"):format(APP) } })
    assert.same({ 1, false }, { result.code, files.exists(home .. "/" .. OUT) })
    assert.equal(("pgolua: %s: the file changed while it was being read\n"):format(APP), result.stderr)
  end)
end)

describe("An output file", function()
  it("stays private when it is written again #posix", function()
    local report = files.temp_file("sizes.json", "")
    process.output { "chmod", "600", report }
    process.check(cli.run { "report", IMAGE, "-o", report })
    assert.same({ "rw-------", "{" }, { lfs.attributes(report, "permissions"), files.read(report):sub(1, 1) })
  end)

  it("never takes the place of the format that writes it", function()
    local text = files.read "scripts/formats/json.lua"
    local format = files.temp_file("mine.lua", text)
    local result = cli.run { "report", IMAGE, "--format", format, "-o", format }
    assert.same({ 1, text }, { result.code, files.read(format) })
    assert.matches("would replace this input", result.stderr)
  end)

  it("never takes the place of a pipe or a device #posix", function()
    local pipe = files.temp_folder() .. "/pipe"
    process.output { "mkfifo", pipe }
    local result = cli.run { "report", IMAGE, "-o", pipe }
    assert.same({ 1, "named pipe" }, { result.code, lfs.attributes(pipe, "mode") })
    assert.matches("pipe: is not a regular file", result.stderr)
  end)
end)
