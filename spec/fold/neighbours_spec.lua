-- What a removed call must leave alone: the statements around it, and effects that are easy to miss.
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"

local PRELUDE = [[
using System; using System.Threading; using System.Threading.Tasks;
static class Log {
  public static int Level = 3;
  public static void Write(object value) { }
  public static bool Try(string text) => true;
  public static bool IsOn(string name) => false;
  public static Task<bool> IsOnAsync() => Task.FromResult(true);
}
class Options { public string Name { get; set; } public bool Verbose { get; set; } }
struct Settings { public string Name { get; set; } public bool Verbose { get; set; } }
class Registry { public static int Count; }
class Cache<T> {
  static Cache() => Registry.Count++;
  static int Size = 1;
  public static void Run() => Log.Write(Cache<string>.Size);
}
static class Program {
  static int count; static volatile bool isReady;
  static int Next() => ++count;
  static bool Save() => Next() > 0;
  static int Spin() { int turns = 0; while (!isReady) turns++; return turns; }
  static void Run(Func<string, int, object, object> test) {
    count = 0;
    try { Console.WriteLine(test("zz", 13, 1)); } catch (Exception thrown) { Console.WriteLine(thrown.GetType().Name); }
  }
]]

-- Each is the body of a method of (string text, int number, object thing).
local IN_BOTH_MODES = {
  "var port = int.Parse(text); Log.Write(port); return 0;",
  'int port = int.Parse(text); if (Log.IsOn("x")) Console.Write(port); return 0;',
  "var name = (string)thing; Log.Write(name); return 0;",
  "var small = checked((byte)(number * 100)); Log.Write(small); return 0;",
  'var day = new DateTime(2020, number, 1); Log.Write("checked"); return 0;',
  "var day = new DateTime(2020, number, 1); Log.Write(day); return 0;",
  'Log.Write("start"); var cells = new int[3]; cells[number] = 1; return 0;',
  "var id = new Guid(text); Log.Level = 3; return 0;",
  "new Thread(() => { Thread.Sleep(50); count = 4; isReady = true; }).Start();"
    .. "int turns = Spin(); Log.Write(turns); return count;",
  'count = 10;\n#line hidden\nNext(); Next(); Log.Write("x");\n#line default\nreturn count;',
  'return new Options { Name = "kept", Verbose = true }.Name;',
  'var settings = new Settings { Name = "kept", Verbose = true }; return settings.Name;',
  '_ = number > 0 ? Save() : Log.Try("a"); _ = number < 0 ? Log.Try("b") : Save(); return count;',
  'Log.Write(int.TryParse("12", out var parsed)); return parsed;',
  "var a = Log.IsOnAsync().GetAwaiter(); if (!a.IsCompleted) Next(); return a.GetResult() && a.IsCompleted;",
}

-- Each has a type whose effect stays. They are apart, since one such type makes all formatting of `object` stay.
local QUIET_EFFECTS = {
  ['var noisy = new Noisy(); Log.Write($"a{noisy}");'] = "IFormattable {"
    .. ' string IFormattable.ToString(string f, IFormatProvider p) => "" + ',
  ["Log.Write(new Noisy().Message);"] = 'Exception { public override string Message => "" + ',
  ['Log.Write(string.Format(new Noisy(), "{0}", 1));'] = "IFormatProvider, ICustomFormatter {"
    .. " public object GetFormat(Type t) => this;"
    .. ' public string Format(string f, object o, IFormatProvider p) => "" + ',
}

local RULES = [[
local rules, options = require "pgolua.rules", { effects = ... }
return {
  rules.remove_calls("Log::Write", options), rules.optional(rules.remove_calls("Log::Try", options)),
  rules.optional(rules.remove_calls("*::set_Verbose", options)), rules.field("Log::Level", 3),
  rules.optional(rules.returns("Log::IsOn*", function(call) return call.method.name ~= "IsOn" end)),
}]]

local function compile(bodies, types, options)
  local methods, runs = {}, {}
  for index, body in ipairs(bodies) do
    methods[index] = ("static object Case%d(string text, int number, object thing) { %s }"):format(index, body)
    runs[index] = ("Run(Case%d);"):format(index)
  end
  options.source = ("%s%s\nstatic void Main() { %s } } %s"):format(
    PRELUDE,
    table.concat(methods, "\n"),
    table.concat(runs),
    types
  )
  return csharp.compile(options)
end

local function assert_same_after(input, effects)
  local folder = files.temp_folder()
  local summary =
    cli.json { "trim", input, "-o", folder, "--rules", files.temp_file("rules.lua", RULES) .. ":" .. effects }
  local il = cli.run({ "inspect", folder .. "/app.dll", "--il" }).stdout
  assert.same({ true, false }, { il:find "call Program::Run" ~= nil, il:find "call Log::Write" ~= nil })
  assert.equal(dotnet.run(input), dotnet.run(folder .. "/app.dll"))
  return summary
end

describe("A removed call", function()
  for _, build in ipairs { { "Debug", "portable" }, { "Release", "portable" }, { "Release", false } } do
    it(("leaves its neighbours as they were (%s, symbols: %s)"):format(build[1], build[2]), function()
      local input = compile(IN_BOTH_MODES, "", { configuration = build[1], debug = build[2] })
      assert_same_after(input, "keep")
      assert_same_after(input, "drop")
    end)
  end

  it("keeps and lists what formatting and static constructors do", function()
    for statement, type in pairs(QUIET_EFFECTS) do
      local bodies = { statement .. " return Registry.Count;", "Cache<int>.Run(); return Registry.Count;" }
      local summary = assert_same_after(compile(bodies, "class Noisy : " .. type .. "Registry.Count++; }", {}), "keep")
      assert.equal(2, #summary.effects_kept)
    end
  end)
end)
