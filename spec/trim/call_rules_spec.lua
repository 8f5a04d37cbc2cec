-- Rules on tasks, state machines and formatting, as the runtime runs them.
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local self_contained = require "support.self_contained"

local SOURCE = [[
using System; using System.Collections.Generic; using System.Threading.Tasks;
class Store {
  static async Task Pause(string text) { await Task.Yield(); Console.Write(text); }
  public async Task Save() => await Pause("OLD:save");
  public async ValueTask Flush() => await Pause("OLD:flush");
  public async Task<int> Count() { await Pause("OLD:count"); return 1; }
  public async ValueTask<string> Name() { await Pause("OLD:name"); return "old"; }
  public async Task<float> Ratio() { await Pause("OLD:ratio"); return 1; }
  public async Task<TimeSpan> Age() { await Pause("OLD:age"); return TimeSpan.MaxValue; }
  public async Task<T> Load<T>() { await Pause("OLD:load"); return default; }
  public static async Task<bool> IsStale() { await Pause("OLD:stale"); return true; }
  public static IEnumerable<string> Notes() { Func<string> note = () => "OLD:note"; yield return note(); }
}
interface IAudit { Task Record(string text); }
class Audit : IAudit { public Task Record(string text) => throw new Exception(); }
class Visitor { public int Visits; public override string ToString() => (++Visits).ToString(); }
static class Program {
  static void Log(string text) => Console.Write(text);
  static async Task Main() {
    var store = new Store();
    Task[] started = { store.Save(), store.Flush().AsTask(), store.Count(), store.Age(), store.Load<Guid>() };
    await Task.WhenAll(started);
    Func<Task<float>> ratio = store.Ratio;
    ValueTask<string> name = store.Name();
    Console.Write($"{await store.Count()} {await ratio()} {name.Result} {name.IsCompleted} ");
    Console.Write($"{await store.Age()} {Store.Notes() == null}");
    if (await Store.IsStale()) Console.Write("OLD:refresh");
    IAudit audit = new Audit();
    await audit.Record("OLD:" + started.Length);
    var visitor = new Visitor();
    Log($"{visitor}"); Log("" + visitor);
    Console.Write(" " + visitor.Visits);
  }
}]]

local RULES = [[
local rules = require "pgolua.rules"
return {
  rules.returns("Store::Count", 7), rules.returns("Store::Name", "new"), rules.returns("Store::Ratio", 0.5),
  rules.returns("Store::IsStale", false), rules.noop "Store::Save", rules.noop "Store::Flush", rules.noop "Store::Age",
  rules.noop "Store::Load", rules.body("Store::Notes", "ldnull; ret"), rules.noop "IAudit::Record",
  rules.remove_calls "Program::Log",
}]]

local function trim(input, mode)
  local folder = files.temp_folder()
  cli.json { "trim", input, "-o", folder, "--mode", mode, "--rules", files.temp_file("rules.lua", RULES) }
  local output = folder .. "/app.dll"
  assert.is_nil(files.read(output):gsub("%z", ""):match "OLD:%a*")
  return output
end

local PRINTED = "7 0.5 new True 00:00:00 True 2"

describe("Rules on async methods and iterators", function()
  for _, case in ipairs { { "Debug", "auto" }, { "Release", "fold" }, { "Release", "partial" } } do
    it(("give completed tasks, and leave none of the old code (%s, %s)"):format(case[1], case[2]), function()
      assert.equal(PRINTED, dotnet.run(trim(csharp.compile { source = SOURCE, configuration = case[1] }, case[2])))
    end)
  end

  it("keep what makes those tasks in a framework that ships, and let the state machines go", function()
    local output = trim(self_contained.copy(csharp.compile { source = SOURCE }), "full")
    assert.equal(PRINTED, dotnet.run(output))
    assert.is_nil(files.read(output):match "<Save>d__")
    assert.is_nil(files.read(output):match "<Notes>d__")
  end)
end)
