-- The program in spec/fixtures/profile/Store.cs, and traces of it.
local Recording = require "pgolua.profile.recording"
local cache = require "support.cache"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"

local store = {}

store.ADMIN = { "admin", "Store.Plugin" }

function store.application()
  return csharp.compile { name = "store", sources = { "spec/fixtures/profile/Store.cs" } }
end

---The path of a trace with exact counts, of blocks unless the variables say otherwise.
---@param variables? string[] each NAME=VALUE
function store.trace(variables, arguments)
  local application = files.absolute(store.application())
  local inputs = { application, dotnet.framework, Recording.variables("counts", "."), variables or {}, arguments or {} }
  local folder = cache.folder("store-trace", inputs, function(folder)
    local env = {}
    for _, settings in ipairs { Recording.variables("counts", folder), variables or {} } do
      for _, setting in ipairs(settings) do
        env[setting:match "^[^=]+"] = setting:match "=(.*)"
      end
    end
    dotnet.run(application, arguments, { env = env })
  end)
  return files.list(folder, "%.nettrace$")[1]
end

---A method's counts in the order of its blocks, "?" for unknown, by the profile that is attached.
function store.counts(module, selector)
  local counts = {}
  for block in module:methods(selector)():blocks() do
    counts[#counts + 1] = block.count or "?"
  end
  return table.concat(counts, " ")
end

---A rule file that turns the log off.
function store.quiet_rules()
  local path = files.temp_folder() .. "/quiet.lua"
  files.write(path, 'return { require("pgolua.rules").returns("Store.Log::get_IsVerbose()", false) }')
  return path
end

return store
