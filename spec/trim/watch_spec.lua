-- rules.on_call, on_type, harmless and the options of keep, judged by what the trimmed program prints.
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local programs = require "trim.programs"
local rules = require "pgolua.rules"
local trim = require "pgolua.trim"

local WIRE = [[
  using System; using System.Linq; using System.Collections;
  public static class Wire {
    public static string Write<T>(T value) => Describe(value);
    public static string WriteAny(object value) => Describe(value);
    public static string Names(Type type) => string.Join("+", type.GetProperties().Select(p => p.Name));
    public static object Find(string name) => Type.GetType(name);
    static string Describe(object value) => value switch {
      null or string or int => $"{value}",
      IEnumerable items => "[" + string.Join(",", items.Cast<object>().Select(Describe)) + "]",
      _ => "{" + string.Join(",", value.GetType().GetProperties()
        .Select(p => p.Name + "=" + Describe(p.GetValue(value)))) + "}" };
  }]]
local DEEP = { derived = true, recursive = true }
local WIRE_RULES = {
  rules.on_call("Wire::Write<T>", function(site)
    site:keep(site.type_arguments[1], "public_properties", DEEP)
  end),
  rules.on_call("Wire::WriteAny", function(site)
    site:keep(site.operands[1], "public_properties", DEEP)
  end),
  rules.on_call("Wire::Names", function(site)
    site:keep(site.operands[1], "properties")
  end),
  rules.harmless "Wire::Describe",
}

local function compile(source)
  local wire = csharp.compile { name = "wire", library = true, source = WIRE }
  local usings = "using System; using System.Collections.Generic; using System.Threading.Tasks;\n"
  return csharp.compile { source = usings .. source, references = { wire } }
end

---Gives the trimmed application, and its warnings as "CODE member".
local function trimmed(application, given, settings)
  settings = settings or {}
  settings.inputs, settings.rules, settings.mode = { application }, given, "full"
  local result <close> = trim.run(settings)
  local folder, warnings = files.temp_folder(), {}
  result:write(folder)
  for index, warning in ipairs(result.warnings) do
    warnings[index] = ("%d %s"):format(warning.code, warning.member)
  end
  return folder .. "/app.dll", warnings
end

