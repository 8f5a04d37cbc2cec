-- Compiles C# straight with csc, through one compiler server that stops when the run ends.
local at_exit = require "support.at_exit"
local cache = require "support.cache"
local dotnet = require "support.dotnet"
local files = require "support.files"
local process = require "support.process"

local csharp = {}

local FLAGS = { "-nologo", "-noconfig", "-nostdlib", "-unsafe", "-deterministic", "-warn:0" }
local CONFIGURATIONS = { Debug = { "-optimize-", "-define:DEBUG" }, Release = { "-optimize+" } }
-- Ends the server even if the run is killed.
local SERVER_IDLE_SECONDS = 45

---The name of this run's compiler server. Child processes share it through $SPEC_COMPILER_PIPE.
function csharp.server_pipe()
  local registry = debug.getregistry() -- outlives Busted's reloading of this module
  local pipe = os.getenv "SPEC_COMPILER_PIPE" or registry.spec_compiler_pipe
  if not pipe then
    pipe = "pgolua-" .. files.basename(files.dirname(files.temp_folder()))
    registry.spec_compiler_pipe = pipe
    at_exit(function()
      process.run { "dotnet", files.dirname(dotnet.compiler) .. "/VBCSCompiler.dll", "-shutdown", "-pipename:" .. pipe }
    end)
  end
  return pipe
end

---The flags that reference the whole framework.
---@param folder? string holds another framework's assemblies
function csharp.framework_references(folder)
  local flags = {}
  for index, path in ipairs(files.list(folder or dotnet.reference_assemblies, "%.dll$")) do
    flags[index] = "-r:" .. path
  end
  return flags
end

-- Everything that csc reads, as a sorted list of {name, content}.
local function inputs_of(options)
  local inputs = { options.source and { "Program.cs", options.source } }
  for _, paths in ipairs { options.sources or {}, options.references or {} } do
    for _, path in ipairs(paths) do
      inputs[#inputs + 1] = { files.basename(path), files.read(path) }
    end
  end
  for name, content in pairs(options.files or {}) do
    inputs[#inputs + 1] = { name, content }
  end
  table.sort(inputs, function(a, b)
    return a[1] < b[1]
  end)
  return inputs
end

local function flags_of(options, inputs, output)
  local flags = {
    FLAGS,
    assert(CONFIGURATIONS[options.configuration or "Release"]),
    options.library and "-target:library" or "-target:exe",
    options.debug == false and "-debug-" or "-debug:" .. (options.debug or "portable"),
    "-out:" .. output,
    options.flags or {},
  }
  for _, path in ipairs(options.references or {}) do
    flags[#flags + 1] = "-r:" .. files.basename(path)
  end
  for _, input in ipairs(inputs) do
    flags[#flags + 1] = input[1]:match ".*%.cs$"
  end
  return flags
end

---@class CompileOptions
---@field source? string C# text, compiled as Program.cs
---@field sources? string[] paths of C# files
---@field name? string the assembly's name; "app" by default
---@field library? boolean otherwise an application, with a runtimeconfig
---@field configuration? "Debug"|"Release" Release by default
---@field debug? "portable"|"embedded"|false portable by default
---@field references? string[] paths of assemblies; they are copied beside the output
---@field files? table<string, string> more inputs by name, for `flags` to mention
---@field flags? string[] more flags for csc
---@field framework? string a folder of assemblies to compile against, in place of the SDK's

---Returns the path of the compiled assembly. Its folder is cached: copy it before changing anything in it.
---@param options CompileOptions
function csharp.compile(options)
  local name = options.name or "app"
  local output, inputs = name .. ".dll", inputs_of(options)
  local flags = flags_of(options, inputs, output)
  local folder = cache.folder(name, { dotnet.sdk, flags, inputs, options.framework }, function(folder)
    for _, input in ipairs(inputs) do
      files.write(folder .. "/" .. input[1], input[2])
    end
    local server = { "-shared:" .. csharp.server_pipe(), "-keepalive:" .. SERVER_IDLE_SECONDS }
    local csc = { "dotnet", dotnet.compiler, server, "-pathmap:" .. folder .. "=/src" }
    process.output({ csc, flags, csharp.framework_references(options.framework) }, { cwd = folder })
    for _, input in ipairs(inputs) do
      if not input[1]:match "%.dll$" then
        os.remove(folder .. "/" .. input[1])
      end
    end
    if not options.library then
      dotnet.write_runtimeconfig(folder .. "/" .. output)
    end
  end)
  return folder .. "/" .. output
end

return csharp
