local programs = require "trim.programs"
local shelf = require "libraries.shelf"

local USINGS = [[using System; using System.Collections.Generic; using System.ComponentModel; using YamlDotNet.Core;
  using YamlDotNet.Serialization; using YamlDotNet.Serialization.NodeTypeResolvers;
]]

local function application(source)
  return shelf.application("data", { source = USINGS .. source })
end

describe("A program on YamlDotNet #unsanitized", function()
  it("is trimmed with no question while no name in its input can pick a type", function()
    local output, summary = shelf.trim_and_run(application [[
      var reader = new DeserializerBuilder().WithTagMapping("!dog", typeof(Dog)).WithTypeMapping<IToy, Ball>()
        .IncludeNonPublicProperties().EnablePrivateConstructors().Build();
      var home = reader.Deserialize<Home>(
        "{ pet: &a !dog { Bark: 2 }, Same: *a, Toy: { Size: 3 }, Site: 'http://a/',"
        + " Wait: '0:01', Rent: 5, Tags: [b], Code: 7 }");
      Console.Write(new SerializerBuilder().IncludeNonPublicProperties().Build().Serialize(home) + home.Site);
      class Home { Home() { } [YamlMember(Alias = "pet")] public Pet First { get; set; } public Pet Same;
        public IToy Toy;
        [YamlIgnore] public Uri Spare; public string Site; public TimeSpan Wait; public Money Rent;
        public SortedSet<string> Tags;
        int Code { get; set; } }
      class Pet { } class Dog : Pet { public int Bark { get; set; } }
      interface IToy { } class Ball : IToy { public int Size; }
      class Money { public int Cents; public static Money Parse(string text) => new() {
        Cents = int.Parse(text) * 100 }; }]])
    assert.same({}, shelf.questions(summary))
    programs.expect(output, {}, { "NeverUsed" })
  end)

  for feature, source in pairs {
    ["a member that is a Type"] = [[new Deserializer().Deserialize<Dictionary<string, Type>>("a: System.Uri");]],
    ["tags that are names"] = [[new DeserializerBuilder().WithNodeTypeResolver(new TypeNameInTagNodeTypeResolver())
      .Build().Deserialize<object>("a");]],
  } do
    it("finds types by name with " .. feature, function()
      assert.same({ "no-framework-names" }, shelf.asked(application(source)))
    end)
  end
end)
