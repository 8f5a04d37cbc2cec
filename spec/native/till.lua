-- The application in spec/fixtures/native, compiled to ReadyToRun with crossgen2's own perf map beside it.
local crossgen = require "support.crossgen"
local csharp = require "support.csharp"
local files = require "support.files"

local till = {}

function till.library()
  return csharp.compile { name = "Stock", library = true, sources = { "spec/fixtures/native/Stock.cs" } }
end

---The application as IL alone.
function till.il()
  return csharp.compile { name = "Till", sources = { "spec/fixtures/native/Till.cs" }, references = { till.library() } }
end

---@param options? {flags?: string[], bubble?: boolean, composite?: boolean}
---@return string image
---@return string perf_map
function till.image(options)
  options = options or {}
  local flags = { "--perfmap", "--perfmap-format-version", "1", options.flags or {} }
  local image = crossgen.compile(till.il(), { flags = flags, bubble = options.bubble, composite = options.composite })
  image = options.composite and files.dirname(image) .. "/composite.r2r.dll" or image
  return image, (image:gsub("%.dll$", ".ni.r2rmap"))
end

function till.composite()
  return till.image { composite = true }
end

function till.arm64()
  return till.image { flags = { "--targetarch", "arm64", "--targetos", "osx" } }
end

---For Windows, with cold code apart, and with code inlined from Stock although the two are versioned apart.
function till.split()
  return till.image { flags = { "--targetos", "windows", "--hot-cold-splitting", "--opt-cross-module:*" } }
end

---The body whose method's name starts with some text.
function till.body(code, prefix)
  for body in code:bodies() do
    if body.method.name:find(prefix, 1, true) == 1 then
      return body
    end
  end
  error("no body for " .. prefix)
end

return till