describe("A rule on a call", function()
  it("keeps what reaches it through every kind of wrapper, and nothing else", function()
    local application = compile [[
      Console.WriteLine(Wrap.Twice(new A()));
      Console.WriteLine(Wrap.Listed(new B()));
      Console.WriteLine(new Box<C>().Show(new C()) + new DBox().Show(new D()));
      Console.WriteLine(await Wrap.Later(new E()));
      Console.WriteLine(Wrap.Lazy(new F())());
      Console.WriteLine(((IPost)new Post()).Send(new G()));
      Console.WriteLine(Wrap.Any(new H()) + Wrap.Any(new Pair()) + Wrap.Named(typeof(I)) + Wrap.Named<J>());
      Func<K, string> write = Wire.Write; Console.WriteLine(write(new K()));
      Console.WriteLine(Wrap.Nested(new L(), 2));
      Console.WriteLine(new Unsent());
      static class Wrap {
        public static string Twice<T>(T value) => Once(1, value);
        static string Once<N, U>(N number, U value) => Wire.Write(value);
        public static string Listed<T>(T value) => Wire.Write(new List<T[]> { new[] { value } });
        public static async Task<string> Later<T>(T value) { await Task.Yield(); return Wire.Write(value); }
        public static Func<string> Lazy<T>(T value) => () => Wire.Write(value);
        public static string Any(object value) => Wire.WriteAny(value);
        public static string Named(Type type) => Wire.Names(type);
        public static string Named<T>() => Named(typeof(T));
        public static string Nested<T>(T value, int depth) => depth == 0 ? Wire.Write(value) : Nested(value, depth - 1);
      }
      class Box<T> { public string Show(T value) => Wire.Write(value); }
      class DBox : Box<D> { }
      interface IPost { string Send<T>(T value); }
      class Post : IPost { string IPost.Send<T>(T value) => Wire.Write(value); }
      struct Pair { public int Left => 1; }
      class A { public int PA => 1; } class B { public int PB => 1; } class C { public int PC => 1; }
      class D { public int PD => 1; } class E { public int PE => 1; } class F { public int PF => 1; }
      class G { public int PG => 1; } class H { public int PH => 1; } class I { public int PI => 1; }
      class J { public int PJ => 1; } class K { public int PK => 1; } class L { public int PL => 1; }
      class Unsent { public int Secret => 1; }]]
    local output, warnings = trimmed(application, WIRE_RULES)
    assert.same({}, warnings)
    assert.equal(dotnet.run(application), dotnet.run(output))
    programs.expect(output, {}, { "Unsent::Secret" })
    assert.not_equal(dotnet.run(application), dotnet.run((trimmed(application, {}))))
  end)

  it("sees a wrapper's callers through a static interface method, and through a derived class's interface", function()
    local application = compile [[
      Console.WriteLine(new Base().Send(new A()) + ((IPost)new Post()).Send(new B()) + Mail.Send(new A()) + By<Mail>());
      static string By<M>() where M : IMail => M.Send(new C());
      interface IPost { string Send<T>(T value); } interface IMail { static abstract string Send<T>(T value); }
      class Base { public string Send<T>(T value) => Wire.Write(value); } class Post : Base, IPost { }
      class Mail : IMail { public static string Send<T>(T value) => Wire.Write(value); }
      class A { public int PA => 1; } class B { public int PB => 1; } class C { public int PC => 1; }]]
    local output, warnings = trimmed(application, WIRE_RULES)
    assert.same({ dotnet.run(application), {} }, { dotnet.run(output), warnings })
  end)

  it("refuses to keep what is no type and no operand, and an unknown option", function()
    local application = compile "Wire.Write(1);"
    local function refusal(pick, options)
      local rule = rules.on_call("Wire::Write", function(site)
        site:keep(pick(site), "properties", options)
      end)
      return select(2, pcall(trimmed, application, rule))
    end
    for _, field in ipairs { "type_arguments", "operands", "method" } do
      local problem = refusal(function(site)
        return site[field]
      end)
      assert.matches("needs one type or one operand", problem)
    end
    local function first(site)
      return site.type_arguments[1]
    end
    assert.matches('no option "recursve"', refusal(first, { recursve = true }))
  end)

  it("follows members' types, elements and derived types, but keeps no type that nothing else does", function()
    local application = compile [[
      Console.WriteLine(Wire.Write(new Order()));
      class Order { public Pet Pet => new Dog(); public Dictionary<string, Line[]> Rows => new() { ["a"] = [new()] };
        public Notes Notes => [new Note()]; public ITag Tag => new Tag(); public Order Next => null; void Hidden() { } }
      class Pet { } class Dog : Pet { public Toy Toy => new(); } class Cat : Pet { public int Lives => 9; }
      class Toy { public int Size => 2; } class Line { public int Count => 3; }
      class Notes : List<Note> { } class Note { public string Text => "n"; }
      interface ITag { } interface IFine : ITag { } class Tag : IFine { public int Id => 4; }]]
    local output, warnings = trimmed(application, WIRE_RULES)
    assert.same({}, warnings)
    assert.equal(dotnet.run(application), dotnet.run(output))
    programs.expect(output, {}, { "Cat", "Order::Hidden" })
  end)

  it("warns wherever it cannot tell the type", function()
    local application = compile [[
      Wire.WriteAny(Store.Anything); Wire.Write(new Bag()); Wire.Write<Shape>(new Holder<int>()); Store.Grow(1);
      Activator.CreateInstance(typeof(Open<>).MakeGenericType(typeof(int)));
      Action<object> later = Store.Delegated; later(1);
      static class Store {
        public static object Anything = 1;
        public static void Delegated(object value) => Wire.WriteAny(value);
        public static void Grow<T>(T value) { Wire.Write(value); if (value == null) Grow(new[] { value }); }
      }
      class Bag { public object Item => 1; }
      class Shape { } class Holder<T> : Shape { public T Held => default; }
      class Open<T> { public Open() => Wire.Write(default(T)); }]]
    local warnings = table.concat(select(2, trimmed(application, WIRE_RULES)), "\n")
    for _, place in ipairs { "Program::", "Bag::Item", "Holder<T>", "Store::Grow", "Open<T>::.ctor" } do
      assert.matches("6005 " .. place, warnings, 1, true)
    end
    assert.equal(2, select(2, warnings:gsub("6005 Program::", "")))
  end)

  it("warns of a derived type's generic parameter unless its base or interface is given it", function()
    local application = compile [[
      Wire.Write<Box<int>>(new Pair<int, A>()); Wire.Write<Box<int>>(new Fixed<A>());
      Wire.Write<Box<List<A[]>>>(new Many<A>()); Wire.Write<IBox<A>>(new Plain<A>());
      class A { } class Box<T> { } interface IBox<T> { }
      class Pair<T, U> : Box<T> { public U Second => default; } class Fixed<U> : Box<int> { public U Held => default; }
      class Many<T> : Box<List<T[]>> { } class Plain<T> : IBox<T> { }]]
    local _, warnings = trimmed(application, WIRE_RULES)
    table.sort(warnings)
    assert.same({ "6005 Fixed<U>", "6005 Pair<T,U>" }, warnings)
  end)

  it("sees the constants that a wrapper's callers give, and proves only the calls that it answers", function()
    local application = compile [[
      Ask("Known"); Ask("Other");
      static void Ask(string name) => Console.WriteLine(Wire.Find(name));]]
    local function names_seen(is_harmless)
      local seen = {}
      local rule = rules.on_call("Wire::Find", function(site)
        for _, name in ipairs(site:constants(site.operands[1])) do
          seen[#seen + 1] = ("%s %s"):format(site.caller.name, name)
          local _ = is_harmless(name) and site:harmless()
        end
      end)
      return seen, select(2, trimmed(application, rule))
    end
    local seen, warnings = names_seen(tostring)
    assert.same({ { "<Main>$ Known", "<Main>$ Other" }, {} }, { seen, warnings })
    warnings = select(
      2,
      names_seen(function(name)
        return name == "Known"
      end)
    )
    assert.same({ "2057 Wire.Find(String)" }, warnings)
  end)

  it("proves a call of a method that does not ship, and is named by why", function()
    local application = compile [[
      Console.WriteLine(System.Text.Json.JsonSerializer.Serialize(new Order()));
      class Order { public int Number => 7; }]]
    local rule = rules.on_call("System.Text.Json.JsonSerializer::Serialize<T>", function(site)
      site:keep(site.type_arguments[1], "properties")
    end)
    assert.matches("^2026", select(2, trimmed(application, {}))[1])
    local output, warnings = trimmed(application, rule)
    assert.same({ '{"Number":7}\n', {} }, { dotnet.run(output), warnings })
    local result <close> = trim.run { inputs = { application }, rules = rule }
    local root = result:why("Order::Number").items[1].root
    assert.matches("^on_call .*, for a call in Program::.*, spec/trim/watch_spec.lua:%d+$", root)
  end)

  it("is not run for a call that folding removed", function()
    local application = compile 'if (Off()) Wire.Find("a"); static bool Off() => false;'
    trimmed(application, rules.on_call("Wire::Find", error))
    assert.error_matches(function()
      trimmed(
        compile 'Wire.Find("a");',
        rules.on_call("Wire::Find", function(site)
          site:keep(site.operands[1], "property")
        end)
      )
    end, '"property" is no kind of member')
  end)
end)

describe("A rule that picks types", function()
  local SOURCE = [[
    Console.WriteLine(new Live()); Console.WriteLine(typeof(Named));
    interface IPlugin { } interface IFancy : IPlugin { } class Base { }
    class Plugin : IFancy { public Plugin() { } void Run() { } } class Sub : Plugin { }
    class Live : Base { void Hook() { } } class Named : Base { void Hook() { } } class Dead : Base { void Hook() { } }
    class Loose { [Export] void In() { } void Out() { } } class ExportAttribute : Attribute { }]]

  it("keeps by interface, base type and attribute", function()
    local output = trimmed(compile(SOURCE), {
      rules.keep("*", { implements = "IPlugin", members = "constructors" }),
      rules.keep("D*", { derives_from = "Base" }),
      rules.keep("*::*", { has_attribute = "ExportAttribute" }),
    })
    local kept = { "Plugin::.ctor", "Sub::.ctor", "Dead::Hook", "Loose::In" }
    programs.expect(output, kept, { "Plugin::Run", "Live::Hook", "Loose::Out" })
  end)

  it("runs once a type is kept, or once it has instances", function()
    for instantiated, expected in pairs { [false] = { "Live::Hook", "Named::Hook" }, [true] = { "Live::Hook" } } do
      local rule = rules.on_type("*", function(type, context)
        context:keep(type:methods "Hook"())
      end, { derives_from = "Base", instantiated = instantiated })
      local hooks = { "Live::Hook", "Named::Hook", "Dead::Hook" }
      assert.same(expected, programs.present(trimmed(compile(SOURCE), rule), hooks))
    end
  end)
end)
