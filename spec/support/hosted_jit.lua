-- Checks that a trimmed runtime can still compile every method that is left in it and in its program.
-- The probe that asks runs on that runtime, so it has to be a root of the same trim.
local cli = require "support.cli"
local csharp = require "support.csharp"
local files = require "support.files"
local process = require "support.process"
local response_file = require "support.response_file"
local self_contained = require "support.self_contained"
local tools = require "support.tools"

local hosted_jit = {}

function hosted_jit.probe()
  return csharp.compile { name = "jitprobe", sources = { "spec/support/JitProbe.cs" }, debug = false }
end

---Compares two folders of assemblies that each hold the probe. Returns the check's `code` and `stdout`.
---@param switches? table<string, boolean>
---@param names? string[] the files to check; all by default
function hosted_jit.compare(original, trimmed, switches, names)
  for _, folder in ipairs { original, trimmed } do
    self_contained.host(folder .. "/jitprobe.dll", switches)
  end
  return tools.run { "hosted-jit", original, trimmed, names or {} }
end

---Trims by a response file with the probe as one more root, and compares the result with the input.
---@param arguments? table more arguments for `pgolua illink`
function hosted_jit.check(path, arguments)
  local probe, original, trimmed = hosted_jit.probe(), files.temp_folder(), files.temp_folder()
  process.output { "cp", response_file.inputs(path), probe, original }
  local root = { "-reference", probe, "--action", "link", "jitprobe", "-a", probe, "all" }
  process.check(cli.run { "illink", "@" .. path, root, arguments or {}, "-out", trimmed })
  return hosted_jit.compare(original, trimmed, response_file.switches(path))
end

return hosted_jit
