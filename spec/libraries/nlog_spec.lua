local programs = require "trim.programs"
local shelf = require "libraries.shelf"

local LOGS = 'System.Console.WriteLine("start"); NLog.LogManager.GetLogger("a").Info("b");'

local function questions(options)
  return shelf.questions(select(2, shelf.trim_and_run(shelf.application("services", options))))
end

describe("A program on NLog #unsanitized", function()
  it("keeps what its configuration files and its layouts name", function()
    local output, summary = shelf.trim_and_run(shelf.application("services", {
      source = [[using System; using System.Text; using NLog; using NLog.Conditions; using NLog.LayoutRenderers;
      using NLog.Targets;
        LogManager.Setup().LoadConfigurationFromFile().LoadConfigurationFromFile("logs.xml");
        LogManager.GetCurrentClassLogger().Info("Hello {Name}", "Ada");
        var version = NLog.Layouts.Layout.FromString("${assembly-version:name=Autofac}");
        Console.WriteLine(version.Render(LogEventInfo.CreateNullEvent()));
        [Target("Loud")] class Loud : TargetWithLayout { public int Times { get; set; }
          protected override void Write(LogEventInfo e) => Console.WriteLine(Times + Layout.Render(e)); }
        [LayoutRenderer("mood")] class Mood : LayoutRenderer {
          protected override void Append(StringBuilder b, LogEventInfo e) => b.Append("glad"); }
        [ConditionMethods] public static class Tests { [ConditionMethod("sunny")] public static bool Sunny() => true; }
        namespace Shop { public class Hooks {
          public static void Heard(string text) => Console.WriteLine("heard " + text); } }]],
      files = {
        ["logs.xml"] = [[<nlog throwExceptions="true"><extensions><add assembly="app"/></extensions>
          <!-- <add assemblyFile="old.dll"/> --> <include file="${basedir}/more.xml"/>
          <rules><logger name="*" writeTo="loud,hook,json,direct"/></rules></nlog>]],
        ["more.xml"] = [[<nlog><targets>
          <target name="loud" type="Loud" times="2" layout="${mood} ${callsite} ${when:when=sunny():inner=sun}"/>
          <target name="hook" type="MethodCall" className="Shop.Hooks, app" methodName="Heard">
            <parameter layout="${message}"/></target>
          <target name="direct" type="MethodCall" methodName="Flush"
            className="System.Diagnostics.Trace, System.Diagnostics.TraceSource"/>
          <target name="json" type="Console"><layout type="JsonLayout" includeEventProperties="true"/></target>
          </targets></nlog>]],
      },
    }))
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)

  it("is asked about plug-ins if its configuration loads a file", function()
    local files = { ["NLog.config"] = '<nlog><extensions><add assemblyFile="/opt/extra.dll"/></extensions></nlog>' }
    assert.matches("^no%-plugins", questions({ source = LOGS, files = files })[1])
  end)

  it("is asked about plug-ins if its configuration lies elsewhere", function()
    local source =
      "if (args is [var path]) NLog.LogManager.Configuration = new NLog.Config.XmlLoggingConfiguration(path);"
    assert.matches("^no%-plugins: Program", questions({ source = source .. LOGS })[1])
  end)

  it("is asked about names if a class's name is put together", function()
    local source = [[NLog.SetupBuilderExtensions.LoadConfigurationFromXml(NLog.LogManager.Setup(),
      "<nlog><targets><target name='a' type='MethodCall' className='${space}.Hooks'/></targets></nlog>");]]
    assert.matches("^no%-framework%-names: Program", questions({ source = source .. LOGS })[1])
  end)
end)
