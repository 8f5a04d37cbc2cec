-- Writes a random C# program whose methods inline and call each other over fields, some of which nothing uses; and
-- rules that replace some of those methods and fields.
local CLASSES, METHODS_PER_CLASS = 24, 6

-- How a value of each type is made from a number, and turned back into one.
local FIELD_TYPES = {
  { "byte", "(byte)(%s)", "%s" },
  { "int", "%s", "%s" },
  { "long", "(long)(%s) << 20", "(int)(%s >> 19)" },
  { "double", "(%s) %% 1000 * 0.375", "(int)%s" },
  { "string", '"t" + (%s)', "(%s?.Length ?? 5)" },
  { "int[]", "new int[(%s) & 7]", "(%s?.Length ?? 3)" },
  { "Cell", "new Cell { Number = %s, Tag = new object() }", "%s.Number" },
  { "Box<Cell>", "new Box<Cell>(new Cell { Number = %s })", "(%s?.Get().Number ?? 1)" },
  { "Shade", "(Shade)((%s) & 3)", "(int)%s" },
}
local STORAGES = { "", "", "", "static ", "[ThreadStatic] static " }
local OPTIONS =
  { "", "", "[MethodImpl(AggressiveInlining)] ", "[MethodImpl(NoInlining)] ", "[MethodImpl(AggressiveOptimization)] " }

local PRELUDE = [[
using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;
struct Cell { public object Tag; public int Number; }
enum Shade : short { A, B, C, D }
class Box<T>(T item) { public long Unused; readonly T item = item; public T Get() => item; }
interface IStep { int M1(int x); }
]]

local function pick(list)
  return list[math.random(#list)]
end

-- A method of a class uses only the classes before it, so that every call ends.
local function expression(class, depth)
  local other, choice = math.random(class.number) - 1, math.random(depth > 0 and 11 or 3)
  local field, method = pick(class.used), math.random(METHODS_PER_CLASS)
  local function inner()
    return expression(class, depth - 1)
  end
  if choice == 1 or other == 0 and choice > 7 then
    return pick { "x", "x", tostring(math.random(99)) }
  elseif choice <= 3 then
    return choice == 2 and field.type[3]:format(field.name) or ("C%d.Level"):format(math.random(class.number))
  elseif choice <= 5 then
    return ("(%s %s %s)"):format(inner(), pick { "+", "-", "^", "*" }, inner())
  elseif choice == 6 then
    return ("(C%d.IsOn() ? %s : %s)"):format(math.random(class.number), inner(), inner())
  elseif choice == 7 then
    local cases = "((x & 7) switch { 0 => 3, 1 => x * x, 2 => Table[x & 3], 3 => (int)(x * 0.%d), 4 => %s, _ => 9 })"
    return cases:format(math.random(999), inner())
  end
  local call =
    pick { "C%d.One.M%d(%s)", "C%d.One.M%d(%s)", "((IStep)C%d.One).M1(%d + %s)", "((Func<int, int>)C%d.One.M%d)(%s)" }
  return call:format(other, method, inner())
end

local function statement(class)
  local field, choice = pick(class.used), math.random(6)
  if choice <= 3 then
    return ("%s = %s;"):format(field.name, field.type[2]:format(expression(class, 1)))
  elseif choice == 4 then
    return ("if ((x & 3) == 1) C%d.One.Fail();"):format(math.random(class.number))
  elseif choice == 5 then
    return ("try { x += %s; } catch (E%d) { x = 17; }"):format(expression(class, 1), math.random(class.number))
  end
  return "if ((x & 63) == 2) GC.Collect(0);"
end

local function write_class(number, lines)
  local class = { number = number, used = {} }
  local function add(line, ...)
    lines[#lines + 1] = line:format(...)
  end
  add("class Unused%d { static long number; static Cell cell; [ThreadStatic] static string text; }", number)
  add("class E%d : Exception;\nsealed class C%d : IStep {", number, number)
  for index = 1, math.random(3, 9) do
    local field = { name = "f" .. index, type = pick(FIELD_TYPES) }
    class.used[#class.used + 1] = (index == 2 or math.random(2) == 1) and field or nil
    add("  %s%s %s;", pick(STORAGES), field.type[1], field.name)
  end
  add("  public static int Level;\n  public static readonly C%d One = new();", number)
  add("  static ReadOnlySpan<byte> Table => [%d, 2, %d, 4];", number, math.random(99))
  add("  public static bool IsOn() => %s;", pick { "true", "false", "Level > 0" })
  add("  public void Fail() => throw new E%d();", number)
  for index = 1, METHODS_PER_CLASS do
    local start = math.random(2) == 1 and statement(class) .. " " .. statement(class) or ""
    add(
      "  %spublic int M%d(int x) { %s return %s; }",
      pick(OPTIONS),
      index,
      start,
      expression(class, math.random(0, 2))
    )
  end
  add "}"
end

local function rule(class)
  return pick({
    'rules.returns("C%d::M1", %d)',
    'rules.returns("C%d::M2", %d)',
    'rules.returns("C%d::IsOn", %d > 4)',
    'rules.field("C%d::Level", %d)',
    'rules.noop("C%d::Fail")',
    'rules.throws("C%d::M3")',
  }):format(class, math.random(9))
end

---@return string source
---@return string rules
return function(seed)
  math.randomseed(seed)
  local lines, calls, rules = { PRELUDE }, {}, {}
  for class = 1, CLASSES do
    write_class(class, lines)
    rules[#rules + 1] = math.random(3) == 1 and rule(class) or nil
    for method = 1, METHODS_PER_CLASS - 2 do
      calls[#calls + 1] = ("C%d.One.M%d"):format(class, method)
    end
  end
  lines[#lines + 1] = ([[
static class Program {
  static void Main() {
    foreach (var step in new Func<int, int>[] { %s })
      for (int x = 0; x < 6; x++)
        try { Console.WriteLine(step(x)); } catch (Exception error) { Console.WriteLine(error.GetType().Name); }
  }
}]]):format(table.concat(calls, ", "))
  return table.concat(lines, "\n"), table.concat(rules, ", ")
end
