-- Builds the service on real loggers and feature flags.
local files = require "support.files"
local shelf = require "libraries.shelf"

local SETTINGS = [[{"FeatureManagement": {
  "BetaSearch": false, "Loyalty": "False", "NewCheckout": true, "Always": {"EnabledFor": [{"Name": "AlwaysOn"}]}
}}]]
local GENERATOR = "build/nuget/microsoft.extensions.logging.abstractions/10.0.12/analyzers/dotnet/roslyn4.4/cs/"
  .. "Microsoft.Extensions.Logging.Generators.dll"

return function(configuration, symbols)
  return shelf.application("logging", {
    source = files.read "spec/fixtures/libraries/LoggingService.cs",
    configuration = configuration,
    flags = { "-define:" .. (symbols or "TRACE"), "-analyzer:" .. files.absolute(GENERATOR) },
    files = { ["appsettings.json"] = SETTINGS },
  })
end
