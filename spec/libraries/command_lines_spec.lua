-- These libraries have no rule: the reach "members" is all that they need.
local programs = require "trim.programs"
local shelf = require "libraries.shelf"

local function expect_trimmed(source)
  local output, summary = shelf.trim_and_run(shelf.application("services", { source = source }))
  assert.same({}, shelf.questions(summary))
  programs.expect(output, {}, { "NeverUsed" })
end

describe("With no rule #unsanitized", function()
  it("CommandLineParser binds immutable options, and prints help from attributes and resources", function()
    expect_trimmed [[using System; using System.Collections.Generic; using CommandLine; using CommandLine.Text;
      [assembly: AssemblyLicense("Free")] [assembly: System.Reflection.AssemblyCopyright("Ada")]
      var parser = new Parser(s => s.HelpWriter = Console.Out);
      parser.ParseArguments<Options>(["--wait", "0:0:5", "--file", "a.txt", "--at", "http://localhost/", "--size", "3"])
        .WithParsed(o => Console.WriteLine(parser.FormatCommandLine(o) + o.Size.Text));
      parser.ParseArguments<Options>(["--help"]);
      public class Size(string text) { public string Text => text; }
      public class Texts { public static string Wait => "How long"; }
      class Options(TimeSpan wait, System.IO.FileInfo file, Uri at, Size size) {
        [Option(HelpText = "Wait", ResourceType = typeof(Texts))] public TimeSpan Wait => wait;
        [Option] public System.IO.FileInfo File => file; [Option] public Uri At => at;
        [Option] public Size Size => size;
        [Usage] public static IEnumerable<Example> Examples
          => [new("Slowly", new Options(TimeSpan.FromHours(1), null, null, null))]; }]]
  end)

  it("McMaster.Extensions.CommandLineUtils finds subcommands, and methods by convention", function()
    expect_trimmed [[using System; using System.ComponentModel.DataAnnotations;
    using McMaster.Extensions.CommandLineUtils;
      foreach (string line in new[] { "--version", "push --help", "push -c 3 -t 0:1:0 x y", "push -c 30" })
        Console.WriteLine(CommandLineApplication.Execute<Git>(line.Split(' ')));
      [Subcommand(typeof(Push)), VersionOptionFromMember(MemberName = "Version")] class Git { string Version => "1.2"; }
      [Command(UnrecognizedArgumentHandling = UnrecognizedArgumentHandling.CollectAndContinue)] class Push {
        [Option, Range(1, 9)] public int Count { get; } [Option] public (bool Has, TimeSpan Value) Time { get; }
        Git Parent { get; set; } string[] RemainingArguments { get; }
        int OnValidationError(ValidationResult result) { Console.WriteLine(result.ErrorMessage); return 5; }
        void OnExecute(IConsole console)
          => console.WriteLine($"{Count} {Time} {Parent} {RemainingArguments.Length}"); }]]
  end)

  it("Spectre.Console.Cli makes commands, settings and converters", function()
    expect_trimmed [[using System; using System.Collections.Generic; using System.ComponentModel;
    using System.Globalization;
      using System.Linq; using System.Threading; using Spectre.Console.Cli;
      var app = new CommandApp();
      app.Configure(c => c.AddBranch("pack", b => b.AddCommand<Add>("add")));
      foreach (string line in new[] {
        "pack add a.txt --size 3 --var a=1 --port --tag x=1", "pack add --help", "cli explain" })
        Console.WriteLine(app.Run(line.Split(' ')));
      class Doubling : TypeConverter { public override object ConvertFrom(ITypeDescriptorContext c, CultureInfo i,
        object v) => 2 * int.Parse((string)v); }
      class Settings : CommandSettings {
        [CommandArgument(0, "<file>"), Description("What to add")] public System.IO.FileInfo File { get; init; }
        [CommandOption("--size"), TypeConverter(typeof(Doubling))] public int Size { get; set; }
        [CommandOption("--var <V>")] public IDictionary<string, int> Vars { get; set; }
        [CommandOption("--tag <V>")] public ILookup<string, string> Tags { get; set; }
        [CommandOption("--port [P]"), DefaultValue(80)] public FlagValue<int> Port { get; set; } }
      class Add : Command<Settings> { public override int Execute(CommandContext c, Settings s, CancellationToken t) {
        Console.WriteLine($"{s.File.Name} {s.Size} {s.Vars["a"]} {s.Port.Value} {s.Tags.Count}"); return 3; } }]]
  end)
end)
