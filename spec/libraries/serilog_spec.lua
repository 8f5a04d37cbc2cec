local programs = require "trim.programs"
local shelf = require "libraries.shelf"

local USINGS =
  "using System; using Microsoft.Extensions.Configuration; using Serilog; using Serilog.Core; using Serilog.Events;"

local function questions(statement)
  local source = USINGS .. statement .. 'Console.WriteLine("done");'
  return shelf.questions(select(2, shelf.trim_and_run(shelf.application("services", { source = source }))))
end

describe("A program on Serilog #unsanitized", function()
  it("keeps the sinks, types and members that its settings name", function()
    local output, summary = shelf.trim_and_run(shelf.application("services", {
      source = USINGS .. [[
        Serilog.Debugging.SelfLog.Enable(Console.Out);
        var settings = new ConfigurationBuilder().AddJsonFile("logs.json", optional: false).Build();
        using var log = new LoggerConfiguration().ReadFrom.Configuration(settings).CreateLogger();
        log.Information("{@Point} {Price:N1}", new { X = 1 }, 2.5);
        namespace Shop {
          public static class Sinks {
            public static LoggerConfiguration Loud(this Serilog.Configuration.LoggerSinkConfiguration to,
            System.Text.Encoding encoding, Limits limits, int times = 2)
              => to.Sink(new Echo($"{encoding.WebName} {limits.Most} {times}")); }
          public class Limits { public int Most { get; set; } }
          class Echo(string text) : ILogEventSink { public void Emit(LogEvent e) => Console.WriteLine(text); }
          class Outer { public class Stamp : ILogEventEnricher {
            public void Enrich(LogEvent e, ILogEventPropertyFactory f)
              => e.AddOrUpdateProperty(f.CreateProperty("Stamp", 4)); } } }]],
      files = {
        ["logs.json"] = [[{ "Serilog": { "Using": ["app"],
          "Enrich": [{ "Name": "With", "Args": { "enricher": "Shop.Outer\u002BStamp, app" } }],
          "WriteTo": [
            { "Name": "Loud", "Args": { "encoding": "System.Text.Encoding::Latin1, System.Runtime", "limits": {
              "Most": 3 } } },
            { "Name": "Sink", "Args": { "sink": { "type": "Shop.Echo, app", "text": "made" } } },
            { "Name": "Console", "Args": { "outputTemplate": "{Message} {Stamp}{NewLine}",
              "theme": "Serilog.Sinks.SystemConsole.Themes.AnsiConsoleTheme::Sixteen, Serilog.Sinks.Console" } }] } }]],
      },
    }))
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)

  it("is asked about names if settings may come from outside its folder", function()
    local open = questions [[new LoggerConfiguration().ReadFrom.Configuration(
      new ConfigurationBuilder().AddJsonStream(new System.IO.MemoryStream("{}"u8.ToArray())).Build());]]
    assert.matches("^no%-framework%-names: Program", open[1])
  end)

  it("is asked about names if its settings lie in the working directory", function()
    local source = USINGS
      .. [[new LoggerConfiguration().ReadFrom.Configuration(new ConfigurationBuilder()
      .SetBasePath(Environment.CurrentDirectory).AddJsonFile("logs.json").Build());]]
    local app = shelf.application("services", { source = source, files = { ["logs.json"] = "{}" } })
    assert.same({ "no-framework-names" }, shelf.asked(app))
  end)

  it("is asked nothing about a configuration that Serilog never reads", function()
    assert.same(
      {},
      questions [[Log.Information("{Path}",
      new ConfigurationBuilder().AddInMemoryCollection().Build()["PATH"]);]]
    )
  end)

  it("is asked about names if it reads settings from pairs", function()
    local open = questions "new LoggerConfiguration().ReadFrom.KeyValuePairs([]);"
    assert.matches("^no%-framework%-names: Program", open[1])
  end)
end)
