-- Programs that lean on reflection in ways that draw no warning from ILLink. With no options, each prints what it did.
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local fixtures = require "support.fixtures"
local programs = require "trim.programs"
local self_contained = require "support.self_contained"

local USINGS = [[using System; using System.Linq; using System.Reflection; using System.Threading.Tasks;
  using System.ComponentModel; using System.Diagnostics.CodeAnalysis; using System.Runtime.InteropServices;
]]
local UNUSED = "\nclass NeverUsed { }"

local function library(name, source)
  return csharp.compile { name = name, library = true, source = USINGS .. source }
end

local function application(source, references)
  return fixtures.writable(csharp.compile { source = USINGS .. source .. UNUSED, references = references })
end

local function ship(app, assembly)
  files.copy(assembly, files.dirname(app) .. "/" .. files.basename(assembly))
  return app
end

local function prints(expected, app, options)
  local output, summary, stderr = programs.trim(app, (options or {}).flags or {})
  assert.equal(expected, dotnet.run(app, {}, options))
  assert.equal(expected, dotnet.run(output, {}, options))
  assert.equal("", stderr)
  return output, summary
end

local function prints_and_shrinks(expected, app, options)
  local output, summary = prints(expected, app, options)
  programs.expect(output, {}, { "NeverUsed" })
  return output, summary
end

describe("By default, members stay on a type that reaches reflection", function()
  local CASES = {
    ["along a loop's back edge"] = [[Type last = null;
      foreach (object each in new object[] { new Tin(), 1 }) {
        if (last != null) Console.WriteLine(last.GetProperties().Single().Name);
        last = each.GetType();
      }]],
    ["as a captured local of generic code"] = [[Show<int>(new Tin());
      static void Show<T>(object value) {
        var type = value.GetType();
        Action show = () => Console.WriteLine(type.GetProperties().Single().Name + default(T[]));
        show();
      }]],
    ["through `out`, into a local that lives across an await"] = [[Find(new Tin(), out Type type);
      await Task.Yield();
      Console.WriteLine(type.GetProperties().Single().Name);
      static void Find(object value, out Type type) => type = value.GetType();]],
    ["under a suppression"] = [[Show(new Tin());
      [UnconditionalSuppressMessage("Trimming", "IL2075")]
      static void Show(object value) => Console.WriteLine(value.GetType().GetProperties().Single().Name);]],
    ["behind a feature guard"] = [[if (Can.Reflect) Console.WriteLine(Can.Name(new Tin()));
      static class Can {
        [FeatureGuard(typeof(RequiresUnreferencedCodeAttribute))] public static bool Reflect => true;
        [RequiresUnreferencedCode("")] public static string Name(object value)
          => value.GetType().GetProperties()[0].Name;
      }]],
    ["as the type of another's property"] = [[object crate = new Crate();
      Console.WriteLine(crate.GetType().GetProperties()[0].PropertyType.GetProperties()[0].Name);
      class Crate { public Tin Top => null; }]],
    ["as an attribute's argument"] = [[var held = typeof(Crate).GetCustomAttributesData()[0].NamedArguments[0];
      var type = (Type)((PropertyInfo)held.MemberInfo).GetValue(typeof(Crate).GetCustomAttributes(false)[0]);
      Console.WriteLine(type.GetProperties()[0].Name);
      [Holds(What = typeof(Tin))] class Crate;
      class Holds : Attribute { public Type What { get; set; } }]],
    ["in an override that alone requires unreferenced code"] = [[Console.WriteLine(((IName)new Namer()).Of(new Tin()));
      interface IName { string Of(object value); }
      class Namer : IName {
        [RequiresUnreferencedCode("")] public string Of(object value) => value.GetType().GetProperties()[0].Name;
      }]],
    ["from the stack"] = [[Console.WriteLine(Shelf.Here().GetProperties()[0].Name);
      static class Shelf { public static int Weight => 1;
        public static Type Here() => MethodBase.GetCurrentMethod().DeclaringType; }]],
  }
  for how, source in pairs(CASES) do
    it(how, function()
      prints_and_shrinks("Weight\n", application(source .. "\nclass Tin { public int Weight => 3; }"))
    end)
  end

  it("of the kinds that are asked for, and no others", function()
    local output = prints_and_shrinks(
      "3\n",
      application [[object tin = new Tin(); Console.WriteLine(tin.GetType().GetProperties()[0].GetValue(tin));
        class Tin { public int Weight => 3; public void Open() { } int Secret => 1; }]]
    )
    programs.expect(output, {}, { "Tin::Open", "Tin::Secret" })
  end)

  it("by the name that is asked for, and no other", function()
    local output = prints_and_shrinks(
      "3\n",
      application [[object tin = new Tin(); Console.WriteLine(tin.GetType().GetMethod("Weigh").Invoke(tin, null));
        class Tin { public int Weigh() => 3; public void Open() { } }]]
    )
    programs.expect(output, {}, { "Tin::Open" })
  end)

  it("in a generic argument that reflection supplies to a `new()` constraint", function()
    prints_and_shrinks(
      "Tin\n",
      application [[Console.WriteLine(Activator.CreateInstance(Close(typeof(Maker<>), typeof(Tin))));
        static Type Close(Type open, Type argument) => open.MakeGenericType(argument);
        class Maker<T> where T : new() { public override string ToString() => new T().GetType().Name; }
        class Tin;]]
    )
  end)

  it("in code of the framework, which is not read", function()
    prints_and_shrinks(
      "False\n",
      application [[TypeDescriptor.RegisterType<Tin>();
        var weight = TypeDescriptor.GetPropertiesFromRegisteredType(typeof(Tin))[0];
        Console.WriteLine(weight.ShouldSerializeValue(new Tin()));
        class Tin { public int Weight { get; set; } bool ShouldSerializeWeight() => false; }]]
    )
  end)

  it("in a library that hands its internal class to another, when only the first is trimmed", function()
    local wire = library(
      "wire",
      "public static class Wire { public static string Write(object o) => o.GetType().GetProperties().Single().Name; }"
    )
    local source = [[public static class Till { public static string Sell() => Wire.Write(new Tin()); }
      class Tin { public int Weight => 3; }]]
    local built = csharp.compile { name = "till", library = true, source = source, references = { wire } }
    local app = ship(application("Console.WriteLine(Till.Sell());", { built }), wire)
    for _, is_found in ipairs { true, false } do
      local alone = files.copy(built, files.temp_folder() .. "/till.dll")
      ship(app, (programs.trim(alone, is_found and { "--reference", files.dirname(wire) } or {})))
      assert.equal("Weight\n", dotnet.run(app))
    end
  end)
end)

