-- The application in spec/fixtures/native, compiled to ReadyToRun with crossgen2's own perf map beside it.
local cache = require "support.cache"
local crossgen = require "support.crossgen"
local csharp = require "support.csharp"
local files = require "support.files"
local pgo = require "pgolua"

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

---With counts for one method, as --embed-pgo-data stores them. Also gives the method's entry.
function till.counted()
  local module <close> = pgo.open(till.il())
  local profile = pgo.profile.new()
  local entry = profile:add(module:methods "Shop.Till::Length"())
  entry:add_block(0, 7)
  entry:add_block(4, 1 << 40)
  entry:add_edge(4, 16, 12345)
  local mibc = profile:to_mibc "till.mibc"
  local folder = cache.folder("mibc", { mibc }, function(into)
    files.write(into .. "/till.mibc", mibc)
  end)
  return till.image { flags = { "--mibc", folder .. "/till.mibc", "--embed-pgo-data" } }, entry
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
