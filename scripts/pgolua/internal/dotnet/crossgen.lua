-- Finds crossgen2, the ReadyToRun compiler, and runs it.
local Scratch = require "pgolua.internal.files.scratch"
local core = require "pgolua.core"
local frameworks = require "pgolua.internal.dotnet.frameworks"
local host = require "pgolua.internal.dotnet.host"
local paths = require "pgolua.internal.files.paths"

---@class pgolua.Crossgen
---@field path string
---@field version string
---@field private command string[]
---@field private scratch pgolua.Scratch
local Crossgen = {}
Crossgen.__index = Crossgen

local NATIVE = "crossgen2" .. paths.PROGRAM_EXTENSION
local PROGRAMS = { NATIVE, "crossgen2.dll", "tools/" .. NATIVE, "tools/crossgen2.dll" }
local PACKAGE = "Microsoft.NETCore.App.Crossgen2."
local OWNER_ALL = tonumber("700", 8)
local LINES_SHOWN = 3

---@param folder string a package's, or its tools
---@return string? path
local function program_in(folder)
  for _, name in ipairs(PROGRAMS) do
    if paths.is_file(paths.join(folder, name)) then
      return paths.join(folder, name)
    end
  end
end

---@return string[] folders NuGet's own comes first
local function caches()
  local home = paths.home()
  local folders = { (os.getenv "NUGET_PACKAGES" or ""):match ".+" }
  folders[#folders + 1] = home and paths.join(home, ".nuget/packages")
  return folders
end

---@param text string
---@return string
local function as_typed(text)
  return text:find "[^%w_./+-]" and "'" .. text:gsub("'", [['\'']]) .. "'" or text
end

---The newest one of a runtime's major version.
---@param runtime string
---@return string path
local function find_cached(runtime)
  local package, major, folders = PACKAGE .. host.platform().text, runtime:match "^%d+", caches()
  for _, cache in ipairs(folders) do
    local home, usable = paths.join(cache, package:lower()), {}
    for _, version in ipairs(paths.is_folder(home) and paths.list(home) or {}) do
      usable[#usable + 1] = program_in(paths.join(home, version)) and version or nil
    end
    local request = { name = package, version = major .. ".0.0-0", roll_forward = "LatestMinor" }
    local version = frameworks.choose(request, usable)
    if version then
      return assert(program_in(paths.join(home, version)))
    end
  end
  local lines = {
    ("--compile needs crossgen2 for .NET %s, and there is none in %s. Get it with"):format(
      major,
      folders[1] and table.concat(folders, " or ") or "a NuGet cache"
    ),
    ("  dotnet package download %s@%s -o %s"):format(package, runtime, as_typed(folders[1] or "packages")),
    "or publish any project for that version with -p:PublishReadyToRun=true, or name one with --crossgen PATH",
  }
  error(table.concat(lines, "\n"), 0)
end

---@param path string
---@return string
local function find_named(path)
  if paths.is_folder(path) then
    return program_in(path) or error(path .. ": there is no crossgen2 in this folder", 0)
  end
  return paths.is_file(path) and path or error(path .. ": no such file; --crossgen takes crossgen2 or its folder", 0)
end

---What a failed run printed, without its progress and its stack trace.
---@param log string
---@return string?
local function cause_in(log)
  local lines = {}
  for line in (log:match "%f[^\n\0]Error: (.*)" or log):gmatch "[^\r\n]+" do
    local is_noise = line:find "^%s" or line:find "^Emitting " or lines[1] and line:find(lines[1], 1, true)
    if not is_noise and #lines < LINES_SHOWN then
      lines[#lines + 1] = line
    end
  end
  return lines[1] and core.printable(table.concat(lines, "; "))
end

---@param arguments string[]
---@return string? printed nil if it failed
---@return string? cause
---@return boolean? did_not_start
function Crossgen:run(arguments)
  local command, log = { table.unpack(self.command) }, paths.join(self.scratch.path, "log")
  local how, code = core.spawn(table.move(arguments, 1, #arguments, #command + 1, command), {}, log)
  if not how then
    return nil, ("cannot run %s: %s"):format(command[1], code), true
  end
  local printed = paths.read(log)
  if how == "exit" and code == 0 then
    return printed
  end
  local cause = cause_in(printed)
  if how == "signal" then
    return nil, ("it was ended by signal %d%s"):format(code, cause and ", after printing: " .. cause or "")
  end
  return nil, cause or ("it exited with code %d"):format(code)
end

---A package keeps no file modes, and the cache is not ours to change. The program finds its libraries beside itself.
---@private
function Crossgen:use_runnable_copy()
  local original, folder = self.command[1], self.scratch:folder "tools"
  for _, name in ipairs(paths.list(paths.folder(original))) do
    if name ~= paths.name(original) then
      paths.link(paths.join(paths.folder(original), name), paths.join(folder, name))
    end
  end
  self.command = { paths.join(folder, paths.name(original)) }
  paths.write(self.command[1], paths.read(original))
  core.set_mode(self.command[1], OWNER_ALL)
end

---@private
---@return string
function Crossgen:ask_version()
  local printed, cause, did_not_start = self:run { "--version" }
  if did_not_start and not self.command[2] then
    self:use_runnable_copy()
    printed, cause = self:run { "--version" }
  end
  return printed and printed:match "^%d+%.%d+%.[%w.-]+"
    or error(("%s: does not run as crossgen2: %s"):format(self.path, cause or "--version gives no version"), 0)
end

---Starts it once, so that what is wrong with it shows at once.
---@param runtime string the version of .NET that is to run the code, such as 10.0.2
---@param named? string the program or its folder; by default it is looked for in NuGet's cache
---@return pgolua.Crossgen
function Crossgen.open(runtime, named)
  local path = named and find_named(named) or find_cached(runtime)
  local absolute = assert(core.real_path(path))
  local command = path:find "%.dll$" and { "dotnet", absolute } or { absolute }
  local self = setmetatable({ path = path, command = command, scratch = Scratch.new() }, Crossgen)
  self.version = self:ask_version()
  -- A runtime passes over another version's code without a word.
  local own, needed = self.version:match "^%d+", runtime:match "^%d+"
  if own ~= needed then
    error(("%s: compiles for .NET %s, but the program runs on .NET %s"):format(path, own, needed), 0)
  end
  return self
end

function Crossgen:close()
  self.scratch:close()
end

return Crossgen
