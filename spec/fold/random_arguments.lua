-- Writes a C# program of calls to `Log` with random arguments. It prints every effect, and what the calls that have
-- none allocate. Each text that only `Log` needs starts with LOG:.
local PRELUDE = [[
using System; using System.Collections.Generic; using System.Diagnostics; using System.Threading.Tasks;
class Box { public int Number; public string Text { get; set; } public int Twice => Number * 2; }
struct Pair(int left, int right) { public int Sum => left + right; }
struct Counter { public int Count; public int Step() => ++Count; }
static class Log {
  [Conditional("LOGS")] public static void Text(string text) { }
  [Conditional("LOGS")] public static void Any<T>(T value, int number) { }
  [Conditional("LOGS")] public static void Array(string text, params object[] values) { }
  [Conditional("LOGS")] public static void Span(params ReadOnlySpan<object> values) { }
  [Conditional("LOGS")] public static void Lazy(Func<string> text) { }
}
static partial class Program {
  static int total; static readonly Box shared = new() { Number = 3, Text = "box" };
  static int Tick(int id) { Console.Write($"t{id} "); return id; }
  static int Bump(ref int value) => value += 3;
  static bool Set(int value, out int target) { target = value; return true; }
  static int Fail(int id) => id % 3 == 0 ? throw new InvalidOperationException() : id;
  static async Task<int> Later(int id) { await Task.Yield(); return Tick(id); }
  static int Plus(int a, int b) => a + b;
  static string Wrap(string text) => "(" + text + ")";
]]

-- I is an int, B a bool, S a string, O an object, and # a fresh number.
-- stylua: ignore
local PURE = {
  I = { "#", "a", "b", "total", "shared.Twice", "cells[1]", "counter.Count", "(`I` + `I`)", "Plus(`I`, `I`)",
        "(`B` ? `I` : `I`)", "new Pair(`I`, 2).Sum", "Math.Max(`I`, a)", "(shared?.Number ?? `I`)" },
  B = { "(a > 1)", "(b == 2)", "(`I` < `I`)", "(`B` && `B`)", "(`B` || `B`)", "!`B`", "(shared is { Number: > 2 })" },
  S = { '"LOG:#"', "shared.Text", '("LOG:#" + `S`)', '("LOG:#" + `I` + `S` + `B` + `S`)', '$"LOG:# {(`I`),4} {(`S`)}"',
        '$"LOG:# {(`O`)} {(`I`):X} {(`B`)} {a} {b}"', "(`B` ? `S` : `S`)", "Wrap(`S`)", "(`I`).ToString()",
        'string.Format("LOG:# {0} {1} {2} {3}", `O`, `O`, `I`, a)', '(shared.Text ?? `S`)' },
  O = { "shared", "(object)`I`", "(object)`S`", "new Box { Number = `I`, Text = `S` }", "(object)(`I`, `S`)",
        "new int[] { 1, 2, 3, 4, `I` }", "new { Name = `S`, Size = `I` }", "(`B` ? (object)`O` : null)",
        "new List<int> { `I`, 5 }" },
}
local LEAF_COUNTS = { I = 7, B = 2, S = 2, O = 1 }
-- stylua: ignore
local EFFECTS = {
  I = { "Tick(#)", "a++", "(b = `I`)", "++total", "Bump(ref b)", "cells[a++ & 1]++", "counter.Step()", "Fail(#)",
        "(shared.Number += 1)", "Tick(`I`)" },
  B = { "Set(`I`, out b)" },
}
local CALLS = { "Log.Text(`S`)", "Log.Any(`O`, `I`)", "Log.Array(`S`, `O`, `I`)", "Log.Span(`O`, `S`, `I`)" }
-- stylua: ignore
local PLACES = {
  "@;", "@; @;", "if (a > 0) @; else b++;", "for (int i = 0; i < 2; i++) @;", "try { @; } finally { @; }",
  "try { Fail(3); } catch (Exception) when (a < 99) { @; }", "switch (a) { case 1: @; break; case 2: @; break; }",
  "{ var kept = Tick(#); Log.Any(kept, `I`); }",
  "{ var made = new Box(); Log.Any(made.Number = 4, `I`); b += made.Number; }",
}
local LOCALS = "int b = 2; var counter = new Counter();"

local Writer = {}
Writer.__index = Writer

function Writer:pick(list, count)
  self.state = (self.state * 6364136223846793005 + 1442695040888963407)
  return list[(self.state >> 33) % (count or #list) + 1]
end

function Writer:expand(template, depth)
  local numbered = template:gsub("#", function()
    self.number = self.number + 1
    return self.number
  end)
  return (
    numbered:gsub("`(%u)`", function(type)
      local has_effect = self.effects[type] and self:pick { true, false, false } and depth < 4
      local choices = has_effect and self.effects[type] or PURE[type]
      return self:expand(self:pick(choices, not has_effect and depth >= 3 and LEAF_COUNTS[type] or nil), depth + 1)
    end)
  )
end

function Writer:statement(place)
  return self:expand(
    place:gsub("@", function()
      return self:pick(CALLS)
    end),
    0
  )
end

---@return string source
return function(seed, count)
  local self, parts, runs = setmetatable({ state = seed, number = 0 }, Writer), { PRELUDE }, {}
  for index = 1, count do
    self.effects = {}
    local lazy = self:expand('Log.Lazy(() => "LOG:#");', 0)
    local pure = self:statement(self:pick(PLACES, 5))
    parts[#parts + 1] = ("static void Pure%d(int a, int[] cells) { %s %s %s }"):format(index, LOCALS, pure, lazy)

    local is_async = index % 3 == 0
    self.effects = is_async and { I = { "(await Later(#))", table.unpack(EFFECTS.I) } } or EFFECTS
    local body = self:statement(is_async and self:pick(PLACES, 4) or self:pick(PLACES))
    -- What an `await` interrupts is kept in fields, whose texts stay.
    body = body:find "await" and body:gsub("LOG:", "spilled"):gsub("Log.Span%(", 'Log.Array("", ') or body
    parts[#parts + 1] = ([[static %s Case%d(int a, int[] cells) {
      %s try { %s } catch (InvalidOperationException) { Console.Write("failed "); }
      Console.WriteLine($"case %d: {a} {b} {counter.Count} {total} {shared.Number} {cells[0]} {cells[1]}"); }]]):format(
      is_async and "async Task" or "void",
      index,
      LOCALS,
      body,
      index
    )
    runs[#runs + 1] = ("for (int a = 0; a < 3; a++) %s Case%d(a, cells); Measure(Pure%d, cells);"):format(
      is_async and "await" or "",
      index,
      index
    )
  end
  parts[#parts + 1] = [=[
    static long allocated;
    static void Measure(Action<int, int[]> pure, int[] cells) {
      pure(1, cells);
      long before = GC.GetAllocatedBytesForCurrentThread();
      for (int a = 0; a < 3; a++) pure(a, cells);
      allocated += GC.GetAllocatedBytesForCurrentThread() - before;
    }
    static async Task Main() { int[] cells = [1, 2]; ]=]
  parts[#parts + 1] = table.concat(runs, "\n") .. ' Console.Write($"allocated {allocated}"); } }'
  return table.concat(parts, "\n")
end
