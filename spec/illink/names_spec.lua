-- Odd spellings of names in attributes and XML. ILLink trims the same program, and must keep the same members.
local cli = require "support.cli"
local csharp = require "support.csharp"
local dotnet = require "support.dotnet"
local files = require "support.files"
local nuget = require "support.nuget"
local process = require "support.process"

-- Each case gets a namespace of its own with this type in it. In the case's text, NS stands for that namespace.
local TARGET = [[
class Target {
  public static int Field;
  public static int Property { get => 0; set { } }
  public static void Run() { }
  public static void Run(int number) { }
  public static void Run(int number, string text) { }
  public static void Run(string[] texts) { }
  public static void Run(Box<Box<int>> boxes) { }
  public static void Generic<T>(T item) { }
  public static explicit operator int(Target target) => 0;
  public class Nested { public static void Inner() { } }
}
class Target2 { public static void Other() { } }]]
local RUNS = "Run() Run(Box) Run(int) Run(int,string) Run(string[])"
local METHODS = ".ctor() Generic(T) " .. RUNS .. " get_Property() op_Explicit(Target) set_Property(int)"
local ALL = METHODS:gsub(" ", " Field ", 1)

-- The arguments of an attribute, and what it keeps.
local DYNAMIC_DEPENDENCIES = {
  { '"Run(System.Int32) ", typeof(NS.Target)', "Run(int)" },
  { '"Run();", typeof(NS.Target)', "Run()" },
  { '"Run(System.Int32) ~ or so", typeof(NS.Target)', "Run(int)" },
  { '"Run(System.Int32", typeof(NS.Target)', "Run(int)" },
  { '"Run(System.Int32]", typeof(NS.Target)', "Run(int)" },
  { '"Run(System#Int32,System.String)", typeof(NS.Target)', "Run(int,string)" },
  { '"Run(System.String[] texts)", typeof(NS.Target)', "Run(string[])" },
  { '"Run(Box{Box{System.Int32})", typeof(NS.Target)', "Run(Box)" },
  { '"Run~System.Void", typeof(NS.Target)', "Run()" },
  { '"Run*", typeof(NS.Target)', RUNS },
  { '"Generic``1 ", typeof(NS.Target)', "Generic(T)" },
  { '"Generic``01(``00 item)", typeof(NS.Target)', "Generic(T)" },
  { '"op_Explicit(NS.Target)~System.Int32)", typeof(NS.Target)', "op_Explicit(Target)" },
  { '"Field()", typeof(NS.Target)', "Field" },
  { '"Field`1", typeof(NS.Target)', "Field" },
  { '"Generic`1", typeof(NS.Target)', "Generic(T)" },
  { '"Property`1", typeof(NS.Target)', "get_Property() set_Property(int)" },
  { '"Property{get}", typeof(NS.Target)', "get_Property() set_Property(int)" },
  { '"Field", "NS.Target, app", "app"', "Field" },
  { '"Field", "NS#Target", "app"', "Field" },
  { '"Inner", "NS.Target.Nested[]", "app"', "Inner()" },
  { '"Field", typeof(NS.Target[])', "Field" },
  { '"Run ", typeof(NS.Target)', "" },
  { '"Ru", typeof(NS.Target)', "" },
  { '"Run(System.Int32 )", typeof(NS.Target)', "" },
  { '"Run(System.Int32, System.String)", typeof(NS.Target)', "" },
  { '"Run(System.String[)", typeof(NS.Target)', "" },
  { '"Run()~System.Int32", typeof(NS.Target)', "" },
  { '"Field", "NS.Target ", "app"', "" },
}
local PRESERVE_DEPENDENCIES = {
  { '" Fi eld ", "NS.Target"', "Field" },
  { '" * ", "NS.Target2"', ".ctor() Other()" },
  { '"Inner", "NS.Target/Nested"', "Inner()" },
}
-- The text of a call of Type.GetType, whose result is asked for its field.
local TYPE_NAMES = {
  { [["\tNS.Target,\n app\r\n"]], "Field" },
  { [["NS.Target, \"app\", Version=0.0.0.0"]], "Field" },
  { [["NS.Target, 'app'"]], "Field" },
  { [["NS.Target , app"]], "" },
}
local DESCRIPTORS = {
  { '<type fullname="NS.Target" preserve=" Fields " />', "Field" },
  { '<type fullname="NS.Target" preserve="1" />', ALL },
  { '<type fullname="NS.Target" preserve="fields, methods" />', METHODS },
  { '<type fullname="NS.Target" preserve="fields, others" />', "" },
  { '<type fullname="NS.Target"><method signature="System.Void Run()" name="Run" /></type>', RUNS },
  { '<type fullname="NS.Target"><method signature="System.Void Run()" name="Generic" /></type>', "Generic(T) Run()" },
  { '<type fullname="NS.Target"><method signature="System.Void Walk()" name="Run" /></type>', "" },
  { '<type fullname="NS.Target"><method signature="System.Void Run() " /></type>', "" },
  { '<type fullname="^NS.T*2$" />', ".ctor() Other()" },
  { '<type fullname="NS.Target+*2" />', ".ctor() Other()" },
  { '<type fullname="NS.Target+Nested" />', "" },
}
-- Attributes that XML gives to a method which is kept.
local DEPENDENCY = '<attribute fullname="System.Diagnostics.CodeAnalysis.DynamicDependencyAttribute">%s</attribute>'
local TYPE_ARGUMENT = '<argument type="System.Type">NS.Target, app</argument>'
local LINK_ATTRIBUTES = {
  { '<argument type="System.String, System.Private.CoreLib">Field</argument>' .. TYPE_ARGUMENT, "Field" },
  { '<argument type=" System.String">Field</argument>' .. TYPE_ARGUMENT, "Field" },
  { "<argument>\n<argument>Field</argument>\n</argument>" .. TYPE_ARGUMENT, "Field" },
}
-- The Target of a suppression, which must hide the warning in NS.Noisy.Run(int).
local SUPPRESSIONS = {
  "M:NS.Noisy.Run(System.Int32) ",
  "MNS.Noisy.Run(System.Int32",
  "T:NS.Noisy, app",
}

