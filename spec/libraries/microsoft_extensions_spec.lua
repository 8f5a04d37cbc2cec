local programs = require "trim.programs"
local shelf = require "libraries.shelf"

local HOST = [[using System; using System.Collections.Generic;
  using Microsoft.Extensions.Configuration; using Microsoft.Extensions.DependencyInjection;
  using Microsoft.Extensions.Hosting; using Microsoft.Extensions.Localization; using Microsoft.Extensions.Logging;
  using Microsoft.Extensions.Options;
  Environment.SetEnvironmentVariable("APPDATA", AppContext.BaseDirectory);
  var builder = Host.CreateApplicationBuilder(["--environment=Development", "--applicationName=secrets"]);
  builder.Logging.ClearProviders().AddSimpleConsole();
  builder.Services.Configure<Mail>(builder.Configuration.GetSection("Mail")).AddLocalization()
    .AddKeyedSingleton<IClock, Clock>("wall").AddSingleton(typeof(Box<>));
  using var host = builder.Build();
  var mail = host.Services.GetRequiredService<IOptions<Mail>>().Value;
  Console.WriteLine($"{mail.Password} {mail.Hops["a"][0]} {ActivatorUtilities.CreateInstance<Job>(host.Services, 7)}");
  Console.WriteLine(host.Services.GetRequiredService<IStringLocalizerFactory>().Create("Words", %s)["hello"]);
  record Hop(Uri Address, DayOfWeek Day, TimeSpan Delay);
  class Mail { public string Password { get; set; } public Dictionary<string, Hop[]> Hops { get; set; } }
  interface IClock { } class Clock : IClock { } class Box<T> { }
  record Job([FromKeyedServices("wall")] IClock Clock, Box<Mail> Box, int Number);]]

local function application(location, layout)
  return shelf.application("web", {
    source = HOST:format(location),
    is_shared = layout == "on the shared framework",
    is_eleven = layout == "on .NET 11",
    libraries = {
      secrets = '[assembly: Microsoft.Extensions.Configuration.UserSecrets.UserSecretsId("shop")]',
      words = "",
    },
    files = {
      ["appsettings.json"] = '{"Mail": {"Hops": {"a": [{"Address": "urn:a", "Day": "Friday", "Delay": "0:01"}]}}}',
      ["Microsoft/UserSecrets/shop/secrets.json"] = '{"Mail:Password": "sesame"}',
    },
  })
end

describe("Microsoft.Extensions #unsanitized", function()
  for _, layout in ipairs { "self-contained", "on the shared framework", "on .NET 11" } do
    it("binds, injects, and finds the assemblies with user secrets and resources, " .. layout, function()
      local output, summary, printed = shelf.trim_and_run(application('"words"', layout))
      assert.matches("^sesame Hop { Address = urn:a, Day = Friday", printed)
      assert.same({}, shelf.questions(summary))
      programs.expect(output, {}, { "NeverUsed" })
    end)
  end

  it("asks about names when a localizer's assembly is known only at run time", function()
    assert.same({ "no-framework-names" }, shelf.asked(application "Console.ReadLine()"))
  end)
end)