describe("By default, a self-contained program keeps #unsanitized", function()
  it("the non-public members of the runtime's types that it looks for", function()
    prints_and_shrinks(
      "True\nTrue\n",
      self_contained.copy(application [[
        const BindingFlags Hidden = BindingFlags.NonPublic | BindingFlags.Instance;
        object error = new FormatException(), zone = TimeZoneInfo.Utc;
        Console.WriteLine(error.GetType().GetConstructors(Hidden).Any(each => each.GetParameters().Length == 2));
        Console.WriteLine(zone.GetType().GetMethods(Hidden).Any(each => each.Name.EndsWith("GetObjectData")));]])
    )
  end)

  it("the members of the runtime's types that it names only in text, or is only handed", function()
    local _, summary = prints_and_shrinks(
      "StringCollection\nLinkedList`1\nStack\nwrapped\nwrapped\n",
      self_contained.copy(application [[
        var types = typeof(Marked).GetCustomAttributes<MadeAttribute>().Select(each => each.Type)
          .Append(Type.GetType("System.Collections.Stack, System.Collections.NonGeneric"));
        foreach (var type in types) Console.WriteLine(Activator.CreateInstance(type).GetType().Name);
        foreach (var fail in new Action[] { () => new Uri("::"), () => System.IO.File.ReadAllText("/no/such/file") })
          try { fail(); } catch (Exception error) {
            Console.WriteLine(((Exception)Activator.CreateInstance(error.GetType(), "wrapped", error)).Message); }
        [AttributeUsage(AttributeTargets.Class, AllowMultiple = true)]
        class MadeAttribute(Type type) : Attribute { public Type Type => type; }
        [Made(typeof(System.Collections.Specialized.StringCollection))]
        [Made(typeof(System.Collections.Generic.LinkedList<int>))] class Marked;]])
    )
    assert.same({}, summary.questions)
  end)

  it("a framework assembly that it loads and lists, and the forwarder of a type that it looks up", function()
    local _, summary = prints_and_shrinks(
      "1\nMailAddress\n",
      self_contained.copy(application [[
        var listed = Assembly.Load("System.Collections.NonGeneric").GetExportedTypes();
        Console.WriteLine(listed.Count(type => type.Name == "SortedList"));
        Console.WriteLine(Assembly.Load("netstandard").GetType("System.Net.Mail.MailAddress").Name);]])
    )
    assert.same({}, summary.questions)
  end)

  it("the framework if it searches every loaded assembly, or under the answer the types that it names", function()
    local app = self_contained.copy(application [[
      var types = AppDomain.CurrentDomain.GetAssemblies().SelectMany(assembly => assembly.GetTypes());
      Console.WriteLine(types.Count(type => type.FullName == "System.Globalization.ISOWeek"));]])
    assert.equal("no-framework-names", select(2, prints("1\n", app)).questions[1].name)
    local _, summary = prints("1\n", app, { flags = { "--assume", "no-framework-names" } })
    assert.is_true(summary.bytes_after < summary.bytes_before / 2)
  end)
end)

