-- `pgolua -i`: reads Lua a line at a time, runs it, and prints what it gives.
local colour = require "pgolua.internal.text.colour"
local completion = require "pgolua.prompt.completion"
local core = require "pgolua.core"
local history = require "pgolua.prompt.history"
local line_editor = require "pgolua.line_editor"
local pgo = require "pgolua"
local printing = require "pgolua.prompt.printing"

local prompt = {}

local PROFILE_EXTENSIONS = { mibc = true, ibc = true, nettrace = true }

---All that an iterator gives.
---@param ... any as `for` takes them
---@return any[]
local function list(...)
  local items = {}
  for item in ... do
    items[#items + 1] = item
  end
  return items
end

---Sets the globals that the files stand for.
---@param files string[]
---@return string[] names of those globals
local function open_files(files)
  local globals = _G --[[@as table]]
  local names = {}
  local function define(name, value)
    local count, unique = 1, name
    while globals[unique] ~= nil do
      count = count + 1
      unique = name .. count
    end
    globals[unique], names[#names + 1] = value, unique
  end
  define("pgo", pgo)
  define("list", list)
  define("help", function(value)
    print(core.printable(require("pgolua.prompt.help").text(value), true))
  end)
  for _, path in ipairs(files) do
    local extension = (path:match "%.(%w+)$" or ""):lower()
    if extension == "lua" then
      require("pgolua.internal.files.text_file").load(path)()
    elseif PROFILE_EXTENSIONS[extension] then
      define("profile", pgo.profile.open(path))
    else
      local app, main = pgo.open_app(path)
      define("app", app)
      if main then
        define("module", main)
      end
    end
  end
  return names
end

---Takes the text as an expression if it is one. A local would be gone by the next line, so it is made a global.
---@param text string
---@return function? chunk
---@return string? problem
---@return boolean? is_unfinished
local function compile(text)
  local expression, expression_problem = load("return " .. text, "=prompt", "t")
  if expression then
    return expression
  end
  local chunk, problem = load(text, "=prompt", "t")
  local as_global = chunk and text:match "^%s*local%s+(.*)"
  if chunk then
    return as_global and load(as_global, "=prompt", "t") or chunk
  end
  return nil, problem, (problem or ""):find "<eof>$" ~= nil or (expression_problem or ""):find "<eof>$" ~= nil
end

---@param chunk function
local function run_and_print(chunk)
  local results = table.pack(chunk())
  for index = 1, results.n do
    print(printing.show(results[index]))
  end
end

---@param mark string
---@return string? line
---@return boolean? is_interrupted
local function read_terminal(mark)
  local line, is_interrupted = line_editor.read(mark, function(text)
    return completion.at_end_of(text, _G)
  end)
  if line then
    history.add(line)
  else
    print(is_interrupted and "^C" or "")
  end
  return line, is_interrupted
end

---Reads lines until they make a whole chunk. Ctrl-C drops them, and starts again.
---@param read fun(mark: string): string?, boolean?
---@return function? chunk
---@return string? problem nil too at the end of the input
local function read_chunk(read)
  local text, chunk, problem, is_unfinished
  repeat
    local line, is_interrupted = read(text and ">> " or "> ")
    if line then
      text = text and text .. "\n" .. line or line
      chunk, problem, is_unfinished = compile(text)
    elseif is_interrupted then
      text, problem, is_unfinished = nil, nil, true
    else
      return nil, problem
    end
  until not is_unfinished
  return chunk, problem
end

local function read_plain()
  local line = io.stdin:read "l"
  return line and (line:gsub("^\u{FEFF}", ""))
end

---@param problem any
local function complain(problem)
  local is_told, message = pcall(tostring, problem)
  io.stdout:flush()
  message = core.printable(is_told and message or type(problem), true)
  io.stderr:write(colour.paint("stderr", "error", "error:"), " ", message, "\n")
end

---Runs until the input ends. If that is no terminal, a line that failed makes the whole an error.
---@param files string[] applications and profiles to open, and scripts to run
function prompt.run(files)
  local is_typed, failures = core.is_terminal "stdin", 0
  local names = open_files(files)
  if is_typed then
    history.load()
    print(
      ("pgolua %s. Try help(). Tab completes, Ctrl-D leaves. Defined: %s"):format(
        pgo.version,
        table.concat(names, ", ")
      )
    )
  end
  repeat
    local chunk, problem = read_chunk(is_typed and read_terminal or read_plain)
    local succeeded = not problem
    if chunk then
      succeeded, problem = line_editor.call(run_and_print, chunk)
    end
    if not succeeded then
      complain(problem)
      failures = failures + 1
    end
    io.stdout:flush()
  until not chunk and not problem
  if failures > 0 and not is_typed then
    error(require("pgolua.internal.text.figures").counted(failures, "line") .. " failed", 0)
  end
end

return prompt
