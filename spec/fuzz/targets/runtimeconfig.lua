-- The JSON beside an application: runtimeconfig and deps files, read and written again.
local attempt = require("fuzz.target").attempt
local deps = require "pgolua.internal.dotnet.deps"
local files = require "support.files"
local frameworks = require "pgolua.internal.dotnet.frameworks"
local runtimeconfig = require "pgolua.internal.dotnet.runtimeconfig"

local DOCUMENTS = {
  [[{"runtimeOptions": {"rollForward": "Major", "framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0-rc.1"},
  "configProperties": {"A": true, "B": "False", "C": 1.5e3, "\u00e9": null}}} // a comment]],
  [[{"runtimeOptions": {"rollForwardOnNoCandidateFx": 2, "frameworks": [{"name": "A", "version": "1.0.0"}]} }]],
  [[{"targets": {"net": {"a/1": {"runtime": {"lib/a.dll": {}}, "resources": {"lib/fr/a.dll": {"locale": "fr"}}}}}}]],
}

local function seeds()
  return DOCUMENTS
end

local function start(folder)
  return function(input)
    local path = files.write(folder .. "/app.json", input)
    attempt(deps.without, path, { ["a.dll"] = true, ["fr/a.dll"] = true })
    local config = runtimeconfig.read(path)
    config:with_switches { { name = "A", value = false } }
    frameworks.find_all(config.frameworks)
  end
end

return { seeds = seeds, start = start, reads_in_lua = true }