local PROGRAM = [[
using System;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
%s
class Box<T> { }
static class Program {
  %s
  static void Main() { %s }
  [RequiresUnreferencedCode("")] public static void Unsafe() { }
}
namespace System.Runtime.CompilerServices {
  [AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
  class PreserveDependencyAttribute : Attribute { public PreserveDependencyAttribute(string member, string type) { } }
}
%s]]
local SUPPRESSION = '[module: UnconditionalSuppressMessage("Trimming", "IL2026", Scope = "member", Target = "%s")]'
local NOISY = "namespace %s { class Noisy { public static void Run(int number) => Program.Unsafe(); } }"

local parts = { suppressions = {}, attributes = {}, calls = {}, types = {}, descriptors = {}, link_attributes = {} }
local cases = {}

for _, group in ipairs {
  { "[DynamicDependency(%s)]", parts.attributes, DYNAMIC_DEPENDENCIES },
  { "[PreserveDependency(%s)]", parts.attributes, PRESERVE_DEPENDENCIES },
  { 'Type.GetType(%s).GetField("Field");', parts.calls, TYPE_NAMES },
  { "%s", parts.descriptors, DESCRIPTORS },
  { DEPENDENCY, parts.link_attributes, LINK_ATTRIBUTES },
} do
  for _, case in ipairs(group[3]) do
    local namespace, text = ("Case%02d"):format(#cases), group[1]:format(case[1])
    table.insert(cases, { namespace = namespace, text = text, kept = case[2] })
    table.insert(group[2], (text:gsub("NS", namespace)))
    table.insert(parts.types, ("namespace %s { %s }"):format(namespace, TARGET))
  end
end
for index = 1, #SUPPRESSIONS + 1 do
  local namespace = SUPPRESSIONS[index] and "Suppressed" .. index or "Unsuppressed"
  table.insert(
    parts.suppressions,
    SUPPRESSIONS[index] and SUPPRESSION:format((SUPPRESSIONS[index]:gsub("NS", namespace)))
  )
  table.insert(parts.types, NOISY:format(namespace))
  table.insert(parts.calls, namespace .. ".Noisy.Run(0);")
end

local function arguments()
  local text = {}
  for name, list in pairs(parts) do
    text[name] = table.concat(list, "\n")
  end
  local application =
    csharp.compile { source = PROGRAM:format(text.suppressions, text.attributes, text.calls, text.types) }
  local in_app = '<linker><assembly fullname="app">%s</assembly></linker>'
  local on_main = ('<type fullname="Program"><method name="Main">%s</method></type>'):format(text.link_attributes)
  return {
    { "-a", application, "entrypoint", "-d", dotnet.framework, "--action", "skip", "--trim-mode", "skip" },
    {
      "--disable-operator-discovery",
      "--action",
      "link",
      "app",
      "-x",
      files.temp_file("roots.xml", in_app:format(text.descriptors)),
    },
    { "--link-attributes", files.temp_file("attributes.xml", in_app:format(on_main)) },
  }
end

local function spell(member)
  local types = {}
  for index, parameter in ipairs(member.kind == "method" and member.parameters or {}) do
    types[index] = parameter.type.name:gsub("<.*", ""):match "[^.]*$"
  end
  return member.kind == "method" and ("%s(%s)"):format(member.name, table.concat(types, ",")) or member.name
end

---The fields and methods that are left of each case, and the namespaces that are warned of.
local function outcome(command)
  local folder = files.temp_folder()
  local result = process.check(process.run { command, "-out", folder })
  local module <close> = require("pgolua").open(folder .. "/app.dll")
  local kept, warned = {}, {}
  for _, case in ipairs(cases) do
    local members = {}
    for _, kind in ipairs { "fields", "methods" } do
      for member in module[kind](module, case.namespace .. ".*::*") do
        table.insert(members, spell(member))
      end
    end
    table.sort(members)
    kept[case] = table.concat(members, " ")
  end
  for namespace in (result.stdout .. result.stderr):gmatch "IL2026: (%w+)%.Noisy" do
    table.insert(warned, namespace)
  end
  return { kept = kept, warned = warned }
end

describe("As in ILLink,", function()
  local theirs, ours

  lazy_setup(function()
    local words = arguments()
    theirs = outcome { "dotnet", nuget.package "^microsoft%.net%.illink%.tasks$" .. "/tools/net/illink.dll", words }
    ours = outcome { cli.binary, "illink", words }
  end)

  for _, case in ipairs(cases) do
    it(("%s keeps %s"):format(case.text:gsub("[#\n]", " "), case.kept == "" and "nothing" or case.kept), function()
      assert.same({ theirs = case.kept, ours = case.kept }, { theirs = theirs.kept[case], ours = ours.kept[case] })
    end)
  end

  it("a suppression's target may be oddly spelled", function()
    assert.same({ "Unsuppressed" }, theirs.warned)
    assert.same({ "Unsuppressed" }, ours.warned)
  end)
end)