describe("By default, an assembly", function()
  local tool = function()
    return library("tool", 'public class Saw { public override string ToString() => "sawn"; } class Spare;')
  end

  it("stays whole if its types are listed, while the others are trimmed", function()
    local source = 'Console.WriteLine(typeof(Saw).Assembly.GetTypes().Count(type => type.Name == "Spare"));'
    local app = application(source, { tool() })
    local output, summary = prints_and_shrinks("1\n", app)
    assert.same({ "tool" }, summary.kept_whole)
    assert.is_true(files.read(tool()) == files.read(files.dirname(output) .. "/tool.dll"))
  end)

  it("stays if it is loaded by a computed name", function()
    local source = [[var name = "to" + (args.Length == 0 ? "ol" : args[0]);
      Console.WriteLine(Assembly.Load(name).CreateInstance("Saw"));]]
    prints("sawn\n", ship(application(source), tool()))
  end)

  it("stays whole if code that is not read refers to it, as to a package that replaces part of .NET", function()
    local part = library("Part", "public class Part { public static int Used() => 1; public static int Two() => 2; }")
    local source = "public class Outside { public static int Ask() => Part.Two(); }"
    local outside = csharp.compile { name = "Outside", library = true, source = source, references = { part } }
    local app = ship(application("Console.Write(Part.Used() + Outside.Ask());", { part, outside }), part)
    local output = programs.trim(app, { "--reference", files.dirname(outside) })
    assert.equal("3", dotnet.run(ship(output, outside)))
  end)

  it("keeps its entry point if the program asks for one", function()
    local other = csharp.compile { name = "other", source = 'System.Console.WriteLine("other ran");' }
    prints("other ran\n", ship(application 'Assembly.Load("other").EntryPoint.Invoke(null, [args]);', other))
  end)

  it("keeps its tokens if the program resolves one that it holds as a number", function()
    local source = [[Console.WriteLine(typeof(Saw).Module.ResolveType(0x02000003 + args.Length).Name);]]
    prints("Spare\n", application(source, { tool() }))
  end)

  it("stays if it has a start-up hook, which the environment may name", function()
    local hook = library("watch", 'class StartupHook { public static void Initialize() => Console.Write("hooked "); }')
    local app = ship(application 'Console.WriteLine("main");', hook)
    prints_and_shrinks("hooked main\n", app, { env = { DOTNET_STARTUP_HOOKS = "watch" } })
  end)

  it("keeps the methods that native code may ask the host for", function()
    local app = application 'return; class Calls { [UnmanagedCallersOnly(EntryPoint = "ring")] static void Ring() { } }'
    programs.expect(prints_and_shrinks("", app), { "Calls::Ring" })
  end)

  it("keeps a class whose base is missing, with its overrides, and warns", function()
    local base =
      library("base", 'public class Base { public virtual string Say() => ""; public string Ask() => Say(); }')
    local source = 'Console.WriteLine(new Mine().Ask()); class Mine : Base { public override string Say() => "mine"; }'
    local app = application(source, { base })
    os.remove(files.dirname(app) .. "/base.dll")
    local output, _, stderr = programs.trim(app)
    assert.matches("from base, which is missing", stderr)
    assert.equal("mine\n", dotnet.run(ship(output, base)))
  end)
end)

describe("By default, a switch", function()
  it("of the runtimeconfig is not folded, since the program can still set it", function()
    local app = application [[AppContext.SetSwitch("Tin.IsOpen", true); Console.WriteLine(Tin.IsOpen ? "open" : "shut");
      class Tin { [FeatureSwitchDefinition("Tin.IsOpen")]
        public static bool IsOpen => AppContext.TryGetSwitch("Tin.IsOpen", out var on) && on; }]]
    dotnet.write_runtimeconfig(app, { ["Tin.IsOpen"] = false })
    prints_and_shrinks("open\n", app)
    assert.equal("shut\n", dotnet.run((programs.trim(app, "--feature", "Tin.IsOpen=false"))))
  end)

  it("is never set for a self-contained program, which keeps what PublishTrimmed turns off #unsanitized", function()
    local app = self_contained.copy(application [[
      Console.WriteLine(new DefaultValueAttribute(typeof(TimeSpan), "01:00:00").Value);
      Console.WriteLine(typeof(IOld).GetCustomAttributes(false).Count(each => each is ComVisibleAttribute));
      Console.WriteLine(System.Text.Json.JsonSerializer.IsReflectionEnabledByDefault);
      Console.WriteLine(System.Text.Json.JsonSerializer.Serialize(new { Weight = 3, Made = new Version(1, 2) }));
      [ComVisible(true)] interface IOld;]])
    local output, summary = prints_and_shrinks('01:00:00\n1\nTrue\n{"Weight":3,"Made":"1.2"}\n', app)
    assert.same(programs.switches(app), programs.switches(output))
    assert.same({}, summary.questions)
    assert.is_true(summary.bytes_after < summary.bytes_before * 0.5)
  end)
end)
