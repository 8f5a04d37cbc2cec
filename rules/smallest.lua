-- Gives up what most programs can do without, for the smallest output. The summary says what each step cost.
-- Use it as `pgolua trim app.dll --rules rules/smallest.lua`, or for short `pgolua smallest app.dll`.
local rules = require "pgolua.rules"

if not rules.are_loading() then
  return require("pgolua.trim").command("--rules", "rules/smallest.lua", ...)
end

return {
  -- IL is smaller than native code, and slower to start.
  rules.native "none",

  -- A switch that the application sets itself keeps its value.
  rules.prefer("System.Diagnostics.Debugger.IsSupported", false, "debuggers show less, and parameter names go"),
  rules.prefer("System.Diagnostics.Tracing.EventSource.IsSupported", false, "no managed events or counters"),
  rules.prefer("System.Diagnostics.Metrics.Meter.IsSupported", false, "meters record nothing"),
  rules.prefer("System.Globalization.Invariant", true, "every culture formats and sorts as the invariant one"),
  rules.prefer("System.Globalization.PredefinedCulturesOnly", true, "asking for a named culture throws"),
  rules.prefer("System.Linq.Enumerable.IsSizeOptimized", true, "some LINQ queries are slower"),
  rules.prefer("System.Net.Http.EnableActivityPropagation", false, "HttpClient sends no tracing headers"),
  rules.prefer("System.Resources.UseSystemResourceKeys", true, "the framework's exceptions give keys for messages"),
  rules.prefer("System.Xml.XmlResolver.IsNetworkingEnabledByDefault", false, "XML readers fetch only local files"),

  -- Each of these stays if a kept P/Invoke or the runtimeconfig names it.
  rules.leave_out("System.Globalization.Native", "nothing"),
  rules.leave_out("System.IO.Compression.Native", "nothing"),
  rules.leave_out("System.Net.Security.Native", "nothing"),
  rules.leave_out("System.Security.Cryptography.Native.OpenSsl", "nothing"),
  rules.leave_out("clrgc", "DOTNET_GCName cannot choose this garbage collector"),
  rules.leave_out("clrgcexp", "DOTNET_GCName cannot choose this garbage collector"),
  rules.leave_out("coreclrtraceptprovider", "no LTTng tracing"),
  rules.leave_out("createdump", "no crash dumps"),
  rules.leave_out("mscordaccore", "no debugging, and no reading of dumps"),
  rules.leave_out("mscordbi", "no debugging"),
}
