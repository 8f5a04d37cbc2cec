-- The outside checks in spec/tools, compiled on first use.
local csharp = require "support.csharp"
local files = require "support.files"
local json = require "dkjson"
local process = require "support.process"

local tools = {}

local program

local function compile()
  local sources = {}
  for path in process.output({ "find", files.absolute "spec/tools", "-name", "*.cs" }):gmatch "[^\n]+" do
    sources[#sources + 1] = path
  end
  return csharp.compile { name = "tools", sources = sources }
end

---The path of the compiled program.
function tools.program()
  program = program or compile()
  return program
end

---Runs a subcommand, and returns its `code`, `stdout` and `stderr`.
function tools.run(arguments)
  -- Runs are short, so instrumenting code for the JIT costs more than it gains.
  return process.run({ "dotnet", tools.program(), arguments }, { env = { DOTNET_TieredPGO = "0" } })
end

local function output(arguments)
  return process.check(tools.run(arguments)).stdout
end

---Raises unless the files or folders are valid. Flags: --unreachable, --long-branches, --aligned.
function tools.verify(paths, flags)
  output { "verify", paths, flags or {} }
end

---Raises unless two assemblies or folders mean the same. Flag: --skip-bodies.
function tools.compare(first, second, flags)
  output { "compare", first, second, flags or {} }
end

---Raises unless the JIT accepts every non-generic method.
function tools.jit(paths)
  output { "jit", paths }
end

---The totals that `inspect.lua --summary` must give.
function tools.summary(paths)
  return (json.decode(output { "summary", paths }))
end

---The managed files anywhere inside a folder.
function tools.managed_files(folder)
  local paths = {}
  for path in output({ "managed", folder }):gmatch "[^\n]+" do
    paths[#paths + 1] = path
  end
  return paths
end

---Returns a function that gives the facts about one subject of an assembly, a line each. It takes the start of
---the subject's heading, such as "method Program::Main(", and raises if there is none.
---@return fun(heading: string): string
function tools.describe(assembly)
  local text = "\n" .. output { "describe", assembly }
  return function(heading)
    local start = text:find("\n" .. heading, 1, true) or error(("no %s in %s"):format(heading, assembly), 2)
    local finish = text:find("\n%S", start + 1) or #text
    return text:sub(text:find("\n", start + 1, true), finish)
  end
end

return tools
