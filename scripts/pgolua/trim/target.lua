-- --target: what the framework says of the platform, for a program that is to run on one only. The framework's own
-- methods stay as they are, and their callers fold.
local paths = require "pgolua.internal.files.paths"

local target = {}

---@class pgolua.Target
---@field text string the runtime identifier
---@field system {check: string, names: table<string, true>}
---@field architecture? {number: integer, pointer_size: integer}

-- `check` is the X of OperatingSystem.IsX, and `names` are what IsOSPlatform takes for it.
local LINUX = { check = "Linux", names = { LINUX = true } }
local SYSTEMS = {
  ["win"] = { check = "Windows", names = { WINDOWS = true } },
  ["osx"] = { check = "MacOS", names = { OSX = true, MACOS = true } },
  ["freebsd"] = { check = "FreeBSD", names = { FREEBSD = true } },
  ["linux"] = LINUX,
  ["linux-musl"] = LINUX,
}
-- Each has its number in System.Runtime.InteropServices.Architecture.
local ARCHITECTURES = {
  x86 = { number = 0, pointer_size = 4 },
  x64 = { number = 1, pointer_size = 8 },
  arm = { number = 2, pointer_size = 4 },
  arm64 = { number = 3, pointer_size = 8 },
  s390x = { number = 5, pointer_size = 8 },
  loongarch64 = { number = 6, pointer_size = 8 },
  ppc64le = { number = 8, pointer_size = 8 },
  riscv64 = { number = 9, pointer_size = 8 },
}
-- stylua: ignore
local CHECKS = {
  "Windows", "Linux", "MacOS", "FreeBSD", "Android", "IOS", "MacCatalyst", "TvOS", "WatchOS", "Browser", "Wasi",
}
-- The properties of OSPlatform. The engine knows the struct that each gives by its place here.
local PLATFORMS = { "Windows", "Linux", "OSX", "FreeBSD" }
local INTEROP = "System.Runtime.InteropServices."
-- Where the framework, or its reference assemblies, may define these types.
local HOMES = { "System.Private.CoreLib", "System.Runtime", INTEROP .. "RuntimeInformation", "mscorlib", "netstandard" }

---Reads a runtime identifier.
---@param text string
---@return pgolua.Target?, string?
function target.parse(text)
  local system, architecture = text:match "^(.*)%-(%w+)$"
  if SYSTEMS[text] or (SYSTEMS[system] and ARCHITECTURES[architecture]) then
    return { text = text, system = SYSTEMS[text] or SYSTEMS[system], architecture = ARCHITECTURES[architecture] }
  end
  return nil, ("--target takes win, osx, linux, linux-musl or freebsd, alone or as in linux-x64, not '%s'"):format(text)
end

---Raises for an application that was published for another platform.
---@param chosen pgolua.Target
---@param inputs pgolua.Inputs
function target.check(chosen, inputs)
  for _, config in ipairs(inputs.configs) do
    local file = inputs.by_target[paths.name(config.path):gsub("runtimeconfig%.json$", "deps.json")]
    local runtime = file and require("pgolua.internal.dotnet.deps").read(file.source).runtimeTarget
    local own = type(runtime) == "table" and target.parse(tostring(runtime.name):match "/(.*)" or "")
    local clashes = own and own.architecture and chosen.architecture and own.architecture ~= chosen.architecture
    if own and (clashes or own.system ~= chosen.system) then
      error(("%s: the application was published for %s, not %s"):format(file.source, own.text, chosen.text), 0)
    end
  end
end

---Gives a function that substitutes every member of a name, in each assembly that defines its type.
---@param chosen pgolua.Target
---@param folding pgolua.Folding
---@return fun(name: string, how: pgolua.Substitution, value: any)
---@return boolean framework_ships
local function substituter(chosen, folding)
  local homes, answers = {}, {}
  for _, name in ipairs(HOMES) do
    homes[#homes + 1] = folding.program:find_module(name)
  end
  local cause = { kind = "target", name = "the platform " .. chosen.text, where = "--target" }
  function cause.ask(question)
    return answers[question.method](question.arguments[1])
  end
  return function(name, how, value)
    local type, member = name:match "^(.*)::(.*)$"
    for _, home in ipairs(homes) do
      for _, found in ipairs(home:search(how == "assumed" and "field" or "method", type, member)) do
        if how == "ask" then
          answers[found] = value
          folding:substitute(found, how, nil, cause)
        else
          folding:substitute(found, how, value, cause)
        end
      end
    end
  end,
    homes[1] ~= nil and homes[1].ships
end

---@param chosen pgolua.Target
---@param folding pgolua.Folding
function target.apply(chosen, folding)
  local system, architecture = chosen.system, chosen.architecture
  local substitute, framework_ships = substituter(chosen, folding)
  local function is_named(name)
    if type(name) == "string" and not name:find "[\128-\255]" then
      return system.names[name:upper()] == true
    end
  end
  for tag, name in ipairs(PLATFORMS) do
    substitute(INTEROP .. "OSPlatform::get_" .. name, "tag", tag)
  end
  substitute(INTEROP .. "RuntimeInformation::IsOSPlatform", "ask", function(tag)
    return is_named(PLATFORMS[tag])
  end)
  substitute("System.OperatingSystem::IsOSPlatform", "ask", is_named)
  substitute("System.OperatingSystem::IsOSPlatformVersionAtLeast", "ask", function(name)
    if is_named(name) == false then
      return false
    end
  end)
  -- A framework that ships is built for one platform, and has the rest as constants of its own.
  if framework_ships then
    return
  end
  for _, check in ipairs(CHECKS) do
    substitute("System.OperatingSystem::Is" .. check, "value", check == system.check)
    if check ~= system.check then
      substitute(("System.OperatingSystem::Is%sVersionAtLeast"):format(check), "value", false)
    end
  end
  local is_windows = system.check == "Windows"
  substitute("System.Environment::get_NewLine", "value", is_windows and "\r\n" or "\n")
  substitute("System.IO.Path::DirectorySeparatorChar", "assumed", (is_windows and "\\" or "/"):byte())
  if architecture then
    substitute(INTEROP .. "RuntimeInformation::get_ProcessArchitecture", "value", architecture.number)
    substitute("System.Environment::get_Is64BitProcess", "value", architecture.pointer_size == 8)
    substitute("System.IntPtr::get_Size", "value", architecture.pointer_size)
    substitute("System.UIntPtr::get_Size", "value", architecture.pointer_size)
  end
end

return target
